"""`lrn build`: read each site, bring its table up to date, then rewrite its links."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lrn_core.addresses.paths import is_web_url
from lrn_core.durations import today
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.lookup.compiling import refresh_compiled
from lrn_core.names.record import Record, Records, State
from lrn_core.settings.file import read_settings
from lrn_core.settings.model import Settings
from lrn_core.visibility.patterns import Exclusions
from lrn_robot.names.history import Vanished, about_vanished, refuse_great_loss, vanished_records
from lrn_robot.names.store import Store
from lrn_robot.names.updating import about_pins, update
from lrn_robot.publish.pages import link
from lrn_robot.publish.peers import Tables
from lrn_robot.publish.protection import Protection, with_link_names
from lrn_robot.site.cache import Memo
from lrn_robot.site.journal import settle_if_interrupted
from lrn_robot.site.left_out import about_idle_patterns, about_quoted, summary_of
from lrn_robot.site.survey import Site
from lrn_robot.site.surveying import public_folder, survey
from lrn_robot.support.findings import Finding, Progress, Severity, no_progress, warning
from lrn_robot.support.last_runs import note_build
from lrn_robot.support.memory import release_cycles


@dataclass(frozen=True)
class Options:
    dry_run: bool = False
    frozen: bool = False
    out: Path | None = None
    base: str | None = None
    lrn: str | None = None
    allow_loss: bool = False
    vanished: Vanished | None = None


class Changes(NamedTuple):
    moved: list[Record]  # by this build
    back: list[Record]
    lost: list[Record]  # by this build or an earlier one


@dataclass
class Report:
    infostructure: Infostructure
    before: Records
    after: Records
    pages: int
    orphans: list[str]  # of a first build
    findings: list[Finding]
    notes: list[str] = field(default_factory=list)  # worth knowing, but no fault
    links_rewritten: int = 0
    pages_rewritten: list[str] = field(default_factory=list)

    def changes(self) -> Changes:
        changed = [
            record
            for name, record in self.after.items()
            if (old := self.before.get(name)) and (old.state, old.target) != (record.state, record.target)
        ]
        return Changes(
            [record for record in changed if record.state is State.MOVED],
            [r for r in changed if r.state is State.LIVE and self.before[r.name].state is not State.LIVE],
            [record for record in self.after.values() if record.state is State.LOST],
        )

    @property
    def new(self) -> int:
        return len(self.after.keys() - self.before.keys())

    @property
    def has_errors(self) -> bool:
        return any(finding.severity is Severity.ERROR for finding in self.findings)

    @property
    def is_clean(self) -> bool:
        return not self.findings and all(record.state is not State.LOST for record in self.after.values())


class _Named(NamedTuple):
    """An infostructure whose table is done, and whose links are not."""

    report: Report
    settings: Settings
    site: Site
    remember: Callable[[list[str], dict[str, str]], None] | None = None


def build(
    infostructures: Sequence[Infostructure], options: Options, progress: Progress = no_progress
) -> Iterator[Report | LrnError]:
    """One that cannot be built does not stop the others.

    All tables come before any link, so that siblings that link to each other work from their first build.
    """
    tables = Tables(may_write=not options.dry_run)
    with ExitStack() as stack:

        def spool() -> Path:
            return Path(stack.enter_context(TemporaryDirectory(prefix="lrn-")))

        named = []
        for infostructure in sorted(infostructures):  # one order of locks, so two builds cannot deadlock
            try:
                with LrnError.for_os_errors():
                    store = Store(infostructure)
                    stack.enter_context(store.locked("build", unless=options.dry_run))
                    named.append(_name(store, options, spool, tables, progress))
            except LrnError as error:
                yield error
        for one in named:
            try:
                with LrnError.for_os_errors():
                    _link(one, options, tables, progress)
            except LrnError as error:
                yield error
            else:
                yield one.report


def _link(named: _Named, options: Options, tables: Tables, progress: Progress) -> None:
    report, settings, site, remember = named
    linked = link(report.infostructure, settings, site, tables, options.out, options.dry_run, progress)
    report.links_rewritten, report.pages_rewritten = linked.links, linked.pages
    report.findings += linked.findings
    if not options.dry_run:
        note_build(report.infostructure)
    if remember:
        remember(linked.linking, linked.digests)
    if settings.history and not options.dry_run:
        report.findings += _keep_history(report.infostructure, site, progress)


def _name(
    store: Store, options: Options, spool: Callable[[], Path], tables: Tables, progress: Progress
) -> _Named:
    infostructure = store.infostructure
    saved = read_settings(infostructure.settings_file)
    public = saved.model_copy(update={"lrn": options.lrn}) if options.lrn else saved
    settings = public.model_copy(update={"base": _absolute(options.base)}) if options.base else public
    if options.out and settings.base_folder:
        _refuse_overlap(options.out, infostructure.base(settings.base_folder))

    clashes: list[Record] = []
    memo = _memo(infostructure, settings)
    before, file = store.records(clashes), infostructure.settings_file.name
    vanished = vanished_records(infostructure, before, store.forgotten())
    published = before | vanished if options.vanished is Vanished.KEEP else before
    store.forget(vanished if options.vanished is Vanished.FORGET else ())
    about_past = [] if options.vanished else about_vanished(infostructure, list(vanished))
    if memo and not options.vanished and (recalled := memo.recall()):
        if not options.dry_run:
            refresh_compiled(infostructure)
        tables.built[infostructure.name] = public, before
        about_site = [*recalled.findings, *about_quoted(recalled.site)]
        findings = [*about_past, *about_site, *about_pins(before, settings, file)]
        notes = _notes(infostructure, settings, recalled.site, is_first=False)
        report = Report(infostructure, before, before, recalled.pages, [], findings, notes)
        return _Named(report, settings, recalled.site)

    prints = store.prints()
    about_table = list(_about_table(infostructure, before, bool(prints), clashes))
    listing = memo.listing if memo else None
    site = survey(infostructure, settings, published, listing, spool, options.out is not None, progress)
    notes = _notes(infostructure, settings, site, is_first=not any(r.content for r in before.values()))
    progress("Naming", 0, None)
    after, prints, findings = update(published, prints, site, settings, today(), options.frozen)
    if not options.allow_loss:
        refuse_great_loss(infostructure, settings, before, after)
    excluded = Exclusions(settings.exclude)
    users = Protection(infostructure, settings, after).users(site)
    after = with_link_names(
        after, users, today(), options.frozen, lambda path: path in excluded or path in site.withheld
    )
    site.forget_text()
    release_cycles(len(prints))
    if not options.dry_run:
        progress("Writing the table", 0, None)
        store.save(after, prints)
    tables.built[infostructure.name] = public, after

    about_site = [*site.findings, *findings]
    findings = [
        *about_table,
        *about_past,
        *about_site,
        *about_quoted(site),
        *about_pins(after, settings, file),
    ]
    orphans = [] if before or options.frozen else site.orphans(settings.start_paths)
    report = Report(infostructure, before, after, len(site.pages), orphans, findings, notes)
    is_whole = not (options.dry_run or options.frozen)
    return _Named(report, settings, site, partial(memo.note, site, about_site) if memo and is_whole else None)


def _notes(infostructure: Infostructure, settings: Settings, site: Site, is_first: bool) -> list[str]:
    paths = {*site.present, *site.private, *site.linked, *site.unread}
    idle = list(about_idle_patterns(infostructure, settings, paths))
    return [*idle, *summary_of(site.private)] if is_first or site.withheld else idle


def _memo(infostructure: Infostructure, settings: Settings) -> Memo | None:
    """None for a crawl, and where every page is needed for its history."""
    folder = public_folder(infostructure, settings)
    if folder is None or settings.history or not folder.root.is_dir():
        return None
    settle_if_interrupted(folder.root)
    return Memo(infostructure, settings, folder)


def _keep_history(infostructure: Infostructure, site: Site, progress: Progress) -> list[Finding]:
    """No name depends on the database, so a build succeeds without it."""
    from lrn_robot.archive.versions import keep_history

    try:
        keep_history(infostructure, site, progress)
    except LrnError as error:
        return [warning(infostructure.settings_file.name, f"no versions were saved: {error}")]
    return []


def _about_table(
    infostructure: Infostructure, records: Records, has_prints: bool, clashes: list[Record]
) -> Iterator[Finding]:
    if not has_prints and any(record.content for record in records.values()):
        yield warning(infostructure.prints_file.name, "is missing, so names could not follow their content.")
    for loser in clashes:
        problem = (
            f"two branches minted {loser.name}. It stays with {records[loser.name].target}; "
            f"if it was published for {loser.target}, say so with `lrn bind`."
        )
        yield warning(infostructure.names_file.name, problem)


def _absolute(base: str) -> str:
    """A base on the command line is relative to where it was typed, not to the settings."""
    return base if is_web_url(base) else os.path.abspath(base)


def _refuse_overlap(out: Path, base: Path) -> None:
    if out.resolve().is_relative_to(base.resolve()):
        fix = "Choose a folder outside it, or leave out --out to rewrite in place."
        raise LrnError(f"--out {out} is within the base, so the copy would become part of the site", fix)
