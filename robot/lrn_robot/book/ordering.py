"""The outline of a book.

Each page that gets a place offers places to the pages that it links to. The offer with the best evidence is
always taken first, so that a passing mention places only what no table of contents and no `next` does.
"""

import heapq
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from lrn_robot.book.crawling import Bounds
from lrn_robot.book.pages import BookPage, Link
from lrn_robot.book.parsed import Directive, Rel

_LONG_LIST = 4
_SHARE_OF_PAGE = 0.3
_SHARE_OUT_OF_ORDER = 0.2
_UNFOLDED_MERIT = 2  # above any page's own list, whose merit is its share of the page
_MENU_PENALTY = 0.5  # so that it loses to contents of the same length

#: The page that an address leads to, if that may be in the outline.
PageAt = Callable[[str], BookPage | None]
Entries = dict[Link, BookPage]

_INDEX = re.compile(r"(?:^|/)(?:index\.[\w.-]+)?$")


class Evidence(IntEnum):
    """The kinds of evidence for a page's place in the outline, best first."""

    CONTENTS = auto()  # the start's own list, or one that `next` or `up` bears out
    NEXT = auto()
    LIST = auto()
    SHORT_LIST = auto()  # within a long page
    MENTION = auto()
    LAST_RESORT = auto()  # navigation, and pages that a better offer was awaited for


class Listing(NamedTuple):
    entries: Entries
    evidence: Evidence
    merit: float = 0  # among those with the same evidence


class Listings:
    """The pages' lists of links, and how far each is to be believed as a table of contents."""

    def __init__(self, start: BookPage, page_at: PageAt) -> None:
        self._start = start
        self._page_at = page_at
        self._entries = cache(self._read_entries)

    def neighbour(self, page: BookPage, rel: Rel) -> BookPage | None:
        return self._page_at(page.rels[rel]) if rel in page.rels else None

    def chain(self, page: BookPage | None) -> Iterator[BookPage]:
        """Yields a page, and those that follow it by `next`."""
        seen = set()
        while page and page not in seen:
            seen.add(page)
            yield page
            page = self.neighbour(page, Rel.NEXT)

    def claimed_by(self, page: BookPage) -> list[BookPage]:
        """Returns the pages for which this one has good evidence."""
        entries, following = self._entries(page, True), self.neighbour(page, Rel.NEXT)
        return [*filter(None, [following]), *(entries.values() if self._is_confirmed(page, entries) else ())]

    def has_contents(self, page: BookPage) -> bool:
        return bool(self._entries(page, True) or self._entries(page, False))

    def is_within(self, entry: Link, page: BookPage) -> bool:
        return any(self._page_at(above.url) is page for above in entry.ancestors)

    def of_part(self, page: BookPage) -> Iterator[Listing]:
        """Yields a target's own lists, and what the site's menu unfolds below it."""
        if contents := self._entries(page, True):
            items = {link.item for link in contents if link.item and not link.above}
            share = sum(item.length for item in items) / (page.length or 1)
            is_long = _page_count(contents) >= _LONG_LIST or share >= _SHARE_OF_PAGE
            doubtful = Evidence.LIST if is_long else Evidence.SHORT_LIST
            stands_alone = page is self._start and self._stands_alone(contents)
            is_sure = stands_alone or self._is_confirmed(page, contents)
            yield Listing(contents, Evidence.CONTENTS if is_sure else doubtful, share)
        menu = self._entries(page, False)
        if unfolded := {link: target for link, target in menu.items() if self.is_within(link, page)}:
            yield Listing(unfolded, Evidence.CONTENTS, _UNFOLDED_MERIT)

    def of_whole_site(self) -> Iterator[Listing]:
        """Yields the start's lists and its menu. The fuller wins, unless only the other keeps to `next`."""
        start = self._start
        contents, menu = self._entries(start, True), self._entries(start, False)
        has_good_menu = self._is_confirmed(start, menu) and self._keeps_to_next(menu)
        if contents:
            is_sure = self._is_confirmed(start, contents) or self._stands_alone(contents)
            is_sure = is_sure and (not has_good_menu or self._keeps_to_next(contents))
            yield Listing(contents, Evidence.CONTENTS if is_sure else Evidence.LIST, _page_count(contents))
        if menu:
            is_sure = has_good_menu or Rel.NEXT not in start.rels
            # Without `next`, only a tree can be told from a bar of the site's main pages.
            if contents and not has_good_menu and not any(entry.above for entry in menu):
                is_sure = False
            yield Listing(
                menu, Evidence.CONTENTS if is_sure else Evidence.LIST, _page_count(menu) - _MENU_PENALTY
            )

    def _read_entries(self, page: BookPage, in_content: bool) -> Entries:
        """Returns a page's entries. One that is in several lists belongs to the longest."""
        entries, lists = {}, {}
        for link in page.links:
            target = self._page_at(link.url) if link.is_content is in_content else None
            if link.item and target and target not in (page, self._start):
                entries[link], lists[link] = target, _list_of(link)
        lengths = Counter(listing for listing, _ in {(lists[link], entries[link]) for link in entries})
        longest_first = sorted(entries, key=lambda link: -lengths[lists[link]])
        homes = {entries[link]: lists[link] for link in reversed(longest_first)}
        return {link: target for link, target in entries.items() if homes[target] == lists[link]}

    def _stands_alone(self, entries: Entries) -> bool:
        return Rel.NEXT not in self._start.rels or _page_count(entries) >= _LONG_LIST

    def _is_confirmed(self, page: BookPage, entries: Entries) -> bool:
        following = self.neighbour(page, Rel.NEXT)
        return any(
            target is following or self.neighbour(target, Rel.UP) is page for target in entries.values()
        )

    def _keeps_to_next(self, entries: Entries) -> bool:
        numbers = {page: number for number, page in enumerate(self.chain(self._start))}
        listed = [numbers[page] for page in dict.fromkeys(entries.values()) if page in numbers]
        backward = [second for first, second in pairwise(listed) if second < first]
        return len(backward) <= _SHARE_OUT_OF_ORDER * len(listed)


