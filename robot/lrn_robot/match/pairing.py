"""The pairs that are settled so far, and those that need no weighing because nothing in them changed."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lrn_core.addresses.paths import Location, leaf_of
from lrn_core.html.section import Role
from lrn_robot.match import weights
from lrn_robot.match.fingerprints import FILE
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode, Node, OldNode
from lrn_robot.match.texts import PAIRS_KEPT, Texts
from lrn_robot.match.words import letters_in

logger = logging.getLogger(__name__)

_digits = re.compile(r"\d+").findall


class Match(NamedTuple):
    new: NewNode
    why: str
    doubt: int = 0
    lead: float = math.inf  # over its best rival
    renaming: str = ""  # how its address changed, if many others did alike


@dataclass
class Pairing:
    """Which old nodes have been matched with which new ones so far."""

    olds: list[OldNode]
    contents: NewSite
    #: Pages that now redirect. Each can match only the node that it redirects to, if the site has that.
    redirected: dict[OldNode, NewNode | None]
    duplicates: set[str]  # paths whose nodes are no candidates
    matches: dict[OldNode, Match] = field(default_factory=dict)
    taken: dict[NewNode, OldNode] = field(default_factory=dict)
    paths_are_reused: bool = False

    def take(self, old: OldNode, match: Match) -> None:
        """Pairs two nodes that are one, so that the new one inherits the fingerprint's id."""
        self.share(old, match)
        self.taken[match.new] = old
        if old.role == Role.PAGE and not old.fingerprint.is_lost and old.path != match.new.path:
            self.paths_are_reused |= old.path in self.contents.roots

    def share(self, old: OldNode, match: Match) -> None:
        """Pairs an old node with one that has its content, but an identity of its own."""
        self.matches[old] = match
        if logger.isEnabledFor(logging.INFO):
            level = logging.DEBUG if old.label == match.new.label else logging.INFO
            logger.log(
                level, "matched %s with %s: %s (doubt %d)", old.label, match.new.label, match.why, match.doubt
            )

    def may_share(self, old: OldNode) -> bool:
        """Says whether it was there until this build, and nobody said where it went."""
        return not old.fingerprint.is_lost and old not in self.redirected

    def now(self, old: OldNode | None) -> NewNode | None:
        """Returns where an old node is now, as far as that is known."""
        if old is None:
            return None
        return match.new if (match := self.matches.get(old)) else self.redirected.get(old)

    def still_there(self, old: OldNode) -> NewNode | None:
        """Returns the free node at an old one's address, if that has its heading, and its page's title."""
        page = self.contents.roots.get(old.path)
        if (
            old.fingerprint.is_lost
            or page is None
            or page.role == FILE
            or not have_same_title(page, old.root)
        ):
            return None
        at_address = (self.contents.at(Location(old.path, id_)) for id_ in old.ids)
        there = (
            next((new for new in at_address if new and new.heading == old.heading), None)
            if old.parent
            else page
        )
        return None if there in self.taken else there

    def may_have_stayed(self, old: OldNode, rather_than: NewNode) -> bool:
        """Says whether it seems to be still at its address, so that `rather_than` may be a copy."""
        return self.still_there(old) not in (None, rather_than)

    def doubt_in(self, old: OldNode | None) -> int:
        return self.matches[old].doubt if old and old in self.matches else 0

    def is_complete(self) -> bool:
        """Says whether one side has nothing left to pair."""
        return len(self.matches) == len(self.olds) or len(self.taken) == len(self.contents.nodes)

    def unmatched(self) -> list[OldNode]:
        return [old for old in self.olds if old not in self.matches]


def have_same_title(page: Node, other: Node) -> bool:
    """Says whether two pages have the same title, but for a version."""
    return letters_in(page.heading) == letters_in(other.heading)


def shape_of(root: Node) -> Hashable:
    """Returns a key that is equal for pages or files that are word for word the same."""
    return tuple((str(node.role), node.heading, node.digest, len(node.children)) for node in root.tree())


def pair_in_place(pairing: Pairing) -> None:
    """Pairs the pages and files that are unchanged, and where they were."""
    _pair_unchanged(pairing, lambda node: (node.path, shape_of(node)))


def pair_pages_and_files(pairing: Pairing) -> None:
    """Pairs what is unchanged, and the only such one. A changed file goes by its path."""
    _pair_unchanged(pairing, shape_of)
    _pair_unchanged(pairing, lambda node: (leaf_of(node.path), shape_of(node)))
    files, roots = [old for old in pairing.olds if old.role == FILE], pairing.contents.roots.values()
    for old, new in _unique_pairs(pairing, files, roots, lambda node: (node.role, node.path)):
        pairing.take(old, Match(new, "the same address"))


