"""Bytes to a document, as a browser would."""

import turbohtml
from turbohtml import Document


def parse(data: bytes, charset: str | None = None) -> Document:
    """`charset` is the one that the server declared, if any."""
    try:
        return turbohtml.parse(
            data, encoding=charset, detect_encoding=True, allow_declarative_shadow_roots=False
        )
    except LookupError:  # browsers ignore a label that they do not know
        return parse(data)


def charset_of(data: bytes, is_html: bool) -> str:
    """The charset to declare for a text file. ASCII that declares nothing is UTF-8 too."""
    document = parse(data if is_html else data.replace(b"<", b" "))  # only a page's <meta> counts
    is_plain_ascii = data.isascii() and b"\x1b" not in data and document.encoding_confidence != "certain"
    return "utf-8" if is_plain_ascii else (document.encoding or "utf-8").lower()
