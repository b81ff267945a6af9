"""One side of a comparison."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import NamedTuple

from turbohtml import Document, Element

from lrn_core import limits
from lrn_core.addresses import is_page
from lrn_core.errors import LrnError
from lrn_core.html.inert import UNSEEN
from lrn_core.html.labels import silence_permalinks
from lrn_core.html.landmarks import FURNITURE, MAIN
from lrn_core.html.parsing import decode_text, parse
from lrn_core.media import HTML, HTML_TYPES, TEXT

_EMBEDDED = "iframe[src], frame[src], embed[src], video, audio, object[data]"
_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Snapshot(NamedTuple):
    label: str
    url: str  # that its links count from
    data: bytes
    media_type: str = HTML
    charset: str | None = None

    @property
    def is_binary(self) -> bool:
        return not self.media_type.startswith("text/") and not self.media_type.endswith(
            ("json", "xml", "script")
        )


#: Takes a link's full URL, and gives what it must share with another to count as the same.
Meaning = Callable[[str], str]


def of_file(file: Path, label: str) -> Snapshot:
    if file.stat().st_size > limits.PAGE_BYTES:
        raise LrnError(f"it is over the limit of {limits.PAGE_BYTES // limits.MEGABYTE} MB", file=file)
    data = file.read_bytes()
    start = data[:1024]
    is_binary = start.startswith(b"%PDF-") or (b"\0" in start and not start.startswith(_BYTE_ORDER_MARKS))
    is_markup = is_page(file.name) or start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    media_type = HTML if is_markup else "application/octet-stream" if is_binary else TEXT
    return Snapshot(label, file.absolute().as_uri(), data, media_type)


def as_document(snapshot: Snapshot) -> Document:
    if snapshot.media_type in HTML_TYPES:
        return parse(snapshot.data, snapshot.charset)
    text = escape(decode_text(snapshot.data, snapshot.charset))
    return parse(f"<pre>\n{text}</pre>".encode(), "utf-8")


def visible_part(document: Document, content_only: bool) -> Element:
    """What a reader sees, with embedded things as words, and with no `<ins>` or `<del>` but ours."""
    root = document.select_one("html")
    assert root
    for element in root.select(_EMBEDDED):
        source = element if element.attr("src") or element.attr("data") else element.select_one("source[src]")
        stand_in = Element("i")
        stand_in.text = f"[{element.tag}: {source.attr('src') or source.attr('data') if source else ''}]"
        element.replace_with(stand_in)
    root.remove(f"head, {UNSEEN}")
    for element in list(root.iter_elements(("ins", "del"))):
        element.tag = "u" if element.tag == "ins" else "s"
    silence_permalinks(root)
    for element in root.select('[class*="lrn-"], [id^="lrn-"]'):  # as when it is a diff itself
        element.attrs.update({"class": "", "id": ""})
    for details in root.iter_elements("details"):
        details.attrs["open"] = ""
    return (root.select_one(MAIN) or root).remove(FURNITURE) if content_only else root
