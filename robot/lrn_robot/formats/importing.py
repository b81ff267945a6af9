"""`lrn import`: old addresses become names, which follow their content from then on."""

import re
from collections.abc import Callable, Iterator
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from lrn_core import limits
from lrn_core.addresses.host import ANY_HOST, RedirectLoopError, follow_redirects
from lrn_core.addresses.paths import Location, is_elsewhere, leaf_of, quote_name, with_index, without_fragment
from lrn_core.addresses.queries import with_query
from lrn_core.atomic import write_if_changed
from lrn_core.durations import today
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.lookup.compiling import refresh_compiled
from lrn_core.names.record import Ask, Kind, Record, Records, State
from lrn_core.rules.checks import check_destination
from lrn_core.rules.conditions import Condition
from lrn_core.rules.file import RuleBook, dump_rules, read_rules
from lrn_core.rules.patterns import escaped
from lrn_core.rules.request import Subject
from lrn_core.rules.rule import ANY_TYPE, GONE, STATUSES, Match, Rule
from lrn_core.settings.file import load_settings
from lrn_core.settings.model import Settings
from lrn_robot.formats.readers.apache.aliases import AND_BELOW
from lrn_robot.formats.readers.apache.tree import read_apache
from lrn_robot.formats.readers.mkdocs import read_mkdocs
from lrn_robot.formats.readers.netlify import ANYTHING, BELOW, read_netlify
from lrn_robot.formats.readers.obo import read_obo
from lrn_robot.formats.readers.patterns import simplest
from lrn_robot.formats.readers.result import ImportResult, OldAddress, bare_host, first_match
from lrn_robot.formats.readers.table import read_table
from lrn_robot.formats.readers.vercel import read_vercel
from lrn_robot.names import adding
from lrn_robot.names.store import Store
from lrn_robot.site.places import Places
from lrn_robot.support.findings import Finding

#: Each is given the file, and the site's path on its host if the infostructure has pages.
_READERS: dict[str, Callable[[Path, str], ImportResult]] = {
    "apache": read_apache,
    "csv": lambda file, _: read_table(file, ","),
    "mkdocs": read_mkdocs,
    "netlify": lambda file, _: read_netlify(file),
    "obo": lambda file, _: read_obo(file),
    "tsv": lambda file, _: read_table(file, "\t"),
    "vercel": lambda file, _: read_vercel(file),
}
_NO_RULES = "rules: []  # your own, which come before the imported ones\n"


