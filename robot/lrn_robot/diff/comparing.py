"""Two pages become a list of differences, and the new one gets a mark for each."""

import itertools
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
from lrn_robot.diff.aligning import Alignment, align
from lrn_robot.diff.blocks import Block, Meaning, Reader, as_document, visible_part
from lrn_robot.diff.marking import arrow, note
from lrn_robot.diff.words import Edit, compare_words

_CONTEXT = 40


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
    """A page, ready to be compared."""

    def __init__(
        self, snapshot: Snapshot, meaning: Meaning = str, content_only: bool = False, stands_at: str = ""
    ) -> None:
        self.snapshot = snapshot
        document = as_document(snapshot._replace(data=b"") if snapshot.is_binary else snapshot)
        self.base, base = (base_url(document, url) for url in (snapshot.url, stands_at or snapshot.url))
        self.title = normalize("NFC", title_of(document))
        self.root = visible_part(document, content_only)
        self._identify = cache(lambda link: meaning(join(base, link) or link))

    def blocks(self, ignored: Collection[str] = ()) -> list[Block]:
        return Reader(self.root, self._identify, ignored).blocks


class Comparison:
    """It changes `new.root`."""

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
        names = self._name_moves(alignment, news, places)
        old_at, fresh, last = 0, [], None
        for new in [*news, None]:
            if new and new not in alignment.kept:
                fresh.append(new)
                continue
            old_end = places[alignment.kept[new]] if new else len(olds)
            if old_at < old_end or fresh:
                self._between(olds[old_at:old_end], fresh, (last, new), alignment, names, holder)
            if new:
                self._within(alignment.kept[new], new)
            old_at, fresh, last = old_end + 1, [], new

    def _name_moves(
        self, alignment: Alignment, news: list[Block], places: dict[Block, int]
    ) -> dict[Block, str]:
        """Blocks that moved together share a name, on both sides."""
        names, name, expected = {}, "", None
        for new in news if alignment.moved else ():
            old = alignment.moved.get(new)
            if old:
                name = name if places[old] == expected else f"lrn-move-{next(self._moves)}"
                names[old] = names[new] = name
            expected = places[old] + 1 if old else None
        return names

    def _between(
        self,
        olds: list[Block],
        news: list[Block],
        neighbours: tuple[Block | None, Block | None],
        alignment: Alignment,
        names: dict[Block, str],
        holder: Element,
    ) -> None:
        """What went from between two kept blocks, and what came. Side by side, the two are one difference."""
        removed = [old for old in olds if old not in names]
        runs = [(name, list(run)) for name, run in itertools.groupby(news, names.get)]
        replacing = runs[0][1] if removed and runs and runs[0][0] is None else []
        self._show_gone(olds, names, neighbours[0], news[0] if news else neighbours[1], holder)
        if removed:
            self._note(Change.CHANGED if replacing else Change.REMOVED, _words(removed), _words(replacing))
        for name, run in runs:
            if name:
                self._note(Change.MOVED, "", _words(run))
            elif run is not replacing:
                self._note(Change.ADDED, "", _words(run))
            for block in run:
                self._within(alignment.moved[block], block) if name else self._enter(block)
                marking.wrap(block, "span" if name else "ins", class_="lrn-moved" if name else "lrn-new")
            if run is not replacing:
                marking.begin(run[0], arrow(), *([note("moved here", id=name)] if name else []))

    def _show_gone(
        self,
        olds: list[Block],
        names: dict[Block, str],
        before: Block | None,
        after: Block | None,
        holder: Element,
    ) -> None:
        elements, has_arrow = [], False
        for name, run in itertools.groupby(olds, names.get):
            blocks = list(run)
            if name:
                sign = note(
                    new_element(
                        "a", f"moved from here: {tidy(blocks[0].words()[:_CONTEXT])}…", href=f"#{name}"
                    )
                )
                width = str(len(blocks[0].cells))
                elements.append(
                    new_element("tr", new_element("td", sign, colspan=width))
                    if blocks[0].cells
                    else new_element("div", sign)
                )
                continue
            copies = list(map(marking.gone, blocks))
            if not has_arrow:
                first = copies[0].find(["td", "th"]) if blocks[0].cells else copies[0]
                (copies[0] if first is None else first).insert(0, arrow())
                has_arrow = True
            elements += copies
        if len({element.tag == "tr" for element in elements}) > 1:
            groups = (
                (is_row, list(run)) for is_row, run in itertools.groupby(elements, lambda e: e.tag == "tr")
            )
            elements = [
                part for is_row, run in groups for part in ([new_element("table", *run)] if is_row else run)
            ]
        if elements:
            marking.place(elements, before, after, holder)

    def _enter(self, block: Block) -> None:
        if block.parent.tag in HEADINGS:
            self._section = tidy(block.words())

    def _within(self, old: Block, new: Block) -> None:
        self._enter(new)
        if old.key == new.key:
            return
        if new.cells:
            self._within_row(old, new)
            return
        edits, relinks = compare_words(old, new)
        put: list[tuple[int, Node]] = []
        found = []
        for edit in edits:
            found.append((edit.new_start, self._describe(old, new, edit)))
            put.append((edit.new_start, arrow()))
            if edit.old_start < edit.old_end:
                gap = " " * (
                    edit.new_start == edit.new_end and old.text[edit.old_start - 1 : edit.old_start].isspace()
                )
                put.append(
                    (
                        edit.new_start,
                        new_element("del", gap, *marking.copy_of(old, edit.old_start, edit.old_end)),
                    )
                )
        for before, after, start, end in relinks:
            was, now = ("" if link is None else link.attr("href") or "" for link in (before, after))
            found.append((end, Difference(Change.LINK, was, now, self._section, new.words(start, end))))
            sign = note(
                arrow(),
                "link: ",
                *[new_element("del", was)] * bool(was),
                " ",
                *[new_element("ins", now)] * bool(now),
            )
            put.append((end, sign))
        self.differences += [difference for _, difference in sorted(found, key=lambda entry: entry[0])]
        marking.mark_text(new, [edit[2:] for edit in edits if edit.new_start < edit.new_end], put)

    def _within_row(self, old: Block, new: Block) -> None:
        columns = list(zip(old.cells, new.cells, new.cell_elements, strict=False))
        if len(old.cells) != len(new.cells):
            columns = _aligned_columns(old, new)
        for olds, news, cell in columns:
            if len(olds) == len(news) == 1 and olds[0].is_preformatted == news[0].is_preformatted:
                self._within(olds[0], news[0])
            elif olds or news:
                self._compare(olds, news, cell)

    def _describe(self, old: Block, new: Block, edit: Edit) -> Difference:
        was, now = old.words(edit.old_start, edit.old_end), new.words(edit.new_start, edit.new_end)
        before = new.words(max(0, edit.new_start - _CONTEXT), edit.new_start).rpartition("\n")[2]
        after = new.words(edit.new_end, edit.new_end + _CONTEXT).partition("\n")[0]
        kind = Change.CHANGED if was and now else Change.ADDED if now else Change.REMOVED
        return Difference(kind, was, now, self._section, before, after)

    def _note(self, kind: Change, old: str, new: str) -> None:
        self.differences.append(Difference(kind, old, new, self._section))


def _aligned_columns(old: Block, new: Block) -> list[tuple[list[Block], list[Block], Element]]:
    """A cell that went is put back, empty, so that it has a place to be shown in."""
    columns: list[tuple[list[Block], list[Block], Element]] = []
    steps = Levenshtein.opcodes(old.cell_keys, new.cell_keys).as_list()
    for step, a, a_end, b, b_end in steps:
        for n in range(max(a_end - a, b_end - b)):
            if step == "delete":
                cell = new_element(old.cell_elements[a + n].tag)
                new.cell_elements[b].insert_before(cell) if b < len(new.cells) else new.parent.append(cell)
                columns.append((old.cells[a + n], [], cell))
            else:
                columns.append(
                    ([] if step == "insert" else old.cells[a + n], new.cells[b + n], new.cell_elements[b + n])
                )
    return columns


def _words(blocks: list[Block]) -> str:
    return "\n".join(
        block.words().strip("\n") if block.is_preformatted else block.words().strip() for block in blocks
    )
