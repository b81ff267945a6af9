"""Where the database is, and where a URL is in it. The resolver's redirects need no more than this."""

from pathlib import Path

from lrn_core import environment

DATA_FOLDER = ".data"

_SQLITE = "sqlite:///"


def sqlite_file(directory: Path) -> Path | None:
    """None if the database is a server's."""
    named = environment.database()
    if not named:
        return directory / DATA_FOLDER / "weblinker.sqlite"
    return Path(named.removeprefix(_SQLITE)) if named.startswith(_SQLITE) else None


def key_of(url: str) -> int:
    """URLs may be too long to index. A fragment is no part of what is fetched."""
    import hashlib

    return int.from_bytes(hashlib.sha256(url.partition("#")[0].encode()).digest()[:8], signed=True)
