"""Where the database is, and where a URL is in it. The resolver's redirects need no more than this."""

from pathlib import Path

from lrn_core import environment
from lrn_core.addresses.paths import without_fragment

DATA_FOLDER = ".data"

_SQLITE = "sqlite:///"


def sqlite_file(directory: Path) -> Path | None:
    """Returns the SQLite database's file, or None if the database is on a server."""
    named = environment.database()
    if not named:
        return directory / DATA_FOLDER / "weblinker.sqlite"
    return Path(named.removeprefix(_SQLITE)) if named.startswith(_SQLITE) else None


def key_of(url: str) -> int:
    """Returns a URL's key: a 64-bit hash, as URLs may be too long to index. A fragment does not count."""
    import hashlib

    return int.from_bytes(hashlib.sha256(without_fragment(url).encode()).digest()[:8], signed=True)
