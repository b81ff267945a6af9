"""The site in the output folder: rid of the last export, copied from the base if need be, and checked."""

from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lrn_core.addresses.host import ANY_HOST
from lrn_core.addresses.paths import (
    INDEX,
    INVENTORY,
    STATIC_FULL_TABLE,
    STATIC_TABLE,
    is_page,
    leaf_of,
)
from lrn_core.errors import LrnError
from lrn_core.forwarding import OWN_FOLDER
from lrn_core.html.links import is_logical
from lrn_core.html.page import read_page
from lrn_core.lookup.table import Table
from lrn_core.names.record import State
from lrn_core.visibility.folders import Folder
from lrn_core.visibility.kinds import Why
from lrn_core.visibility.patterns import Exclusions
from lrn_robot.publish.manifest import Writers
from lrn_robot.publish.output import OutputFolder
from lrn_robot.site.folder import Listing, exporter_of, read_within_limit
from lrn_robot.site.left_out import about_private, summary_of
from lrn_robot.site.model import digest_of
from lrn_robot.support.findings import Finding, Progress, error

TABLES = (STATIC_TABLE, STATIC_FULL_TABLE, INVENTORY)

_REBUILD = "Generate the site, run `lrn build`, and export into that very folder or an empty one."

_LOOK_UP_PAGE = b" data-start="


class Signer(NamedTuple):
    """The page that says who wrote a file: the file itself, or the look-up page for the tables beside it."""

    page: str
    is_for_tables: bool

    def exporter(self, root: Path) -> str | None:
        file = root / self.page
        name = exporter_of(file)
        return name if name and (not self.is_for_tables or _LOOK_UP_PAGE in file.read_bytes()) else None


def signer_of(path: str) -> Signer | None:
    if is_page(path):
        return Signer(path, is_for_tables=False)
    folder, is_own, _ = path.partition(f"/{OWN_FOLDER}")
    if not is_own and leaf_of(path) in TABLES:
        folder, is_own, _ = path.rpartition("/")
    return Signer(f"{folder}/{INDEX}", is_for_tables=True) if is_own else None


class SiteCopy:
    """Gets the site's own files ready for an export."""

    def __init__(self, table: Table, out: OutputFolder, prefix: str, progress: Progress) -> None:
        self._table, self._out, self._prefix, self._progress = table, out, prefix, progress
        self._writers = Writers.of(table.name)
        self._excluded = Exclusions(table.serving.publishing.exclude)
        self._found = Listing(Folder(out.root, table.infostructure.directory)).paths
        self._left_out: dict[str, Why] = {}  # of our copy of the base
        self.copied: list[str] = []
        self.findings: list[Finding] = []
        self.notes: list[str] = []

    def prepare(self, is_in_place: bool) -> list[str]:
        """Returns the paths of the site's files."""
        self._remove_last_export()
        self.copied = [] if is_in_place else self._copy_site()
        paths = dict.fromkeys([*self._found, *self.copied])
        site = [path for path in paths if self._out.file_at(path).is_file()]
        self._check_site(site)
        return site

    def _remove_last_export(self) -> None:
        self._out.redo(self._writers.export)
        for path in self._exported_among(self._found, self._out.root):
            self._out.remove(path)
        for path in self._out.written_by(self._writers.build):
            if path in self._excluded:
                self._out.remove(path)

    def _exported_among(self, paths: list[str], root: Path) -> set[str]:
        is_ours = cache(lambda signer: signer.exporter(root) == self._table.name)
        return {path for path in paths if (signer := signer_of(path)) and is_ours(signer)}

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
        self.notes += summary_of(listing.private)
        self.findings += listing.findings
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
        self.notes.append(f"The folder has pages of its own, such as {other}, so the base was not copied.")

    def _check_site(self, site: list[str]) -> None:
        """Reports what keeps the folder from being published as it is."""
        root, table = str(self._out.root), self._table
        exclude = table.serving.publishing.exclude
        self.findings += about_private(self._out.root, site, exclude, self._left_out)
        if table.folder is None and not any(map(is_page, site)):  # the author adds the pages afterwards
            return
        if flaw := self._first_flaw():
            self.findings.append(error(root, f"is not the site that was built last: {flaw}. {_REBUILD}"))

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
