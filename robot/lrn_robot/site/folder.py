"""Reading a site from disk."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lrn_core import limits
from lrn_core.addresses.paths import (
    Location,
    is_page,
    with_index,
)
from lrn_core.html.page import GENERATOR, Page, read_page
from lrn_core.visibility.folders import ACCESS_FILE, Folder
from lrn_core.visibility.kinds import Why
from lrn_core.visibility.patterns import Patterns, is_plain
from lrn_robot.site.root import Root
from lrn_robot.site.survey import EMPTY, TOO_LARGE, Site, Unread, digest_of
from lrn_robot.support.findings import Finding, Progress, no_progress, warning
from lrn_robot.support.parallel import read_all

_TOLD_EVERY_TIME = {
    Why.MISNAMED: "left out, as its name is not UTF-8 or holds a control character. Rename it.",
    Why.GUARDED: (
        f"left out, as it has its own {ACCESS_FILE}, which the resolver cannot enforce. "
        "List it under `exclude`, or under `despite_htaccess` to publish it."
    ),
}


class Listing:
    """The files of a folder, public and private. A folder's key ends in a slash."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.paths: list[str] = []
        self.private: dict[str, Why] = {}
        self.unread: dict[str, Unread] = {}
        self.findings: list[Finding] = []
        for path, why, trouble in folder.walk():
            if trouble:
                self.unread[path] = Unread(str(trouble.strerror), is_transient=path.endswith("/"))
            elif why:
                self.private[path] = why
            else:
                self.paths.append(path)
            if why in _TOLD_EVERY_TIME:
                legible = "".join(letter if letter.isprintable() else "?" for letter in path)
                self.findings.append(warning(legible, _TOLD_EVERY_TIME[why]))
        self.paths.sort()


def read_folder(listing: Listing, root: Root, unnamed: Patterns, known: set[str], progress: Progress) -> Site:
    """`known` paths keep their names, or get them, whether or not a page links to them."""

    def is_named(path: str) -> bool:
        return is_plain(path) and path not in unnamed

    folder = listing.folder
    site = Site(root, folder.root.joinpath, set(listing.paths), private=listing.private)
    site.unread |= listing.unread
    site.findings += listing.findings
    for prefix, unread in list(site.unread.items()):
        site.unread.update(
            {path: unread for path in known if prefix.endswith("/") and path.startswith(prefix)}
        )

    read_pages(site, folder, list(filter(is_page, listing.paths)), is_named, progress)

    wanted = set(known)
    for path, page in site.pages.items():
        for linked, earns_name in root.paths_linked(path, page):
            if with_index(linked) != path:
                site.linked.add(with_index(linked))
            if earns_name:
                wanted.add(linked)
    wanted.update(Location.of(target).path for target, _ in site.redirects.values())
    for path in sorted(wanted & site.present):
        if not is_page(path) and is_named(path):
            try:
                site.files[path] = digest_of(folder.root / path)
            except OSError as error:
                site.unread[path] = Unread(str(error.strerror), is_transient=True)
    return site


def read_pages(
    site: Site,
    folder: Folder,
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


def sizes_of(folder: Folder, paths: list[str]) -> dict[str, int]:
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


def exporter_of(file: Path) -> str | None:
    """Returns the infostructure whose export wrote a page, if one did."""
    data = read_within_limit(file) if file.is_file() else b""
    if isinstance(data, bytes) and GENERATOR.encode() in data:
        return read_page(data, in_full=False).exported_by
    return None
