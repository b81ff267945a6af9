"""A folder, answering as a static host with given habits would."""

import os
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import urlsplit

from lrn_core.addresses.paths import is_page, is_web_url
from lrn_core.addresses.urls import NOWHERE
from lrn_core.settings.model import Habits
from lrn_core.visibility.folders import Folder
from lrn_core.visibility.kinds import Why
from lrn_robot.net.verdicts import Condition, Verdict
from lrn_robot.site.documents import Document, Form, read_document
from lrn_robot.site.folder import Listing, read_within_limit, sizes_of
from lrn_robot.site.interface import Arrival
from lrn_robot.site.root import Root
from lrn_robot.site.survey import Unread
from lrn_robot.support.findings import Finding, Progress, Severity, no_progress
from lrn_robot.support.parallel import read_all

NO_FILE = Verdict(Condition.ABSENT, "there is no such file")
NO_INDEX = Verdict(Condition.ABSENT, "that folder has no index file")

_FORMS = {".css": Form.STYLE, ".svg": Form.DRAWING}


def form_of(path: str) -> Form:
    return Form.PAGE if is_page(path) else _FORMS.get(path[-4:].lower(), Form.FILE)


class FolderHost:
    def __init__(
        self,
        folder: Folder,
        habits: Habits,
        *,
        hides_private: bool = False,
        aliases: Sequence[str] = (),
        with_headings: bool = False,
        progress: Progress = no_progress,
    ) -> None:
        """`aliases` are further hosts that serve this very folder."""
        self.folder = folder
        self.habits = habits
        root = habits.root or "/"
        self.root = Root(NOWHERE[:-1] + root if root.startswith("/") else root)
        self.findings: list[Finding] = []
        self._hides_private = hides_private
        self._hosts = {urlsplit(url).netloc for url in (self.root.url, *aliases)}
        self._origin = self.root.url.removesuffix(urlsplit(self.root.url).path)
        self._with_headings = with_headings
        self._progress = progress
        self._documents: dict[str, Document | None] = {}
        self.find = cache(self._find)
        self.entries = cache(self._entries)

    @cached_property
    def listing(self) -> Listing:
        listing = Listing(self.folder)
        self.findings += listing.findings
        for prefix, unread in listing.unread.items():
            if prefix.endswith("/"):
                self._note(prefix, unread)
        return listing

    def names(self) -> list[str]:
        return self.listing.paths

    def documents(self) -> Iterator[Document]:
        paths = [path for path in self.names() if form_of(path) is not Form.FILE]
        unread = [path for path in paths if path not in self._documents]
        for done, (path, document) in enumerate(read_all(self._read, sizes_of(self.folder, unread))):
            self._progress("Reading pages", done, len(unread))
            self._keep(path, document)
        return filter(None, map(self.document, paths))

    def document(self, name: str) -> Document | None:
        if name not in self._documents:
            self._keep(name, self._read(name))
        return self._documents[name]

    def path_of(self, url: str) -> str | None:
        """The path below the root, as asked for. `http:` and `https:` are taken to serve the same."""
        if not url.startswith(self._origin):
            parts = urlsplit(url)
            if parts.netloc not in self._hosts or parts.scheme not in ("http", "https"):
                return None
            url = self._origin + parts.path
        return self.root.path_of(url)

    def _find(self, url: str) -> Arrival:
        asked = self.path_of(url)
        if asked is None:
            return Arrival(url, is_outside=True)
        path = "/".join(filter(None, asked.split("/")))  # servers take two slashes for one
        is_folder = self._is_folder(path)
        files = [] if asked.endswith("/") or not path else [path] + [f"{path}.html"] * self.habits.clean_urls
        files += [f"{path}/{index}".lstrip("/") for index in self.habits.index if is_folder]
        file = next((file for file in files if self._is_folder(file) is False), None)
        if file is None and is_folder:
            name = f"{path}/" if path else "./"
            return Arrival(name) if self.habits.listings else Arrival(name, NO_INDEX)
        if file is None:
            return Arrival(asked, NO_FILE)
        why = self.folder.why_private(file) if self._hides_private else None
        if why is None or (why is Why.SCRIPT and is_web_url(self.habits.root or "")):  # its own host runs it
            return Arrival(file)
        return Arrival(
            file, Verdict(Condition.ABSENT, f"that file is private, so it is not served: it is {why}")
        )

    def _is_folder(self, path: str) -> bool | None:
        """None if there is nothing, in exactly that spelling: some file systems would overlook the case."""
        walked: str = ""
        is_folder: bool | None = True
        for part in path.split("/") if path else ():
            is_folder = self.entries(walked).get(part) if is_folder else None
            walked += f"{part}/"
        return is_folder

    def _entries(self, prefix: str) -> dict[str, bool]:
        try:
            with os.scandir(self.folder.root / prefix) as found:
                return {e.name: e.is_dir() for e in found if not e.is_symlink() or os.path.exists(e)}
        except OSError:
            return {}

    def _read(self, path: str) -> Document | Unread:
        file: Path = self.folder.root / path
        form = form_of(path) if file.is_file() else Form.FILE
        data = b"" if form is Form.FILE else read_within_limit(file)
        if isinstance(data, Unread):
            return data
        return read_document(path, self.root.url_of(path), form, data, with_headings=self._with_headings)

    def _keep(self, path: str, document: Document | Unread) -> None:
        if isinstance(document, Unread):
            self._note(path, document)
        self._documents[path] = None if isinstance(document, Unread) else document

    def _note(self, path: str, unread: Unread) -> None:
        self.findings.append(
            Finding(path, None, "", f"could not be read, as {unread.reason}", Severity.UNKNOWN)
        )
