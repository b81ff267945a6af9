"""Changing a page's markup while every other byte stays as it is.

No serialiser does that, so edits are spliced in. To get offsets in bytes, the page is parsed a second
time with each byte standing for one character, which gives a tree of the same shape.
"""

import re
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

import turbohtml
from turbohtml import Element, SourceLocation

from lrn_core.errors import LrnError
from lrn_core.html.parsing import as_html, parse

_NOT_ASCII_BASED = ("utf-16le", "utf-16be", "iso-2022-jp")  # so these are edited as UTF-8
_DOUBLE_BYTES = {  # whose second byte may look like a backslash or a brace
    "shift_jis": rb"[\x81-\x9f\xe0-\xfc][\x40-\xfe]",
    **dict.fromkeys(["gbk", "gb18030", "big5"], rb"[\x81-\xfe][\x40-\xfe]"),
}
_DANGLING = re.compile(r"\s*=\s*(?=>)", re.ASCII)
_VALUE = re.compile(r"""[^\s=]+\s*=\s*(["']?)""", re.ASCII)


class _Splice(NamedTuple):
    start: int
    end: int
    replacement: bytes


class Splicer:
    """Replaces stretches of a file. Each byte stands for one character, since markup is ASCII."""

    def __init__(self, data: bytes, encoding: str) -> None:
        self._encoding = encoding = encoding.lower()
        if encoding in _NOT_ASCII_BASED:
            try:
                data = data.decode(encoding).encode()
            except UnicodeError:
                cause = f"it is not valid {encoding}, so it cannot be edited"
                raise LrnError(cause, "Save it as UTF-8.") from None
        self._data = data
        self._splices: list[_Splice] = []
        self.text = _as_characters(data, encoding)

    def splice(self, start: int, end: int, markup: str) -> None:
        self._splices.append(_Splice(start, end, markup.encode("ascii", "xmlcharrefreplace")))

    def result(self) -> bytes:
        pieces = []
        done = 0
        for start, end, replacement in sorted(self._splices, key=lambda one: (one.start, one.end)):
            pieces += [self._data[done:start], replacement]
            done = end
        data = b"".join([*pieces, self._data[done:]])
        return data.decode().encode(self._encoding) if self._encoding in _NOT_ASCII_BASED else data


def _as_characters(data: bytes, encoding: str) -> str:
    if encoding in _DOUBLE_BYTES:
        data = re.sub(_DOUBLE_BYTES[encoding], b"xx", data)
    if data.startswith(b"\xef\xbb\xbf"):
        data = b"   " + data[3:]
    return data.decode("latin-1")


class Tag(NamedTuple):
    element: Element
    place: SourceLocation  # in bytes


class Editor(Splicer):
    """Edits a page's tags and attributes in place. `result` returns the new bytes."""

    def __init__(self, data: bytes, charset: str | None = None) -> None:
        self.document = parse(data, charset)
        super().__init__(data, self.document.encoding or "")
        # CRLF would count as one character.
        twin = as_html(self.text.encode("latin-1")).decode("latin-1").replace("\r", " ")
        self._by_bytes = turbohtml.parse(twin, source_locations=True, allow_declarative_shadow_roots=False)

    def tags(self, selector: str) -> Iterator[Tag]:
        """Yields matching elements of the source, not the copies that the parser makes in bad nesting."""
        elements, twins = self.document.select(selector), self._by_bytes.select(selector)
        if len(elements) != len(twins):
            raise LrnError(f"a page in {self.document.encoding} cannot be edited safely", "Save it as UTF-8.")
        for element, twin in zip(elements, twins, strict=True):
            if place := twin.source_location:
                yield Tag(element, place)

    def value_of(self, tag: Tag, name: str) -> tuple[int, int, str] | None:
        """Returns where an attribute's value starts and ends, and the quotation mark around it, if any."""
        span = tag.place.attrs.get(name)
        written = span and _VALUE.match(self.text, span.start_offset, span.end_offset)
        return (written.end(), span.end_offset - len(written[1]), written[1]) if span and written else None

    def set_attribute(self, tag: Tag, name: str, value: str, after: str = "") -> None:
        """Sets an attribute, keeping its spelling and quotes. A new one is put `after` another, or first."""
        span = tag.place.attrs.get(name)
        if span is None:
            name_end = tag.place.start_tag.start_offset + len(f"<{tag.element.tag}")
            end = tag.place.attrs[after].end_offset if after else name_end
            self.splice(end, end, f' {name}="{escape(value)}"')
        elif written := self.value_of(tag, name):
            start, end, mark = written
            self.splice(start, end, escape(value) if mark else f'"{escape(value)}"')
        else:
            dangling = _DANGLING.match(self.text, span.end_offset)
            end = dangling.end() if dangling else span.end_offset
            self.splice(span.start_offset, end, f'{name}="{escape(value)}"')

    def remove_attribute(self, tag: Tag, name: str) -> None:
        if span := tag.place.attrs.get(name):
            start, end = span.start_offset, span.end_offset
            is_spaced = self.text[start - 1].isspace() and not self.text[end].isalpha()
            self.splice(start - 1 if is_spaced else start, end, "")

    def remove(self, tag: Tag) -> None:
        last = tag.place.end_tag or tag.place.start_tag
        self.splice(tag.place.start_tag.start_offset, last.end_offset, "")

    def insert_before(self, tag: Tag, markup: str) -> None:
        offset = tag.place.start_tag.start_offset
        self.splice(offset, offset, markup)

    def wrap(self, tag: Tag, name: str) -> None:
        """Puts an element that has no content into another."""
        self.insert_before(tag, f"<{name}>")
        end = tag.place.start_tag.end_offset
        self.splice(end, end, f"</{name}>")

    def begin_head(self, markup: str) -> None:
        """Adds markup at the start of the head."""
        head = next(self.tags("head"), None)
        first = next(self.tags("head *, body, body *, frameset"), None)
        offset = first.place.start_tag.start_offset if first else len(self.text)
        offset = head.place.start_tag.end_offset if head else offset
        self.splice(offset, offset, markup)

    def end_head(self, markup: str) -> None:
        """Adds markup at the end of the head, so that `<meta charset>` stays where browsers scan for it."""
        head = next(self.tags("head"), None)
        first = next(self.tags("body, body > :not(script[data-weblinker]), frameset"), None)
        offset = first.place.start_tag.start_offset if first else len(self.text)
        offset = head.place.end_tag.start_offset if head and head.place.end_tag else offset
        self.splice(offset, offset, markup)
