"""Finding a book's start page, and reading every page that might be in it, within the author's bounds."""

import mimetypes
import posixpath
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from html import escape
from urllib.parse import unquote, urlsplit

from turbohtml import Document

from lrn_core import limits
from lrn_core.addresses.host import RedirectLoopError, follow_redirects
from lrn_core.addresses.paths import (
    INDEX,
    is_page,
    is_web_url,
    leaf_of,
    quote_name,
    with_index,
    without_fragment,
)
from lrn_core.addresses.urls import join
from lrn_core.errors import LrnError
from lrn_core.html.page import base_url, redirect_of
from lrn_core.html.parsing import is_text, parse
from lrn_core.media import HTML, HTML_TYPES
from lrn_core.visibility.patterns import Patterns
from lrn_robot.book.pages import BookPage, PageReader
from lrn_robot.book.parsed import Directive, Ignores, Rel
from lrn_robot.book.sources import Fetcher, Resource, UnavailableError
from lrn_robot.net.client import Client
from lrn_robot.net.policy import origin_of
from lrn_robot.net.verdicts import GOOD
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.scope import Scope, matcher
from lrn_robot.site.subject import Subject, existing_folder, find_subject, open_site
from lrn_robot.support.findings import Progress, no_progress

_PARENT_FOLDERS = re.compile(r"^(?:\.\./)+")
EXCLUDED = "--exclude names it"
SIGNATURE = "WebLinker book"
REFUSED = 'its link has data-flatten="exclude", or --ignore names that'

_START_PAGES = re.compile(r"(?:index|contents|toc|default|home|main|readme)\.", re.IGNORECASE)


class Selection:
    """The values of an option: patterns as in .gitignore, and URLs that stand for all below them."""

    def __init__(self, values: tuple[str, ...]) -> None:
        self._urls = [matcher(f"{value}*") for value in values if is_web_url(value)]
        patterns = [value for value in values if not is_web_url(value)]
        self._patterns = Patterns(_PARENT_FOLDERS.sub(_as_folder, pattern) for pattern in patterns)

    def has(self, url: str, name: str) -> bool:
        if any(matches(url) for matches in self._urls):
            return True
        return "://" not in name and _PARENT_FOLDERS.sub(_as_folder, name) in self._patterns


def _as_folder(parents: re.Match[str]) -> str:
    """Replaces a run of `../` with a folder that no site has, since patterns know no `..`."""
    return "\0" * parents[0].count("/") + "/"


class Bounds:
    """The pages that a book may have: those at or below its start, as --include and --exclude amend that."""

    def __init__(self, start: str, include: tuple[str, ...], exclude: tuple[str, ...]) -> None:
        self._folder = join(start, ".") or start
        self._included, self._excluded = Selection(include), Selection(exclude)
        self._folders = [self._folder]
        self._pages = {start}
        self.name_of = cache(self._name_of)

    def admit(self, url: str, with_site: bool) -> None:
        self._pages.add(url)
        if with_site:
            self._folders.append(join(url, ".") or url)

    def is_wanted(self, url: str) -> bool:
        """Says whether the author asked for the page, by --include or by a mark on a link."""
        return url in self._pages or self._included.has(url, self.name_of(url))

    def is_excluded(self, url: str) -> bool:
        return self._excluded.has(url, self.name_of(url))

    def why_outside(self, url: str) -> str:
        if url.startswith(tuple(self._folders)) or self.is_wanted(url):
            return ""
        return "it is on another site" if "://" in self.name_of(url) else "it is not at or below the start"

    def _name_of(self, url: str) -> str:
        """Returns a URL's path from the start's folder, or on another site the URL itself."""
        if not is_web_url(url) or origin_of(url) != origin_of(self._folder):
            return url
        address, mark, query = url.partition("?")
        path, folder = (unquote(part.split("/", 3)[3]) for part in (address, self._folder))
        return posixpath.relpath(f"/{with_index(path)}", f"/{folder}") + mark + query