class _Importer:
    """The records of an infostructure, as old addresses are added to them."""

    def __init__(
        self, infostructure: Infostructure, settings: Settings, records: Records, result: ImportResult
    ) -> None:
        self.records = dict(records)
        self.known = 0  # rows that the table had already
        self._settings, self._result, self._today = settings, result, today()
        self._places = Places(infostructure, settings)
        self._site = settings.hosted_at or settings.host.root or "/"
        root = _site_path(settings)
        if settings.base and result.may_hold_names:
            _take_out_names(result)
        sources = [move.path for move in result.moves]
        sources += [rule.pattern.replace("\\", "") for rule in result.rules]
        starts = tuple(root[:-1] + end for end in ("/", BELOW, ANYTHING, AND_BELOW)) if root else ""
        # Where no address has the site's path, they must be counted from the base already.
        self._root = root if any(f"{source}/".startswith(starts) for source in sources) else ""
        self._not_below = f"it is not below /{self._root}, as the site is"
        self._is_unread = not any(record.content for record in records.values())
        self._moves: dict[str, OldAddress] = {}

    def add_names(self) -> None:
        for move in self._result.moves:
            if not f"{move.path}/".startswith(self._root):
                self._result.reject(move.origin, self._not_below, f"/{move.path}")
                continue
            first = self._moves.setdefault(self._name(move), move)
            if (first.target, first.status) != (move.target, move.status):
                self._result.reject(move.origin, f"line {first.origin.line} has it already", f"/{move.path}")
            elif first is not move:
                self.known += 1
        # A section is reached through its page, so pages come first.
        for name, move in sorted(self._moves.items(), key=lambda item: bool(item[1].fragment)):
            try:
                self._add_name(name, move)
            except ValueError as error:
                self._result.reject(move.origin, str(error), f"/{move.path}")

    def rules(self) -> Iterator[Rule]:
        """Yields the imported rules, which count from the host's root, as rules for the base."""
        for rule in self._result.rules:
            roots = (
                (escaped(self._root), re.escape(self._root)) if rule.match is Match.REGEX else (self._root,)
            )
            root, pattern = (
                next((one for one in roots if rule.pattern.startswith(one[:-1])), roots[0]),
                rule.pattern,
            )
            if root and pattern == root[:-1] + BELOW:
                pattern = root + ANYTHING
            if not pattern.startswith(root):
                self._result.reject(rule.origin, self._not_below, str(rule))
                continue
            targets = {
                media: self._for_base(target.replace("$0", f"{quote_name(self._root)}$0"))
                for media, target in rule.targets.items()
            }
            when = tuple(tuple(map(self._from_base, clause)) for clause in rule.when)
            yield rule._replace(pattern=pattern.removeprefix(root), targets=targets, when=when)

    def _for_base(self, target: str) -> str:
        return (self._settings.base and self._below_base(target)) or target

    def _from_base(self, condition: Condition) -> Condition:
        pattern = condition.pattern.replace(f"^/{escaped(self._root)}", "^/")
        return condition._replace(pattern=pattern) if condition.subject is Subject.PATH else condition

    def _add_name(self, name: str, move: OldAddress) -> None:
        if re.search(r"[\x00-\x1f]", name):
            raise ValueError("it has characters that no address has")
        place = (
            Location(self._page_for(name.removesuffix(f"#{move.fragment}")), move.fragment)
            if move.fragment
            else Location(name)
        )
        name, kind = place.name, Kind.ANCHOR if move.fragment else Kind.PATH
        record = Record(name, kind, State.GONE, place.target, since=self._today, why="imported")
        if move.status != GONE:
            check_destination(move.target)
            is_default = move.status == HTTPStatus.MOVED_PERMANENTLY and kind is Kind.PATH
            status = 0 if is_default else move.status
            record = self._with_target(record._replace(state=State.MOVED, status=status), move)
        known = self.records.get(name)
        if known and (known.state, known.target) == (record.state, record.target):
            if known.status == record.status:
                self.known += 1
            else:
                self.records[name] = known._replace(status=record.status, revision=known.revision + 1)
        elif name in self._settings.names:
            raise ValueError("it is pinned in the settings")
        elif known and known.state is State.LOST:
            revision = known.revision + 1
            self.records[name] = record._replace(kind=known.kind, kin=known.family, revision=revision)
        elif known and not (known.is_address and known.state is State.LIVE):
            leads = f"leads to {known.target}" if known.resolves else "is retired"
            raise ValueError(f"the name {leads} already. `lrn bind` changes that")
        elif known or self._places.has(place):
            raise ValueError("the site has that address, which serves what is there")
        else:
            self.records[name] = record

    def _page_for(self, path: str) -> str:
        """Returns the name of a section's page. One that has none gets one, to hold the script."""
        files = ANY_HOST.files_meant_by(path) if self._settings.base else [path]
        named = (file for file in files if (known := self.records.get(file)) and known.kind is Kind.PATH)
        if page := next(named, None) or next(
            (file for file in files if self._places.has(Location(file))), None
        ):
            return page
        path = path if path not in self.records else with_index(f"{path}/")  # which a short name has
        why = "only its sections were imported"
        self.records[path] = Record(
            path, Kind.PATH, State.LOST, Location(path).target, "", "", self._today, why, ask=Ask.NEVER
        )
        return path

    def _with_target(self, record: Record, move: OldAddress) -> Record:
        target = self._last_target(move)
        local = self._below_base(target) if self._settings.base else None
        if local is None:
            return record._replace(target=target)
        if "?" in without_fragment(local):
            self._result.warn(move.origin, "the target has a query, so the name follows no content", target)
            return record._replace(target=target)
        wanted = Location.of(local)
        for place in (wanted, wanted._replace(fragment="")):
            # Hosts that take a table of redirects mostly serve `faq` from a file of another name.
            for path in ANY_HOST.files_meant_by(place.path):
                spelling = place._replace(path=path)
                known = self.records.get(spelling.name)
                if not (known and known.resolves) and not self._places.has(spelling):
                    continue
                if place != wanted:
                    self._result.warn(move.origin, "the page has no such id, so it leads to the top", target)
                if known and known.resolves:
                    record = record._replace(content=known.content, description=known.description)
                    return record._replace(target=known.target)
                return record._replace(target=spelling.target)
        if self._is_unread and self._places.has(wanted) is None:
            return record._replace(target=wanted.target)
        self._result.warn(move.origin, "the site has no such page, so the name follows no content", target)
        return record._replace(target=target)

    def _last_target(self, move: OldAddress) -> str:
        """Returns the target from the host's root. With a base, a chain's end, as a name leads to a place."""

        def onward(address: str) -> str | None:
            local = self._below_base(address)
            row = self._moves.get(path := Location.of(local).path) if local else None
            is_followed = row and row.status != GONE and not self._places.has(Location(path))
            return _rooted(row.target) if row and is_followed else None

        try:
            first, *rest = follow_redirects(_rooted(move.target), onward, most=limits.STUBS)
        except RedirectLoopError:
            raise ValueError("it leads round in a circle") from None
        return rest[-1] if rest and self._settings.base else first

    def _below_base(self, target: str) -> str | None:
        if bare_host(target) and bare_host(target) in (self._result.host, bare_host(self._site)):
            target = "/" + "".join(target.split("/", 3)[3:])
            root = urlsplit(self._site).path if self._settings.base else "/"
        else:
            root = quote_name(f"/{self._root}")
        return target.removeprefix(root) or "./" if target.startswith(root) else None

    def _name(self, move: OldAddress) -> str:
        return Location(
            with_query(with_index(move.path[len(self._root) :]), move.parameters), move.fragment
        ).name


