"""Writes that happen whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to fill, which then takes the place of `path`, with its owner and permissions."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise OSError(errno.EINVAL, "this is a device or a pipe, not a file", str(path))
    path = path.resolve()  # a symlink stays one
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".lrn-{os.urandom(6).hex()}.tmp")
    try:
        yield draft
        copy_access(path, draft)
        draft.replace(path)
    except OSError as error:
        culprit = path if str(error.filename or draft) == str(draft) or error.filename2 else error.filename
        raise OSError(error.errno, error.strerror, str(culprit)) from error
    finally:
        draft.unlink(missing_ok=True)


def copy_access(original: Path, draft: Path) -> None:
    """Gives `draft` the owner and permissions of `original`, if that exists."""
    if original.exists():
        status = original.stat()
        with suppress(PermissionError, AttributeError):  # only root gives files away; Windows has no chown
            os.chown(draft, status.st_uid, status.st_gid)
        shutil.copymode(original, draft)


def holds(path: Path, data: bytes) -> bool:
    """Says whether `path` is a file with exactly these bytes."""
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def write_if_changed(path: Path, data: bytes) -> bool:
    """Replaces a file atomically unless it already holds `data`, and says whether it did."""
    if holds(path, data):
        return False
    with replacing(path) as draft:
        write_durably(draft, data)
    return True
