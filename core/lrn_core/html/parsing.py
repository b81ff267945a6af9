"""Bytes to a document, as a browser would."""

import re

import turbohtml
import webencodings
from turbohtml import Document

_XHTML = b"http://www.w3.org/1999/xhtml"
_SELF_CLOSED = re.compile(rb"<(script|iframe|style|title|textarea)(?=(?:\s[^<>]*)?/>)")
_VOID_TAGS = {len(tag): b"<" + tag for tag in (b"input", b"source", b"basefont")}


def as_html(data: bytes) -> bytes:
    """In XHTML, `<script/>` ends at once; an HTML parser would take the rest of the page for its text.

    So it gets the name of a void element, of the same length, which keeps every offset.
    """
    return _SELF_CLOSED.sub(lambda tag: _VOID_TAGS[len(tag[1])], data) if _XHTML in data[:2048] else data


def parse(data: bytes, charset: str | None = None) -> Document:
    """`charset` is the one that the server declared, if any."""
    try:
        return turbohtml.parse(
            as_html(data), encoding=charset, detect_encoding=True, allow_declarative_shadow_roots=False
        )
    except LookupError:  # browsers ignore a label that they do not know
        return parse(data)


def decode_text(data: bytes, charset: str | None) -> str:
    """Of a file that is no page, in the encoding that a browser would take it to have."""
    text: str = webencodings.decode(data, parse(data.replace(b"<", b" "), charset).encoding or "utf-8")[0]
    return text


def is_text(data: bytes, charset: str | None = None) -> bool:
    start = data[:1024]
    return not start.startswith(b"%PDF-") and (b"\0" not in start or "\0" not in decode_text(start, charset))


def charset_of(data: bytes, is_html: bool) -> str:
    """The charset to declare for a text file. ASCII that declares nothing is UTF-8 too."""
    document = parse(data if is_html else data.replace(b"<", b" "))  # only a page's <meta> counts
    is_plain_ascii = data.isascii() and b"\x1b" not in data and document.encoding_confidence != "certain"
    return "utf-8" if is_plain_ascii else (document.encoding or "utf-8").lower()
