"""`lrn recover`: a proposal for each dead address in logs and lists, and names for them on request."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from lrn_core import limits
from lrn_core.addresses.paths import (
    INDEX,
    Location,
    decode_path,
    is_web_url,
    leaf_of,
    with_index,
    without_directive,
)
from lrn_core.addresses.queries import parameters_in, with_query
from lrn_core.addresses.urls import NOWHERE
from lrn_core.durations import today
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.page import is_script_route
from lrn_core.lookup.opening import open_table
from lrn_core.lookup.resolving import Outcome, look_up
from lrn_core.lookup.table import Table
from lrn_core.names.file import forgotten_digest
from lrn_core.names.record import Ask, Kind, Record, Records, State
from lrn_core.settings.file import read_settings
from lrn_core.settings.model import Settings
from lrn_core.visibility.patterns import Exclusions
from lrn_robot.formats.probes import is_probe
from lrn_robot.formats.readers.dead_links import KINDS, Listed, reading
from lrn_robot.formats.readers.result import bare_host
from lrn_robot.formats.redirects import names_folder
from lrn_robot.match.guessing import Guess
from lrn_robot.names.adopting import adopt, is_open, refuse_if_unbuilt
from lrn_robot.names.proposing import propose
from lrn_robot.names.review import successors
from lrn_robot.names.store import Store
from lrn_robot.site.folder import Listing
from lrn_robot.site.places import Places
from lrn_robot.support.findings import Progress

_SLASHES = re.compile("//+")
_MAY_TELL_PAGES_APART = re.compile(r"(?!utm_|ref$|.*clid$)\w{1,20}")
_KEYS_SHOWN = 5
_WAS_LOST = "a build lost its content, so it is for `lrn review`"
_NOTHING_ALIKE = "nothing on the site is called like it"


class PassedOver(StrEnum):
    """Why an address gets no proposal. Each reads well after a number."""

    WORKS = "that work"
    PROBE = "probes by scanners and robots"
    OUTSIDE = "outside the site"
    WITHDRAWN = "that are private or retired"
    TOO_MANY = "with fewer hits than --limit lets in"


class Proposal(NamedTuple):
    name: str
    hits: int
    target: str  # empty if nothing is like it
    sure: bool
    why: str


class Recovery(NamedTuple):
    proposals: list[Proposal]  # those with most hits first
    passed_over: Counter[PassedOver]
    notes: list[str]
    added: list[Record]  # with `applies`


def recover(
    infostructure: Infostructure, files: Sequence[Path], applies: bool, limit: int, progress: Progress
) -> Recovery:
    """Proposes targets. If it `applies` them, sure ones are bound, and doubtful ones await a review."""
    settings, store = read_settings(infostructure.settings_file), Store(infostructure)
    refuse_if_unbuilt(infostructure, settings)
    table = open_table(infostructure)
    tally = _Tally(table, settings)
    tally.read(files, progress)
    progress("Proposing", 0, None)
    dead = _Sieve(table, settings, store.forgotten()).dead_among(tally.hits, limit, tally.passed_over)
    records, base = store.records(), table.folder
    on_disk = (path for folder in [base] if folder and folder.root.is_dir() for path in Listing(folder).paths)
    guesses = propose(
        [place for place in dead if is_open(records.get(place.name))], records, store.fingerprints(), on_disk
    )
    proposals = [_proposal(place, hits, guesses.get(place), records) for place, hits in dead.items()]
    added: list[Record] = []
    if applies:
        before, after = adopt(infostructure, settings, _records_for(dead, guesses, records), "recover")
        added = [record for name, record in after.items() if record != before.get(name)]
    return Recovery(proposals, +tally.passed_over, tally.notes, added)


class _Tally:
    """The hits of each address, by the name that it would have."""

    def __init__(self, table: Table, settings: Settings) -> None:
        url = settings.hosted_at or settings.root_url or NOWHERE
        self._hosts = {bare_host(one) for one in (url, settings.lrn or "") if not one.startswith(NOWHERE)} - {
            ""
        }
        self._root, self._names = unquote(table.serving.root), names_folder(table, None)
        self._queries = {*table.serving.queries, *(settings.queries or ())}
        self._name_of = lru_cache(1 << 16)(self._find_name)
        self._idle_keys: set[str] = set()
        self.hits: Counter[str] = Counter()
        self.passed_over: Counter[PassedOver] = Counter()
        self.notes: list[str] = []

    def read(self, files: Sequence[Path], progress: Progress) -> None:
        """Counts the addresses in the files. Of several, some may have none, as rotated logs do."""
        empty = []
        for file in files:
            with reading(file, progress) as (listed, is_log):
                if self._add(listed if is_log else self._on_this_site(list(listed), file), is_log):
                    continue
            if is_log:
                self.notes.append(f"{file} has no request that was answered with 404 or 410.")
            else:
                empty.append(file)
        if len(empty) == len(files):
            raise LrnError("there are no addresses in this file", KINDS, file=empty[0])
        self.notes += [f"There are no addresses in {file}." for file in empty]
        if self._idle_keys:
            keys = ", ".join(sorted(self._idle_keys)[:_KEYS_SHOWN])
            advice = (
                f"If those told pages apart, set `queries: [{keys}]`; `lrn backfill` finds numbered pages."
            )
            self.notes.append(f"The queries of some addresses were dropped. {advice}")

    def _add(self, listed: Iterable[Listed], is_log: bool) -> bool:
        """Counts the addresses of one file, and says whether it had any."""
        failed: Counter[str] = Counter()
        has_any = False
        for address, hits in listed:
            has_any = has_any or hits > 0
            name = self._name_of(address, is_log, hits > 0) if hits or failed else ""
            if isinstance(name, PassedOver):
                self.passed_over[name] += bool(hits)
            elif hits:
                failed[name] += hits
            elif failed.pop(name, 0):  # someone has mended it since
                self.passed_over[PassedOver.WORKS] += 1
        failed.update(self.hits)
        self.hits = failed
        return has_any

    def _on_this_site(self, listed: list[Listed], file: Path) -> Iterator[Listed]:
        """Yields the addresses as paths from the host's root. A list of another host's is of an old one."""
        hosts = Counter(bare_host(one.address) for one in listed if is_web_url(one.address))
        own = self._hosts.intersection(hosts) or {host for host, _ in hosts.most_common(1)}
        if self._hosts and hosts and self._hosts.isdisjoint(own):
            self.notes.append(
                f"The addresses in {file} are on {min(own)}, which is taken for the site's old host."
            )
        for address, hits in listed:
            if not is_web_url(address):
                yield Listed(
                    address if address.startswith("/") else self._root + address.removeprefix("./"), hits
                )
            elif bare_host(address) in own:
                yield Listed("/" + re.sub(r"^[^/]*//[^/?#]*/?", "", address), hits)
            else:
                self.passed_over[PassedOver.OUTSIDE] += 1

    def _find_name(self, address: str, is_log: bool, has_failed: bool) -> str | PassedOver:
        address, _, fragment = address.partition("#")
        path, _, query = address.partition("?")
        path = _SLASHES.sub("/", decode_path(path))
        if not f"{path}/".startswith(self._root):
            return PassedOver.PROBE if is_probe(path[1:], is_log) else PassedOver.OUTSIDE
        path = path[len(self._root) :].removeprefix(self._names)
        if is_probe(path, is_log) or "#" in path or len(path) > limits.CRAWL_PATH_LENGTH:
            return PassedOver.PROBE
        name = with_query(
            with_index(path), parameters_in(query, self._queries) if query and self._queries else ()
        )
        if has_failed and query and leaf_of(name).startswith("index.") and len(self._idle_keys) < _KEYS_SHOWN:
            keys = (key for key, _ in parameters_in(query) if key not in self._queries)
            self._idle_keys.update(key for key in keys if _MAY_TELL_PAGES_APART.fullmatch(key))
        fragment = fragment and unquote(without_directive(fragment))
        return (
            f"{name}#{fragment}"
            if fragment.isprintable() and fragment and not is_script_route(fragment)
            else name
        )


class _Sieve:
    """Tells the addresses that are dead from those that work, or that are meant not to."""

    def __init__(self, table: Table, settings: Settings, forgotten: set[str]) -> None:
        self._table, self._forgotten, self._excluded = table, forgotten, Exclusions(settings.exclude)
        self._places = Places(table.infostructure, settings)

    def dead_among(
        self, hits: Counter[str], limit: int, passed_over: Counter[PassedOver]
    ) -> dict[Location, int]:
        """Returns the dead addresses with their hits, the most first."""
        dead: Counter[Location] = Counter()
        for done, name in enumerate(sorted(hits, key=hits.__getitem__, reverse=True)):
            if len(dead) == limit:
                passed_over[PassedOver.TOO_MANY] = len(hits) - done
                break
            path, _, fragment = name.partition("#")
            if why := self._why_not(Location(path, fragment)):
                passed_over[why] += 1
            else:
                dead[Location(self._spelling_of(path, hits), fragment)] += hits[name]
        return dict(sorted(dead.items(), key=lambda pair: (-pair[1], pair[0])))

    def _why_not(self, place: Location) -> PassedOver | None:
        folder = self._table.folder if self._table.is_on_disk(place.path) else None
        is_private = place.path in self._excluded or forgotten_digest(place.path) in self._forgotten
        if is_private or (folder and not folder.find(place.path)):
            return PassedOver.WITHDRAWN
        page = look_up(place.path, self._table, short_names=False)
        if page.outcome is Outcome.GONE:
            return PassedOver.WITHDRAWN
        if not place.fragment or page.rule:
            return PassedOver.WORKS if page.target else None
        path = page.record.name if page.record else place.path
        if section := self._table.get(Location(path, place.fragment).name):
            return {State.GONE: PassedOver.WITHDRAWN, State.LOST: None}.get(section.state, PassedOver.WORKS)
        if not page.target or is_web_url(page.target):
            return PassedOver.WORKS if page.target else None
        there = Location.of(page.target)._replace(fragment=place.fragment)
        return PassedOver.WORKS if place.fragment.lower() == "top" or self._places.has(there) else None

    def _spelling_of(self, path: str, hits: Counter[str]) -> str:
        """Returns a path's name. `guide` is `guide/index.html` if that is listed too, or if it is taken."""
        known = look_up(path, self._table, short_names=False).record
        if known:
            return known.name
        is_folder = "." not in leaf_of(path) and (f"{path}/{INDEX}" in hits or self._table.get(path))
        return f"{path}/{INDEX}" if is_folder else path


