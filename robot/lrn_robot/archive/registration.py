"""Telling the database which URLs are wanted, so that no worker needs more than it."""

from pathlib import Path

from sqlalchemy import Connection, delete, exists, select, update

from lrn_core import home
from lrn_core.data.database import Database, upsert
from lrn_core.data.health import Health
from lrn_core.data.places import key_of
from lrn_core.data.schema import infostructures, targets, uses
from lrn_core.errors import LrnError
from lrn_core.lookup.opening import open_table
from lrn_core.lookup.table import Table
from lrn_core.names.record import Record
from lrn_core.settings.file import read_settings
from lrn_core.stamps import stamp_of
from lrn_robot.archive.scheduling import WatchTerms, reschedule, schedule
from lrn_robot.support.memory import ROWS, batches


class Registrar:
    """What copies the watched links of a directory's infostructures into the database."""

    def __init__(self, database: Database, directory: Path) -> None:
        self._database = database
        self._directory = directory
        self._real_directory = str(directory.resolve())
        self._stamps: dict[str, list[int]] = {}

    def refresh(self) -> list[LrnError]:
        """Registers what has changed, and returns the errors. A broken infostructure is watched as before."""
        present, errors = home.infostructures(self._directory), []
        for name, infostructure in present.items():
            stamp = stamp_of(infostructure.settings_file, infostructure.names_file)
            if self._stamps.get(name) == stamp:
                continue
            try:
                table = open_table(infostructure)
                terms = WatchTerms.of(read_settings(infostructure.settings_file))
            except (LrnError, OSError) as error:
                errors.append(error if isinstance(error, LrnError) else LrnError.of(error))
            else:
                self._register(table, terms)
            self._stamps[name] = stamp
        with self._database.reading() as connection:
            is_ours = infostructures.c.directory == self._real_directory
            ours = connection.scalars(select(infostructures.c.name).where(is_ours)).all()
        for name in set(ours) - present.keys():
            self._drop_unwatched(name, None)
            self._stamps.pop(name, None)
            with self._database.writing() as connection:
                connection.execute(delete(infostructures).where(infostructures.c.name == name))
        return errors

    def _register(self, table: Table, terms: WatchTerms) -> None:
        its_row = infostructures.c.name == table.name
        with self._database.writing(alone=True) as connection:
            before = connection.execute(select(infostructures).where(its_row)).first()
            if before and (before.digest, before.directory) == (table.about.digest, self._real_directory):
                return
            row = {
                "name": table.name,
                "directory": self._real_directory,
                "digest": "",
                "terms": terms.dumps(),
            }
            upsert(connection, infostructures, [row], "directory", "digest", "terms")
            if before and WatchTerms.loads(before.terms).intervals != terms.intervals:
                is_ours = exists().where(uses.c.key == targets.c.key, uses.c.infostructure == table.name)
                for health in Health:
                    seconds = terms.next_check_in(health)
                    reschedule(connection, is_ours & (targets.c.state == health), seconds)
        for batch in batches(record for record in table if record.is_watched):
            with self._database.writing(alone=True) as connection:
                self._add(connection, table.name, batch)
        if before:
            self._drop_unwatched(table.name, table)
        with self._database.writing() as connection:
            connection.execute(update(infostructures).where(its_row).values(digest=table.about.digest))

    def _add(self, connection: Connection, infostructure: str, records: list[Record]) -> None:
        ours = (uses.c.infostructure == infostructure) & uses.c.name.in_([record.name for record in records])
        before = {row.name: row for row in connection.execute(select(uses).where(ours))}
        now = self._database.now()
        fresh, changed, urls = [], [], []
        for record in records:
            row = {"infostructure": infostructure, "name": record.name, "key": key_of(record.target)}
            use = {**row, "pages": _pages(record), "added": now, "report": None}
            if record.name not in before or before[record.name].key != row["key"]:
                fresh.append(use)
                urls.append(record.target)
            elif before[record.name].pages != use["pages"]:
                changed.append(use)
        upsert(connection, uses, fresh, "key", "pages", "added", "report")
        upsert(connection, uses, changed, "pages")
        schedule(connection, urls)

    def _drop_unwatched(self, infostructure: str, table: Table | None) -> None:
        ours, after = uses.c.infostructure == infostructure, ""
        while True:
            query = select(uses.c.name).where(ours, uses.c.name > after).order_by(uses.c.name).limit(ROWS)
            with self._database.writing(alone=True) as connection:
                names = connection.scalars(query).all()
                if gone := [name for name in names if not _is_watched(table, name)]:
                    connection.execute(delete(uses).where(ours, uses.c.name.in_(gone)))
            if not names:
                return
            after = names[-1]


def _is_watched(table: Table | None, name: str) -> bool:
    record = table.get(name) if table else None
    return record is not None and record.is_watched


def _pages(record: Record) -> str:
    more = f" and {record.more_pages:,} more" if record.more_pages else ""
    return ", ".join(record.pages) + more or ("the settings" if record.pin else "no page now")
