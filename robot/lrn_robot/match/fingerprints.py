"""`NAME.fingerprints`: a fingerprint a line. docs/files.md describes the columns."""

import base64
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lrn_core.errors import LrnError
from lrn_core.html.section import Role
from lrn_core.rows import RESTORE, Format

FORMAT = Format("prints", 1)

FILE = "file"
HASH_BYTES = 3
HASHES = 1 << 8 * HASH_BYTES  # how many there are

_LETTERS = {Role.PAGE: "p", Role.HEADING: "h", Role.TERM: "t", Role.SPOT: "s", FILE: "f"}
_ROLES = {letter: role for role, letter in _LETTERS.items()}
_ID_LENGTH = 7
_SIZE_DIGITS = 9
_NO_PARENT = "-"


class Fingerprint(NamedTuple):
    """What is remembered of a page, section or file. Its id stays with it, wherever it goes."""

    id: str
    role: str
    digest: str  # of its own text, or of a file's bytes
    heading: str = ""
    size: int = 0  # how many different word pairs its own text has
    pairs: str = ""  # the lowest hashes of those
    terms: str = ""  # hashes of its rarest words
    children: tuple[str, ...] = ()
    is_lost: bool = False
    former_parent: str = ""  # of a lost one, which its parent no longer lists


def short_hash(text: str, length: int = _ID_LENGTH) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()[:length]


def pack(hashes: Iterable[int]) -> str:
    """Returns hashes as the text that the file holds."""
    return base64.b64encode(b"".join(value.to_bytes(HASH_BYTES) for value in hashes)).decode()


def unpack(text: str) -> list[int]:
    """Returns the hashes that a base64 text holds."""
    data = base64.b64decode(text)
    return list(map(int.from_bytes, zip(*[iter(data)] * HASH_BYTES, strict=False)))


def dump_fingerprints(fingerprints: Iterable[Fingerprint]) -> bytes:
    return FORMAT.dump(map(_to_row, fingerprints))


def load_fingerprints(data: bytes, file: Path) -> list[Fingerprint]:
    """Reads the file. After a merge, an id may have several."""
    fingerprints = []
    for number, row in FORMAT.load(data, file):
        try:
            fingerprints.append(_from_row(row))
        except (KeyError, ValueError):
            raise LrnError("this line is not a fingerprint", RESTORE, file=file, line=number) from None
    return fingerprints


def _to_row(p: Fingerprint) -> list[str]:
    lost = (p.former_parent or _NO_PARENT) if p.is_lost else ""
    row = [
        p.id,
        _LETTERS[p.role],
        p.digest,
        p.heading,
        str(p.size or ""),
        p.pairs,
        p.terms,
        "".join(p.children),
        lost,
    ]
    while not row[-1]:
        row.pop()
    return row


def _from_row(row: list[str]) -> Fingerprint:
    id_, letter, digest, heading, size, pairs, terms, children, lost = row + [""] * (9 - len(row))
    base64.b64decode(pairs, validate=True)
    base64.b64decode(terms, validate=True)
    if size and not (size.isdecimal() and len(size) <= _SIZE_DIGITS):
        raise ValueError(size)
    ids = tuple(children[at : at + _ID_LENGTH] for at in range(0, len(children), _ID_LENGTH))
    parent = "" if lost == _NO_PARENT else lost
    return Fingerprint(
        id_, _ROLES[letter], digest, heading, int(size or 0), pairs, terms, ids, bool(lost), parent
    )
