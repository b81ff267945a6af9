"""Telling the database which URLs are wanted, so that no worker needs more than it."""

from pathlib import Path

from sqlalchemy import Connection, delete, exists, select, update

from lrn_core import home
from lrn_core.data import schema
from lrn_core.data.database import Database, upsert
from lrn_core.data.health import Health
from lrn_core.data.places import key_of
from lrn_core.data.schema import targets, uses
from lrn_core.errors import LrnError
from lrn_core.lookup.opening import open_table
from lrn_core.lookup.table import Table
from lrn_core.names.record import Record
from lrn_core.settings.file import read_settings
from lrn_core.stamps import stamp_of
from lrn_robot.archive.scheduling import WatchTerms, reschedule, schedule
from lrn_robot.support.memory import ROWS, batches


class Enroller:
    def __init__(self, database: Database, directory: Path) -> None:
        self._database = database
        self._directory = directory
        self._stamps: dict[str, list[int]] = {}

    def refresh(self) -> list[LrnError]:
        """An infostructure whose files are broken is watched as it last was."""
        present, errors = home.infostructures(self._directory), []
        for name, infostructure in present.items():
            stamp = stamp_of(infostructure.settings_file, infostructure.names_file)
            if self._stamps.get(name) == stamp:
                continue
            try:
                table, terms = (
                    open_table(infostructure),
                    WatchTerms.of(read_settings(infostructure.settings_file)),
                )
            except (LrnError, OSError) as error:
                errors.append(error if isinstance(error, LrnError) else LrnError.of(error))
            else:
                self._enrol(table, terms)
            self._stamps[name] = stamp
        known = schema.infostructures
        with self._database.reading() as connection:
            ours = connection.scalars(select(known.c.name).where(known.c.directory == self._place)).all()
        for name in set(ours) - present.keys():
            self._drop_unless(name, None)
            self._stamps.pop(name, None)
            with self._database.writing() as connection:
                connection.execute(delete(known).where(known.c.name == name))
        return errors

    @property
    def _place(self) -> str:
        return str(self._directory.resolve())

    def _enrol(self, table: Table, terms: WatchTerms) -> None:
        known = schema.infostructures
        with self._database.writing(alone=True) as connection:
            before = connection.execute(select(known).where(known.c.name == table.name)).first()
            if before and (before.digest, before.directory) == (table.about.digest, self._place):
                return
            row = {"name": table.name, "directory": self._place, "digest": "", "terms": terms.dumps()}
            upsert(connection, known, [row], "directory", "digest", "terms")
            if before and WatchTerms.loads(before.terms)[:4] != terms[:4]:
                is_ours = exists().where(uses.c.key == targets.c.key, uses.c.infostructure == table.name)
                for health in Health:
                    reschedule(connection, is_ours & (targets.c.state == health), terms.wait(health))
        for batch in batches(record for record in table if record.is_watched):
            with self._database.writing(alone=True) as connection:
                self._add(connection, table.name, batch)
        if before:
            self._drop_unless(table.name, table)
        with self._database.writing() as connection:
            connection.execute(
                update(known).where(known.c.name == table.name).values(digest=table.about.digest)
            )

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

    def _drop_unless(self, infostructure: str, table: Table | None) -> None:
        ours, after = uses.c.infostructure == infostructure, ""
        while True:
            query = select(uses.c.name).where(ours, uses.c.name > after).order_by(uses.c.name).limit(ROWS)
            with self._database.writing(alone=True) as connection:
                names = connection.scalars(query).all()
                gone = [name for name in names if not (table and (r := table.get(name)) and r.is_watched)]
                if gone:
                    connection.execute(delete(uses).where(ours, uses.c.name.in_(gone)))
            if not names:
                return
            after = names[-1]


def _pages(record: Record) -> str:
    more = f" and {record.more_pages:,} more" * bool(record.more_pages)
    return ", ".join(record.pages) + more or ("the settings" if record.pin else "no page now")