def fetch_past_stubs(fetcher: Fetcher, url: str) -> tuple[Resource, Document]:
    """Returns the page at `url`, past any redirect stubs."""
    read: list[tuple[Resource, Document]] = []

    def onward(address: str) -> str | None:
        resource = fetcher.page(address)
        read.append((resource, document := parse(resource.data, resource.charset)))
        written = redirect_of(document)
        target = fetcher.resolve(base_url(document, resource.url), written) if written else None
        following = fetcher.canonical(without_fragment(target)) if target else resource.url
        return None if following == resource.url else following

    try:
        follow_redirects(url, onward)
    except RedirectLoopError:
        raise UnavailableError("its redirects never end") from None
    return read[-1]


class Crawler:
    def __init__(self, fetcher: Fetcher, bounds: Bounds, drop: str, ignores: Ignores) -> None:
        self._fetcher = fetcher
        self._bounds = bounds
        self._reader = PageReader(fetcher, drop, ignores)
        self._by_name: dict[str, BookPage] = {}
        self.by_url: dict[str, BookPage] = {}  # by every address that leads to each

    def read(self, url: str) -> BookPage:
        if url not in self.by_url:
            name = self._bounds.name_of(url)
            page = self._by_name.get(name) or self._read(url)
            self.by_url[url] = self.by_url[page.url] = self._by_name[name] = self._by_name[page.name] = page
            if len(self._by_name) > limits.BOOK_PAGES:
                cause = f"the book would have more than {limits.BOOK_PAGES:,} pages"
                raise LrnError(cause, "Lower --depth, use --exclude, or start further down.")
        return self.by_url[url]

    def crawl(self, starts: list[BookPage], depth: int, progress: Progress) -> None:
        """Reads the pages within `depth` links, as no other can be on a level that high. `next` is free."""
        first, *further = starts
        waiting, done = deque([(first.url, 0), *((page.url, 1) for page in further)]), set()
        while waiting:
            url, steps = waiting.popleft()
            page = self.read(url)
            if page in done:
                continue
            done.add(page)
            progress("Reading pages", len(done), None)
            following = page.rels.get(Rel.NEXT)
            if following and depth and not self._bounds.why_outside(following):
                waiting.appendleft((following, max(steps, 1)))  # even if excluded, since the chain goes on
            if steps < depth and not page.why_omitted:
                waiting += ((onward, steps + 1) for onward in self._linked_from(page))

    def _linked_from(self, page: BookPage) -> Iterator[str]:
        for link in page.links:
            if link.directive in (Directive.INCLUDE, Directive.SITE):
                self._bounds.admit(link.url, with_site=link.directive is Directive.SITE)
        for url in dict.fromkeys(p.url for p in page.links if p.directive is not Directive.EXCLUDE):
            is_readable = is_web_url(url) or url.startswith("file:")
            if is_readable and not self._bounds.why_outside(url) and not self._bounds.is_excluded(url):
                yield url

    def _read(self, url: str) -> BookPage:
        bounds = self._bounds
        try:
            resource, document = fetch_past_stubs(self._fetcher, url)
        except UnavailableError as error:
            media_type, _ = mimetypes.guess_type(urlsplit(url).path)
            page = BookPage(url, bounds.name_of(url), why_missing=str(error))
            page.is_page = media_type in (None, *HTML_TYPES)
            page.why_omitted = EXCLUDED if bounds.is_excluded(url) else ""
            return page
        name = bounds.name_of(resource.url)
        if name in self._by_name:
            return self._by_name[name]
        if resource.media_type not in HTML_TYPES:
            return BookPage(resource.url, name, why_omitted="it is not a page", is_page=False)
        if document.select_one(f'meta[name="generator"][content="{SIGNATURE}"]') and self.by_url:
            return BookPage(resource.url, name, why_omitted="it is a flattened book itself", is_page=False)
        if reason := bounds.why_outside(resource.url):
            if not bounds.is_wanted(url):
                return BookPage(resource.url, name, why_omitted=f"a redirect leads there, and {reason}")
            bounds.admit(resource.url, with_site=False)
        if not is_text(resource.data, document.encoding):
            return BookPage(resource.url, name, why_missing="it is not text")
        page = self._reader.read(resource, document, name)
        page.why_omitted = EXCLUDED if bounds.is_excluded(resource.url) else ""
        return page


