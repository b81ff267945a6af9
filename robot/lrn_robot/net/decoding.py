"""Unpacking a body: no further than a limit, and never taking a part for the whole."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import brotli
import zstandard

from lrn_robot.net.verdicts import GARBLED, FetchError

_GZIP_START = b"\x1f\x8b"
_GZIP_WINDOW = zlib.MAX_WBITS | 16
_ZLIB_METHOD_BITS, _ZLIB_HEADER_DIVISOR = 0x0F, 31  # RFC 1950, section 2.2
_CHUNK = 512  # bytes, which unpack to at most 16 MB


class Body(NamedTuple):
    data: bytes
    is_whole: bool


def read_body(pieces: Iterable[bytes], encodings: str, limit: int) -> Body:
    """Returns at most `limit` bytes, unpacked as the header `Content-Encoding` says."""
    received = bytearray()
    for piece in pieces:
        received += piece
        if len(received) > limit:
            break
    data, is_cut = bytes(received), len(received) > limit
    for encoding in reversed(encodings.lower().split(",")):
        if data and (unpack := _UNPACKERS.get(encoding.strip())):
            try:
                data, has_ended = unpack(data, limit + 1)
            except (zlib.error, brotli.error, zstandard.ZstdError):
                raise FetchError(GARBLED) from None
            is_cut = is_cut or len(data) > limit
            if not has_ended and not is_cut:
                raise FetchError(GARBLED)
    return Body(data[:limit], not is_cut)


def _gunzip(packed: bytes, limit: int) -> Body:
    data = bytearray()
    member = zlib.decompressobj(_GZIP_WINDOW)
    for chunk in _chunks(packed):
        while chunk and len(data) < limit:
            if member.eof:
                if not _GZIP_START.startswith(chunk[:2]):  # servers append stray bytes
                    return Body(bytes(data), is_whole=True)
                member = zlib.decompressobj(_GZIP_WINDOW)
            data += member.decompress(chunk)
            chunk = member.unused_data
    return Body(bytes(data), member.eof)


def _undeflate(packed: bytes, limit: int) -> Body:
    is_deflate = packed[0] & _ZLIB_METHOD_BITS == zlib.DEFLATED
    has_header = is_deflate and int.from_bytes(packed[:2]) % _ZLIB_HEADER_DIVISOR == 0
    stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    return Body(stream.decompress(packed, limit), stream.eof)


def _unbrotli(packed: bytes, limit: int) -> Body:
    stream = brotli.Decompressor()
    return Body(stream.process(packed, output_buffer_limit=limit), stream.is_finished())


def _unzstd(packed: bytes, limit: int) -> Body:
    data = bytearray()
    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    for chunk in _chunks(packed):
        while chunk and len(data) < limit:
            frame = decompressor.decompressobj() if frame.eof else frame
            data += frame.decompress(chunk)
            chunk = frame.unused_data
    return Body(bytes(data), frame.eof)


def _chunks(packed: bytes) -> Iterator[bytes]:
    return (packed[start : start + _CHUNK] for start in range(0, len(packed), _CHUNK))


_UNPACKERS: dict[str, Callable[[bytes, int], Body]] = {
    "gzip": _gunzip,
    "x-gzip": _gunzip,
    "deflate": _undeflate,
    "br": _unbrotli,
    "zstd": _unzstd,
}
ACCEPTED_ENCODINGS = "gzip, deflate, br, zstd"


def unpacked(file: bytes, limit: int) -> bytes:
    """Returns a file that may be gzipped, as a sitemap may, whatever its headers said."""
    return read_body([file], "gzip" if file.startswith(b"\x1f\x8b") else "", limit).data
