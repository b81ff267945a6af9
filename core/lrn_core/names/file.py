"""`NAME.names`: a name a line. docs/files.md describes the columns."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from lrn_core.errors import LrnError
from lrn_core.names.record import Kind, Record, Records, State
from lrn_core.rows import RESTORE, Format

FORMAT = Format("names", 1)

_COLUMNS = 7
_KINDS = {kind.value: kind for kind in Kind}
_STATES = {state.value: state for state in State}
_OPTIONAL: dict[str, Callable[[str], Any]] = {
    "why": str,
    "first": str,
    "kin": str,
    "doubt": int,
    "formerly": str,
    "pin": str,
    "marked": "yes".__eq__,
    "decided": str,
    "revision": int,
}


def to_row(record: Record) -> list[str]:
    row = [*record[:_COLUMNS]]
    for key in _OPTIONAL:
        if value := getattr(record, key):
            row.append(f"{key}={'yes' if value is True else value}")
    return [*map(str, row), *(f"successor={name}" for name in record.successors)]


def from_row(row: list[str]) -> Record:
    name, kind, state, target, description, content, since, *rest = row
    record = Record(name, _KINDS[kind], _STATES[state], target, description, content, since)
    if not rest:
        return record
    pairs = [cell.split("=", 1) for cell in rest]
    optional = {key: _OPTIONAL[key](value) for key, value in pairs if key != "successor"}
    return record._replace(successors=tuple(value for key, value in pairs if key == "successor"), **optional)


def dump_names(records: Iterable[Record]) -> bytes:
    return FORMAT.dump(map(to_row, records))


def load_names(data: bytes, file: Path) -> Records:
    records: Records = {}
    for number, row in FORMAT.load(data, file):
        try:
            record = from_row(row)
        except (KeyError, ValueError):
            raise LrnError("this line is not a name's record", RESTORE, file=file, line=number) from None
        rival = records.get(record.name)
        records[record.name] = _reconcile(record, rival) if rival else record
    return records


def read_names(file: Path) -> Records:
    return load_names(file.read_bytes(), file) if file.exists() else {}


def _reconcile(*rivals: Record) -> Record:
    """Of the lines that a merge kept for one name: the author's last word, else the most revised.

    Where two branches minted the same name, the earlier keeps it.
    """
    return max(sorted(rivals, key=lambda r: (r.since, r)), key=lambda r: (r.decided, r.revision, r.resolves))
