"""A site on disk, which answers addresses as its static host would."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

from lrn_core import limits
from lrn_core.addresses.host import Host
from lrn_core.addresses.paths import Location, with_index
from lrn_core.addresses.urls import Root
from lrn_core.home import Infostructure
from lrn_core.html.page import GENERATOR, Detail, Form, Page, read_page
from lrn_core.names.file import read_names
from lrn_core.names.record import Records, is_file_name
from lrn_core.settings.model import Settings
from lrn_core.visibility.folders import ACCESS_FILE, Folder, PublicFolder
from lrn_core.visibility.kinds import Why
from lrn_robot.net.verdicts import Condition, Verdict
from lrn_robot.site.model import TOO_LARGE, Arrival, Site, Unread, digest_of_bytes
from lrn_robot.site.page_cache import PageCache, key_of, packed, unpacked
from lrn_robot.support.findings import Finding, Progress, Severity, no_progress, warning
from lrn_robot.support.parallel import read_all

logger = logging.getLogger(__name__)

NO_FILE = Verdict(Condition.ABSENT, "there is no such file")
NO_INDEX = Verdict(Condition.ABSENT, "that folder has no index file")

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
                logger.info("skipped %s: it is %s", path, why)
            else:
                self.paths.append(path)
            if why in _TOLD_EVERY_TIME:
                legible = "".join(letter if letter.isprintable() else "?" for letter in path)
                self.findings.append(warning(legible, _TOLD_EVERY_TIME[why]))
        self.paths.sort()


class FolderSite(Site):
    def __init__(
        self,
        folder: Folder,
        root_url: str | None,
        host: Host,
        detail: Detail = Detail.LINKS,
        progress: Progress = no_progress,
        *,
        hides_private: bool = False,
        other_roots: Sequence[str] = (),
    ) -> None:
        """Opens a folder. `other_roots` are on further hosts that serve it too."""
        super().__init__(Root(root_url), host)
        self.folder = folder
        self._detail, self._progress, self._hides_private = detail, progress, hides_private
        self._host_names = {urlsplit(url).netloc for url in (self.root.url, *other_roots)}
        self._pages: dict[str, Page | None] = {}
        self._arrivals = cache(self._arrival)
        self.entries = cache(self._entries)

    @cached_property
    def listing(self) -> Listing:
        listing = Listing(self.folder)
        self.findings += listing.findings
        self.private = listing.private
        self.unread |= listing.unread
        for path, unread in listing.unread.items():
            if path.endswith("/"):
                self._note(path, unread)
        return listing

    def names(self) -> list[str]:
        return self.listing.paths

    def pages(self) -> Iterator[Page]:
        return self.read(self._paths_of_pages())

    def pages_as_read(self) -> Iterator[Page]:
        paths = self._paths_of_pages()
        known = [path for path in paths if path in self._pages]
        return filter(None, map(self.page, chain(known, self._reading(paths))))

    def _paths_of_pages(self) -> list[str]:
        forms = [Form.PAGE] if self._detail is Detail.TEXT else [Form.PAGE, Form.STYLE, Form.DRAWING]
        return [path for path in self.names() if Form.of(path) in forms]

    def read_through(self, cache: PageCache, digests: Mapping[str, str]) -> None:
        """Reads the pages that have these digests, but for those that the cache has."""
        sizes = {}
        for path, digest in digests.items():
            if page := cache.get(key_of(self.root.url_of(path), digest)):
                self._keep(path, page)
            else:
                sizes[path] = self._size_of(path)
        for done, (path, found) in enumerate(read_all(self._read_packed, sizes)):
            self._progress("Reading pages", done, len(sizes))
            if found:
                cache.put(*found)
                self._keep(path, unpacked(found[1]))

    def _read_packed(self, path: str) -> tuple[bytes, bytes] | None:
        url, data = self.root.url_of(path), read_within_limit(self.stored(path))
        if isinstance(data, Unread):
            return None  # `read` will say why
        return key_of(url, digest_of_bytes(data)), packed(read_page(data, None, self._detail, url))

    def read(self, paths: list[str]) -> Iterator[Page]:
        """Yields the pages at `paths`, having read them on several cores."""
        for _ in self._reading(paths):
            pass
        return filter(None, map(self.page, paths))

    def _reading(self, paths: list[str]) -> Iterator[str]:
        """Reads those that are not read yet, and yields each path when it is."""
        sizes = {path: self._size_of(path) for path in paths if path not in self._pages}
        for done, (path, page) in enumerate(read_all(self._read, sizes)):
            self._progress("Reading pages", done, len(sizes))
            self._keep(path, page)
            yield path

    def page(self, name: str) -> Page | None:
        if name not in self._pages:
            self._keep(name, self._read(name))
        return self._pages[name]

    def find(self, url: str) -> Arrival:
        return self._arrivals(url)

    def stored(self, name: str) -> Path:
        return self.folder.root / name

    def name_of(self, url: str) -> str | None:
        arrival = self.find(url)
        return None if arrival.is_outside else with_index(arrival.name.removeprefix("./"))

    def path_of(self, url: str) -> str | None:
        """Returns the address that a URL asks for, if it is this site's."""
        if not url.startswith(f"{self.root.origin}/"):  # `http:` and `https:` are taken to serve the same
            parts = urlsplit(url) if any(name in url for name in self._host_names) else None
            if not parts or parts.netloc not in self._host_names or parts.scheme not in ("http", "https"):
                return None
            url = self.root.origin + parts.path
        return self.root.path_of(url)

    def real_name(self, name: str) -> str:
        return Path(os.path.relpath(os.path.realpath(self.stored(name)), self.folder.root)).as_posix()

    def _arrival(self, url: str) -> Arrival:
        address = self.path_of(url)
        if address is None:
            return Arrival(url, is_outside=True)
        file = next((path for path in self.host.files_for(address) if self._is_folder(path) is False), None)
        if file is None:
            folder = "/".join(filter(None, address.split("/")))
            if not self._is_folder(folder):
                return Arrival(address, NO_FILE)
            name = f"{folder or '.'}/"
            return Arrival(name) if self.host.listings else Arrival(name, NO_INDEX)
        why = self.folder.why_private(file) if self._hides_private else None
        if why is None or (why is Why.SCRIPT and self.root.is_known):  # its own host runs it
            return Arrival(file)
        reason = f"that file is private, so it is not served: it is {why}"
        return Arrival(file, Verdict(Condition.ABSENT, reason))

    def _is_folder(self, path: str) -> bool | None:
        """Returns None if there is nothing in exactly that spelling, whatever the file system overlooks."""
        walked: str = ""
        is_folder: bool | None = True
        for part in path.split("/") if path else ():
            is_folder = self.entries(walked).get(part) if is_folder else None
            walked += f"{part}/"
        return is_folder

    def _entries(self, prefix: str) -> dict[str, bool]:
        try:
            with os.scandir(self.stored(prefix)) as found:
                return {e.name: e.is_dir() for e in found if not e.is_symlink() or os.path.exists(e)}
        except OSError:
            return {}

    def _size_of(self, path: str) -> int:
        with suppress(OSError):  # reading it will say why
            return os.stat(f"{self.folder.root}/{path}").st_size
        return 0

    def _read(self, path: str) -> Page | Unread:
        file = f"{self.folder.root}/{path}"  # a `Path` costs as much as reading a small page
        form = Form.of(path)
        data = b"" if form is Form.FILE else read_within_limit(file)
        if isinstance(data, Unread):
            return Page(self.root.url_of(path), Form.FILE, is_blank=True) if os.path.isdir(file) else data
        return read_page(data, None, self._detail, self.root.url_of(path), form)

    def _keep(self, path: str, page: Page | Unread) -> None:
        if isinstance(page, Unread):
            self._pages[path], self.unread[path] = None, page
            self._note(path, page)
        else:
            self._pages[path], page.name = page, path

    def _note(self, path: str, unread: Unread) -> None:
        logger.info("skipped %s, as %s", path, unread.reason)
        self.findings.append(
            Finding(path, None, "", f"could not be read, as {unread.reason}", Severity.UNKNOWN)
        )


def public_folder(
    infostructure: Infostructure, settings: Settings, table: Records | None = None
) -> PublicFolder | None:
    """Returns an infostructure's base as readers may see it, unless that is a URL.

    Give its `table` if that has been read already.
    """
    if not settings.base_folder:
        return None
    records = cache(lambda: read_names(infostructure.names_file) if table is None else table)
    pinned = {Location.of(target).path for target in settings.names.values()}

    def has_name(path: str) -> bool:
        return path in pinned or is_file_name(records().get(path))

    root = infostructure.base(settings.base_folder)
    return PublicFolder(root, infostructure.directory, settings.publishing, has_name)


def read_within_limit(file: Path | str) -> bytes | Unread:
    try:
        with open(file, "rb", buffering=0) as stream:
            return TOO_LARGE if os.fstat(stream.fileno()).st_size > limits.PAGE_BYTES else stream.readall()
    except OSError as error:
        return Unread(str(error.strerror), is_transient=True)


def exporter_of(file: Path) -> str | None:
    """Returns the infostructure whose export wrote a page, if one did."""
    data = read_within_limit(file) if file.is_file() else b""
    if isinstance(data, bytes) and GENERATOR.encode() in data:
        return read_page(data).exported_by
    return None
