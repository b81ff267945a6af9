"""`lrn export static`: adding files that keep links working on a static host, and harming no one else's."""

import json
from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lrn_core import environment
from lrn_core.addresses.host import ANY_HOST, reader_url
from lrn_core.addresses.paths import (
    INDEX,
    INVENTORY,
    STATIC_FULL_TABLE,
    STATIC_TABLE,
    Location,
    is_page,
    is_web_url,
    leaf_of,
    quote_name,
    quote_target,
)
from lrn_core.errors import LrnError
from lrn_core.forwarding import Route
from lrn_core.home import Infostructure
from lrn_core.html.editing import Editor
from lrn_core.html.links import is_logical
from lrn_core.html.page import GENERATOR, read_page
from lrn_core.inventory import dump_inventory
from lrn_core.lookup.opening import open_published
from lrn_core.lookup.paging import Pager
from lrn_core.lookup.table import OldAnchor, Table, is_listed
from lrn_core.names.record import Kind, Record, State
from lrn_core.pages import wording
from lrn_core.pages.render import by_page, forwarding_script, render, set_forwarding
from lrn_core.settings.model import check_name
from lrn_core.visibility.folders import Folder
from lrn_core.visibility.kinds import Why
from lrn_core.visibility.patterns import Exclusions, is_plain
from lrn_robot.publish.manifest import READ_ONLY, Writers
from lrn_robot.publish.output import OutputFolder, writing_into
from lrn_robot.publish.sitemaps import in_step, is_sitemap
from lrn_robot.site.folder import Listing, exporter_of, read_within_limit
from lrn_robot.site.journal import settle_if_interrupted
from lrn_robot.site.left_out import about_private, summary_of
from lrn_robot.site.model import Unread, digest_of
from lrn_robot.support.findings import Finding, Progress, error, warning

_REBUILD = "Generate the site, run `lrn build`, and export into that very folder or an empty one."

_LIST = "-/list.html"
_OTHERS = "-/others.json"
_NOT_FOUND = "404.html"
#: The files beside the look-up page that cannot be signed. They belong to whoever signed that page.
_TABLES = (STATIC_TABLE, STATIC_FULL_TABLE, INVENTORY, _OTHERS)


class Exported(NamedTuple):
    """The counts and findings of a static export."""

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
    """Adds stubs, tables and forwarding scripts to the site in `out`, copying the base there if need be."""
    if base := open_published(infostructure).folder:
        settle_if_interrupted(base.root)
    table = open_published(infostructure)
    prefix = names_folder(table, prefix)
    _refuse_dead_links(table, prefix)
    is_in_place = base is not None and base.root == out.resolve()

    def is_signed(path: str) -> bool:
        tables = (path.removesuffix(name) for name in _TABLES if path.endswith(f"/{name}"))
        page = next((folder + INDEX for folder in tables), path)
        return is_page(page) and exporter_of(out / page) is not None

    with writing_into(out, "export", has_manifest=not is_in_place, is_signed=is_signed) as folder:
        return _Export(table, folder, prefix, progress).run(is_in_place)


