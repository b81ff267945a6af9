"""Opening an infostructure's table: the compiled file if it is current, else the sources themselves."""

import sqlite3
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lrn_core import __version__
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, not_built
from lrn_core.lookup.sealing import is_damaged
from lrn_core.lookup.table import SCHEMA_VERSION, Table
from lrn_core.stamps import stamp_of


class Sources(NamedTuple):
    stamp: list[int]
    settings: bytes
    names: bytes | None
    rules: bytes | None

    @classmethod
    def read(cls, infostructure: Infostructure) -> "Sources":
        stamp = sources_stamp(infostructure)  # first, so that a change while reading shows later
        optional = (infostructure.names_file, infostructure.rules_file)
        names, rules = (file.read_bytes() if file.exists() else None for file in optional)
        return cls(stamp, infostructure.settings_file.read_bytes(), names, rules)

    @property
    def digest(self) -> str:
        import hashlib

        digest = hashlib.sha256(__version__.encode() + self.settings)
        digest.update(self.names or b"")
        digest.update(self.rules or b"")
        return digest.hexdigest()[:32]


def sources_stamp(infostructure: Infostructure) -> list[int]:
    return stamp_of(infostructure.settings_file, infostructure.names_file, infostructure.rules_file)


def open_table(infostructure: Infostructure, verifies: bool = True) -> Table:
    """Opens the table as the files now stand. It writes only to replace a damaged compiled file."""
    if verifies and is_damaged(infostructure.compiled_file):
        return Table(infostructure, _healed(infostructure))
    compiled = open_compiled(infostructure)
    if compiled and compiled.about.stamp == sources_stamp(infostructure):
        return compiled
    sources = Sources.read(infostructure)
    if compiled and compiled.about.digest == sources.digest:  # as after a copy of the whole directory
        return compiled
    from lrn_core.lookup.compiling import compile_in_memory

    return Table(infostructure, compile_in_memory(infostructure, sources))


def open_published(infostructure: Infostructure) -> Table:
    """For commands that make no sense before the first build."""
    table = open_table(infostructure)
    if table.about.is_empty:
        raise not_built(table.name)
    return table


def open_compiled(infostructure: Infostructure) -> Table | None:
    """Opens the table as it was last compiled, current or not."""
    try:
        database = _connect(infostructure.compiled_file)
    except sqlite3.Error:
        return None
    with suppress(sqlite3.Error, ValueError, LookupError):
        if database.execute("PRAGMA user_version").fetchone() == (SCHEMA_VERSION,):
            table = Table(infostructure, database)
            table.heal_with(partial(_healed, infostructure))
            return table
    database.close()
    return None


def _healed(infostructure: Infostructure) -> sqlite3.Connection:
    """Compiles the sources again: into the file if we may write it, and otherwise into memory."""
    from lrn_core.lookup.compiling import compile_in_memory, refresh_compiled

    with suppress(LrnError, OSError):
        refresh_compiled(infostructure)
        if not is_damaged(infostructure.compiled_file):
            return _connect(infostructure.compiled_file)
    return compile_in_memory(infostructure, Sources.read(infostructure))


def _connect(file: Path) -> sqlite3.Connection:
    # The file is replaced, never changed, so SQLite needs no lock and no writable directory.
    return sqlite3.connect(
        f"{file.absolute().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False
    )
