"""`NAME.names`: a name a line. docs/files.md describes the columns."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from lrn_core.errors import LrnError
from lrn_core.names.record import Ask, Hidden, Kind, Record, Records, State
from lrn_core.rows import RESTORE, Format

FORMAT = Format("names", 2)
_FIRST_FORMAT = FORMAT._replace(version=1)  # a colleague's older WebLinker can still read that
_FORGOTTEN = "# forgotten "

_COLUMNS = 7
_KINDS = {kind.value: kind for kind in Kind if kind is not Kind.RULE}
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
    "more_pages": int,
    "status": int,
    "hidden": Hidden,
    "revision": int,
    "ask": Ask,
    "event": str,
    "opening": str,
    "minor": "yes".__eq__,
}
_REPEATED = {"successor": "successors", "page": "pages"}


def to_row(record: Record) -> list[str]:
    row = list(map(str, record[:_COLUMNS]))
    if any(record[_COLUMNS:]):
        values = ((key, getattr(record, key)) for key in _OPTIONAL)
        row += [f"{key}={'yes' if value is True else value}" for key, value in values if value]
        row += [f"{key}={value}" for key, field in _REPEATED.items() for value in getattr(record, field)]
    return row


def from_row(row: list[str]) -> Record:
    name, kind, state, target, description, content, since, *rest = row
    record = Record(name, _KINDS[kind], _STATES[state], target, description, content, since)
    if not rest:
        return record
    pairs = [cell.split("=", 1) for cell in rest]
    optional = {key: _OPTIONAL[key](value) for key, value in pairs if key not in _REPEATED}
    for repeated, field in _REPEATED.items():
        optional[field] = tuple(value for key, value in pairs if key == repeated)
    return record._replace(**optional)


def dump_names(records: Collection[Record], forgotten: Iterable[str] = ()) -> bytes:
    """Returns the file's bytes. `forgotten` has the digest of each name that was dropped on purpose."""
    is_newer = any(r.hidden or r.ask or r.event or r.opening or r.minor for r in records)
    needed = FORMAT if is_newer else _FIRST_FORMAT
    return needed.dump(map(to_row, records), [_FORGOTTEN + digest for digest in forgotten])


def forgotten_digest(name: str) -> str:
    """Returns a digest by which a forgotten name is known again, but cannot be read."""
    import hashlib

    return hashlib.sha256(name.encode()).hexdigest()[:12]


def forgotten_in(data: bytes) -> set[str]:
    """Returns the digests of the forgotten names in a file."""
    return {digest.decode() for digest in re.findall(rf"\n{_FORGOTTEN}(\w+)".encode(), data)}


def load_names(data: bytes, file: Path, clashes: list[Record] | None = None) -> Records:
    """Parses the file. `clashes` receives the lines that lost their name to another branch's content."""
    if (zero := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, zero) + 1
        raise LrnError("this is not UTF-8 text: it holds a zero byte", RESTORE, file=file, line=line)
    records: Records = {}
    for number, row in FORMAT.load(data, file):
        try:
            record = from_row(row)
        except (KeyError, ValueError):
            raise LrnError("this line is not a name's record", RESTORE, file=file, line=number) from None
        if rival := records.get(record.name):
            record, loser = _reconcile(rival, record)
            if clashes is not None and _is_clash(record, loser):
                clashes.append(loser)
        records[record.name] = record
    return records


def read_names(file: Path, clashes: list[Record] | None = None) -> Records:
    return load_names(file.read_bytes(), file, clashes) if file.exists() else {}


def _is_clash(one: Record, other: Record) -> bool:
    """Says whether two branches minted one name for different content."""
    is_minted = all(r.kind is Kind.SHORT and r.content and not (r.decided or r.pin) for r in (one, other))
    return is_minted and one.family != other.family and one.target != other.target


def _reconcile(upper: Record, lower: Record) -> list[Record]:
    """Returns two lines that a merge kept for one name, the winner first."""
    if _is_clash(upper, lower):
        # The earlier keeps the name. Failing that, git puts the branch that was merged into on top.
        are_dated = not upper.revision and not lower.revision
        return [lower, upper] if are_dated and lower.since < upper.since else [upper, lower]
    return sorted([upper, lower], key=lambda r: (r.decided, r.revision, r.resolves, r), reverse=True)
