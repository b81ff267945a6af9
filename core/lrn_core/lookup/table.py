"""Reading the compiled form."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from unicodedata import normalize

from lrn_core.addresses.host import Host, Style, stem_of_address
from lrn_core.addresses.paths import INDEX, Location, is_elsewhere, quote_name, quote_target, without_query
from lrn_core.home import Infostructure
from lrn_core.lookup.paging import Pager
from lrn_core.lookup.searching import best_of, closest, readings, search_line
from lrn_core.names.file import from_row
from lrn_core.names.record import Kind, Record, State, is_file_name, reused_address
from lrn_core.visibility.folders import Memory, PublicFolder, Publishing

if TYPE_CHECKING:
    from lrn_core.lookup.rule_index import RuleIndex

SCHEMA_VERSION = 13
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
-- The fragments that a browser would not find by itself: of which page, and where a redirect of that arrives.
CREATE TABLE old_anchors (
    origin TEXT, fragment TEXT, arrival TEXT, key TEXT, PRIMARY KEY (origin, fragment)
) WITHOUT ROWID;
-- The pages that are no longer where they were, or that have such fragments.
CREATE TABLE old_pages (key TEXT PRIMARY KEY, has_anchors INTEGER) WITHOUT ROWID;
CREATE TABLE rules (key TEXT, position INTEGER, rule TEXT, PRIMARY KEY (key, position)) WITHOUT ROWID;
"""
INDEXES = "CREATE INDEX by_folded ON names (folded); CREATE INDEX by_arrival ON old_anchors (arrival);"
WATCHED = "?"  # after a shortcut's status: the link may be down
CELL_SEPARATOR = "\0"  # the one character that neither a path nor parsed HTML can hold

BATCH = 2000

_CACHE_KILOBYTES = 48 * 1024  # about the shortcuts of a million names
_SHORTCUTS_KEPT = 1 << 17
_NEIGHBOURS = 5000

_Item = TypeVar("_Item")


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
    style: Style
    cors: str
    queries: list[str]  # the parameters that are part of some name

    def address_for(self, target: str, name: str = "") -> str:
        """Returns a target as a reader is sent to it, unless that would lead back to the path `name`."""
        address = self.style.spell(target)
        is_taken = without_query(address) == (name or None) or (without_query(target) == INDEX != self.start)
        return target if is_taken else address

    def address_of(self, record: Record) -> str:
        return self.address_for(record.target, record.name if record.kind is Kind.PATH else "")


class About(NamedTuple):
    stamp: list[int]  # of the files it was compiled from
    digest: str  # of their contents
    title: str
    listed: int
    states: dict[str, int]  # how many names are in each
    rules: int
    is_built: bool
    losses: int  # that await a decision
    doubts: int

    @property
    def is_empty(self) -> bool:
        return not (self.is_built or self.listed or self.rules)


