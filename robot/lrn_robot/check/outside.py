"""Links to other sites: whether each works, and whether a locked one still leads to its content."""

from collections.abc import Callable, Collection, Iterator, Mapping

from lrn_core.html.page import SANITISED, has_fragment, is_script_route
from lrn_robot.check.flaws import Problem, Proposal, link_to
from lrn_robot.net.client import Client
from lrn_robot.net.verdicts import GOOD, Condition
from lrn_robot.net.visits import Observation, Visit, visit_hosts
from lrn_robot.seek.locks import Locks
from lrn_robot.seek.seeking import Fate, Seeker, Whereabouts
from lrn_robot.support.findings import Progress, Severity

_SEVERITIES = {
    Condition.ABSENT: Severity.ERROR,
    Condition.UNUSABLE: Severity.ERROR,
    Condition.NO_SERVER: Severity.ERROR,
    Condition.FALSE: Severity.WARNING,
}

#: For each link, which is a URL with its fragment.
Problems = dict[str, Problem]


def judge_outside(
    wanted: Mapping[str, Collection[str]], locks: Locks, trusted: list[str], progress: Progress
) -> Problems:
    """Returns the problems of links to other sites. `wanted` has each URL's linked fragments."""

    def judge_host(client: Client, urls: list[str], step: Callable[[], None]) -> Problems:
        links = (link_to(url, fragment) for url in urls for fragment in wanted[url])
        locked = {link: locks[link] for link in sorted(links) if link in locks}
        visit, seeker = Visit(client), Seeker(client, locked) if locked else None
        problems: Problems = {}
        for url in urls:
            step()
            observation = visit.look_closely(url)
            problems.update(_judge(url, observation, wanted[url]))
            if seeker:
                seeker.saw(url, observation)
        for link, whereabouts in seeker.run().items() if seeker else ():
            problems[link] = _with_whereabouts(link, whereabouts, problems.get(link))
        return problems

    by_host, is_network_down = visit_hosts(wanted, trusted, judge_host, "Checking other sites", progress)
    found = {link: problem for problems in by_host for link, problem in problems.items()}
    if is_network_down:
        text = "no host at all could be reached, so this machine's network seems to be down"
        return {link: Problem(problem.target, text, Severity.UNKNOWN) for link, problem in found.items()}
    return found


def _judge(url: str, observation: Observation, fragments: Collection[str]) -> Iterator[tuple[str, Problem]]:
    verdict, reply, gist, _ = observation
    if verdict != GOOD:
        problem = Problem(url, verdict.reason, _SEVERITIES.get(verdict.condition, Severity.UNKNOWN))
        yield from ((link_to(url, fragment), problem) for fragment in fragments)
    elif gist and reply and reply.is_whole and "#" not in reply.url:
        for fragment in fragments:
            is_there = has_fragment(gist.ids, fragment) or has_fragment(gist.ids, SANITISED + fragment)
            if not is_there and not is_script_route(fragment):
                link = link_to(url, fragment)
                yield (
                    link,
                    Problem(link, "the page has no such id, unless its scripts add it", Severity.WARNING),
                )


def _with_whereabouts(link: str, whereabouts: Whereabouts, known: Problem | None) -> Problem:
    """Returns the problem of a locked link. `known` is what anyone could see of it, without the lock."""
    fate, heading, url, is_sure = whereabouts
    proposal = Proposal(url, is_sure) if url else None
    content = f"“{heading}”" if heading else "its content"
    if fate is Fate.REDIRECTED:
        return Problem(link, f"it redirects for good, to {url}", Severity.WARNING, proposal)
    if fate is Fate.REWRITTEN:
        return Problem(
            link, f"{content} has another text than when it was locked", Severity.WARNING, proposal
        )
    cause = (
        known.text.removesuffix(", unless its scripts add it") if known else "it leads to other content now"
    )
    moved = "moved" if is_sure else "may have moved"
    where = f"{moved} to {url}" if fate is Fate.MOVED else "was not found on that site"
    return Problem(link, f"{cause}; {content} {where}", Severity.ERROR, proposal)
