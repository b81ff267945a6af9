"""Another site's page, reduced to markup that cannot run, load anything, or restyle what is around it."""

from collections.abc import Collection, Sequence
from html import escape
from typing import NamedTuple

import nh3
from turbohtml import Document, Element, Namespace

from lrn_core.addresses.paths import without_fragment
from lrn_core.addresses.urls import NOWHERE, join
from lrn_core.html.content import COPYING
from lrn_core.html.labels import clear_permalinks
from lrn_core.html.page import SANITISED, base_url, title_of
from lrn_core.html.parsing import decode_text, new_element, parse
from lrn_core.html.reading import LABEL, as_read
from lrn_core.media import HTML_TYPES

_MATH = {
    *("math", "semantics", "merror", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover", "mpadded"),
    *("mphantom", "mprescripts", "mroot", "mrow", "ms", "mspace", "msqrt", "mstyle", "msub", "msubsup"),
    *("msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover"),
}
_TAGS = (set(nh3.ALLOWED_TAGS) - {"map", "area"}) | {"address", "section", "tfoot"} | _MATH
_ATTRIBUTES = {
    "*": {"id", "lang", "dir", "title"},
    "a": {"href", "name"},
    "img": {"src", "alt", "width"},
    "math": {"display"},
    "ol": {"start", "type"},
    "li": {"value"},
    "details": {"open"},
    **{cell: {"colspan", "rowspan"} for cell in ("td", "th")},
}
_BLOCKS = ("body", "main", "form", "fieldset", "menu", "dir")


class Inert(NamedTuple):
    title: str
    language: str
    direction: str
    markup: str
    ids: Sequence[str] = ()


def make_inert(data: bytes, media_type: str, charset: str | None, url: str) -> Inert:
    """Returns a page or a text file as sanitised HTML, with absolute links and no image files."""
    if media_type not in HTML_TYPES:
        return Inert("", "", "auto", f"<pre>{escape(decode_text(data, charset))}</pre>")
    document = parse(data, charset)
    title, root = title_of(document), document.select_one("html")
    assert root
    as_read(root)
    _make_absolute(document, url)
    COPYING.visible(document)
    clear_permalinks(root)
    for image in root.select('img:not([src^="data:image/"])'):
        description = image.attr("alt")  # an empty one says that the picture is a decoration
        image.tag = "i"
        image.text = "[image]" if description is None else description.strip() and f"[{description.strip()}]"
    ids = _with_plain_ids(root)
    return Inert(title, root.attr("lang") or "", root.attr("dir") or "auto", sanitised(root, [LABEL]), ids)


def _with_plain_ids(root: Element) -> list[str]:
    """Returns the page's ids. Those that a code host's scripts would supply are added first."""
    ids = {id_: one for one in root.select("[id], a[name]") if (id_ := one.attr("id") or one.attr("name"))}
    plain = {id_.removeprefix(SANITISED): one for id_, one in ids.items()}
    for id_ in plain.keys() - ids.keys():
        plain[id_].insert_before(new_element("span", id=id_))
    return list(plain)


def sanitised(root: Element, classes: Collection[str], schemes: Collection[str] = ()) -> str:
    """Returns the safe HTML within `root`. An unknown element is renamed, so that its id survives."""
    for element in root.select(f"[id], math *, {', '.join(_BLOCKS)}"):
        if element.tag not in _TAGS:
            is_math = element.namespace is Namespace.MATHML
            element.tag = "mrow" if is_math else "div" if element.tag in _BLOCKS else "span"
    for element in root.select("[class]"):
        if set((element.attr("class") or "").split()).isdisjoint(classes):
            del element.attrs["class"]
    for link in root.select("a[href]"):
        if (join(NOWHERE, link.attr("href") or "") or "").startswith("data:"):  # which is for images alone
            del link.attrs["href"]
    return nh3.clean(
        root.inner_html,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        allowed_classes={tag: set(classes) for tag in _TAGS},
        url_schemes={"http", "https", "mailto", "data", *schemes},
    )


def _make_absolute(document: Document, url: str) -> None:
    """Makes links absolute, but for those within the page itself."""
    base = base_url(document, url)

    def absolute(link: str) -> str:
        joined = join(base, link) or ""
        address, mark, fragment = joined.partition("#")
        return mark + fragment if mark and address == without_fragment(url) else joined

    document.remove("base").rewrite_links(absolute)
