"""The author's decisions about names: bind, retire, confirm and forget."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from urllib.parse import parse_qs, unquote, urlsplit

from lrn_core import environment
from lrn_core.addresses.paths import Location, is_elsewhere, is_url, is_web_url, with_index, without_fragment
from lrn_core.addresses.queries import parameters_in, quote_query
from lrn_core.addresses.urls import join
from lrn_core.durations import today
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, match_case, not_built
from lrn_core.names.pins import apply_pins
from lrn_core.names.record import Kind, Record, Records, State
from lrn_core.settings.file import read_settings
from lrn_core.settings.model import Settings
from lrn_core.settings.values import check_target
from lrn_core.spelling import did_you_mean
from lrn_robot.match.fingerprints import Fingerprint
from lrn_robot.names.store import Store
from lrn_robot.site.places import Places

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_CONSOLE_VIEW = re.compile(r"/view/[\w-]{16,}/[^/]+/")


@contextmanager
def deciding(
    infostructure: Infostructure, purpose: str, dry_run: bool = False, only_lost: bool = False
) -> Iterator["Decisions"]:
    """Gives `Decisions` to make. They are saved together, or on an error not at all."""
    store = Store(infostructure)
    with store.locked(purpose, unless=dry_run):
        if not infostructure.names_file.exists():
            raise not_built(infostructure.name)
        decisions = Decisions(infostructure, store.records(), store.fingerprints(), only_lost)
        published = set(decisions.records)
        yield decisions
        if not dry_run:
            store.forget(published - decisions.records.keys())
            store.save(decisions.records, decisions.fingerprints)


class Decisions:
    """The author's changes to a table: bind, retire, forget and confirm."""

    def __init__(
        self, infostructure: Infostructure, records: Records, fingerprints: list[Fingerprint], only_lost: bool
    ) -> None:
        self._only_lost = only_lost
        self._infostructure = infostructure
        self._settings = read_settings(infostructure.settings_file)
        self._places = Places(infostructure, self._settings)
        self.records = records
        self.fingerprints = fingerprints
        self.left_alone: list[LrnError] = []
        self.only: set[str] | None = None  # the names that a decision may change, if not all

    def bind(self, pattern: str, target: str) -> list[Record]:
        """Points names at a target. With one `*` in both, what it matched in a name carries over."""

        def bound(record: Record, chosen: Record) -> Record:
            written = _filled(pattern, chosen.name, target)
            place, found = self._locate(written)
            if found and found.family == record.family and found.name == chosen.name:
                raise LrnError(f"{written} is {chosen.name} itself", "Give another name or place.")
            moved = record.pointed(place, today(), "bound by the author")
            moved = moved._replace(kin=record.kin or record.content or record.name)
            return (
                moved._replace(content=found.content, description=found.description)
                if found
                else moved._replace(content="")
            )

        return self._decide(pattern, bound)

    def retire(self, pattern: str) -> list[Record]:
        def retired(record: Record, chosen: Record) -> Record:
            # Content that is surely still there keeps the name, or it would be given a new one.
            is_sure = record.resolves and not record.doubt
            gone = record._replace(content=record.content if is_sure else "", kin=record.family)
            return (
                gone
                if record.state is State.GONE
                else gone.changed(State.GONE, today(), "retired by the author")
            )

        return self._decide(pattern, retired)

    def confirm(self, pattern: str) -> list[Record]:
        def confirmed(record: Record, chosen: Record) -> Record:
            if (place := record.location) and self._places.has(place) is False:
                raise LrnError(f"the site no longer has {record.target}", "Build it, and review again.")
            return record

        return self._decide(pattern, confirmed)

    def forget(self, pattern: str) -> list[Record]:
        chosen = self._matching(pattern)
        self._refuse_if_none(forgotten := [record for record in chosen if not self._is_pinned(record)])
        pages = {record.name for record in forgotten if record.kind is Kind.PATH}
        chosen_names = {record.name for record in forgotten}
        forgotten += [
            record
            for record in self.records.values()
            if record.name not in chosen_names and _belongs_to(record, pages) and not self._is_pinned(record)
        ]
        for record in forgotten:
            del self.records[record.name]
        for record in self.records.values():
            if record.successors:
                left = tuple(name for name in record.successors if name in self.records)
                self.records[record.name] = record._replace(successors=left)
            if (place := record.location) and place.path in pages:
                fix = f"`lrn forget {self._infostructure.name} {shlex.quote(record.name)}` erases it too."
                self.left_alone.append(LrnError(f"{record.name} still tells of {place.path}", fix))
        followed = {record.content for record in self.records.values()}
        unfollowed = {record.content for record in forgotten} - followed
        self.fingerprints = [
            fingerprint for fingerprint in self.fingerprints if fingerprint.id not in unfollowed
        ]
        return forgotten

    def _decide(self, pattern: str, change: Callable[[Record, Record], Record]) -> list[Record]:
        chosen = [r for r in self._matching(pattern) if not self._is_pinned(r) and not self._is_in_place(r)]
        self._refuse_if_none(chosen)
        # The shortest name speaks for its section, so that a page is not led by its title's anchor.
        leaders = {r.family: r for r in sorted(chosen, key=lambda r: (r.state is State.LIVE, -len(r.name)))}
        moment = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        changed = [
            change(record, leader).settled()._replace(decided=moment, revision=record.revision + 1)
            for record in self._in_reach().values()
            if (leader := leaders.get(record.family))
            and _goes_with(record, leader)
            and record.name not in self._settings.names
            and not self._exists(record)
        ]
        self._keep_candidates(changed)
        self.records.update((record.name, record) for record in changed)
        return changed

    def _in_reach(self) -> Records:
        return self.records if self.only is None else {name: self.records[name] for name in sorted(self.only)}

    def _keep_candidates(self, changed: list[Record]) -> None:
        """Makes other lost names offer the places that they did, though names of those now lead elsewhere."""
        was = ((self.records[record.name], record) for record in changed)
        left = {
            old.name: place.name
            for old, new in was
            if old.resolves and (place := old.location) and (not new.resolves or new.target != old.target)
        }
        for record in self.records.values() if left else ():
            if not left.keys().isdisjoint(record.successors):
                kept = tuple(left.get(name, name) for name in record.successors)
                self.records[record.name] = record._replace(successors=kept)

    def _matching(self, pattern: str) -> list[Record]:
        records = apply_pins(self.records, self._settings.names, today())
        if self.only is not None:
            records = {name: records[name] for name in sorted(self.only)}
        if self._only_lost:
            records = {name: record for name, record in records.items() if record.state is State.LOST}
        for spelling in (pattern, with_index(pattern), Location.of(pattern).name):
            if name := match_case(spelling, records):
                return [records[name]]
        if is_web_url(pattern) and (found := _links_to(pattern, records)):
            return found
        if found := [record for name, record in records.items() if fnmatchcase(name, pattern)]:
            return found
        fix = did_you_mean(pattern, records, f"`lrn names {self._infostructure.name}` lists them.")
        kind = "lost name" if self._only_lost else "name"
        raise LrnError(f"{self._infostructure.name} has no {kind} {pattern}", fix)

    def _refuse_if_none(self, records: list[Record]) -> None:
        if not records:
            raise self.left_alone[-1]

    def _is_pinned(self, record: Record) -> bool:
        line = self._settings.line_of("names", record.name)
        if line:
            cause = f"{record.name} is pinned here, and a pin beats every other decision"
            self.left_alone.append(
                LrnError(cause, "Edit or remove the pin.", file=self._infostructure.settings_file, line=line)
            )
        return bool(line)

    def _is_in_place(self, record: Record) -> bool:
        if exists := self._exists(record):
            cause = f"{record.name} still exists, and an address serves what is there"
            self.left_alone.append(LrnError(cause, "Remove it from the site first."))
        return exists

    def _exists(self, record: Record) -> bool:
        if not record.is_address or record.state is not State.LIVE:
            return False
        return self._places.has(Location.of(record.target)) is not False

    def _locate(self, written: str) -> tuple[str, Record | None]:
        """Returns a typed name or place as the table spells it, with a record of its content."""
        try:
            own = as_own(written, self._infostructure.name, self._settings)
            target = own if "?" in own and Location.of(own).name in self.records else check_target(own)
        except ValueError as error:
            raise LrnError(str(error), "Give a name, a place such as page.html#id, or a URL.") from None
        if is_url(target):
            return target, None
        place = Location.of(target)
        known = next(
            filter(
                None,
                map(
                    self.records.get, (target, place.name, *self._settings.host.rules.files_meant_by(target))
                ),
            ),
            None,
        )
        if known and known.resolves and (not known.location or self._places.has(known.location) is not False):
            return known.target, known
        if self._places.has_anywhere(place):
            return place.target, None  # the next build takes up the content there
        usable = [name for name, record in self.records.items() if record.resolves]
        fix = did_you_mean(place.name, usable, "Give a name, a place such as page.html#id, or a URL.")
        raise LrnError(f"the site has no {written}", fix)


