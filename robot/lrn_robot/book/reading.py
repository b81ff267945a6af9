"""From a page's bytes to a leaf: its links, and what is wrong with it."""

import re
from collections.abc import Callable, Iterator

import webencodings
from turbohtml import Document, Element

from lrn_core.addresses.paths import TEXT_DIRECTIVE
from lrn_core.html.content import PRINTING
from lrn_core.html.links import is_logical
from lrn_core.html.outside import ORIGINAL
from lrn_core.html.page import ids_of, title_of
from lrn_core.html.parsing import new_element
from lrn_core.html.scanning import SPACE
from lrn_robot.book.entries import mark_entries
from lrn_robot.book.nav_links import turn_of
from lrn_robot.book.pages import WISH, Leaf, Pointer, Turn, Wish
from lrn_robot.book.sources import Found, Shelf

_LEFT_OUT = f':not(a)[{WISH}="exclude" i]'
_UNCLOSED = {"eof-in-comment": "a comment", "eof-in-tag": "a tag"}
_RAW_TEXT = ("script", "style", "title", "textarea", "iframe", "noframes", "xmp")

#: Whether a link, by its address and its words, is to be passed over.
Ignores = Callable[[str, str], bool]


def read_leaf(found: Found, document: Document, name: str, shelf: Shelf, drop: str, ignores: Ignores) -> Leaf:
    root, base = document.select_one("html"), document.select_one("base[href]")
    assert root
    leaf = Leaf(found.url, name, title_of(document), ids=frozenset(ids_of(document)))
    leaf.base = (shelf.resolve(found.url, base.attr("href") or "") if base else None) or found.url
    leaf.damage += [*_unclosed(document, found.data), *_undecodable(document, found.data)]
    leaf.body = document.select_one("body") or _in_place_of_frames(root)
    leaf.language = root.attr("lang") or root.attr("xml:lang") or ""
    leaf.direction = leaf.body.attr("dir") or root.attr("dir") or ""
    _print_controls(leaf.body)
    PRINTING.visible(leaf.body).remove(f"{_LEFT_OUT}, {drop}" if drop else _LEFT_OUT)

    for element in root.select("link[rel][href], a[href], area[href]"):
        pointer = _pointer(element, leaf, shelf)
        if pointer is None:
            continue
        if ignores(pointer.url, element.text):
            pointer.wish = Wish.EXCLUDE
        pointer.turn, pointer.is_nav_link = turn_of(element)
        turn = pointer.turn
        if turn and pointer.url != leaf.url and (turn is not Turn.NEXT or pointer.wish is not Wish.EXCLUDE):
            leaf.turns.setdefault(turn, pointer.url)
        if element.tag != "link":
            leaf.pointers.append(pointer)
    leaf.pointers = mark_entries(leaf.body, leaf.pointers)
    return leaf


def _print_controls(body: Element) -> None:
    """Those that are part of the text: a button that a sentence names, an example, a task's box."""
    for button in body.select("p button"):
        if button.parent and button.parent.text.strip() != button.text.strip():
            button.tag = "kbd"
    for example in body.select("textarea:not(form *)"):
        if example.text.strip():
            example.tag = "pre"
    for box in body.select('li input[type="checkbox" i][disabled]'):
        box.insert_before(new_element("span", "☐" if box.attr("checked") is None else "☑"))


def _pointer(element: Element, leaf: Leaf, shelf: Shelf) -> Pointer | None:
    written = (element.attr("href") or "").strip(SPACE)
    if written.startswith("/") and element.attr(ORIGINAL):  # a link name that has no host here
        written = element.attr(ORIGINAL) or ""
    address, mark, fragment = written.partition("#")
    url = None if is_logical(written) else shelf.resolve(leaf.base, address) if address else leaf.base
    if url is None:
        del element.attrs["href"]
        return None
    wish = (element.attr(WISH) or "").strip().lower()
    if wish and wish not in list(Wish):
        leaf.damage.append((element.source_line, f'{WISH}="{wish}" is none of {", ".join(Wish)}'))
    url = url.partition("#")[0]
    known = Wish(wish) if wish in list(Wish) else None
    return Pointer(
        element, shelf.canonical(url), fragment.partition(TEXT_DIRECTIVE)[0], url + mark + fragment, known
    )


def _in_place_of_frames(root: Element) -> Element:
    """A list of the frames, so that they become parts."""
    sources = [frame.attr("src") or "" for frame in root.select("frame[src]")]
    body = new_element(
        "body",
        new_element("ul", *(new_element("li", new_element("a", source, href=source)) for source in sources)),
    )
    root.remove("frameset").append(body)
    return body


def _unclosed(document: Document, data: bytes) -> Iterator[tuple[int | None, str]]:
    """The parser mends all other faults as a browser does. These swallow the rest of the page."""
    for error in document.errors:
        if error.code in _UNCLOSED:
            yield error.line, f"the page ends within {_UNCLOSED[error.code]}, so some text may be missing"
    last: Element | None = document.select_one("body:has(*)") or document.select_one("head")
    while last and (children := [child for child in last.children if isinstance(child, Element)]):
        last = children[-1]
    if (
        last
        and last.tag in _RAW_TEXT
        and not re.search(f"</{last.tag}".encode(), data.replace(b"\0", b""), re.I)
    ):
        yield last.source_line, f"<{last.tag}> is never closed, so some text may be missing"


def _undecodable(document: Document, data: bytes) -> Iterator[tuple[int | None, str]]:
    if "\ufffd" not in document.text:
        return
    try:
        webencodings.decode(data, document.encoding or "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        yield line, f"some bytes are not {document.encoding}, as the page claims, and show as \ufffd"
