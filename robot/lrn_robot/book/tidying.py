"""A page's content, made fit for paper, where nothing unfolds and its theme's style is absent."""

from collections.abc import Iterable
from itertools import takewhile

from turbohtml import Element, Node

from lrn_core import limits
from lrn_core.html.content import ANY_HEADING
from lrn_core.html.parsing import new_element
from lrn_robot.book.entries import ANY_BLOCK

BOX, LABEL, WIDE = "lrn-box", "lrn-label", "lrn-wide"

#: The classes by which Pygments marks comments, keywords, strings, numbers and a console's text.
TOKENS = ("c", "c1", "ch", "cm", "cp", "k", "kc", "kd", "kn", "kt", "ow", "s", "s1", "s2", "sd", "gp", "go")

_SCREEN_ONLY = (
    '.linenos, .lineno, .headerlink, .only-dark, img[src$="#only-dark"], img[src$="#gh-dark-mode-only"], '
    ".sr-only, .visually-hidden, .noprint, .no-print, .d-print-none, annotation, annotation-xml, "
    '.katex-html, noframes, map, [role~="tooltip"]'
)
_BOXES = (
    ":is(div, section):is(.admonition, .note, .tip, .warning, .caution, .important, .callout, .alert), "
    "aside:not([class*=footnote]), details"
)
_MERE_WRAPPERS = ("div", "span", "font", "b", "i", "em", "strong", "u", "center", "section", "blockquote")
# Where such an element holds a block, reading it again may make several of it, each with its id.
_REPEATED_BY_PARSERS = (
    ":is(a, b, big, code, em, font, i, nobr, s, small, strike, strong, tt, u):is([id], [name])"
    f":has(a, {ANY_BLOCK})"
)
_PANEL = "[role=tabpanel]"
_LINE_CHARACTERS = 80


def tidy_up(body: Element, title: Element | None) -> None:
    for element in body.select(_SCREEN_ONLY):
        _keep_anchors(element)
        element.extract()
    for element in body.select('[class*="lrn-"]'):
        del element.attrs["class"]
    _label_tabs(body)
    for number in body.select(".footnote > .label:has(+ p)"):
        _elements(number.next_siblings)[0].insert(0, new_element("span", number.extract(), " "))
    for box in body.select(_BOXES):
        if title is None or box not in title.ancestors:
            _make_box(box)
    for table in body.select("table"):
        if _narrowest(table) > _LINE_CHARACTERS:
            table.add_class(WIDE)
    for heading in body.select(ANY_HEADING):
        if not heading.text.strip() and not heading.select_one("img"):
            heading.tag = "div"
        else:
            _tie_to_its_text(heading, body)
    _limit_nesting(body)
    for element in body.select(_REPEATED_BY_PARSERS):
        _keep_anchors(element)


def _elements(nodes: Iterable[Node]) -> list[Element]:
    return [node for node in nodes if isinstance(node, Element)]


def _keep_anchors(element: Element) -> None:
    """Sets them before it, so that links to it outlive it."""
    for attribute in ("id", "name"):
        if anchor := element.attrs.pop(attribute, None):
            element.insert_before(new_element("span", id=str(anchor)))


def _tie_to_its_text(heading: Element, body: Element) -> None:
    """A wrapper's end or an empty anchor after it would let a page end there."""
    while isinstance(wrapper := heading.parent, Element) and wrapper != body and wrapper.tag == "div":
        if wrapper.attr("id") or wrapper.text.strip() != heading.text.strip():
            break
        wrapper.unwrap()
    for node in list(takewhile(lambda node: not node.text.strip(), heading.next_siblings)):
        if isinstance(node, Element) and (node.tag not in ("a", "span") or node.children):
            break
        heading.append(node.extract())


def _make_box(box: Element) -> None:
    """The heading of a note is none of the book's."""
    box.tag = "div"
    box.attrs["class"] = BOX
    for caption in box.select(f"{ANY_HEADING}, summary, .admonition-title"):
        caption.tag = "p"
        caption.attrs["class"] = LABEL


def _label_tabs(body: Element) -> None:
    """All panels are printed, so each gets its tab's words."""
    for bar in dict.fromkeys(tab.parent for tab in body.select("label, [role=tab]")):
        if not isinstance(bar, Element) or not isinstance(bar.parent, Element):
            continue
        tabs, panels = _elements(bar.children), _elements(bar.next_siblings)
        if (
            panels
            and len(inner := _elements(panels[0].children)) == len(tabs)
            and not panels[0].matches(_PANEL)
        ):
            panels = inner
        if len(tabs) == len(panels) and all(tab.matches("label, [role=tab]") for tab in tabs):
            for tab, panel in zip(tabs, panels, strict=True):
                panel.insert(0, tab.extract())
    for tab in body.select("label:not(p *, td *), [role=tab]"):
        tab.tag = "p"
        tab.attrs["class"] = LABEL


def _narrowest(table: Element) -> int:
    """In characters, if no word is broken."""
    columns: dict[int, int] = {}
    for row in table.select("tr"):
        for number, cell in enumerate(_elements(row.children)):
            columns[number] = max(columns.get(number, 0), *map(len, cell.text.split()), 0)
    return sum(columns.values()) + 2 * len(columns)


def _limit_nesting(body: Element) -> None:
    """Tags that were never closed nest the rest of a page ever deeper, past what layout can take."""
    waiting = [(body, 0)] if body.select_one(" > ".join("*" * limits.BOOK_NESTING)) else []
    while waiting:
        element, depth = waiting.pop()
        children = _elements(element.children)
        limit = limits.BOOK_NESTING // 2 if element.tag in _MERE_WRAPPERS else limits.BOOK_NESTING
        is_too_deep = depth > limit and any(child.select_one("*") for child in children)
        waiting += [(child, depth + (not is_too_deep)) for child in children]
        if is_too_deep:
            _keep_anchors(element)
            element.unwrap()
