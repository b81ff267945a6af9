"""Unpacking a body: no further than a limit, and never taking a part for the whole."""

import io
from typing import Any

from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError

GARBLED = "its answer was cut short or garbled"


def read_body(response: HTTPResponse, limit: int) -> bytes:
    """Somewhat more than `limit` bytes, if there are more. Raises urllib3's errors."""
    body = bytearray()
    while len(body) <= limit and (piece := response.read1(64 * 1024, decode_content=True)):
        body += piece
    if len(body) <= limit and response.tell() and not _has_ended(response._decoder):
        raise DecodeError(GARBLED)
    return bytes(body)


def is_garbled(packed: bytes, encoding: str, limit: int) -> bool:
    try:
        read_body(
            HTTPResponse(io.BytesIO(packed), {"Content-Encoding": encoding}, preload_content=False), limit
        )
    except DecodeError:
        return True
    return False


def _has_ended(decoder: object) -> bool:
    """urllib3 asks this only of Zstandard, and has no public way to."""
    if getattr(decoder, "_state", 0):  # gzip, past its first member: servers append stray bytes
        return True
    stream: Any = getattr(decoder, "_obj", None)
    return bool(stream.is_finished() if hasattr(stream, "is_finished") else getattr(stream, "eof", True))
