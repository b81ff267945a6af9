"""From an outline to one document: each part in its place, headings at their levels, and inner links."""

import re
import secrets
from collections import Counter, deque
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
from lrn_core.html.labels import clear_permalinks, label
from lrn_core.html.page import has_fragment
from lrn_core.html.parsing import new_element
from lrn_core.html.reading import LABEL
from lrn_robot.book import tidying
from lrn_robot.book.images import ImageEmbedder
from lrn_robot.book.ordering import Part
from lrn_robot.book.pages import BookPage
from lrn_robot.book.parsed import Anchor, ParsedPage, has_letters
from lrn_robot.book.planning import Plan
from lrn_robot.book.slots import SLOT, Slot, open_slots
from lrn_robot.book.sources import Fetcher
from lrn_robot.site.slugs import slug, stem_of
from lrn_robot.support.findings import Finding, Progress, Severity

_NOTE, _REFERENCE, _RESUMED = "lrn-note", "lrn-ref", "lrn-resumed"
_CLASSES = (_NOTE, _REFERENCE, _RESUMED, tidying.BOX, LABEL, tidying.WIDE, *tidying.TOKENS)
_SCHEMES = ("file", "ftp", "tel", "news", "irc", "doi")
_ODD_IN_ID = re.compile(r"[^\w.:-]+")
_DEEPEST_LISTED = 3  # of the headings that are no page's title


class TocLine(NamedTuple):
    """A line of the table of contents."""

    level: int
    id: str
    text: str
    children: list["TocLine"]


class _Piece(NamedTuple):
    """Some of a page's text, with the parts that come after it."""

    markup: bytes
    lines: list[TocLine]
    parts: list[Part]


@dataclass(eq=False)
class Section:
    """A part of the outline, with its level and its ids in the book."""

    part: Part
    level: int  # of its title; 1 is the book's own
    title: str
    id: str = ""
    ids: dict[str, str] = field(default_factory=dict)
    pieces: list[_Piece] = field(default_factory=list)


class Book(NamedTuple):
    title: str
    id: str
    language: str
    direction: str
    has_parts: bool
    contents: list[TocLine]
    text: Iterator[Markup]  # which can be read once
    findings: list[Finding]
    local_links: int  # that lead to files on this machine


