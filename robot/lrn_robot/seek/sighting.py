"""Where the matcher sees each locked link's content among the pages fetched so far, and how surely."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from posixpath import dirname
from typing import NamedTuple

from lrn_core.addresses.paths import without_fragment, without_index
from lrn_core.html.section import Role
from lrn_robot.match import weights
from lrn_robot.match.addresses import letters_of, split
from lrn_robot.match.fingerprints import unpack
from lrn_robot.match.matcher import Matching, match
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode, Node, OldNode
from lrn_robot.match.old_site import OldSite
from lrn_robot.match.pairing import Match
from lrn_robot.match.texts import PAIRS_KEPT
from lrn_robot.match.words import hashes_of, letters_in
from lrn_robot.net.soft_errors import is_home
from lrn_robot.seek.locks import Lock, PagePrint
from lrn_robot.seek.remote_site import RemoteSite, node_reached
from lrn_robot.site.slugs import stem_of

_MOVED_ALIKE = 3  # pages, from which on a change of folder is the site's doing and no coincidence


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
        return self.there is not None and _are_headed_alike(self.old, self.there)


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
    pages = {(olds[link].path, found.new.path) for link, found in matches.items() if found}
    moves = Counter((_folder_of(old), _folder_of(new)) for old, new in pages)
    for link, old in olds.items():
        if page := site.visit(without_fragment(link)).page:  # a redirect there says as much as any number
            moves[_folder_of(old.path), _folder_of(page.name)] += _MOVED_ALIKE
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
                is_sure=found is not None
                and _is_sure(old, found, moves, site)
                and not _may_be_its_like(old, found.new, matching),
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
    return old.is_minor or old.role == Role.SPOT or (is_home(link) and _are_headed_alike(old, there))


def _is_sure(old: OldNode, found: Match, moves: Counter[tuple[str, str]], site: RemoteSite) -> bool:
    """Says whether a pair is beyond doubt.

    The matcher tells a page from its like in another folder by the rest of the site, of which it sees little
    here. So between two pages with one file name, it counts whether the folder was only renamed.
    """
    new, page = found.new, site.page(found.new.path)
    assert page
    if found.doubt > weights.SUSPECT or split(stem_of(old.path)) != split(stem_of(new.path)):
        return not found.doubt
    before, after = _folder_of(old.path), _folder_of(new.path)
    has_kept_folder = set(map(_letters, before.split("/"))) <= {"", *map(_letters, after.split("/"))}
    if not (has_kept_folder or moves[before, after] >= _MOVED_ALIKE):
        has_other_numbers = old.numbers and new.numbers and old.numbers != new.numbers
        return not (found.doubt or (has_other_numbers and before.count("/") == after.count("/")))
    has_kept_title = set(split(old.root.heading)) <= set(split(f"{new.root.heading} {page.title} {new.path}"))
    are_pages = not (old.parent or new.parent)
    has_kept_id = are_pages or not set(map(split, old.ids)).isdisjoint(map(split, new.ids))
    return not found.doubt or (has_kept_id and has_kept_title)


def _may_be_its_like(old: OldNode, new: NewNode, matching: Matching) -> bool:
    """Says whether an edited section is on a page for another subject, as the steps for Mac are to Linux's.

    Its own page may then just have been deleted, unless some of that was found word for word.
    """
    if old.parent is None or new.parent is None or _are_headed_alike(old.root, new.root):
        return False
    page = matching.of(old.root.fingerprint.id)
    if (page and not page.doubt) or split(stem_of(old.path)) == split(stem_of(new.path)):
        return False
    found = ((part, matching.of(part.fingerprint.id)) for part in old.root.tree() if part.parent)
    return not any(one and one.new.digest == part.digest for part, one in found)


def _folder_of(path: str) -> str:
    return dirname(without_index(path).rstrip("/"))


def _letters(text: str) -> str:
    return letters_of(split(text))


def _are_headed_alike(old: Node, new: Node) -> bool:
    return letters_in(old.heading) == letters_in(new.heading)