def _page_count(entries: Entries) -> int:
    return len(set(entries.values()))


def _list_of(entry: Link) -> int:
    """Returns the outermost list that an entry is in. Lines that are in no list count as one."""
    top = [entry, *entry.ancestors][-1]
    return top.item.listing if top.item else 0


@dataclass(eq=False)
class Part:
    """A page at its place in the outline, with the parts below it."""

    leaf: BookPage  # its page
    reason: str = ""
    link: Link | None = None  # that gave it its place
    source: BookPage | None = None  # the page of that link
    evidence: Evidence = Evidence.CONTENTS
    parent: "Part | None" = None
    level: int = 0
    children: list["Part"] = field(default_factory=list)

    @property
    def title(self) -> str:
        own = self.leaf.title if self.leaf.heading is None else self.leaf.heading
        return own or (self.link.label if self.link else "") or self.leaf.name

    def walk(self) -> Iterator["Part"]:
        """Yields this part and all below it, in the book's order."""
        waiting = [self]
        while waiting:
            yield (part := waiting.pop())
            waiting += reversed(part.children)


class Planner:
    """Arranges pages into the tree of a book's parts."""

    def __init__(self, start: BookPage, page_at: PageAt, bounds: Bounds, pages: list[BookPage]) -> None:
        self._start = start
        self._page_at = page_at
        self._listings = Listings(start, page_at)
        self._neighbour = self._listings.neighbour
        self._bounds = bounds
        self._offers: list[tuple[Evidence, int, float, int, Callable[[], None]]] = []
        self._serial = itertools.count()
        self._groups: dict[Link, Part] = {}
        self._claimed = {other for page in pages for other in self._listings.claimed_by(page)}
        self._refused = {
            page_at(p.url) for page in pages for p in page.links if p.directive is Directive.EXCLUDE
        }
        comes_from = [start.rels.get(rel) for rel in (Rel.PREVIOUS, Rel.UP)]
        has_parent = any(url and not bounds.why_outside(url) for url in comes_from)
        #: Whether the start is one chapter among others in its folder.
        self._is_inner = has_parent and not _INDEX.search(start.url)
        self.root = Part(start, "it is the start")
        self.parts: dict[BookPage, Part] = {}

    def plan(self, further: list[BookPage]) -> Part:
        """Builds the outline and returns its root. `further` pages go last, unless a link leads there."""
        self._enter(self.root)
        self._take_offers()
        for page in further:
            if page not in self.parts:
                self._add(Part(page, "--include names it"), self.root, len(self.root.children))
                self._take_offers()
        return self.root

    def _take_offers(self) -> None:
        while self._offers:
            *_, action = heapq.heappop(self._offers)
            action()

    def _offer(self, evidence: Evidence, part: Part, action: Callable[[], None], merit: float = 0) -> None:
        heapq.heappush(self._offers, (evidence, part.level, -merit, next(self._serial), action))

    def _add(self, part: Part, parent: Part, position: int) -> Part:
        part.parent, part.level = parent, parent.level + 1
        parent.children.insert(position, part)
        self._enter(part)
        return part

    def _enter(self, part: Part) -> None:
        page = part.leaf
        self.parts[page] = part
        self._offer(Evidence.NEXT, part, partial(self._follow_next, part))
        is_whole = part is self.root and not self._is_inner
        listings = self._listings.of_whole_site() if is_whole else self._listings.of_part(page)
        for entries, evidence, merit in listings:
            self._offer(evidence, part, partial(self._place_entries, part, entries, evidence), merit)
        if not page.why_omitted:
            is_all_it_has = part is self.root and not self._listings.has_contents(page)
            evidence = Evidence.SHORT_LIST if is_all_it_has else Evidence.MENTION
            for when in (evidence, Evidence.LAST_RESORT):
                self._offer(when, part, partial(self._place_mentioned, part, when))

    def _place_entries(self, owner: Part, entries: Entries, evidence: Evidence) -> None:
        last_child: dict[Part, Part] = {}
        for entry, page in entries.items():
            if page not in self.parts and not self._belongs_elsewhere(owner, entry, page, evidence):
                parent = self._parent_of(entry, owner, last_child)
                reason = f"{'' if entry.is_content else 'the navigation of '}{owner.leaf.name} lists it"
                part = Part(page, reason, entry, owner.leaf, evidence)
                self._add(part, parent, _after(last_child.get(parent), parent))
            if (placed := self.parts.get(page)) and placed.parent:
                last_child[placed.parent] = placed

    def _belongs_elsewhere(self, owner: Part, entry: Link, page: BookPage, evidence: Evidence) -> bool:
        """Says whether a listed page has a better place, as a section of another chapter has."""
        if self._bounds.is_wanted(page.url):
            return False
        if evidence > Evidence.CONTENTS and (page in self._claimed or self._is_foreign(page)):
            return True
        if owner is self.root and not self._is_inner:
            return False
        up = self._neighbour(page, Rel.UP)
        return up is not None and up is not owner.leaf and not self._listings.is_within(entry, up)

    def _is_foreign(self, page: BookPage) -> bool:
        """Says whether a page has its place in the larger work that the start is a chapter of."""
        is_larger = bool(page.rels) or _INDEX.search(page.url) is not None
        return self._is_inner and is_larger and not self._bounds.is_wanted(page.url)

    def _parent_of(self, entry: Link, owner: Part, last_child: dict[Part, Part]) -> Part:
        for above in entry.ancestors:
            page = self._page_at(above.url)
            if page in self.parts:
                return self.parts[page]
            if not above.url and not self._encloses(above, owner.leaf):
                if above not in self._groups:
                    parent = self._parent_of(above, owner, last_child)
                    reason = "it is a heading in the contents"
                    group = Part(BookPage("", "", above.label), reason, above, owner.leaf)
                    self._groups[above] = self._add(group, parent, _after(last_child.get(parent), parent))
                    last_child[parent] = group
                return self._groups[above]
        return owner

    def _encloses(self, label: Link, page: BookPage) -> bool:
        own = (link for link in page.links if link.above and link.url == page.url)
        return any(label in link.ancestors for link in own)

    def _follow_next(self, part: Part) -> None:
        page = self._neighbour(part.leaf, Rel.NEXT)
        if page is None or page in self.parts or self._runs_past_the_end(page):
            return
        up = self._neighbour(page, Rel.UP)
        reason = f"it is the next page after {part.leaf.name}"
        new = Part(page, reason, source=part.leaf, evidence=Evidence.NEXT)
        if part.parent is None or part.children or up is part.leaf:
            self._add(new, part, 0)
            return
        line = [part]
        while line[-1].parent:
            line.append(line[-1].parent)
        sibling = next((one for one in line if one.parent and one.parent.leaf is up), part)
        assert sibling.parent
        self._add(new, sibling.parent, _after(sibling, sibling.parent))

    def _runs_past_the_end(self, page: BookPage) -> bool:
        """Says whether `next` leads out of a chapter, which ends with its own contents if it has any."""
        if not self._is_inner or all(part.evidence is Evidence.NEXT for part in self.root.children):
            return False
        for later in self._listings.chain(page):
            if later in self.parts:
                return later is self._start
            if Rel.UP in later.rels:
                return self._neighbour(later, Rel.UP) not in self.parts
        return True

    def _place_mentioned(self, owner: Part, evidence: Evidence) -> None:
        is_last = evidence is Evidence.LAST_RESORT
        for link in owner.leaf.links:
            page = self._page_at(link.url)
            if page is None or page in self.parts or page.why_missing or page.why_omitted:
                continue
            if self._is_foreign(page) or (page in self._refused and not self._bounds.is_wanted(page.url)):
                continue
            if link.is_content and (is_last or page not in self._claimed):
                part = Part(page, f"{owner.leaf.name} links to it", link, owner.leaf, Evidence.MENTION)
                self._add(part, owner, len(owner.children))
            elif is_last:
                reason = f"the navigation of {owner.leaf.name} links to it"
                part = Part(page, reason, link, owner.leaf, evidence)
                self._add(part, self.root, len(self.root.children))
            else:
                continue
            if is_last or Rel.NEXT in page.rels:  # what it leads to by better evidence comes first
                self._offer(evidence, owner, partial(self._place_mentioned, owner, evidence), merit=1)
                return


def _after(sibling: Part | None, parent: Part) -> int:
    if sibling is None or sibling is parent.children[-1]:
        return len(parent.children)
    return parent.children.index(sibling) + 1
