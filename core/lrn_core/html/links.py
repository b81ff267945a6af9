"""The links of a page or a style sheet, and what a browser does with each."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import lru_cache, partial
from typing import NamedTuple
from urllib.parse import unquote

import turbohtml
from turbohtml import Document, Element

from lrn_core.html import scanning
from lrn_core.html.scanning import SPACE, Scanner

ANCHORS = ("a", "area")
STYLE_TEXT = ""  # in place of an attribute: the text of a `<style>` or a style sheet

_LOGICAL_SCHEME = "lrn:"
_LOADING_RELS = {"stylesheet", "icon", "apple-touch-icon", "manifest", "preload", "modulepreload", "prefetch"}
_UNFETCHED_RELS = {"preconnect", "dns-prefetch", "pingback", "webmention", "profile"}
_SHARING_TAGS = ("og:image", "og:url", "twitter:image")
_INERT = "template:not([shadowrootmode]) *"


class Use(StrEnum):
    FOLLOWED = "followed"  # a reader goes there
    LOADED = "loaded"  # it is part of the page
    MENTIONED = "mentioned"  # no browser fetches it as it stands


class Link(NamedTuple):
    url: str  # as written
    tag: str
    line: int
    use: Use
    logical: str = ""  # `Games#Basketball`, if it links by name


#: Makes a link of all its fields, without a call in Python. A large page has thousands.
link_of_row: Callable[[tuple[str, str, int, Use, str]], Link] = partial(tuple.__new__, Link)


class Slot(NamedTuple):
    """Where an element may hold links."""

    attribute: str
    use: Use
    scan: Scanner = scanning.whole


_HREF, _SRC = Slot("href", Use.FOLLOWED), Slot("src", Use.LOADED)
_SRCSET = Slot("srcset", Use.LOADED, scanning.srcset)
_STYLE = Slot("style", Use.LOADED, scanning.css)
_ANCHOR = (_HREF, Slot("xlink:href", Use.FOLLOWED))
_SLOTS: dict[str, tuple[Slot, ...]] = {
    "a": _ANCHOR,
    "area": (_HREF,),
    "img": (_SRC, _SRCSET, Slot("longdesc", Use.MENTIONED)),
    "source": (_SRC, _SRCSET),
    "video": (_SRC, Slot("poster", Use.LOADED)),
    "script": (_SRC, Slot("href", Use.LOADED), Slot("xlink:href", Use.LOADED)),  # the last two in SVG
    "object": (Slot("data", Use.LOADED),),
    "style": (Slot(STYLE_TEXT, Use.LOADED, scanning.css),),
    "form": (Slot("action", Use.MENTIONED),),
    "button": (Slot("formaction", Use.MENTIONED),),
    **dict.fromkeys(["audio", "track", "embed", "frame", "iframe"], (_SRC,)),
    **dict.fromkeys(["use", "image", "feImage"], (Slot("href", Use.LOADED), Slot("xlink:href", Use.LOADED))),
    **dict.fromkeys(["blockquote", "q", "ins", "del"], (Slot("cite", Use.MENTIONED),)),
}
_TAGS = (*_SLOTS, "link", "meta", "input")
_STYLED = (
    r'[style*="url(" i], [style*="image-set(" i], [style*="\\"], '
    ":is(body, table, thead, tbody, tfoot, tr, td, th)[background]"
)
#: Selects every element that `link_holders` gives.
HOLDERS = ", ".join([*_TAGS, _STYLED])
_DECORATIONS = (_STYLE, Slot("background", Use.LOADED))


def slots_of(tag: str) -> tuple[Slot, ...]:
    """Returns where an element of a drawing may hold links."""
    return (*_SLOTS.get(tag, ()), _STYLE)


def read_links(document: Document | Element) -> list[Link]:
    """Returns a document's links. Most are plain anchors, and a check spends much of its time on those."""
    is_plain = document.select_one("template, iframe, [urn], [data-urn]") is None
    inert = set() if is_plain else set(document.select(_INERT))
    links: list[Link] = []
    followed, previous, last_url = Use.FOLLOWED, None, ""
    for element, slots in link_holders(document):
        url = element.attr("href") if slots is _ANCHOR and is_plain else None
        if url and url != last_url and url == url.strip(SPACE).strip() and url[3:4] != ":":  # no `lrn:`
            links.append(link_of_row((url, "a", element.source_line or 0, followed, "")))
        elif found := links_of(element, slots):
            is_repeated = found == links[-1:] and element != previous
            if is_repeated and previous is not None and element.position == previous.position:
                continue  # the parser repeats an unclosed `<a>` in each paragraph
            links += [link._replace(use=Use.MENTIONED) for link in found] if element in inert else found
        else:
            continue
        previous, last_url = element, links[-1].url
    return links if is_plain else [*links, *_links_in_frames(document)]


