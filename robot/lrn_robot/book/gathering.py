"""Reading every page that might be in the book, within the bounds that the author set."""

import mimetypes
import posixpath
import re
from collections import deque
from collections.abc import Iterator
from functools import cache
from urllib.parse import unquote, urlsplit

from turbohtml import Document

from lrn_core import limits
from lrn_core.addresses.host import RedirectLoopError, follow_redirects
from lrn_core.addresses.paths import is_web_url, with_index
from lrn_core.addresses.urls import join
from lrn_core.errors import LrnError
from lrn_core.html.page import base_url, redirect_of
from lrn_core.html.parsing import is_text, parse
from lrn_core.media import HTML_TYPES
from lrn_core.visibility.patterns import Patterns
from lrn_robot.book.pages import Leaf, Turn, Wish
from lrn_robot.book.reading import Ignores, read_leaf
from lrn_robot.book.sources import Found, Shelf, UnavailableError
from lrn_robot.net.policy import origin_of
from lrn_robot.site.scope import matcher
from lrn_robot.support.findings import Progress

_CLIMB = re.compile(r"^(?:\.\./)+")
EXCLUDED = "--exclude names it"
SIGNATURE = "WebLinker book"
REFUSED = 'its link has data-flatten="exclude", or --ignore names that'


def folder_of(url: str) -> str:
    return join(url, ".") or url


class Selection:
    """The values of an option: patterns as in .gitignore, and URLs that stand for all below them."""

    def __init__(self, values: tuple[str, ...]) -> None:
        self._urls = [matcher(f"{value}*") for value in values if is_web_url(value)]
        patterns = [value for value in values if not is_web_url(value)]
        self._patterns = Patterns(_CLIMB.sub(_as_folder, pattern) for pattern in patterns)

    def has(self, url: str, name: str) -> bool:
        if any(matches(url) for matches in self._urls):
            return True
        return "://" not in name and _CLIMB.sub(_as_folder, name) in self._patterns


def _as_folder(climb: re.Match[str]) -> str:
    """Patterns know no `..`, so each number of them stands as a folder that no site has."""
    return "\0" * climb[0].count("/") + "/"


class Bounds:
    def __init__(self, start: str, include: tuple[str, ...], exclude: tuple[str, ...]) -> None:
        self._folder = folder_of(start)
        self._included, self._excluded = Selection(include), Selection(exclude)
        self._folders = [self._folder]
        self._pages = {start}
        self.name_of = cache(self._name_of)

    def admit(self, url: str, with_site: bool) -> None:
        self._pages.add(url)
        if with_site:
            self._folders.append(folder_of(url))

    def is_wanted(self, url: str) -> bool:
        """By the author's own word."""
        return url in self._pages or self._included.has(url, self.name_of(url))

    def is_excluded(self, url: str) -> bool:
        return self._excluded.has(url, self.name_of(url))

    def why_outside(self, url: str) -> str:
        if url.startswith(tuple(self._folders)) or self.is_wanted(url):
            return ""
        return "it is on another site" if "://" in self.name_of(url) else "it is not at or below the start"

    def _name_of(self, url: str) -> str:
        """Its path from the start's folder, or on another site its URL."""
        if not is_web_url(url) or origin_of(url) != origin_of(self._folder):
            return url
        address, mark, query = url.partition("?")
        path, folder = (unquote(part.split("/", 3)[3]) for part in (address, self._folder))
        return posixpath.relpath(f"/{with_index(path)}", f"/{folder}") + mark + query


def settled(shelf: Shelf, url: str) -> tuple[Found, Document]:
    """Returns the page at `url`, past any redirect stubs."""
    read: list[tuple[Found, Document]] = []

    def onward(address: str) -> str | None:
        found = shelf.page(address)
        read.append((found, document := parse(found.data, found.charset)))
        written = redirect_of(document)
        target = shelf.resolve(base_url(document, found.url), written) if written else None
        following = shelf.canonical(target.partition("#")[0]) if target else found.url
        return None if following == found.url else following

    try:
        follow_redirects(url, onward)
    except RedirectLoopError:
        raise UnavailableError("its redirects never end") from None
    return read[-1]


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
