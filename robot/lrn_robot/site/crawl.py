"""A site on a server, as one crawl found it. The spider runs in a child process, and sends its answers."""

import hashlib
import logging
import pickle
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from lrn_core import limits
from lrn_core.addresses.host import ANY_HOST, Host, RedirectLoopError, follow_redirects
from lrn_core.addresses.paths import (
    INDEX,
    Location,
    is_page,
    is_web_url,
    target_on_server,
    with_index,
    without_index,
    without_query,
)
from lrn_core.addresses.queries import Parameters, parameters_in, quote_query, with_query
from lrn_core.addresses.urls import Root
from lrn_core.errors import LrnError
from lrn_core.html.page import Detail, Form, Page
from lrn_core.media import HTML_TYPES, SVG, is_xml
from lrn_core.visibility.patterns import Exclusions, is_plain
from lrn_robot.net.client import Client
from lrn_robot.net.policy import origin_of
from lrn_robot.net.robotstxt import Gate, fetch_robots
from lrn_robot.net.verdicts import GOOD, NOT_ASKED, Condition, FetchError, Verdict
from lrn_robot.site.model import Arrival, Site, Unread
from lrn_robot.site.scope import Scope
from lrn_robot.support.findings import Progress

FORMS = {"text/css": Form.STYLE, SVG: Form.DRAWING, **dict.fromkeys(HTML_TYPES, Form.PAGE)}

_ENDLESS = Verdict(Condition.UNUSABLE, "its redirects never end")
_NEEDS_COOKIES = Verdict(Condition.UNKNOWN, "its redirects wait for a cookie, and a crawl keeps none")
_QUERY_IGNORED = Verdict(Condition.ABSENT, "its server ignores the query")
_CHECK_THE_SERVER = "Check the address and its server."
_CROWD = 3  # pages sent, for now, to one address: that is a login or an outage, not a move


@dataclass
class CrawlPlan:
    """What the spider is to ask for.

    A check asks for every address that a reader may. A build has a `spool`, and wants each public file below
    the root once: it drops parameters other than `queries`, and asks for `dir/index.html` before `dir/`.
    """

    root: Root
    start: list[str]  # URLs, as are the `known`, which are asked for whether or not anything links to them
    known: list[str]
    scope: Scope
    detail: Detail
    spool: Path | None = None  # where the files are kept
    with_assets: bool = True
    queries: Collection[str] = ()
    page_seconds: float = field(default_factory=lambda: limits.PAGE_SECONDS)
    robots: dict[str, str] = field(default_factory=dict)  # the robots.txt of each origin that may be asked

    def address_of(self, url: str) -> str:
        """Returns the URL that is asked for, where a link says `url`."""
        if not self.spool or self.root.path_of(url) is None:
            return url
        spelling, query = self.root.spelling_of(url), quote_query(self._parameters_of(url))
        return self.root.url + (without_index(spelling) + query if query else with_index(spelling))

    def _parameters_of(self, url: str) -> Parameters:
        return parameters_in(urlsplit(url).query, self.queries) if self.queries else ()

    def fallback_of(self, url: str) -> str | None:
        """Returns the folder to ask for if its `index.html` does not answer."""
        return without_index(url) if self.spool and url.endswith(f"/{INDEX}") and "?" not in url else None

    def may_ask(self, url: str) -> bool:
        if not self.spool:
            return origin_of(url) in self.robots
        if (address := self.root.path_of(url)) is None:
            return False
        path, excluded = with_index(address), Exclusions(self.scope.exclude)
        names = {path, with_query(path, self._parameters_of(url))}
        return is_plain(path) and not any(name in excluded for name in names)

    def is_own(self, url: str) -> bool:
        """Says whether a page's links are followed. The rest of the host is only asked whether it exists."""
        return self.root.path_of(url) is not None or url.startswith(tuple(self.scope.local_roots))

    def name_of(self, url: str) -> str:
        name = self.root.name_of(url)
        _, mark, query = url.partition("?")
        if name is None:
            return url
        return with_query(name, self._parameters_of(url)) if self.spool else name + mark + query

    def stored(self, url: str) -> Path:
        assert self.spool
        return self.spool / hashlib.sha256(url.encode()).hexdigest()


class Answer(NamedTuple):
    """What the server said of one URL."""

    url: str
    verdict: Verdict
    page: Page | None = None
    unread: Unread | None = None
    leads_to: str | None = None
    is_permanent: bool = False
    sets_cookie: bool = False


class FoundSitemap:
    """Tells that the crawl also starts from the pages of a sitemap."""


