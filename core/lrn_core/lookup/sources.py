"""What a table is compiled from, and whether the compiled file still stands for that."""

import sqlite3
import zlib
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lrn_core import __version__
from lrn_core.home import Infostructure
from lrn_core.lookup.table import SCHEMA_VERSION, Table
from lrn_core.stamps import stamp_of

_SEAL_AT = 68  # the four bytes of the header that SQLite leaves to the application
_SEAL_BYTES = 4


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


def open_compiled(infostructure: Infostructure) -> Table | None:
    """Opens the table as it was last compiled, current or not."""
    with suppress(sqlite3.Error, ValueError, LookupError), ExitStack() as on_failure:
        database = on_failure.enter_context(closing(connect(infostructure.compiled_file)))
        if database.execute("PRAGMA user_version").fetchone() == (SCHEMA_VERSION,):
            table = Table(infostructure, database)
            on_failure.pop_all()
            return table
    return None


def connect(file: Path) -> sqlite3.Connection:
    # The file is replaced, never changed, so SQLite needs no lock and no writable directory.
    return sqlite3.connect(
        f"{file.absolute().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False
    )


def seal(file: Path) -> None:
    with file.open("r+b") as stream:
        _, checksum = _seal_and_checksum(stream)
        stream.seek(_SEAL_AT)
        stream.write(checksum)


def is_damaged(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            written, checksum = _seal_and_checksum(stream)
    except OSError:
        return False
    return written != checksum


def _seal_and_checksum(stream: BinaryIO) -> tuple[bytes, bytes]:
    checksum = zlib.crc32(stream.read(_SEAL_AT))
    written = stream.read(_SEAL_BYTES)
    while block := stream.read(1 << 20):
        checksum = zlib.crc32(block, checksum)
    return written, checksum.to_bytes(_SEAL_BYTES)
