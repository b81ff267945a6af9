"""AsciiDoc. Python has no well-kept parser for it, so its blocks of code are told line by line."""

import re
from collections.abc import Iterator

from lrn_robot.check.sources.patterns import ATTRIBUTE, BARE

ADDRESSES = re.compile(
    r"\bxref:(?P<xref>[^\s\[]++)\[|<<(?P<short_xref>[^\s,<>]++)(?:,|>>)"
    rf"|\b(?:link:|image::?+)(?P<macro>[^\s\[]++)\[|{ATTRIBUTE}|{BARE}"
)
_VERBATIM_DELIMITER = re.compile(r"-{4,}|\.{4,}|/{4,}|```")
_VERBATIM_STYLE = re.compile(r"\[(source|listing|literal|comment|,)")
_LIST_ITEM = re.compile(r"\s*([*.-]+|\d+\.)\s|.*::( |$)")
_INLINE_CODE = re.compile(r"`[^`]*`|(?<![\w/=])\+[^+]+\+(?!\w)|\\\S+")


def outside_code(text: str) -> Iterator[str]:
    closing, is_verbatim, previous = "", False, ""
    for line in map(str.rstrip, text.split("\n")):
        if closing:
            closing, is_verbatim = "" if line == closing else closing, False
        elif delimiter := _VERBATIM_DELIMITER.fullmatch(line) or re.match("```", line):
            closing = delimiter[0]
        elif not line:
            is_verbatim = False
        elif _VERBATIM_STYLE.match(line) or (
            not previous and line[0] in " \t" and not _LIST_ITEM.match(line)
        ):
            is_verbatim = True
        elif not (is_verbatim or line.startswith("//")):
            yield _INLINE_CODE.sub("", line)
        previous = line


def unescape(address: str) -> str:
    return address
