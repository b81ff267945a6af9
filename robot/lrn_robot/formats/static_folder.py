"""Adding a static export to a site, without harming what anyone else wrote."""

from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lrn_core import environment
from lrn_core.addresses.host import ANY_HOST
from lrn_core.addresses.paths import INDEX, is_page, is_web_url
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.editing import Editor
from lrn_core.html.links import is_logical
from lrn_core.html.page import read_page
from lrn_core.lookup.opening import open_published
from lrn_core.lookup.table import Table
from lrn_core.names.record import State
from lrn_core.pages.render import set_forwarding
from lrn_core.settings.model import check_name
from lrn_core.visibility.folders import Folder
from lrn_core.visibility.kinds import Why
from lrn_core.visibility.patterns import Exclusions
from lrn_robot.formats.static import NOT_FOUND, TABLES, StaticFiles
from lrn_robot.publish.manifest import READ_ONLY, Writers
from lrn_robot.publish.output import OutputFolder, writing_into
from lrn_robot.publish.sitemaps import in_step, is_sitemap
from lrn_robot.site.folder import Listing, exporter_of, read_within_limit
from lrn_robot.site.journal import settle_if_interrupted
from lrn_robot.site.left_out import about_private, summary_of
from lrn_robot.site.model import Unread, digest_of
from lrn_robot.support.findings import Finding, Progress, error, warning

_REBUILD = "Generate the site, run `lrn build`, and export into that very folder or an empty one."


class Exported(NamedTuple):
    prefix: str
    files: int
    forwarding: int  # pages that carry the script
    kept: list[str]  # real files where the export would have put its own
    copied: int
    findings: list[Finding]
    notes: list[str]


def export_static(
    infostructure: Infostructure, out: Path, prefix: str | None, progress: Progress
) -> Exported:
    if base := open_published(infostructure).folder:
        settle_if_interrupted(base.root)
    table = open_published(infostructure)
    prefix = names_folder(table, prefix)
    _refuse_dead_links(table, prefix)
    is_in_place = base is not None and base.root == out.resolve()

    def is_signed(path: str) -> bool:
        tables = (path.removesuffix(name) for name in TABLES if path.endswith(f"/{name}"))
        page = next((folder + INDEX for folder in tables), path)
        return is_page(page) and exporter_of(out / page) is not None

    with writing_into(out, "export", has_manifest=not is_in_place, is_signed=is_signed) as folder:
        return _Export(table, folder, prefix, progress).run(is_in_place)


