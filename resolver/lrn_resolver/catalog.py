"""The tables being served, kept current without a restart."""

import time
from pathlib import Path
from threading import Lock

from lrn_core.errors import HidingError, LrnError
from lrn_core.home import Infostructure, infostructures, match_case
from lrn_core.lookup.opening import open_last_compiled, open_table
from lrn_core.lookup.sources import sources_stamp
from lrn_core.lookup.table import Table
from lrn_core.stamps import stamp_of

RECHECK_SECONDS = 0.2


class Served:
    """One infostructure's last good table."""

    def __init__(self, infostructure: Infostructure, verifies: bool) -> None:
        self._verifies = verifies
        self.infostructure = infostructure
        self.is_broken = False
        self._table: Table | None = None
        self._stamp: list[int] = []
        self._recheck_at = 0.0
        self._loading = Lock()

    def table(self, is_urgent: bool = False) -> Table | None:
        """While one thread loads a new table, the others answer from the old one, unless it `is_urgent`."""
        is_due = is_urgent or time.monotonic() >= self._recheck_at
        if is_due and self._loading.acquire(blocking=is_urgent or self._table is None):
            try:
                self._refresh()
                self._recheck_at = time.monotonic() + RECHECK_SECONDS
            finally:
                self._loading.release()
        return self._table

    def _refresh(self) -> None:
        files = self.infostructure
        stamp = sources_stamp(files) + stamp_of(files.compiled_file)
        if stamp == self._stamp:
            return
        self._stamp = stamp
        try:
            table = open_table(files, self._verifies)
            if self._table and self._table.about.is_built and not table.about.is_built:
                raise LrnError(
                    "the file is missing", "Restore it from version control.", file=files.names_file
                )
        except (LrnError, OSError) as error:
            self.is_broken = True
            # The last good table may show what the author has just tried to hide.
            self._table = None if isinstance(error, HidingError) else self._table or open_last_compiled(files)
            outcome = "Serving its last good table" if self._table else "It has no good table to serve"
            import logging  # late, for the sake of CGI

            logging.getLogger(__name__).error("%s: %s %s.", files.name, error, outcome)
        else:
            self._table, self.is_broken = table, False


class Catalog:
    def __init__(self, directory: Path, verifies: bool) -> None:
        self._verifies = verifies
        self._directory = directory.absolute()
        self._served: dict[str, Served] = {}
        self._relist_at = 0.0

    def all(self) -> dict[str, Served]:
        if time.monotonic() >= self._relist_at:
            found = infostructures(self._directory)
            # Editors and git save by removing a file and writing another, so look twice before dropping one.
            if self._served.keys() - found.keys():
                time.sleep(0.05)
                found = infostructures(self._directory)
            self._served = {
                name: self._served.get(name) or Served(files, self._verifies) for name, files in found.items()
            }
            self._relist_at = time.monotonic() + RECHECK_SECONDS
        return self._served

    def get(self, name: str) -> Served | None:
        served = self.all()
        return served.get(match_case(name, served) or "")

    def load(self) -> None:
        """So that there is a last good table of each before any file breaks."""
        for served in self.all().values():
            served.table()
