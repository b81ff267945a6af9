"""Markdown, with what MkDocs, MyST and MDX add to it."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll

from lrn_robot.check.sources.patterns import ATTRIBUTE, BARE, CODE_DIRECTIVE, IN_BRACKETS

ADDRESSES = re.compile(
    r"\][(:]\s*+<(?P<pointed>[^<>\n]+)>"
    rf"|\]\(\s*+(?P<inline>(?:\\.|[^\s()]|{IN_BRACKETS})++)"
    r"|^[ \t>]*+\[(?!\^)[^\]\n]++\]:\s*+(?P<defined>[^\s<]\S*)"
    r"|<(?P<automatic>[a-z]++://[^\s<>]++)>"
    rf"|{ATTRIBUTE}|{BARE}",
    re.MULTILINE,
)
# Admonitions, tabs, definitions and footnotes indent their text, as a list does. CommonMark would see code.
_CONTAINER = re.compile(
    r"^([ \t]*)(?:(?:!!!|\?\?\?\+?|===[+!]*|:)[ \t]+|\[\^[^\]\s]+\]:[ \t]*)(?=\S)", re.MULTILINE
)
_DIRECTIVE = re.compile(r"\s*\{([\w:-]+)\}")
_HTML_CODE = re.compile(
    r"<!--.*?(?:-->|\Z)|<(pre|code|script|textarea)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE
)
_DEEPEST_DIRECTIVE = 10
# Front matter, the comments of MyST and MDX, and the code of Jekyll, Hugo and MyST's colon fences.
_NO_MARKDOWN = re.compile(
    r"\A(---|\+\+\+)\n.*?\n\1\n|^% [^\n]*|\{/\*.*?(?:\*/\}|\Z)"
    r"|^[ \t]*\{(?:%|\{<) *highlight\b.*?(?:(?:end|/)highlight|\Z)"
    rf"|^[ \t]*:::+\{{(?:{CODE_DIRECTIVE.pattern})\}}.*?(?:^[ \t]*:::|\Z)",
    re.MULTILINE | re.DOTALL,
)


class _Parser(MarkdownIt):
    """It leaves each address as it was written."""

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return True


_PARSER = _Parser("commonmark", {"maxNesting": 100}).enable("table")


def outside_code(text: str) -> Iterator[str]:
    return _outside_code(_NO_MARKDOWN.sub("", text), depth=0)


def _outside_code(text: str, depth: int) -> Iterator[str]:
    for block in _PARSER.parse(_CONTAINER.sub(r"\1-   ", text)):
        directive = _DIRECTIVE.match(block.info) if block.type == "fence" else None
        if directive and not CODE_DIRECTIVE.fullmatch(directive[1]) and depth < _DEEPEST_DIRECTIVE:
            yield from _outside_code(block.content, depth + 1)  # MyST's notes are fences too
        elif block.type == "html_block":
            yield _HTML_CODE.sub("", block.content)
        is_link_text = False
        for token in block.children or ():
            is_link_text = token.type == "link_open" or (is_link_text and token.type != "link_close")
            yield from map(str, token.attrs.values())
            if token.type == "html_inline":
                yield _HTML_CODE.sub("", token.content)
            elif token.type == "text" and not is_link_text:
                yield from re.findall(BARE, token.content)


def unescape(address: str) -> str:
    return unescapeAll(address)