class _Export:
    def __init__(self, table: Table, out: OutputFolder, prefix: str, progress: Progress) -> None:
        self._table, self._out, self._prefix, self._progress = table, out, prefix, progress
        self._writers = Writers.of(table.name)
        self._files = _StaticFiles(table, prefix)
        self._excluded = Exclusions(table.serving.publishing.exclude)
        self._found = Listing(Folder(out.root, table.infostructure.directory)).paths
        self._findings: list[Finding] = []
        self._notes: list[str] = []
        self._left_out: dict[str, Why] = {}  # of our copy of the base

    def run(self, is_in_place: bool) -> Exported:
        self._remove_last_export()
        copied = [] if is_in_place else self._copy_site()
        site = [path for path in dict.fromkeys([*self._found, *copied]) if self._out.file_at(path).is_file()]
        self._check_site(site)
        written, kept = self._add_files()
        forwarding = self._forward_old_links([path for path in site if is_page(path)])
        self._update_sitemaps(site)
        return Exported(self._prefix, written, forwarding, kept, len(copied), self._findings, self._notes)

    def _remove_last_export(self) -> None:
        self._out.redo(self._writers.export)
        for path in self._exported_among(self._found, self._out.root):
            self._out.remove(path)
        for path in self._out.written_by(self._writers.build):
            if path in self._excluded:
                self._out.remove(path)

    def _exported_among(self, paths: list[str], root: Path) -> set[str]:
        pages = {path for path in paths if is_page(path) and exporter_of(root / path) == self._table.name}
        folders = (page.removesuffix(INDEX) for page in pages if page.endswith(f"/{INDEX}"))
        return pages | {folder + name for folder in folders for name in _TABLES}.intersection(paths)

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
        """Removes what has become private from a build's copy. Raises if stale: only a build updates it."""
        if stale := next((path for path in paths if not self._out.is_copy_of(path, base / path)), None):
            cause = f"it holds a copy that a build made, and {stale} has changed since"
            fix = "Nothing was written. Run `lrn build --out` again, or empty the folder."
            raise LrnError(cause, fix, file=self._out.root)
        for path in set(self._out.written_by(self._writers.build)).difference(paths):
            self._out.remove(path)

    def _first_other_page(self, base: Path, paths: list[str]) -> str | None:
        pages = (path for path in paths if is_page(path) and self._out.file_at(path).is_file())
        others = (path for path in pages if digest_of(self._out.file_at(path)) != digest_of(base / path))
        return next(others, None)

    def _is_unlisted_export(self) -> bool:
        """Says whether the folder holds an export, but no manifest of it."""
        out = self._out
        return bool(exporter_of(out.root / self._prefix / INDEX)) and not out.written_by(self._writers.export)

    def _about_foreign_pages(self, other: str) -> None:
        if self._is_unlisted_export():
            cause = f"it holds an earlier export with no list of its files, and its {other} is not the base's"
            raise LrnError(cause, "Empty it once; from then on it is kept up to date.", file=self._out.root)
        self._notes.append(f"The folder has pages of its own, such as {other}, so the base was not copied.")

    def _check_site(self, site: list[str]) -> None:
        """Reports what keeps the folder from being published as it is."""
        root, table = str(self._out.root), self._table
        exclude = table.serving.publishing.exclude
        self._findings += about_private(self._out.root, site, exclude, self._left_out)
        if table.about.rules:
            problem = "has rules, which need a server. `lrn export netlify` or `nginx` has them."
            self._findings.append(warning(table.name, problem))
        if table.folder is None and not any(map(is_page, site)):  # the author adds the pages afterwards
            return
        if flaw := self._first_flaw():
            self._findings.append(error(root, f"is not the site that was built last: {flaw}. {_REBUILD}"))

    def _first_flaw(self) -> str | None:
        """Returns how the folder differs from the last build. Raises if a stub's target is missing."""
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
        if not all(out.is_free(prefix + name) for name in (INDEX, *_TABLES)):
            fix = "Choose another folder for the names with --prefix."
            raise LrnError(f"{prefix} is part of the site", fix, file=out.root)
        written: set[str] = set()
        kept = []
        for done, (path, data) in enumerate(self._files):
            self._progress("Writing", done, None)
            if out.is_free(path):
                out.put(path, data, self._writers.export)
                written.add(path)
            elif path != _NOT_FOUND and path not in written:
                kept.append(path)
        return len(written), kept

    def _forward_old_links(self, pages: list[str]) -> int:
        forwarding = 0
        for done, path in enumerate(pages):
            self._progress("Forwarding old links", done, len(pages))
            file = self._out.file_at(path)
            data, routes = read_within_limit(file), self._files.routes(path)
            if isinstance(data, Unread):
                problem = f"forwards no old links, as {data.reason}."
                self._findings += [warning(path, problem)] if routes else []
            elif (routes or b"data-weblinker" in data.replace(b"\0", b"")) and not exporter_of(file):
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

        def new_path_of(path: str) -> str | None:
            record = record_of(path)
            if record is None or record.state is State.LIVE:
                return None if path in self._excluded else path
            return record.location.path if record.resolves and record.location else None

        for path in filter(is_sitemap, site):
            if isinstance(data := read_within_limit(self._out.file_at(path)), bytes):
                self._edit(path, in_step(data, self._table.serving.site, is_known, new_path_of))

    def _edit(self, path: str, data: bytes) -> bool:
        if not (is_done := self._out.edit(path, data)):
            self._findings.append(error(path, READ_ONLY))
        return is_done


def names_folder(table: Table, chosen: str | None) -> str:
    """Returns the folder of the names: by default where the LRN says, so one link serves both ways."""
    lrn, site = table.serving.lrn or "", table.serving.site or "/"
    within_site = lrn.removeprefix(site) if lrn.startswith(site) else ""
    folder = chosen or within_site or f"{environment.prefix() or '/lrn'}/{table.name}"
    try:
        return check_name(folder.strip("/")) + "/"
    except ValueError:
        fix = "Give one such as lrn/docs."
        raise LrnError(f"{chosen!r} cannot be the folder of the names", fix) from None


def _refuse_dead_links(table: Table, prefix: str) -> None:
    """Raises if protected links lead to `lrn:` on this host, but the stubs would not be there."""
    lrn, site = f"{table.serving.lrn}/", table.serving.site
    is_elsewhere = site and is_web_url(lrn) and not lrn.startswith(site)
    is_there = lrn == site + prefix if site else lrn.endswith(f"/{prefix}")
    if not is_elsewhere and not is_there and any(record.pages for record in table):
        cause = f"protected links lead to {lrn}, but their stubs would be in {prefix}"
        raise LrnError(cause, "Give the folder that this LRN names as --prefix, or set `site:`.")


