"""New bytes for a page or style sheet whose links are to change."""

from collections.abc import Mapping
from urllib.parse import unquote

from lrn_core.addresses.urls import join
from lrn_core.errors import LrnError
from lrn_core.html.relinking import relink_page, relink_style
from lrn_robot.site.documents import XML_CHARSET, Document, Form, read_document


def mended(document: Document, data: bytes, changes: Mapping[str, str], base: str | None = None) -> bytes:
    """The result is read again, so that a link which cannot be edited stops the work instead of breaking."""
    if document.form is Form.STYLE:
        result = relink_style(data, changes)
    else:
        result = relink_page(data, changes, base, XML_CHARSET if document.form is Form.DRAWING else None)
    after = read_document(document.name, document.url, document.form, result)
    if len(after.links) != len(document.links):
        raise LrnError("it changed while it was being read", "Try again.", file=document.name)
    for link, new in zip(document.links, after.links, strict=True):
        wanted = changes.get(link.url, link.url)
        if new.url != wanted and _decoded(document, new.url) != _decoded(document, wanted):
            cause = (
                f"the link {link.url} cannot be edited where it stands (within `srcdoc`, or in a stray tag)"
            )
            raise LrnError(cause, "Rewrite that markup first.", file=document.name, line=link.line)
    return result


def _decoded(document: Document, link: str) -> str:
    return unquote(join(document.url, link) or link)
