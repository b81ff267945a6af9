"""Links to other sites: each URL once, many hosts at a time, one request at a time to each."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from multiprocessing.pool import ThreadPool

from lrn_core import limits
from lrn_core.html.page import has_fragment, is_script_route
from lrn_robot.check.flaws import Problem
from lrn_robot.net.client import Client
from lrn_robot.net.policy import Pace
from lrn_robot.net.verdicts import GOOD, Condition, is_own_network_down
from lrn_robot.net.visits import Visit, host_of
from lrn_robot.support.findings import Progress, Severity

_SEVERITIES = {
    Condition.ABSENT: Severity.ERROR,
    Condition.UNUSABLE: Severity.ERROR,
    Condition.NO_SERVER: Severity.ERROR,
    Condition.FALSE: Severity.WARNING,
}
_SANITISED = "user-content-"  # what code hosts put before an author's ids, and their scripts allow for

#: For a URL and a fragment of it.
Problems = dict[tuple[str, str], Problem]


def judge_outside(wanted: Mapping[str, Collection[str]], trusted: list[str], progress: Progress) -> Problems:
    """Returns the problems of URLs on other sites. `wanted` has each URL's linked fragments."""
    by_host = defaultdict(list)
    for url in wanted:
        by_host[host_of(url)].append(url)
    pace, done = Pace(), itertools.count()

    def visit_host(urls: list[str]) -> tuple[Problems, bool | None]:
        problems: Problems = {}
        with Client(trusted, pace) as client:
            visit = Visit(client)
            for url in urls:
                progress("Checking other sites", next(done), len(wanted))
                for fragment, problem in _judge(visit, url, wanted[url]):
                    problems[url, fragment] = problem
        return problems, client.was_reached

    with ThreadPool(max(1, min(len(by_host), limits.HOSTS_AT_ONCE))) as pool:
        visits = pool.map(visit_host, sorted(by_host.values(), key=len, reverse=True), chunksize=1)
    found = {key: problem for problems, _ in visits for key, problem in problems.items()}
    if is_own_network_down([was_reached for _, was_reached in visits if was_reached is not None]):
        text = "no host at all could be reached, so this machine's network seems to be down"
        return {key: Problem(problem.target, text, Severity.UNKNOWN) for key, problem in found.items()}
    return found


def _judge(visit: Visit, url: str, fragments: Collection[str]) -> Iterator[tuple[str, Problem]]:
    verdict, reply, gist, _ = observation = visit.look(url)
    if verdict == GOOD:
        verdict = visit.judge_content(url, observation)
    if verdict != GOOD:
        problem = Problem(url, verdict.reason, _SEVERITIES.get(verdict.condition, Severity.UNKNOWN))
        yield from ((fragment, problem) for fragment in fragments)
    elif gist and reply and reply.is_whole and "#" not in reply.url:
        for fragment in fragments:
            is_there = has_fragment(gist.ids, fragment) or has_fragment(gist.ids, _SANITISED + fragment)
            if not is_there and not is_script_route(fragment):
                text = "the page has no such id, unless its scripts add it"
                yield fragment, Problem(f"{url}#{fragment}", text, Severity.WARNING)
