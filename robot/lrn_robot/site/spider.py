"""The spider. It reads a plan from standard input, and writes what it finds to standard output."""

import logging
import pickle
import sys
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from functools import partial
from logging.handlers import QueueHandler
from threading import Lock
from typing import Any, BinaryIO, Self
from urllib.parse import urlsplit

import scrapy
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from lrn_core import limits
from lrn_core.addresses.paths import is_page, with_index, without_fragment, without_query
from lrn_core.addresses.urls import join
from lrn_core.errors import LrnError
from lrn_core.html.gist import Gist, read_gist
from lrn_core.html.links import ANCHORS, Use
from lrn_core.html.page import Form, Page, read_page
from lrn_core.html.xml import read_sitemap
from lrn_core.media import HTML_TYPES
from lrn_robot.net import policy, soft_errors
from lrn_robot.net.client import Reply, SizeLimit
from lrn_robot.net.decoding import unpacked
from lrn_robot.net.robotstxt import Robots
from lrn_robot.net.verdicts import GOOD, NOT_A_URL, Condition, FetchError, Verdict, of_status
from lrn_robot.net.visits import SAME_FOR_ANY_ADDRESS, made_up_address
from lrn_robot.site.crawl import FORMS, Answer, Crashed, CrawlPlan, Finished, FoundSitemap, form_of
from lrn_robot.site.engine import scrapy_settings
from lrn_robot.site.model import TOO_LARGE, Unread
from lrn_robot.site.scope import steps

logger = logging.getLogger("lrn_robot.site.spider")  # `__name__` is `__main__` here

Requests = Iterable[scrapy.Request]

_NAVIGATING_TAGS = ("frame", "iframe", "meta", "link")
_FORBIDDEN = Unread("robots.txt forbids it", is_transient=False)
_TOO_DENSE = Unread(f"it is over the limit of {limits.FETCHED_ELEMENTS:,} elements", False, is_notable=True)


class Channel:
    """The way to the parent process, for answers and for the log. Threads may share it."""

    def __init__(self, output: BinaryIO) -> None:
        self._output, self._lock = output, Lock()

    def put_nowait(self, message: object) -> None:
        with self._lock:
            pickle.dump(message, self._output)
            self._output.flush()


