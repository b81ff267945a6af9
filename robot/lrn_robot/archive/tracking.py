"""What a person does about the pages that they follow, each in one transaction."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from lrn_core import environment
from lrn_core.data import database as data
from lrn_core.errors import LrnError
from lrn_robot.archive import news, subscriptions


class Tracker:
    def __init__(self, directory: Path, person: str | None = None) -> None:
        self._directory = directory
        self.person = " ".join((person or environment.user()).split()).lower()

    def track(self, url: str, wishes: Mapping[str, Any]) -> None:
        with self._writing(may_start=True) as (connection, now):
            subscriptions.subscribe(connection, self.person, url, wishes, now)

    def stop(self, url: str) -> None:
        with self._writing() as (connection, _):
            self._require(subscriptions.unsubscribe(connection, self.person, url), url)

    def mark_seen(self, url: str | None) -> int:
        with self._writing() as (connection, now):
            return self._require(news.mark_seen(connection, self.person, url, now, with_linked=True), url)

    def report(self, everything: bool) -> list[dict[str, Any]]:
        with self._writing() as (connection, now):
            return news.report(connection, self.person, everything, now)

    def _require(self, pages: int, url: str | None) -> int:
        if not pages:
            fix = "`lrn track --all` lists what they do."
            raise LrnError(f"{self.person} does not follow {url or 'anything'}", fix)
        return pages

    @contextmanager
    def _writing(self, may_start: bool = False) -> Iterator[tuple[Connection, float]]:
        if not may_start and not data.exists(self._directory):
            raise LrnError("nothing is tracked here", "Start with `lrn track URL`.", file=self._directory)
        with data.Database(self._directory) as database, database.writing(alone=True) as connection:
            yield connection, database.now()
