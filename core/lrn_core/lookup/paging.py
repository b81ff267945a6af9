"""Long lists, a page at a time."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


class Pager:
    def __init__(self, size: int, asked: str = "") -> None:
        """`asked` is the number of the page as a request gives it."""
        self.size = size
        self.page = max(1, int(asked)) if asked.isdecimal() and len(asked) < 10 else 1
        self.total = 0

    @property
    def skip(self) -> int:
        return (self.page - 1) * self.size

    @property
    def pages(self) -> int:
        return max(1, -(-self.total // self.size))

    def take(self, batches: Iterable[Sequence[_Item]]) -> list[_Item]:
        """Returns this page of a list that comes in batches, and counts the whole."""
        shown: list[_Item] = []
        self.total = 0
        for batch in batches:
            shown += batch[max(0, self.skip - self.total) :][: self.size - len(shown)]
            self.total += len(batch)
        return shown

    def take_or_last(self, items: Sequence[_Item]) -> list[_Item]:
        """Returns this page of a list, or its last if the list has become shorter."""
        self.total = len(items)
        self.page = min(self.page, self.pages)
        return self.take([items])
