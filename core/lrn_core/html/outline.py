"""Dividing a document into sections, and giving each id to the section that it marks.

Generators differ in where they put an id (on the heading, in it, just before it, or on a wrapper) and in
whether a section has a wrapper at all. Only structure and ARIA landmarks decide here, never class names.
"""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from turbohtml import Document, Element, Node, Text

from lrn_core.html.content import HEADINGS
from lrn_core.html.labels import label, tidy
from lrn_core.html.landmarks import Landmarks
from lrn_core.html.section import Block, Mention, Role, Section
from lrn_core.html.text_fragments import TextFragments

_SECTIONING = ("section", "article", "aside")
_INLINE = frozenset(["a", "b", "cite", "code", "em", "font", "i", "span", "strong", "tt", "var"])
_REPLACED = frozenset(["img", "input", "video", "audio", "canvas", "object", "embed"])
_LEAD_IN = 60  # characters, such as "Chapter 3", that a wrapper may have before its heading
_LEAST_BODY = 30  # characters besides the heading, below which a wrapper is only the heading's frame
_PERMALINK = 3  # characters of a mark such as ¶ beside a heading
_SPOT_WORDS = 40
_MOSTLY = 0.7
_FOOTNOTE = '[role~="doc-footnote"], [role~="doc-endnotes"], [role~="doc-noteref"]'
_has_letter = re.compile(r"[^\W\d_]").search
_has_word = re.compile(r"\w").search


@dataclass(slots=True)
class _Frame:
    """An element that the walk is inside."""

    element: Element
    children: Iterator[Node]
    is_boilerplate: bool
    text_before: int
    headings_before: int


@dataclass(slots=True)
class _OpenSection:
    """A section that is still taking text. It ends with its container, or else at a heading of its rank."""

    index: int
    rank: str
    container: Element | None


@dataclass(slots=True)
class _Id:
    element: Element
    section: int
    block: int
    is_boilerplate: bool
    is_anchor: bool = False


def outline(document: Document, title: str, marked: set[str]) -> list[Section]:
    """Returns a document's sections in order, the page first. Each `marked` id gets one of its own."""
    body = document.select_one("body")
    return _Outliner(body, title).run(marked) if body else [Section(Role.PAGE, title, None)]


