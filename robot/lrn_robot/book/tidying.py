"""Making a page's content fit for paper, where nothing unfolds, plays or loads, and its style is absent."""

import base64
import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import takewhile

import filetype
from turbohtml import Element, Html, Node

from lrn_core import limits
from lrn_core.addresses.paths import without_fragment
from lrn_core.html import scanning
from lrn_core.html.content import ANY_HEADING
from lrn_core.html.parsing import new_element
from lrn_core.media import SVG
from lrn_robot.book.pages import ANY_BLOCK, BookPage
from lrn_robot.book.sources import Fetcher, UnavailableError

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

_MEDIA = "video, audio, iframe, embed, object"
_SHAPES = "path, circle, rect, line, polygon, polyline, ellipse, image"
_ICON_SHAPES = 3
_PIXELS = {"": 1, "px": 1, "pt": 96 / 72, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96}
_LENGTH = re.compile(rf"(\d{{1,8}}(?:\.\d+)?)({'|'.join(_PIXELS)})", re.ASCII)
_ICON_PIXELS = 48
_NO_ADDRESS = "it has no usable address"

#: Takes an image, its address and what is wrong with it, and returns the note that takes its place.
OnMissing = Callable[[Element, str, str], Element]


def tidy_up(body: Element, title: Element | None) -> None:
    """Removes what is only for the screen, and simplifies tabs, notes, headings and deep nesting."""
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
    """Moves an element's id and name to empty spans before it, so that links to it outlive it."""
    for attribute in ("id", "name"):
        if anchor := element.attrs.pop(attribute, None):
            element.insert_before(new_element("span", id=str(anchor)))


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


def _label_tabs(body: Element) -> None:
    """Puts each tab's words at the top of its panel, since all panels are printed."""
    for bar in dict.fromkeys(tab.parent for tab in body.select("label, [role=tab]")):
        if not isinstance(bar, Element) or not isinstance(bar.parent, Element):
            continue
        tabs, panels = _elements(bar.children), _elements(bar.next_siblings)
        inner = _elements(panels[0].children) if panels else []
        if panels and len(inner) == len(tabs) and not panels[0].matches(_PANEL):
            panels = inner
        if len(tabs) == len(panels) and all(tab.matches("label, [role=tab]") for tab in tabs):
            for tab, panel in zip(tabs, panels, strict=True):
                panel.insert(0, tab.extract())
    for tab in body.select("label:not(p *, td *), [role=tab]"):
        tab.tag = "p"
        tab.attrs["class"] = LABEL


def _narrowest(table: Element) -> int:
    """Returns a table's least width in characters, if no word is broken."""
    columns: dict[int, int] = {}
    for row in table.select("tr"):
        for number, cell in enumerate(_elements(row.children)):
            columns[number] = max(columns.get(number, 0), *map(len, cell.text.split()), 0)
    return sum(columns.values()) + 2 * len(columns)


def _limit_nesting(body: Element) -> None:
    """Unwraps what is too deep for layout, as the rest of a page is after tags that are never closed."""
    waiting = [(body, 0)] if body.select_one(" > ".join("*" * limits.BOOK_NESTING)) else []
    while waiting:
        element, depth = waiting.pop()
        children = _elements(element.children)
        limit = limits.BOOK_NESTING // 2 if element.tag in _MERE_WRAPPERS else limits.BOOK_NESTING
        is_too_deep = depth > limit and any(child.select_one("*") for child in children)
        waiting += [(child, depth if is_too_deep else depth + 1) for child in children]
        if is_too_deep:
            _keep_anchors(element)
            element.unwrap()


class ImageEmbedder:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._embedded_bytes = 0
        self._address = cache(self._as_data)

    def embed(self, page: BookPage, on_missing: OnMissing) -> None:
        """Replaces a page's drawings, media and images with what the book itself can hold."""
        for drawing in page.body.select("svg:not(svg *)"):
            _as_image(drawing)
        for element in page.body.select(_MEDIA):
            self._replace_media(element, page)
        for image in page.body.select("img"):
            written = _source_of(image)
            if written.lower().startswith("data:image/"):
                image.attrs["src"] = written
                continue
            url = self._fetcher.resolve(page.base, written) if written else None
            address = self._address(without_fragment(url)) if url else UnavailableError(_NO_ADDRESS)
            self._embedded_bytes += len(address) if isinstance(address, str) else 0
            if self._embedded_bytes > limits.BOOK_IMAGE_BYTES:
                megabytes = limits.BOOK_IMAGE_BYTES // limits.MEGABYTE
                address = UnavailableError(f"a book's images are limited to {megabytes} MB")
            if isinstance(address, str):
                image.attrs["src"] = address
            else:
                _replace(image, on_missing(image, written, str(address)))

    def _as_data(self, url: str) -> str | UnavailableError:
        try:
            resource = self._fetcher.image(url)
        except UnavailableError as error:
            return error
        kind = filetype.image_match(resource.data)
        if kind is None and not (resource.media_type == SVG and b"<svg" in resource.data):
            return UnavailableError("it is not an image")
        return _data_url(kind.mime if kind else SVG, resource.data)

    def _replace_media(self, element: Element, page: BookPage) -> None:
        inner = element.select_one("source[src]")
        written = element.attr("src") or element.attr("data") or (inner.attr("src") if inner else "") or ""
        if (element.attr("type") or "").startswith("image/") or written.lower().endswith(".svg"):
            _replace(element, new_element("img", src=written, alt=element.text.strip()))
        elif (url := self._fetcher.resolve(page.base, written)) and written:
            address = self._fetcher.address_of(url)
            link = new_element("a", element.attr("title") or written, **{"href": address} if address else {})
            _replace(element, new_element("span", f"[{element.tag}: ", link, "]"))
        else:
            element.extract()


def _replace(element: Element, new: Element) -> None:
    if anchor := element.attr("id"):
        new.attrs["id"] = anchor
    element.replace_with(new)


def _source_of(image: Element) -> str:
    """Returns an image's address. A page that loads its images lazily keeps that in `data-src`."""
    candidates = [span.url for span in scanning.srcset(image.attr("srcset") or "")]
    return (image.attr("data-src") or image.attr("src") or next(iter(candidates), "")).strip(scanning.SPACE)


def _as_image(drawing: Element) -> None:
    """Turns an `<svg>` into an `<img>`, where it cannot run or load anything, and its ids are its own."""
    is_simple = not drawing.select_one("text") and len(drawing.select(_SHAPES)) <= _ICON_SHAPES
    is_large = drawing.closest("figure") or (_width(drawing) or 0) > _ICON_PIXELS
    title = drawing.select_one("title")
    if drawing.attr("aria-hidden") == "true" or (is_simple and not is_large):  # an icon
        _replace(drawing, new_element("span", title.text if title else ""))
        return
    source = drawing.remove("script").serialize(Html(xml=True)).encode()
    size = {"width": str(width)} if (width := _width(drawing)) else {}
    description = title.text if title else drawing.attr("aria-label") or ""
    _replace(drawing, new_element("img", src=_data_url(SVG, source), alt=description, **size))


def _width(drawing: Element) -> int | None:
    """Returns the width in pixels. An icon's own units are often many, so they count only if it stretches."""
    width = drawing.attr("width") or ""
    if width.endswith("%") or (not width and drawing.select_one("text")):
        width = "".join((drawing.attr("viewBox") or "").replace(",", " ").split()[2:3])
    length = _LENGTH.fullmatch(width)
    return int(float(length[1]) * _PIXELS[length[2]]) if length else None


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
