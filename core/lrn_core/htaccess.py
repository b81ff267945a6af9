"""The syntax of Apache's `.htaccess` files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lrn_core.html.parsing import decode_text

_WORD = re.compile(r""""((?:\\.|[^"\\])*)"|'([^']*)'|((?:\\[ \t]|\S)+)""")
_LINE_END = re.compile(r"\r\n?|\n")


class Directive(NamedTuple):
    line: int  # its first
    written: str  # its name, with the `<` of a section
    arguments: list[str]

    @property
    def name(self) -> str:
        return self.written.lower()


def directives_in(data: bytes) -> Iterator[Directive]:
    """Yields each directive. Its arguments have lost their quotes, but keep their backslashes."""
    text, first = "", 0
    for number, line in enumerate([*_LINE_END.split(decode_text(data, None)), ""], 1):
        text, first = text + line, first or number
        if text.endswith("\\"):
            text = text[:-1]
            continue
        if (text := text.strip()) and not text.startswith("#"):
            found = _WORD.findall(text.removesuffix(">") if text.startswith("<") else text)
            name, *arguments = ("".join(alternatives) for alternatives in found)
            yield Directive(first, name, arguments)
        text, first = "", 0
