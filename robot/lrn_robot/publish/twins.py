"""Compressed twins: `a.html.gz` must say what `a.html` says, since servers send it in its place."""

import gzip
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import brotli
import zstandard

from lrn_core import limits
from lrn_robot.net.decoding import read_body
from lrn_robot.net.verdicts import FetchError

_PACKERS: dict[str, tuple[str, Callable[[bytes], bytes]]] = {
    ".gz": ("gzip", partial(gzip.compress, mtime=0)),
    ".br": ("br", partial(brotli.compress, quality=9)),
    ".zst": ("zstd", zstandard.compress),
}


def repacked_twins(
    path: str, old: bytes, new: bytes, file_at: Callable[[str], Path]
) -> Iterator[tuple[str, bytes]]:
    """Yields each twin of `path` that holds `old`, with the bytes that make it hold `new`."""
    for twin in twins_holding(path, old, file_at):
        _, pack = _PACKERS[twin.removeprefix(path)]
        yield twin, pack(new)


def twins_holding(path: str, data: bytes, file_at: Callable[[str], Path]) -> Iterator[str]:
    """Yields the path of each twin of `path` that unpacks to `data`."""
    for suffix, (encoding, _) in _PACKERS.items():
        twin = file_at(path + suffix)
        if twin.is_file() and twin.stat().st_size <= limits.PAGE_BYTES and _holds(twin, encoding, data):
            yield path + suffix


def _holds(twin: Path, encoding: str, data: bytes) -> bool:
    try:
        return read_body([twin.read_bytes()], encoding, limits.PAGE_BYTES).data == data
    except FetchError:
        return False
