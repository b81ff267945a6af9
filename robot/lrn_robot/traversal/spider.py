"""What every Scrapy spider here shares. Each runs in a child process: Twisted's reactor starts only once.

It reads an order from standard input and writes messages to standard output. It asks only origins that
the author named, so the outbound rule holds without looking at addresses.
"""

import asyncio
import pickle
import sys
import time
from typing import Any, BinaryIO

import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import CloseSpider, DownloadCancelledError, DownloadTimeoutError, IgnoreRequest
from scrapy.http import HtmlResponse, Response, XmlResponse
from scrapy.settings import default_settings
from twisted.python.failure import Failure

from lrn_core import limits
from lrn_core.addresses import is_page
from lrn_core.html.density import affordable_length
from lrn_robot.net import policy
from lrn_robot.net.decoding import GARBLED, is_garbled
from lrn_robot.traversal.child import Finished
from lrn_robot.traversal.site import TOO_LARGE, Unread


class RetryAfter:
    """Downloader middleware: a server that asks for a pause gets one, from every request."""

    def __init__(self) -> None:
        self._resume_at = 0.0

    async def process_request(self, request: scrapy.Request) -> None:
        while (seconds := self._resume_at - time.monotonic()) > 0:
            await asyncio.sleep(seconds)

    def process_response(self, request: scrapy.Request, response: Response) -> scrapy.Request | Response:
        attempt = request.meta.get("attempt", 0)
        seconds = policy.seconds_to_wait(response.status, header(response, "Retry-After"), attempt)
        if seconds is None:
            return response
        if response.status == 429 or header(response, "Retry-After"):
            self._resume_at = max(self._resume_at, time.monotonic() + seconds)
        return request.replace(meta={**request.meta, "attempt": attempt + 1})


class _GarbledError(Exception):
    pass


class WholeBodies:
    """Downloader middleware: Scrapy would unpack what there is, and the rest of the page would seem lost."""

    def process_response(self, request: scrapy.Request, response: Response) -> Response:
        is_complete = response.status == 200 and "download_stopped" not in response.flags
        encoding = header(response, "Content-Encoding")
        if is_complete and encoding and is_garbled(response.body, encoding, limits.PAGE_BYTES):
            raise _GarbledError
        return response


class _DenseError(Exception):
    pass


class AffordablePages:
    """Downloader middleware: a page of few bytes can still make more elements than memory holds."""

    def process_response(self, request: scrapy.Request, response: Response) -> Response:
        is_markup = isinstance(response, HtmlResponse | XmlResponse) or is_page(request.url)
        if is_markup and affordable_length(response.body) < len(response.body):
            raise _DenseError
        return response


class Spider(scrapy.Spider):
    name = policy.PRODUCT

    def __init__(self, output: BinaryIO) -> None:
        super().__init__()
        self._output = output
        self._stopped_because = ""

    def closed(self, reason: str) -> None:
        assert self.crawler.stats
        if reason != "finished" or self.crawler.stats.get_value("spider_exceptions/count"):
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


def why_told_to_go(response: Response) -> str:
    seconds = policy.seconds_asked(header(response, "Retry-After")) if response.status in (429, 503) else None
    is_too_long = seconds and seconds > limits.RETRY_AFTER_SECONDS
    return f"it asks robots to wait more than {limits.RETRY_AFTER_SECONDS} s" if is_too_long else ""


def why_failed(failure: Failure) -> Unread:
    if isinstance(failure.value, DownloadCancelledError | IgnoreRequest):
        return TOO_LARGE
    if isinstance(failure.value, _GarbledError):
        return Unread(GARBLED, is_transient=True)
    if isinstance(failure.value, _DenseError):
        return Unread(f"it is over the limit of {limits.FETCHED_ELEMENTS:,} elements", False, is_notable=True)
    if "certificate" in repr(failure.value).lower() and not isinstance(failure.value, DownloadTimeoutError):
        return Unread("the server's certificate could not be verified", is_transient=True)
    return Unread("the connection failed or timed out", is_transient=True)


def header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return value.decode(errors="replace") if value else None


def _settings(delay: float) -> dict[str, Any]:
    return {
        "USER_AGENT": policy.USER_AGENT,
        "DEFAULT_REQUEST_HEADERS": {"Accept": policy.ACCEPT},
        "LOG_ENABLED": False,
        "EXTENSIONS_BASE": {},  # two of them open ports, and none is needed
        "COOKIES_ENABLED": False,
        "DOWNLOAD_HANDLERS": dict.fromkeys(["data", "file", "ftp", "s3"]),
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "DOWNLOAD_MAXSIZE": limits.PAGE_BYTES,
        "DOWNLOAD_TIMEOUT": limits.DOWNLOAD_SECONDS,
        "DOWNLOAD_DELAY": delay,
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
        "DOWNLOADER_MIDDLEWARES": {RetryAfter: 560, AffordablePages: 585, WholeBodies: 595},  # 590 unpacks
        # The spider sees every answer itself: a redirect or a refusal is a fact about a name.
        "REDIRECT_ENABLED": False,
        "METAREFRESH_ENABLED": False,
        "HTTPERROR_ALLOW_ALL": True,
    }


def run(spider: type[Spider]) -> None:
    order, delay = pickle.load(sys.stdin.buffer)
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    process = AsyncCrawlerProcess(_settings(delay))
    process.crawl(spider, order=order, output=output)
    process.start(install_signal_handlers=False)
