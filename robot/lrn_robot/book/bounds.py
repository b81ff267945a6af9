"""Which addresses may be in a book, and what they are called."""

import posixpath
import re
from functools import cache
from urllib.parse import unquote

from lrn_core.addresses.paths import is_web_url, with_index
from lrn_core.addresses.urls import join
from lrn_core.visibility.patterns import Patterns
from lrn_robot.net.policy import origin_of
from lrn_robot.site.scope import matcher

_CLIMB = re.compile(r"^(?:\.\./)+")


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
