"""A site as a build sees it: which files get names, which only redirect, and which could not be read."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from lrn_core.addresses.paths import Location, folders_of, is_elsewhere, is_web_url, without_directive
from lrn_core.addresses.queries import quote_query, split_query
from lrn_core.addresses.urls import NOWHERE, Root
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.links import ANCHORS, Link, Use
from lrn_core.html.page import Detail, Form, Page
from lrn_core.names.record import Kind, Records, is_file_name
from lrn_core.settings.model import Settings
from lrn_core.visibility.folders import Folder
from lrn_core.visibility.kinds import Why
from lrn_core.visibility.patterns import Patterns, is_plain
from lrn_robot.site.folder import FolderSite, public_folder
from lrn_robot.site.journal import settle_if_interrupted
from lrn_robot.site.model import EMPTY, Site, Unread, digest_of
from lrn_robot.site.scope import Scope
from lrn_robot.support.findings import Finding, Progress, Severity, warning

# The author has taken these out, so their content may live on elsewhere.
_LOST_WITH_THEIR_NAMES = (Why.EXCLUDED, Why.GUARDED, Why.OUTSIDE)


class Redirect(NamedTuple):
    target: str
    why: str


class Survey:
    """What a build knows of a site: its pages, files and redirects. Call `read` to fill it in."""

    def __init__(self, site: Site, unnamed: Collection[str] = ()) -> None:
        self.site = site
        self._unnamed = Patterns(unnamed)
        self.has_unnamed_anchors = any("#" in pattern for pattern in unnamed)
        self._reached_by = lru_cache(1 << 16)(lambda url: site.find(url).file or site.name_of(url))
        self.present = set(site.names())  # every public file, with a name or not
        self.pages: dict[str, Page] = {}  # those that get names
        self.unnamed_pages: dict[str, Page] = {}
        self.files: dict[str, str] = {}  # other files that get names, with their digests
        self.redirects: dict[str, Redirect] = {}
        self.exported: set[str] = set()  # the pages that `lrn export` wrote
        self.unread: dict[str, Unread] = {}
        self.withheld: dict[str, Why] = {}  # published once, and private by default now
        self.linked: set[str] = set()  # what some page links to, whether or not it is there
        self.orphans: list[str] = []  # pages that no links lead to from the start

    def read(self, known: Collection[str] = (), start: Collection[str] = ()) -> None:
        """Reads the pages. The `known` paths keep their names, or get them, even if nothing links to them."""
        links: dict[str, set[str]] = {}
        wanted = set(known)
        for page in self.site.pages():
            if page.form is Form.PAGE:
                self._add(page)
                links[page.name] = self._paths_linked(page, wanted if page.name in self.pages else set())
        self._add_redirects(known)
        for path, (target, _) in self.redirects.items():
            links[path] = set() if is_elsewhere(target) else {Location.of(target).path}
            wanted |= links[path]
        self.unread |= self.site.unread
        for folder in [path for path in self.unread if path.endswith("/")]:
            self.unread |= {path: self.unread[folder] for path in known if path.startswith(folder)}
        for path in sorted((wanted & self.present) - links.keys() - self.unread.keys()):
            self._add_file(path)
        self.linked = {linked for path, targets in links.items() for linked in targets if linked != path}
        self.orphans = sorted(self.pages.keys() - self._reached(links, start))

    def _add(self, page: Page) -> None:
        path = page.name
        target = self._target_of(page.redirect) if page.redirect else ""
        leads_elsewhere = is_web_url(target) or target.startswith("/")
        if page.is_blank:
            self.unread[path] = EMPTY
        elif page.exported_by:
            self.exported.add(path)
        elif not self._is_named(path):
            self.unnamed_pages[path] = page
        elif leads_elsewhere or (target and not is_elsewhere(target) and Location.of(target).path != path):
            self.redirects[path] = Redirect(target, "its redirect stub says so")
        else:
            self.pages[path] = page

    def _paths_linked(self, page: Page, wanted: set[str]) -> set[str]:
        """Returns the paths that a page leads to, and adds to `wanted` those that this earns a name."""
        paths = set()
        for link, url, _ in page.resolved_links():
            if url and link.use is not Use.MENTIONED and (path := self._reached_by(url)):
                paths.add(path)
                if link.tag in ANCHORS:
                    wanted.add(path)
        # From now on, only the links that may leave the site matter.
        page.links = [link for link in page.links if link.logical or "//" in page.base + link.url]
        return paths

    def _add_redirects(self, known: Collection[str]) -> None:
        for path, url in self.site.redirects.items():
            if self._is_named(path):
                self.redirects[path] = Redirect(self._target_of(url), "its server redirects there")
        # A generator's stub for `figs.html` may be `figs.html/index.html`.
        for path in sorted(set(known) - self.present - self.redirects.keys()):
            if stub := self.redirects.get(self.known_as(path)):
                self.redirects[path] = stub

    def _add_file(self, path: str) -> None:
        try:
            if self._is_named(path):
                self.files[path] = digest_of(self.site.stored(path))
        except OSError as error:
            self.unread[path] = Unread(str(error.strerror), is_transient=True)

    def _reached(self, links: dict[str, set[str]], start: Collection[str]) -> set[str]:
        """Returns the paths that links lead to from the start or, if there is no start page, from any."""
        waiting = [path for path in map(self.known_as, start) if path in links] or list(self.linked)
        reached = set()
        while waiting:
            if (path := waiting.pop()) not in reached:
                reached.add(path)
                waiting += links.get(path, ())
        return reached

    def _is_named(self, path: str) -> bool:
        return is_plain(path) and path not in self._unnamed

    def is_unnamed(self, place: Location) -> bool:
        """Says whether the author wants no name for this page, file or anchor."""
        anchor = Location(place.path, place.fragment.replace("/", "_")).name  # a slash would start a folder
        return place.path in self._unnamed or (self.has_unnamed_anchors and anchor in self._unnamed)

    def _target_of(self, url: str) -> str:
        address, _, fragment = url.partition("#")
        if path := self.site.name_of(address):
            return Location(path, unquote(without_directive(fragment))).target
        return f"/{url.removeprefix(NOWHERE)}" if url.startswith(NOWHERE) else url

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.site.findings if finding.severity is Severity.WARNING]

    def target_of(self, place: Location) -> str:
        """Returns how the table spells a place."""
        spelling = self.site.spellings.get(place.path)
        return spelling + place.target.removeprefix(Location(place.path).target) if spelling else place.target

    def places_linked(self, page: Page, hrefs: Iterable[str]) -> Iterator[Location | None]:
        """Yields where each link leads, past any redirect. The place may be missing; None is another site."""
        for _, url, fragment in page.resolved_links(Link(href, "a", 0, Use.FOLLOWED) for href in hrefs):
            path = self._reached_by(url) if url else None
            if path in self.redirects:
                target = self.redirects[path].target
                yield None if is_elsewhere(target) else Location.of(target)
            else:
                yield Location(path, unquote(fragment)) if path else None

    def known_as(self, path: str) -> str:
        """Returns the file that answers for `path`, which may be a folder's, or else `path`."""
        if path in self.present:
            return path
        files = self.site.host.files_meant_by(self.site.aliases.get(path, path))
        return next((file for file in files if file in self.present or file in self.redirects), path)

    def has(self, place: Location) -> bool:
        """Says whether the site itself answers at this address."""
        if page := self.pages.get(place.path):
            return not place.fragment or place.fragment in page.ids
        return place.path in self.files

    def hides(self, path: str) -> bool:
        """Says whether something is at `path`, or may be, that was not read for names."""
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
        return {folder for path in self.present for folder in folders_of(path)}

    def forget_text(self) -> None:
        """Drops the sections and their text, since a large site has no room to hold that twice."""
        nothing: list[Any] = []  # one for all, since even empty lists add up
        for page in self.pages.values():
            for section in page.sections:
                section.blocks = section.mentions = nothing
            page.sections = nothing


