"""The Scrapy spider. It runs in a child process, because Twisted's reactor starts only once.

It reads an `Order` from standard input and writes a `Message` for each address to standard output. It
asks only the origin that the author named, so the outbound rule holds without looking at addresses.
"""

import asyncio
import pickle
import sys
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any, BinaryIO

import scrapy
import turbohtml
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import CloseSpider, DownloadCancelledError, IgnoreRequest
from scrapy.http import Response
from scrapy.settings import default_settings
from twisted.python.failure import Failure
from werkzeug.http import parse_options_header

from lrn_core import limits
from lrn_core.addresses import is_page, with_index
from lrn_core.html.page import read_page
from lrn_core.visibility import Patterns, is_plain
from lrn_robot.network import policy
from lrn_robot.network.robots import Robots
from lrn_robot.traversal.messages import Failed, Fetched, Finished, Message, Order, Redirected
from lrn_robot.traversal.root import Root, join, without_index
from lrn_robot.traversal.site import EMPTY, TOO_LARGE, Unread

_HTML_TYPES = ("text/html", "application/xhtml+xml")


class RetryAfter:
    """Downloader middleware: a server that asks for a pause gets one, from every request."""

    def __init__(self) -> None:
        self._resume_at = 0.0

    async def process_request(self, request: scrapy.Request) -> None:
        while (seconds := self._resume_at - time.monotonic()) > 0:
            await asyncio.sleep(seconds)

    def process_response(self, request: scrapy.Request, response: Response) -> scrapy.Request | Response:
        attempt = request.meta.get("attempt", 0)
        seconds = policy.seconds_to_wait(response.status, _header(response, "Retry-After"), attempt)
        if seconds is None:
            return response
        if response.status == 429 or _header(response, "Retry-After"):
            self._resume_at = max(self._resume_at, time.monotonic() + seconds)
        return request.replace(meta={**request.meta, "attempt": attempt + 1})


class SiteSpider(scrapy.Spider):
    name = "site"

    def __init__(self, order: Order, output: BinaryIO) -> None:
        super().__init__()
        self._order = order
        self._output = output
        self._root = Root(order.root)
        self._robots = Robots(order.robots)
        self._excluded = Patterns(order.exclude)
        self._unnamed = Patterns(order.unnamed)
        self._seen: set[str] = set()
        self._linked: set[str] = set()
        self._naming: set[str] = set()
        self._stopped_because = ""

    async def start(self) -> AsyncIterator[scrapy.Request]:
        for path in (*self._order.start, *self._order.known):
            for request in self._visit(path):
                yield request

    def closed(self, reason: str) -> None:
        assert self.crawler.stats
        if reason != "finished" or self.crawler.stats.get_value("spider_exceptions/count"):
            self._stopped_because = self._stopped_because or "the spider failed"
        self._send(Finished(self._linked, self._naming, self._stopped_because))

    def _visit(self, written: str) -> Iterator[scrapy.Request]:
        path = with_index(written)
        if path in self._seen or not is_plain(path) or path in self._excluded:
            return
        self._seen.add(path)
        if len(self._seen) > limits.CRAWL_ADDRESSES:
            self._stop(f"it has more than {limits.CRAWL_ADDRESSES:,} addresses")
        if path.count("/") > limits.CRAWL_PATH_DEPTH or len(path) > limits.CRAWL_PATH_LENGTH:
            self._stop(f"its addresses seem endless, as at {path[:100]}")
        yield from self._request(path, path)

    def _request(self, path: str, address: str, first: Message | None = None) -> Iterator[scrapy.Request]:
        url = self._root.url_of(address)
        if self._robots.allow(url):
            context = {"path": path, "address": address, "first": first}
            meta = {"download_timeout": self._order.page_seconds} if is_page(path) else {}
            yield scrapy.Request(
                url, self._answered, errback=self._failed, cb_kwargs=context, meta=meta, dont_filter=True
            )
        else:
            self._send(Failed(path, Unread("robots.txt forbids it", is_passing=False)))

    def _answered(
        self, response: Response, path: str, address: str, first: Message | None
    ) -> Iterator[scrapy.Request]:
        if response.status == 200:
            # A server may send `dir/index.html` on to `dir/`; both then work.
            only_bare = address != path and not isinstance(first, Redirected)
            yield from self._keep(response, path, only_bare)
            return
        if response.status == 429 or (response.status == 503 and _header(response, "Retry-After")):
            self._stop_if_told_to_go(response)
        message = self._verdict(response, path)
        if address != without_index(path) and not policy.is_passing(response.status):
            yield from self._request(path, without_index(path), first=message)
        elif message := message or self._unless_to_itself(first):
            self._send(message)
            if isinstance(message, Redirected) and (onward := self._root.path_of(message.url)) is not None:
                self._naming.add(onward)
                yield from self._visit(onward)

    def _verdict(self, response: Response, path: str) -> Message | None:
        if response.status in policy.ABSENT:
            return None
        location = _header(response, "Location")
        if response.status in policy.REDIRECTS and location and (url := join(response.url, location)):
            return Redirected(path, url, response.status in policy.PERMANENT_REDIRECTS)
        return Failed(
            path, Unread(f"the server answered {response.status}", policy.is_passing(response.status))
        )

    def _unless_to_itself(self, first: Message | None) -> Message | None:
        """What `dir/index.html` answered, given that `dir/` does not exist."""
        if isinstance(first, Redirected) and self._root.path_of(first.url) == without_index(first.path):
            return None
        return first

    def _stop_if_told_to_go(self, response: Response) -> None:
        if policy.seconds_to_wait(response.status, _header(response, "Retry-After"), attempt=0) is None:
            self._stop(f"it asks robots to wait more than {limits.RETRY_AFTER_SECONDS} s")

    def _keep(self, response: Response, path: str, only_bare: bool) -> Iterator[scrapy.Request]:
        media_type, options = parse_options_header(_header(response, "Content-Type"))
        is_html = media_type.lower() in _HTML_TYPES or is_page(path)
        if is_html and not response.body.strip():
            self._send(Failed(path, EMPTY))
            return
        self._order.stored(path).write_bytes(response.body)
        page = read_page(response.body, options.get("charset")) if is_html else None
        self._send(Fetched(path, page, only_bare))
        if page and not page.exported_by:
            for linked, earns_name in self._root.paths_linked(path, page, self._order.with_assets):
                if path not in self._unnamed and with_index(linked) != path:
                    self._linked.add(with_index(linked))
                    self._naming.update([linked] if earns_name or page.redirect else [])
                yield from self._visit(linked)
        elif self._order.with_assets and media_type == "text/css":
            yield from self._visit_assets_of_style(response)

    def _visit_assets_of_style(self, response: Response) -> Iterator[scrapy.Request]:
        style = turbohtml.Element("style", children=[turbohtml.Text(response.body.decode(errors="replace"))])
        for link in style.links():
            if (url := join(response.url, link.url)) and (path := self._root.path_of(url)):
                yield from self._visit(path)

    def _failed(self, failure: Failure) -> None:
        path = failure.request.cb_kwargs["path"]  # type: ignore[attr-defined]
        if isinstance(failure.value, DownloadCancelledError | IgnoreRequest):
            unread = TOO_LARGE
        elif "certificate" in repr(failure.value).lower():
            unread = Unread("the server's certificate could not be verified", is_passing=True)
        else:
            unread = Unread("the connection failed or timed out", is_passing=True)
        self._send(Failed(path, unread))

    def _stop(self, reason: str) -> None:
        self._stopped_because = reason
        raise CloseSpider(reason)

    def _send(self, message: Message) -> None:
        pickle.dump(message, self._output)
        self._output.flush()