class Finished(NamedTuple):
    """The spider's last message. It has a reason if the crawl was cut short."""

    stopped_because: str


class Crashed(NamedTuple):
    """The spider's last message, if it met an exception."""

    cause: str


class CrawledSite(Site):
    """A site that is known by what its server answered: to our spider, or to one that wrote a WARC file."""

    def __init__(self, plan: CrawlPlan, host: Host, messages: Iterable[Answer | FoundSitemap]) -> None:
        super().__init__(plan.root, host)
        self._plan = plan
        self._answers: dict[str, Answer] = {}
        self.sees_orphans = False
        for message in messages:
            if isinstance(message, Answer):
                self._answers[message.url] = message
            else:
                self.sees_orphans = True
        self._settle_folders()
        self._drop_idle_queries()
        answers = [answer for _, answer in sorted(self._answers.items())]  # whichever came first
        self.aliases = dict(filter(None, map(self._alias_in, answers)))
        self._pages: dict[str, Page] = {}
        for answer in answers:
            self._add_page(answer)
        self._add_others([answer for answer in answers if self._name_of(answer.url) not in self._pages])

    def names(self) -> list[str]:
        return sorted(name for name, page in self._pages.items() if self._plan.is_own(page.url))

    def pages(self) -> Iterator[Page]:
        for _, page in sorted(self._pages.items()):
            if page.form is Form.STYLE or (page.form is not Form.FILE and self._plan.is_own(page.url)):
                yield page

    def page(self, name: str) -> Page | None:
        return self._pages.get(name)

    def find(self, url: str) -> Arrival:
        passed: list[Answer] = []

        def onward(address: str) -> str | None:
            address = self._plan.address_of(address)
            passed.append(self._answers.get(address) or Answer(address, NOT_ASKED))
            return passed[-1].leads_to

        try:
            *_, last = follow_redirects(url, onward)
        except RedirectLoopError:
            return Arrival(
                self._name_of(url), _NEEDS_COOKIES if any(a.sets_cookie for a in passed) else _ENDLESS
            )
        address, mark, fragment = last.partition("#")
        is_outside = not self._plan.may_ask(address)
        name, verdict = (address, GOOD) if is_outside else (self._name_of(address), passed[-1].verdict)
        return Arrival(name, verdict, is_outside, fragment if mark else None)

    def name_of(self, url: str) -> str | None:
        return None if self.root.path_of(url) is None else self._name_of(url)

    def stored(self, name: str) -> Path:
        return self._plan.stored(self._pages[name].url)

    def _name_of(self, url: str) -> str:
        name = self._plan.name_of(url)
        return self.aliases.get(name, name)

    def _settle_folders(self) -> None:
        """Makes one answer of those for `dir/index.html` and, where that failed, for `dir/`."""
        for url, first in list(self._answers.items()):
            folder = self._plan.fallback_of(url)
            if second := self._answers.pop(folder or "", None):
                is_sent_on = first.leads_to == folder
                is_told_by_first = second.verdict.condition is Condition.ABSENT and not is_sent_on
                self._answers[url] = first if is_told_by_first else second._replace(url=url)
                if second.page and not first.leads_to:
                    name = self._plan.name_of(url)
                    self.spellings[name] = Location(without_index(name)).target

    def _drop_idle_queries(self) -> None:
        """Takes a page for missing if it is the same without its query, as every one is on a static host."""
        for url, answer in list(self._answers.items()) if self._plan.queries else ():
            plain = self._answers.get(self._plan.address_of(without_query(url))) if "?" in url else None
            if answer.page and plain and plain.page and _text_of(answer.page) == _text_of(plain.page):
                self._answers[url] = Answer(url, _QUERY_IGNORED)

    def _alias_in(self, answer: Answer) -> tuple[str, str] | None:
        """Returns `pigs` and `pigs.html` if the server sends the one to the other: that is no move."""
        name, onward = self._plan.name_of(answer.url), self._answers.get(answer.leads_to or "")
        alias = self._plan.name_of(onward.url) if onward and onward.page else name
        return (alias, name) if alias != name and alias in ANY_HOST.addresses_of(name) else None

    def _add_page(self, answer: Answer) -> None:
        name, page = self._name_of(answer.url), answer.page
        if page and name not in self._pages and not (self._plan.spool and answer.unread):
            self._pages[name], page.name = page, name
            spelling = self.root.spelling_of(page.url)
            if self._plan.spool and "?" in answer.url:
                self.spellings[name] = target_on_server(name)
            elif "%" in name and with_index(unquote(spelling)) != name:
                self.spellings[name] = spelling

    def _add_others(self, answers: list[Answer]) -> None:
        """Notes the addresses that redirect, and those that could not be read."""
        crowd = Counter(self._name_of(a.leads_to) for a in answers if a.leads_to and not a.is_permanent)
        for answer in answers:
            name, url = self._name_of(answer.url), answer.leads_to
            if answer.unread:
                self.unread[name] = answer.unread
            elif answer.verdict.condition is Condition.FALSE and len(self._pages) == 1:
                self.unread[name] = Unread("its site gives one page for every address", is_transient=False)
            elif url and (target := self._name_of(url)) != f"{name}/{INDEX}":  # or it only lacked its slash
                is_move = answer.is_permanent or (self._plan.is_own(url) and crowd[target] < _CROWD)
                if is_move and target != name and is_web_url(url):
                    self.redirects[name] = url
                else:
                    self.unread[name] = Unread(f"it redirects to {url}", is_transient=False)


