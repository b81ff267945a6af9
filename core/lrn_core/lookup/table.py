"""Reading the compiled form."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple
from unicodedata import normalize

from lrn_core.addresses.host import Host
from lrn_core.addresses.paths import quote_name, quote_target
from lrn_core.home import Infostructure
from lrn_core.lookup.paging import Pager
from lrn_core.names.file import from_row
from lrn_core.names.record import Kind, Record, is_file_name
from lrn_core.visibility.folders import Memory, PublicFolder, Publishing

if TYPE_CHECKING:
    from lrn_core.lookup.rule_index import RuleIndex

SCHEMA_VERSION = 9
SCHEMA = f"""
PRAGMA user_version = {SCHEMA_VERSION};
CREATE TABLE about (facts TEXT NOT NULL);
-- The key is the name as a request spells it, which is also the order of ?frags.
CREATE TABLE names (key TEXT PRIMARY KEY, folded TEXT, row TEXT) WITHOUT ROWID;
-- The names that give every request the same redirect: `302 ./a.html`. Apart, so that it fits in the cache.
CREATE TABLE shortcuts (name TEXT PRIMARY KEY, shortcut TEXT) WITHOUT ROWID;
CREATE TABLE listing (position INTEGER PRIMARY KEY, key TEXT NOT NULL);
-- What a search of the listing looks at, a line for each position, so that it can pass over many at once.
CREATE TABLE searchable (first INTEGER PRIMARY KEY, lines TEXT NOT NULL);
-- For each page, the old anchors that a reader may arrive with, and the old page of each.
CREATE TABLE strays (page TEXT, origin TEXT, key TEXT, PRIMARY KEY (page, origin, key)) WITHOUT ROWID;
CREATE TABLE rules (key TEXT, position INTEGER, rule TEXT, PRIMARY KEY (key, position)) WITHOUT ROWID;
"""
INDEXES = "CREATE INDEX by_folded ON names (folded);"
WATCHED = "?"  # in a shortcut, in place of the space: the link may be down
CELL_SEPARATOR = "\0"  # the one character that neither a path nor parsed HTML can hold

BATCH = 2000

_CACHE_KILOBYTES = 48 * 1024  # about the shortcuts of a million names
_SHORTCUTS_KEPT = 1 << 17
_NEIGHBOURS = 5000
_WORDS_SEARCHED = 10


class Serving(NamedTuple):
    """The settings that answering needs."""

    folder: str | None
    site: str | None
    lrn: str | None
    start: str
    host: Host
    root: str  # the path of the pages on their host
    publishing: Publishing
    inline: bool
    forward: bool


class About(NamedTuple):
    stamp: list[int]  # of the files it was compiled from
    digest: str  # of their contents
    title: str
    listed: int
    states: dict[str, int]  # how many names are in each
    rules: int
    is_built: bool

    @property
    def is_empty(self) -> bool:
        return not (self.is_built or self.listed or self.rules)


class OldAnchor(NamedTuple):
    origin: str  # the page that the anchor was on
    record: Record

    @property
    def fragment(self) -> str:
        return self.record.name[len(self.origin) + 1 :]


def fold(name: str) -> str:
    return name.lower() if name.isascii() else normalize("NFC", name).casefold()


class Table:
    """One infostructure, ready to answer. Threads may share it."""

    def __init__(self, infostructure: Infostructure, database: sqlite3.Connection) -> None:
        self.infostructure = infostructure
        self.name = infostructure.name
        self._reader = _Reader(database)
        self._query = self._reader.query
        self._shortcuts: dict[str, str] = {}  # the first to be asked for, which tend to be the popular ones
        facts = json.loads(self._query("SELECT facts FROM about")[0][0])
        serving = facts["serving"]
        self.serving = Serving(
            **serving | {"publishing": Publishing(*serving["publishing"]), "host": Host(*serving["host"])}
        )
        self._memory = Memory()
        self.about = About(**facts["about"])

    def heal_with(self, compile_again: Callable[[], sqlite3.Connection]) -> None:
        """Says where to get a sound database, should this one turn out to be damaged."""
        self._reader.compile_again = compile_again

    def close(self) -> None:
        self._reader.close()

    @property
    def folder(self) -> PublicFolder | None:
        """The base on disk. Found anew each time, since a deploy may swap a symlink."""
        if self._base is None:
            return None
        home, publishing = self.infostructure.directory, self.serving.publishing
        return PublicFolder(
            self._base, home, publishing, lambda path: is_file_name(self.get(path)), self._memory
        )

    @cached_property
    def _base(self) -> Path | None:
        return self.infostructure.base(self.serving.folder) if self.serving.folder else None

    @cached_property
    def rules(self) -> "RuleIndex":
        from lrn_core.lookup.rule_index import RuleIndex

        return RuleIndex(self._query)

    def get(self, name: str) -> Record | None:
        found = self._records("SELECT row FROM names WHERE key = ?", quote_name(name))
        return found[0] if found else None

    def shortcut(self, name: str) -> str | None:
        if known := self._shortcuts.get(name):
            return known
        found = self._query("SELECT shortcut FROM shortcuts WHERE name = ?", name)
        if found and len(self._shortcuts) < _SHORTCUTS_KEPT:
            self._shortcuts[name] = found[0][0]
        return found[0][0] if found else None

    def get_in_any_case(self, name: str) -> Record | None:
        found = self._records("SELECT row FROM names WHERE folded = ? LIMIT 2", fold(name))
        return found[0] if len(found) == 1 else None

    def successors(self, record: Record) -> list[Record]:
        return [
            other
            for other in map(self.get, record.successors)
            if other and other.resolves and not other.hidden
        ]

    def near(self, name: str) -> list[Record]:
        """Names that resolve and are spelt much like `name`; in a large table, among its neighbours."""
        from lrn_core.spelling import near

        folded = fold(name)
        select = (
            "SELECT folded FROM names WHERE folded {} ? AND (? OR NOT instr(folded, '#')) ORDER BY folded {}"
        )
        neighbours = {
            other
            for side in (select.format("<", "DESC"), select.format(">=", "ASC"))
            for (other,) in self._query(f"{side} LIMIT ?", folded, "#" in name, _NEIGHBOURS)
        }
        leaf = "/" + folded.rpartition("/")[2]
        elsewhere = sorted(other for other in neighbours if f"/{other}".endswith(leaf))
        likely = dict.fromkeys([*elsewhere[:5], *near(folded, sorted(neighbours), limit=10)])
        found = (self._records("SELECT row FROM names WHERE folded = ?", other) for other in likely)
        return [record for records in found for record in records if record.resolves and not record.hidden][
            :5
        ]

    def __iter__(self) -> Iterator[Record]:
        for batch in self._batches():
            yield from batch

    def frags(self, everything: bool) -> Iterator[bytes]:
        """The text of `?frags` or `?frags=all`, a piece at a time."""
        for batch in self._batches():
            if everything:
                lines = (
                    f"{_frag(record)}\t{record.kind}\t{record.state}\n"
                    for record in batch
                    if not record.hidden
                )
            else:
                lines = (f"{_frag(record)}\n" for record in batch if is_listed(record))
            yield "".join(lines).encode()

    def search(self, query: str, pager: Pager, among: Callable[[Record], bool] | None = None) -> list[Record]:
        """Returns a page of the names that hold all the words of `query`.

        It looks among the listed names, which have an index, unless `among` chooses others.
        """
        words = fold(query).split()[:_WORDS_SEARCHED]
        if among:
            found = (r for r in self if among(r) and all(word in search_line(r) for word in words))
            return pager.take_or_last(list(found))
        positions = pager.take(self._search(words) if words else [range(self.about.listed)])
        select = "SELECT row FROM listing JOIN names USING (key) WHERE position = ?"
        return [record for position in positions for record in self._records(select, position)]

    def old_anchors(self, page: str, origin: str | None = None) -> list[OldAnchor]:
        """The old anchors that a reader may bring to `page`: from one old page, or from any."""
        select = "SELECT origin, row FROM strays JOIN names USING (key) WHERE page = ?"
        rows = self._query(f"{select} AND origin = ?", page, origin) if origin else self._query(select, page)
        return [OldAnchor(path, _record(row)) for path, row in rows]

    def _search(self, words: list[str]) -> Iterator[Sequence[int]]:
        for first in range(0, self.about.listed, BATCH):
            [(text,)] = self._query("SELECT lines FROM searchable WHERE first = ?", first)
            if all(word in text for word in words):
                lines = text.split("\n")
                found = [position for position, line in enumerate(lines, first) if words[0] in line]
                for word in words[1:]:
                    found = [position for position in found if word in lines[position - first]]
                yield found

    def _batches(self) -> Iterator[list[Record]]:
        after = ""
        while batch := self._records(
            "SELECT row FROM names WHERE key > ? ORDER BY key LIMIT ?", after, BATCH
        ):
            yield batch
            after = quote_name(batch[-1].name)

    def _records(self, sql: str, *values: object) -> list[Record]:
        return [_record(row) for (row,) in self._query(sql, *values)]


class _Reader:
    """A connection that threads take in turns, and that closes with its last user."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._lock = Lock()
        self.compile_again: Callable[[], sqlite3.Connection] | None = None
        self._use(database)

    def close(self) -> None:
        self._database.close()

    __del__ = close

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self._cursor.execute(sql, values).fetchall()
            except sqlite3.DatabaseError as error:
                if self.compile_again is None or type(error) is not sqlite3.DatabaseError:
                    raise
            self._use(self.compile_again())
            return self._cursor.execute(sql, values).fetchall()

    def _use(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._cursor = database.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")


def search_line(record: Record) -> str:
    """Returns the text that a search looks at."""
    return fold(f"{record.name} {record.description}").replace("\n", " ")


def is_listed(record: Record) -> bool:
    return record.resolves and record.kind in (Kind.PATH, Kind.SHORT) and not record.hidden


def _record(row: str) -> Record:
    return from_row(row.split(CELL_SEPARATOR))


def _frag(record: Record) -> str:
    return f"{quote_name(record.name)}\t{quote_target(record.target) if record.resolves else ''}"