def _header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return value.decode(errors="replace") if value else None


def _settings(order: Order) -> dict[str, Any]:
    return {
        "USER_AGENT": policy.USER_AGENT,
        "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,*/*;q=0.8"},
        "LOG_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "COOKIES_ENABLED": False,
        "DOWNLOAD_HANDLERS": dict.fromkeys(["data", "file", "ftp", "s3"]),
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "DOWNLOAD_MAXSIZE": limits.PAGE_BYTES,
        "DOWNLOAD_TIMEOUT": limits.DOWNLOAD_SECONDS,
        "DOWNLOAD_DELAY": Robots(order.robots).delay,
        "RANDOMIZE_DOWNLOAD_DELAY": False,
        "CONCURRENT_REQUESTS": limits.CRAWL_CONNECTIONS,
        "CONCURRENT_REQUESTS_PER_DOMAIN": limits.CRAWL_CONNECTIONS,
        "TWISTED_DNS_RESOLVER": "scrapy.resolver.CachingHostnameResolver",  # the default lacks IPv6
        "URLLENGTH_LIMIT": 0,
        "RETRY_TIMES": limits.RETRIES,
        "RETRY_HTTP_CODES": [],
        "RETRY_EXCEPTIONS": [
            kind for kind in default_settings.RETRY_EXCEPTIONS if "Timeout" not in str(kind)
        ],
        "DOWNLOADER_MIDDLEWARES": {RetryAfter: 560},
        # The spider sees every answer itself: a redirect or a refusal is a fact about a name.
        "REDIRECT_ENABLED": False,
        "METAREFRESH_ENABLED": False,
        "HTTPERROR_ALLOW_ALL": True,
    }


def main() -> None:
    order: Order = pickle.load(sys.stdin.buffer)
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    process = AsyncCrawlerProcess(_settings(order))
    process.crawl(SiteSpider, order=order, output=output)
    process.start(install_signal_handlers=False)


if __name__ == "__main__":
    main()
