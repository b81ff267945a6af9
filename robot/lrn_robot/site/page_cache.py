"""Pages as a build has read them, by their bytes. Generators rewrite every file, so its time says nothing."""

import hashlib
import io
import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import turbohtml
import zstandard

import lrn_core
from lrn_core.html.links import Link, Use
from lrn_core.html.outside import OutsideLink
from lrn_core.html.page import Form, Mark, Page
from lrn_core.html.section import Block, Mention, Role, Section

_PARTS = (Page, Form, Mark, Link, Use, OutsideLink, Section, Role, Block, Mention)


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


def key_of(url: str, data: bytes) -> bytes:
    return hashlib.sha256(b"\0".join([_reader(), url.encode(), data])).digest()


@cache
def _reader() -> bytes:
    """Returns a digest of the code that reads a page, which may change while the version does not."""
    core = Path(lrn_core.__file__).parent
    sources = (
        file.read_bytes() for part in ("html", "addresses") for file in sorted((core / part).glob("*.py"))
    )
    return hashlib.sha256(b"".join([turbohtml.__version__.encode(), *sources])).digest()


class PageCache:
    """The pages of one build. Whatever goes wrong with it, they are only read again."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._unused = {key for (key,) in connection.execute("SELECT key FROM pages")}

    @property
    def is_empty(self) -> bool:
        return not self._unused

    def get(self, key: bytes) -> Page | None:
        with suppress(sqlite3.Error, zstandard.ZstdError, pickle.UnpicklingError):
            for (data,) in self._connection.execute("SELECT page FROM pages WHERE key = ?", [key]):
                page = unpacked(data)
                self._unused.discard(key)
                return page
        return None

    def put(self, key: bytes, page: bytes) -> None:
        self._unused.discard(key)
        with suppress(sqlite3.Error):
            self._connection.execute("INSERT OR REPLACE INTO pages VALUES (?, ?)", [key, page])

    def commit(self) -> None:
        """Saves what was put, and drops the pages that the site no longer has."""
        with suppress(sqlite3.Error):
            self._connection.executemany("DELETE FROM pages WHERE key = ?", ([key] for key in self._unused))
            self._connection.commit()


@contextmanager
def page_cache(file: Path) -> Iterator[PageCache | None]:
    """Opens the cache, or gives None if that cannot be done. A damaged one is started again next time."""
    try:
        connection = sqlite3.connect(file)
    except sqlite3.Error:
        yield None
        return
    with closing(connection):
        try:
            connection.executescript(
                "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
                "CREATE TABLE IF NOT EXISTS pages (key BLOB PRIMARY KEY, page BLOB NOT NULL)"
            )
            pages = PageCache(connection)
        except sqlite3.Error:
            file.unlink(missing_ok=True)
            pages = None
        yield pages
        if pages:
            pages.commit()
