"""Another site's page, reduced to text that can neither run, load anything, nor restyle what is around it."""

from typing import NamedTuple

import ada_url
import nh3
from turbohtml import Document, Element

from lrn_core.html.page import title_of
from lrn_core.html.parsing import parse

_UNSEEN = "script, style, template, svg, iframe, object, select, textarea, button, dialog, noembed, noframes"
_SURROUNDINGS = 'nav, search, [role~="navigation"], [role~="search"], [hidden]:not([hidden="until-found"])'
_MATH = {"math", "mfrac", "mi", "mn", "mo", "mroot", "mrow", "msqrt", "msub", "msubsup", "msup", "mtext"}
_TAGS = (set(nh3.ALLOWED_TAGS) - {"img", "map", "area"}) | {"address", "section", "tfoot"} | _MATH
_ATTRIBUTES = {
    "*": {"id", "lang", "dir", "title"},
    "a": {"href", "name"},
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


def make_inert(data: bytes, charset: str | None, url: str) -> Inert:
    document = parse(data, charset)
    title, root = title_of(document), document.select_one("html")
    assert root
    make_absolute(document, url)
    document.remove(f"head, {_UNSEEN}, {_SURROUNDINGS}, annotation")
    for element in list(root.iter_elements()):
        _keep_what_it_says(element)
    markup = nh3.clean(
        root.inner_html, tags=_TAGS, attributes=_ATTRIBUTES, url_schemes={"http", "https", "mailto"}
    )
    return Inert(title, root.attr("lang") or "", root.attr("dir") or "auto", markup)


def make_absolute(document: Document, url: str) -> None:
    """But for links within the page itself, which stay there."""
    element = document.select_one("base[href]")
    base = _joined(url, element.attr("href") or "") or url if element else url

    def absolute(link: str) -> str:
        joined = _joined(base, link)
        address, mark, fragment = joined.partition("#")
        return mark + fragment if mark and address == url.partition("#")[0] else joined

    document.remove("base").rewrite_links(absolute)


def _joined(base: str, link: str) -> str:
    try:
        return ada_url.join_url(base, link)
    except ValueError:
        return ""


def _keep_what_it_says(element: Element) -> None:
    """The sanitiser would drop an unknown element's id with it, and an image's description."""
    if element.tag == "img":
        description = (element.attr("alt") or "").strip()
        element.tag = "i"
        element.text = f"[{description}]" if description else ""
    elif element.tag not in _TAGS:
        element.tag = "div" if element.tag in _BLOCKS else "span"
