"""Tables of old address, new address and perhaps a status, as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from lrn_core.errors import LrnError
from lrn_core.html.parsing import decode_text
from lrn_core.rules.checks import check_status
from lrn_core.rules.rule import GONE, STATUSES, Origin
from lrn_robot.formats.import_result import ImportResult, OldAddress, bare_host, read_source

_SEPARATORS = "\t,;|"
_SAMPLE_ROWS = 200
_HEADINGS = {
    "status": {"status", "code", "type"},
    "old": {"old", "from", "source", "src", "origin", "original", "alt", "von"},
    "new": {"new", "to", "target", "destination", "dest", "redirect", "location", "neu", "nach"},
}
_USUAL_WORDS = {"url", "uri", "path", "address", "link", "page", "http", "id"}.union(*_HEADINGS.values())
_STATUS_WORDS = {"permanent": 301, "temporary": 302, "found": 302, "see other": 303, "gone": GONE}
_ADDRESS = re.compile(r"/\S|https?://|[^\s.]+\.\w{2,5}$|(?=\S+/)\S++$", re.IGNORECASE)

_Row = tuple[int, list[str]]


class _Columns(NamedTuple):
    old: int
    new: int
    status: int | None


def read_table(file: Path, separator: str) -> ImportResult:
    """`separator` is the one that the format's name promises; another is taken if the rows have that."""
    text = decode_text(read_source(file), None)
    try:
        rows = list(_rows(text, max(separator + _SEPARATORS, key=lambda other: _fit(text, other))))
    except csv.Error as error:
        raise LrnError(
            f"this is not a table: {error}", "Look for a quote that is not closed.", file=file
        ) from None
    result = ImportResult()
    first, columns = _layout(rows)
    for number, cells in rows[:first]:
        if not _words(" ".join(cells)) <= _USUAL_WORDS:
            result.remark(Origin(file.name, number), "taken for a title or headings", " ".join(cells).strip())
    hosts = Counter(bare_host(_cell(cells, columns.old)) for _, cells in rows[first:])
    result.host = next((host for host, _ in hosts.most_common() if host), "")
    for number, cells in rows[first:]:
        origin = Origin(file.name, number)
        try:
            result.moves.append(_move(cells, columns, result.host, origin))
        except ValueError as error:
            result.leave(origin, str(error), _cell(cells, columns.old))
    if all(len(cells) < 2 for _, cells in rows[first:]):
        fix = "Each row needs an old and a new address, with a tab, a comma or a semicolon between them."
        raise LrnError("there are no redirects in this file", fix, file=file)
    return result


def _rows(text: str, separator: str) -> Iterator[_Row]:
    """Each row that says something, with the line that it starts on."""
    lines = ("" if line.lstrip().startswith("# ") else line for line in io.StringIO(text, newline=""))
    reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    for row in reader:
        cells = [cell.strip() for cell in row]
        is_remark = "".join(cells).lower().startswith(("#", "sep=")) and not _columns_named(cells, [])
        if any(cells) and not is_remark:
            yield number, cells
        number = reader.line_num + 1


def _fit(text: str, separator: str) -> int:
    fitting = 0
    with suppress(csv.Error):
        for _, cells in islice(_rows(text, separator), _SAMPLE_ROWS):
            fitting += (len(cells) > 1) + (sum(_ADDRESS.match(cell) is not None for cell in cells) > 1)
    return fitting


def _layout(rows: list[_Row]) -> tuple[int, _Columns]:
    """Where the redirects start, below any title and headings, and which column is which."""
    sample = [cells for _, cells in rows[:_SAMPLE_ROWS]]
    first = next(
        (at for at, cells in enumerate(sample) if sum(bool(_ADDRESS.match(c)) for c in cells) > 1), None
    )
    for at, cells in enumerate(sample[:first]):
        if columns := _columns_named(cells, sample[at + 1 :]):
            return at + 1, columns
    if first is None:
        return 0, _Columns(0, 1, 2)
    old, new, *_ = (at for at, cell in enumerate(sample[first]) if _ADDRESS.match(cell))
    statuses = (at for at in range(old) if _cell(sample[first], at) in map(str, STATUSES))
    first = next(at for at, cells in enumerate(sample) if _ADDRESS.match(_cell(cells, old)))
    return first, _Columns(old, new, next(statuses, new + 1))


def _columns_named(cells: list[str], below: list[list[str]]) -> _Columns | None:
    """Of "Old title" and "Old URL", the one that has addresses below it."""
    found: dict[str, int] = {}
    for at in sorted(
        range(len(cells)), key=lambda at: -sum(bool(_ADDRESS.match(_cell(row, at))) for row in below)
    ):
        role = next((role for role, headings in _HEADINGS.items() if _words(cells[at]) & headings), None)
        if role and not _ADDRESS.match(cells[at]):
            found.setdefault(role, at)
    return (
        _Columns(found["old"], found["new"], found.get("status")) if {"old", "new"} <= found.keys() else None
    )


def _words(heading: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()))


def _move(cells: list[str], columns: _Columns, host: str, origin: Origin) -> OldAddress:
    old, new, status = (_cell(cells, column) for column in columns)
    if not old:
        raise ValueError("it has no old address")
    if "\n" in old + new:
        raise ValueError("a cell runs over several lines, as after a quote that is not closed")
    if bare_host(old) not in ("", host):
        raise ValueError(f"its host is not {host}, as the other rows' is. Import each host by itself")
    if "=" in old.partition("?")[2]:
        raise ValueError("a name cannot depend on a query")
    if re.search(r"/\*|^\^|\(\.[*+]\)", old):
        raise ValueError("it is a pattern. Write it under `rules:`")
    if old.startswith("www.") or new.startswith("www."):
        raise ValueError("an address that names its host starts with http:// or https://")
    if new == str(GONE) and not status:
        new, status = "", new
    code = _status(status)
    path = old.split("/", 3)[3:] if bare_host(old) else [old.removeprefix("/")]
    return OldAddress(unquote("".join(path)), "" if code == GONE else new, code, origin)


def _status(cell: str) -> int:
    number = re.fullmatch(r"(\d{3})(?:[.,]0+|\s.*)?", cell)
    if cell and not number and cell.lower() not in _STATUS_WORDS:
        raise ValueError(f"{cell!r} is not a status, such as 301")
    return check_status(int(number[1])) if number else _STATUS_WORDS.get(cell.lower(), 301)


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""
