"""Unpacking a zip or tar file that holds a site, with nothing written outside the folder given."""

import bz2
import gzip
import io
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any, NamedTuple

import zstandard

from lrn_core import limits
from lrn_core.addresses.host import DEFAULT_INDEXES
from lrn_core.errors import LrnError
from lrn_robot.support.findings import Progress

ZIP_START = b"PK"

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: zstandard.ZstdDecompressor().stream_reader(
        stream, read_across_frames=True
    ),
}
_PADDING_BYTES = limits.MEGABYTE
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError)
_UTF_8_FLAG = 0x800
_MAC_EXTRAS = "__MACOSX"


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None] | None = None  # of a file
    link: str = ""  # where a link leads, from its own folder


def unpack(archive: Path, into: Path, progress: Progress) -> Path:
    """Unpacks an archive, and returns the site's folder: `into`, or the single folder that is in it."""
    with refusing_damage(archive):
        _Unpacker(archive, into.resolve(), progress).run()
    return _site_in(into)


@contextmanager
def refusing_damage(archive: Path) -> Iterator[None]:
    """Turns what the libraries raise for a packed file that they cannot read into a message."""
    fix = "Copy or pack it again."
    try:
        yield
    except _DAMAGED as error:
        raise LrnError(f"this is cut short or damaged ({error})", fix, file=archive) from None
    except OSError as error:
        if error.errno:  # gzip and bzip2 raise one without
            raise
        raise LrnError(f"this is cut short or damaged ({error})", fix, file=archive) from None
    except (NotImplementedError, RuntimeError) as error:  # a password, or a rare method
        raise LrnError(
            f"this cannot be unpacked here ({error})", "Unpack it yourself.", file=archive
        ) from None


def decompressed(stream: io.BufferedReader) -> IO[bytes]:
    """Returns what a file holds, whether it is packed with gzip, bzip2, xz or zstd, or not at all."""
    start = stream.peek(max(map(len, _OPENERS)))
    return next((opener(stream) for mark, opener in _OPENERS.items() if start.startswith(mark)), stream)


def refuse_if_too_large(archive: Path, size: int, files: int) -> None:
    if size > limits.EDITION_BYTES or files > limits.EDITION_FILES:
        most = f"{limits.EDITION_BYTES // limits.MEGABYTE:,} MB or {limits.EDITION_FILES:,} files"
        raise LrnError(f"this unpacks to more than {most}", "Unpack it, and name the folder.", file=archive)


class _Unpacker:
    def __init__(self, archive: Path, into: Path, progress: Progress) -> None:
        self._archive, self._into, self._progress = archive, into, progress

    def run(self) -> None:
        size, links = 0, []
        for count, member in enumerate(self._members(), 1):
            self._progress("Unpacking", count, None)
            size += member.size
            refuse_if_too_large(self._archive, size, count)
            file = self._file_for(member.name)
            if member.link:
                links.append((file, member.link))
            elif member.open and (source := member.open()):
                self._write(source, file, member)
        for file, link in links:  # last, so that nothing is written through one
            if all(
                Path(os.path.realpath(one)).is_relative_to(self._into) for one in (file, file.parent / link)
            ):
                file.parent.mkdir(parents=True, exist_ok=True)
                if not os.path.lexists(file):
                    file.symlink_to(link)

    def _file_for(self, name: str) -> Path:
        path = PurePosixPath(name.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or PureWindowsPath(name).drive:
            cause = f"its file {name!r} would be outside the folder that it is unpacked in"
            raise LrnError(cause, "Pack the site's folder again, with relative paths.", file=self._archive)
        return self._into / path

    def _write(self, source: IO[bytes], file: Path, member: _Member) -> None:
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            target = file.open("wb")
        except (FileExistsError, IsADirectoryError, NotADirectoryError):
            raise LrnError(
                f"it has both a file and a folder at {member.name!r}", file=self._archive
            ) from None
        with source, target:
            while block := source.read(limits.MEGABYTE):
                target.write(block)

    def _members(self) -> Iterator[_Member]:
        with self._archive.open("rb") as stream:
            if stream.peek(len(ZIP_START)).startswith(ZIP_START):
                yield from self._zip_members(stream)
            else:
                with decompressed(stream) as tar:
                    yield from _tar_members(tar)
                    tar.read(_PADDING_BYTES)  # a checksum is tested only at the end

    def _zip_members(self, stream: IO[bytes]) -> Iterator[_Member]:
        with zipfile.ZipFile(stream) as packed:
            entries = [entry for entry in packed.infolist() if not entry.is_dir()]
            refuse_if_too_large(self._archive, sum(entry.file_size for entry in entries), len(entries))
            for entry in entries:
                if stat.S_ISLNK(entry.external_attr >> 16) and entry.file_size <= limits.CRAWL_PATH_LENGTH:
                    yield _Member(_name_of(entry), 0, link=os.fsdecode(packed.read(entry)).replace("\0", ""))
                else:
                    yield _Member(_name_of(entry), entry.file_size, partial(packed.open, entry))


class _WholeHeader(tarfile.TarInfo):
    """tarfile takes a header that is cut short or missing for the archive's end, unless it is the first."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_WholeHeader":
        try:
            return super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if buf == bytes(tarfile.BLOCKSIZE):
                raise
            raise tarfile.ReadError(str(error)) from None


def _tar_members(stream: IO[bytes]) -> Iterator[_Member]:
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_WholeHeader) as packed:
        for entry in packed:
            if entry.isfile():
                yield _Member(entry.name, entry.size, partial(packed.extractfile, entry))
            elif entry.issym():
                yield _Member(entry.name, 0, link=entry.linkname)
            elif entry.islnk():  # whose target counts from the top
                link = os.path.relpath(f"/{entry.linkname}", f"/{os.path.dirname(entry.name)}")
                yield _Member(entry.name, 0, link=link)
            else:
                yield _Member(entry.name, 0)


def _name_of(entry: zipfile.ZipInfo) -> str:
    """Returns an entry's name. macOS and Info-ZIP write UTF-8 without saying so."""
    try:
        return entry.filename if entry.flag_bits & _UTF_8_FLAG else entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def _site_in(folder: Path) -> Path:
    """Looks through a single top folder, and through more, as in `build/html`, that end at a start page."""
    chain = [folder]
    while True:
        entries = [one for one in chain[-1].iterdir() if not one.name.startswith((".", _MAC_EXTRAS))]
        if len(entries) != 1 or not entries[0].is_dir() or entries[0].is_symlink():
            break
        chain += entries
    has_start_page = any((chain[-1] / index).is_file() for index in DEFAULT_INDEXES)
    return chain[-1] if has_start_page else chain[:2][-1]
