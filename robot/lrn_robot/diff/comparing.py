"""Two pages become a list of differences, and the new one gets a mark for each."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection
from enum import StrEnum
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from rapidfuzz.distance import Levenshtein
from turbohtml import Element, Node

from lrn_core.addresses.urls import join
from lrn_core.html.content import HEADINGS
from lrn_core.html.labels import tidy
from lrn_core.html.page import base_url, title_of
from lrn_core.html.parsing import new_element
from lrn_robot.archive.snapshots import Snapshot
from lrn_robot.diff import marking
from lrn_robot.diff.aligning import Edit, align, compare_words
from lrn_robot.diff.blocks import Block, LinkKey, Reader, as_document, visible_part
from lrn_robot.diff.marking import arrow, note
from lrn_robot.diff.removals import Gap, show_removals

_CONTEXT = 40  # characters
_SESSION = re.compile(r";jsessionid=[^?#/;]*|(?<=[?&])(?:jsessionid|phpsessid)=[^&#]*", re.IGNORECASE)

_Ids = dict[Block, str]  # of the moves that blocks are in


class Change(StrEnum):
    CHANGED = "changed"
    ADDED = "added"
    REMOVED = "removed"
    MOVED = "moved"
    LINK = "link"
    TITLE = "title"
    BYTES = "bytes"


class Difference(NamedTuple):
    kind: Change
    old: str
    new: str
    section: str = ""  # the heading above it
    before: str = ""  # the words around it
    after: str = ""


class Side:
    """The old or the new page, ready to be compared. `stands_at` is the URL that its links count from."""

    def __init__(
        self, snapshot: Snapshot, link_key: LinkKey = str, content_only: bool = False, stands_at: str = ""
    ) -> None:
        self.snapshot = snapshot
        document = as_document(snapshot._replace(data=b"") if snapshot.is_binary else snapshot)
        self.base, base = (base_url(document, url) for url in (snapshot.url, stands_at or snapshot.url))
        self.title = normalize("NFC", title_of(document))
        self.root = visible_part(document, content_only)
        self._link_key = cache(lambda link: link_key(_SESSION.sub("", join(base, link) or link)))

    def blocks(self, ignored: Collection[str] = ()) -> list[Block]:
        return Reader(self.root, self._link_key, ignored).blocks


class Comparison:
    """The differences between two pages. Making one writes a mark for each into `new.root`."""

    def __init__(self, old: Side, new: Side, ignored: Collection[str] = (), with_title: bool = True) -> None:
        self.old, self.new = old, new
        self.differences: list[Difference] = []
        self._section = ""
        self._moves = itertools.count(1)
        if old.snapshot.is_binary or new.snapshot.is_binary:
            if old.snapshot.data != new.snapshot.data:
                self._note(Change.BYTES, *(f"{len(side.snapshot.data):,} bytes" for side in (old, new)))
        elif with_title and old.title != new.title:
            self._note(Change.TITLE, old.title, new.title)
        #: Those that the page itself has no place for.
        self.beside_the_page = list(self.differences)
        for element in old.root.select("[id], a[name]"):  # parts of it are copied into the new page
            element.attrs.pop("id", None)
            element.attrs.pop("name", None)
        self._compare(old.blocks(ignored), new.blocks(ignored), new.root)
        marking.number_arrows(new.root, first=len(self.beside_the_page) + 1)

    def _compare(self, olds: list[Block], news: list[Block], holder: Element) -> None:
        alignment = align(olds, news)
        places = {old: at for at, old in enumerate(olds)}
        names = self._name_moves(alignment.moved, news, places)
        old_at, fresh, last = 0, [], None
        for new in [*news, None]:
            if new and new not in alignment.kept:
                fresh.append(new)
                continue
            old_end = places[alignment.kept[new]] if new else len(olds)
            if old_at < old_end or fresh:
                gone = olds[old_at:old_end]
                around = (olds[old_at - 1] if old_at else None, olds[old_end] if new else None)
                show_removals(gone, names, around, Gap(last, fresh[0] if fresh else None, new, holder))
                self._compare_gap(gone, fresh, alignment.moved, names)
            if new:
                self._compare_pair(alignment.kept[new], new)
            old_at, fresh, last = old_end + 1, [], new

    def _name_moves(self, moved: dict[Block, Block], news: list[Block], places: dict[Block, int]) -> _Ids:
        """Returns an id for each moved block. Blocks that moved together share one, on both sides."""
        names, name, expected = {}, "", None
        for new in news:
            old = moved.get(new)
            if old:
                name = name if places[old] == expected else f"lrn-move-{next(self._moves)}"
                names[old] = names[new] = name
            expected = places[old] + 1 if old else None
        return names

    def _compare_gap(
        self, olds: list[Block], news: list[Block], moved: dict[Block, Block], names: _Ids
    ) -> None:
        """Notes what went and what came between two kept blocks. Side by side, the two are one difference."""
        removed = [old for old in olds if old not in names]
        runs = [(name, list(run)) for name, run in itertools.groupby(news, names.get)]
        first_name, first_run = runs[0] if runs else (None, [])
        replacing = first_run if removed and first_name is None else []
        if removed:
            self._note(Change.CHANGED if replacing else Change.REMOVED, _words(removed), _words(replacing))
        for name, run in runs:
            if name:
                self._note(Change.MOVED, "", _words(run))
            elif run is not replacing:
                self._note(Change.ADDED, "", _words(run))
            for block in run:
                if name:
                    self._compare_pair(moved[block], block)
                    marking.wrap(block, "span", class_="lrn-moved")
                else:
                    self._note_section(block)
                    marking.wrap(block, "ins", class_="lrn-new")
            if run is not replacing:
                marking.prepend(run[0], arrow(), *([note("moved here", id=name)] if name else []))

    def _note_section(self, block: Block) -> None:
        if block.parent.tag in HEADINGS:
            self._section = tidy(block.words())

    def _compare_pair(self, old: Block, new: Block) -> None:
        self._note_section(new)
        if old.key == new.key:
            return
        if new.cells:
            self._compare_row(old, new)
            return
        edits, link_changes = compare_words(old, new)
        inserts: list[tuple[int, Node]] = []
        found = defaultdict(list)  # by offset in the new text
        for edit in edits:
            found[edit.new_start].append(self._describe(old, new, edit))
            inserts.append((edit.new_start, arrow()))
            if edit.old_start < edit.old_end:
                follows_space = old.text[edit.old_start - 1 : edit.old_start].isspace()
                gap = " " if follows_space and edit.new_start == edit.new_end else ""
                removed = marking.copy_of(old, edit.old_start, edit.old_end)
                inserts.append((edit.new_start, new_element("del", gap, *removed)))
        for before, after, start, end in link_changes:
            was, now = ("" if link is None else link.attr("href") or "" for link in (before, after))
            found[end].append(Difference(Change.LINK, was, now, self._section, new.words(start, end)))
            deleted = [new_element("del", was)] if was else []
            inserted = [new_element("ins", now)] if now else []
            inserts.append((end, note(arrow(), "link: ", *deleted, " ", *inserted)))
        self.differences += [difference for offset in sorted(found) for difference in found[offset]]
        marking.mark_text(new, [(start, end) for _, _, start, end in edits if start < end], inserts)

    def _compare_row(self, old: Block, new: Block) -> None:
        columns = list(zip(old.cells, new.cells, new.cell_elements, strict=False))
        if len(old.cells) != len(new.cells):
            columns = _aligned_columns(old, new)
        for olds, news, cell in columns:
            if len(olds) == len(news) == 1 and olds[0].is_preformatted == news[0].is_preformatted:
                self._compare_pair(olds[0], news[0])
            elif olds or news:
                self._compare(olds, news, cell)

    def _describe(self, old: Block, new: Block, edit: Edit) -> Difference:
        was, now = old.words(edit.old_start, edit.old_end), new.words(edit.new_start, edit.new_end)
        _, _, before = new.words(max(0, edit.new_start - _CONTEXT), edit.new_start).rpartition("\n")
        after, _, _ = new.words(edit.new_end, edit.new_end + _CONTEXT).partition("\n")
        kind = Change.CHANGED if was and now else Change.ADDED if now else Change.REMOVED
        return Difference(kind, was, now, self._section, before, after)

    def _note(self, kind: Change, old: str, new: str) -> None:
        self.differences.append(Difference(kind, old, new, self._section))


def _aligned_columns(old: Block, new: Block) -> list[tuple[list[Block], list[Block], Element]]:
    """Pairs the cells of two rows. One that went is put back, empty, so that it can be shown."""
    columns: list[tuple[list[Block], list[Block], Element]] = []
    for step, a, a_end, b, b_end in Levenshtein.opcodes(old.cell_keys, new.cell_keys).as_list():
        for n in range(max(a_end - a, b_end - b)):
            if step == "delete":
                cell = new_element(old.cell_elements[a + n].tag)
                new.cell_elements[b].insert_before(cell) if b < len(new.cells) else new.parent.append(cell)
                columns.append((old.cells[a + n], [], cell))
            else:
                olds = [] if step == "insert" else old.cells[a + n]
                columns.append((olds, new.cells[b + n], new.cell_elements[b + n]))
    return columns


def _words(blocks: list[Block]) -> str:
    return "\n".join(block.words().strip("\n" if block.is_preformatted else None) for block in blocks)
