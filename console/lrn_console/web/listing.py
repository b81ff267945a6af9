"""Long lists: each is filtered and paged by parameters of its own, so that a page may have several."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from flask import request

from lrn_core.lookup.paging import Pager
from lrn_core.lookup.searching import plain

_PAGE_SIZE = 100


class Listing:
    """The rows of a list that a request asks for."""

    def __init__(self, items: Sequence[Any], name: str, size: int = _PAGE_SIZE) -> None:
        self.filter_key, self.page_key = f"{name}-q", f"{name}-page"
        self.query = request.args.get(self.filter_key, "").strip()
        self.pager = Pager(size, request.args.get(self.page_key, ""))
        self.rows = self.pager.take_or_last(matching(items, self.query))


def matching(items: Sequence[Any], query: str) -> Sequence[Any]:
    """Returns the items that hold all the words of `query`, in any of their fields."""
    words = plain(query).split()
    if not words:
        return items
    texts = (plain(_text_of(item)) for item in items)
    return [item for item, text in zip(items, texts, strict=True) if all(word in text for word in words)]


def changed_url(changes: Mapping[str, object]) -> str:
    """Returns this page's address with other parameters. An empty one is left out."""
    return "?" + urlencode(
        {key: value for key, value in {**request.args.to_dict(), **changes}.items() if value}
    )


def _text_of(item: object) -> str:
    if isinstance(item, Mapping):
        item = list(item.values())
    if isinstance(item, list | tuple):
        return " ".join(map(_text_of, item))
    return item if isinstance(item, str) else ""