class Assembler:
    """The builder of one book from its plan."""

    def __init__(self, plan: Plan, fetcher: Fetcher) -> None:
        self._plan = plan
        self._fetcher = fetcher
        self._images = ImageEmbedder(fetcher)
        self._sections: dict[BookPage, Section] = {}
        self._taken = {"lrn-contents"}
        self._repeats: Counter[str] = Counter()
        self._cut = secrets.token_hex(16)  # where a page is cut for its parts; no page can hold it
        self._ahead = secrets.token_hex(8)  # with a number, it stands for an id that may not be known yet
        self._targets: list[tuple[BookPage, str]] = []  # the page and the fragment of each such number
        self._included = {part.leaf for part in plan.root.walk()}
        self._findings: list[Finding] = []
        self._local_links = 0

    def assemble(self, title: str, progress: Progress) -> Book:
        root = self._plan.root
        waiting = [(root, 1)]
        while waiting:
            progress("Assembling", len(self._sections), len(self._included))
            waiting += reversed(list(self._add(*waiting.pop())))
        first = self._sections[root.leaf]
        pieces = list(self._in_order(first))
        toc = _nested([line for piece in pieces for line in piece.lines])
        text = self._with_inner_links(deque(piece.markup for piece in pieces))
        language, direction, has_parts = root.leaf.language, root.leaf.direction, bool(root.children)
        findings, local_links = self._findings, self._local_links
        return Book(
            title or first.title, first.id, language, direction, has_parts, toc, text, findings, local_links
        )

    def _add(self, part: Part, level: int) -> Iterator[tuple[Part, int]]:
        """Writes out a part's page, and yields its parts with the levels of their titles."""
        leaf, page = part.leaf, part.leaf.take_parsed()
        clear_permalinks(page.body)
        tidying.tidy_up(page.body, page.heading)
        for link, anchor in zip(leaf.links, page.links, strict=True):
            link.label = anchor.label  # less what was for the screen, since it may be another page's title
        if page.heading and page.body not in page.heading.ancestors:  # it was for the screen only
            page.heading = leaf.heading = None
        section = self._sections[leaf] = Section(part, level, part.title)
        slots = open_slots(part, page, self._plan.by_url.get)
        self._images.embed(page, partial(self._missing_image, leaf))
        self._note_damage(part, page)
        if page.heading is None:
            page.heading = new_element("h1", section.title)
            page.body.insert(0, page.heading)
        levels = _shift_headings(page, level)
        self._rename_ids(section, page)
        self._link(leaf, page)
        section.pieces = list(self._pieces_of(section, page, slots))
        for slot in slots:
            above = levels.get(slot.heading, level) if slot.heading else level
            yield from ((child, above + 1) for child in slot.parts)

    def _in_order(self, section: Section) -> Iterator[_Piece]:
        pieces, section.pieces = section.pieces, []
        for piece in pieces:
            yield piece
            for part in piece.parts:
                yield from self._in_order(self._sections[part.leaf])

    def _with_inner_links(self, pieces: deque[bytes]) -> Iterator[Markup]:
        def id_for(found: re.Match[str]) -> str:
            page, fragment = self._targets[int(found[1])]
            target = self._sections[page]
            return target.ids.get(fragment) or target.ids.get(unquote(fragment)) or target.id

        while pieces:
            yield Markup(re.sub(rf"{self._ahead}-(\d+)", id_for, pieces.popleft().decode()))

    def _note_damage(self, part: Part, page: ParsedPage) -> None:
        leaf = part.leaf
        problems = [problem for _, problem in page.damage]
        for line, problem in page.damage:
            self._warn(leaf, line, "", problem)
        if leaf.why_missing:
            problems.append(leaf.why_missing)
            line = part.link.line if part.link else None
            self._warn(part.source or leaf, line, leaf.name, f"a page is missing: {leaf.why_missing}")
        for problem in problems:
            kind = "Missing page" if leaf.why_missing else "Damaged page"
            page.body.append(new_element("p", f"{kind} {leaf.name}: {problem}.", class_=_NOTE))

    def _missing_image(self, page: BookPage, image: Element, written: str, reason: str) -> Element:
        self._warn(page, image.source_line, written, f"an image is missing: {reason}")
        described = ": ".join(filter(None, (written[:200], (image.attr("alt") or "").strip())))
        return new_element("span", f"[Missing image {described}]", class_=_NOTE)

    def _warn(self, page: BookPage, line: int | None, link: str, problem: str) -> None:
        self._findings.append(Finding(page.name, line, link, problem, Severity.WARNING))

    def _rename_ids(self, section: Section, page: ParsedPage) -> None:
        assert page.heading
        for element in page.body.select("[id], a[name]"):
            olds = [element.attr("id"), element.attr("name") if element.tag == "a" else None]
            fresh = [old for old in olds if old and old not in section.ids]
            for attribute in ("id", "name"):
                element.attrs.pop(attribute, None)
            if fresh:
                element.attrs["id"] = new = self._unique(fresh[0])
                section.ids |= dict.fromkeys(fresh, new)
        for heading in page.body.select(ANY_HEADING):
            is_listed = heading == page.heading or int(heading.tag[1]) <= _DEEPEST_LISTED
            if is_listed and heading.attr("id") is None:
                stem = stem_of(section.part.leaf.name) if heading == page.heading else ""
                heading.attrs["id"] = self._unique(slug(stem) or slug(label(heading)))
        section.id = page.heading.attr("id") or ""

    def _unique(self, wanted: str) -> str:
        new = stem = _ODD_IN_ID.sub("-", wanted) or "section"
        while new in self._taken:
            self._repeats[stem] += 1
            new = f"{stem}-{self._repeats[stem] + 1}"
        self._taken.add(new)
        return new

    def _link(self, leaf: BookPage, page: ParsedPage) -> None:
        present = set(page.body.select("a[href]"))
        for link in page.links:
            if link.element not in present:
                continue
            target = self._plan.by_url.get(link.url)
            if target in self._included:
                self._link_inwards(leaf, link, target)
            elif target and target.why_missing and not target.why_omitted:
                problem = f"it is missing: {target.why_missing}"
                self._warn(leaf, link.element.source_line, target.name, problem)
                del link.element.attrs["href"]
                link.element.insert_after(new_element("span", f" [Missing: {target.name}]", class_=_NOTE))
            elif address := self._fetcher.address_of(link.written):
                link.element.attrs["href"] = quote_target(address)
                if address.startswith("file:"):
                    self._local_links += 1
            else:
                del link.element.attrs["href"]

    def _link_inwards(self, source: BookPage, link: Anchor, target: BookPage) -> None:
        element, fragment = link.element, link.fragment
        if not has_fragment(target.ids, fragment) and not target.why_missing:
            problem = "that page has no such fragment, so the link leads to its top"
            self._warn(source, element.source_line, f"{target.name}#{fragment}", problem)
        element.attrs["href"] = f"#{self._ahead}-{len(self._targets)}"
        self._targets.append((target, fragment))
        if element.closest(ANY_HEADING) and target is source:
            del element.attrs["href"]  # a heading that links to itself
        elif has_letters(element.text) and not element.closest(f"pre, sup, {ANY_HEADING}"):
            element.add_class(_REFERENCE)

    def _pieces_of(self, section: Section, page: ParsedPage, slots: list[Slot]) -> Iterator[_Piece]:
        is_first = section.level == 1
        assert page.heading
        section.title = label(page.heading) or section.title
        if is_first:  # its title is on the title page, and its anchors stay
            anchors = [new_element("span", id=one.attr("id") or "") for one in page.heading.select("[id]")]
            page.heading.replace_with(new_element("span", *anchors))
        lines: list[list[TocLine]] = [[]]
        for element in page.body.select(f"{ANY_HEADING}, .{SLOT}"):
            if element.has_class(SLOT):
                element.replace_with(Text(self._cut))
                lines.append([])
            elif element == page.heading or int(element.tag[1]) <= _DEEPEST_LISTED:
                level = section.level if element == page.heading else int(element.tag[1])
                lines[-1].append(TocLine(level, element.attr("id") or "", label(element), []))
        texts = sanitised(page.body, _CLASSES, schemes=_SCHEMES).split(self._cut)
        at_the_end = [part for slot in slots if not slot.marker for part in slot.parts]
        following = [*(slot.parts for slot in slots if slot.marker), at_the_end]
        opening = self._opening_tag(section, has_text=not is_first or _has_text(texts[0]))
        resumed = Markup('<p class="{}">{}, continued</p>').format(_RESUMED, section.title)
        for number, (text, listed, parts) in enumerate(zip(texts, lines, following, strict=True)):
            before = opening if number == 0 else resumed if _starts_with_text(text) else ""
            yield _Piece(f"{before}{text}".encode(), listed, parts)
        yield _Piece(b"</section>\n", [], [])

    def _opening_tag(self, section: Section, has_text: bool) -> str:
        part, first = section.part, self._plan.root.leaf
        is_chapter = part.level == 1 or (part.level in (0, 2) and bool(part.children) and has_text)
        attributes = {
            "class": "lrn-chapter" if is_chapter else "",
            "lang": part.leaf.language if part.leaf.language != first.language else "",
            "dir": part.leaf.direction if part.leaf.direction != first.direction else "",
            "data-page": part.leaf.name,
        }
        element = new_element("section", **{name: value for name, value in attributes.items() if value})
        return element.html.removesuffix("</section>")


def _shift_headings(page: ParsedPage, level: int) -> dict[Element, int]:
    """Renumbers the headings below `level`, with no gaps, and returns their levels. HTML has only six."""
    levels, open_ranks = {}, list[str]()
    for heading in page.body.select(ANY_HEADING):
        if heading != page.heading:
            open_ranks = [*(rank for rank in open_ranks if rank < heading.tag), heading.tag]
        levels[heading] = level + len(open_ranks)
        heading.tag = f"h{min(levels[heading], len(HEADINGS))}"
    return levels


def _nested(lines: list[TocLine]) -> list[TocLine]:
    path = [TocLine(0, "", "", [])]
    for line in lines:
        path = [*(above for above in path if above.level < line.level), line]
        path[-2].children.append(line)
    return path[0].children


def _starts_with_text(piece: str) -> bool:
    """Says whether text comes before any heading, and so would seem to belong to the part before it."""
    return _has_text(re.split(r"<h[1-6]\b", piece, maxsplit=1)[0])


def _has_text(markup: str) -> bool:
    return bool(parse_fragment(markup).text.strip())
