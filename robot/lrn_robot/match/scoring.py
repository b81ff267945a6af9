"""An old node's options and their scores, which change as more of its surroundings are paired."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from sys import intern
from typing import NamedTuple

from lrn_core.addresses.paths import folders_of
from lrn_core.html.section import Role
from lrn_robot.match import evidence, weights
from lrn_robot.match.addresses import NO_CHANGE, Change
from lrn_robot.match.fingerprints import Fingerprint
from lrn_robot.match.index import TextIndex
from lrn_robot.match.likeness import Comparer, Likeness, is_comparable
from lrn_robot.match.minor import is_short
from lrn_robot.match.nodes import NewNode, OldNode
from lrn_robot.match.pairing import Match, Pairing, shape_of
from lrn_robot.match.surroundings import Neighbourhood, Surroundings
from lrn_robot.match.texts import Texts


class Option(NamedTuple):
    new: NewNode
    points: float


class Scorer:
    """Scores pairs. Its indexes are made at the first question, so pages that only moved need none."""

    def __init__(self, pairing: Pairing, texts: Texts, fingerprints: list[Fingerprint]) -> None:
        self._pairing = pairing
        self.texts = texts
        self._prints = fingerprints
        self._candidates: dict[OldNode, tuple[NewNode, ...]] = {}
        self._contenders: dict[OldNode | None, list[Option]] = {}
        self._awaiting: dict[Change | None, set[OldNode]] = defaultdict(set)
        self._is_sharing = False

    @cached_property
    def comparer(self) -> Comparer:
        index = TextIndex(self.texts, self._prints)
        return Comparer(self._pairing.olds, self._pairing.contents, self.texts, index)

    @cached_property
    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self._pairing, self.comparer.labels)

    def options(self, old: OldNode) -> set[NewNode]:
        """Returns the new nodes that an old one may have become."""
        if old in self._pairing.redirected:
            return {new for new in [self._pairing.redirected[old]] if new and is_comparable(old, new)}
        if old not in self._candidates:
            self._candidates[old] = tuple(self.comparer.candidates(old))
        nearby = (new for new in self._neighbourhood.nearby(old) if new and self.comparer.is_option(old, new))
        found = {new for new in (*self._candidates[old], *nearby) if new.path not in self._pairing.duplicates}
        return {self._nearest_twin(old, new) for new in found} if self._twins else found

    def contenders(self, old: OldNode) -> list[Option]:
        """Returns the options that could bind or cast doubt, the best first."""
        taken = () if self._is_sharing else self._pairing.taken
        if old not in self._contenders:
            options = (
                new for new in self.options(old) if new not in taken and self._is_worth_scoring(old, new)
            )
            scored = (Option(new, self.score(old, new)) for new in options)
            near = [option for option in scored if option.points >= weights.ENOUGH - weights.CLEAR_LEAD]
            if len(near) > 1:
                near = [option for option in near if not self._only_points_on(old, option.new, near)]
            self._contenders[old] = sorted(near, key=lambda option: (-option.points, option.new.position))
        return [option for option in self._contenders[old] if option.new not in taken]

    def _is_worth_scoring(self, old: OldNode, new: NewNode) -> bool:
        """Says whether a pair has anything in common, and notes the renamings that would raise its score."""
        like = self.comparer.compare(old, new)
        for change in (like.address.change, like.address.path_change):
            if (
                change not in (None, NO_CHANGE)
                and max(like.address.rarity, like.address.path_rarity) >= weights.STOCK
            ):
                self._awaiting[change].add(old)
        is_placed = (
            bool(old.children and new.children) or old.role == Role.PAGE or old in self._pairing.redirected
        )
        return is_placed or evidence.has_anything_in_common(like)

    def _only_points_on(self, old: OldNode, new: NewNode, options: list[Option]) -> bool:
        """Says whether a short section has none of the old text, and links to an option that has."""
        targets = self._pairing.contents.links.targets[new]
        if not (new.parent and targets and is_short(new)) or self._has_its_text(old, new):
            return False
        linked = (other for other, _ in options if other.root is not new.root and other in targets)
        return any(self._has_its_text(old, other) for other in linked)

    def _has_its_text(self, old: OldNode, new: NewNode) -> bool:
        return evidence.has_text_in_common(self.comparer.compare(old, new))

    def take(self, old: OldNode, match: Match) -> None:
        """Settles a pair, and forgets the scores that this changes."""
        habits = self._neighbourhood.habits()
        self._pairing.take(old, match)
        if not match.doubt:
            for renaming in self._neighbourhood.learn(old, self.comparer.compare(old, match.new).address):
                self._forget(self._awaiting.pop(renaming, ()))
        if habits != self._neighbourhood.habits():
            self._contenders.clear()
        self._candidates.pop(old, None)
        self._forget([old, *self._neighbourhood.affected_by(old)])

    def share(self, old: OldNode, match: Match) -> None:
        self._pairing.share(old, match)
        self._forget([old, *self._neighbourhood.affected_by(old)])

    def start_again(self, is_sharing: bool = False) -> None:
        """Forgets all scores. With `is_sharing`, nodes that are taken are contenders too from now on."""
        self._is_sharing = is_sharing
        self._contenders.clear()

    def use_whole_text(self) -> None:
        """Starts again, and from now on compares all that is known of each old text."""
        self.comparer.use_whole_text()
        self._candidates.clear()
        self.start_again()

    def _forget(self, olds: Iterable[OldNode | None]) -> None:
        for old in olds:
            self._contenders.pop(old, None)

    def facts(self, old: OldNode, new: NewNode) -> tuple[Likeness, Surroundings]:
        like = self.comparer.compare(old, new)
        return like, self._neighbourhood.around(old, new, like.address)

    def score(self, old: OldNode, new: NewNode) -> float:
        return evidence.score(*self.facts(old, new))

    def match(self, old: OldNode, new: NewNode, lead: float) -> Match:
        """Returns a pair with its reasons and its doubt, given its lead over any rival."""
        like, around = self.facts(old, new)
        why, doubt = intern(evidence.explain(like, around)), evidence.doubt(like, around, lead)
        return Match(new, why, doubt, lead, repr(like.address.change) if doubt and around.is_renamed else "")

    @cached_property
    def _twins(self) -> dict[NewNode, dict[str, NewNode | None]]:
        """For each page that has twins, the one of them below each folder, or None if there are several."""
        by_shape = defaultdict(list)
        for root in self._pairing.contents.roots.values():
            if root.path not in self._pairing.duplicates:
                by_shape[shape_of(root)].append(root)
        twins: dict[NewNode, dict[str, NewNode | None]] = {}
        for roots in (roots for roots in by_shape.values() if len(roots) > 1):
            below: dict[str, NewNode | None] = {}
            for root in roots:
                below |= {folder: None if folder in below else root for folder in folders_of(root.path)}
            twins |= dict.fromkeys(roots, below)
        return twins

    def _nearest_twin(self, old: OldNode, new: NewNode) -> NewNode:
        """Returns the same node of the copy nearest to the old one, so that `latest/` stays in `latest/`."""
        below = self._twins.get(new.root, {})
        twin = next((below[folder] for folder in reversed(folders_of(old.path)) if folder in below), None)
        if twin is None or self._pairing.taken.get(twin, old.root) is not old.root:
            return new
        return self._pairing.contents.nodes[twin.position + new.position - new.root.position]
