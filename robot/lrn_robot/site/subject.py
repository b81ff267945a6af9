"""From the TARGET of a command to something that answers addresses."""

import os
import posixpath
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import ada_url

from lrn_core.addresses.paths import INDEX, is_page, is_web_url, quote_name, without_fragment
from lrn_core.addresses.urls import Root, join
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, infostructures, match_case
from lrn_core.html.page import Detail, read_page
from lrn_core.names.file import read_names
from lrn_core.names.record import Kind, State
from lrn_core.settings.file import read_settings, siblings
from lrn_core.settings.model import Settings
from lrn_core.spelling import did_you_mean
from lrn_core.visibility.folders import Folder
from lrn_robot.site.bases import AdHocFolder
from lrn_robot.site.folder import FolderSite, public_folder, read_within_limit
from lrn_robot.site.journal import settle_if_interrupted
from lrn_robot.site.model import Site, Unread
from lrn_robot.site.scope import Scope
from lrn_robot.support.findings import Progress


@dataclass(frozen=True)
class Subject:
    """An infostructure, or a folder or URL with settings made up for it."""

    directory: Path
    settings: Settings
    infostructure: Infostructure | None = None
    only: str | None = None  # the one page of the folder that was asked about
    is_for_readers: bool = False  # so even a bare folder keeps private what an infostructure does

    @property
    def folder(self) -> Folder | None:
        if self.infostructure:
            return public_folder(self.infostructure, self.settings)
        base = self.settings.base_folder
        kind = AdHocFolder if self.is_for_readers else Folder
        return kind(Path(base), self.directory) if base else None

    def with_host(self, **options: Any) -> "Subject":
        """Returns it with those keys of `host` that the `options` give."""
        host = replace(self.settings.host, **{key: value for key, value in options.items() if value})
        return replace(self, settings=replace(self.settings, host=host))


class Opened(NamedTuple):
    site: Site
    start: list[str]  # URLs


def find_subject(directory: Path, target: str) -> Subject:
    """Reads a command's TARGET. An infostructure's exact name comes before a folder's."""
    if is_web_url(target):
        if not ada_url.check_url(target):
            raise LrnError(f"{target} is not a valid URL")
        return Subject(directory, Settings(base=ada_url.normalize_url(target)))
    known = infostructures(directory)
    name = target if target in known else None if os.path.exists(target) else match_case(target, known)
    if name:
        return Subject(directory, read_settings(known[name].settings_file), known[name])
    if os.path.isdir(target):
        return Subject(directory, Settings(base=os.path.abspath(target)))
    if os.path.isfile(target) and is_page(target):
        file = Path(os.path.abspath(target))
        root = _root_around(file)
        page = file.relative_to(root).as_posix()
        return Subject(directory, Settings(base=str(root), start=[quote_name(page)]), only=page)
    fix = did_you_mean(target, known, "A URL starts with http:// or https://.")
    raise LrnError(f"{target} is not an infostructure, a folder or a page", fix)


def _root_around(page: Path) -> Path:
    """Returns a lone page's root: as far up as its links climb, and folders have an index."""
    data = read_within_limit(page)
    links = [] if isinstance(data, Unread) else read_page(data).links
    climb = max((posixpath.normpath(link.url).split("/").count("..") for link in links), default=0)
    folders = page.parents[min(climb, len(page.parents) - 1) :]
    return [folders[0], *takewhile(lambda folder: (folder / INDEX).is_file(), folders[1:])][-1]


def infostructures_around(subject: Subject) -> list[Subject]:
    """Returns the infostructures whose builds read some of the folder's files."""
    root = existing_folder(subject).root
    others = (
        Subject(subject.directory, settings, other) for other, settings in siblings(subject.directory).items()
    )
    return [
        other
        for other in others
        if (base := other.folder) and (base.root.is_relative_to(root) or root.is_relative_to(base.root))
    ]


def as_infostructure(subject: Subject) -> Subject:
    """Returns the infostructure whose base a bare folder is, since its table must follow a change."""
    root = existing_folder(subject).root
    owners = [
        other
        for other in infostructures_around(subject)
        if other.folder and root.is_relative_to(other.folder.root)
    ]
    if subject.infostructure or not owners:
        return subject
    if len(owners) > 1 or existing_folder(owners[0]).root != root:
        names = " or ".join(owner.infostructure.name for owner in owners if owner.infostructure)
        raise LrnError(f"{root} is part of an infostructure", f"Give {names} as the TARGET.")
    owner = owners[0].with_host(**subject.settings.host.given())
    return replace(owner, only=subject.only)


def open_site(subject: Subject, scope: Scope, progress: Progress, detail: Detail = Detail.LINKS) -> Opened:
    """Opens its folder, or crawls its URL."""
    settings = subject.settings
    if settings.base_url:
        return _crawl(subject, scope, detail, progress)
    folder = existing_folder(subject)
    settle_if_interrupted(folder.root)
    site = FolderSite(
        folder,
        settings.root_url,
        settings.host.rules,
        detail,
        progress,
        hides_private=subject.infostructure is not None,
        other_roots=scope.local_roots,
    )
    return Opened(site, _urls(site.root, scope.start or settings.start or ["./"]))


def existing_folder(subject: Subject) -> Folder:
    """Returns the subject's folder, or refuses if it has none."""
    folder = subject.folder
    if folder and folder.root.is_dir():
        return folder
    file = subject.infostructure.settings_file if subject.infostructure else None
    if folder:
        raise LrnError(f"the base {folder.root} is not a folder", "Generate the site first.", file=file)
    raise LrnError("there is no folder of pages to work on", "This needs one as the base.", file=file)


def _crawl(subject: Subject, scope: Scope, detail: Detail, progress: Progress) -> Opened:
    from lrn_robot.site.crawl import CrawlPlan, crawl, settled_address

    settings, known = subject.settings, []
    assert settings.base
    if subject.infostructure:
        root, own_start = Root(settings.base_url), settings.start or [settings.base]
        own_start = own_start if is_page(settings.base) or settings.start else ["./"]
        scope = replace(scope, exclude=(*scope.exclude, *settings.exclude))
        records = read_names(subject.infostructure.names_file).values()
        known = [r.target for r in records if r.kind is Kind.PATH and r.state is State.LIVE]
    else:
        own_start = [settled_address(settings.base)]
        given = settings.host.root
        root = Root(join(own_start[0], given or "."))
    start = _urls(root, scope.start or own_start)
    unlinked = _urls(root, known) if scope.depth is None else []
    site = crawl(CrawlPlan(root, start, unlinked, scope, detail), settings.host.rules, progress)
    if not (first := site.find(start[0])).file:
        reason = first.verdict.reason or f"it redirects to {first.name}"
        raise LrnError(f"cannot crawl {start[0]}: {reason}", "Check the address and its server.")
    return Opened(site, start)


def _urls(root: Root, references: list[str] | tuple[str, ...]) -> list[str]:
    urls = [join(root.url, reference) for reference in references]
    if None in urls:
        raise LrnError(f"{references[urls.index(None)]} is neither a path nor a URL")
    return [without_fragment(url) for url in urls if url]
