"""Reading a site from disk."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lrn_core import limits
from lrn_core.addresses import Location, is_page, with_index
from lrn_core.html.page import Page, read_page
from lrn_core.visibility import ACCESS_FILE, Patterns, PublicFolder, is_plain
from lrn_robot.findings import Finding, Progress, no_progress, warning
from lrn_robot.parallel import read_all
from lrn_robot.traversal.root import Root
from lrn_robot.traversal.site import EMPTY, TOO_LARGE, Site, Unread, digest_of


@dataclass
class Listing:
    """The public files of a folder."""

    folder: PublicFolder
    paths: list[str] = field(default_factory=list)
    unread: dict[str, Unread] = field(default_factory=dict)  # a folder's key ends in a slash
    findings: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        waiting: list[tuple[str, tuple[str, ...]]] = [("", (str(self.folder.root),))]
        while waiting:
            prefix, ancestors = waiting.pop()
            for entry in self._entries(prefix):
                path = prefix + entry.name
                if not entry.is_dir():
                    self._add_file(path, entry)
                elif (real := os.path.realpath(entry)) not in ancestors and self._may_enter(path, entry):
                    waiting.append((f"{path}/", (*ancestors, real)))
        self.paths.sort()

    def _entries(self, prefix: str) -> Iterator[os.DirEntry[str]]:
        try:
            entries = sorted(os.scandir(self.folder.root / prefix), key=lambda entry: entry.name)
        except OSError as error:
            if not prefix:
                raise
            self.unread[prefix] = Unread(str(error.strerror), is_transient=True)
            return
        for entry in entries:
            if not is_plain(entry.name) or prefix + entry.name in self.folder.excluded:
                continue
            if (legible := entry.name.encode(errors="replace").decode()) == entry.name:
                yield entry
            else:
                self.findings.append(
                    warning(prefix + legible, "left out, as its name is not UTF-8. Rename it.")
                )

    def _may_enter(self, path: str, entry: os.DirEntry[str]) -> bool:
        if f"{path}/" in self.folder.excluded:
            return False
        if self.folder.is_guarded(path):
            problem = (
                f"left out, as it has its own {ACCESS_FILE}, which the resolver cannot enforce. "
                "List it under `exclude`, or under `despite_htaccess` to publish it."
            )
            self.findings.append(warning(f"{path}/", problem))
            return False
        return not entry.is_symlink() or self.folder.find(path) is not None

    def _add_file(self, path: str, entry: os.DirEntry[str]) -> None:
        if entry.is_symlink() and not os.path.exists(entry):
            self.unread[path] = Unread("it is a symbolic link to nothing", is_transient=False)
        elif (
            self.folder.find(path)
            if entry.is_symlink()
            else entry.is_file() and not self.folder.is_ours(entry.path)
        ):
            self.paths.append(path)


def private_leftovers(copy: Path, home: Path, exclude: list[str]) -> list[Finding]:
    """Excluded files in a folder that is about to be published as it is."""
    excluded = Patterns(exclude)
    paths = Listing(PublicFolder(copy, home, [], ["*"])).paths if exclude and copy.is_dir() else []
    private = [path for path in paths if path in excluded]
    if not private:
        return []
    return [warning(str(copy), f"holds excluded files, such as {private[0]}. Delete them before publishing.")]


def read_folder(listing: Listing, root: Root, unnamed: Patterns, known: set[str], progress: Progress) -> Site:
    """`known` paths keep their names, or get them, whether or not a page links to them."""
    folder = listing.folder
    site = Site(root, folder.root.joinpath, set(listing.paths))
    site.unread |= listing.unread
    site.findings += listing.findings
    for prefix, unread in list(site.unread.items()):
        site.unread.update(
            {path: unread for path in known if prefix.endswith("/") and path.startswith(prefix)}
        )

    read_pages(site, folder, list(filter(is_page, listing.paths)), lambda path: path not in unnamed, progress)

    wanted = set(known)
    for path, page in site.pages.items():
        for linked, earns_name in root.paths_linked(path, page):
            if with_index(linked) != path:
                site.linked.add(with_index(linked))
            if earns_name:
                wanted.add(linked)
    wanted.update(Location.of(target).path for target, _ in site.redirects.values())
    for path in sorted(wanted & site.present):
        if not is_page(path) and path not in unnamed:
            try:
                site.files[path] = digest_of(folder.root / path)
            except OSError as error:
                site.unread[path] = Unread(str(error.strerror), is_transient=True)
    return site


def read_pages(
    site: Site,
    folder: PublicFolder,
    paths: list[str],
    is_named: Callable[[str], bool],
    progress: Progress = no_progress,
) -> None:
    pages: dict[str, Page | Unread] = {}
    for path, page in read_all(lambda path: _read(folder.root / path), sizes_of(folder, paths)):
        progress("Reading pages", len(pages), len(paths))
        pages[path] = page
    for path in paths:
        if isinstance(page := pages[path], Unread):
            site.unread[path] = page
        else:
            site.add_page(path, page, is_named(path))


def sizes_of(folder: PublicFolder, paths: list[str]) -> dict[str, int]:
    sizes = dict.fromkeys(paths, 0)
    for path in paths:
        with suppress(OSError):  # reading it will say why
            sizes[path] = os.stat(f"{folder.root}/{path}").st_size
    return sizes


def read_within_limit(file: Path) -> bytes | Unread:
    try:
        return TOO_LARGE if file.stat().st_size > limits.PAGE_BYTES else file.read_bytes()
    except OSError as error:
        return Unread(str(error.strerror), is_transient=True)


def _read(file: Path) -> Page | Unread:
    data = read_within_limit(file)
    if isinstance(data, Unread):
        return data
    if not data.strip():
        return EMPTY
    page = read_page(data)
    # A build asks only which files a page leads to, and most links are to sections of the same few.
    page.links = list(
        {(link.url.partition("#")[0], link.tag, link.use, link.logical): link for link in page.links}.values()
    )
    return page
