"""Keeping a large job within memory, at no cost to a small one."""

import gc
import mmap
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, TypeVar

_MANY = 100_000
ROWS = 2000

_Item = TypeVar("_Item")


def release_cycles(objects: int) -> None:
    """Trees of about so many `objects` were dropped, and Python would be in no hurry to free them."""
    if objects > _MANY:
        gc.collect()


def zeros(kind: Literal["B", "H"], length: int) -> memoryview:
    """Returns an array of zeros, in which only the parts that are written to take room or time."""
    return memoryview(mmap.mmap(-1, length * array(kind).itemsize, access=mmap.ACCESS_COPY)).cast(kind)


def batches(items: Iterable[_Item], size: int = ROWS) -> Iterator[list[_Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