def open_base(
    infostructure: Infostructure,
    settings: Settings,
    records: Records,
    spool: Callable[[], Path],
    with_assets: bool,
    progress: Progress,
) -> Site:
    """Returns the site that an infostructure names. `spool` makes a folder for what a crawl fetches."""
    host = settings.host.rules
    if folder := public_folder(infostructure, settings, records):
        if not folder.root.is_dir():
            cause = f"the base {folder.root} is not a folder"
            raise _refusal(infostructure, settings, cause, "Generate the site first, or correct `base`.")
        settle_if_interrupted(folder.root)
        return FolderSite(folder, settings.root_url, host, Detail.TEXT, progress)
    if settings.base_url:
        site, parameters = crawl_base(
            settings, known_paths(settings, records), spool(), with_assets, progress
        )
        site.findings += _about_parameters(infostructure, parameters)
        return site
    if any(record.is_address and record.content for record in records.values()):
        cause = "there is no `base`, though pages have been published"
        raise _refusal(infostructure, settings, cause, "Put `base` back.")
    return Site(Root(settings.root_url), host)


def crawl_base(
    settings: Settings, known: Collection[str], spool: Path, with_assets: bool, progress: Progress
) -> tuple[Site, dict[str, str]]:
    """Crawls the base. If `queries` is not set, it also returns the parameters that tell pages apart."""
    from lrn_robot.site.crawl import CrawlPlan, crawl
    from lrn_robot.site.parameters import parameters_of_site

    root = Root(settings.base_url)
    paths = {name: split_query(name) for name in sorted(known)}
    urls = [root.url_of(path) + quote_query(parameters) for path, parameters in paths.values()]
    # A `%` in a name may be an escape that its server needs.
    urls += [root.url + quote(path, safe="/%") for path, _ in paths.values() if "%" in path]
    # A published name is asked for as it was, whatever `queries` says now.
    queries = {*(settings.queries or ()), *(key for _, parameters in paths.values() for key, _ in parameters)}
    start, scope = list(map(root.url_of, settings.start_paths)), Scope(exclude=tuple(settings.exclude))
    plan = CrawlPlan(root, start, urls, scope, Detail.TEXT, spool, with_assets, queries)
    site = crawl(plan, settings.host.rules, progress)
    found = parameters_of_site(site, plan) if settings.queries is None else {}
    return site, found if found.keys() - queries else {}


