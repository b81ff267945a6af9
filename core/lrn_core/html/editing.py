"""Changing a page's markup while every other byte stays as it is.

No serialiser does that, so edits are spliced in. To get offsets in bytes, the page is parsed a second
time with each byte standing for one character: markup is ASCII, so the tree has the same shape.
"""

import re
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

import turbohtml
from turbohtml import Element, SourceLocation

from lrn_core.html.parsing import parse

_SHIFTED_RUN = re.compile(rb"\x1b(?:\$[@B]|\(I)[^\x1b]*")  # ISO-2022-JP spells its text in ASCII bytes
_DANGLING = re.compile(rb"\s*=\s*(?=>)")
_VALUE = re.compile(rb"""[^\s=]+\s*=\s*(["']?)""")


class Tag(NamedTuple):
    element: Element
    place: SourceLocation  # in bytes


class Editor:
    def __init__(self, data: bytes, charset: str | None = None) -> None:
        self._document = parse(data, charset)
        encoding = (self._document.encoding or "").lower()
        self._wide = encoding if encoding.startswith("utf-16") else None
        if self._wide:
            data, self._odd_byte = data[: len(data) & ~1], data[len(data) & ~1 :]
            data = data.decode(self._wide, "surrogatepass").encode("utf-8", "surrogatepass")
        self._data = data
        self._skeleton = turbohtml.parse(_as_characters(data, encoding), source_locations=True)
        self._splices: list[tuple[int, int, bytes]] = []

    def tags(self, selector: str) -> Iterator[Tag]:
        """The elements that stand in the source, not the copies that the parser makes to mend nesting."""
        for element, twin in zip(
            self._document.select(selector), self._skeleton.select(selector), strict=True
        ):
            if twin.source_location:
                yield Tag(element, twin.source_location)

    def set_attribute(self, tag: Tag, name: str, value: str, after: str) -> None:
        """Keeps the attribute's spelling and quotes. A new one is put `after` another."""
        span = tag.place.attrs.get(name)
        if span is None:
            end = tag.place.attrs[after].end_offset
            self._splice(end, end, f' {name}="{escape(value)}"')
        elif written := _VALUE.match(self._data, span.start_offset, span.end_offset):
            mark = written[1].decode() or '"'
            self._splice(written.start(1), span.end_offset, f"{mark}{escape(value)}{mark}")
        else:
            dangling = _DANGLING.match(self._data, span.end_offset)
            self._splice(
                span.start_offset,
                dangling.end() if dangling else span.end_offset,
                f'{name}="{escape(value)}"',
            )

    def remove(self, tag: Tag) -> None:
        self._splice(
            tag.place.start_tag.start_offset, (tag.place.end_tag or tag.place.start_tag).end_offset, ""
        )

    def begin_head(self, markup: str) -> None:
        head = next(self.tags("head"), None)
        first = next(self.tags("head *, body, body *, frameset"), None)
        offset = first.place.start_tag.start_offset if first else len(self._data)
        offset = head.place.start_tag.end_offset if head else offset
        self._splice(offset, offset, markup)

    def end_head(self, markup: str) -> None:
        """Late in the head, so that `<meta charset>` stays within the bytes that browsers scan for it."""
        head = next(self.tags("head"), None)
        first = next(self.tags("body, body > :not(script[data-weblinker]), frameset"), None)
        offset = first.place.start_tag.start_offset if first else len(self._data)
        offset = head.place.end_tag.start_offset if head and head.place.end_tag else offset
        self._splice(offset, offset, markup)

    def result(self) -> bytes:
        pieces = []
        done = 0
        for start, end, replacement in sorted(self._splices, key=lambda splice: splice[:2]):
            pieces += [self._data[done:start], replacement]
            done = end
        data = b"".join([*pieces, self._data[done:]])
        if self._wide:
            return data.decode("utf-8", "surrogatepass").encode(self._wide, "surrogatepass") + self._odd_byte
        return data

    def _splice(self, start: int, end: int, markup: str) -> None:
        self._splices.append((start, end, markup.encode("ascii", "xmlcharrefreplace")))


def _as_characters(data: bytes, encoding: str) -> str:
    if encoding == "iso-2022-jp":
        data = _SHIFTED_RUN.sub(lambda run: b"x" * len(run[0]), data)
    if data.startswith(b"\xef\xbb\xbf"):
        data = b"   " + data[3:]
    return data.replace(b"\r", b" ").decode("latin-1")  # the parser would count CRLF as one
