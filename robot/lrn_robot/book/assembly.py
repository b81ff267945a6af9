"""From an outline to one document: headings at their levels, one set of ids, and links within it."""

import re
import secrets
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from markupsafe import Markup
from turbohtml import Element, Text, parse_fragment

from lrn_core.addresses.paths import quote_target
from lrn_core.html.content import ANY_HEADING, HEADINGS
from lrn_core.html.inert import sanitised
from lrn_core.html.labels import label, silence_permalinks
from lrn_core.html.page import has_fragment
from lrn_core.html.parsing import new_element
from lrn_robot.book import tidying
from lrn_robot.book.images import Illustrator
from lrn_robot.book.ordering import Part
from lrn_robot.book.pages import Leaf, Pointer, has_letters
from lrn_robot.book.planning import Plan
from lrn_robot.book.sources import Shelf
from lrn_robot.book.splicing import SLOT, Slot, open_slots
from lrn_robot.site.slugs import slug, stem_of
from lrn_robot.support.findings import Finding, Progress, Severity

_NOTE, _REFERENCE, _RESUMED = "lrn-note", "lrn-ref", "lrn-resumed"
_CLASSES = (_NOTE, _REFERENCE, _RESUMED, tidying.BOX, tidying.LABEL, tidying.WIDE, *tidying.TOKENS)
_SCHEMES = ("file", "ftp", "tel", "news", "irc", "doi")
_ODD_IN_ID = re.compile(r"[^\w.:-]+")
_DEEPEST_LISTED = 3  # of the headings that are no page's title


class Line(NamedTuple):
    """Of the table of contents."""

    level: int
    id: str
    text: str
    below: list["Line"]


@dataclass(eq=False)
class Sheet:
    """A part, as it is being bound."""

    part: Part
    level: int  # of its title; 1 is the book's own
    title: str
    id: str = ""
    ids: dict[str, str] = field(default_factory=dict)
    slots: list[Slot] = field(default_factory=list)


class Book(NamedTuple):
    title: str
    id: str
    language: str
    direction: str
    has_parts: bool
    contents: list[Line]
    text: Markup
    findings: list[Finding]
    local_links: int  # that lead to files on this machine