def _about_parameters(infostructure: Infostructure, parameters: dict[str, str]) -> Iterator[Finding]:
    if parameters:
        problem = (
            f"pages such as {next(iter(parameters.values()))} differ only in their query, and got no names. "
            f"Set `queries: [{', '.join(parameters)}]` to name them, or `queries: []` to leave them out."
        )
        yield warning(infostructure.settings_file.name, problem)


def survey_base(infostructure: Infostructure, settings: Settings, records: Records, site: Site) -> Survey:
    """Reads the site, or refuses: a base that yields no page must not make every name lost."""
    survey = Survey(site, settings.unnamed)
    survey.read(known_paths(settings, records), settings.start_paths)
    folder = site.folder if isinstance(site, FolderSite) else None
    if settings.base and not survey.pages:
        cause = f"the base {settings.base} has no pages{_why_not(survey, settings.start_paths[0], folder)}"
        raise _refusal(
            infostructure, settings, cause, "Generate the site first, or correct `base` and `start`."
        )
    if folder:
        absent = (
            name for name, record in records.items() if is_file_name(record) and name not in survey.present
        )
        reasons = {path: folder.why_private(path) for path in absent if os.path.isfile(folder.root / path)}
        survey.withheld = {
            path: why for path, why in reasons.items() if why and why not in _LOST_WITH_THEIR_NAMES
        }
    return survey


def known_paths(settings: Settings, records: Records) -> set[str]:
    targets = {*settings.names.values(), *(record.target for record in records.values() if record.resolves)}
    known = {Location.of(target).path for target in targets if not is_elsewhere(target)}
    return known | {record.name for record in records.values() if record.kind is Kind.PATH}


def _refusal(infostructure: Infostructure, settings: Settings, cause: str, fix: str) -> LrnError:
    line = settings.line_of("base")
    return LrnError(cause, f"No name was changed. {fix}", file=infostructure.settings_file, line=line)


def _why_not(survey: Survey, start: str, folder: Folder | None) -> str:
    if folder and (folder.root / start).is_file() and (why := folder.why_private(start)):
        return f": {start} is {why}"
    if start in survey.redirects:
        return f": {start} redirects to {survey.redirects[start].target}"
    return f": {start} could not be read, as {survey.unread[start].reason}" if start in survey.unread else ""
