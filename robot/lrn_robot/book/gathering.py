"""Reading every page that might be in the book."""

import mimetypes
from collections import deque
from collections.abc import Iterator
from urllib.parse import urlsplit

from turbohtml import Document

from lrn_core import limits
from lrn_core.addresses.paths import is_web_url
from lrn_core.errors import LrnError
from lrn_core.html.page import base_url, redirect_of
from lrn_core.html.parsing import is_text, parse
from lrn_core.media import HTML_TYPES
from lrn_robot.book.bounds import Bounds
from lrn_robot.book.pages import Leaf, Turn, Wish
from lrn_robot.book.reading import Ignores, read_leaf
from lrn_robot.book.sources import Found, Shelf, UnavailableError
from lrn_robot.support.findings import Progress

EXCLUDED = "--exclude names it"
SIGNATURE = "WebLinker book"
REFUSED = 'its link has data-flatten="exclude", or --ignore names that'


def settled(shelf: Shelf, url: str) -> tuple[Found, Document]:
    """The page at `url`, past any redirect stubs."""
    for _ in range(limits.REDIRECTS):
        found = shelf.page(url)
        document = parse(found.data, found.charset)
        onward = redirect_of(document)
        target = shelf.resolve(base_url(document, found.url), onward) if onward else None
        url = shelf.canonical(target.partition("#")[0]) if target else found.url
        if url == found.url:
            return found, document
    raise UnavailableError("its redirects never end")


class Gathering:
    def __init__(self, shelf: Shelf, bounds: Bounds, drop: str, ignores: Ignores) -> None:
        self._shelf = shelf
        self._bounds = bounds
        self._drop = drop
        self._ignores = ignores
        self._by_name: dict[str, Leaf] = {}
        self.leaves: dict[str, Leaf] = {}  # by every address that leads to each

    def read(self, url: str) -> Leaf:
        if url not in self.leaves:
            name = self._bounds.name_of(url)
            leaf = self._by_name.get(name) or self._read(url)
            self.leaves[url] = self.leaves[leaf.url] = self._by_name[name] = self._by_name[leaf.name] = leaf
            if len(self._by_name) > limits.BOOK_PAGES:
                cause = f"the book would have more than {limits.BOOK_PAGES:,} pages"
                raise LrnError(cause, "Lower --depth, use --exclude, or start further down.")
        return self.leaves[url]

    def spread(self, starts: list[Leaf], depth: int, progress: Progress) -> None:
        """No page can be on a level above its number of links from the start. `next` stays on its level."""
        waiting, done = deque((leaf.url, int(number > 0)) for number, leaf in enumerate(starts)), set()
        while waiting:
            url, steps = waiting.popleft()
            leaf = self.read(url)
            if leaf in done:
                continue
            done.add(leaf)
            progress("Reading pages", len(done), None)
            following = leaf.turns.get(Turn.NEXT)
            if following and depth and not self._bounds.why_outside(following):
                waiting.appendleft((following, max(steps, 1)))  # even if excluded, since the chain goes on
            if steps < depth and not leaf.why_out:
                waiting += ((onward, steps + 1) for onward in self._linked_from(leaf))

    def _linked_from(self, leaf: Leaf) -> Iterator[str]:
        for pointer in leaf.pointers:
            if pointer.wish in (Wish.INCLUDE, Wish.SITE):
                self._bounds.admit(pointer.url, with_site=pointer.wish is Wish.SITE)
        for url in dict.fromkeys(p.url for p in leaf.pointers if p.wish is not Wish.EXCLUDE):
            is_readable = is_web_url(url) or url.startswith("file:")
            if is_readable and not self._bounds.why_outside(url) and not self._bounds.is_excluded(url):
                yield url

    def _read(self, url: str) -> Leaf:
        bounds = self._bounds
        try:
            found, document = settled(self._shelf, url)
        except UnavailableError as error:
            is_page = mimetypes.guess_type(urlsplit(url).path)[0] in (None, *HTML_TYPES)
            why_out = EXCLUDED * bounds.is_excluded(url)
            return Leaf(url, bounds.name_of(url), why_missing=str(error), is_page=is_page, why_out=why_out)
        name = bounds.name_of(found.url)
        if name in self._by_name:
            return self._by_name[name]
        if found.media_type not in HTML_TYPES:
            return Leaf(found.url, name, why_out="it is not a page", is_page=False)
        if document.select_one(f'meta[name="generator"][content="{SIGNATURE}"]') and self.leaves:
            return Leaf(found.url, name, why_out="it is a flattened book itself", is_page=False)
        if reason := bounds.why_outside(found.url):
            if not bounds.is_wanted(url):
                return Leaf(found.url, name, why_out=f"a redirect leads there, and {reason}")
            bounds.admit(found.url, with_site=False)
        if not is_text(found.data, document.encoding):
            return Leaf(found.url, name, why_missing="it is not text")
        leaf = read_leaf(found, document, name, self._shelf, self._drop, self._ignores)
        leaf.why_out = EXCLUDED * bounds.is_excluded(found.url)
        return leaf
