"""Where the URLs are within an attribute's value or a style sheet.

Reading and editing share these, so each gives offsets, which the parsers of CSS and HTML do not.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

SPACE = "".join(map(chr, range(0x21)))  # what the URL standard strips from both ends

_FLAGS = re.ASCII | re.DOTALL | re.IGNORECASE
_CANDIDATE = re.compile(r"[\s,]*+(\S++)", _FLAGS)
_DESCRIPTORS = re.compile(r"(?:[^,(]|\([^)]*+)*+", _FLAGS)
_REFRESH = re.compile(
    r"""\s*[\d.]++(?=[\s;,])\s*+[;,]?\s*+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", _FLAGS
)
_CSS_TOKEN = re.compile(
    r"""/\*.*?(?:\*/|\Z) | \\.
    | (?<![\w-]) url\( \s*+ (?P<bare> (?:[^\s"'()\\] | \\[0-9a-f]{1,6}\s? | \\.)*+ ) \s*+ (?:\)|\Z)
    | " (?P<double> (?:[^"\\\n] | \\\r\n | \\.)*+ ) "? | ' (?P<single> (?:[^'\\\n] | \\\r\n | \\.)*+ ) '?
    | (?P<opening> (?:(?<![\w-]) (?:url | (?:-webkit-)?image-set))? \( )
    | (?P<rule> @(?:import | namespace | supports | (?:-moz-)?document) \b )
    | [);{}]""",
    _FLAGS | re.VERBOSE,
)
_CSS_ESCAPE = re.compile(r"\\(?:([0-9a-f]{1,6})(?:\r\n|\s)?|\r\n|[\n\r\f]|(.))", _FLAGS)


class Span(NamedTuple):
    start: int
    end: int
    url: str


Scanner = Callable[[str], Iterator[Span]]


def whole(value: str) -> Iterator[Span]:
    """Yields a value that is one URL."""
    yield _trimmed(value, 0, len(value))


def srcset(value: str) -> Iterator[Span]:
    """Yields the URLs of a `srcset`. A comma ends one only before white space, by the HTML standard."""
    at = 0
    while candidate := _CANDIDATE.match(value, at):
        url, at = candidate[1].rstrip(","), candidate.end()
        yield Span(candidate.start(1), candidate.start(1) + len(url), url)
        if url == candidate[1] and (descriptors := _DESCRIPTORS.match(value, at)):
            at = descriptors.end()


def refresh(value: str) -> Iterator[Span]:
    """Yields the URL of a `<meta http-equiv="refresh">`."""
    if match := _REFRESH.match(value):
        yield _trimmed(value, *match.span(match.lastindex or 0))


def css(text: str) -> Iterator[Span]:
    """Yields the URLs in CSS: `url()`, and the strings of `@import` and `image-set()`."""
    rule = ""
    takes_strings: list[bool] = []  # for each open bracket
    for token in _CSS_TOKEN.finditer(text):
        kind = token.lastgroup
        if kind in ("bare", "double", "single"):
            is_url = kind == "bare" or (takes_strings[-1] if takes_strings else rule == "@import")
            if is_url and rule in ("", "@import"):  # in the other rules, a URL only names something
                yield Span(*token.span(kind), _CSS_ESCAPE.sub(_unescape, token[kind]).strip(SPACE))
        elif kind == "opening":
            takes_strings.append(token[0] != "(")
        elif kind == "rule":
            rule = token[0].lower()
        elif token[0] == ")":
            del takes_strings[-1:]
        elif token[0] in ";{}":
            rule, takes_strings = "", []


def _trimmed(value: str, start: int, end: int) -> Span:
    start = end - len(value[start:end].lstrip(SPACE))
    url = value[start:end].rstrip(SPACE)
    return Span(start, start + len(url), url)


def _unescape(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[2] or ""
    code = int(escape[1], 16)
    return chr(code) if 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"
