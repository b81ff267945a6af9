"""Putting a page's images into the book itself, and links in place of its films and frames."""

from collections.abc import Callable
from functools import cache

import filetype
from turbohtml import Element

from lrn_core import limits
from lrn_core.addresses.paths import without_fragment
from lrn_core.html.parsing import new_element
from lrn_core.html.reading.editing import replace
from lrn_core.html.reading.pictures import data_url
from lrn_core.media import SVG
from lrn_robot.book.parsed import ParsedPage
from lrn_robot.book.sources import Fetcher, UnavailableError

_MEDIA = "video, audio, iframe, embed, object"
_NO_ADDRESS = "it has no usable address"

#: Takes an image, its address and what is wrong with it, and returns the note that takes its place.
OnMissing = Callable[[Element, str, str], Element]


class ImageEmbedder:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._embedded_bytes = 0
        self._address = cache(self._as_data)

    def embed(self, page: ParsedPage, on_missing: OnMissing) -> None:
        """Replaces a page's media and images with what the book itself can hold."""
        for element in page.body.select(_MEDIA):
            self._replace_media(element, page)
        for image in page.body.select("img"):
            written = image.attr("src") or ""
            if written.lower().startswith("data:image/"):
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
                replace(image, on_missing(image, written, str(address)))

    def _as_data(self, url: str) -> str | UnavailableError:
        try:
            resource = self._fetcher.image(url)
        except UnavailableError as error:
            return error
        kind = filetype.image_match(resource.data)
        if kind is None and not (resource.media_type == SVG and b"<svg" in resource.data):
            return UnavailableError("it is not an image")
        return data_url(kind.mime if kind else SVG, resource.data)

    def _replace_media(self, element: Element, page: ParsedPage) -> None:
        inner = element.select_one("source[src]")
        written = element.attr("src") or element.attr("data") or (inner.attr("src") if inner else "") or ""
        if (element.attr("type") or "").startswith("image/") or written.lower().endswith(".svg"):
            replace(element, new_element("img", src=written, alt=element.text.strip()))
        elif (url := self._fetcher.resolve(page.base, written)) and written:
            address = self._fetcher.address_of(url)
            link = new_element("a", element.attr("title") or written, **{"href": address} if address else {})
            replace(element, new_element("span", f"[{element.tag}: ", link, "]"))
        else:
            element.extract()
