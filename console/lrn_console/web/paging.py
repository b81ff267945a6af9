"""Long lists, a page at a time."""

from collections.abc import Sequence
from typing import TypeVar
from urllib.parse import urlencode

from flask import request

_Item = TypeVar("_Item")


class Pager:
    def __init__(self, size: int) -> None:
        self.size = size
        self.page = max(1, request.args.get("page", 1, int))
        self.total = 0

    @property
    def skip(self) -> int:
        return (self.page - 1) * self.size

    @property
    def pages(self) -> int:
        return max(1, -(-self.total // self.size))

    def cut_to(self, total: int) -> None:
        self.total = total
        self.page = min(self.page, self.pages)

    def part_of(self, items: Sequence[_Item]) -> Sequence[_Item]:
        self.cut_to(len(items))
        return items[self.skip : self.skip + self.size]

    def address(self, page: int) -> str:
        return "?" + urlencode(request.args.to_dict() | {"page": page})
