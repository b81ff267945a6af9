"""Scrapy, set up for our spider: it schedules and retries, and our client asks.

It runs in a child process, since Twisted's reactor starts only once. It asks only origins that the author
named, so the outbound rule holds without looking at addresses.
"""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import scrapy
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.http import Response

from lrn_core import limits
from lrn_robot.net import policy
from lrn_robot.net.client import Client, Reply, SizeLimit
from lrn_robot.net.verdicts import DroppedError, NoConnectionError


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


def scrapy_settings(delay: float) -> dict[str, Any]:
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
