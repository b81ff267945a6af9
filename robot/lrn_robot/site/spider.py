"""What every Scrapy spider here shares. Each runs in a child process: Twisted's reactor starts only once.

It reads an order from standard input and writes messages to standard output. It asks only origins that
the author named, so the outbound rule holds without looking at addresses.
"""

import asyncio
import pickle
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, BinaryIO, Self

import scrapy
from scrapy import signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from lrn_core import limits
from lrn_core.errors import LrnError
from lrn_robot.net import policy
from lrn_robot.net.client import Client, Reply, SizeLimit
from lrn_robot.net.verdicts import DroppedError, FetchError, NoConnectionError
from lrn_robot.site.child import Crashed, Finished
from lrn_robot.site.survey import TOO_LARGE, Unread

Requests = Iterable[scrapy.Request]

_TOO_DENSE = Unread(f"it is over the limit of {limits.FETCHED_ELEMENTS:,} elements", False, is_notable=True)


class ThroughClient(BaseDownloadHandler):
    """Scrapy schedules, but our client asks: so a crawl trusts, proxies and unpacks as all else does."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._threads = ThreadPoolExecutor(limits.CRAWL_CONNECTIONS)
        self._idle: SimpleQueue[Client] = SimpleQueue()
        for _ in range(limits.CRAWL_CONNECTIONS):
            self._idle.put(Client(()))

    async def download_request(self, request: scrapy.Request) -> Response:
        reply = await asyncio.wrap_future(self._threads.submit(self._ask, *request.meta["question"]))
        request.meta["reply"] = reply
        return Response(request.url, reply.status, body=reply.body)  # Scrapy slows down as bodies pile up

    def _ask(self, url: str, size_limit: SizeLimit, seconds: float) -> Reply:
        client = self._idle.get()
        try:
            client.trust([url])
            return client.ask_once(url, size_limit, {"Accept": policy.ACCEPT}, seconds)
        finally:
            self._idle.put(client)


class RetryAfter:
    """Downloader middleware: a server that asks for a pause gets one, from every request."""

    def __init__(self) -> None:
        self._resume_at = 0.0

    async def process_request(self, request: scrapy.Request) -> None:
        while (seconds := self._resume_at - time.monotonic()) > 0:
            await asyncio.sleep(seconds)

    def process_response(self, request: scrapy.Request, response: Response) -> scrapy.Request | Response:
        attempt, retry_after = (
            request.meta.get("attempt", 0),
            request.meta["reply"].headers.get("Retry-After"),
        )
        seconds = policy.seconds_to_wait(response.status, retry_after, attempt)
        if seconds is None:
            return response
        if response.status == 429 or retry_after:
            self._resume_at = max(self._resume_at, time.monotonic() + seconds)
        return request.replace(meta={**request.meta, "attempt": attempt + 1})


class Spider(scrapy.Spider):
    name = policy.PRODUCT

    def __init__(self, output: BinaryIO) -> None:
        super().__init__()
        self._output = output
        self._stopped_because = ""

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._crashed, signals.spider_error)
        return spider

    def request(
        self,
        url: str,
        answered: Callable[[Reply], Requests],
        failed: Callable[[Unread], Requests | None],
        size_limit: SizeLimit,
        seconds: float,
    ) -> scrapy.Request:
        """Makes the request for `url`. A body that is wanted, but over a limit, counts as a failure."""

        def on_response(response: Response) -> Requests | None:
            reply: Reply = response.meta.pop("reply")
            if reply.is_dense:
                return failed(_TOO_DENSE)
            is_cut = reply.status == 200 and not reply.is_whole and size_limit(reply.media_type)
            return failed(TOO_LARGE) if is_cut else answered(reply)

        def on_failure(failure: Failure) -> Requests | None:
            if isinstance(failure.value, FetchError):
                return failed(Unread(str(failure.value), is_transient=True))
            self._crashed(failure)
            return None

        meta = {"question": (url, size_limit, seconds)}
        return scrapy.Request(url, on_response, errback=on_failure, meta=meta, dont_filter=True)

    def _crashed(self, failure: Failure) -> None:
        """Ends the crawl with the cause of an exception, which Scrapy would only log."""
        error = LrnError.of(failure.value) if isinstance(failure.value, OSError) else failure.value
        self.send(Crashed(str(error) if isinstance(error, LrnError) else repr(error)))

    def closed(self, reason: str) -> None:
        if reason != "finished":
            self._stopped_because = self._stopped_because or "the spider failed"
        self.send(Finished(self._stopped_because))

    def send(self, message: object) -> None:
        pickle.dump(message, self._output)
        self._output.flush()

    def stop_if_too_many(self, addresses: int) -> None:
        if addresses > limits.CRAWL_ADDRESSES:
            self.stop(f"it has more than {limits.CRAWL_ADDRESSES:,} addresses")

    def stop(self, reason: str) -> None:
        self._stopped_because = reason
        raise CloseSpider(reason)


def why_endless(path: str) -> str:
    is_endless = path.count("/") > limits.CRAWL_PATH_DEPTH or len(path) > limits.CRAWL_PATH_LENGTH
    return f"its addresses seem endless, as at {path[:100]}" if is_endless else ""


def why_told_to_go(reply: Reply) -> str:
    seconds = policy.seconds_asked(reply.headers.get("Retry-After")) if reply.status in (429, 503) else None
    is_too_long = seconds and seconds > limits.RETRY_AFTER_SECONDS
    return f"it asks robots to wait more than {limits.RETRY_AFTER_SECONDS} s" if is_too_long else ""


def _settings(delay: float) -> dict[str, Any]:
    return {
        "LOG_ENABLED": False,
        "EXTENSIONS_BASE": {},  # two of them open ports, and none is needed
        # The spider sees every answer itself: a redirect or a refusal is a fact about a name.
        "SPIDER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARES": {RetryMiddleware: 550, RetryAfter: 560},
        "DOWNLOAD_HANDLERS_BASE": {},
        "DOWNLOAD_HANDLERS": dict.fromkeys(["http", "https"], ThroughClient),
        "DOWNLOAD_DELAY": delay,
        "RANDOMIZE_DOWNLOAD_DELAY": False,
        "CONCURRENT_REQUESTS": limits.CRAWL_CONNECTIONS,
        "CONCURRENT_REQUESTS_PER_DOMAIN": limits.CRAWL_CONNECTIONS,
        "RETRY_TIMES": limits.RETRIES,
        "RETRY_HTTP_CODES": [],
        "RETRY_EXCEPTIONS": [DroppedError, NoConnectionError],
    }


def run(spider: type[Spider]) -> None:
    order, delay = pickle.load(sys.stdin.buffer)
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    process = AsyncCrawlerProcess(_settings(delay))
    process.crawl(spider, order=order, output=output)
    process.start(install_signal_handlers=False)
