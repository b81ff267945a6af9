"""An old node's options and their scores, which change as more of its surroundings are paired."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from sys import intern

from lrn_core.html.section import Role
from lrn_robot.match import evidence
from lrn_robot.match.evidence import Surroundings
from lrn_robot.match.fingerprints import FILE, Fingerprint
from lrn_robot.match.index import TextIndex
from lrn_robot.match.likeness import Clash, Comparer, is_comparable
from lrn_robot.match.nodes import NewNode, OldNode
from lrn_robot.match.pairing import Pairing
from lrn_robot.match.texts import Texts

_FEW = 8  # children; where there are more, only some are looked at, so that the cost stays linear


class Scorer:
    def __init__(self, pairing: Pairing, texts: Callable[[], Texts], fingerprints: list[Fingerprint]) -> None:
        self._pairing = pairing
        self._texts = texts
        self._prints = fingerprints
        self._candidates: dict[OldNode, tuple[NewNode, ...]] = {}
        self._children_by_name: dict[NewNode, dict[str, list[NewNode]]] = {}

    @cached_property
    def comparer(self) -> Comparer:
        texts = self._texts()
        return Comparer(self._pairing.olds, self._pairing.contents, texts, TextIndex(texts, self._prints))

    def options(self, old: OldNode) -> set[NewNode]:
        """Returns the new nodes that an old one may have become."""
        if old.role == FILE:
            return set()
        if old in self._pairing.redirected:
            return {new for new in [self._pairing.redirected[old]] if new and is_comparable(old, new)}
        if old not in self._candidates:
            self._candidates[old] = tuple(self.comparer.candidates(old))
        nearby = (new for new in self._nearby(old) if new and is_comparable(old, new))
        return {new for new in (*self._candidates[old], *nearby) if new.path not in self._pairing.duplicates}

    def score(self, old: OldNode, new: NewNode) -> float:
        return evidence.score(self.comparer.compare(old, new), self.surroundings(old, new))

    def explain(self, old: OldNode, new: NewNode) -> str:
        return intern(evidence.explain(self.comparer.compare(old, new), self.surroundings(old, new)))

    def surroundings(self, old: OldNode, new: NewNode) -> Surroundings:
        now = self._pairing.now
        parent, page = now(old.parent), now(old.root) if old.parent else None
        same_page = page is not None and page.root is new.root
        sides = ((old.before, new.before), (old.after, new.after))
        # Only between a page that was dropped and one that is new: otherwise a section simply moved.
        are_strangers = old.parent is not None and page is None and new.root not in self._pairing.taken
        return Surroundings(
            same_parent=parent is not None and parent is new.parent,
            same_page=same_page,
            left_behind=parent is not None and not same_page,
            neighbours=sum(1 for here, there in sides if there and now(here) is there),
            children=self._share_of_children(old, new),
            title_clash=self.comparer.clash(old.root, new.root) if are_strangers else Clash.NONE,
            paths_are_reused=self._pairing.paths_are_reused,
            is_redirected_there=self._pairing.redirected.get(old) is new,
            was_lost=old.fingerprint.is_lost,
        )

    def _share_of_children(self, old: OldNode, new: NewNode) -> float:
        sections = [child for child in old.children[: 4 * _FEW] if child.role != Role.SPOT]
        inside = (found for found in map(self._pairing.now, sections) if found and new in found.ancestors())
        return sum(1 if found.parent is new else 0.5 for found in inside) / (len(sections) + 0.5)

    def _nearby(self, old: OldNode) -> list[NewNode | None]:
        now = self._pairing.now
        parent, before, after = now(old.parent), now(old.before), now(old.after)
        return [
            *(self._like_children(old, parent) if parent else []),
            before and before.after,
            after and after.before,
            *(new.parent for new in map(now, old.children[:_FEW]) if new),
        ]

    def _like_children(self, old: OldNode, parent: NewNode) -> list[NewNode]:
        if len(parent.children) <= _FEW:
            return parent.children
        if parent not in self._children_by_name:
            self._children_by_name[parent] = defaultdict(list)
            for child in parent.children:
                for name in self.comparer.names_of(child):
                    self._children_by_name[parent][name].append(child)
        index = self._children_by_name[parent]
        return [child for name in self.comparer.names_of(old) for child in index.get(name, [])[:_FEW]]
