"""A site, whether it is a folder or was crawled. Every command reads one through this interface."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lrn_core import limits
from lrn_core.addresses.host import Host, follow_redirects
from lrn_core.addresses.urls import Root
from lrn_core.html.page import Page
from lrn_core.visibility.kinds import Why
from lrn_robot.net.verdicts import GOOD, Verdict
from lrn_robot.support.findings import Finding

_DIGEST_LENGTH = 16


class Unread(NamedTuple):
    """Why a page that may well exist could not be read."""

    reason: str
    is_transient: bool  # another try may succeed
    is_notable: bool = False  # worth a warning even where nothing was published


EMPTY = Unread("it is empty", is_transient=False)
TOO_LARGE = Unread(
    f"it is over the limit of {limits.PAGE_BYTES // limits.MEGABYTE} MB", is_transient=False, is_notable=True
)


class Arrival(NamedTuple):
    """Where asking for an address ends."""

    name: str  # of a file, or of what is missing; a URL if `is_outside`
    verdict: Verdict = GOOD
    is_outside: bool = False  # on another site, which was not asked
    fragment: str | None = None  # if a redirect put one in place of the link's own

    @property
    def file(self) -> str | None:
        """The name of the site's own file that answers, if one does."""
        return self.name if self.verdict == GOOD and not self.is_outside else None


class Site:
    """The files of a site by their names, which are paths below its root. This one has none."""

    def __init__(self, root: Root, host: Host) -> None:
        self.root = root
        self.host = host
        self.sees_orphans = True  # whether it can know of files that nothing links to
        self.findings: list[Finding] = []
        self.unread: dict[str, Unread] = {}
        self.private: dict[str, Why] = {}  # a folder's key ends in a slash
        self.redirects: dict[str, str] = {}  # for a path that its server has moved, the new URL
        self.aliases: dict[str, str] = {}  # for an address that its server prefers, the file's name
        self.spellings: dict[str, str] = {}  # for a file that its name does not reach, the address that does

    def names(self) -> list[str]:
        """Returns the names of all its public files that are known to exist."""
        return []

    def pages(self) -> Iterator[Page]:
        """Yields its own pages, style sheets and drawings, in the order of their names."""
        yield from ()

    def pages_as_read(self) -> Iterator[Page]:
        """Yields the same in any order, each as soon as it has been read."""
        return self.pages()

    def page(self, name: str) -> Page | None:
        """Returns a file as it was read, or None if it could not be."""
        return None

    def find(self, url: str) -> Arrival:
        """Says what a browser gets for a URL that has no fragment."""
        return Arrival(url, is_outside=True)

    def name_of(self, url: str) -> str | None:
        """Returns the name of the file that a URL of this site asks for, whether or not it is there."""
        return self.root.name_of(url)

    def stored(self, name: str) -> Path:
        """Returns where the bytes of a file are."""
        raise FileNotFoundError(name)

    def real_name(self, name: str) -> str:
        """Returns the name that a file has when no symbolic link is taken."""
        return name

    def follow_stubs(self, url: str) -> list[str]:
        """Returns each URL that a reader passes from `url` on, or raises `RedirectLoopError`."""

        def onward(address: str) -> str | None:
            name = self.find(address).file
            page = self.page(name) if name else None
            return page.redirect if page else None

        return follow_redirects(url, onward, limits.STUBS)


def digest_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:_DIGEST_LENGTH]


def digest_of_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]
