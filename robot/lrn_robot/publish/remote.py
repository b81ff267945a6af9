"""Another site's names, as its `?frags` or its Sphinx inventory gives them."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pydantic import TypeAdapter

from lrn_core import limits
from lrn_core.addresses.paths import is_web_url, leaf_of, quote_name, quote_target
from lrn_core.addresses.urls import join
from lrn_core.atomic import write_if_changed
from lrn_core.inventory import load_inventory
from lrn_core.spelling import did_you_mean
from lrn_robot.net.client import Client, Reply
from lrn_robot.net.policy import ABSENT
from lrn_robot.net.verdicts import FetchError
from lrn_robot.publish.peer import BadLinkError, Entry, Peer

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_LINE = re.compile(r"[^\t<]+\t[^\t]*(\t\w+\t\w+.*)?")
_ROLES = {
    "function": "func",
    "module": "mod",
    "method": "meth",
    "attribute": "attr",
    "exception": "exc",
    "label": "ref",
}
_LAST_ROLES = ("std:term", "std:doc")  # so that `os` is the module, whatever else is called so


class Fetched(NamedTuple):
    names: dict[str, Entry] | None  # the last known ones, if there is a `trouble`
    trouble: str = ""
    is_absent: bool = False


def fetch_names(
    url: str, cache: Path, client: Client, may_write: bool, as_frags: Callable[[Reply], str]
) -> Fetched:
    remembered = _recall(cache)
    conditions = {asked: remembered[given] for given, asked in _VALIDATORS.items() if given in remembered}
    try:
        reply = client.get(url, limits.REMOTE_TABLE_BYTES, {"Accept": "text/plain, */*;q=0.1", **conditions})
        if reply.status in ABSENT:
            return Fetched(None, f"{url} answers {reply.status}", is_absent=True)
        if reply.status == 304 and "text" in remembered:
            return Fetched(parse_frags(remembered["text"].splitlines()))
        if reply.status != 200:
            raise FetchError(f"it answers {reply.status}")
        text = as_frags(reply)
        names = parse_frags(text.splitlines())
    except FetchError as error:
        last_known = parse_frags(remembered["text"].splitlines()) if "text" in remembered else None
        return Fetched(last_known, f"{url} could not be read: {error}")
    if may_write:
        validators = {name: reply.headers[name] for name in _VALIDATORS if name in reply.headers}
        write_if_changed(cache, json.dumps({**validators, "text": text}).encode())
    return Fetched(names)


def parse_frags(lines: Iterable[str]) -> dict[str, Entry]:
    names = {}
    for line in filter(str.strip, lines):
        if not _LINE.fullmatch(line):
            raise FetchError("its answer is not a table of names")
        name, target, *rest = line.split("\t")
        is_path = unquote(name) == unquote(target) or "." in leaf_of(name)
        kind, state = rest[:2] or ("path" if is_path else "short", "live")
        names[unquote(name)] = Entry(target, kind, state, unquote("".join(rest[2:3])))
    return names


def frags_text(reply: Reply) -> str:
    if "html" in reply.headers.get("Content-Type", "").lower():
        raise FetchError("its answer is an HTML page, not a table (for a static export, name its frags.txt)")
    return reply.body.decode("utf-8-sig", "replace")


def _recall(cache: Path) -> dict[str, str]:
    try:
        return TypeAdapter(dict[str, str]).validate_json(cache.read_bytes())
    except (OSError, ValueError):
        return {}


def inventory_as_frags(reply: Reply) -> str:
    """Returns an inventory as `?frags`, with `name`, `role:name` and `domain:role:name` for each."""
    try:
        items = list(load_inventory(reply.body, limits.REMOTE_TABLE_BYTES))
    except ValueError as error:
        raise FetchError(str(error)) from None
    addresses: dict[str, str] = {}
    for name, role, address in sorted(
        items, key=lambda item: (item.role in _LAST_ROLES, item.role[:4] == "std:")
    ):
        url = join(reply.url, quote_target(address)) or address  # it may have been found in another folder
        domain, _, kind = role.partition(":")
        roles = [f"{start}{word}:" for word in (kind, _ROLES.get(kind, kind)) for start in ("", f"{domain}:")]
        for spelling in (name, *(role + name for role in roles)):
            addresses.setdefault(spelling, url)
    return "".join(f"{quote_name(name)}\t{quote_target(address)}\n" for name, address in addresses.items())


@dataclass
class SphinxPeer(Peer):
    """It has no resolver, so links lead straight to its pages, and each build brings them up to date."""

    def lrn_of_place(self, path: str, query: str, fragment: str) -> str:
        return f"{self.lrn}/{quote_name(path)}{query}{fragment}"

    def _checked(self, name: str) -> str:
        if entry := self._known.get(name):
            return entry.target if is_web_url(entry.target) else f"{self.lrn}/{entry.target}"
        if self.names is None:
            raise BadLinkError(f"{self.trouble}, so there is no telling where {name} is. Build again later.")
        if name not in self._advice:
            self._advice[name] = did_you_mean(name, (other for other in self._known if ":" not in other))
        raise BadLinkError(f"{self.name} has no name {name}. {self._advice[name]}".rstrip())
