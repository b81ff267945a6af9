"""A page as the stretches of text that are compared: paragraphs, headings, items, and rows of cells."""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple
from unicodedata import is_normalized, normalize

from turbohtml import Document, Element, Node, Text

from lrn_core.html.content import COMPARING, HEADINGS
from lrn_core.html.labels import clear_permalinks
from lrn_core.html.landmarks import BLOCKS
from lrn_core.html.parsing import decode_text, parse
from lrn_core.html.reading import as_read
from lrn_core.media import HTML_TYPES
from lrn_robot.archive.snapshots import Snapshot
from lrn_robot.match.fingerprints import short_hash

IMAGE = "\ufffc"  # stands for one in a block's text

_BLOCK_TAGS = BLOCKS | {"br", "caption", "figcaption", "legend", "summary"}
# In these scripts no space ends a word, so each character is compared by itself.
_UNSPACED = (
    "\u0e00-\u0eff\u0f00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u200c\u200d\ufe0f"
_THAI_MARKS = "\u0e31\u0e34-\u0e3a\u0e47-\u0e4e"
_WORD = (
    rf"[{_UNSPACED}][{_THAI_MARKS}]*|\d+(?:[.,:]\d+)+|(?:[^\W{_UNSPACED}]+|[{_MARKS}]|(?<=\w)['’](?=\w))+|\S"
)
_PROSE_TOKEN, _PREFORMATTED_TOKEN = re.compile(_WORD), re.compile(rf"{_WORD}|\n|[^\S\n]+")
#: Markup that changes what its words say, with how a terminal shows it.
_MEANINGFUL = {"s": "~~{}~~", "strike": "~~{}~~", "sup": "^{}", "sub": "_{}"}
_MEANINGFUL |= dict.fromkeys(["msup", "msub", "msubsup", "mfrac", "msqrt", "mroot"], "{}")
_ANY_MEANINGFUL = ", ".join(_MEANINGFUL)
_EMBEDDED = "iframe[src], frame[src], embed[src], video, audio, object[data]"

#: What a link or an image's source is compared by.
LinkKey = Callable[[str], str]


class Piece(NamedTuple):
    """A text node or an image, and where it starts in its block's text."""

    start: int
    node: Text | Element


@dataclass(eq=False)
class Block:
    """A paragraph, heading, item or table row: the unit that is compared."""

    parent: Element
    nodes: list[Node] | None  # None if it is all of `parent`
    is_preformatted: bool
    link_key: LinkKey
    key: str = ""  # equal for blocks that show and link the same
    cells: list[list["Block"]] = field(default_factory=list)  # of a row
    cell_keys: list[str] = field(default_factory=list)
    cell_elements: list[Element] = field(default_factory=list)
    may_have_markup: bool = False  # of the meaningful kind

    @property
    def members(self) -> list[Node]:
        return list(self.parent.children) if self.nodes is None else self.nodes

    @cached_property
    def pieces(self) -> list[Piece]:
        pieces, length = [], 0
        for node in (inner for member in self.members for inner in (member, *member.descendants)):
            if isinstance(node, Text) or (isinstance(node, Element) and node.tag == "img"):
                pieces.append(Piece(length, node))
                length += len(node.data) if isinstance(node, Text) else 1
        return pieces

    @cached_property
    def text(self) -> str:
        if self.cells:
            return " | ".join(" ".join(block.text for block in cell) for cell in self.cells)
        if IMAGE not in self.key:
            return self.parent.text if self.nodes is None else _text_of(self.nodes)
        return "".join(node.data if isinstance(node, Text) else IMAGE for _, node in self.pieces)

    @property
    def _token(self) -> re.Pattern[str]:
        return _PREFORMATTED_TOKEN if self.is_preformatted else _PROSE_TOKEN

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        return [token.span() for token in self._token.finditer(self.text)]

    @cached_property
    def tokens(self) -> list[str]:
        if self.cells:
            return [token for cell in self.cells for block in cell for token in block.tokens]
        tokens = self._token.findall(self.text)
        if not is_normalized("NFC", self.text):
            tokens = [normalize("NFC", token) for token in tokens]
        if self.markup:
            tokens = [
                token + self._markup_between(*span) for token, span in zip(tokens, self.spans, strict=True)
            ]
        if IMAGE not in self.key:
            return tokens
        images = {start: self.image_token(node) for start, node in self.pieces if isinstance(node, Element)}
        return [images.get(start, token) for token, (start, _) in zip(tokens, self.spans, strict=True)]

    @cached_property
    def markup(self) -> dict[int, str]:
        """For each character that is struck out, raised or the like, the tag that does so."""
        marked: dict[int, str] = {}
        for start, node in self.pieces if self.may_have_markup else ():
            if isinstance(node, Text) and node.parent and (holder := node.parent.closest(_ANY_MEANINGFUL)):
                marked |= {start + at: holder.tag for at, one in enumerate(node.data) if not one.isspace()}
        return marked

    def _markup_between(self, start: int, end: int) -> str:
        return "".join(f"\0{at - start}{self.markup[at]}" for at in range(start, end) if at in self.markup)

    def runs(self, start: int, end: int) -> Iterator[tuple[str, list[str | Element]]]:
        """Yields the text and images between two offsets, in runs that have one meaningful tag, or none."""
        first, last = (bisect_right(self.pieces, at, key=attrgetter("start")) for at in (start, end - 1))
        pieces = self.pieces[max(0, first - 1) : last]
        for tag, run in groupby(pieces, self._tag_of):
            yield (
                tag,
                [
                    node.data[max(0, start - at) : end - at] if isinstance(node, Text) else node
                    for at, node in run
                ],
            )

    def _tag_of(self, piece: Piece) -> str:
        holder = piece.node.parent.closest(_ANY_MEANINGFUL) if self.markup and piece.node.parent else None
        return holder.tag if holder else ""

    def words(self, start: int = 0, end: int | None = None) -> str:
        """Returns some of its text, for a terminal."""
        if self.cells:
            return " | ".join(" ".join(block.words() for block in cell) for cell in self.cells)
        text = self.text[start:end]
        if text and (IMAGE in text or self.markup):
            runs = self.runs(start, start + len(text))
            text = "".join(
                _MEANINGFUL.get(tag, "{}").format("".join(map(_in_words, parts))) for tag, parts in runs
            )
        return text if self.is_preformatted else re.sub(r"\s+", " ", text)

    def image_token(self, image: Element) -> str:
        source = self.link_key(image.attr("src") or "")
        return f"{IMAGE}{source} {image.attr('alt') or ''}"


class Reader:
    """The blocks of a page, less those with an `ignored` key."""

    def __init__(self, root: Element, link_key: LinkKey, ignored: Collection[str] = ()) -> None:
        self._link_key = link_key
        self._containers = _ancestors(root.iter_elements(_BLOCK_TAGS))
        self._linking = _ancestors(root.iter_elements(("a", "img")))
        self._layout = _ancestors(root.iter_elements(("table", *HEADINGS)))
        marked = root.select(_ANY_MEANINGFUL)
        self._marked = {
            *_ancestors(iter(marked)),
            *marked,
            *(inner for one in marked for inner in one.select("*")),
        }
        self.blocks = [block for block in self._read(root) if block.key not in ignored]

    def _read(self, root: Element, within: str = "") -> Iterator[Block]:
        # Each entry is an element or a run of inline nodes, with whether it is in `<pre>` and in which link.
        waiting: list[tuple[Element, list[Node] | None, bool, str]] = [(root, None, False, within)]
        while waiting:
            element, run, is_pre, link = waiting.pop()
            tag = element.tag
            is_pre = is_pre or tag == "pre"
            link = self._link_key(element.attr("href") or "") if tag == "a" else link
            if run is not None or element not in self._containers:
                block = self._block(element, run, is_pre, link)
                yield from [block] if block.key else []
            elif tag == "tr" and element not in self._layout:
                yield self._row(element, link)
            else:
                parts = list(self._parts(element))
                waiting += [(part, nodes, is_pre, link) for part, nodes in reversed(parts)]

    def _parts(self, element: Element) -> Iterator[tuple[Element, list[Node] | None]]:
        run: list[Node] = []
        for child in element.children:
            if isinstance(child, Element) and (child.tag in _BLOCK_TAGS or child in self._containers):
                yield from [(element, run)] if run else []
                yield child, None
                run = []
            elif isinstance(child, Text) and not run and child.data.isspace():
                continue
            elif isinstance(child, Element | Text):
                run.append(child)
        yield from [(element, run)] if run else []

    def _block(self, element: Element, run: list[Node] | None, is_pre: bool, link: str) -> Block:
        block = Block(element, run, is_pre, self._link_key, may_have_markup=element in self._marked)
        text = element.text if run is None else _text_of(run)
        parts = [text if is_pre and text.strip() else " ".join(text.split())]
        for holder in (run or [element]) if element in self._linking else ():
            for inner in holder.iter_elements(("a", "img"), include_self=True):
                if inner.tag == "img":
                    parts.append(block.image_token(inner))
                elif (href := inner.attr("href")) is not None and (inner.text.strip() or inner.find("img")):
                    parts += self._link_key(href), " ".join(inner.text.split())
        if block.markup:
            parts += (
                f"{tag} {' '.join(''.join(map(_in_words, run)).split())}"
                for tag, run in block.runs(0, sys.maxsize)
                if tag
            )
        block.key = "\0".join([*parts, link] if link else parts) if any(parts) else ""
        return block

    def _row(self, row: Element, link: str) -> Block:
        elements = [cell for cell in row.children if isinstance(cell, Element) and cell.tag in ("td", "th")]
        cells = [list(self._read(cell, link)) for cell in elements]
        keys = ["\2".join([block.key for block in cell]) for cell in cells]
        return Block(row, None, False, self._link_key, "\1".join(["", *keys]), cells, keys, elements)


def _in_words(part: str | Element) -> str:
    if isinstance(part, str):
        return part
    source = part.attr("src") or ""
    source = f"#{short_hash(source)}" if source.startswith("data:") else source
    return f"[image {source} {part.attr('alt') or ''}".strip() + "]"


def _ancestors(elements: Iterator[Element]) -> set[Node]:
    ancestors: set[Node] = set()
    for element in elements:
        parent = element.parent
        while parent is not None and parent not in ancestors:
            ancestors.add(parent)
            parent = parent.parent
    return ancestors


def _text_of(nodes: list[Node]) -> str:
    return "".join([node.text for node in nodes])


def as_document(snapshot: Snapshot) -> Document:
    """Parses a snapshot. Text that is not HTML becomes one `<pre>`."""
    if snapshot.media_type in HTML_TYPES:
        return parse(snapshot.data, snapshot.charset)
    text = escape(decode_text(snapshot.data, snapshot.charset))
    return parse(f"<pre>\n{text}</pre>".encode(), "utf-8")


def visible_part(document: Document, content_only: bool) -> Element:
    """Returns what a reader sees, with embedded things as words, and with no `<ins>` or `<del>`."""
    root = document.select_one("html")
    assert root
    as_read(root)
    for element in root.select(_EMBEDDED):
        source = element if element.attr("src") or element.attr("data") else element.select_one("source[src]")
        stand_in = Element("i")
        stand_in.text = f"[{element.tag}: {source.attr('src') or source.attr('data') if source else ''}]"
        element.replace_with(stand_in)
    COMPARING.visible(root)
    for element in list(root.iter_elements(("ins", "del"))):
        element.tag = "u" if element.tag == "ins" else "s"
    clear_permalinks(root)
    for element in root.select('[id^="lrn-"]'):  # as when it is a diff itself
        del element.attrs["id"]
    content = COMPARING.main_content(root) if content_only else root
    assert isinstance(content, Element)
    return content
