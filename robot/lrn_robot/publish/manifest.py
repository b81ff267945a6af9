"""`.lrn-files`: which files of a folder WebLinker wrote, and what they held.

It is published along with the folder, so it holds only digests of paths: a download that nothing links to
must not be found by reading it.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from lrn_core.errors import LrnError
from lrn_core.rows import Format
from lrn_robot.site.model import digest_of_bytes

MANIFEST = ".lrn-files"

_FORMAT = Format("files", 1)
READ_ONLY = "is read-only, so it was left as it is. Make it writable, and run the command again."


class Claim(NamedTuple):
    writer: str
    source: str  # the digest of the file that it was copied from, before any edit
    digests: tuple[str, ...]  # several while a run is under way, or was cut off


def read_manifest(root: Path) -> dict[str, Claim]:
    file = root / MANIFEST
    if not file.is_file():
        return {}
    try:
        rows = [row for _, row in _FORMAT.load(file.read_bytes(), file)]
        claims = {key: Claim(writer, source, tuple(digests)) for key, writer, source, *digests in rows}
    except (LrnError, ValueError):
        fix = "Empty the folder, and run the command again."
        raise LrnError("this list of WebLinker's own files cannot be read", fix, file=file) from None
    return {path: claim for path in _files_in(root) if (claim := claims.get(_key_of(path)))}


def dump_manifest(claims: Mapping[str, Claim]) -> bytes:
    return _FORMAT.dump(
        [_key_of(path), claim.writer, claim.source, *claim.digests] for path, claim in claims.items()
    )


def _key_of(path: str) -> str:
    return digest_of_bytes(os.fsencode(path))


def _files_in(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        prefix = Path(folder).relative_to(root)
        yield from ((prefix / name).as_posix() for name in files)


class Writers(NamedTuple):
    build: str  # the site, with its links rewritten by `lrn build --out`
    copy: str  # the site, as `lrn export static` found it in the base
    export: str  # what that adds

    @classmethod
    def of(cls, infostructure: str) -> "Writers":
        return cls(*(f"{infostructure} {role}" for role in cls._fields))
