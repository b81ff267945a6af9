"""Making a page's content fit for paper, where its own style is absent."""

from itertools import takewhile

from turbohtml import Element

from lrn_core import limits
from lrn_core.html.content import ANY_HEADING
from lrn_core.html.parsing import new_element
from lrn_core.html.reading import LABEL
from lrn_core.html.reading.editing import elements, keep_anchors, remove
from lrn_robot.book.parsed import ANY_BLOCK

BOX, WIDE = "lrn-box", "lrn-wide"

#: The classes by which Pygments marks comments, keywords, strings, numbers and a console's text.
TOKENS = ("c", "c1", "ch", "cm", "cp", "k", "kc", "kd", "kn", "kt", "ow", "s", "s1", "s2", "sd", "gp", "go")

_SCREEN_ONLY = (
    ".headerlink, .sr-only, .visually-hidden, .noprint, .no-print, .d-print-none, noframes, map, "
    '[role~="tooltip"]'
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
_LINE_CHARACTERS = 80


def tidy_up(body: Element, title: Element | None) -> None:
    """Removes what is only for the screen, and simplifies notes, headings and deep nesting."""
    for element in body.select(_SCREEN_ONLY):
        remove(element)
    for number in body.select(".footnote > .label:has(+ p)"):
        elements(number.next_siblings)[0].insert(0, new_element("span", number.extract(), " "))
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
        keep_anchors(element)


def _tie_to_its_text(heading: Element, body: Element) -> None:
    """Removes a heading's wrappers and takes in the anchors after it, or a page could end there."""
    while isinstance(wrapper := heading.parent, Element) and wrapper != body and wrapper.tag == "div":
        if wrapper.attr("id") or wrapper.text.strip() != heading.text.strip():
            break
        wrapper.unwrap()
    for node in list(takewhile(lambda node: not node.text.strip(), heading.next_siblings)):
        if isinstance(node, Element) and (node.tag not in ("a", "span") or node.children):
            break
        heading.append(node.extract())


def _make_box(box: Element) -> None:
    """Turns a note into a box. Its headings become labels, since they are none of the book's."""
    box.tag = "div"
    box.attrs["class"] = BOX
    for caption in box.select(f"{ANY_HEADING}, summary, .admonition-title"):
        caption.tag = "p"
        caption.attrs["class"] = LABEL


def _narrowest(table: Element) -> int:
    """Returns a table's least width in characters, if no word is broken."""
    columns: dict[int, int] = {}
    for row in table.select("tr"):
        for number, cell in enumerate(elements(row.children)):
            columns[number] = max(columns.get(number, 0), *map(len, cell.text.split()), 0)
    return sum(columns.values()) + 2 * len(columns)


def _limit_nesting(body: Element) -> None:
    """Unwraps what is too deep for layout, as the rest of a page is after tags that are never closed."""
    waiting = [(body, 0)] if body.select_one(" > ".join("*" * limits.BOOK_NESTING)) else []
    while waiting:
        element, depth = waiting.pop()
        children = elements(element.children)
        limit = limits.BOOK_NESTING // 2 if element.tag in _MERE_WRAPPERS else limits.BOOK_NESTING
        is_too_deep = depth > limit and any(child.select_one("*") for child in children)
        waiting += [(child, depth if is_too_deep else depth + 1) for child in children]
        if is_too_deep:
            keep_anchors(element)
            element.unwrap()
