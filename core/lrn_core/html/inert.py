"""Another site's page, reduced to text that can neither run, load anything, nor restyle what is around it."""

from collections.abc import Collection
from html import escape
from typing import NamedTuple

import nh3
from turbohtml import Document, Element, Namespace

from lrn_core.addresses.paths import without_fragment
from lrn_core.addresses.urls import join
from lrn_core.html.content import COPYING
from lrn_core.html.labels import clear_permalinks
from lrn_core.html.page import base_url, title_of
from lrn_core.html.parsing import decode_text, parse
from lrn_core.media import HTML_TYPES

_MATH = {
    *("math", "semantics", "merror", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover", "mpadded"),
    *("mphantom", "mprescripts", "mroot", "mrow", "ms", "mspace", "msqrt", "mstyle", "msub", "msubsup"),
    *("msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover"),
}
_TAGS = (set(nh3.ALLOWED_TAGS) - {"img", "map", "area"}) | {"address", "section", "tfoot"} | _MATH
_ATTRIBUTES = {
    "*": {"id", "lang", "dir", "title"},
    "a": {"href", "name"},
    "img": {"src", "alt", "width"},
    "math": {"display"},
    "ol": {"start", "type"},
    "details": {"open"},
    **{cell: {"colspan", "rowspan"} for cell in ("td", "th")},
}
_BLOCKS = ("body", "main", "form", "fieldset", "menu", "dir")


class Inert(NamedTuple):
    title: str
    language: str
    direction: str
    markup: str


def make_inert(data: bytes, media_type: str, charset: str | None, url: str) -> Inert:
    """Returns a page or a text file as sanitised HTML, with absolute links and no images."""
    if media_type not in HTML_TYPES:
        return Inert("", "", "auto", f"<pre>{escape(decode_text(data, charset))}</pre>")
    document = parse(data, charset)
    title, root = title_of(document), document.select_one("html")
    assert root
    _make_absolute(document, url)
    COPYING.visible(document)
    clear_permalinks(root)
    for image in root.select("img"):
        description = (image.attr("alt") or "").strip()
        image.tag = "i"
        image.text = f"[{description}]" if description else ""
    return Inert(title, root.attr("lang") or "", root.attr("dir") or "auto", sanitised(root))


def sanitised(
    root: Element, classes: Collection[str] = (), with_images: bool = False, schemes: Collection[str] = ()
) -> str:
    """Returns the safe HTML within `root`. An unknown element is renamed, so that its id survives."""
    for element in root.select(f"[id], math *, {', '.join(_BLOCKS)}"):
        if element.tag not in _TAGS and element.tag != "img":
            is_math = element.namespace is Namespace.MATHML
            element.tag = "mrow" if is_math else "div" if element.tag in _BLOCKS else "span"
    tags = _TAGS | {"img"} if with_images else _TAGS
    return nh3.clean(
        root.inner_html,
        tags=tags,
        attributes=_ATTRIBUTES,
        allowed_classes={tag: set(classes) for tag in tags} if classes else None,
        url_schemes={"http", "https", "mailto", *(["data"] if with_images else []), *schemes},
    )


def _make_absolute(document: Document, url: str) -> None:
    """Makes links absolute, but for those within the page itself."""
    base = base_url(document, url)

    def absolute(link: str) -> str:
        joined = join(base, link) or ""
        address, mark, fragment = joined.partition("#")
        return mark + fragment if mark and address == without_fragment(url) else joined

    document.remove("base").rewrite_links(absolute)
