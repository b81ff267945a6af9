"""Each picture once, as an `<img>` with a `src`."""

import base64
import re

from turbohtml import Element, Html

from lrn_core.html import scanning
from lrn_core.html.content import ANY_HEADING
from lrn_core.html.parsing import new_element
from lrn_core.html.reading.editing import element_after, element_before, remove, replace
from lrn_core.media import SVG

_FOR_DARK_THEMES = (
    '.only-dark, img[src$="#only-dark"], img[src$="#gh-dark-mode-only"], [class*="themedComponent--dark"]'
)
_COUNTERS = 'img[width="1"][height="1"], iframe'
_CONTROLS = f'button, label[for], summary, :is({ANY_HEADING}) a[href^="#"], a[title]:not(p *, li *)'
_UNSEEN = ".sr-only, .visually-hidden, title"
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original")
_LAZY_SETS = ("data-srcset", "data-lazy-srcset")

_SHAPES = "path, circle, rect, line, polygon, polyline, ellipse, image, use"
_SHOWN = f":is({_SHAPES}, text, foreignObject):not(:is(defs, symbol) *)"
_ICON_SHAPES = 3
_ICON_PIXELS = 16
_LARGEST_ICON = 48
_PIXELS = {"": 1, "px": 1, "pt": 96 / 72, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96, "em": 16, "ex": 8}
_LENGTH = re.compile(rf"(\d{{0,8}}\.?\d+)({'|'.join(_PIXELS)})", re.ASCII)
_REFERENCE = re.compile(r"""(href="#|url\((?:&quot;|')?#)([^"')&]+)""")
_ID_OR_REFERENCE = re.compile(r"""(\sid="|#)([\w:.-]*\w)""")
_MOST_BORROWED = 1_000_000  # characters, for one drawing
_MOST_BORROWED_BY_PAGE = 64 * _MOST_BORROWED


def plain_pictures(root: Element) -> None:
    for twin in root.select(_FOR_DARK_THEMES):
        remove(twin)
    for fallback in root.select("noscript:not(head *)"):
        _use_fallback(fallback)
    for image in root.select("img"):
        if source := _source_of(image):
            image.attrs["src"] = source
    drawings = root.select("svg:not(svg *)")
    shared = _SharedParts(drawings)
    images = [_as_image(drawing, shared) for drawing in drawings]
    for drawing, image in zip(drawings, images, strict=True):
        replace(drawing, image)


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _use_fallback(fallback: Element) -> None:
    """Puts what a `<noscript>` holds in its place. If that is a picture, it also stands for the lazy one."""
    if fallback.remove(_COUNTERS).select_one("img"):
        neighbours = filter(None, (element_before(fallback), element_after(fallback)))
        images = (image for one in neighbours for image in (one, *one.select("picture > img")[:1]))
        lazy = (one for one in images if any(map(one.attr, (*_LAZY_SOURCES, *_LAZY_SETS))) or _is_blank(one))
        if twin := next(lazy, None):
            remove(twin)
    elif "javascript" in fallback.text.lower():
        fallback.clear()  # it only asks for that
    fallback.tag = "span"


def _is_blank(image: Element) -> bool:
    return image.tag == "img" and (image.attr("src") or "data:").startswith("data:")


def _source_of(image: Element) -> str:
    """Returns an image's address. A page that loads its images lazily has a placeholder in `src`."""

    def first_of(name: str, element: Element = image) -> str:
        return next((span.url for span in scanning.srcset(element.attr(name) or "")), "")

    picture = image.parent if isinstance(image.parent, Element) and image.parent.tag == "picture" else None
    others = [first_of("srcset", source) for source in picture.select("source")] if picture else []
    lazy = [*map(image.attr, _LAZY_SOURCES), *map(first_of, _LAZY_SETS)]
    return next(filter(None, [*lazy, image.attr("src"), first_of("srcset"), *others]), "").strip(
        scanning.SPACE
    )


class _SharedParts:
    """The parts of a page's drawings by their ids, since one may use another's: a glyph, or an icon."""

    def __init__(self, drawings: list[Element]) -> None:
        self._parts = {part.attr("id"): part for drawing in drawings for part in drawing.select("[id]")}
        self._room = _MOST_BORROWED_BY_PAGE

    def needed_by(self, drawing: Element, source: str) -> str:
        known, borrowed, waiting = {part.attr("id") for part in drawing.select("[id]")}, "", [source]
        while waiting and len(borrowed) < min(_MOST_BORROWED, self._room):
            for _, id_ in _REFERENCE.findall(waiting.pop()):
                if id_ not in known and id_ in self._parts:
                    known.add(id_)
                    waiting.append(self._parts[id_].serialize(Html(xml=True)))
                    borrowed += waiting[-1]
        self._room -= len(borrowed)
        return borrowed


def _as_image(drawing: Element, shared: _SharedParts) -> Element:
    """Returns an `<svg>` as an `<img>`, where it cannot run or load anything, and its ids are its own."""
    title = drawing.select_one("title")
    description = title.text if title else drawing.attr("aria-label") or ""
    if not drawing.select_one(_SHOWN) or _is_decoration(drawing):
        return new_element("span")
    source = drawing.remove("script").serialize(Html(xml=True))
    if borrowed := shared.needed_by(drawing, source):
        source = f"{source.removesuffix('</svg>')}<defs>{borrowed}</defs></svg>"
    size = {"width": str(width)} if (width := _width(drawing)) else {}
    return new_element("img", src=data_url(SVG, _renumbered(source).encode()), alt=description, **size)


def _is_decoration(drawing: Element) -> bool:
    """Says whether it is an icon on a control, or is marked as saying nothing. One alone in a cell does."""
    if (cell := drawing.closest("td, th")) and not drawing.closest("a, button"):
        return (
            drawing.attr("aria-hidden") == "true" and bool(cell.text.strip()) and not cell.select_one(_UNSEEN)
        )
    is_icon = (_width(drawing) or _LARGEST_ICON + 1) <= _LARGEST_ICON
    if drawing.attr("aria-hidden") == "true":
        return is_icon
    control = drawing.closest(_CONTROLS)
    return is_icon and control is not None and not (control.tag == "label" and control.text.strip())


def _width(drawing: Element) -> int | None:
    """Returns the width in pixels. An icon's own units are often many, so only a larger drawing's count."""
    width = drawing.attr("width") or ""
    if not _LENGTH.fullmatch(width):
        is_simple = (
            not drawing.select_one("text, foreignObject") and len(drawing.select(_SHAPES)) <= _ICON_SHAPES
        )
        if is_simple and not width and not drawing.closest("figure"):
            return _ICON_PIXELS
        width = "".join((drawing.attr("viewBox") or "").replace(",", " ").split()[2:3])
    length = _LENGTH.fullmatch(width)
    return int(float(length[1]) * _PIXELS[length[2]]) if length else None


def _renumbered(source: str) -> str:
    """Returns a drawing with ids that do not depend on the rest of its page, for a diff to compare."""
    ids = {id_: f"n{number}" for number, id_ in enumerate(re.findall(r'\sid="([\w:.-]*\w)"', source))}
    return (
        _ID_OR_REFERENCE.sub(lambda found: found[1] + ids.get(found[2], found[2]), source) if ids else source
    )
