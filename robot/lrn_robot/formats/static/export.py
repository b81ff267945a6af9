"""Adding files that keep links working on a static host, and harming no one else's."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from lrn_core.addresses.host import Host, Style
from lrn_core.addresses.kinds import KINDS
from lrn_core.addresses.paths import (
    INDEX,
    is_page,
    is_web_url,
    without_query,
)
from lrn_core.addresses.queries import split_query
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.page import read_page
from lrn_core.lookup.opening import open_published
from lrn_core.lookup.table import Table
from lrn_core.names.record import Kind, Record, State
from lrn_core.visibility.patterns import Exclusions, is_plain
from lrn_robot.formats.redirects import Layout, names_folder
from lrn_robot.formats.relocation import table_for_old_site
from lrn_robot.formats.static.conventions import conventions_of
from lrn_robot.formats.static.copying import TABLES, SiteCopy, signer_of
from lrn_robot.formats.static.files import NOT_FOUND, File, StaticFiles, stub_path
from lrn_robot.formats.static.hosts import HostFiles, host_files, vercel_settings
from lrn_robot.formats.static.pages import ForwardingPages
from lrn_robot.publish.manifest import READ_ONLY, Writers
from lrn_robot.publish.output import OutputFolder, writing_into
from lrn_robot.publish.sitemaps import in_step, is_sitemap
from lrn_robot.site.folder import exporter_of, read_within_limit
from lrn_robot.site.journal import settle_if_interrupted
from lrn_robot.site.model import Unread
from lrn_robot.support.findings import Finding, Progress, Severity, error, warning

_PAGES_SAMPLED = 20
_NO_JEKYLL, _JEKYLL_SETTINGS = ".nojekyll", "_config.yml"


class Options(NamedTuple):
    prefix: str | None = None
    is_generated: bool = False  # the folder is where the generator wrote this time, whatever `base` says
    # What a generator knows, for where the settings are silent.
    host: str | None = None
    root: str | None = None
    old_site: str | None = None  # the folder is for this host or path, which the site has left


class Exported(NamedTuple):
    """The counts and findings of a static export."""

    prefix: str
    files: int
    forwarding: int  # pages that carry the script
    redirects: int  # addresses in the host's own file
    kept: list[str]  # real files where the export would have put its own
    copied: int
    findings: list[Finding]
    notes: list[str]


def export_static(infostructure: Infostructure, out: Path, options: Options, progress: Progress) -> Exported:
    """Exports an infostructure's table as it stands, once any move that was cut short is settled."""
    if base := open_published(infostructure).folder:
        settle_if_interrupted(base.root)
    return export_table(open_published(infostructure), out, options, progress)


def export_table(table: Table, out: Path, options: Options, progress: Progress) -> Exported:
    """Adds stubs, tables and forwarding scripts to the site in `out`, copying the base there if need be."""
    prefix = names_folder(table, options.prefix)
    if options.old_site:
        _refuse_pages_in(out, table)
        table = table_for_old_site(table, options.old_site, "static")
    base = table.folder
    _refuse_dead_links(table, prefix)
    is_in_place = options.is_generated or (base is not None and base.root == out.resolve())

    def is_signed(path: str) -> bool:
        signer = signer_of(path)
        return signer is not None and signer.exporter(out) is not None

    with writing_into(out, "export", has_manifest=not is_in_place, is_signed=is_signed) as folder:
        return _Export(table, folder, options._replace(prefix=prefix), progress).run(is_in_place)