def _site_path(settings: Settings) -> str:
    """Returns the path of an infostructure's pages on their host, less its first slash."""
    return (
        unquote(urlsplit(settings.hosted_at or settings.host.root or "/").path)[1:] if settings.base else ""
    )


def _take_out_names(result: ImportResult) -> None:
    """Turns each rule for one address into a name, which follows its content, unless another comes first."""
    kept: list[Rule] = []
    for rule in result.rules:
        match, path = (
            simplest(rule.pattern.removesuffix(AND_BELOW)) if rule.match is Match.REGEX else rule[:2]
        )
        is_one_address = match is Match.EXACT and (
            not rule.pattern.endswith(AND_BELOW) or "." in leaf_of(path)
        )
        target = rule.targets.get(ANY_TYPE, "").removesuffix("$1" if rule.pattern.endswith(AND_BELOW) else "")
        is_plain = not rule.when and rule.status in STATUSES and "$" not in target and rule.origin.line
        if is_one_address and is_plain and not first_match(kept, path):
            result.moves.append(OldAddress(path, target, rule.status, rule.origin))
        else:
            kept.append(rule)
    result.rules = kept


def _rooted(target: str) -> str:
    return target if is_elsewhere(target) else f"/{target.removeprefix('./')}"


class Imported(NamedTuple):
    """The counts and findings of an import."""

    infostructure: Infostructure
    names: int
    known: int
    rules: int
    tests: int
    findings: list[Finding]
    notes: list[str]


def import_redirects(
    directory: Path, name: str, format_: str, path: Path, site: str | None = None, dry_run: bool = False
) -> Imported:
    """Imports all or nothing. A second run changes nothing."""
    infostructure = adding.named(directory, name)
    file, store = infostructure.settings_file, Store(infostructure)
    fresh = (adding.setting("site", site) if site else "") + _NO_RULES
    settings = load_settings(file.read_bytes() if file.exists() else fresh.encode(), file)
    if site and settings.site != site:
        raise LrnError("--site is only for a new infostructure", "Set `site:` here instead.", file=file)
    result = _READERS[format_](path, _site_path(settings))

    with store.locked("import", unless=dry_run):
        before = store.records()
        importer = _Importer(infostructure, settings, before, result)
        importer.add_names()
        new = RuleBook(list(importer.rules()), result.tests)
        names = sum(1 for record in importer.records.values() if record != before.get(record.name))
        if not dry_run and (names or new.rules):
            book = _merged(read_rules(infostructure.rules_file), new)
            _save(store, fresh, importer.records if names else None, dump_rules(book) if book.rules else None)
        if not dry_run and file.exists():
            refresh_compiled(infostructure)
    findings = sorted(result.findings, key=lambda finding: (finding.page, finding.line or 0))
    return Imported(
        infostructure, names, importer.known, len(new.rules), len(new.tests), findings, result.notes
    )


def _save(store: Store, settings: str, records: Records | None, rules: bytes | None) -> None:
    own = store.infostructure
    is_new = not own.settings_file.exists()
    try:
        if is_new:
            adding.start(own, settings)
        if records is not None:
            store.save(records, store.fingerprints(), rules)
        elif rules:
            write_if_changed(own.rules_file, rules)
    finally:
        if is_new and not own.names_file.exists() and not own.rules_file.exists():
            own.settings_file.unlink(missing_ok=True)


def _merged(old: RuleBook, new: RuleBook) -> RuleBook:
    """Adds the new rules. A file that is imported again has its new order; any rule that it dropped stays."""
    files = {rule.origin.file for rule in new.rules}
    restated = {(rule.origin.file, rule.match, rule.pattern) for rule in new.rules}
    place = next((at for at, rule in enumerate(old.rules) if rule.origin.file in files), len(old.rules))
    later = [r for r in old.rules[place:] if (r.origin.file, r.match, r.pattern) not in restated]
    tests = [test for test in old.tests if test.origin.file not in files]
    return RuleBook([*old.rules[:place], *new.rules, *later], [*tests, *new.tests])
