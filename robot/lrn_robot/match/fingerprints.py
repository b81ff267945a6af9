"""`NAME.prints`: a fingerprint a line. docs/files.md describes the columns."""

import base64
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lrn_core.errors import LrnError
from lrn_core.html.section import Role
from lrn_core.rows import RESTORE, Format

FORMAT = Format("prints", 2)

FILE = "file"
HASH_BYTES = 3
HASHES = 1 << 8 * HASH_BYTES  # how many there are

_LETTERS = {Role.PAGE: "p", Role.HEADING: "h", Role.TERM: "t", Role.SPOT: "s", FILE: "f"}
_ROLES = {letter: role for role, letter in _LETTERS.items()}
_ID_LENGTH = 7
_SIZE_DIGITS = 9
_NO_PARENT = "-"
_TEASER, _MINOR = "t", "m"
_COLUMNS = 16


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
    numbers: str = ""  # a digest of those in its text
    links: str = ""  # hashes of the ids of what it links to
    link_texts: str = ""  # hashes of the texts of links to it
    is_teaser: bool = False
    is_minor: bool = False
    generation: int = 0  # greater than that of all content that was there before it
    past: str = ""  # where it was before its last moves, as hashes
    opening: str = ""  # its first words, to remind the author of it


def short_hash(text: str, length: int = _ID_LENGTH) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()[:length]


def pack(hashes: Iterable[int]) -> str:
    """Returns hashes as the text that the file holds."""
    return base64.b64encode(b"".join(value.to_bytes(HASH_BYTES) for value in hashes)).decode()


def unpack(text: str) -> list[int]:
    """Returns the hashes that a base64 text holds."""
    if not text:
        return []
    data = base64.b64decode(text)
    return list(map(int.from_bytes, zip(*[iter(data)] * HASH_BYTES, strict=False)))


def dump_fingerprints(fingerprints: Iterable[Fingerprint]) -> bytes:
    return FORMAT.dump(map(to_row, fingerprints))


def load_fingerprints(data: bytes, file: Path) -> list[Fingerprint]:
    """Reads the file. After a merge, an id may have several."""
    fingerprints = []
    for number, row in FORMAT.load(data, file):
        try:
            fingerprints.append(from_row(row))
        except (KeyError, ValueError):
            raise LrnError("this line is not a fingerprint", RESTORE, file=file, line=number) from None
    # Format 1 had no generations. It told a later copy of a page or file by an id made from the original's.
    copies = {short_hash(f"copy of {p.id}") for p in fingerprints if p.role in (Role.PAGE, FILE)}
    return [p._replace(generation=p.generation or 1) if p.id in copies else p for p in fingerprints]


def to_row(p: Fingerprint) -> list[str]:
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
        p.numbers,
        p.links,
        p.link_texts,
        (_TEASER if p.is_teaser else "") + (_MINOR if p.is_minor else ""),
        str(p.generation or ""),
        p.past,
        p.opening,
    ]
    while not row[-1]:
        row.pop()
    return row


def from_row(row: list[str]) -> Fingerprint:
    """Reads a row of either format. The second only added columns, in which nothing means unknown."""
    id_, letter, digest, heading, size, pairs, terms, children, lost, *added = row + [""] * (
        _COLUMNS - len(row)
    )
    numbers, links, link_texts, marks, generation, past, opening = added
    for hashes in (pairs, terms, links, link_texts, past):
        base64.b64decode(hashes, validate=True)
    return Fingerprint(
        id_,
        _ROLES[letter],
        digest,
        heading,
        _number(size),
        pairs,
        terms,
        children=tuple(children[at : at + _ID_LENGTH] for at in range(0, len(children), _ID_LENGTH)),
        is_lost=bool(lost),
        former_parent="" if lost == _NO_PARENT else lost,
        numbers=numbers,
        links=links,
        link_texts=link_texts,
        is_teaser=_TEASER in marks,
        is_minor=_MINOR in marks,
        generation=_number(generation),
        past=past,
        opening=opening,
    )


def _number(cell: str) -> int:
    if cell and not (cell.isdecimal() and len(cell) <= _SIZE_DIGITS):
        raise ValueError(cell)
    return int(cell or 0)