class Binder:
    def __init__(self, plan: Plan, shelf: Shelf) -> None:
        self._plan = plan
        self._shelf = shelf
        self._illustrator = Illustrator(shelf)
        self._sheets: dict[Leaf, Sheet] = {}
        self._taken = {"lrn-contents"}
        self._repeats: Counter[str] = Counter()
        self._cut = secrets.token_hex(16)  # where a page is cut for its parts; no page can hold it
        self._contents: list[Line] = []
        self._findings: list[Finding] = []
        self._local_links = 0

    def bind(self, title: str, progress: Progress) -> Book:
        root = self._plan.root
        waiting, total = [(root, 1)], sum(1 for _ in root.walk())
        while waiting:
            progress("Binding", len(self._sheets), total)
            waiting += reversed(list(self._prepare(*waiting.pop())))
        for sheet in self._sheets.values():
            self._link(sheet)
        first = self._sheets[root.leaf]
        text = Markup("".join(self._text_of(first)))
        language, direction = root.leaf.language, root.leaf.direction
        return Book(
            title or first.title,
            first.id,
            language,
            direction,
            bool(root.children),
            _nested(self._contents),
            text,
            self._findings,
            self._local_links,
        )

    def _prepare(self, part: Part, level: int) -> Iterator[tuple[Part, int]]:
        """Gives its parts, each with the level of its title."""
        leaf = part.leaf
        silence_permalinks(leaf.body)
        tidying.tidy_up(leaf.body, leaf.heading)
        if leaf.heading and leaf.body not in leaf.heading.ancestors:  # it was for the screen only
            leaf.heading = None
        sheet = self._sheets[leaf] = Sheet(part, level, part.title)
        sheet.slots = open_slots(part, self._plan.leaves.get)
        self._illustrator.illustrate(leaf, partial(self._missing_image, leaf))
        self._note_damage(part)
        if leaf.heading is None:
            leaf.heading = new_element("h1", sheet.title)
            leaf.body.insert(0, leaf.heading)
        levels = _shift_headings(leaf, level)
        self._rename_ids(sheet)
        for slot in sheet.slots:
            above = levels.get(slot.heading, level) if slot.heading else level
            yield from ((child, above + 1) for child in slot.parts)

    def _note_damage(self, part: Part) -> None:
        leaf = part.leaf
        problems = [problem for _, problem in leaf.damage]
        self._findings += [
            Finding(leaf.name, line, "", problem, Severity.WARNING) for line, problem in leaf.damage
        ]
        if leaf.why_missing:
            problems.append(leaf.why_missing)
            line = part.link.element.source_line if part.link else None
            self._warn(part.source or leaf, line, leaf.name, f"a page is missing: {leaf.why_missing}")
        for problem in problems:
            opening = "Missing page" if leaf.why_missing else "Damaged page"
            leaf.body.append(new_element("p", f"{opening} {leaf.name}: {problem}.", class_=_NOTE))

    def _missing_image(self, leaf: Leaf, image: Element, written: str, reason: str) -> Element:
        self._warn(leaf, image.source_line, written, f"an image is missing: {reason}")
        described = ": ".join(filter(None, (written[:200], (image.attr("alt") or "").strip())))
        return new_element("span", f"[Missing image {described}]", class_=_NOTE)

    def _warn(self, leaf: Leaf, line: int | None, link: str, problem: str) -> None:
        self._findings.append(Finding(leaf.name, line, link, problem, Severity.WARNING))

    def _rename_ids(self, sheet: Sheet) -> None:
        leaf = sheet.part.leaf
        assert leaf.heading
        for element in leaf.body.select("[id], a[name]"):
            olds = [element.attr("id"), element.attr("name") if element.tag == "a" else None]
            fresh = [old for old in olds if old and old not in sheet.ids]
            for attribute in ("id", "name"):
                element.attrs.pop(attribute, None)
            if fresh:
                element.attrs["id"] = new = self._unique(fresh[0])
                sheet.ids |= dict.fromkeys(fresh, new)
        for heading in leaf.body.select(ANY_HEADING):
            is_listed = heading == leaf.heading or int(heading.tag[1]) <= _DEEPEST_LISTED
            if is_listed and heading.attr("id") is None:
                stem = stem_of(leaf.name) if heading == leaf.heading else ""
                heading.attrs["id"] = self._unique(slug(stem) or slug(label(heading)))
        sheet.id = leaf.heading.attr("id") or ""

    def _unique(self, wanted: str) -> str:
        new = stem = _ODD_IN_ID.sub("-", wanted) or "section"
        while new in self._taken:
            self._repeats[stem] += 1
            new = f"{stem}-{self._repeats[stem] + 1}"
        self._taken.add(new)
        return new

    def _link(self, sheet: Sheet) -> None:
        leaf = sheet.part.leaf
        present = set(leaf.body.select("a[href]"))
        for pointer in leaf.pointers:
            if pointer.element not in present:
                continue
            target = self._plan.leaves.get(pointer.url)
            if target in self._sheets:
                self._link_inwards(sheet, pointer, self._sheets[target])
            elif target and target.why_missing and not target.why_out:
                self._warn(
                    leaf, pointer.element.source_line, target.name, f"it is missing: {target.why_missing}"
                )
                del pointer.element.attrs["href"]
                pointer.element.insert_after(new_element("span", f" [Missing: {target.name}]", class_=_NOTE))
            elif address := self._shelf.address_of(pointer.written):
                pointer.element.attrs["href"] = quote_target(address)
                self._local_links += address.startswith("file:")
            else:
                del pointer.element.attrs["href"]

    def _link_inwards(self, sheet: Sheet, pointer: Pointer, target: Sheet) -> None:
        link, fragment, page = pointer.element, pointer.fragment, target.part.leaf
        if not has_fragment(page.ids, fragment) and not page.why_missing:
            problem = "that page has no such fragment, so the link leads to its top"
            self._warn(sheet.part.leaf, link.source_line, f"{page.name}#{fragment}", problem)
        link.attrs["href"] = f"#{target.ids.get(fragment) or target.ids.get(unquote(fragment)) or target.id}"
        if link.closest(ANY_HEADING) and target is sheet:
            del link.attrs["href"]  # a heading that links to itself
        elif has_letters(link.text) and not link.closest(f"pre, sup, {ANY_HEADING}"):
            link.add_class(_REFERENCE)

    def _text_of(self, sheet: Sheet) -> Iterator[str]:
        leaf, is_first = sheet.part.leaf, sheet.level == 1
        assert leaf.heading
        sheet.title = label(leaf.heading) or sheet.title
        if is_first:  # its title is on the title page, and its anchors stay
            anchors = [new_element("span", id=one.attr("id") or "") for one in leaf.heading.select("[id]")]
            leaf.heading.replace_with(new_element("span", *anchors))
        lines: list[list[Line]] = [[]]
        for element in leaf.body.select(f"{ANY_HEADING}, .{SLOT}"):
            if element.has_class(SLOT):
                element.replace_with(Text(self._cut))
                lines.append([])
            elif element == leaf.heading or int(element.tag[1]) <= _DEEPEST_LISTED:
                level = sheet.level if element == leaf.heading else int(element.tag[1])
                lines[-1].append(Line(level, element.attr("id") or "", label(element), []))
        pieces = sanitised(leaf.body, _CLASSES, with_images=True, schemes=_SCHEMES).split(self._cut)
        slots = [slot for slot in sheet.slots if slot.marker] + [Slot(None, [])]
        slots[-1].parts.extend(part for slot in sheet.slots if not slot.marker for part in slot.parts)
        yield self._opening_tag(sheet, has_text=not is_first or _has_text(pieces[0]))
        for number, (piece, listed, slot) in enumerate(zip(pieces, lines, slots, strict=True)):
            if number and _goes_on(piece):
                yield Markup('<p class="{}">{}, continued</p>').format(_RESUMED, sheet.title)
            yield piece
            self._contents += listed
            for part in slot.parts:
                yield from self._text_of(self._sheets[part.leaf])
        yield "</section>\n"

    def _opening_tag(self, sheet: Sheet, has_text: bool) -> str:
        part, first = sheet.part, self._plan.root.leaf
        is_chapter = part.level == 1 or (part.level in (0, 2) and bool(part.children) and has_text)
        attributes = {
            "class": "lrn-chapter" if is_chapter else "",
            "lang": part.leaf.language * (part.leaf.language != first.language),
            "dir": part.leaf.direction * (part.leaf.direction != first.direction),
            "data-page": part.leaf.name,
        }
        return new_element("section", **{k: v for k, v in attributes.items() if v}).html.removesuffix(
            "</section>"
        )


def _shift_headings(leaf: Leaf, level: int) -> dict[Element, int]:
    """Below its title, a page's headings keep their nesting and skip no level. HTML has only six."""
    levels, open_ranks = {}, list[str]()
    for heading in leaf.body.select(ANY_HEADING):
        if heading != leaf.heading:
            open_ranks = [*(rank for rank in open_ranks if rank < heading.tag), heading.tag]
        levels[heading] = level + len(open_ranks)
        heading.tag = f"h{min(levels[heading], len(HEADINGS))}"
    return levels


def _nested(lines: list[Line]) -> list[Line]:
    path = [Line(0, "", "", [])]
    for line in lines:
        path = [*(above for above in path if above.level < line.level), line]
        path[-2].below.append(line)
    return path[0].below


def _goes_on(piece: str) -> bool:
    """Whether text follows a part before any heading does, and would seem to be the part's."""
    return _has_text(re.split(r"<h[1-6]\b", piece, maxsplit=1)[0])


def _has_text(markup: str) -> bool:
    return bool(parse_fragment(markup).text.strip())