class Spider(scrapy.Spider):
    name = policy.PRODUCT

    def __init__(self, plan: CrawlPlan, channel: Channel) -> None:
        super().__init__()
        self._plan, self._send = plan, channel.put_nowait
        self._robots = {origin: Robots(text) for origin, text in plan.robots.items()}
        self._depths: dict[str, int] = {}
        self._onward: dict[str, set[tuple[str, int]]] = {}  # each URL that it leads to, and in how many steps
        self._sitemaps: set[str] = set()
        self._queries: Counter[str] = Counter()
        self._given_up: Counter[int] = Counter()
        self._made_up = made_up_address(plan.root.url)
        self._not_found_page: Gist | None = None
        self._stopped_because = ""

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._crashed, signals.spider_error)
        return spider

    async def start(self) -> AsyncIterator[scrapy.Request]:
        """Learns first what the site says about an address that it cannot have."""
        is_allowed = self._is_allowed(self._made_up)
        for request in (
            [self._request(self._made_up, self._begin, self._begin)] if is_allowed else self._begin()
        ):
            yield request

    def closed(self, reason: str) -> None:
        self._send(Finished(self._stopped_because or ("" if reason == "finished" else "the spider failed")))

    def _begin(self, made_up: Reply | Unread | None = None) -> Requests:
        plan = self._plan
        if isinstance(made_up, Reply) and made_up.status == 200:
            self._not_found_page = read_gist(made_up.body, made_up.charset)
        if plan.scope.depth is None:
            named = self._robots[plan.root.origin].sitemaps
            yield from self._visit_sitemaps(plan.root.url, [*named, "sitemap.xml"])
        yield from self._visit([(plan.address_of(url), 0) for url in (*plan.known, *plan.start)])

    def _visit_sitemaps(self, base: str, references: list[str]) -> Requests:
        for url in filter(None, (join(base, reference) for reference in references)):
            if (
                url not in self._sitemaps
                and len(self._sitemaps) < limits.CRAWL_SITEMAPS
                and self._is_allowed(url)
            ):
                self._sitemaps.add(url)
                yield self._request(
                    url, self._read_sitemap, lambda unread: (), lambda media_type: limits.PAGE_BYTES
                )

    def _read_sitemap(self, reply: Reply) -> Requests:
        try:
            pages, sitemaps = read_sitemap(unpacked(reply.body, limits.PAGE_BYTES))
        except FetchError:
            return
        yield from self._visit_sitemaps(reply.url, [reply.leads_to or ""] if reply.is_redirect else sitemaps)
        urls = (without_fragment(join(reply.url, page) or "") for page in pages)
        wanted = [url for url in urls if self._plan.is_own(url) and not self._is_ignored(url, url)]
        if wanted:
            self._send(FoundSitemap())
        yield from self._visit([(self._plan.address_of(url), 0) for url in wanted])

    def _visit(self, waiting: list[tuple[str, int]]) -> Requests:
        """Asks for each URL that is new. Answers come in any order, so a shorter way may turn up later."""
        while waiting:
            url, depth = waiting.pop()
            is_nearer = depth < self._depths.get(url, depth + 1)
            if is_nearer and self._plan.scope.reaches(depth) and self._plan.may_ask(url):
                is_new = url not in self._depths
                self._depths[url] = depth
                if is_new:
                    yield from self._ask(url)
                else:
                    waiting += [(onward, depth + more) for onward, more in self._onward.get(url, ())]

    def _ask(self, url: str) -> Requests:
        if len(self._depths) > limits.CRAWL_ADDRESSES:
            self._stop(f"it has more than {limits.CRAWL_ADDRESSES:,} addresses")
        address, path = without_query(url), self._plan.root.path_of(url) or urlsplit(url).path
        self._queries[address] += 1
        most_queries = limits.CRAWL_QUERY_PAGES if self._plan.queries else limits.CRAWL_QUERIES
        if path.count("/") > limits.CRAWL_PATH_DEPTH or len(path) > limits.CRAWL_PATH_LENGTH:
            self._give_up(url, f"its addresses seem endless, as at {path[:100]}", limits.CRAWL_ODD_ADDRESSES)
        elif self._queries[address] > most_queries:
            reason = f"it was not asked for: its path has more than {most_queries:,} queries"
            yield from self._failed(url, Unread(reason, is_transient=False))
        elif not self._is_allowed(url):
            logger.info("skipped %s, as robots.txt forbids it", url)
            yield from self._failed(url, _FORBIDDEN)
        else:
            yield self._request(url, self._answered, partial(self._failed, url))

    def _failed(self, url: str, unread: Unread) -> Requests:
        return self._tell(Answer(url, Verdict(Condition.UNKNOWN, unread.reason), unread=unread))

    def _give_up(self, url: str, reason: str, patience: int) -> None:
        """Ends a build at once. In a check, one odd link must not cost the findings about all the others."""
        self._send(Answer(url, Verdict(Condition.UNKNOWN, reason)))
        self._given_up[patience] += 1
        if self._plan.spool or self._given_up[patience] > patience:
            self._stop(reason)

    def _answered(self, reply: Reply) -> Requests:
        url, verdict = reply.url, of_status(reply.status)
        pause = policy.seconds_asked(reply.headers.get("Retry-After")) if reply.status in (429, 503) else None
        if pause and pause > limits.RETRY_AFTER_SECONDS:
            self._give_up(
                url, f"it asks robots to wait more than {limits.RETRY_AFTER_SECONDS} s", limits.RETRIES
            )
            return ()
        if reply.is_redirect and (leads_to := reply.leads_to):
            is_permanent = reply.status in policy.PERMANENT_REDIRECTS
            sets_cookie = "Set-Cookie" in reply.headers
            return self._tell(Answer(url, GOOD, None, None, leads_to, is_permanent, sets_cookie))
        if verdict == GOOD and self._is_soft_404(reply):
            return self._tell(Answer(url, SAME_FOR_ANY_ADDRESS))
        is_clear = reply.status == 200 or verdict.condition is Condition.ABSENT
        unread = None if is_clear else Unread(f"it answers {reply.status}", policy.is_transient(reply.status))
        page = self._read(reply) if verdict == GOOD else None
        return self._tell(Answer(url, NOT_A_URL if reply.is_redirect else verdict, page, unread))

    def _tell(self, answer: Answer) -> Requests:
        """Sends an answer to the parent, and goes on to where it leads."""
        self._send(answer)
        plan, depth = self._plan, self._depths[answer.url]
        leads_to = {(without_fragment(answer.leads_to), 0)} if answer.leads_to else set()
        onward = {(plan.address_of(url), more) for url, more in leads_to | self._linked_from(answer.page)}
        is_worth_another_try = not answer.page and not (answer.unread and answer.unread.is_transient)
        if is_worth_another_try and (folder := plan.fallback_of(answer.url)):
            onward.add((folder, 0))
        if plan.scope.depth is None:
            return self._visit([(url, 0) for url, _ in sorted(onward)])
        self._onward[answer.url] = onward
        return self._visit([(url, depth + more) for url, more in sorted(onward)])

    def _is_soft_404(self, reply: Reply) -> bool:
        plan = self._plan
        if not self._not_found_page or reply.media_type not in HTML_TYPES:
            return False
        if plan.name_of(reply.url) in map(plan.name_of, [plan.root.url, *plan.start]):
            return False  # some sites answer every unknown address with their start page
        gist = read_gist(reply.body, reply.charset)
        return soft_errors.is_same_answer(reply.url, gist, self._made_up, self._not_found_page)

    def _read(self, reply: Reply) -> Page:
        plan, url = self._plan, reply.url
        page = read_page(
            reply.body, reply.charset, plan.detail, url, form_of(url, reply.media_type, reply.body)
        )
        if plan.spool:
            try:
                plan.stored(url).write_bytes(reply.body)
            except OSError as error:
                folder = f"the temporary folder {plan.spool.parent}"
                cause = f"cannot keep {plan.name_of(url)} in {folder}: {error.strerror}"
                raise LrnError(cause, "Make room there, or name another folder in TMPDIR.") from None
        is_wanted = url in plan.start or plan.scope.admits(plan.name_of(url), page.form is Form.PAGE)
        # A style sheet elsewhere on the host is still part of the pages that load it.
        if not is_wanted or not (page.form is Form.STYLE or plan.is_own(url)):
            page.links = []
        return page

    def _linked_from(self, page: Page | None) -> set[tuple[str, int]]:
        if page is None or (page.exported_by and self._plan.spool):
            return set()
        return {
            (url, steps(link.use, link.tag))
            for link, url, _ in page.resolved_links()
            if url and link.use is not Use.MENTIONED and not self._is_ignored(link.url, url)
            if self._plan.with_assets or link.tag in ANCHORS or _navigates(link.tag, url)
        }

    def _is_ignored(self, written: str, url: str) -> bool:
        scope = self._plan.scope
        return bool(scope.ignore) and scope.ignores(written, url, self._plan.name_of(url))

    def _is_allowed(self, url: str) -> bool:
        robots = self._robots.get(policy.origin_of(url))
        return robots is not None and robots.allow(url)

    def _size_limit(self, media_type: str) -> int:
        """Returns how much of a body is wanted. A check wants only the status of a file with no links."""
        return limits.PAGE_BYTES if self._plan.spool or media_type in (*FORMS, "") else 0

    def _request(
        self,
        url: str,
        answered: Callable[[Reply], Requests],
        failed: Callable[[Unread], Requests],
        size_limit: SizeLimit | None = None,
    ) -> scrapy.Request:
        """Makes the request for `url`. A body that is wanted, but over a limit, counts as a failure."""
        limit = size_limit or self._size_limit

        def on_response(response: Response) -> Requests:
            reply: Reply = response.meta.pop("reply")
            if reply.is_dense:
                return failed(_TOO_DENSE)
            is_cut = reply.status == 200 and not reply.is_whole and limit(reply.media_type)
            return failed(TOO_LARGE) if is_cut else answered(reply)

        def on_failure(failure: Failure) -> Requests:
            if isinstance(failure.value, FetchError):
                return failed(Unread(str(failure.value), is_transient=True))
            self._crashed(failure)
            return ()

        is_download = self._plan.spool and not is_page(with_index(url))
        meta = {"question": (url, limit, limits.DOWNLOAD_SECONDS if is_download else self._plan.page_seconds)}
        return scrapy.Request(url, on_response, errback=on_failure, meta=meta, dont_filter=True)

    def _crashed(self, failure: Failure) -> None:
        """Ends the crawl with the cause of an exception, which Scrapy would only log."""
        error = LrnError.of(failure.value) if isinstance(failure.value, OSError) else failure.value
        self._send(Crashed(str(error) if isinstance(error, LrnError) else repr(error)))

    def _stop(self, reason: str) -> None:
        self._stopped_because = reason
        raise CloseSpider(reason)


def _navigates(tag: str, url: str) -> bool:
    return tag in _NAVIGATING_TAGS and is_page(with_index(urlsplit(url).path))


def main() -> None:
    plan, log_level = pickle.load(sys.stdin.buffer)
    channel, sys.stdout = Channel(sys.stdout.buffer), sys.stderr
    robot_log = logging.getLogger("lrn_robot")
    robot_log.setLevel(log_level)
    robot_log.addHandler(QueueHandler(channel))  # type: ignore[arg-type]  # it never reads from its queue
    process = AsyncCrawlerProcess(scrapy_settings(max(Robots(text).delay for text in plan.robots.values())))
    process.crawl(Spider, plan=plan, channel=channel)
    process.start(install_signal_handlers=False)


if __name__ == "__main__":
    main()