def _pair_unchanged(pairing: Pairing, key: Callable[[Node], Hashable]) -> None:
    for is_lost in (False, True):
        olds = [o for o in pairing.olds if o.role in (Role.PAGE, FILE) and o.fingerprint.is_lost == is_lost]
        for old, new in _unique_pairs(pairing, olds, pairing.contents.roots.values(), key):
            why = "the same bytes" if old.role == FILE else "the same page, word for word"
            for old_part, new_part in zip(old.tree(), new.tree(), strict=True):
                if old_part not in pairing.matches and new_part not in pairing.taken:
                    pairing.take(old_part, Match(new_part, why))


def pair_edited_pages(pairing: Pairing, texts: Texts) -> None:
    """Pairs the pages that have kept their headings and most of each text, and so need no search."""
    olds = [old for old in pairing.olds if old.role == Role.PAGE and not old.fingerprint.is_lost]
    for old, new in _unique_pairs(pairing, olds, pairing.contents.roots.values(), _outline_of):
        parts = list(zip(old.tree(), new.tree(), strict=True))
        is_free = not any(ours in pairing.matches or theirs in pairing.taken for ours, theirs in parts)
        has_own_text = sum(part.fingerprint.size for part, _ in parts) >= 2 * PAIRS_KEPT
        if is_free and has_own_text and all(_is_edited(*pair, texts) for pair in parts):
            for old_part, new_part in parts:
                pairing.take(old_part, Match(new_part, "the same headings, and most of the page's text"))


def _outline_of(root: Node) -> Hashable:
    return tuple((str(node.role), node.heading, len(node.children)) for node in root.tree())


def _is_edited(old: OldNode, new: NewNode, texts: Texts) -> bool:
    if old.digest == new.digest:
        return True
    is_same_subject = old.role != Role.SPOT and (old.path == new.path or old.numbers == new.numbers)
    return is_same_subject and texts.share_kept(new, old.fingerprint) >= weights.MOST


def pair_sections(pairing: Pairing) -> None:
    """Pairs unchanged sections, which are most of a restructured site and would win anyway."""
    olds = [old for old in pairing.olds if old.fingerprint.size >= PAIRS_KEPT and old.role != Role.SPOT]
    news = (new for new in pairing.contents.nodes if new.role != Role.SPOT and not new.is_teaser)
    for old, new in _unique_pairs(pairing, olds, news, lambda node: node.digest):
        if old.heading == new.heading and _digits(old.root.heading) == _digits(new.root.heading):
            pairing.take(old, Match(new, "the same text, the same heading"))


def pair_with_copies(pairing: Pairing) -> None:
    """Pairs a page or file with an exact copy that came later, as when old output stayed for a while."""
    gone = [old for old in pairing.unmatched() if old.role in (Role.PAGE, FILE) and pairing.may_share(old)]
    copies = defaultdict(list)
    for new, owner in pairing.taken.items() if gone else ():
        if new.parent is None and owner.fingerprint.generation:
            copies[shape_of(new)].append(new)
    for old in gone:
        later = [new for new in copies.get(shape_of(old), ()) if pairing.taken[new].is_younger_than(old)]
        if len(later) == 1:
            for old_part, new_part in zip(old.tree(), later[0].tree(), strict=True):
                if old_part not in pairing.matches:
                    pairing.share(old_part, Match(new_part, "an exact copy of it was made there"))


def _unique_pairs(
    pairing: Pairing, olds: list[OldNode], news: Iterable[NewNode], key: Callable[[Node], Hashable]
) -> list[tuple[OldNode, NewNode]]:
    """Returns the free nodes that are alone with their key, on both sides."""
    before, after = defaultdict(list), defaultdict(list)
    for old in olds:
        if old not in pairing.matches:
            before[key(old)].append(old)
    for new in news if before else ():
        if new not in pairing.taken and new.path not in pairing.duplicates:
            after[key(new)].append(new)
    pairs = ((ours[0], after[k][0]) for k, ours in before.items() if len(ours) == len(after[k]) == 1)
    return [
        (old, new)
        for old, new in pairs
        if pairing.redirected.get(old, new) is new and not pairing.may_have_stayed(old, rather_than=new)
    ]
