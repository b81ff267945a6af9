"""Noticing that files have changed."""

import os
from pathlib import Path


def stamp_of(*files: Path) -> list[int]:
    """Returns a value that changes whenever one of `files` does."""
    stamp = []
    for file in files:
        try:
            status = os.stat(file)
            stamp += [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        except OSError:
            stamp += [0, 0, 0]
    return stamp
