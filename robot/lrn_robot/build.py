"""`lrn build`: read each site, bring its table up to date, then rewrite its links."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from lrn_core.addresses.paths import is_web_url
from lrn_core.durations import today
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.lookup.compiling import refresh_compiled
from lrn_core.names.record import Record, Records
from lrn_core.settings.file import read_settings
from lrn_core.visibility.patterns import Exclusions
from lrn_robot.names.history import Vanished, about_table, about_vanished, refuse_great_loss, vanished_records
from lrn_robot.names.report import Report
from lrn_robot.names.settled import Settled, is_settled
from lrn_robot.names.store import Store
from lrn_robot.names.updating import about_pins, update
from lrn_robot.publish.pages import rewrite_links
from lrn_robot.publish.peers import Built, Tables
from lrn_robot.publish.protection import Protection, with_link_names
from lrn_robot.site.cache import BuildCache
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.left_out import about_idle_patterns, about_quoted, summary_of
from lrn_robot.site.survey import Survey, open_base, survey_base
from lrn_robot.support.findings import Finding, Progress, no_progress, warning
from lrn_robot.support.last_runs import note_build
from lrn_robot.support.memory import release_cycles

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    dry_run: bool = False
    frozen: bool = False
    out: Path | None = None
    base: str | None = None
    lrn: str | None = None
    allow_loss: bool = False
    vanished: Vanished | None = None


def build(
    infostructures: Sequence[Infostructure], options: Options, progress: Progress = no_progress
) -> Iterator[Report | LrnError]:
    """Builds each infostructure, and yields its report or its error. One that fails does not stop the others.

    All tables come before any link, so that siblings that link to each other work from their first build.
    """
    tables, builds = Tables(may_write=not options.dry_run), []
    with ExitStack() as cleanup:
        for infostructure in sorted(infostructures):  # one order of locks, so two builds cannot deadlock
            try:
                with LrnError.for_os_errors():
                    cleanup.enter_context(Store(infostructure).locked("build", unless=options.dry_run))
                    one = _Build(infostructure, options, tables, cleanup, progress)
                    builds.append((one, one.update_table()))
            except LrnError as error:
                yield error
        for one, survey in builds:
            try:
                with LrnError.for_os_errors():
                    one.update_pages(survey)
            except LrnError as error:
                yield error
            else:
                yield one.report


class _Build:
    """The build of one infostructure: `update_table`, and then `update_pages`."""

    def __init__(
        self,
        infostructure: Infostructure,
        options: Options,
        tables: Tables,
        cleanup: ExitStack,
        progress: Progress,
    ) -> None:
        self._infostructure, self._store = infostructure, Store(infostructure)
        self._options, self._tables, self._cleanup, self._progress = options, tables, cleanup, progress
        saved = read_settings(infostructure.settings_file)
        self._public = replace(saved, lrn=options.lrn or saved.lrn)  # what siblings link by
        self._settings = replace(self._public, base=_absolute(options.base) or saved.base)
        if options.out and self._settings.base_folder:
            _refuse_overlap(options.out, infostructure.base(self._settings.base_folder))
        self._clashes: list[Record] = []
        before = self._store.records(self._clashes)
        self.report = Report(infostructure, before, before)
        self._cache: BuildCache | None = None
        self._about_site: list[Finding] | None = None  # once the site has been read
        self._settled: Settled | None = None

    def update_table(self) -> Survey:
        """Reads the site, follows each name to its content, names what is new, and saves the table."""
        infostructure, settings, report = self._infostructure, self._settings, self.report
        published = self._published_names()
        site = open_base(
            infostructure, settings, published, self._spool, bool(self._options.out), self._progress
        )
        if isinstance(site, FolderSite):
            self._cache = BuildCache(infostructure, settings, site, read_only=self._options.dry_run)
        survey = self._survey_if_settled()
        is_changed = survey is None
        if is_changed and self._cache:
            self._cache.read_pages()
        survey = survey or survey_base(infostructure, settings, published, site)
        report.notes += about_idle_patterns(infostructure, settings, survey)  # which may stop the build
        if is_changed:
            self._update_names(survey, published)
        self._tables.built[infostructure.name] = Built(self._public, report.after)
        self._report_on(survey)
        return survey

    def update_pages(self, survey: Survey) -> None:
        """Rewrites the links to other sites, and remembers this build."""
        infostructure, options, report = self._infostructure, self._options, self.report
        linked = rewrite_links(
            infostructure, self._settings, survey, self._tables, options.out, options.dry_run, self._progress
        )
        report.links_rewritten, report.pages_rewritten = linked.links, linked.pages
        report.findings += linked.findings
        if options.dry_run:
            return
        note_build(infostructure)
        if self._cache and self._about_site is not None and not options.frozen:
            settled = self._settled._asdict() if self._settled else None
            self._cache.note(survey, self._about_site, settled, linked.linking, linked.digests)
        if self._settings.history:
            self._keep_history(survey)

    def _published_names(self) -> Records:
        """Returns the table, with the names that a revert took out of it if the author wants them back."""
        choice, table = self._options.vanished, self.report.before
        vanished = vanished_records(self._infostructure, table, self._store.forgotten())
        if choice is Vanished.FORGET:
            self._store.forget(vanished)
        elif choice is None:
            self.report.findings += about_vanished(self._infostructure, list(vanished))
        return table | vanished if choice is Vanished.KEEP else table

    def _survey_if_settled(self) -> Survey | None:
        """Returns what is needed of the last full build's survey, if the table would stay as it is."""
        cache, needs_every_page = self._cache, self._settings.history or self._options.vanished
        recalled = cache.recall() if cache and not needs_every_page else None
        if cache is None or recalled is None:
            return None
        if recalled.changed and not is_settled(cache, recalled, self.report.before, self._store):
            return None
        logger.info("the names of %s are as they were at its last build", self._infostructure.name)
        if not self._options.dry_run:
            refresh_compiled(self._infostructure)
        self.report.pages = recalled.pages
        self.report.findings += recalled.findings
        return cache.survey_of(recalled)

    def _update_names(self, survey: Survey, published: Records) -> None:
        """Matches, follows and mints names, and saves the table."""
        infostructure, settings = self._infostructure, self._settings
        options, report = self._options, self.report
        fingerprints = self._store.fingerprints()
        report.findings += about_table(infostructure, report.before, bool(fingerprints), self._clashes)
        self._progress("Naming", 0, None)
        records, fingerprints, findings, report.reused, self._settled = update(
            published, fingerprints, survey, settings, today(), options.frozen
        )
        if not options.allow_loss:
            refuse_great_loss(infostructure, settings, report.before, records)

        excluded = Exclusions(settings.exclude)
        users = Protection(infostructure, settings, records).users(survey)
        report.after = with_link_names(
            records, users, today(), options.frozen, lambda path: path in excluded or path in survey.withheld
        )
        release_cycles(len(fingerprints))
        if not options.dry_run:
            self._progress("Writing the table", 0, None)
            self._store.save(report.after, fingerprints)
        self._about_site = [*survey.warnings, *findings]
        report.findings += self._about_site
        report.pages = len(survey.pages)
        report.orphans = [] if report.before or options.frozen else survey.orphans

    def _report_on(self, survey: Survey) -> None:
        """Adds what the author should know of their pins, and of what is private."""
        infostructure, settings, report = self._infostructure, self._settings, self.report
        if survey.withheld or not any(record.content for record in report.before.values()):
            report.notes += summary_of(survey.site.private)
        report.findings += about_quoted(survey)
        report.findings += about_pins(report.after, settings, infostructure.settings_file.name)

    def _keep_history(self, survey: Survey) -> None:
        """Saves versions of the pages. No name depends on the database, so a build succeeds without it."""
        from lrn_robot.archive.versions import keep_history

        try:
            keep_history(self._infostructure, survey, self._progress)
        except LrnError as error:
            problem = f"no versions were saved: {error}"
            self.report.findings.append(warning(self._infostructure.settings_file.name, problem))

    def _spool(self) -> Path:
        return Path(self._cleanup.enter_context(TemporaryDirectory(prefix="lrn-")))


def _absolute(base: str | None) -> str | None:
    """Returns a base from the command line, which is relative to where it was typed, not to the settings."""
    return os.path.abspath(base) if base and not is_web_url(base) else base


def _refuse_overlap(out: Path, base: Path) -> None:
    if out.resolve().is_relative_to(base.resolve()):
        fix = "Choose a folder outside it, or leave out --out to rewrite in place."
        raise LrnError(f"--out {out} is within the base, so the copy would become part of the site", fix)