@dataclass
class _Outliner:
    body: Element
    title: str
    sections: list[Section] = field(default_factory=list)
    frames: list[_Frame] = field(default_factory=list)
    ids: dict[str, _Id] = field(default_factory=dict)
    since_text: list[str] = field(default_factory=list)  # ids met after the last word
    text_length: int = 0
    headings: int = 0

    def __post_init__(self) -> None:
        self.landmarks = Landmarks(self.body, self.title)
        self.fragments = TextFragments(self.body)
        self.sections.append(Section(Role.PAGE, self.title, None))
        self.open = [_OpenSection(0, "", self.body)]

    def run(self, marked: set[str]) -> list[Section]:
        self._enter(self.body, self.landmarks.has_main)
        while self.frames:
            frame = self.frames[-1]
            node = next(frame.children, None)
            if isinstance(node, Element):
                self._visit(node, frame.is_boilerplate)
            elif isinstance(node, Text):
                self._add_text(node.data, None, frame.is_boilerplate)
            elif node is None:
                self._leave(self.frames.pop().element)
        self._assign_ids(marked)
        self.fragments.assign()
        return self.sections

    def _visit(self, element: Element, is_boilerplate: bool) -> None:
        # Most of a page holds no id or heading, and its text is taken in one call.
        if element not in self.landmarks.significant:
            if element.tag in _REPLACED:
                self.since_text.clear()
            self._add_text(" ".join(element.strings), element, is_boilerplate)
        elif element.tag in HEADINGS or element.tag == "dt":
            self._heading(element, is_boilerplate)
        else:
            self._enter(element, self.landmarks.is_boilerplate(element, is_boilerplate))

    def _enter(self, element: Element, is_boilerplate: bool) -> None:
        self._note_ids(element, is_boilerplate)
        if element.tag == "a" and not is_boilerplate:
            self.sections[self.open[-1].index].mentions += _mentions([element])
        if element.tag == "form" and element in self.landmarks.with_form:
            self.sections[self.open[-1].index].has_form = True
        if element.tag in _REPLACED:
            self.since_text.clear()
        self.frames.append(
            _Frame(element, iter(element.children), is_boilerplate, self.text_length, self.headings)
        )

    def _leave(self, element: Element) -> None:
        for depth, section in enumerate(self.open):
            if depth and section.container == element:
                del self.open[depth:]
                break

    def _add_text(self, text: str, element: Element | None, is_boilerplate: bool) -> None:
        section = self.sections[self.open[-1].index]
        links = [] if element is None or is_boilerplate else list(element.iter_elements("a"))
        if element is not None and not is_boilerplate:
            section.mentions += _mentions([element] if element.tag == "a" else links)
            section.has_form |= element in self.landmarks.with_form
        if not _has_word(text):
            return
        self.fragments.saw(text)
        self.since_text.clear()
        text = " ".join(text.split())
        self.text_length += len(text)
        if not is_boilerplate:
            section.blocks.append(Block(text, element is not None and _is_mostly_links(element, links, text)))

    def _note_ids(self, element: Element, is_boilerplate: bool) -> list[str]:
        index = self.open[-1].index
        found = [id_ for id_ in dict.fromkeys(_ids_of(element)) if id_ not in self.ids]
        for id_ in found:
            self.ids[id_] = _Id(element, index, len(self.sections[index].blocks), is_boilerplate)
        self.since_text += found
        return found

    def _heading(self, element: Element, is_boilerplate: bool) -> None:
        leading = list(takewhile(self._starts_here, reversed(self.frames)))
        own, container = _wrappers(element, [frame.element for frame in leading])
        around = [id_ for frame in leading for id_ in self._ids_on(frame.element)]
        enclosing = {frame.element for frame in self.frames} if self.since_text else set()
        before = [id_ for id_ in reversed(self.since_text) if self.ids[id_].element not in enclosing]
        anchors = self._note_ids(element, is_boilerplate)
        anchors += [id_ for wrapper in own for id_ in self._ids_on(wrapper)]
        anchors += [
            id_ for inner in element.select("[id], a[name]") for id_ in self._note_ids(inner, is_boilerplate)
        ]
        anchors += before

        section = self._start_section(element, anchors, container, is_boilerplate)
        for id_ in (*around, *anchors):
            self.ids[id_].is_anchor = True
        if section is None:
            self._add_text(" ".join(element.strings), element, is_boilerplate)
            return
        for id_ in [*anchors, *around] if section == 0 else anchors:
            self.ids[id_].section = section
        if not is_boilerplate:
            self.sections[section].mentions += _heading_links(element, self.sections[section].heading)
        self.headings += 1
        self.since_text.clear()
        self.fragments.saw_heading(self.sections[section], element)

    def _start_section(
        self, element: Element, anchors: list[str], container: Element | None, is_boilerplate: bool
    ) -> int | None:
        """Returns the position of the section that this heading or term begins, if it begins one."""
        if element == self.landmarks.title_heading:
            self.sections[0].heading = label(element) or self.title
            self.sections[0].title_id = anchors[0] if anchors else ""
            del self.open[1:]
            return 0
        is_term = element.tag == "dt"
        if is_term and (anchors or not _follows_term(element)) and isinstance(element.parent, Element):
            self._end_term(element.parent)
            container = element.parent
        if not anchors and (is_term or is_boilerplate):
            return None
        heading = label(element)
        if not anchors and not heading:
            return None
        index = len(self.sections)
        if is_boilerplate:
            self.sections.append(Section(Role.SPOT, heading, 0, anchors[0], is_boilerplate=True))
            return index
        while not is_term and self._ends_at(self.open[-1], element.tag, container):
            self.open.pop()
        role = Role.TERM if is_term else Role.HEADING
        self.sections.append(Section(role, heading, self.open[-1].index, anchors[0] if anchors else ""))
        self.open.append(_OpenSection(index, element.tag, container))
        return index

    def _end_term(self, definition_list: Element) -> None:
        for depth, section in enumerate(self.open):
            if section.rank == "dt" and section.container == definition_list:
                del self.open[depth:]
                break

    @staticmethod
    def _ends_at(section: _OpenSection, rank: str, container: Element | None) -> bool:
        # A boxed note inside a section's wrapper does not end it, whatever rank its heading has.
        return section.rank in HEADINGS and section.rank >= rank and not (section.container and container)

    def _starts_here(self, frame: _Frame) -> bool:
        if frame.headings_before != self.headings:
            return False
        return self.text_length - frame.text_before <= _LEAD_IN or frame.element.tag in _SECTIONING

    def _ids_on(self, element: Element) -> list[str]:
        return [id_ for id_ in dict.fromkeys(_ids_of(element)) if self.ids[id_].element == element]

    def _assign_ids(self, marked: set[str]) -> None:
        spots: list[tuple[str, _Id]] = []
        for id_, found in self.ids.items():
            section = self.sections[found.section]
            if found.is_anchor:
                section.anchors.append(id_)
            elif id_ in marked or _is_named_spot(found.element, id_):
                spots.append((id_, found))
            else:
                section.other_ids.append(id_)
        for (id_, found), (_, following) in zip(spots, [*spots[1:], *spots[-1:]], strict=True):
            ends_early = following.section == found.section and following.block > found.block
            self._add_spot(id_, found, following.block if ends_early else found.block + _SPOT_WORDS)

    def _add_spot(self, id_: str, found: _Id, end: int) -> None:
        blocks = [] if found.is_boilerplate else self.sections[found.section].blocks[found.block : end]
        words = [word for block in blocks for word in block.text.split(maxsplit=_SPOT_WORDS)[:_SPOT_WORDS]]
        spot = Section(
            Role.SPOT, label(found.element), found.section, id_, [id_], is_boilerplate=found.is_boilerplate
        )
        spot.is_footnote = _is_footnote(found.element)
        spot.blocks.append(Block(" ".join(words[:_SPOT_WORDS]), is_links=False))
        self.sections.append(spot)