def _proposal(place: Location, hits: int, guess: Guess | None, records: Records) -> Proposal:
    if not is_open(known := records.get(place.name)) and known:
        return Proposal(
            place.name, hits, next((r.target for r in successors(known, records)), ""), False, _WAS_LOST
        )
    if guess is None or not guess.offers:
        return Proposal(place.name, hits, "", False, _NOTHING_ALIKE)
    return Proposal(place.name, hits, guess.offers[0].target, guess.is_sure, guess.why)


def _records_for(
    dead: Iterable[Location], guesses: dict[Location, Guess], records: Records
) -> Iterator[Record]:
    """Yields a name for each address that has a guess, and for its page, which leads to a section."""
    at_target = {record.target: record for record in records.values() if record.state is State.LIVE}
    guessed = [place for place in dead if place in guesses and guesses[place].offers]
    for place in dict.fromkeys([*guessed, *(Location(place.path) for place in guessed)]):
        offers, is_sure, why = guesses[place]
        kind = Kind.ANCHOR if place.fragment else Kind.PATH
        record = Record(
            place.name, kind, State.LOST, place.target, since=today(), why="it was dead when it was named"
        )
        found = [at_target.get(offer.target) for offer in offers]
        if is_sure:
            content, description = (found[0].content, found[0].description) if found[0] else ("", "")
            moved = record._replace(state=State.MOVED, target=offers[0].target, why=f"recovered by {why}")
            yield moved._replace(content=content, description=description, kin=place.name)
        else:
            names = tuple(one.name for one in found if one)
            yield record._replace(successors=names, ask=Ask.OLD if names else Ask.NO)
