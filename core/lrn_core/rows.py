"""The text format of committed tables: a version line, tab-separated rows, an end line.

Git may merge, re-order or re-terminate the lines; none of that changes what is read.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lrn_core.errors import LrnError

RESTORE = "Restore the file from version control."

_END = "# end"
_CONFLICT = re.compile(r"(<{7}|={7}|>{7}|\|{7})( [^\t]*)?")
_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r", "#": "\\#"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}
_SPECIAL = re.compile(r"[\\\t\n\r]|\A#")
_ESCAPED = re.compile(r"\\[\\tnr#]")


class Format(NamedTuple):
    """One kind of table file, with the newest version of it that can be read."""

    name: str
    version: int

    def dump(self, rows: Iterable[Sequence[str]], comments: Iterable[str] = ()) -> bytes:
        lines = sorted(line.encode() for line in chain(comments, map(to_line, rows)))
        return b"\n".join([f"# weblinker {self.name} {self.version}".encode(), *lines, _END.encode(), b""])

    def load(self, data: bytes, file: Path) -> Iterator[tuple[int, list[str]]]:
        """Yields each row with its line number. Equal cells are one object, to save memory."""
        try:
            lines = [line.rstrip("\r") for line in data.decode("utf-8-sig").split("\n")]
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise LrnError("this is not UTF-8 text", RESTORE, file=file, line=line) from None
        self._check(lines, file)
        share = dict[str, str]().setdefault
        for number, text in enumerate(lines, 1):
            if text.strip() and not text.startswith("#"):
                row = from_line(text)
                yield number, list(map(share, row, row))

    def _check(self, lines: list[str], file: Path) -> None:
        comments = {line.strip(): number for number, line in enumerate(lines, 1) if "\t" not in line}
        versions = 0
        for comment, number in comments.items():
            if _CONFLICT.fullmatch(comment):
                fix = (
                    "Delete the marker lines and keep both sides, then run `lrn build`. "
                    f"`*.{self.name} merge=union` in .gitattributes makes git do that."
                )
                raise LrnError("a merge left conflict markers", fix, file=file, line=number)
            if header := re.fullmatch(rf"# weblinker {self.name} (\d{{1,9}})", comment):
                versions += 1
                if int(header[1]) > self.version:
                    cause = f"this file has format {header[1]}, and this WebLinker reads up to {self.version}"
                    raise LrnError(cause, "Upgrade WebLinker.", file=file, line=number)
        if not versions:
            cause = f"the line `# weblinker {self.name} VERSION` is missing"
            raise LrnError(cause, RESTORE, file=file, line=1)
        if _END not in comments:
            last = len(lines) if lines[-1] else len(lines) - 1
            raise LrnError(f"the file was cut short: it has no `{_END}` line", RESTORE, file=file, line=last)


def from_line(text: str) -> list[str]:
    row = text.split("\t")
    return [_unescape(cell) for cell in row] if "\\" in text else row


def to_line(row: Sequence[str]) -> str:
    text = " ".join(row)
    if text.startswith("#") or "\\" in text or not text.isprintable():  # many times quicker than a search
        row = [_SPECIAL.sub(lambda match: _ESCAPES[match[0]], cell) for cell in row]
    return "\t".join(row)


def _unescape(cell: str) -> str:
    return _ESCAPED.sub(lambda match: _UNESCAPES[match[0]], cell)