@dataclass
class StartPoint:
    """The page where a book starts, and the fetcher that reads it."""

    fetcher: Fetcher
    url: str
    exclude: tuple[str, ...] = ()  # what an infostructure keeps private, where only its server has the pages
    title: str = ""
    pages: list[str] = field(default_factory=list)  # of a folder that has no start page

    def read_start(self, crawler: Crawler) -> BookPage:
        """Reads the start page. For a folder that has none, it makes one that links to every page."""
        if not self.pages:
            return crawler.read(self.url)
        # Words between them make these mentions, which any list in the pages themselves overrules.
        links = "".join(f'and <a href="{escape(quote_name(path))}"></a>' for path in self.pages)
        resource = Resource(self.url, f"<title>{escape(self.title)}</title>{links}".encode(), HTML, "utf-8")
        reader = PageReader(self.fetcher, "", lambda url, words: False)
        page = reader.read(resource, parse(resource.data, resource.charset), "./")
        crawler.by_url[self.url] = page
        return page


def find_start(subject: Subject, client: Client, trusted: list[str]) -> StartPoint:
    settings = subject.settings
    client.trust([*settings.named_urls, *trusted])
    if settings.base and settings.base_url:
        url = join(settings.base_url, settings.start[0]) if settings.start else settings.base
        is_folder = subject.infostructure and not settings.start and not is_page(settings.base)
        first = settings.base_url if is_folder else url or settings.base
        return _past_redirects(StartPoint(Fetcher(client), without_fragment(first), tuple(settings.exclude)))
    subject = replace(_from_its_index(subject), is_for_readers=True)
    site, start = open_site(subject, Scope(), no_progress)
    assert isinstance(site, FolderSite)
    root_url = settings.root_url if site.root.is_known else ""
    public = f"{settings.lrn}/" if is_web_url(settings.lrn or "") else root_url
    fetcher = Fetcher(client, site, subject.infostructure is not None, public or "")
    arrival = site.find(start[0])
    folder = (site.root.path_of(start[0]) or "").strip("/") if subject.settings.start else ""
    prefix = f"{folder}/" if folder else ""
    below = [] if arrival.verdict == GOOD else [name for name in site.names() if name.startswith(prefix)]
    pages = sorted((name.removeprefix(prefix) for name in below if is_page(name)), key=_natural_key)
    if pages:
        title = leaf_of(folder) or site.folder.root.name
        return StartPoint(fetcher, site.root.url_of(prefix + INDEX), title=title, pages=pages)
    if subject.settings.start or arrival.verdict == GOOD:
        return _past_redirects(StartPoint(fetcher, fetcher.canonical(start[0])))
    raise LrnError("there are no pages here", file=site.folder.root)


def _from_its_index(subject: Subject) -> Subject:
    """Returns the subject as its index page. A bare folder may be a chapter, with images further up."""
    if subject.only and subject.settings.host.root:  # which is the URL of the page's own folder
        file = existing_folder(subject).root / subject.only
        within = replace(subject.settings, base=str(file.parent), start=[quote_name(file.name)])
        return replace(subject, settings=within)
    if subject.infostructure or subject.only:
        return subject
    root = existing_folder(subject).root
    named = [root / name for name in subject.settings.host.index]
    others = sorted(file for file in root.iterdir() if _START_PAGES.match(file.name) and is_page(file.name))
    index = next((file for file in (*named, *others) if file.is_file()), None)
    if index is None:
        return subject
    options = subject.settings.host.given()
    return _from_its_index(find_subject(subject.directory, str(index)).with_host(**options))


def _past_redirects(start_point: StartPoint) -> StartPoint:
    """Moves the start to where it redirects, since that is what the rest must be at or below."""
    try:
        resource, _ = fetch_past_stubs(start_point.fetcher, start_point.url)
    except UnavailableError as error:
        raise LrnError(
            f"cannot read {start_point.fetcher.file_of(start_point.url) or start_point.url}: {error}"
        ) from None
    if resource.media_type not in HTML_TYPES:
        raise LrnError(f"{start_point.fetcher.file_of(resource.url) or resource.url} is not a page")
    start_point.url = resource.url
    return start_point


def _natural_key(path: str) -> list[tuple[int, str]]:
    """Returns a sort key that puts `ch2` before `ch10`."""
    return [(int(digits or 0), rest) for digits, rest in re.findall(r"(\d{0,9})(\D*)", path.casefold())]
