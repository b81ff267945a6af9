"""What a rule may ask of a request, besides its name."""

import re
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import unquote

_PIECE = re.compile(r"((?:%[0-9A-Fa-f]{2})+)|/+|.", re.DOTALL)
_STRAY_BYTES = range(0xDC80, 0xDD00)


class Subject(StrEnum):
    """What a condition looks at."""

    ACCEPT = "accept"
    AGENT = "agent"
    LANGUAGE = "language"
    PATH = "path"  # the name, after a slash
    QUERY = "query"


HEADERS = {Subject.ACCEPT: "Accept", Subject.AGENT: "User-Agent", Subject.LANGUAGE: "Accept-Language"}


class Request(NamedTuple):
    accept: str = ""
    agent: str = ""
    language: str = ""
    query: str = ""
    raw_path: str = ""  # as it was sent, if the server tells

    def spelling_of(self, name: str) -> tuple[str, list[str]]:
        """Returns a name with `//` read as `/`, and how each of its characters was written.

        An escaped slash is never merged, since `https%3A%2F%2F` is one value.
        """
        letters, written = _letters_of(self.raw_path) if "%" in self.raw_path else ([], [])
        decoded = "".join(letters)
        start = len(decoded) - len(name)
        if not written or not decoded.endswith(name):
            name = re.sub("//+", "/", name)
            return name, ["%25" if letter == "%" else letter for letter in name]
        kept = [
            at for at in range(start, len(letters)) if at == start or written[at - 1 : at + 1] != ["/", "/"]
        ]
        return "".join(letters[at] for at in kept), [written[at] for at in kept]


ANYONE = Request()


def _letters_of(path: str) -> tuple[list[str], list[str]]:
    """Returns the characters that a path stands for, and how each is written. A stray byte stays `%E9`."""
    letters: list[str] = []
    written: list[str] = []
    for piece in _PIECE.finditer(path):
        if not piece[1]:
            letters += piece[0]
            written += ["%25"] if piece[0] == "%" else piece[0]
            continue
        rest = piece[1]
        for letter in unquote(rest, errors="surrogateescape"):
            length = 3 * len(letter.encode(errors="surrogateescape"))
            escape, rest = rest[:length], rest[length:]
            is_stray = ord(letter) in _STRAY_BYTES
            letters += escape.upper() if is_stray else letter
            written += escape if is_stray else [escape]
    return letters, written
