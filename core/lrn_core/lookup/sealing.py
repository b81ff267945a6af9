"""A checksum within a compiled file. SQLite would answer from a damaged one, rightly or not."""

import zlib
from pathlib import Path
from typing import BinaryIO

_SEAL_AT = 68  # the four bytes of the header that SQLite leaves to the application
_SEAL_BYTES = 4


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
