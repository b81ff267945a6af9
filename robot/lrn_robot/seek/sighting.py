"""Where the matcher sees each locked link's content among the pages fetched so far."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lrn_core.addresses.paths import without_fragment
from lrn_core.html.section import Role
from lrn_robot.match import weights
from lrn_robot.match.fingerprints import unpack
from lrn_robot.match.matcher import match
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode, OldNode
from lrn_robot.match.old_site import OldSite
from lrn_robot.match.pairing import Match, have_same_title
from lrn_robot.match.texts import PAIRS_KEPT
from lrn_robot.match.words import hashes_of
from lrn_robot.net.soft_errors import is_home
from lrn_robot.seek.certainty import Certainty
from lrn_robot.seek.locks import Lock, PagePrint
from lrn_robot.seek.remote_site import RemoteSite, node_reached


class Sighting(NamedTuple):
    old: OldNode
    there: NewNode | None  # what the link shows now
    is_in_place: bool
    found: NewNode | None
    is_sure: bool
    likely: NewNode | None  # if it was not found

    @property
    def is_settled(self) -> bool:
        return self.is_in_place or self.is_sure

    @property
    def has_kept_heading(self) -> bool:
        return self.there is not None and have_same_title(self.old, self.there)


def sight(site: RemoteSite, locks: Mapping[str, Lock]) -> dict[str, Sighting]:
    contents = site.contents()
    return {link: one for group in _by_print(locks) for link, one in _sight_group(site, contents, group)}


def _sight_group(
    site: RemoteSite, contents: NewSite, locks: dict[str, Lock]
) -> Iterator[tuple[str, Sighting]]:
    remembered = _as_old(site, locks)
    matching = match(remembered, contents)
    olds = {link: old for link, lock in locks.items() if (old := matching.remembered(lock.content))}
    reached = {
        link: node_reached(contents, site.visit(without_fragment(link)), link.partition("#")[2])
        for link in olds
    }
    # To the matcher, a heading that keeps its address is the same section. A link was made for the text.
    emptied = {
        link for link, there in reached.items() if there and _has_lost_its_text(link, olds[link], there)
    }
    if emptied:
        remembered.anchors.update((locks[link].content, []) for link in emptied)
        matching = match(remembered, contents)
    matches = {link: matching.of(lock.content) for link, lock in locks.items()}
    certainty = Certainty(site, matching, olds)
    for link, old in olds.items():
        there, found, likely = reached[link], matches[link], matching.likely(old.fingerprint.id)
        if found and link in emptied and found.new is there and there.path == old.path:
            found = None
        yield (
            link,
            Sighting(
                old,
                there,
                is_in_place=there is not None and _is_in_place(link, old, there, found),
                found=found.new if found else None,
                is_sure=found is not None and certainty.is_sure(old, found),
                likely=likely.places[0] if likely.is_plausible else None,
            ),
        )


def _has_lost_its_text(link: str, old: OldNode, there: NewNode) -> bool:
    parts = [part.fingerprint for part in old.tree()]
    if old.role == Role.SPOT or is_home(link) or sum(part.size for part in parts) < PAIRS_KEPT:
        return False
    sample = {pair for part in parts for pair in unpack(part.pairs)}
    present = {pair for part in there.tree() for pair in hashes_of(part.text)[1]}
    return len(sample & present) < weights.TRACE * len(sample)


def _by_print(locks: Mapping[str, Lock]) -> Iterator[dict[str, Lock]]:
    """Yields the locks in groups that each have one print of a page, since two would be rivals."""
    prints: dict[str, list[PagePrint]] = defaultdict(list)
    groups: dict[int, dict[str, Lock]] = defaultdict(dict)
    for link, lock in locks.items():
        its_prints = prints[lock.page.url]
        if lock.page not in its_prints:
            its_prints.append(lock.page)
        groups[its_prints.index(lock.page)][link] = lock
    yield from groups.values()


def _as_old(site: RemoteSite, locks: Mapping[str, Lock]) -> OldSite:
    old = OldSite.empty()
    old.in_use.update(lock.content for lock in locks.values())
    for page in dict.fromkeys(lock.page for lock in locks.values()):
        for id_, (fingerprint, ids) in page.parts.items():
            old.fingerprints.append(fingerprint)
            old.paths[id_], old.anchors[id_] = site.name_of(page.url), list(ids)
    return old


def _is_in_place(link: str, old: OldNode, there: NewNode, found: Match | None) -> bool:
    if found and (found.new is there or (there.role == Role.SPOT and found.new is there.parent)):
        return True
    if there.path != old.path:
        return False
    if found and not found.doubt:
        return found.new.root is there and "#" not in link  # it is now a part of its page
    # These have no text to go by: a line of code has none of its own, and a front page's is news.
    return old.is_minor or old.role == Role.SPOT or (is_home(link) and have_same_title(old, there))
