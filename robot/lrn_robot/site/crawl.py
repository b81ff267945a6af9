"""A site on a server, as one crawl found it. The spider runs in a child process, and sends its answers."""

import hashlib
import logging
import pickle
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from lrn_core import limits
from lrn_core.addresses.host import ANY_HOST, Host, RedirectLoopError, follow_redirects
from lrn_core.addresses.paths import INDEX, Location, is_web_url, with_index, without_index
from lrn_core.addresses.urls import Root
from lrn_core.errors import LrnError
from lrn_core.html.page import Detail, Form, Page
from lrn_core.visibility.patterns import Exclusions, is_plain
from lrn_robot.net.client import Client
from lrn_robot.net.policy import origin_of
from lrn_robot.net.robotstxt import Gate, fetch_robots
from lrn_robot.net.verdicts import GOOD, Condition, FetchError, Verdict
from lrn_robot.site.model import Arrival, Site, Unread
from lrn_robot.site.scope import Scope
from lrn_robot.support.findings import Progress

_ENDLESS = Verdict(Condition.UNUSABLE, "its redirects never end")
_NEEDS_COOKIES = Verdict(Condition.UNKNOWN, "its redirects wait for a cookie, and a crawl keeps none")
_NOT_ASKED = Verdict(Condition.UNKNOWN, "it was not asked for")
_CHECK_THE_SERVER = "Check the address and its server."
_CROWD = 3  # pages sent, for now, to one address: that is a login or an outage, not a move


@dataclass
class CrawlPlan:
    """What the spider is to ask for.

    A check asks for every address that a reader may. A build has a `spool`, and wants each public file below
    the root once: it drops queries, and asks for `dir/` as `dir/index.html` first.
    """

    root: Root
    start: list[str]  # URLs, as are the `known`, which are asked for whether or not anything links to them
    known: list[str]
    scope: Scope
    detail: Detail
    spool: Path | None = None  # where the files are kept
    with_assets: bool = True
    page_seconds: float = field(default_factory=lambda: limits.PAGE_SECONDS)
    robots: dict[str, str] = field(default_factory=dict)  # the robots.txt of each origin that may be asked

    def address_of(self, url: str) -> str:
        """Returns the URL that is asked for, where a link says `url`."""
        if not self.spool or self.root.path_of(url) is None:
            return url
        return self.root.url + with_index(self.root.spelling_of(url))

    def fallback_of(self, url: str) -> str | None:
        """Returns the folder to ask for if its `index.html` does not answer."""
        return without_index(url) if self.spool and url.endswith(f"/{INDEX}") else None

    def may_ask(self, url: str) -> bool:
        if not self.spool:
            return origin_of(url) in self.robots
        if (address := self.root.path_of(url)) is None:
            return False
        return is_plain(with_index(address)) and with_index(address) not in Exclusions(self.scope.exclude)

    def is_own(self, url: str) -> bool:
        """Says whether a page's links are followed. The rest of the host is only asked whether it exists."""
        return self.root.path_of(url) is not None or url.startswith(tuple(self.scope.local_roots))

    def name_of(self, url: str) -> str:
        name = self.root.name_of(url)
        _, mark, query = url.partition("?")
        return url if name is None else name if self.spool else name + mark + query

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
    """A site that is crawled when this is made."""

    def __init__(self, plan: CrawlPlan, host: Host, progress: Progress) -> None:
        super().__init__(plan.root, host)
        self._plan = plan
        plan.robots = _robots_of(plan)
        self._answers: dict[str, Answer] = {}
        self.sees_orphans = False
        for message in _run_spider(plan):
            progress("Crawling", len(self._answers), None)
            if isinstance(message, Answer):
                self._answers[message.url] = message
            else:
                self.sees_orphans = True
        self._settle_folders()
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
            passed.append(self._answers.get(address) or Answer(address, _NOT_ASKED))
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
            if "%" in name and with_index(unquote(spelling)) != name:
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
