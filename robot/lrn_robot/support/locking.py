"""One writer at a time. The system frees the lock of a process that dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lrn_core import environment, limits
from lrn_core.errors import LrnError

_SOMEONE = "another command"


@contextmanager
def locked(stem: Path, subject: str, purpose: str) -> Iterator[None]:
    """Uses two files that start with `stem`, and leaves neither behind."""
    import socket  # late, since commands that only read import this module too

    from filelock import FileLock, Timeout

    lock_file, holder = Path(f"{stem}.lock"), Path(f"{stem}.holder")
    try:
        lock = FileLock(lock_file).acquire(timeout=limits.LOCK_SECONDS)
    except Timeout:
        cause = f"{subject} is being changed by {_read(holder)}"
        raise LrnError(cause, "Try again when that has finished.") from None
    with lock:
        try:
            holder.unlink(missing_ok=True)  # it may be another author's file
            who = f"{environment.user()} on {socket.gethostname()}, process {os.getpid()}"
            with suppress(OSError):  # undoing a move needs no room on the disk, so neither may its lock
                holder.write_text(f"`lrn {purpose}` ({who})")
            yield
        finally:
            with suppress(OSError):
                holder.unlink()
                lock_file.unlink()  # filelock notices if that happens to a file that it waits for


def _read(holder: Path) -> str:
    try:
        return holder.read_text(errors="replace") or _SOMEONE
    except OSError:
        return _SOMEONE
