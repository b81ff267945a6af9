"""Long lists, a page at a time."""

from collections.abc import Sequence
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

    def take(self, batches: Sequence[Sequence[_Item]]) -> list[_Item]:
        """Returns this page of a list that comes in batches, or its last if it has fewer."""
        self.total = sum(map(len, batches))
        self.page = min(self.page, self.pages)
        shown: list[_Item] = []
        passed = 0
        for batch in batches:
            shown += batch[max(0, self.skip - passed) :][: self.size - len(shown)]
            passed += len(batch)
        return shown

    def take_or_last(self, items: Sequence[_Item]) -> list[_Item]:
        return self.take([items])
