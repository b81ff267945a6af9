"""One side of a comparison."""

import mimetypes
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import NamedTuple

from turbohtml import Document, Element

from lrn_core.addresses import is_page
from lrn_core.errors import LrnError
from lrn_core.html.inert import UNSEEN
from lrn_core.html.labels import silence_permalinks
from lrn_core.html.landmarks import FURNITURE, SHOWN_MAIN
from lrn_core.html.parsing import decode_text, is_text, parse
from lrn_core.media import BINARY, HTML, HTML_TYPES, TEXT, is_textual
from lrn_robot.traversal.folder import read_within_limit
from lrn_robot.traversal.site import Unread

_TYPES = mimetypes.MimeTypes()  # not the machine's, which may have a type for `.bak`
_EMBEDDED = "iframe[src], frame[src], embed[src], video, audio, object[data]"


class Snapshot(NamedTuple):
    label: str
    url: str  # that its links count from
    data: bytes
    media_type: str = HTML
    charset: str | None = None

    @property
    def is_binary(self) -> bool:
        return not is_textual(self.media_type)


#: Takes a link's full URL, and gives what it must share with another to count as the same.
Meaning = Callable[[str], str]


def of_file(file: Path, label: str) -> Snapshot:
    data = read_within_limit(file)
    if isinstance(data, Unread):
        raise LrnError(data.reason, file=file)
    has_no_type = _TYPES.guess_type(file.name)[0] is None
    is_markup = is_page(file.name) or (has_no_type and data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"<")
    media_type = HTML if is_markup else TEXT if is_text(data) else BINARY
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
    return (root.select_one(SHOWN_MAIN) or root).remove(FURNITURE) if content_only else root
