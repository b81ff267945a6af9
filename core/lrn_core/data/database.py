"""The connection to SQLite or PostgreSQL. All that differs between the two is here."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import sqlalchemy
from sqlalchemy import Connection, Engine, Table, text
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from lrn_core import environment, limits
from lrn_core.data.places import sqlite_file
from lrn_core.data.schema import REVISION
from lrn_core.errors import LrnError
from lrn_core.home import make_unversioned

_OUR_LOCK = 0x4C524E  # PostgreSQL's advisory locks are numbers that the programs agree on
_OLDEST_SQLITE = (3, 35)  # for RETURNING
_SERVER_TIME = "SELECT extract(epoch FROM clock_timestamp())"
_FORMS = "LRN_DATABASE is postgresql://USER:PASSWORD@HOST/NAME, or sqlite:///FILE."


class DatabaseError(LrnError):
    """A failure of the database, which may be temporary."""


class Database:
    def __init__(self, directory: Path, read_only: bool = False) -> None:
        """Opens the database. Unless it is `read_only`, it is created or its tables are migrated."""
        self._file = sqlite_file(directory)
        if self._file and not read_only and not environment.database():
            make_unversioned(self._file.parent)
        seconds = limits.READER_SECONDS if read_only else limits.DATABASE_SECONDS
        self._engine = _sqlite(self._file, read_only, seconds) if self._file else _postgresql(seconds)
        if not read_only:
            self._migrate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except SQLAlchemyError as error:
            cause, _, _ = str(getattr(error, "orig", None) or error).partition("\n")
            raise DatabaseError(f"the database failed: {cause}", file=self._file) from None

    @contextmanager
    def writing(self, alone: bool = False) -> Iterator[Connection]:
        """Yields a connection in a transaction. Those that are `alone` take turns; in SQLite, all do."""
        with self.reading() as connection, connection.begin():
            if self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:  # or a worker that froze here would keep its locks from all the others
                timeout = f"'{limits.LEASE_SECONDS}s'"
                connection.execute(text(f"SET LOCAL idle_in_transaction_session_timeout = {timeout}"))
            if alone and not self._file:
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_OUR_LOCK})"))
            yield connection

    def now(self) -> float:
        """Returns the time by the database's clock, which all workers share."""
        return time.time() + self._clock_offset

    @cached_property
    def _clock_offset(self) -> float:
        if self._file:
            return 0.0
        with self.reading() as connection:
            return float(connection.scalar(text(_SERVER_TIME))) - time.time()

    def _migrate(self) -> None:
        with self.reading() as connection:
            if not self._file and (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
                cause = f"the database's encoding is {encoding}, and pages' text needs UTF8"
                raise LrnError(cause, "Make one with: createdb --encoding=UTF8 --template=template0 NAME")
            has_tables = sqlalchemy.inspect(connection).has_table("alembic_version")
            query = text("SELECT version_num FROM alembic_version")
            revision = connection.scalar(query) if has_tables else None
        if revision == REVISION:
            return
        if revision and not (revision.isdecimal() and int(revision) < int(REVISION)):
            cause = f"the database has format {revision}, and this WebLinker reads up to {REVISION}"
            raise LrnError(cause, "Upgrade WebLinker.", file=self._file)
        from alembic import command, config

        with self.writing(alone=True) as connection:
            settings = config.Config(attributes={"connection": connection})
            folder = str(Path(__file__).with_name("migrations"))
            settings.set_main_option("script_location", folder.replace("%", "%%"))
            command.upgrade(settings, REVISION)


def exists(directory: Path) -> bool:
    """Says whether there is a database, so that a command which only reads need not make one."""
    file = sqlite_file(directory)
    return file is None or file.exists()


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], *columns: str) -> None:
    """Inserts rows. Of those that are there already, it sets only `columns`."""
    from sqlalchemy.dialects import postgresql, sqlite

    insert = (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)
    changes = {column: insert.excluded[column] for column in columns}
    if rows:
        connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes), rows)


def _sqlite(file: Path, read_only: bool, seconds: float) -> Engine:
    """Returns an engine that uses the rollback journal: WAL mode shuts out readers who cannot write."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        cause = f"this Python has SQLite {sqlite3.sqlite_version}, and the database needs 3.35 or later"
        raise LrnError(cause, "Use a newer Python, or name a PostgreSQL database in LRN_DATABASE.")
    uri = file.absolute().as_uri() + ("?mode=ro" if read_only else "")

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            uri, uri=True, timeout=seconds, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA secure_delete = ON")  # a removed version must not linger in the file
        connection.execute("PRAGMA cache_size = -16000")  # KB. Hashed keys scatter a batch over many pages
        return connection

    pool = sqlalchemy.NullPool if read_only else sqlalchemy.QueuePool
    return sqlalchemy.create_engine("sqlite://", creator=connect, poolclass=pool)


def _postgresql(seconds: float) -> Engine:
    try:
        url = sqlalchemy.make_url(environment.database())
    except (ArgumentError, ValueError):
        raise LrnError("LRN_DATABASE is not the URL of a database", _FORMS) from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise LrnError(f"{url.get_backend_name()} is not supported", _FORMS)
    url = url.set(drivername="postgresql+psycopg")
    waits = {"connect_timeout": round(seconds), "tcp_user_timeout": round(1000 * seconds)}
    arguments = {**waits, "client_encoding": "utf8"}
    try:
        return sqlalchemy.create_engine(url, connect_args=arguments, pool_pre_ping=True)
    except ImportError:
        fix = "Install WebLinker with the extra [postgresql]."
        raise LrnError("PostgreSQL needs its driver", fix) from None