def _goes_with(record: Record, chosen: Record) -> bool:
    """Says whether a name of the same section shares a decision. One about an old name spares live ones."""
    return record.state is not State.LIVE or chosen.state is State.LIVE


def _belongs_to(record: Record, pages: set[str]) -> bool:
    """Says whether a name was published for one of the pages. One that moved there was not."""
    if record.kind is Kind.LINK:
        return bool(record.pages) and not record.more_pages and pages.issuperset(record.pages)
    if record.kind is Kind.ANCHOR:
        return any(record.name[:at] in pages for at, character in enumerate(record.name) if character == "#")
    return (
        record.kind is Kind.SHORT
        and not is_elsewhere(record.original)
        and Location.of(record.original).path in pages
    )


def _links_to(url: str, records: Records) -> list[Record]:
    """Returns the link names of a URL, be it their first target or their present one."""
    url = without_fragment(join(url, "") or url)
    return [r for r in records.values() if r.kind is Kind.LINK and url in (r.first, r.target)]


def _filled(pattern: str, name: str, target: str) -> str:
    if pattern == "*" or pattern.count("*") != 1 or target.count("*") != 1:
        return target
    start, end = pattern.split("*")
    return target.replace("*", name[len(start) : len(name) - len(end)])


def as_own(written: str, name: str, settings: Settings) -> str:
    """Returns the name or place that an address of this very site means; anything else as it is.

    Raises ValueError for an address that must not be published.
    """
    written = (is_web_url(written) and join(written, written)) or written  # as a browser would spell it
    parts = urlsplit(written)
    if _CONSOLE_VIEW.match(parts.path):
        raise ValueError("that is an address of the console, which readers cannot open")
    if parts.password:
        raise ValueError("that address holds a password, which would be published")
    if not is_web_url(written) and not written.startswith("/"):
        return written
    mounts = (settings.lrn, f"{environment.prefix()}/{name}")
    lrn = next((rest for mount in mounts if mount and (rest := _below(written, mount)) is not None), None)
    if lrn is not None:
        [by_query, *_] = parse_qs(parts.query).get("name", [""])
        return by_query or _with_fragment(unquote(lrn).rstrip("/") or "./", parts.fragment)
    query = quote_query(parameters_in(parts.query, settings.queries or ()))
    place = _below(written, settings.hosted_at) if settings.hosted_at and (query or not parts.query) else None
    return written if place is None else _with_fragment((place or "./") + query, parts.fragment)


def _below(address: str, folder: str) -> str | None:
    """Returns the rest of the address's path. A `folder` that names no host is on this machine."""
    asked, own = urlsplit(address), urlsplit(folder)
    is_own_host = asked.netloc.lower() in ("", own.netloc) or (
        not own.netloc and asked.hostname in _THIS_MACHINE
    )
    start = own.path.rstrip("/") + "/"
    return (
        asked.path[len(start) :]
        if is_own_host and f"{asked.path}/".lower().startswith(start.lower())
        else None
    )


def _with_fragment(path: str, fragment: str) -> str:
    return f"{path}#{fragment}" if fragment else path
