"""Versions of pages. The newest is kept whole, and each older one as its difference from the next."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import zstandard
from sqlalchemy import Connection, bindparam, insert, select, update

from lrn_core.data.places import key_of
from lrn_core.data.schema import versions
from lrn_core.errors import LrnError

_WHOLE_EVERY = 50  # bounds the work of reading an old one, and the harm of a damaged one
_LEVEL = 9
_LEAST_WINDOW_LOG, _MOST_WINDOW_LOG, _MOST_HASH_LOG = 10, 27, 24
_FIRST_LEVEL = 3  # a new site brings a first version of every link at once, and this is four times as fast


class Capture(NamedTuple):
    """What was fetched of a page, ready to be saved."""

    body: bytes
    media_type: str
    charset: str
    found_at: str


class Version(NamedTuple):
    """The description of a saved version, without its body."""

    url: str
    number: int
    taken: float
    confirmed: float
    media_type: str
    charset: str
    found_at: str
    size: int
    sha256: str


_DESCRIPTION = select(*(versions.c[field] for field in Version._fields))
_NEWEST = _DESCRIPTION.where(versions.c.key == bindparam("key")).order_by(versions.c.number.desc()).limit(1)
_IS_ONE = (versions.c.key == bindparam("url_key")) & (versions.c.number == bindparam("version"))


class Archive:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, url: str, capture: Capture, taken: float) -> Version:
        return self.add_all({url: capture}, taken)[url]

    def add_all(self, captures: Mapping[str, Capture], taken: float) -> dict[str, Version]:
        """Saves each capture that differs from its URL's newest version, and returns the newest versions.

        The transaction must be `alone`.
        """
        keys = {url: key_of(url) for url in captures}
        query = _DESCRIPTION.where(versions.c.key.in_(keys.values()), ~versions.c.is_delta)
        whole = self._connection.execute(query.order_by(versions.c.key, versions.c.number)) if keys else ()
        newest = {row.url: Version(*row) for row in whole}
        rows, unchanged = [], []
        for url, capture in captures.items():
            last, body, sha256 = newest.get(url), capture.body, hashlib.sha256(capture.body).hexdigest()
            if last and last.sha256 == sha256:
                unchanged.append((url, last.number))
                newest[url] = last._replace(confirmed=taken)
                continue
            if last and last.number % _WHOLE_EVERY:
                self._reduce_to_delta(last, body)
            number = last.number + 1 if last else 1
            _, media_type, charset, found_at = capture
            newest[url] = Version(url, number, taken, taken, media_type, charset, found_at, len(body), sha256)
            data = _pack(body, _LEVEL if last else _FIRST_LEVEL)
            rows.append({**newest[url]._asdict(), "key": keys[url], "is_delta": False, "data": data})
        self.confirm(unchanged, taken)
        if rows:
            self._connection.execute(insert(versions), rows)
        return newest

    def confirm(self, unchanged: Sequence[tuple[str, int]], moment: float) -> None:
        """Notes that pages were still as in these versions."""
        if unchanged:
            rows = [{"url_key": key_of(url), "version": number} for url, number in unchanged]
            self._connection.execute(update(versions).where(_IS_ONE).values(confirmed=moment), rows)

    def newest(self, url: str) -> Version | None:
        row = self._connection.execute(_NEWEST, {"key": key_of(url)}).first()
        return Version(*row) if row else None

    def version(self, url: str, number: int) -> Version | None:
        query = _DESCRIPTION.where(versions.c.key == key_of(url), versions.c.number == number)
        row = self._connection.execute(query).first()
        return Version(*row) if row else None

    def history(self, url: str) -> list[Version]:
        """Returns a URL's versions, the oldest first."""
        query = _DESCRIPTION.where(versions.c.key == key_of(url)).order_by(versions.c.number)
        return [Version(*row) for row in self._connection.execute(query)]

    def read(self, version: Version) -> bytes:
        """Returns a version's body, rebuilt from the next whole version and the deltas in between."""
        is_near = versions.c.number.between(version.number, version.number + _WHOLE_EVERY)
        query = select(*versions.c["is_delta", "data"]).where(versions.c.key == key_of(version.url), is_near)
        chain = []
        for is_delta, data in self._connection.execute(query.order_by(versions.c.number)).all():
            chain.append(data)
            if not is_delta:
                break
        body = b""
        with suppress(zstandard.ZstdError):
            for data in reversed(chain):
                body = zstandard.ZstdDecompressor(dict_data=_as_dictionary(body)).decompress(data)
            if hashlib.sha256(body).hexdigest() == version.sha256:
                return body
        fix = "Restore the database from a backup."
        raise LrnError(f"version {version.number} of {version.url} is damaged", fix)

    def _reduce_to_delta(self, version: Version, successor: bytes) -> None:
        with suppress(LrnError):  # a damaged version must not keep new ones out
            delta = _pack(self.read(version), _LEVEL, successor)
            this = (versions.c.key == key_of(version.url)) & (versions.c.number == version.number)
            self._connection.execute(update(versions).where(this).values(is_delta=True, data=delta))


def as_of(history: list[Version], moment: float) -> Version | None:
    """Returns the version that was the latest at `moment`, if there was one."""
    return next((version for version in reversed(history) if version.taken <= moment), None)


def _pack(body: bytes, level: int, base: bytes = b"") -> bytes:
    """Compresses `body`, as a delta if there is a `base`, which the window and the tables must span."""
    span = min(_MOST_WINDOW_LOG, max(_LEAST_WINDOW_LOG, (len(body) + len(base)).bit_length()))
    sizes = (
        {"window_log": span, "hash_log": min(span, _MOST_HASH_LOG)} if base else {"source_size": len(body)}
    )
    parameters = zstandard.ZstdCompressionParameters.from_level(level, write_checksum=True, **sizes)
    compressor = zstandard.ZstdCompressor(dict_data=_as_dictionary(base), compression_params=parameters)
    return compressor.compress(body)


def _as_dictionary(base: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(base, dict_type=zstandard.DICT_TYPE_RAWCONTENT) if base else None
