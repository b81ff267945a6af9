"""Tables as people save them, and cells that a spreadsheet takes for plain text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO

from lrn_core import limits
from lrn_core.errors import LrnError

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

SAMPLE_ROWS = 200
_DATE_OR_NUMBER = r"[\d/.:,\s-]+$"
ADDRESS = re.compile(
    rf"/\S|/$|https?://|(?!{_DATE_OR_NUMBER})(?:[^\s.]+\.\w{{2,5}}$|(?=\S+/)\S++$)", re.IGNORECASE
)

_SEPARATORS = "\t,;|"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_source(file: Path) -> bytes:
    if file.is_dir():
        raise LrnError("this is a folder", "Name the file in it.", file=file)
    with file.open("rb") as stream:
        data = within_limit(stream, file)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise LrnError("this is a workbook or an archive, not text", "Save it as CSV.", file=file)
    return data


def within_limit(stream: IO[bytes] | io.BufferedIOBase, file: Path) -> bytes:
    data = stream.read(limits.IMPORT_BYTES + 1)
    if len(data) > limits.IMPORT_BYTES:
        cause = f"a file of addresses is limited to {limits.IMPORT_BYTES // limits.MEGABYTE} MB"
        raise LrnError(cause, "Split the file.", file=file)
    return data


def read_rows(text: str, file: Path, separator: str = ",") -> list[Row]:
    """Returns the rows that say something. `separator` yields to one that fits better."""
    try:
        return list(
            _rows(text, max(separator + _SEPARATORS, key=lambda other: _separator_score(text, other)))
        )
    except csv.Error as error:
        fix = "Look for a quote that is not closed."
        raise LrnError(f"this is not a table: {error}", fix, file=file) from None


def _rows(text: str, separator: str) -> Iterator[Row]:
    lines = ("" if line.lstrip().startswith("# ") else line for line in io.StringIO(text, newline=""))
    reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    for row in reader:
        cells = [cell.strip() for cell in row]
        start = "".join(cells).lower()
        # A row of headings may start with a column called `#`.
        is_remark = start.startswith("sep=") or (start.startswith("#") and not _may_be_headings(cells))
        if any(cells) and not is_remark:
            yield number, cells
        number = reader.line_num + 1


def _may_be_headings(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 and not count_addresses(cells)


def _separator_score(text: str, separator: str) -> int:
    fitting = 0
    with suppress(csv.Error):
        for _, cells in islice(_rows(text, separator), SAMPLE_ROWS):
            if len(cells) > 1:
                fitting += 2 if count_addresses(cells) > 1 else 1
    return fitting


def count_addresses(cells: Iterable[str]) -> int:
    return sum(1 for cell in cells if ADDRESS.match(cell))


def words_in(heading: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()))


def cell_at(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def dump_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """Returns a table for a spreadsheet, which takes it for UTF-8 only after a byte order mark."""
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(str(cell)) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _as_text(cell: str) -> str:
    """Returns a cell that no spreadsheet takes for a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell
