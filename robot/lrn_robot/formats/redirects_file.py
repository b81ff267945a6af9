"""Putting our lines into a `_redirects` that the author may have written in too."""

import re
from pathlib import Path

from lrn_core.errors import LrnError


def merged(file: Path, name: str, lines: bytes, root: str, names_folder: str) -> bytes:
    """Returns the file with `lines` in the block of `name`. The first match wins on these hosts, so a new
    block comes after the author's rules, but before one that catches everything below `root`.
    """
    theirs = file.read_bytes() if file.is_file() else b""
    newline = b"\r\n" if b"\r\n" in theirs else b"\n"
    begin, end = (f"# {word} WebLinker {name}".encode() for word in ("BEGIN", "END"))
    block = b"".join(line + newline for line in (begin, *lines.splitlines(), end))
    rows = theirs.splitlines(keepends=True)
    marks = [at for at, row in enumerate(rows) if row.removeprefix(b"\xef\xbb\xbf").strip() in (begin, end)]
    if b"\0" in theirs:
        raise LrnError("this is not UTF-8 text, so nothing can be added", "Save it as UTF-8.", file=file)
    if len(marks) == 2:
        first, last = marks
        return b"".join([*rows[:first], block, *rows[last + 1 :]])
    if marks:
        cause = f"the lines `{begin.decode()}` and `{end.decode()}` must each be there once"
        raise LrnError(
            cause, "Restore them, or delete both with what is between.", file=file, line=marks[0] + 1
        )
    ours = (root + names_folder).encode()
    rows = [row if row.endswith(b"\n") else row + newline for row in _without_export(rows, lines, ours)]
    place = next((at for at, row in enumerate(rows) if _catches(row, ours)), len(rows))
    return b"".join([*rows[:place], block, *rows[place:]])


def _without_export(rows: list[bytes], lines: bytes, names_folder: bytes) -> list[bytes]:
    """Drops the lines of an export that had no marks, which would keep leading where they did then."""
    named = {line for line in lines.splitlines() if line.startswith(names_folder)}
    if named.isdisjoint(row.strip() for row in rows):
        return rows
    sources = tuple(line.partition(b" ")[0] + b" " for line in lines.splitlines())
    return [row for row in rows if not row.startswith(sources)]


def _catches(row: bytes, path: bytes) -> bool:
    wildcard = re.match(rb"(?:\xef\xbb\xbf)?\s*(/\S*)\*\s", row)
    return wildcard is not None and path.startswith(wildcard.group(1))