def _text_of(page: Page) -> list[str]:
    return [page.title, *(block.text for section in page.sections for block in section.blocks)]


def crawl(plan: CrawlPlan, host: Host, progress: Progress) -> CrawledSite:
    """Runs the spider, and returns what it found."""

    def messages() -> Iterator[Answer | FoundSitemap]:
        for done, message in enumerate(_run_spider(plan)):
            progress("Crawling", done, None)
            yield message

    plan.robots = _robots_of(plan)
    return CrawledSite(plan, host, messages())


def form_of(url: str, media_type: str, body: bytes) -> Form:
    """Says what a body is: by its media type, since a feed may be at `feed/`, and then by its name."""
    if form := FORMS.get(media_type):
        return form
    start = body[:2048].lstrip().lower()
    if is_xml(media_type) or start.startswith(b"<?xml"):
        return Form.PAGE if b"<html" in start and not re.search(rb"<(rss|feed|rdf)", start) else Form.FILE
    is_markup = start.startswith(b"<") and not media_type
    is_named_so = bool(start) and is_page(urlsplit(url).path) and not media_type.endswith("json")
    return Form.PAGE if is_markup or is_named_so else Form.FILE


def settled_address(url: str) -> str:
    """Returns where an address that the author typed leads: it may lack a slash, or the `s` of `https`."""
    try:
        with Client(trusted=[url]) as client:
            final, _, _ = client.look(url, lambda media_type: 0, admit=Gate(client).admit).url.partition("#")
    except FetchError as error:
        raise LrnError(f"cannot crawl {url}: {error}", _CHECK_THE_SERVER) from None
    if urlsplit(final).hostname != urlsplit(url).hostname:
        raise LrnError(
            f"{url} redirects to {final}, on another host", "Give that address, if it is the site."
        )
    return final


def _robots_of(plan: CrawlPlan) -> dict[str, str]:
    """Fetches the robots.txt of each host that the author named. A bare host need not speak both schemes."""
    robots: dict[str, str] = {}
    for urls in ([plan.root.url], *(Scope(local=(host,)).local_roots for host in plan.scope.local)):
        failures = []
        for url in (url for url in urls if origin_of(url) not in robots):
            try:
                with Client(trusted=[url]) as client:
                    robots[origin_of(url)] = fetch_robots(url, client)
            except FetchError as error:
                failures.append(LrnError(f"cannot crawl {url}: {error}", _CHECK_THE_SERVER))
        if len(failures) == len(urls):
            raise failures[0]
    return robots


def _run_spider(plan: CrawlPlan) -> Iterator[Answer | FoundSitemap]:
    command = [sys.executable, "-P", "-m", "lrn_robot.site.spider"]
    url, fix = plan.root.url, "Try again later, or exclude what should not be crawled."
    with (
        TemporaryFile() as complaints,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints) as child,
    ):
        assert child.stdin
        assert child.stdout
        try:
            with child.stdin:
                pickle.dump((plan, logging.getLogger("lrn_robot").getEffectiveLevel()), child.stdin)
            while not isinstance(message := pickle.load(child.stdout), Finished):
                if isinstance(message, Crashed):
                    raise LrnError(f"the crawl of {url} could not go on: {message.cause}")
                if isinstance(message, logging.LogRecord):
                    logging.getLogger(message.name).handle(message)
                else:
                    yield message
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            complaints.seek(0)
            _, _, last_words = complaints.read().decode(errors="replace").strip().rpartition("\n")
            raise LrnError(f"the spider ended early: {last_words or 'it was killed'}", fix) from None
        finally:
            child.kill()
    if message.stopped_because:
        raise LrnError(f"stopped crawling {url}: {message.stopped_because}", fix)
