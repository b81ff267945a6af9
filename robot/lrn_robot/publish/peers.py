"""Finding the infostructure behind a logical name: a sibling on disk, or a remote one in `links:`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lrn_core import environment
from lrn_core.addresses.paths import STATIC_FULL_TABLE, STATIC_TABLE, is_web_url, quote_name, quote_target
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, infostructures, match_case
from lrn_core.names.file import read_names
from lrn_core.names.pins import apply_pins
from lrn_core.names.record import Records, reused_address
from lrn_core.settings.file import read_settings, siblings
from lrn_core.settings.model import Link, Settings
from lrn_core.spelling import did_you_mean
from lrn_robot.match.fingerprints import short_hash
from lrn_robot.publish.peer import BadLinkError, Entry, Peer

if TYPE_CHECKING:
    from lrn_robot.net.client import Reply
    from lrn_robot.publish.remote import Fetched


def lrn_of(infostructure: Infostructure, settings: Settings) -> str:
    return settings.lrn or f"{environment.prefix()}/{quote_name(infostructure.name)}"


def sibling_lrns(directory: Path) -> dict[str, Infostructure]:
    return {lrn_of(sibling, settings): sibling for sibling, settings in siblings(directory).items()}


class Built(NamedTuple):
    settings: Settings
    records: Records


class Tables:
    """The tables that one run has built or fetched, so that each is read once."""

    def __init__(self, may_write: bool) -> None:
        self.built: dict[str, Built] = {}
        self._fetched: dict[str, Fetched] = {}
        self._may_write = may_write

    def fetch(self, url: str, asker: Infostructure, as_frags: "Callable[[Reply], str]") -> "Fetched":
        from lrn_robot.net.client import Client
        from lrn_robot.publish.remote import fetch_names

        if url not in self._fetched:
            cache = asker.cache / "frags" / f"{short_hash(url, 20).encode().hex()}.json"
            with Client(trusted=[url]) as client:
                self._fetched[url] = fetch_names(url, cache, client, self._may_write, as_frags)
        return self._fetched[url]

    def settings(self, sibling: Infostructure) -> Settings:
        built = self.built.get(sibling.name)
        return built.settings if built else read_settings(sibling.settings_file)

    def records(self, sibling: Infostructure, settings: Settings) -> Records:
        if sibling.name in self.built:
            return self.built[sibling.name].records
        return apply_pins(read_names(sibling.names_file), settings.names, today="")


class Peers:
    """Those of one infostructure."""

    def __init__(self, infostructure: Infostructure, settings: Settings, tables: Tables) -> None:
        self._infostructure = infostructure
        self._links = settings.links
        self._tables = tables
        self._siblings = infostructures(infostructure.directory)
        self._found: dict[str, Peer | BadLinkError] = {}

    def __getitem__(self, name: str) -> Peer:
        name = match_case(name, self._links) or match_case(name, self._siblings) or name
        if name not in self._found:
            try:
                self._found[name] = self._find(name)
            except BadLinkError as error:
                self._found[name] = error
        if isinstance(found := self._found[name], BadLinkError):
            raise found.with_traceback(None)
        return found

    def named_in(self, logical: str) -> tuple[Peer, str]:
        """Returns the peer and the name of a logical link such as `Games#Basketball`."""
        infostructure, *name = re.split("[#/]", logical, maxsplit=1)
        return self[infostructure], "".join(name)

    def used(self) -> list[Peer]:
        return [peer for peer in self._found.values() if isinstance(peer, Peer)]

    def _find(self, name: str) -> Peer:
        link = self._links.get(name)
        if link is None and name not in self._siblings:
            fix = f"Add it under `links:` in {self._infostructure.settings_file.name}."
            fix = did_you_mean(name, sorted({*self._links, *self._siblings}), fix)
            raise BadLinkError(f"there is no infostructure {name}. {fix}")
        sibling = self._sibling_at(link.lrn) if link else self._siblings[name]
        if sibling:
            return self._local(name, sibling, link)
        assert link
        return self._remote(name, link)

    def _sibling_at(self, lrn: str) -> Infostructure | None:
        for sibling in self._siblings.values():
            try:
                settings = self._tables.settings(sibling)
            except LrnError:
                continue  # its own build reports that
            own = lrn_of(sibling, settings)
            if lrn == own or (own.startswith("/") and lrn.endswith(own) and sibling != self._infostructure):
                return sibling
        return None

    def _local(self, name: str, sibling: Infostructure, link: Link | None) -> Peer:
        try:
            settings = self._tables.settings(sibling)
            records = self._tables.records(sibling, settings)
        except LrnError as error:
            raise BadLinkError(f"{name} cannot be read: {error}") from None
        lrn = link.lrn if link else lrn_of(sibling, settings)
        if settings.hosted_at and not is_web_url(lrn):
            raise BadLinkError(
                f"the pages of {name} are hosted at {settings.hosted_at}, so a link to {lrn} would be dead. "
                f"Set `lrn:` to its full URL in {sibling.settings_file.name}."
            )
        is_built = sibling.name in self._tables.built or sibling.names_file.exists() or not settings.base
        names = {
            r.name: Entry(quote_target(r.target), r.kind, r.state, reused_address(r, records.get))
            for r in records.values()
        }
        return Peer(name, lrn, names, "" if is_built else f"{sibling.name} has not been built yet")

    def _remote(self, name: str, link: Link) -> Peer:
        # Late, since they bring the libraries for the network.
        from lrn_robot.publish.remote import SphinxPeer, frags_text, inventory_as_frags

        if not is_web_url(link.lrn):
            raise BadLinkError(f"{link.lrn} is no sibling's LRN. Give the full URL of {name} under `links:`.")
        is_static = link.lrn.endswith(".txt")
        if link.is_inventory:
            lrn, url = link.folder[:-1], link.lrn
        elif is_static:
            lrn, _, file = link.lrn.rpartition("/")
            url = f"{lrn}/{STATIC_FULL_TABLE}" if link.was and file == STATIC_TABLE else link.lrn
        else:
            lrn, url = link.lrn, link.lrn + ("?frags=all" if link.was else "?frags")
        as_frags = inventory_as_frags if link.is_inventory else frags_text
        names, trouble, is_absent = self._tables.fetch(url, self._infostructure, as_frags)
        if is_absent:
            raise BadLinkError(
                f"there is no infostructure {name}: {trouble}. Correct its address under `links:`."
            )
        return (SphinxPeer if link.is_inventory else Peer)(name, lrn, names, trouble, is_static)
