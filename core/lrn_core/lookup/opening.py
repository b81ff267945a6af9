"""Opening an infostructure's table: the compiled file if it is current, or else the sources themselves."""

import sqlite3
from contextlib import suppress
from functools import partial

from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, not_built
from lrn_core.lookup.sources import Sources, connect, is_damaged, open_compiled, sources_stamp
from lrn_core.lookup.table import Table


def open_table(infostructure: Infostructure, verifies: bool = True) -> Table:
    """Opens the table as the files now stand. It writes only to replace a damaged compiled file."""
    if verifies and is_damaged(infostructure.compiled_file):
        return Table(infostructure, _healed(infostructure))
    compiled = open_last_compiled(infostructure)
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


def open_last_compiled(infostructure: Infostructure) -> Table | None:
    """Opens the compiled file, current or not, so that it is compiled again if it proves damaged."""
    if table := open_compiled(infostructure):
        table.heal_with(partial(_healed, infostructure))
    return table


def _healed(infostructure: Infostructure) -> sqlite3.Connection:
    """Compiles the sources again: into the file if we may write it, and otherwise into memory."""
    from lrn_core.lookup.compiling import compile_in_memory, refresh_compiled

    with suppress(LrnError, OSError):
        refresh_compiled(infostructure)
        if not is_damaged(infostructure.compiled_file):
            return connect(infostructure.compiled_file)
    return compile_in_memory(infostructure, Sources.read(infostructure))
