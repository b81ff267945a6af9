"""Pairing old nodes with new ones. A wrong pair is far worse than none."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

from lrn_core.html.section import Role
from lrn_robot.rebinding import evidence
from lrn_robot.rebinding.evidence import Surroundings
from lrn_robot.rebinding.likeness import Comparer, is_comparable
from lrn_robot.rebinding.nodes import Contents, New, Node, Old
from lrn_robot.rebinding.prints import FILE
from lrn_robot.rebinding.texts import PAIRS_KEPT, Texts

#: The least score and the least lead over any rival, round by round. Sure pairs go first, so that their
#: nodes drop out and their surroundings count for the rest.
_ROUNDS = ((9.0, 1.5), (7.0, 1.0), (5.5, 0.8), (4.3, 0.7), (5.5, 0.25), (evidence.ENOUGH, 0.7))
_PASSES = 6
_WORTH_SHOWING = 1.0
_FEW = 8
_ENCLOSING = 0.5
_Side = TypeVar("_Side", Old, New)


class Match(NamedTuple):
    new: New
    why: str
    doubt: int = 0


class Matcher:
    def __init__(self, olds: Iterable[Old], contents: Contents, texts: Callable[[], Texts]) -> None:
        self._olds = list(olds)
        self._contents = contents
        self._texts = texts
        self._candidates: dict[Old, set[New]] = {}
        self._children_by_name: dict[New, dict[str, list[New]]] = {}
        self._sent: dict[Old, New | None] = {}
        self._paths_are_reused = False
        self.matches: dict[Old, Match] = {}
        self.taken: dict[New, Old] = {}

    def run(self, redirected: dict[Old, New | None]) -> None:
        """`redirected` pages can match only the node that they redirect to, if the site has it."""
        self._sent = redirected
        self._match_unchanged()
        self._match_files()
        self._match_unchanged_sections()
        for least, lead in _ROUNDS:
            for _ in range(_PASSES):
                if not self._pass(least, lead):
                    break
        self._match_copies()
        self._match_merged()

    def likely(self, old: Old) -> list[New]:
        """Where a reader might look for what was not found, ending with where it used to be."""
        scores = {new: self._score(old, new) for new in self._options(old)} if old.role != FILE else {}
        best = sorted(scores, key=lambda new: (-scores[new], new.location))[:3]
        above = next(filter(None, map(self._now, old.ancestors())), None)
        likely = [new for new in best if scores[new] >= _WORTH_SHOWING]
        return [*likely, above] if above and above not in likely else likely

    @cached_property
    def _comparer(self) -> Comparer:
        return Comparer(self._olds, self._contents, self._texts())

    def _accept(self, old: Old, match: Match) -> None:
        self.matches[old] = match
        self.taken[match.new] = old
        if old.role == Role.PAGE and not old.print.is_lost and old.path != match.new.path:
            self._paths_are_reused |= old.path in self._contents.roots

    def _match_unchanged(self) -> None:
        """Whole pages and files that are word for word the same: in place, or else the only such one."""
        for key in (lambda node: (node.path, _shape(node)), _shape):
            for is_lost in (False, True):
                olds = [
                    old
                    for old in self._olds
                    if old.role in (Role.PAGE, FILE) and old.print.is_lost == is_lost
                ]
                for old, new in self._unique_pairs(olds, self._contents.roots.values(), key):
                    if old not in self._sent or self._sent[old] is new:
                        why = "the same bytes" if old.role == FILE else "the same page, word for word"
                        for old_part, new_part in zip(old.tree(), new.tree(), strict=True):
                            self._accept(old_part, Match(new_part, why))

    def _match_files(self) -> None:
        files = [old for old in self._olds if old.role == FILE]
        for old, new in self._unique_pairs(
            files, self._contents.roots.values(), lambda node: (node.role, node.path)
        ):
            self._accept(old, Match(new, "the same address"))

    def _match_unchanged_sections(self) -> None:
        """These would win the first round anyway, and they are most of a restructured site."""
        olds = [old for old in self._unmatched() if old.print.size >= PAIRS_KEPT and old.role != Role.SPOT]
        for old, new in self._unique_pairs(olds, self._contents.nodes, lambda node: node.digest):
            if old.heading == new.heading and old not in self._sent and is_comparable(old, new):
                self._accept(old, Match(new, "the same text, the same heading"))

    def _unique_pairs(
        self, olds: list[Old], news: Iterable[New], key: Callable[[Node], Hashable]
    ) -> Iterator[tuple[Old, New]]:
        groups: dict[Hashable, tuple[list[Old], list[New]]] = defaultdict(lambda: ([], []))
        for old in olds:
            if old not in self.matches:
                groups[key(old)][0].append(old)
        for new in news if groups else ():
            if new not in self.taken:
                groups[key(new)][1].append(new)
        return ((before[0], after[0]) for before, after in groups.values() if len(before) == len(after) == 1)

    def _pass(self, least: float, lead: float) -> int:
        """Accepts the pairs that are each other's best by a clear lead."""
        if len(self.taken) == len(self._contents.nodes):
            return 0
        suitors: dict[New, dict[Old, float]] = defaultdict(dict)
        proposals = []
        for old in self._unmatched():
            scores = {new: self._score(old, new) for new in self._options(old) if new not in self.taken}
            for new, points in scores.items():
                suitors[new][old] = points
            if scores and max(scores.values()) >= least:
                proposals.append((old, max(scores, key=scores.__getitem__), scores))
        accepted = []
        for old, new, scores in proposals:
            margin = min(_lead(new, scores), _lead(old, suitors[new]))
            if margin >= lead:
                accepted.append(
                    (old, Match(new, self._explain(old, new), evidence.doubt(scores[new], margin)))
                )
        for old, match in accepted:
            self._accept(old, match)
        return len(accepted)

    def _match_copies(self) -> None:
        """A page or file whose only exact copy was published before it went, as stale output causes."""
        vanished = [
            old
            for old in self._olds
            if old.role in (Role.PAGE, FILE) and not old.print.is_lost and old not in self._sent
            if not any(part in self.matches for part in old.tree())
        ]
        copies: dict[Hashable, list[New]] = defaultdict(list)
        for new in self._contents.roots.values() if vanished else ():
            copies[_shape(new)].append(new)
        for old in vanished:
            has_substance = old.role == FILE or sum(part.print.size for part in old.tree()) >= _FEW
            if has_substance and len(found := copies[_shape(old)]) == 1:
                for old_part, new_part in zip(old.tree(), found[0].tree(), strict=True):
                    self.matches[old_part] = Match(new_part, "an exact copy of it is there")

    def _match_merged(self) -> None:
        """What lost its heading but not its text is found in the section that took the text in."""
        for old in self._unmatched():
            is_exempt = old.print.is_lost or old.role == Role.SPOT or old in self._sent
            if not is_exempt and (match := self._merger(old)):
                self.matches[old] = match

    def _merger(self, old: Old) -> Match | None:
        options = self._options(old)
        hosts = {new: part for new in options if (part := self._part_taken_in(old, new))}
        host = max(hosts, key=lambda new: len(list(new.ancestors())), default=None)
        if host is None or not hosts.keys() <= {host, *host.ancestors()}:
            return None
        bar = max(evidence.ENOUGH, self._score(old, host))
        for rival in (new for new in options if new is not host and new not in self.taken):
            if self._score(old, rival) > bar or self._comparer.compare(old, rival).own.kept > 0.5:
                return None
        why = f"about {round(hosts[host], 1):.0%} of its text is now part of that section"
        return Match(host, why, doubt=round(100 * (1.1 - hosts[host])))

    def _part_taken_in(self, old: Old, new: New) -> float:
        """The share of an old node's text that a new one gained. A near copy has it too, but always had."""
        like, around = self._comparer.compare(old, new), self._surroundings(old, new)
        part = evidence.merged_part(like, around)
        former = self.taken.get(new)
        if not part or former is None:
            return part if like.tree.share < 0.5 else 0.0  # or else it is a near copy that was refused
        gained = self._comparer.gain(former, new, without=old)
        return part if gained >= 0.5 * part * self._comparer.size_of(old) else 0.0

    def _unmatched(self) -> list[Old]:
        return [old for old in self._olds if old not in self.matches and old.role != FILE]

    def _options(self, old: Old) -> set[New]:
        if old in self._sent:
            return {new for new in [self._sent[old]] if new and is_comparable(old, new)}
        if old not in self._candidates:
            self._candidates[old] = self._comparer.candidates(old)
        nearby: list[New | None] = []
        if parent := self._now(old.parent):
            nearby += self._like_children(old, parent)
        nearby += [before.after] if (before := self._now(old.before)) else []
        nearby += [after.before] if (after := self._now(old.after)) else []
        nearby += [new.parent for new in map(self._now, old.children[:_FEW]) if new]
        return self._candidates[old].union(new for new in nearby if new and is_comparable(old, new))

    def _like_children(self, old: Old, parent: New) -> list[New]:
        if len(parent.children) <= _FEW:
            return parent.children
        if parent not in self._children_by_name:
            self._children_by_name[parent] = defaultdict(list)
            for child in parent.children:
                for name in self._comparer.names_of(child):
                    self._children_by_name[parent][name].append(child)
        index = self._children_by_name[parent]
        return [child for name in self._comparer.names_of(old) for child in index.get(name, [])[:_FEW]]

    def _now(self, old: Old | None) -> New | None:
        if old is None:
            return None
        return match.new if (match := self.matches.get(old)) else self._sent.get(old)

    def _surroundings(self, old: Old, new: New) -> Surroundings:
        parent, page = self._now(old.parent), self._now(old.root) if old.parent else None
        sections = [child for child in old.children[: 4 * _FEW] if child.role != Role.SPOT]
        inside = sum(
            new in found.ancestors() and (1 if found.parent is new else 0.5)
            for found in map(self._now, sections)
            if found
        )
        same_page = page is not None and page.root is new.root
        return Surroundings(
            same_parent=parent is not None and parent is new.parent,
            same_page=same_page,
            left_behind=parent is not None and not same_page,
            neighbours=sum(
                there is not None and self._now(here) is there
                for here, there in ((old.before, new.before), (old.after, new.after))
            ),
            children=inside / (len(sections) + 0.5),
            other_edition=self._is_other_edition(old, new),
            paths_are_reused=self._paths_are_reused,
        )

    def _is_other_edition(self, old: Old, new: New) -> bool:
        """Whether the two are parts of a dropped page and a new one that differ in their titles' numbers."""
        if not old.parent or self._now(old.root) or new.root in self.taken:
            return False
        return self._comparer.numbers_differ(old.root, new.root)

    def _score(self, old: Old, new: New) -> float:
        points = evidence.score(self._comparer.compare(old, new), self._surroundings(old, new))
        return points + 5 * (self._sent.get(old) is new) - 1.0 * old.print.is_lost

    def _explain(self, old: Old, new: New) -> str:
        return evidence.explain(self._comparer.compare(old, new), self._surroundings(old, new))


def _lead(node: _Side, scores: dict[_Side, float]) -> float:
    """How far `node` is ahead. A section around it shares its text, so that is less of a rival."""
    around = set(node.ancestors())
    rivals = (scores[other] - _ENCLOSING * (other in around) for other in scores.keys() - {node})
    return scores[node] - max(rivals, default=-math.inf)


def _shape(root: Node) -> Hashable:
    return tuple((node.role, node.heading, node.digest, len(node.children)) for node in root.tree())
