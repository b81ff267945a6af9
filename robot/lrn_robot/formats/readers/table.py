"""Reading a spreadsheet of old and new addresses, such as the one that WordPress's Redirection writes."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from lrn_core.errors import LrnError
from lrn_core.html.parsing import decode_text
from lrn_core.rules.checks import check_status
from lrn_core.rules.rule import GONE, REFUSALS, STATUSES, Match, Origin
from lrn_robot.formats.readers.patterns import from_root
from lrn_robot.formats.readers.result import ImportResult, bare_host, first_match, with_schemes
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
    "regex": "regex regexp",
    "status": "status code type",
    "old": "old from source src origin original previous former legacy before "
    "alt alte von quelle ancien ancienne origen antigua oud oude van",
    "new": "new to target destination dest redirect location final after "
    "neu neue nach ziel nouveau nouvelle vers destino nueva nieuw nieuwe naar",
}
_USUAL_WORDS = words_in(
    " ".join(["url uri path address link page http id current hits title", *_HEADINGS.values()])
)
_STATUS_WORDS = {"permanent": 301, "temporary": 302, "found": 302, "see other": 303, "gone": GONE}
_IS_YES = re.compile(r"1(?:[.,]0+)?|true|yes", re.IGNORECASE).fullmatch
_GONE_WORDS = {"gone", *map(str, REFUSALS)}
_SWITCHES = {"active": True, "enabled": True, "disabled": False, "inactive": False}
_NO_REDIRECTS = ("pass", "random", "nothing")  # Redirection's other actions
_OTHER_FORMATS = {
    "mkdocs": re.compile(r"^(?:site_name:|\s+redirect_maps:)", re.MULTILINE),
    "vercel": re.compile(r'\A\s*\{.*"redirects"', re.DOTALL),
    "apache": re.compile(r"^\s*(?:RewriteRule|Redirect(?:Match|Permanent)?) +\S+ +\S", re.MULTILINE),
}
_NEEDED = "Each row needs an old and a new address, with a tab, a comma or a semicolon between them."


class _Columns(NamedTuple):
    old: int
    new: int
    status: int | None = None
    regex: int | None = None


def read_table(file: Path, separator: str) -> ImportResult:
    """Reads rows of old address, new address and perhaps status. `separator` yields to a better fit."""
    text = decode_text(read_source(file), None)
    rows = read_rows(text, file, separator)
    first, columns = _layout(rows, file)
    _refuse_if_no_redirects(text, [cells for _, cells in rows[first:]], columns, file)
    result = ImportResult()
    for number, cells in rows[:first]:
        if not words_in(" ".join(cells)) <= _USUAL_WORDS:
            result.warn(Origin(file.name, number), "taken for a title or headings", " ".join(cells).strip())
    olds, news = (
        with_schemes([cell_at(cells, column) for _, cells in rows[first:]]) for column in columns[:2]
    )
    result.host = next((host for host, _ in Counter(map(bare_host, olds)).most_common() if host), "")
    for (number, cells), old, new in zip(rows[first:], olds, news, strict=True):
        try:
            _read_row(old, new, cells, columns, Origin(file.name, number), result)
        except ValueError as error:
            result.reject(Origin(file.name, number), str(error), cell_at(cells, columns.old))
    return result


def _refuse_if_no_redirects(text: str, rows: list[list[str]], columns: _Columns, file: Path) -> None:
    """Refuses a file unless a good part of its rows have an address, and another or a reason for none."""

    def is_redirect(cells: list[str]) -> bool:
        old, new, status, regex = (cell_at(cells, column) for column in columns)
        is_ended = not _GONE_WORDS.isdisjoint((new.lower(), status.lower()))
        return bool(ADDRESS.match(old) or _IS_YES(regex)) and (bool(ADDRESS.match(new)) or is_ended)

    sample = rows[:SAMPLE_ROWS]
    if 4 * sum(map(is_redirect, sample)) > len(sample):
        return
    if other := next((name for name, sign in _OTHER_FORMATS.items() if sign.search(text)), None):
        raise LrnError("this is no table of redirects", f"Read it with `lrn import {other}`.", file=file)
    if any(count_addresses(cells) == 1 for cells in sample):
        fix = f"{_NEEDED} If these are dead addresses, `lrn recover` proposes new ones."
        raise LrnError(
            "there are no redirects in this file, as it has no column of new addresses", fix, file=file
        )
    raise LrnError("there are no redirects in this file", _NEEDED, file=file)


def _layout(rows: list[Row], file: Path) -> tuple[int, _Columns]:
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
    start = next(
        at for at, cells in enumerate(sample) if ADDRESS.match(cell_at(cells, old)) or _is_flagged(cells, new)
    )
    headings = [cell_at(sample[start - 1], column) for column in (old, new)] if start else []
    if headings and all(
        re.search(r"[^\W\d]", heading) and not ADDRESS.match(heading) for heading in headings
    ):
        cause = f"the headings {headings[0]!r} and {headings[1]!r} do not say which address is the old one"
        raise LrnError(cause, "Call them From and To.", file=file, line=rows[start - 1][0])
    if all(_is_flagged(cells, new) for cells in sample[start:]):
        return start, _Columns(old, new, status=new + 2, regex=new + 1)
    return start, _Columns(old, new, next(statuses, new + 1))


def _is_flagged(cells: list[str], new: int) -> bool:
    return cell_at(cells, new + 1) in ("0", "1")


def _columns_named(cells: list[str], below: list[list[str]]) -> _Columns | None:
    """Finds the columns by their headings. Of "Old title" and "Old URL", the one with addresses wins."""
    addresses = [count_addresses(cell_at(row, at) for row in below) for at in range(len(cells))]
    statuses = [sum(_status_in(cell_at(row, at)) is not None for row in below) for at in range(len(cells))]
    found: dict[str, int] = {}
    for at in sorted(range(len(cells)), key=lambda at: (-addresses[at], -statuses[at])):
        role = next(
            (role for role, words in _HEADINGS.items() if words_in(cells[at]).intersection(words.split())),
            None,
        )
        if role and not ADDRESS.match(cells[at]):
            found.setdefault(role, at)
    # "Current URL" is the old one beside "New URL", and the new one beside "Previous URL".
    others = [at for at, count in enumerate(addresses) if count and cells[at] and at not in found.values()]
    if len(others) == 1 and not count_addresses(cells) and len(missing := {"old", "new"} - found.keys()) == 1:
        found[missing.pop()] = others[0]
    return _Columns(**found) if {"old", "new"} <= found.keys() else None


def _read_row(
    old: str, new: str, cells: list[str], columns: _Columns, origin: Origin, result: ImportResult
) -> None:
    status, others = (
        cell_at(cells, columns.status),
        [cell.lower() for at, cell in enumerate(cells) if at not in columns[:2]],
    )
    if not old:
        raise ValueError("it has no old address")
    if "\n" in old + new:
        raise ValueError("a cell runs over several lines, as after a quote that is not closed")
    if not all(_SWITCHES.get(cell, True) for cell in others):
        raise ValueError("it is disabled")
    if columns.regex is not None and (new == "/unknown" or not set(others).isdisjoint(_NO_REDIRECTS)):
        raise ValueError("it is no plain redirect")
    new, status = ("", new) if new == str(GONE) and not status else (new, status)
    if (code := _status_in(status) if status and status.lower() not in _SWITCHES else 301) is None:
        raise ValueError(f"{status!r} is not a status, such as 301")
    if _IS_YES(cell_at(cells, columns.regex)):
        return _read_pattern(old, "" if code in REFUSALS else new, code, origin, result)
    _check_addresses(old, new, result)
    path = "/" + "".join(old.split("/", 3)[3:]) if bare_host(old) else old
    if earlier := first_match(result.rules, path.removeprefix("/")):
        raise ValueError(f"it never applied, since line {earlier.origin.line} comes first")
    return result.add_move(path, "" if code == GONE else new, check_status(code), origin)


def _check_addresses(old: str, new: str, result: ImportResult) -> None:
    if bare_host(old) not in ("", result.host):
        raise ValueError(f"its host is not {result.host}, as the other rows' is. Import each host by itself")
    if re.search(r"/\*|^\^|\(\.[*+]\)", old):
        raise ValueError("it is a pattern. Write it under `rules:`")
    if re.search(r"\?(?![^=&#]+=[^&#]+(?:&[^=&#]+=[^&#]+)*(?:#|$)).*=", old):
        raise ValueError("a parameter of its query has no value")
    if re.fullmatch(r"[\d/.:,\s-]+", new) and not new.startswith("/"):
        raise ValueError(f"{new!r} is a date or a number, and no address")


def _read_pattern(old: str, new: str, status: int, origin: Origin, result: ImportResult) -> None:
    """Reads a pattern as Redirection does: it is searched for in the path, with its query."""
    if "\\?" in old:
        raise ValueError("its pattern looks at the query. Write it under `rules:`, with `when`")
    pattern = from_root(old)
    target = new.replace("$1", "/$1") if pattern.slashed else new
    result.add_rule(Match.REGEX, pattern.regex, target, status, origin)


def _status_in(cell: str) -> int | None:
    number = re.fullmatch(r"(\d{3})(?:[.,]0+|\s.*)?", cell)
    return int(number[1]) if number else _STATUS_WORDS.get(cell.lower())
