"""Pages as a build has read them, by their bytes. Generators rewrite every file, so its time says nothing."""

import hashlib
import io
import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import turbohtml
import zstandard

import lrn_core
from lrn_core.html.links import Use
from lrn_core.html.outside import OutsideLink
from lrn_core.html.page import Form, Mark, Page
from lrn_core.html.section import Block, Mention, Role, Section

_DAMAGE = (sqlite3.Error, UnicodeDecodeError)  # the second, if its message quotes damaged text
_PARTS = (Page, Form, Mark, Use, OutsideLink, Section, Role, Block, Mention)


class _PageUnpickler(pickle.Unpickler):
    """It makes only the parts of a page, so a cache from elsewhere can run nothing."""

    def find_class(self, module: str, name: str) -> type:
        for part in _PARTS:
            if (module, name) == (part.__module__, part.__name__):
                return part
        raise pickle.UnpicklingError(name)


def packed(page: Page) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(pickle.dumps(page))


def unpacked(data: bytes) -> Page:
    page: Page = _PageUnpickler(io.BytesIO(zstandard.decompress(data))).load()
    return page


def key_of(url: str, digest: str) -> bytes:
    return hashlib.sha256(b"\0".join([_reader(), url.encode(), digest.encode()])).digest()


@cache
def _reader() -> bytes:
    """Returns a digest of the code that reads a page, which may change while the version does not."""
    core = Path(lrn_core.__file__).parent
    sources = (
        file.read_bytes() for part in ("html", "addresses") for file in sorted((core / part).glob("*.py"))
    )
    return hashlib.sha256(b"".join([turbohtml.__version__.encode(), *sources])).digest()


class PageCache:
    """Pages that earlier builds have read. Whatever goes wrong with it, they are only read again."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: bytes) -> Page | None:
        with suppress(*_DAMAGE, zstandard.ZstdError, pickle.UnpicklingError):
            for (data,) in self._connection.execute("SELECT page FROM pages WHERE key = ?", [key]):
                return unpacked(data)
        return None

    def put(self, key: bytes, page: bytes) -> None:
        with suppress(*_DAMAGE):
            self._connection.execute("INSERT OR REPLACE INTO pages VALUES (?, ?)", [key, page])

    def commit(self, wanted: set[bytes]) -> None:
        """Saves what was put, and drops every page whose key is not `wanted`."""
        with suppress(*_DAMAGE):
            others = [
                row for row in self._connection.execute("SELECT key FROM pages") if row[0] not in wanted
            ]
            self._connection.executemany("DELETE FROM pages WHERE key = ?", others)
            self._connection.commit()


@contextmanager
def page_cache(file: Path, read_only: bool) -> Iterator[PageCache]:
    """Opens the cache. One that cannot be opened is empty, and is started again next time."""
    with ExitStack() as stack:
        try:
            uri = f"{file.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}"
            connection = stack.enter_context(closing(sqlite3.connect(uri, uri=True)))
            connection.executescript(
                "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
                "CREATE TABLE IF NOT EXISTS pages (key BLOB PRIMARY KEY, page BLOB NOT NULL)"
            )
        except _DAMAGE:
            connection = stack.enter_context(closing(sqlite3.connect(":memory:")))  # which has no table
            if not read_only:
                with suppress(OSError):
                    file.unlink()
        yield PageCache(connection)