def _links_in_frames(document: Document | Element) -> Iterator[Link]:
    for frame in document.iter_elements("iframe"):
        if markup := frame.attr("srcdoc"):  # it takes this page's address for its own
            inner = read_links(turbohtml.parse(markup).remove("iframe"))
            yield from (link._replace(line=frame.source_line or 0) for link in inner)


def link_holders(document: Document | Element) -> Iterator[tuple[Element, tuple[Slot, ...]]]:
    """Yields each element that may hold links, with the slots to look in."""
    for element in document.iter_elements(_TAGS):
        tag = element.tag
        if tag == "a":
            yield element, _ANCHOR
        elif tag != "script" or element.attr("data-weblinker") is None:  # each export writes those anew
            yield element, _SLOTS.get(tag) or _slots_by_purpose(element)
    for element in document.select("[style], [background]"):  # which is quicker to search for
        if element.matches(_STYLED):
            yield element, _DECORATIONS


def links_of(element: Element, slots: tuple[Slot, ...]) -> list[Link]:
    """Returns an element's links in the order of its slots, less the empty ones."""
    tag, line = element.tag, element.source_line or 0
    if tag in ANCHORS and slots is not _DECORATIONS:
        url = (element.attr("href") or element.attr("xlink:href") or "").strip(SPACE)
        _, logical = logical_name(element, url)
        return [Link(url, tag, line, Use.FOLLOWED, logical)] if url or logical else []
    links = []
    for attribute, use, scan in slots:
        if attribute == STYLE_TEXT:
            links += style_links(element.text, line)
        elif value := element.attr(attribute):
            links += [Link(span.url, tag, line, use) for span in scan(value) if span.url]
    return links


def style_links(text: str, line: int = 1) -> list[Link]:
    """Returns the links in CSS that starts on `line`."""
    links, counted = [], 0
    for start, _, url in scanning.css(text):
        line += text.count("\n", counted, start)
        counted = start
        if url:
            links.append(Link(url, "style", line, Use.LOADED))
    return links


def decode_style(data: bytes, charset: str | None = None) -> tuple[str, str]:
    """Returns a style sheet's text, and the encoding that it had."""
    from tinycss2.bytes import decode_stylesheet_bytes

    text, encoding = decode_stylesheet_bytes(data, charset)
    return text, encoding.name


def read_style(data: bytes, charset: str | None = None) -> list[Link]:
    text, _ = decode_style(data, charset)
    return style_links(text.replace("\r\n", "\n").replace("\r", "\n"))


def logical_name(anchor: Element, href: str) -> tuple[str, str]:
    """Returns the attribute that holds a link's logical name, and that name, which may be empty."""
    if is_logical(href):
        return "href", unquote(href.strip()[len(_LOGICAL_SCHEME) :])
    for attribute in ("data-urn", "urn"):
        value = (anchor.attr(attribute) or "").strip()
        if value and not value.lower().startswith("urn:"):  # a real URN, such as an ISBN, is not ours
            return attribute, value
    return "href", ""


def is_logical(href: str) -> bool:
    return href.lstrip()[: len(_LOGICAL_SCHEME)].lower() == _LOGICAL_SCHEME


def _slots_by_purpose(element: Element) -> tuple[Slot, ...]:
    def word(attribute: str) -> str:
        return (element.attr(attribute) or "").strip().lower()

    if element.tag == "link":
        return _slots_of_link(word("rel"))
    if element.tag == "input":
        return (_SRC,) if word("type") == "image" else ()
    if word("http-equiv") == "refresh":
        return (Slot("content", Use.FOLLOWED, scanning.refresh),)
    return (Slot("content", Use.MENTIONED),) if (word("property") or word("name")) in _SHARING_TAGS else ()


@lru_cache
def _slots_of_link(rel: str) -> tuple[Slot, ...]:
    rels = set(rel.split())
    otherwise = Use.MENTIONED if rels & _UNFETCHED_RELS else Use.FOLLOWED
    use = Use.LOADED if rels & _LOADING_RELS else otherwise
    return Slot("href", use), Slot("imagesrcset", Use.LOADED, scanning.srcset)