class _StaticFiles:
    """The files that an export adds. Their links are relative, so the site may be below any path."""

    def __init__(self, table: Table, prefix: str) -> None:
        self._table = table
        self._generator = GENERATOR + table.name
        self._prefix = prefix  # the folder of the names, with its slash

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        """Yields each path with its contents. Where two want one path, the first should have it."""
        table, prefix = self._table, self._prefix
        yield prefix + INDEX, self._page("lookup.html", prefix + INDEX, start=self._start())
        yield prefix + STATIC_TABLE, b"".join(table.frags(everything=False))
        yield prefix + STATIC_FULL_TABLE, b"".join(table.frags(everything=True))
        yield prefix + INVENTORY, b"".join(dump_inventory(table, self._address))
        yield prefix + _OTHERS, json.dumps(list(self._others()), separators=(",", ":")).encode()
        listed, total = table.search("", Pager(table.about.listed)), table.about.listed
        path = prefix + _LIST
        yield path, self._page("list.html", path, groups=by_page(listed), total=total, query="", pager=None)
        for record in table:
            if record.kind is Kind.PATH and record.state is not State.LIVE and (old := _page_at(record.name)):
                yield old, self._stub(old, record)
            if stub := self._stub_path(record):
                yield stub, self._stub(stub, record)
        not_found = render("not_found.html", generator=self._generator, prefix=f"/{quote_name(prefix)}")
        yield _NOT_FOUND, not_found.encode()

    def routes(self, page: str) -> list[Route]:
        """Returns the old fragments that a page forwards, less those that a moved page's stub handles."""
        return self._routes(page, self._table.old_anchors(page, origin=page))

    def _routes(self, path: str, old_anchors: list[OldAnchor]) -> list[Route]:
        return [Route(old.origin, old.fragment, self._destination(path, old.record)) for old in old_anchors]

    def _stub_path(self, record: Record) -> str | None:
        """Returns the path of a name's stub. Most sections get none, as those files would swamp the site."""
        if record.kind is Kind.PATH:
            return self._prefix + record.name if is_page(record.name) and is_plain(record.name) else None
        was_page = "#" not in record.original or "#" not in record.target
        is_notable = record.pin or record.marked or was_page
        if record.kind is Kind.LINK or (record.kind is Kind.SHORT and is_notable):
            return self._prefix + (record.name if is_page(record.name) else f"{record.name}/{INDEX}")
        return None

    def _stub(self, path: str, record: Record) -> bytes:
        routes = self._old_fragments(path, record)
        if record.resolves:
            url = self._destination(path, record)
            script = forwarding_script(routes, otherwise=url)
            title = record.target if record.kind is Kind.LINK else record.description or record.name
            stub = render("stub.html", generator=self._generator, url=url, title=title, script=script)
            return stub.encode()
        return self._page(
            "absent.html",
            path,
            headline=wording.headline(record),
            story=wording.story(record.name, record),
            record=record,
            suggestions=self._table.successors(record),
            searchable=False,
            script=forwarding_script(routes) if routes else "",
        )

    def _old_fragments(self, path: str, page: Record) -> list[Route]:
        arrival = page.location if page.resolves else Location(page.name)
        if page.state is State.LIVE or arrival is None:
            return []
        return self._routes(path, self._table.old_anchors(arrival.path, origin=page.name))

    def _page(self, template: str, path: str, **context: object) -> bytes:
        up = _up_from(path)
        listing, href = up + quote_name(self._prefix + _LIST), partial(self._lrn, path)
        site = {"name": self._table.name, "title": self._table.about.title, "home": up, "list": listing}
        return render(template, generator=self._generator, site=site, href=href, **context).encode()

    def _lrn(self, from_path: str, record: Record) -> str:
        return _up_from(from_path) + quote_name(self._prefix) + self._address(record)

    def _address(self, record: Record) -> str:
        """Returns a name's address, relative to the folder of the names."""
        stub = self._stub_path(record)
        return quote_name(stub.removeprefix(self._prefix)) if stub else f"?name={quote_name(record.name)}"

    def _destination(self, from_path: str, record: Record) -> str:
        if record.resolves:
            return reader_url(_up_from(from_path), record.target)
        return self._lrn(from_path, record)

    def _start(self) -> str:
        start = self._table.get(self._table.serving.start)
        return quote_target(start.target) if start and start.resolves else ""

    def _others(self) -> Iterator[tuple[str, dict[str, object]]]:
        """Yields what the look-up page cannot tell from `?frags`."""
        for record in self._table:
            if not record.resolves:
                successors = [(other.name, other.description) for other in self._table.successors(record)]
                headline, story = wording.headline(record), wording.story(record.name, record)
                yield record.name, {"headline": headline, "story": story, "successors": successors}
            elif _is_unlisted(record):
                yield record.name, {"target": quote_target(record.target)}


def _is_unlisted(record: Record) -> bool:
    """Says whether a name answers although it is neither in `?frags` nor an address that exists."""
    return not is_listed(record) and not (record.is_address and record.state is State.LIVE)


def _page_at(name: str) -> str | None:
    """Returns the file that a static host would answer an old path with, if that can be a page."""
    if not is_plain(name):
        return None
    return name if is_page(name) else None if "." in leaf_of(name) else f"{name}/{INDEX}"


def _up_from(path: str) -> str:
    return "../" * path.count("/") or "./"
