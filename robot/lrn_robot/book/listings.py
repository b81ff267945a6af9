"""How much a page's lists of links are to be believed as its table of contents."""

from collections import Counter
from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from turbohtml import Element

from lrn_robot.book.entries import LISTS
from lrn_robot.book.pages import Leaf, Pointer, Turn

_LONG_LIST = 4
_SHARE_OF_PAGE = 0.3
_SHARE_OUT_OF_TURN = 0.2

#: The page that an address leads to, if that may be in the outline.
LeafAt = Callable[[str], Leaf | None]
Entries = dict[Pointer, Leaf]


class Evidence(IntEnum):
    """For a page's place. The best first."""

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
    def __init__(self, start: Leaf, leaf_at: LeafAt) -> None:
        self._start = start
        self._leaf_at = leaf_at
        self._entries = cache(self._read_entries)

    def turn(self, leaf: Leaf, turn: Turn) -> Leaf | None:
        return self._leaf_at(leaf.turns[turn]) if turn in leaf.turns else None

    def chain(self, leaf: Leaf | None) -> Iterator[Leaf]:
        seen = set()
        while leaf and leaf not in seen:
            seen.add(leaf)
            yield leaf
            leaf = self.turn(leaf, Turn.NEXT)

    def claimed_by(self, leaf: Leaf) -> list[Leaf]:
        """The pages that `leaf` has good evidence for."""
        entries, following = self._entries(leaf, True), self.turn(leaf, Turn.NEXT)
        return [*filter(None, [following]), *(entries.values() if self._is_borne_out(leaf, entries) else ())]

    def has_contents(self, leaf: Leaf) -> bool:
        return bool(self._entries(leaf, True) or self._entries(leaf, False))

    def is_within(self, entry: Pointer, leaf: Leaf) -> bool:
        return any(self._leaf_at(above.url) is leaf for above in entry.ancestors)

    def of_part(self, leaf: Leaf) -> Iterator[Listing]:
        """Its own lists, and what the site's menu unfolds below it."""
        if contents := self._entries(leaf, True):
            items = {pointer.item for pointer in contents if pointer.item and not pointer.above}
            share = sum(len(item.text) for item in items) / (len(leaf.body.text) or 1)
            is_long = _pages(contents) >= _LONG_LIST or share >= _SHARE_OF_PAGE
            doubtful = Evidence.LIST if is_long else Evidence.SHORT_LIST
            is_sure = self._is_borne_out(leaf, contents) or (
                leaf is self._start and self._stands_alone(contents)
            )
            yield Listing(contents, Evidence.CONTENTS if is_sure else doubtful, share)
        menu = self._entries(leaf, False)
        if unfolded := {link: page for link, page in menu.items() if self.is_within(link, leaf)}:
            yield Listing(unfolded, Evidence.CONTENTS, merit=2)

    def of_whole_site(self) -> Iterator[Listing]:
        """The start's lists and its menu. The fuller goes first, unless only the other keeps to `next`."""
        start = self._start
        contents, menu = self._entries(start, True), self._entries(start, False)
        has_good_menu = self._is_borne_out(start, menu) and self._keeps_to_next(menu)
        if contents:
            is_sure = self._is_borne_out(start, contents) or self._stands_alone(contents)
            is_sure = is_sure and (not has_good_menu or self._keeps_to_next(contents))
            yield Listing(contents, Evidence.CONTENTS if is_sure else Evidence.LIST, _pages(contents))
        if menu:
            is_sure = has_good_menu or Turn.NEXT not in start.turns
            # Without `next`, only a tree can be told from a bar of the site's main pages.
            if contents and not has_good_menu and not any(entry.above for entry in menu):
                is_sure = False
            yield Listing(menu, Evidence.CONTENTS if is_sure else Evidence.LIST, _pages(menu) - 0.5)

    def _read_entries(self, leaf: Leaf, in_content: bool) -> Entries:
        """A page that several lists have belongs to the longest: the others are short cuts."""
        entries, lists = {}, {}
        for pointer in leaf.pointers:
            page = self._leaf_at(pointer.url) if pointer.is_content is in_content else None
            if pointer.item and page and page not in (leaf, self._start):
                entries[pointer], lists[pointer] = page, _list_of(pointer)
        lengths = Counter(listing for listing, _ in {(lists[link], page) for link, page in entries.items()})
        homes = {
            entries[link]: lists[link] for link in sorted(entries, key=lambda p: -lengths[lists[p]])[::-1]
        }
        return {link: page for link, page in entries.items() if homes[page] == lists[link]}

    def _stands_alone(self, entries: Entries) -> bool:
        return Turn.NEXT not in self._start.turns or _pages(entries) >= _LONG_LIST

    def _is_borne_out(self, leaf: Leaf, entries: Entries) -> bool:
        following = self.turn(leaf, Turn.NEXT)
        return any(page is following or self.turn(page, Turn.UP) is leaf for page in entries.values())

    def _keeps_to_next(self, entries: Entries) -> bool:
        numbers = {leaf: number for number, leaf in enumerate(self.chain(self._start))}
        listed = [numbers[page] for page in dict.fromkeys(entries.values()) if page in numbers]
        return sum(second < first for first, second in pairwise(listed)) <= _SHARE_OUT_OF_TURN * len(listed)


def _pages(entries: Entries) -> int:
    return len(set(entries.values()))


def _list_of(entry: Pointer) -> Element | None:
    """Lines that are in no list count as one."""
    top = [entry, *entry.ancestors][-1]
    return top.item.closest(LISTS) if top.item else None
