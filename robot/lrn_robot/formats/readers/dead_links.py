"""Reading addresses that are said to be dead: in an access log, a sitemap, a table or a plain list."""

import codecs
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lrn_core import limits
from lrn_core.addresses.paths import without_query
from lrn_core.errors import LrnError
from lrn_core.html.parsing import decode_text, is_text
from lrn_core.html.xml import read_sitemap
from lrn_robot.formats.readers.result import with_schemes
from lrn_robot.formats.spreadsheets import (
    ADDRESS,
    SAMPLE_ROWS,
    Row,
    cell_at,
    read_rows,
    within_limit,
    words_in,
)
from lrn_robot.site.archives import ZIP_START, decompressed, refuse_if_too_large, refusing_damage
from lrn_robot.support.findings import Progress

_SAMPLE_BYTES = 256 * 1024
_REQUEST = re.compile(r'"([A-Z]+) (\S+)(?: HTTP/[\d.]+)?" (\d{3})\b')
_LOGGED_BYTE = re.compile(r"\\x([0-9a-fA-F]{2})")
_HITS_BY_STATUS = {"404": 1, "410": 1} | dict.fromkeys(
    ["200", "206", "301", "302", "303", "304", "307", "308"], 0
)
_COUNTED = re.compile(r"(?:(\d+)\s+)?([^#\s].*?)(?:\s(\d+))?")
_NUMBER = re.compile(r"\d{1,15}(?:[,.\s']\d{3}){0,4}")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[Ee]\+?\d{1,2}")
_HITS = (
    "hits",
    "pageviews",
    "views",
    "aufrufe",
    "requests",
    "count",
    "visits",
    "sessions",
    "clicks",
    "klicks",
)
_HEADING = re.compile(r"(?:url|uri|path|page|link|address|404)e?s?", re.IGNORECASE)
_FROM_WHERE = {"referrer", "referer", "source", "from", "linked", "previous"}
KINDS = (
    "Give an access log of Apache or nginx, a CSV file, a sitemap, or a list with an address on each line."
)


class Listed(NamedTuple):
    address: str  # a URL or a path, as written
    hits: int  # 0 if a log says that it worked, later than it failed


@contextmanager
def reading(file: Path, progress: Progress) -> Iterator[tuple[Iterable[Listed], bool]]:
    """Yields a file's addresses, and whether it is a log. It reads the file once, so that may be a pipe."""
    if file.is_dir():
        raise LrnError("this is a folder", "Name the files in it.", file=file)
    with refusing_damage(file), file.open("rb") as plain, decompressed(plain) as stream:
        start = stream.read(_SAMPLE_BYTES)
        encoding = _encoding_of_log(start)
        if _REQUEST.search(start.decode(encoding, errors="replace")):
            blocks = chain([start], iter(partial(stream.read, limits.MEGABYTE), b""))
            yield _in_log(codecs.iterdecode(blocks, encoding, errors="replace"), file, progress), True
        else:
            yield _in_list(start + within_limit(stream, file), file), False


def _in_log(blocks: Iterable[str], file: Path, progress: Progress) -> Iterator[Listed]:
    """Yields each request to read a page that failed with 404 or 410, and each that succeeded."""
    size, count, rest = 0, 0, ""
    for block in chain(blocks, ["\n"]):
        *lines, rest = (rest[-limits.LOG_LINE_BYTES :] + block).split("\n")
        size, count = size + len(block), count + len(lines)
        progress(f"Reading {file.name}", count, None)
        refuse_if_too_large(file, size, files=1)
        for found in filter(None, map(_REQUEST.search, lines)):
            method, address, status = found.groups()
            if method in ("GET", "HEAD") and address.startswith("/") and status in _HITS_BY_STATUS:
                yield Listed(
                    _LOGGED_BYTE.sub(r"%\1", address) if "\\" in address else address, _HITS_BY_STATUS[status]
                )