def _ids_of(element: Element) -> Iterator[str]:
    return filter(None, (element.attr("id"), element.attr("name") if element.tag == "a" else None))


def _is_named_spot(element: Element, id_: str) -> bool:
    """Says whether an id is that of an `<a name>`, other than one that numbers a line of code."""
    if element.tag != "a" or element.attr("name") != id_:
        return False
    return not (id_[-1].isdigit() and not _has_letter(element.text) and element.closest("pre, code"))


def _is_footnote(anchor: Element) -> bool:
    is_mark = anchor.attr("href") not in (None, f"#{anchor.attr('name')}") or anchor.closest("sup")
    return bool(anchor.closest(_FOOTNOTE) or (is_mark and not _has_letter(anchor.text)))


def _follows_term(term: Element) -> bool:
    previous = next((node for node in term.previous_siblings if isinstance(node, Element)), None)
    return previous is not None and previous.tag == "dt"


def _wrappers(heading: Element, leading: list[Element]) -> tuple[list[Element], Element | None]:
    """Returns the `leading` elements that hold only this heading's section, and the one that ends it."""
    if not leading:
        return [], None
    peers = "dt" if heading.tag == "dt" else ", ".join(HEADINGS[: HEADINGS.index(heading.tag) + 1])
    heading_length = _length(heading)
    own: list[Element] = []
    body: Element | None = None
    for wrapper in leading:
        if wrapper.tag in ("body", "main") or wrapper.attr("role") == "main":
            break
        if body is None:
            if sum(1 for one in wrapper.children if isinstance(one, Element) and one.tag == heading.tag) > 1:
                break
            has_more_text = _length(wrapper, heading_length + _LEAST_BODY) > heading_length + _PERMALINK
            if has_more_text and wrapper.tag not in ("header", "hgroup", "summary"):
                body = wrapper
        elif heading.tag == "dt" or len(wrapper.select(peers)) > len(body.select(peers)):
            break
        own.append(wrapper)
    is_whole = body and (
        own[-1].tag in _SECTIONING
        or _length(own[-1], heading_length + _LEAST_BODY) - heading_length >= _LEAST_BODY
    )
    return own, own[-1] if is_whole else None


def _length(element: Element, enough: float = math.inf) -> int:
    """Returns the length of its text less spaces, up to `enough`: a wrapper may hold the whole page."""
    length = 0
    for text in element.strings:
        length += len("".join(text.split()))
        if length >= enough:
            break
    return length


def _mentions(links: Iterable[Element]) -> list[Mention]:
    return [Mention(href, link.text) for link in links if (href := link.attr("href"))]


def _heading_links(heading: Element, text: str) -> list[Mention]:
    """Returns the links in a heading, or the one around it, as a card has."""
    around = heading.closest("a[href]")
    links = _mentions([around] if around else heading.iter_elements("a"))
    return [
        Mention(href, text, is_heading=True) if around or tidy(said) == text else Mention(href, said)
        for href, said, _ in links
    ]


def _is_mostly_links(element: Element, links: list[Element], text: str) -> bool:
    if element.tag in _INLINE:
        return False
    linked = sum(len(link.text) for link in links if link.attr("name") is None)
    return linked > _MOSTLY * len(text)
