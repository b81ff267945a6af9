"""Bytes to a document, as a browser would."""

import turbohtml
from turbohtml import Document


def parse(data: bytes, charset: str | None = None) -> Document:
    """`charset` is the one that the server declared, if any."""
    try:
        return turbohtml.parse(data, encoding=charset, detect_encoding=True)
    except LookupError:  # browsers ignore a label that they do not know
        return parse(data)
