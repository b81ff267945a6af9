"""Turning bytes into a document as a browser would, within limits, and making new elements."""

import re

import turbohtml
import webencodings
from turbohtml import Document, Element, Node, Text

from lrn_core import limits

_XHTML = b"http://www.w3.org/1999/xhtml"
_SELF_CLOSED = re.compile(rb"<(script|iframe|style|title|textarea)(?=(?:\s[^<>]*)?/>)")
_VOID_TAGS = {len(tag): b"<" + tag for tag in (b"input", b"source", b"basefont")}
_TAG = re.compile(rb"<(/?)([a-zA-Z][a-zA-Z0-9]*)")
_FORMATTING = b"b big code em font i nobr s small strike strong tt u".split()
_MOST_REOPENED = 16  # by our parser, which copies unclosed formatting into each later block


def as_html(data: bytes) -> bytes:
    """Returns XHTML in a form that an HTML parser reads alike.

    In XHTML, `<script/>` ends at once; an HTML parser would take the rest of the page for its text.

    So it gets the name of a void element, of the same length, which keeps every offset.
    """
    return _SELF_CLOSED.sub(lambda tag: _VOID_TAGS[len(tag[1])], data) if _XHTML in data[:2048] else data


def parse(data: bytes, charset: str | None = None) -> Document:
    """Parses a page. `charset` is the one that the server declared, if any."""
    try:
        return turbohtml.parse(
            as_html(data), encoding=charset, detect_encoding=True, allow_declarative_shadow_roots=False
        )
    except LookupError:  # browsers ignore a label that they do not know
        return parse(data)


def decode_text(data: bytes, charset: str | None) -> str:
    """Decodes a file that is no page, in the encoding that a browser would take it to have."""
    text, _ = webencodings.decode(data, webencodings.lookup(charset or "") or charset_of(data, is_html=False))
    return str(text)


def is_text(data: bytes, charset: str | None = None) -> bool:
    start = data[:1024]
    return not start.startswith(b"%PDF-") and (b"\0" not in start or "\0" not in decode_text(start, charset))


def charset_of(data: bytes, is_html: bool) -> str:
    """Returns the charset to declare for a file. Only a page's `<meta>` counts, and ASCII is UTF-8 too."""
    document = parse(data)
    is_declared = is_html and document.encoding_confidence == "certain"
    is_utf_8 = b"\x1b" not in data and data.decode(errors="ignore").encode() == data
    return "utf-8" if is_utf_8 and not is_declared else (document.encoding or "utf-8").lower()


def parseable_length(data: bytes) -> int:
    """Returns how many bytes of a page can be parsed within the limit on elements."""
    if data.count(b"<") * (1 + _MOST_REOPENED) <= limits.FETCHED_ELEMENTS:
        return len(data)
    unclosed = dict.fromkeys(_FORMATTING, 0)
    elements = copies = 0
    for tag in _TAG.finditer(data):
        is_end, name = tag[1], tag[2].lower()
        if not is_end:
            elements += 1 + min(copies, _MOST_REOPENED)
            if elements > limits.FETCHED_ELEMENTS:
                return tag.start()
        if name in unclosed and (unclosed[name] or not is_end):
            change = -1 if is_end else 1
            unclosed[name] += change
            copies += change
    return len(data)


def new_element(tag: str, *children: Node | str, **attributes: str) -> Element:
    nodes = [Text(child) if isinstance(child, str) else child for child in children]
    return Element(tag, {name.rstrip("_"): value for name, value in attributes.items()}, nodes)
