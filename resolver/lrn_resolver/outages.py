"""Whether a watched link is down. If the database does not say so quickly, it is not."""

import os
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, TypeVar

from lrn_core import limits
from lrn_core.data.health import OUT
from lrn_core.data.places import key_of, sqlite_file
from lrn_core.errors import LrnError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from lrn_core.data.database import Database

_STATE = "SELECT state FROM targets WHERE key = {:d}"
_Answer = TypeVar("_Answer")


class Outages:
    def __init__(self, directory: Path) -> None:
        self._directory = directory.absolute()
        self._file = sqlite_file(self._directory)
        self._rest_until = 0.0

    def is_down(self, url: str) -> bool:
        if self._is_resting() or (self._file and not os.path.exists(self._file)):
            return False
        query = _STATE.format(key_of(url))
        if self._file is None:
            return self.ask(lambda connection: connection.exec_driver_sql(query).scalar()) in OUT
        # Importing SQLAlchemy would take many times as long as the rest of a CGI redirect.
        try:
            uri = f"{self._file.absolute().as_uri()}?mode=ro"
            with closing(sqlite3.connect(uri, uri=True, timeout=limits.READER_SECONDS)) as database:
                return any(state in OUT for (state,) in database.execute(query))
        except (sqlite3.Error, OSError) as error:
            self._rest(f"{self._file}: {error}.")
            return False

    def ask(self, question: Callable[["Connection"], _Answer]) -> _Answer | None:
        """In a thread of its own, since no timeout of the driver's covers a server that has frozen."""
        answers: list[_Answer] = []

        def run(database: "Database") -> None:
            try:
                with database.reading() as connection:
                    answers.append(question(connection))
            except LrnError as error:
                self._rest(str(error))

        if self._is_resting():
            return None
        try:
            thread = Thread(target=run, args=[self._database], daemon=True)
        except LrnError as error:
            self._rest(str(error))
            return None
        thread.start()
        thread.join(limits.READER_SECONDS)
        if thread.is_alive():
            self._rest("The database does not answer.")
        return answers[0] if answers else None

    @cached_property
    def _database(self) -> "Database":
        from lrn_core.data.database import Database

        return Database(self._directory, read_only=True)

    def _is_resting(self) -> bool:
        return time.monotonic() < self._rest_until

    def _rest(self, complaint: str) -> None:
        self._rest_until = time.monotonic() + limits.READER_SECONDS
        print(f"{complaint} Watched links lead to their originals.", file=sys.stderr, flush=True)
