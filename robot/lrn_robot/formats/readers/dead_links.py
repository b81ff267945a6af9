"""Reading addresses that are said to be dead: in an access log, a sitemap, a table or a plain list."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from lrn_core import limits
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
from lrn_robot.site.archives import ZIP_START, refuse_if_too_large, refusing_damage
from lrn_robot.support.findings import Progress

_OPENERS: dict[bytes, Callable[[Path], IO[bytes] | io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_SAMPLE_BYTES = 256 * 1024
_REQUEST = re.compile(r'"([A-Z]+) (\S+)(?: HTTP/[\d.]+)?" (\d{3})\b')
_LOGGED_BYTE = re.compile(r"\\x([0-9a-fA-F]{2})")
_DEAD, _WORKING = ("404", "410"), ("200", "206", "301", "302", "303", "304", "307", "308")
_COUNTED = re.compile(r"\s*(\d+)\s+(\S+)")  # as `uniq -c` writes
_NUMBER = re.compile(r"\d+(?:[,.\s']\d{3})*")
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
_KINDS = (
    "Give an access log of Apache or nginx, a CSV file, a sitemap, or a list with an address on each line."
)


class Listed(NamedTuple):
    address: str  # a URL or a path, as written
    hits: int  # 0 if a log says that it worked, later than it failed


def is_log(file: Path) -> bool:
    with _unpacked(file) as stream:
        start = stream.read(_SAMPLE_BYTES)
    return _REQUEST.search(start.decode(_encoding_of_log(start), errors="replace")) is not None


def read_log(file: Path, progress: Progress) -> Iterator[Listed]:
    """Yields each request to read a page that failed with 404 or 410, and each that succeeded."""
    with _unpacked(file) as stream:
        encoding = _encoding_of_log(stream.read(2))
        stream.seek(0)
        text, size = io.TextIOWrapper(stream, encoding, errors="replace"), 0  # type: ignore[type-var]
        for count, line in enumerate(iter(partial(text.readline, limits.LOG_LINE_BYTES), "")):
            size += len(line)
            if count % 10_000 == 0:
                progress(f"Reading {file.name}", count, None)
                refuse_if_too_large(file, size, files=1)
            if (found := _REQUEST.search(line)) and found[1] in ("GET", "HEAD") and found[2].startswith("/"):
                address = _LOGGED_BYTE.sub(r"%\1", found[2]) if "\\" in found[2] else found[2]
                if found[3] in _DEAD or found[3] in _WORKING:
                    yield Listed(address, hits=1 if found[3] in _DEAD else 0)


def read_list(file: Path) -> list[Listed]:
    """Returns the addresses in anything but a log."""
    with _unpacked(file) as stream:
        data = within_limit(stream, file)
    if data.startswith(ZIP_START + b"\x03\x04"):
        listed = [
            one for table in _tables_in_zip(data, file) for one in _in_text(decode_text(table, None), file)
        ]
    elif not is_text(data):
        raise LrnError("this is not text", f"Save a workbook as CSV. {_KINDS}", file=file)
    elif (text := decode_text(data, None)).lstrip().startswith("<"):
        listed = _in_sitemap(data, file)
    else:
        listed = _in_text(text, file)
    if not listed:
        raise LrnError("there are no addresses in this file", _KINDS, file=file)
    addresses = with_schemes([one.address for one in listed])
    return [Listed(address, one.hits) for address, one in zip(addresses, listed, strict=True)]


@contextmanager
def _unpacked(file: Path) -> Iterator[IO[bytes] | io.BufferedIOBase]:
    if file.is_dir():
        raise LrnError("this is a folder", "Name the files in it.", file=file)
    with file.open("rb") as plain, refusing_damage(file):
        start = plain.peek(8)
        opener = next((opener for mark, opener in _OPENERS.items() if start.startswith(mark)), None)
        with opener(file) if opener else plain as stream:
            yield stream


def _encoding_of_log(start: bytes) -> str:
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def _tables_in_zip(data: bytes, file: Path) -> Iterator[bytes]:
    """Yields the CSV files in an archive, which is how Search Console hands them out."""
    with refusing_damage(file), zipfile.ZipFile(io.BytesIO(data)) as packed:
        tables = [entry for entry in packed.infolist() if re.fullmatch(r"[^.]*\.(?i:csv)", entry.filename)]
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
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    if lines and all(counted := list(map(_COUNTED.fullmatch, lines))):
        return [Listed(one[2], int(one[1])) for one in counted if one and ADDRESS.match(one[2])]
    rows = read_rows(text, file)
    sample = [cells for _, cells in rows[:SAMPLE_ROWS] if any(map(ADDRESS.match, cells))]
    if not any(len(cells) == 1 for cells in sample):
        return _in_table(rows)
    # A plain list, in which an address may have a comma, or be one word.
    entries = (line.strip('"') for line in lines)
    return [Listed(one, 1) for one in entries if _is_address(one) or _is_bare_name(one)]


def _is_bare_name(line: str) -> bool:
    return re.fullmatch(r"\w[\w#-]*", line) is not None and not _HEADING.fullmatch(line)


def _in_table(rows: list[Row]) -> list[Listed]:
    """Takes the column that has most addresses, unless it says where readers came from."""
    sample = [cells for _, cells in rows[:SAMPLE_ROWS]]
    counts = Counter(at for cells in sample for at, cell in enumerate(cells) if _is_address(cell))
    if not counts:
        return []
    first = next(at for at, cells in enumerate(sample) if any(map(_is_address, cells)))
    above = (cells for cells in reversed(sample[:first]) if not any(map(_NUMBER.fullmatch, cells)))
    headings = list(map(words_in, next(above, [])))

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
    return cell.startswith(("/", "?")) or bool(
        ADDRESS.match(cell.partition("#")[0].partition("?")[0]) and not _is_date(cell)
    )


def _is_date(cell: str) -> bool:
    return re.fullmatch(r"[\d/.:\s-]+", cell) is not None


def _hits_in(cell: str) -> int:
    """Returns a count such as 1,234. An address that is listed was asked for at least once."""
    with suppress(ValueError):
        return max(1, int(re.sub(r"\D", "", found[0]))) if (found := _NUMBER.match(cell)) else 1
    return 1
