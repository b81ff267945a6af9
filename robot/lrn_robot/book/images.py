"""Putting a page's pictures into the book itself."""

import base64
import re
from collections.abc import Callable
from functools import cache

import filetype
from turbohtml import Element, Html

from lrn_core import limits
from lrn_core.html import scanning
from lrn_core.html.parsing import new_element
from lrn_core.media import SVG
from lrn_robot.book.pages import Leaf
from lrn_robot.book.sources import Shelf, UnavailableError

_PLAYED = "video, audio, iframe, embed, object"
_SHAPES = "path, circle, rect, line, polygon, polyline, ellipse, image"
_ICON_SHAPES = 3
_PIXELS = {"": 1, "px": 1, "pt": 96 / 72, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96}
_LENGTH = re.compile(rf"(\d{{1,8}}(?:\.\d+)?)({'|'.join(_PIXELS)})", re.ASCII)
_ICON_PIXELS = 48

#: Told of an element, its link and what is wrong, it gives the note that takes its place.
Complain = Callable[[Element, str, str], Element]


class Illustrator:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._embedded_bytes = 0
        self._address = cache(self._as_data)

    def illustrate(self, leaf: Leaf, complain: Complain) -> None:
        for drawing in leaf.body.select("svg:not(svg *)"):
            _as_image(drawing)
        for element in leaf.body.select(_PLAYED):
            self._stand_in_for(element, leaf)
        for image in leaf.body.select("img"):
            written = _source_of(image)
            if written.lower().startswith("data:image/"):
                image.attrs["src"] = written
                continue
            url = self._shelf.resolve(leaf.base, written) if written else None
            address = (
                self._address(url.partition("#")[0]) if url else UnavailableError("it has no usable address")
            )
            self._embedded_bytes += len(address) if isinstance(address, str) else 0
            if self._embedded_bytes > limits.BOOK_IMAGE_BYTES:
                address = UnavailableError(
                    f"a book's are limited to {limits.BOOK_IMAGE_BYTES // limits.MEGABYTE} MB"
                )
            if isinstance(address, str):
                image.attrs["src"] = address
            else:
                _replace(image, complain(image, written, str(address)))

    def _as_data(self, url: str) -> str | UnavailableError:
        try:
            found = self._shelf.image(url)
        except UnavailableError as error:
            return error
        kind = filetype.image_match(found.data)
        if kind is None and not (found.media_type == SVG and b"<svg" in found.data):
            return UnavailableError("it is not an image")
        return _data_url(kind.mime if kind else SVG, found.data)

    def _stand_in_for(self, element: Element, leaf: Leaf) -> None:
        inner = element.select_one("source[src]")
        written = element.attr("src") or element.attr("data") or (inner.attr("src") if inner else "") or ""
        if (element.attr("type") or "").startswith("image/") or written.lower().endswith(".svg"):
            image = new_element("img", src=written, alt=element.text.strip())
            _replace(element, image)
        elif (url := self._shelf.resolve(leaf.base, written)) and written:
            address = self._shelf.address_of(url)
            link = new_element("a", element.attr("title") or written, **{"href": address} if address else {})
            _replace(element, new_element("span", f"[{element.tag}: ", link, "]"))
        else:
            element.extract()


def _replace(element: Element, new: Element) -> None:
    if anchor := element.attr("id"):
        new.attrs["id"] = anchor
    element.replace_with(new)


def _source_of(image: Element) -> str:
    """A page that loads its images late keeps their addresses aside."""
    candidates = [span.url for span in scanning.srcset(image.attr("srcset") or "")]
    return (image.attr("data-src") or image.attr("src") or next(iter(candidates), "")).strip(scanning.SPACE)


def _as_image(drawing: Element) -> None:
    """In an `<img>`, a drawing can neither run nor load anything, and its ids are its own."""
    is_icon = drawing.attr("aria-hidden") == "true" or (
        not drawing.select_one("text")
        and len(drawing.select(_SHAPES)) <= _ICON_SHAPES
        and not _is_large(drawing)
    )
    title = drawing.select_one("title")
    if is_icon:
        _replace(drawing, new_element("span", title.text if title else ""))
        return
    source = drawing.remove("script").serialize(Html(xml=True)).encode()
    size = {"width": str(width)} if (width := _width(drawing)) else {}
    description = title.text if title else drawing.attr("aria-label") or ""
    _replace(drawing, new_element("img", src=_data_url(SVG, source), alt=description, **size))


def _is_large(drawing: Element) -> bool:
    return bool(drawing.closest("figure")) or (_width(drawing) or 0) > _ICON_PIXELS


def _width(drawing: Element) -> int | None:
    """In pixels. An icon's own units are often many, so they count only where it is told to stretch."""
    width = drawing.attr("width") or ""
    if width.endswith("%") or (not width and drawing.select_one("text")):
        width = "".join((drawing.attr("viewBox") or "").replace(",", " ").split()[2:3])
    length = _LENGTH.fullmatch(width)
    return int(float(length[1]) * _PIXELS[length[2]]) if length else None


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
