"""A site as one traversal found it."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lrn_core import limits
from lrn_core.addresses.paths import Location, files_for, is_url, is_web_url, without_index
from lrn_core.addresses.urls import join
from lrn_core.html.page import Page
from lrn_core.visibility.kinds import Why
from lrn_robot.site.root import Root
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


class Redirect(NamedTuple):
    target: str
    why: str


@dataclass
class Site:
    root: Root
    stored: Callable[[str], Path]  # where the bytes of a path in `present` are
    present: set[str] = field(default_factory=set)  # every public file met, with a name or not
    pages: dict[str, Page] = field(default_factory=dict)  # those that get names
    unnamed_pages: dict[str, Page] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # other files that get names, with their digests
    redirects: dict[str, Redirect] = field(default_factory=dict)
    unread: dict[str, Unread] = field(default_factory=dict)
    private: dict[str, Why] = field(default_factory=dict)  # a folder's key ends in a slash
    withheld: dict[str, Why] = field(default_factory=dict)  # published once, and private by default now
    exported: set[str] = field(default_factory=set)
    linked: set[str] = field(default_factory=set)  # from some other page
    only_bare: set[str] = field(default_factory=set)  # served as `dir/` but not as `dir/index.html`
    findings: list[Finding] = field(default_factory=list)

    def add_page(self, path: str, page: Page, is_named: bool) -> None:
        self.present.add(path)
        leads_to = page.redirect and join(self.root.base_of(path, page), page.redirect)
        target = self.root.target_of(leads_to) if leads_to else ""
        if page.exported_by:
            self.exported.add(path)
        elif not is_named:
            self.unnamed_pages[path] = page
        elif is_web_url(target) or (target and _is_other_page(target, path)):
            self.redirects[path] = Redirect(target, "its redirect stub says so")
        else:
            self.pages[path] = page

    def target_of(self, place: Location) -> str:
        return (
            place._replace(path=without_index(place.path)).target
            if place.path in self.only_bare
            else place.target
        )

    def known_as(self, path: str) -> str:
        """The file that answers for `path`, which may be a folder's."""
        return next(
            (file for file in files_for(path) if file in self.present or file in self.redirects), path
        )

    def has(self, place: Location) -> bool:
        """Whether the site itself answers at this address."""
        if page := self.pages.get(place.path):
            return not place.fragment or place.fragment in page.ids
        return place.path in self.files

    def hides(self, path: str) -> bool:
        """Whether something is at `path`, or may be, that was not read for names."""
        if path in self.pages or path in self.files or path in self.redirects or path in self.exported:
            return False
        return path in self.unread or path in self.present or path in self.withheld

    def has_unnamed(self, path: str) -> bool:
        return self.hides(path) and path in self.present and path not in self.unread

    def drafts(self) -> set[str]:
        """Returns the pages that ask not to be indexed. If all do, it is only a preview of the site."""
        drafts = {path for path, page in self.pages.items() if page.is_noindex}
        return drafts if len(drafts) < len(self.pages) else set()

    def folders(self) -> set[str]:
        return {path.rsplit("/", up)[0] for path in self.present for up in range(1, path.count("/") + 1)}

    def forget_inner_links(self) -> None:
        """Once they have been followed. Only those that may leave the site are ever rewritten."""
        for page in (*self.pages.values(), *self.unnamed_pages.values()):
            page.links = [link for link in page.links if link.logical or "//" in page.base + link.url]

    def forget_text(self) -> None:
        """Once the names are settled, to leave room for writing them."""
        for page in self.pages.values():
            page.sections = []

    def orphans(self, start: Collection[str]) -> list[str]:
        return sorted(self.pages.keys() - {self.known_as(path) for path in (*self.linked, *start)})


def _is_other_page(target: str, path: str) -> bool:
    return not is_url(target) and Location.of(target).path != path


def digest_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:_DIGEST_LENGTH]


def digest_of_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]