class _Export:
    def __init__(self, table: Table, out: OutputFolder, prefix: str, progress: Progress) -> None:
        self._table, self._out, self._prefix, self._progress = table, out, prefix, progress
        self._writers = Writers.of(table.name)
        self._files = StaticFiles(table, prefix)
        self._excluded = Exclusions(table.serving.publishing.exclude)
        self._found = Listing(Folder(out.root, table.infostructure.directory)).paths
        self._findings: list[Finding] = []
        self._notes: list[str] = []
        self._left_out: dict[str, Why] = {}  # of our copy of the base

    def run(self, is_in_place: bool) -> Exported:
        self._take_back_the_last_export()
        copied = [] if is_in_place else self._copy_site()
        site = [path for path in dict.fromkeys([*self._found, *copied]) if self._out.file_at(path).is_file()]
        self._judge(site)
        written, kept = self._add_files()
        forwarding = self._forward_old_links([path for path in site if is_page(path)])
        self._update_sitemaps(site)
        return Exported(self._prefix, written, forwarding, kept, len(copied), self._findings, self._notes)

    def _take_back_the_last_export(self) -> None:
        self._out.redo(self._writers.export)
        for path in self._exported_among(self._found, self._out.root):
            self._out.remove(path)
        for path in self._out.written_by(self._writers.build):
            if path in self._excluded:
                self._out.remove(path)

    def _exported_among(self, paths: list[str], root: Path) -> set[str]:
        pages = {path for path in paths if is_page(path) and exporter_of(root / path) == self._table.name}
        tables = {
            page.removesuffix(INDEX) + name for page in pages if page.endswith(f"/{INDEX}") for name in TABLES
        }
        return pages | tables.intersection(paths)

    def _copy_site(self) -> list[str]:
        """Brings our copy of the base up to date, unless the folder has its pages from elsewhere."""
        base, out = self._table.folder, self._out
        if base is None:
            return []
        if not base.root.is_dir():
            if any(map(is_page, self._found)) and not out.written_by(self._writers.copy):
                return []
            raise LrnError(f"the base {base.root} is not a folder", "Generate the site first.")
        if out.root.is_relative_to(base.root):
            raise LrnError(f"{out.root} is within the base", "Give the base itself, or a folder outside it.")
        listing = Listing(base)
        if unread := next((path for path, why in listing.unread.items() if why.is_transient), None):
            raise LrnError(listing.unread[unread].reason, "Nothing was written.", file=base.root / unread)
        paths = sorted(set(listing.paths) - self._exported_among(listing.paths, base.root))
        if out.written_by(self._writers.build):
            self._keep_rewritten_copy(base.root, paths)
            return []
        if not out.written_by(self._writers.copy) and (other := self._first_other_page(base.root, paths)):
            self._about_foreign_pages(other)
            return []
        out.redo(self._writers.copy)
        adopts = self._is_unlisted_export()
        for done, path in enumerate(paths):
            self._progress("Copying", done, len(paths))
            out.put(path, base.root / path, self._writers.copy, adopts)
        self._notes += summary_of(listing.private)
        self._findings += listing.findings
        self._left_out = listing.private
        return paths

    def _keep_rewritten_copy(self, base: Path, paths: list[str]) -> None:
        """Only a build can bring its own copy up to date. What has become private goes all the same."""
        if stale := next((path for path in paths if not self._out.is_copy_of(path, base / path)), None):
            cause = f"it holds a copy that a build made, and {stale} has changed since"
            fix = "Nothing was written. Run `lrn build --out` again, or empty the folder."
            raise LrnError(cause, fix, file=self._out.root)
        for path in set(self._out.written_by(self._writers.build)).difference(paths):
            self._out.remove(path)

    def _first_other_page(self, base: Path, paths: list[str]) -> str | None:
        pages = (path for path in paths if is_page(path) and self._out.file_at(path).is_file())
        return next(
            (path for path in pages if digest_of(self._out.file_at(path)) != digest_of(base / path)), None
        )

    def _is_unlisted_export(self) -> bool:
        """Says whether the folder holds an export, but no manifest of it."""
        out = self._out
        return bool(exporter_of(out.root / self._prefix / INDEX)) and not out.written_by(self._writers.export)

    def _about_foreign_pages(self, other: str) -> None:
        if self._is_unlisted_export():
            cause = f"it holds an earlier export with no list of its files, and its {other} is not the base's"
            raise LrnError(cause, "Empty it once; from then on it is kept up to date.", file=self._out.root)
        self._notes.append(f"The folder has pages of its own, such as {other}, so the base was not copied.")

    def _judge(self, site: list[str]) -> None:
        """Says what keeps the folder from being published as it is."""
        root, table = str(self._out.root), self._table
        self._findings += about_private(
            self._out.root, site, table.serving.publishing.exclude, self._left_out
        )
        if table.about.rules:
            problem = "has rules, which need a server. `lrn export netlify` or `nginx` has them."
            self._findings.append(warning(table.name, problem))
        if table.folder is None and not any(map(is_page, site)):  # the author adds the pages afterwards
            return
        if flaw := self._first_flaw():
            self._findings.append(error(root, f"is not the site that was built last: {flaw}. {_REBUILD}"))

    def _first_flaw(self) -> str | None:
        """Refuses outright if a file is missing, since stubs would lead to it."""
        live = (record.location for record in self._table if record.is_address and record.state is State.LIVE)
        base = self._table.folder
        flaws: list[str] = []
        for path, places in groupby(sorted(filter(None, live)), key=lambda place: place.path):
            file = next(filter(Path.is_file, map(self._out.file_at, ANY_HOST.files_meant_by(path))), None)
            if file is None and not (base and (base.root / path).is_file() and base.why_private(path)):
                cause = f"it is not the site that was built last: it lacks {path}"
                raise LrnError(cause, f"Nothing was written. {_REBUILD}", file=self._out.root)
            if file and is_page(path) and not flaws and isinstance(data := read_within_limit(file), bytes):
                page = read_page(data)
                flaws += [f"it lacks {p.name}" for p in places if p.fragment and p.fragment not in page.ids]
                flaws += [f"{path} still links to {link.url}" for link in page.links if is_logical(link.url)]
        return flaws[0] if flaws else None

    def _add_files(self) -> tuple[int, list[str]]:
        out, prefix = self._out, self._prefix
        if not all(out.is_free(prefix + name) for name in (INDEX, *TABLES)):
            fix = "Choose another folder for the names with --prefix."
            raise LrnError(f"{prefix} is part of the site", fix, file=out.root)
        written: set[str] = set()
        kept = []
        for done, (path, data) in enumerate(self._files):
            self._progress("Writing", done, None)
            if out.is_free(path):
                out.put(path, data, self._writers.export)
                written.add(path)
            elif path != NOT_FOUND and path not in written:
                kept.append(path)
        return len(written), kept

    def _forward_old_links(self, pages: list[str]) -> int:
        forwarding = 0
        for done, path in enumerate(pages):
            self._progress("Forwarding old links", done, len(pages))
            data, routes = read_within_limit(self._out.file_at(path)), self._files.routes(path)
            if isinstance(data, Unread):
                problem = f"forwards no old links, as {data.reason}."
                self._findings += [warning(path, problem)] if routes else []
            elif (routes or b"data-weblinker" in data.replace(b"\0", b"")) and not exporter_of(
                self._out.file_at(path)
            ):
                editor = Editor(data)
                set_forwarding(editor, routes)
                if self._edit(path, editor.result()) and routes:
                    forwarding += 1
        return forwarding

    def _update_sitemaps(self, site: list[str]) -> None:
        present, record_of = set(site), cache(self._table.get)

        def is_known(path: str) -> bool:
            record = record_of(path)
            return path in present or path in self._excluded or (record is not None and record.is_address)

        def fate_of(path: str) -> str | None:
            record = record_of(path)
            if record is None or record.state is State.LIVE:
                return None if path in self._excluded else path
            return record.location.path if record.resolves and record.location else None

        for path in filter(is_sitemap, site):
            if isinstance(data := read_within_limit(self._out.file_at(path)), bytes):
                self._edit(path, in_step(data, self._table.serving.site, is_known, fate_of))

    def _edit(self, path: str, data: bytes) -> bool:
        if not (is_done := self._out.edit(path, data)):
            self._findings.append(error(path, READ_ONLY))
        return is_done


def names_folder(table: Table, chosen: str | None) -> str:
    """By default the folder where the LRN says that the names are, so that one link serves both ways."""
    lrn, site = table.serving.lrn or "", table.serving.site or "/"
    within_site = lrn.removeprefix(site) if lrn.startswith(site) else ""
    try:
        return (
            check_name((chosen or within_site or f"{environment.prefix() or '/lrn'}/{table.name}").strip("/"))
            + "/"
        )
    except ValueError:
        raise LrnError(
            f"{chosen!r} cannot be the folder of the names", "Give one such as lrn/docs."
        ) from None


def _refuse_dead_links(table: Table, prefix: str) -> None:
    """Protected pages link to `lrn:`. Unless that is known to be another host's, the stubs must be there."""
    lrn, site = f"{table.serving.lrn}/", table.serving.site
    is_elsewhere = site and is_web_url(lrn) and not lrn.startswith(site)
    is_there = lrn == site + prefix if site else lrn.endswith(f"/{prefix}")
    if not is_elsewhere and not is_there and any(record.pages for record in table):
        cause = f"protected links lead to {lrn}, but their stubs would be in {prefix}"
        raise LrnError(cause, "Give the folder that this LRN names as --prefix, or set `site:`.")
