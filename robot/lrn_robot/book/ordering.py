"""The outline of a book.

Each page that gets a place offers places to the pages that it links to. The offer with the best evidence is
always taken first, so that a passing mention places only what no table of contents and no `next` does.
"""

import heapq
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from lrn_core.html.labels import label
from lrn_robot.book.gathering import Bounds
from lrn_robot.book.listings import Entries, Evidence, LeafAt, Listings
from lrn_robot.book.pages import Leaf, Pointer, Turn, Wish

_INDEX = re.compile(r"(?:^|/)(?:index\.[\w.-]+)?$")


@dataclass(eq=False)
class Part:
    leaf: Leaf
    reason: str = ""
    link: Pointer | None = None  # that gave it its place
    source: Leaf | None = None  # the page of that link
    evidence: Evidence = Evidence.CONTENTS
    parent: "Part | None" = None
    level: int = 0
    children: list["Part"] = field(default_factory=list)

    @property
    def title(self) -> str:
        own = label(self.leaf.heading) if self.leaf.heading else self.leaf.title
        return own or (self.link.label if self.link else "") or self.leaf.name

    def walk(self) -> Iterator["Part"]:
        waiting = [self]
        while waiting:
            yield (part := waiting.pop())
            waiting += reversed(part.children)


class Planner:
    def __init__(self, start: Leaf, leaf_at: LeafAt, bounds: Bounds, leaves: list[Leaf]) -> None:
        self._start = start
        self._leaf_at = leaf_at
        self._listings = Listings(start, leaf_at)
        self._turn = self._listings.turn
        self._bounds = bounds
        self._offers: list[tuple[Evidence, int, float, int, Callable[[], None]]] = []
        self._serial = itertools.count()
        self._groups: dict[Pointer, Part] = {}
        self._awaited = {page for leaf in leaves for page in self._listings.claimed_by(leaf)}
        self._refused = {leaf_at(p.url) for leaf in leaves for p in leaf.pointers if p.wish is Wish.EXCLUDE}
        comes_from = [start.turns.get(turn) for turn in (Turn.PREVIOUS, Turn.UP)]
        #: Whether the start is one chapter among others in its folder.
        self._is_inner = not _INDEX.search(start.url) and any(
            url and not bounds.why_outside(url) for url in comes_from
        )
        self.root = Part(start, "it is the start")
        self.parts: dict[Leaf, Part] = {}

    def plan(self, further: list[Leaf]) -> Part:
        """`further` pages go at the end, unless something leads to them."""
        self._enter(self.root)
        self._take_offers()
        for leaf in further:
            if leaf not in self.parts:
                self._add(Part(leaf, "--include names it"), self.root, len(self.root.children))
                self._take_offers()
        return self.root

    def _take_offers(self) -> None:
        while self._offers:
            heapq.heappop(self._offers)[-1]()

    def _offer(self, evidence: Evidence, part: Part, action: Callable[[], None], merit: float = 0) -> None:
        heapq.heappush(self._offers, (evidence, part.level, -merit, next(self._serial), action))

    def _add(self, part: Part, parent: Part, position: int) -> Part:
        part.parent, part.level = parent, parent.level + 1
        parent.children.insert(position, part)
        self._enter(part)
        return part

    def _enter(self, part: Part) -> None:
        leaf = part.leaf
        self.parts[leaf] = part
        self._offer(Evidence.NEXT, part, partial(self._follow_next, part))
        is_whole = part is self.root and not self._is_inner
        for entries, evidence, merit in (
            self._listings.of_whole_site() if is_whole else self._listings.of_part(leaf)
        ):
            self._offer(evidence, part, partial(self._place_entries, part, entries, evidence), merit)
        if not leaf.why_out:
            is_all_it_has = part is self.root and not self._listings.has_contents(leaf)
            evidence = Evidence.SHORT_LIST if is_all_it_has else Evidence.MENTION
            for when in (evidence, Evidence.LAST_RESORT):
                self._offer(when, part, partial(self._place_mentioned, part, when))

    def _place_entries(self, owner: Part, entries: Entries, evidence: Evidence) -> None:
        last_child: dict[Part, Part] = {}
        for entry, leaf in entries.items():
            if leaf not in self.parts and not self._belongs_elsewhere(owner, entry, leaf, evidence):
                parent = self._parent_of(entry, owner, last_child)
                reason = f"{'' if entry.is_content else 'the navigation of '}{owner.leaf.name} lists it"
                part = Part(leaf, reason, entry, owner.leaf, evidence)
                self._add(part, parent, _after(last_child.get(parent), parent))
            if (placed := self.parts.get(leaf)) and placed.parent:
                last_child[placed.parent] = placed

    def _belongs_elsewhere(self, owner: Part, entry: Pointer, leaf: Leaf, evidence: Evidence) -> bool:
        """As when a chapter's list has, among its own sections, one of another chapter."""
        if self._bounds.is_wanted(leaf.url):
            return False
        if evidence > Evidence.CONTENTS and (leaf in self._awaited or self._is_foreign(leaf)):
            return True
        if owner is self.root and not self._is_inner:
            return False
        up = self._turn(leaf, Turn.UP)
        return up is not None and up is not owner.leaf and not self._listings.is_within(entry, up)

    def _is_foreign(self, leaf: Leaf) -> bool:
        """Whether it has its place in the larger work that the start is a chapter of."""
        is_larger = bool(leaf.turns) or _INDEX.search(leaf.url) is not None
        return self._is_inner and is_larger and not self._bounds.is_wanted(leaf.url)

    def _parent_of(self, entry: Pointer, owner: Part, last_child: dict[Part, Part]) -> Part:
        for above in entry.ancestors:
            leaf = self._leaf_at(above.url)
            if leaf in self.parts:
                return self.parts[leaf]
            if not above.url and not self._encloses(above, owner.leaf):
                if above not in self._groups:
                    parent = self._parent_of(above, owner, last_child)
                    group = Part(
                        Leaf("", "", above.label), "it is a heading in the contents", above, owner.leaf
                    )
                    self._groups[above] = self._add(group, parent, _after(last_child.get(parent), parent))
                    last_child[parent] = group
                return self._groups[above]
        return owner

    def _encloses(self, label: Pointer, leaf: Leaf) -> bool:
        own = (pointer for pointer in leaf.pointers if pointer.above and pointer.url == leaf.url)
        return any(label in pointer.ancestors for pointer in own)

    def _follow_next(self, part: Part) -> None:
        leaf = self._turn(part.leaf, Turn.NEXT)
        if leaf is None or leaf in self.parts or self._runs_past_the_end(leaf):
            return
        up = self._turn(leaf, Turn.UP)
        new = Part(
            leaf, f"it is the next page after {part.leaf.name}", source=part.leaf, evidence=Evidence.NEXT
        )
        if part.parent is None or part.children or up is part.leaf:
            self._add(new, part, 0)
            return
        line = [part]
        while line[-1].parent:
            line.append(line[-1].parent)
        sibling = next((one for one in line if one.parent and one.parent.leaf is up), part)
        assert sibling.parent
        self._add(new, sibling.parent, _after(sibling, sibling.parent))

    def _runs_past_the_end(self, leaf: Leaf) -> bool:
        """A chapter with contents of its own ends with them."""
        if not self._is_inner or all(part.evidence is Evidence.NEXT for part in self.root.children):
            return False
        for page in self._listings.chain(leaf):
            if page in self.parts:
                return page is self._start
            if Turn.UP in page.turns:
                return self._turn(page, Turn.UP) not in self.parts
        return True

    def _place_mentioned(self, owner: Part, evidence: Evidence) -> None:
        is_last = evidence is Evidence.LAST_RESORT
        for pointer in owner.leaf.pointers:
            leaf = self._leaf_at(pointer.url)
            if (
                leaf is None
                or leaf in self.parts
                or leaf.why_missing
                or leaf.why_out
                or self._is_foreign(leaf)
            ):
                continue
            if leaf in self._refused and not self._bounds.is_wanted(leaf.url):
                continue
            if pointer.is_content and (is_last or leaf not in self._awaited):
                part = Part(leaf, f"{owner.leaf.name} links to it", pointer, owner.leaf, Evidence.MENTION)
                self._add(part, owner, len(owner.children))
            elif is_last:
                part = Part(
                    leaf, f"the navigation of {owner.leaf.name} links to it", pointer, owner.leaf, evidence
                )
                self._add(part, self.root, len(self.root.children))
            else:
                continue
            if is_last or Turn.NEXT in leaf.turns:  # what it leads to by better evidence comes first
                self._offer(evidence, owner, partial(self._place_mentioned, owner, evidence), merit=1)
                return


def _after(sibling: Part | None, parent: Part) -> int:
    if sibling is None or sibling is parent.children[-1]:
        return len(parent.children)
    return parent.children.index(sibling) + 1
