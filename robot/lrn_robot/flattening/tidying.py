"""A page's content, made fit for paper, where nothing unfolds and its theme's style is absent."""

from itertools import takewhile

from turbohtml import Element

from lrn_core import limits
from lrn_core.html.landmarks import ANY_HEADING
from lrn_core.html.making import made
from lrn_robot.flattening.entries import ANY_BLOCK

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
_LINE_CHARACTERS = 80


def tidy_up(body: Element, title: Element | None) -> None:
    for element in body.select(_SCREEN_ONLY):
        if anchor := element.attr("id"):
            element.insert_before(made("span", id=anchor))
        element.extract()
    for element in body.select('[class*="lrn-"]'):
        del element.attrs["class"]
    _label_tabs(body)
    for number in body.select(".footnote > .label:has(+ p)"):
        text = next(node for node in number.next_siblings if isinstance(node, Element))
        text.insert(0, made("span", number.extract(), " "))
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
        for attribute in ("id", "name"):
            if anchor := element.attrs.pop(attribute, None):
                element.insert_before(made("span", id=str(anchor)))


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
        tabs = [child for child in bar.children if isinstance(child, Element)]
        panels = [node for node in bar.next_siblings if isinstance(node, Element)]
        if len(panels) == 1:
            panels = [child for child in panels[0].children if isinstance(child, Element)]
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
        for number, cell in enumerate(child for child in row.children if isinstance(child, Element)):
            columns[number] = max(columns.get(number, 0), *map(len, cell.text.split()), 0)
    return sum(columns.values()) + 2 * len(columns)


def _limit_nesting(body: Element) -> None:
    """Tags that were never closed nest the rest of a page ever deeper, past what layout can take."""
    waiting = [(body, 0)] if body.select_one(" > ".join("*" * limits.BOOK_NESTING)) else []
    while waiting:
        element, depth = waiting.pop()
        children = [child for child in element.children if isinstance(child, Element)]
        limit = limits.BOOK_NESTING // 2 if element.tag in _MERE_WRAPPERS else limits.BOOK_NESTING
        is_too_deep = depth > limit and any(child.select_one("*") for child in children)
        waiting += [(child, depth + (not is_too_deep)) for child in children]
        if is_too_deep:
            if anchor := element.attr("id"):
                element.insert_before(made("span", id=anchor))
            element.unwrap()
