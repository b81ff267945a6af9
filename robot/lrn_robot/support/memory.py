"""Keeping a large site within memory, at no cost to a small one."""

import gc
import mmap
from array import array
from typing import Literal

_MANY = 100_000


def release_cycles(objects: int) -> None:
    """Trees of about so many `objects` were dropped, and Python would be in no hurry to free them."""
    if objects > _MANY:
        gc.collect()


def zeros(kind: Literal["B", "H"], length: int) -> memoryview:
    """Only the parts that are written to take room or time."""
    return memoryview(mmap.mmap(-1, length * array(kind).itemsize, access=mmap.ACCESS_COPY)).cast(kind)
