"""The links in one source file, each with its exact place.

Parsers know what is a link and what is code, but not at which character it stands. So a pattern finds all
that may be an address, the last character of each is replaced by a mark of its own, and the parser says which
marks are in links or in prose. The text keeps its length, on which tables and titles depend.
"""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

from lrn_core import limits
from lrn_robot.check.sources import asciidoc, markdown, rst

_MARKUPS = {
    ".md": markdown,
    ".markdown": markdown,
    ".mdx": markdown,
    ".rst": rst,
    ".adoc": asciidoc,
    ".asciidoc": asciidoc,
}
SUFFIXES = tuple(_MARKUPS)

_FIRST_MARK = 0xF0000  # a private plane of Unicode
_MARKS = re.compile("[\U000f0000-\U000ffffd]")


class Written(NamedTuple):
    """An address in a source file."""

    url: str  # without the escapes of its format
    line: int
    start: int
    end: int
    uses: tuple[int, ...]  # the numbers of the links that have it, in the order in which they are shown
    is_reference: bool  # it can only name a source file or an id, and never a page


def links_in(text: str, suffix: str) -> list[Written]:
    """Returns the links of a file, in their order. None is in code or in a comment."""
    markup = _MARKUPS[suffix]
    found = list(markup.ADDRESSES.finditer(text))[: limits.SOURCE_LINKS]
    marked = list(_MARKS.sub("?", text))
    for number, match in enumerate(found):
        marked[match.end(match.lastindex or 0) - 1] = chr(_FIRST_MARK + number)
    plain = "".join(marked).removeprefix("\ufeff").replace("\r\n", "\n")
    uses = defaultdict(list)
    for use, mark in enumerate(_MARKS.findall("".join(markup.outside_code(plain)))):
        uses[ord(mark) - _FIRST_MARK].append(use)
    line_ends = [end.end() for end in re.finditer(r"\r\n?|\n", text)]
    links = []
    for number in sorted(uses):
        match = found[number]
        start, end = match.span(match.lastindex or 0)
        kind, address = match.lastgroup or "", text[start:end]
        url = html.unescape(address) if kind in ("double", "single") else markup.unescape(address)
        line = bisect_right(line_ends, start) + 1
        links.append(Written(url, line, start, end, tuple(uses[number]), kind.endswith("xref")))
    return links
