"""`lrn lock`: fingerprints of what a site's outside links lead to."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from lrn_core.addresses.paths import without_fragment
from lrn_core.atomic import write_if_changed
from lrn_core.errors import LrnError
from lrn_core.html.page import is_script_route
from lrn_robot.check.check import check
from lrn_robot.names.store import Store
from lrn_robot.net.client import Client
from lrn_robot.net.robotstxt import Gate
from lrn_robot.net.verdicts import GOOD
from lrn_robot.net.visits import Visit, visit_hosts
from lrn_robot.seek.locks import Locks, dump_locks, lock_nodes, read_locks
from lrn_robot.seek.remote_site import Landing, RemoteSite, node_reached
from lrn_robot.site.scope import Scope
from lrn_robot.site.subject import Subject
from lrn_robot.support.findings import Progress


class LockState(StrEnum):
    LOCKED = "locked"  # by this run
    KEPT = "kept"
    DROPPED = "dropped"  # no page has the link any more
    SKIPPED = "skipped"  # it works, but leads to nothing that has a fingerprint
    FAILED = "failed"


class Outcome(NamedTuple):
    link: str
    state: LockState
    problem: str = ""


def lock(subject: Subject, update: Sequence[str], progress: Progress) -> list[Outcome]:
    """Locks the links that are new, and again those that fit a pattern in `update`."""
    infostructure = subject.infostructure
    assert infostructure
    with Store(infostructure).locked("lock"):
        before = read_locks(infostructure.links_file)
        report = check(subject, Scope(), progress=progress)
        if subject.settings.base and not report.pages:
            raise LrnError("the base has no pages", "No lock was changed. Generate the site first.")
        links, again = report.lockable, Scope(ignore=tuple(update))
        wanted = sorted(link for link in links if link not in before or again.ignores(link))
        outcomes = {
            link: Outcome(link, LockState.KEPT if link in links else LockState.DROPPED) for link in before
        }
        locks = {link: one for link, one in before.items() if link in links}
        trusted = subject.settings.named_urls
        for taken, results in visit_hosts(wanted, trusted, _lock_host, "Locking", progress)[0]:
            locks |= taken
            outcomes |= {outcome.link: outcome for outcome in results}
        if locks or infostructure.links_file.exists():
            write_if_changed(infostructure.links_file, dump_locks(locks))
    return sorted(outcomes.values())


def _lock_host(client: Client, links: list[str], step: Callable[[], None]) -> tuple[Locks, list[Outcome]]:
    visit = Visit(client, Gate(client))
    site, landings = RemoteSite(links[0], visit.look), {}
    for link in links:
        step()
        if (url := without_fragment(link)) not in landings:
            landings[url] = site.visit(url, visit.look_closely(url))
    contents, nodes, outcomes = site.contents(), {}, []
    for link in links:
        url, _, fragment = link.partition("#")
        node = node_reached(contents, landings[url], fragment) if landings[url].verdict == GOOD else None
        if node:
            nodes[link] = node
        outcomes.append(Outcome(link, LockState.LOCKED) if node else _refusal(link, landings[url]))
    return lock_nodes(site, contents, nodes), outcomes


def _refusal(link: str, landing: Landing) -> Outcome:
    _, _, fragment = link.partition("#")
    if landing.verdict != GOOD:
        return Outcome(link, LockState.FAILED, landing.verdict.reason)
    if landing.page is None:
        return Outcome(link, LockState.SKIPPED, "it is no HTML page")
    if is_script_route(fragment):
        return Outcome(link, LockState.SKIPPED, "only the page's scripts know what it means")
    return Outcome(link, LockState.FAILED, "the page has no such id, unless its scripts add it")
