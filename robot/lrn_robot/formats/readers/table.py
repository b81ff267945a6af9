"""Reading a spreadsheet of old and new addresses."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from lrn_core.errors import LrnError
from lrn_core.html.parsing import decode_text
from lrn_core.rules.checks import check_status
from lrn_core.rules.rule import GONE, STATUSES, Origin
from lrn_robot.formats.readers.result import ImportResult, OldAddress, bare_host
from lrn_robot.formats.spreadsheets import (
    ADDRESS,
    SAMPLE_ROWS,
    Row,
    cell_at,
    count_addresses,
    read_rows,
    read_source,
    words_in,
)

_HEADINGS = {
    "status": {"status", "code", "type"},
    "old": {"old", "from", "source", "src", "origin", "original", "alt", "von"},
    "new": {"new", "to", "target", "destination", "dest", "redirect", "location", "neu", "nach"},
}
_USUAL_WORDS = {"url", "uri", "path", "address", "link", "page", "http", "id"}.union(*_HEADINGS.values())
_STATUS_WORDS = {"permanent": 301, "temporary": 302, "found": 302, "see other": 303, "gone": GONE}


class _Columns(NamedTuple):
    old: int
    new: int
    status: int | None


def read_table(file: Path, separator: str) -> ImportResult:
    """Reads rows of old address, new address and perhaps status. `separator` yields to a better fit."""
    rows = read_rows(decode_text(read_source(file), None), file, separator)
    result = ImportResult()
    first, columns = _table_layout(rows)
    for number, cells in rows[:first]:
        if not words_in(" ".join(cells)) <= _USUAL_WORDS:
            result.warn(Origin(file.name, number), "taken for a title or headings", " ".join(cells).strip())
    hosts = Counter(bare_host(cell_at(cells, columns.old)) for _, cells in rows[first:])
    result.host = next((host for host, _ in hosts.most_common() if host), "")
    for number, cells in rows[first:]:
        origin = Origin(file.name, number)
        try:
            result.moves.append(_read_row(cells, columns, result.host, origin))
        except ValueError as error:
            result.reject(origin, str(error), cell_at(cells, columns.old))
    if all(len(cells) < 2 for _, cells in rows[first:]):
        fix = "Each row needs an old and a new address, with a tab, a comma or a semicolon between them."
        raise LrnError("there are no redirects in this file", fix, file=file)
    return result


def _table_layout(rows: list[Row]) -> tuple[int, _Columns]:
    """Returns the row where the redirects start, below any title and headings, and which column is which."""
    sample = [cells for _, cells in rows[:SAMPLE_ROWS]]
    first = next((at for at, cells in enumerate(sample) if count_addresses(cells) > 1), None)
    for at, cells in enumerate(sample[:first]):
        if columns := _columns_named(cells, sample[at + 1 :]):
            return at + 1, columns
    if first is None:
        return 0, _Columns(0, 1, 2)
    old, new, *_ = (at for at, cell in enumerate(sample[first]) if ADDRESS.match(cell))
    statuses = (at for at in range(old) if cell_at(sample[first], at) in map(str, STATUSES))
    first = next(at for at, cells in enumerate(sample) if ADDRESS.match(cell_at(cells, old)))
    return first, _Columns(old, new, next(statuses, new + 1))


def _columns_named(cells: list[str], below: list[list[str]]) -> _Columns | None:
    """Finds the columns by their headings. Of "Old title" and "Old URL", the one with addresses wins."""
    found: dict[str, int] = {}
    for at in sorted(range(len(cells)), key=lambda at: -count_addresses(cell_at(row, at) for row in below)):
        role = next((role for role, headings in _HEADINGS.items() if words_in(cells[at]) & headings), None)
        if role and not ADDRESS.match(cells[at]):
            found.setdefault(role, at)
    if "old" in found and "new" in found:
        return _Columns(found["old"], found["new"], found.get("status"))
    return None


def _read_row(cells: list[str], columns: _Columns, host: str, origin: Origin) -> OldAddress:
    old, new, status = (cell_at(cells, column) for column in columns)
    if not old:
        raise ValueError("it has no old address")
    if "\n" in old + new:
        raise ValueError("a cell runs over several lines, as after a quote that is not closed")
    if bare_host(old) not in ("", host):
        raise ValueError(f"its host is not {host}, as the other rows' is. Import each host by itself")
    if re.search(r"\?.*=", old):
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
