"""The pairs that are settled so far, and those that need no weighing because nothing in them changed."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.match.fingerprints import FILE, short_hash
from lrn_robot.match.nodes import NewNode, NewSite, Node, OldNode
from lrn_robot.match.texts import PAIRS_KEPT

logger = logging.getLogger(__name__)

_digits = re.compile(r"\d+").findall


class Match(NamedTuple):
    new: NewNode
    why: str
    doubt: int = 0


@dataclass
class Pairing:
    olds: list[OldNode]
    contents: NewSite
    #: Pages that now redirect. Each can match only the node that it redirects to, if the site has that.
    redirected: dict[OldNode, NewNode | None]
    duplicates: set[str]  # paths whose nodes are no candidates
    matches: dict[OldNode, Match] = field(default_factory=dict)
    taken: dict[NewNode, OldNode] = field(default_factory=dict)
    paths_are_reused: bool = False

    def take(self, old: OldNode, match: Match) -> None:
        """The new node *is* the old one, and inherits its fingerprint's id."""
        self.share(old, match)
        self.taken[match.new] = old
        if old.role == Role.PAGE and not old.fingerprint.is_lost and old.path != match.new.path:
            self.paths_are_reused |= old.path in self.contents.roots

    def share(self, old: OldNode, match: Match) -> None:
        """The new node has the old one's content, but an identity of its own."""
        self.matches[old] = match
        if logger.isEnabledFor(logging.INFO):
            level = logging.DEBUG if old.label == match.new.label else logging.INFO
            logger.log(
                level, "matched %s with %s: %s (doubt %d)", old.label, match.new.label, match.why, match.doubt
            )

    def now(self, old: OldNode | None) -> NewNode | None:
        if old is None:
            return None
        return match.new if (match := self.matches.get(old)) else self.redirected.get(old)

    def unmatched(self) -> list[OldNode]:
        return [old for old in self.olds if old not in self.matches]


def shape_of(root: Node) -> Hashable:
    """Equal for pages or files that are word for word the same."""
    return tuple((node.role, node.heading, node.digest, len(node.children)) for node in root.tree())


def id_of_copy(original: str) -> str:
    """An exact copy that is published later gets this id, which is how it is known for one."""
    return short_hash(f"copy of {original}")


def pair_pages_and_files(pairing: Pairing) -> None:
    """Unchanged in place, or else the only such one. A file that changed is known by its address."""
    roots = pairing.contents.roots.values()
    for key in (lambda node: (node.path, shape_of(node)), shape_of):
        for is_lost in (False, True):
            olds = [
                o for o in pairing.olds if o.role in (Role.PAGE, FILE) and o.fingerprint.is_lost == is_lost
            ]
            for old, new in _unique_pairs(pairing, olds, roots, key):
                why = "the same bytes" if old.role == FILE else "the same page, word for word"
                for old_part, new_part in zip(old.tree(), new.tree(), strict=True):
                    pairing.take(old_part, Match(new_part, why))
    files = [old for old in pairing.olds if old.role == FILE]
    for old, new in _unique_pairs(pairing, files, roots, lambda node: (node.role, node.path)):
        pairing.take(old, Match(new, "the same address"))


def pair_sections(pairing: Pairing) -> None:
    """These would win the first round of weighing anyway, and they are most of a restructured site."""
    olds = [old for old in pairing.olds if old.fingerprint.size >= PAIRS_KEPT and old.role != Role.SPOT]
    news = (new for new in pairing.contents.nodes if new.role != Role.SPOT)
    for old, new in _unique_pairs(pairing, olds, news, lambda node: node.digest):
        if old.heading == new.heading and _digits(old.root.heading) == _digits(new.root.heading):
            pairing.take(old, Match(new, "the same text, the same heading"))


def pair_with_copies(pairing: Pairing) -> None:
    """A move in two builds, as when a generator leaves its old output behind for a while."""
    by_id = {old.fingerprint.id: new for new, old in pairing.taken.items() if new.parent is None}
    for old in pairing.unmatched():
        if old.role not in (Role.PAGE, FILE) or old.fingerprint.is_lost or old in pairing.redirected:
            continue
        copy = by_id.get(id_of_copy(old.fingerprint.id))
        if copy and shape_of(copy) == shape_of(old):
            for old_part, new_part in zip(old.tree(), copy.tree(), strict=True):
                if old_part not in pairing.matches:
                    pairing.share(old_part, Match(new_part, "an exact copy of it was made there"))


def _unique_pairs(
    pairing: Pairing, olds: list[OldNode], news: Iterable[NewNode], key: Callable[[Node], Hashable]
) -> list[tuple[OldNode, NewNode]]:
    groups: dict[Hashable, tuple[list[OldNode], list[NewNode]]] = defaultdict(lambda: ([], []))
    for old in olds:
        if old not in pairing.matches:
            groups[key(old)][0].append(old)
    for new in news if groups else ():
        if new not in pairing.taken and new.path not in pairing.duplicates:
            groups[key(new)][1].append(new)
    pairs = ((before[0], after[0]) for before, after in groups.values() if len(before) == len(after) == 1)
    return [(old, new) for old, new in pairs if pairing.redirected.get(old, new) is new]