def _in_list(data: bytes, file: Path) -> list[Listed]:
    if data.startswith(ZIP_START + b"\x03\x04"):
        listed = [
            one for table in _tables_in_zip(data, file) for one in _in_text(decode_text(table, None), file)
        ]
    elif not is_text(data):
        raise LrnError("this is not text", f"Save a workbook as CSV. {KINDS}", file=file)
    elif (text := decode_text(data, None).lstrip()).startswith(("{", "[")):
        raise LrnError("this is JSON, or a log of errors", KINDS, file=file)
    else:
        listed = _in_sitemap(data, file) if text.startswith("<") else _in_text(text, file)
    addresses = with_schemes([one.address for one in listed])
    return [Listed(address, one.hits) for address, one in zip(addresses, listed, strict=True)]


def _encoding_of_log(start: bytes) -> str:
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def _tables_in_zip(data: bytes, file: Path) -> Iterator[bytes]:
    """Yields the CSV files in an archive, which is how Search Console hands them out."""
    with refusing_damage(file), zipfile.ZipFile(io.BytesIO(data)) as packed:
        tables = [
            entry for entry in packed.infolist() if re.fullmatch(r"(?!__MACOSX).*\.(?i:csv)", entry.filename)
        ]
        if not tables:
            raise LrnError("this is a workbook, or an archive with no CSV file", "Save it as CSV.", file=file)
        refuse_if_too_large(file, sum(entry.file_size for entry in tables), len(tables))
        for entry in tables:
            with packed.open(entry) as stream:
                yield within_limit(stream, file)


def _in_sitemap(data: bytes, file: Path) -> list[Listed]:
    pages, sitemaps = read_sitemap(data)
    if sitemaps and not pages:
        raise LrnError("this only lists other sitemaps", f"Give those, such as {sitemaps[0]}.", file=file)
    return [Listed(url, 1) for url in pages]


def _in_text(text: str, file: Path) -> list[Listed]:
    rows = read_rows(text, file)
    sample = [cells for _, cells in rows[:SAMPLE_ROWS] if any(map(ADDRESS.match, cells))]
    is_table = 2 * sum(len(cells) > 1 for cells in sample) > len(sample)
    if is_table and (len(rows) > 1 or rows[0][1][-1].isdecimal()):
        return _in_table(rows)
    # A plain list, in which an address may have a comma, be one word, or have a count before or after it.
    lines = (_COUNTED.fullmatch(line.strip().strip('"')) for line in text.splitlines())
    listed = (Listed(line[2], _hits_in(line[1] or line[3] or "")) for line in lines if line)
    return [one for one in listed if _is_address(one.address) or _is_bare_name(one.address)]


def _is_bare_name(line: str) -> bool:
    return re.fullmatch(r"(?!\d+$)\w[\w#-]*", line) is not None and not _HEADING.fullmatch(line)


def _in_table(rows: list[Row]) -> list[Listed]:
    """Takes the column that has most addresses, unless it says where readers came from."""
    sample = [cells for _, cells in rows[:SAMPLE_ROWS]]
    counts = Counter(at for cells in sample for at, cell in enumerate(cells) if _is_address(cell))
    if not counts:
        return []
    first = next(at for at, cells in enumerate(sample) if any(map(_is_address, cells)))
    above = (list(map(words_in, cells)) for cells in sample[:first])
    headings = max(
        above,
        key=lambda row: (any(words.intersection(_HITS) for words in row), sum(map(bool, row))),
        default=[],
    )

    def rank(column: int) -> tuple[bool, int, int]:
        is_origin = column < len(headings) and not headings[column].isdisjoint(_FROM_WHERE)
        return not is_origin, counts[column], -column

    column = max(counts, key=rank)
    hits = next((at for word in _HITS for at, heading in enumerate(headings) if word in heading), None)
    if not headings and len(sample[first]) == 2:
        hits = 1 - column
    cells = ((cell_at(row, column), cell_at(row, hits)) for _, row in rows[first:])
    return [Listed(address, _hits_in(number)) for address, number in cells if _is_address(address)]


def _is_address(cell: str) -> bool:
    return cell.startswith(("/", "?")) or bool(ADDRESS.match(without_query(cell)))


def _hits_in(cell: str) -> int:
    """Returns a count such as 1,234. An address that is listed was asked for at least once."""
    if _ROUNDED.fullmatch(cell):
        return max(1, round(float(cell.replace(",", "."))))
    return max(1, int(re.sub(r"\D", "", found[0]))) if (found := _NUMBER.match(cell)) else 1
