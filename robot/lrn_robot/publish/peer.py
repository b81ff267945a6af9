"""An infostructure that pages link to, and the LRN of each of its places."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from lrn_core.addresses.host import Host
from lrn_core.addresses.paths import (
    TEXT_DIRECTIVE,
    Location,
    is_elsewhere,
    is_page,
    quote_name,
    quote_target,
    with_index,
    without_query,
)
from lrn_core.addresses.urls import schemeless
from lrn_core.spelling import did_you_mean


class Entry(NamedTuple):
    target: str
    kind: str
    state: str
    left: str = ""  # of a short name: an address that its content had, and other content has now

    @property
    def resolves(self) -> bool:
        return self.state in ("live", "moved")


class BadLinkError(Exception):
    """A link that would be dead. The text says why, and what to do."""


@dataclass
class Peer:
    name: str
    lrn: str
    names: dict[str, Entry] | None
    trouble: str = ""  # why `names` are old or missing, so that links are written unchecked
    is_static: bool = False
    _advice: dict[str, str] = field(default_factory=dict)  # a bad link in a footer is on every page

    def lrn_of_name(self, name: str) -> str:
        if not name:
            return f"{self.lrn}/"
        page, mark, fragment = name.partition("#")
        if mark and not self._find(name) and (known := self._find(page)):
            return f"{self._checked(known)}#{quote_name(fragment)}"
        return self._checked(self._find(name) or name)

    def lrn_of_place(self, path: str, query: str, fragment: str) -> str:
        """Returns the LRN for a plain link. A short name comes first, since it follows its content."""
        if not path:
            return f"{self.lrn}/{query}{fragment}"
        page, name = self._address(path, fragment)
        entry = self._known.get(name)
        if entry is None or query or TEXT_DIRECTIVE in fragment:
            return self._checked(page) + query + fragment
        if former := self.former_content(path, fragment):
            return self._checked(former)
        if entry.resolves and (short := self._short_names.get(_place(entry.target))):
            return self._url(short)
        return self._checked(name)

    def former_content(self, path: str, fragment: str) -> str | None:
        """Returns the name of what an address used to show, if it shows other content now."""
        _, name = self._address(path, fragment)
        return self._former_contents.get(name)

    def known_name_in(self, url: str) -> str | None:
        """Returns the name that one of its LRNs asks for, if it has that. A rule may answer any other."""
        name = schemeless(without_query(url))[len(schemeless(self.lrn)) + 1 :]
        name = name or parse_qs(urlsplit(url).query).get("name", [""])[0]
        return next((known for known in (name, name.removesuffix("/")) if known in self._known), None)

    def _address(self, path: str, fragment: str) -> tuple[str, str]:
        """Returns the names of a plain link's page, and of the place in it."""
        page = next((name for name in Host().files_meant_by(path) if name in self._known), path)
        anchor, _, _ = fragment.partition(TEXT_DIRECTIVE)
        return page, Location.of(quote_name(page) + anchor).name

    @cached_property
    def _former_contents(self) -> dict[str, str]:
        return {entry.left: name for name, entry in self._known.items() if entry.left}

    @property
    def _known(self) -> dict[str, Entry]:
        return self.names or {}

    @cached_property
    def _short_names(self) -> dict[str | Location, str]:
        shorts = sorted(
            (entry.state == "live", name, entry.target)
            for name, entry in self._known.items()
            if entry.kind == "short" and entry.resolves
        )
        return {_place(target): name for _, name, target in shorts}

    @cached_property
    def _spellings(self) -> dict[str, str | None]:
        spellings: dict[str, str | None] = {}
        for name in self._known:
            spellings[name.casefold()] = None if name.casefold() in spellings else name
        return spellings

    def _find(self, name: str) -> str | None:
        exact = (spelling for spelling in Host().files_meant_by(name) if spelling in self._known)
        return next(exact, None) or self._spellings.get(with_index(name).casefold())

    def _checked(self, name: str) -> str:
        entry = self._known.get(name)
        if self.trouble or (entry and entry.resolves):
            return self._url(name)
        if name not in self._advice:
            usable = (
                other for other, known in self._known.items() if known.resolves and known.kind != "anchor"
            )
            self._advice[name] = did_you_mean(name, usable, f"Its names are listed at {self.lrn}/?List")
        cause = f"{name} is {entry.state} in {self.name}" if entry else f"{self.name} has no name {name}"
        raise BadLinkError(f"{cause}. {self._advice[name]}")

    def _url(self, name: str) -> str:
        if not self.is_static:
            return quote_target(f"{self.lrn}/") + quote_name(name)
        # A static export has stubs for the names of whole pages, and a look-up page for the rest.
        entry = self._known.get(name)
        has_stub = entry and (entry.kind == "short" or is_page(name)) and "#" not in name + entry.target
        if entry and has_stub and is_page(Location.of(entry.target).path):
            return f"{self.lrn}/{quote_name(name)}{'' if is_page(name) else '/'}"
        return f"{self.lrn}/?name={quote_name(name)}"


def _place(target: str) -> str | Location:
    return target if is_elsewhere(target) else Location.of(target)