class _Export:
    def __init__(self, table: Table, out: OutputFolder, options: Options, progress: Progress) -> None:
        self._table, self._out, self._options, self._progress = table, out, options, progress
        self._prefix = options.prefix or ""
        self._writer = Writers.of(table.name).export
        self._findings: list[Finding] = []
        self._written: set[str] = set()
        self._kept: list[str] = []

    def run(self, is_in_place: bool) -> Exported:
        copy = SiteCopy(self._table, self._out, self._prefix, self._progress)
        site = copy.prepare(is_in_place)
        self._findings += copy.findings
        layout, files = self._plan(site)
        forwarding = ForwardingPages(self._table, layout, files, self._read, self._edit)
        for done, path in enumerate(pages := list(filter(is_page, site))):
            self._progress("Forwarding old links", done, len(pages))
            self._findings += forwarding.add_to(path)
        made = self._add_host_files(layout, set(site) - forwarding.stubs)
        self._add_files(layout, files, site, forwarding.taken_over.union(made.theirs), made.redirected)
        self._update_sitemaps(site)
        counts = len(self._written), forwarding.count, len(made.redirected)
        return Exported(self._prefix, *counts, self._kept, len(copy.copied), self._findings, copy.notes)

    def _plan(self, site: list[str]) -> tuple[Layout, StaticFiles]:
        """Works out where the site is on its host, and how it spells addresses."""
        serving, host = self._table.serving, self._host()
        sample = sorted(filter(is_page, site), key=lambda path: (path != serving.start, path.count("/")))
        pages = (replace(read_page(self._bytes_of(path)), name=path) for path in sample[:_PAGES_SAMPLED])
        usual = Style(hides_index=list(host.indexes[:1]) == [INDEX], hides_html=serving.style.hides_html)
        url = serving.publishing.site or self._options.root
        told = urlsplit(url).path if url else None
        seen = conventions_of(pages, set(site), usual, told)
        style = Style(hides_index=True, hides_html=True) if host.strips_html else seen.style
        root = seen.root or told or serving.root

        def address_of(record: Record) -> str:
            address = style.spell(record.target)
            return record.target if without_query(address) == record.name and record.is_address else address

        layout = Layout(host, root, self._prefix, address_of)
        # Where a folder is answered without its slash, a relative link from it leads one level too high.
        is_absolute = bool(seen.root) or bool(host.kind_name and host.kind.omits_slash)
        return layout, StaticFiles(self._table, layout, is_absolute, is_root_known=is_absolute or bool(told))

    def _host(self) -> Host:
        host, kind = self._table.serving.host, self._options.host
        if kind and not host.kind_name:
            host = host._replace(kind_name=kind, clean_urls=host.clean_urls or KINDS[kind].clean_urls)
        if host.kind_name == "vercel" and vercel_settings(self._theirs("vercel.json")).get("cleanUrls"):
            host = host._replace(clean_urls=True)
        return host

    def _theirs(self, path: str) -> Path:
        """Returns where the author's own version of a host's file is: in the folder, or else in the base."""
        file, base = self._out.file_at(path), self._table.folder
        return base.root / path if base and not file.is_file() else file

    def _read(self, path: str) -> bytes | Unread:
        file = self._out.file_at(path)
        return read_within_limit(file) if is_plain(path) and file.is_file() else b""

    def _bytes_of(self, path: str) -> bytes:
        return data if isinstance(data := self._read(path), bytes) else b""

    def _add_host_files(self, layout: Layout, real_files: Collection[str]) -> HostFiles:
        """Writes what the host reads, and returns that."""
        out, kind = self._out, layout.host.kind
        if kind.runs_jekyll and not self._theirs(_JEKYLL_SETTINGS).exists():
            self._add((_NO_JEKYLL, b""))
        made = host_files(self._table, layout, self._theirs, real_files)
        for path, data in made.files.items():
            if out.file_at(path).is_file():
                self._edit(path, data)
            else:
                self._add((path, data))
        self._findings += [finding._replace(severity=Severity.WARNING) for finding in made.findings]
        return made

    def _add_files(
        self, layout: Layout, files: StaticFiles, site: list[str], answered: set[str], redirected: set[str]
    ) -> None:
        out, prefix, kind = self._out, self._prefix, layout.host.kind
        if not all(out.is_free(prefix + name) for name in (INDEX, *TABLES)):
            fix = "Choose another folder for the names with --prefix."
            raise LrnError(f"{prefix} is part of the site", fix, file=out.root)
        for file in files.tables():
            self._add(file)
        self._add((NOT_FOUND, files.not_found_page()))
        self._warn_of_unforwarded(layout, redirected)
        old_paths = (
            file for record, file in files.old_path_stubs(self._bytes_of) if record.name not in answered
        )
        # Past a host's limit, those of the names go first.
        stubs = (file for file in chain(old_paths, files.name_stubs()) if file[0] not in self._written)
        room = None if kind.most_files is None else max(0, kind.most_files - len(site) - len(self._written))
        for file in islice(stubs, room):
            self._add(file)
        if over := sum(1 for _ in stubs):
            problem = (
                f"{kind.title} takes {kind.most_files:,} files, so the 404 page stands in for {over:,} stubs."
            )
            self._findings.append(warning(str(out.root), problem))

    def _add(self, file: File) -> None:
        """Writes a file of ours, unless another has its path. Of two of ours, the first has it."""
        path, data = file
        self._progress("Writing", len(self._written), None)
        if self._out.is_free(path):
            self._out.put(path, data, self._writer)
            self._written.add(path)
        elif path not in (NOT_FOUND, _NO_JEKYLL) and path not in self._written:
            self._kept.append(path)

    def _warn_of_unforwarded(self, layout: Layout, redirected: set[str]) -> None:
        moved = (one for one in self._table if one.kind is Kind.PATH and one.state is State.MOVED)
        stubless = (one.name for one in moved if not stub_path(one) and not split_query(one.name)[1])
        if left := [name for name in stubless if name not in redirected]:
            others = f" and {len(left) - 1:,} more" if len(left) > 1 else ""
            why = "has no redirect for it" if layout.host.kind_name else "is not known; set `host.kind`"
            problem = (
                f"moved, but is no page and can have no stub, and the host {why}. Only the 404 page leads on."
            )
            self._findings.append(warning(left[0] + others, problem))

    def _update_sitemaps(self, site: list[str]) -> None:
        present, record_of = set(site), cache(self._table.get)
        excluded = Exclusions(self._table.serving.publishing.exclude)

        def is_known(path: str) -> bool:
            record = record_of(path)
            return path in present or path in excluded or (record is not None and record.is_address)

        def new_path_of(path: str) -> str | None:
            record = record_of(path)
            if record is None or record.state is State.LIVE:
                return None if path in excluded else path
            return record.location.path if record.resolves and record.location else None

        for path in filter(is_sitemap, site):
            if isinstance(data := read_within_limit(self._out.file_at(path)), bytes):
                self._edit(path, in_step(data, self._table.serving.site, is_known, new_path_of))

    def _edit(self, path: str, data: bytes) -> bool:
        if not (is_done := self._out.edit(path, data)):
            self._findings.append(error(path, READ_ONLY))
        return is_done


def _refuse_pages_in(out: Path, table: Table) -> None:
    """Raises if the folder for an old host has a page where a stub is needed."""
    pages = (record.name for record in table if record.kind is Kind.PATH and is_page(record.name))
    if page := next((path for path in pages if (out / path).is_file() and not exporter_of(out / path)), None):
        fix = "With --old-site every page becomes a redirect. Export into an empty folder, and publish that."
        raise LrnError(f"this folder has the page {page}", fix, file=out)


def _refuse_dead_links(table: Table, prefix: str) -> None:
    """Raises if protected links lead to `lrn:` on this host, but the stubs would not be there."""
    lrn, site = f"{table.serving.lrn}/", table.serving.site
    is_elsewhere = site and is_web_url(lrn) and not lrn.startswith(site)
    is_there = lrn == site + prefix if site else lrn.endswith(f"/{prefix}")
    if not is_elsewhere and not is_there and any(record.pages for record in table):
        cause = f"protected links lead to {lrn}, but their stubs would be in {prefix}"
        raise LrnError(cause, "Give the folder that this LRN names as --prefix, or set `site:`.")
