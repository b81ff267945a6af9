"""Long work, a transaction's worth at a time: one that lasts keeps SQLite's readers waiting."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

ROWS = 2000

_Item = TypeVar("_Item")


def batches(items: Iterable[_Item], size: int = ROWS) -> Iterator[list[_Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