class OldAnchor(NamedTuple):
    origin: str  # the page that the anchor was on
    fragment: str
    arrival: str  # where a reader who asks for that page ends up
    record: Record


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
        parts = {"publishing": Publishing, "host": Host, "style": Style}
        self.serving = Serving(**serving | {key: part(*serving[key]) for key, part in parts.items()})
        self._memory = Memory()
        self.about = About(**facts["about"])

    def heal_with(self, compile_again: Callable[[], sqlite3.Connection]) -> None:
        """Says where to get a sound database, should this one turn out to be damaged."""
        self._reader.compile_again = compile_again

    def close(self) -> None:
        self._reader.close()

    @property
    def folder(self) -> PublicFolder | None:
        """The base on disk. It is found anew each time, since a deploy may swap a symlink."""
        if self._base is None:
            return None
        home, publishing = self.infostructure.directory, self.serving.publishing
        return PublicFolder(
            self._base, home, publishing, lambda path: is_file_name(self.get(path)), self._memory
        )

    def is_on_disk(self, path: str) -> bool:
        """Says whether the base has such a file, public or not. That is far quicker than asking `folder`."""
        return self._base is not None and os.path.isfile(f"{self._base}/{path}")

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

    def has_file_in_any_case(self, path: str) -> bool:
        return any(map(is_file_name, self._records("SELECT row FROM names WHERE folded = ?", fold(path))))

    def successors(self, record: Record) -> list[Record]:
        """Returns where the content of a lost name may have gone, the likeliest first."""
        others = filter(None, map(self.get, record.successors))
        return [other for other in others if other.resolves and not other.hidden]

    def offers_for(self, record: Record) -> list[Record]:
        """Returns the successors of a lost name and, for a section, the page that it was on."""
        offers, place = self.successors(record), record.location
        page = self.get(place.path) if place and place.fragment else None
        is_new = page and page.resolves and not page.hidden and all(o.target != page.target for o in offers)
        return [*offers, page] if page and is_new else offers

    def near(self, name: str) -> list[Record]:
        """Returns the names that `name` may be a slip for; in a large table, from among its neighbours."""
        folded = fold(name)
        select = (
            "SELECT folded FROM names WHERE folded {} ? AND (? OR NOT instr(folded, '#')) ORDER BY folded {}"
        )
        neighbours = {
            other
            for side in (select.format("<", "DESC"), select.format(">=", "ASC"))
            for (other,) in self._query(f"{side} LIMIT ?", folded, "#" in name, _NEIGHBOURS)
        }
        scored = (
            (record, score)
            for other, score in closest(folded, neighbours).items()
            for record in self._records("SELECT row FROM names WHERE folded = ?", other)
            if is_suggested(record)
        )
        return best_of(folded, scored)

    def live_twin_of(self, path: str) -> Record | None:
        """Returns the page whose address differs only in its ending, as `a.html` from `a/index.html`."""
        stem = stem_of_address(path)
        twins = (self.get(twin) for twin in (f"{stem}.html", f"{stem}/{INDEX}".lstrip("/")) if twin != path)
        return next(filter(is_file_name, twins), None)

    def __iter__(self) -> Iterator[Record]:
        for batch in self._batches():
            yield from batch

    def frags(self, everything: bool) -> Iterator[bytes]:
        """Yields the text of `?frags` or `?frags=all`, a piece at a time."""
        for batch in self._batches():
            if everything:
                lines = (self._full_frag(record) for record in batch if not record.hidden)
            else:
                lines = (f"{_frag(record)}\n" for record in batch if is_listed(record))
            yield "".join(lines).encode()

    def _full_frag(self, record: Record) -> str:
        line = f"{_frag(record)}\t{record.kind}\t{record.state}"
        reused = reused_address(record, self.get)
        return f"{line}\t{quote_name(reused)}\n" if reused else f"{line}\n"

    def search(self, query: str, pager: Pager, among: Callable[[Record], bool] | None = None) -> list[Record]:
        """Returns a page of the names that hold all the words of `query`.

        It looks among the listed names, which have an index, unless `among` chooses others.
        """
        if among:
            return pager.take(self._first_found(query, partial(self._search_among, among)))
        positions = pager.take(self._first_found(query, self._search))
        select = "SELECT row FROM listing JOIN names USING (key) WHERE position = ?"
        return [record for position in positions for record in self._records(select, position)]

    def is_only_name(self, record: Record) -> bool:
        """Says whether a section has no name but this address, as under `publish: marked`."""
        return record.kind is Kind.ANCHOR and not record.minor and record.target not in self._short_targets

    @cached_property
    def _short_targets(self) -> set[str]:
        return {record.target for record in self if record.kind is Kind.SHORT and record.resolves}

    def search_line(self, record: Record) -> str:
        place = record.location
        page = self.get(place.path) if place else None
        return search_line(record, page.description if page else "")

    def old_anchors_of(self, page: str) -> list[OldAnchor]:
        """Returns the fragments of `page` that are neither there, nor found by way of its redirect."""
        return self._old_anchors("origin", page)

    def old_anchors_at(self, page: str) -> list[OldAnchor]:
        """Returns those that a reader may bring to `page`: its own, and those of pages that moved there."""
        return self._old_anchors("arrival", page)

    def old_pages(self) -> list[tuple[Record, bool]]:
        """Returns each page that has moved, gone or lost fragments, with whether it has old anchors."""
        rows = self._query("SELECT row, has_anchors FROM old_pages JOIN names USING (key)")
        return [(_record(row), bool(has_anchors)) for row, has_anchors in rows]

    @cached_property
    def has_old_pages(self) -> bool:
        return bool(self._query("SELECT 1 FROM old_pages LIMIT 1"))

    def _old_anchors(self, column: str, page: str) -> list[OldAnchor]:
        select = "SELECT origin, fragment, arrival, row FROM old_anchors JOIN names USING (key)"
        rows = self._query(f"{select} WHERE {column} = ?", page)
        return [OldAnchor(origin, fragment, arrival, _record(row)) for origin, fragment, arrival, row in rows]

    @staticmethod
    def _first_found(
        query: str, search: Callable[[list[str]], Iterable[Sequence[_Item]]]
    ) -> list[Sequence[_Item]]:
        found = (list(filter(None, search(words))) for words in readings(query))
        return next(filter(None, found), [])

    def _search_among(self, among: Callable[[Record], bool], words: list[str]) -> Iterator[list[Record]]:
        for batch in self._batches():
            lines = ((record, self.search_line(record) if words else "") for record in batch if among(record))
            yield [record for record, line in lines if all(word in line for word in words)]

    def _search(self, words: list[str]) -> Iterator[Sequence[int]]:
        if not words:
            yield range(self.about.listed)
            return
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


def page_named_by(record: Record) -> str | None:
    """Returns the page whose fragments readers may add to this name, if it names a whole page."""
    if record.kind is Kind.PATH:
        return record.name
    wholes = (target for target in (record.original, record.target) if "#" not in target)
    whole = next(wholes, None) if record.kind is Kind.SHORT else None
    return None if whole is None or is_elsewhere(whole) else Location.of(whole).path


def is_suggested(record: Record) -> bool:
    return not record.hidden and record.kind is not Kind.LINK and record.state is not State.GONE


def is_listed(record: Record) -> bool:
    return record.resolves and record.kind in (Kind.PATH, Kind.SHORT) and not record.hidden


def _record(row: str) -> Record:
    return from_row(row.split(CELL_SEPARATOR))


def _frag(record: Record) -> str:
    return f"{quote_name(record.name)}\t{quote_target(record.target) if record.resolves else ''}"
