"""The spider of a check or a graph. It asks for each address just as a browser would spell it."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator
from typing import Any, BinaryIO, Self
from urllib.parse import urlsplit

import scrapy
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response
from twisted.python.failure import Failure

from lrn_core import limits
from lrn_core.html.gist import Gist, read_gist
from lrn_core.html.links import Use
from lrn_core.media import HTML_TYPES, SVG
from lrn_core.urls import join
from lrn_robot.net import disguises, policy
from lrn_robot.net.client import content_type
from lrn_robot.net.policy import origin_of
from lrn_robot.net.robotstxt import Robots
from lrn_robot.net.verdicts import GOOD, NOT_A_URL, Condition, Verdict, of_status
from lrn_robot.net.visiting import SAME_FOR_ANY_ADDRESS, made_up_address
from lrn_robot.traversal.spider import Spider, header, run, why_endless, why_failed, why_told_to_go
from lrn_robot.weblet.documents import Document, Form, read_document
from lrn_robot.weblet.scope import steps
from lrn_robot.weblet.territory import Answered, Territory

_FORMS = {
    "text/css": Form.STYLE,
    SVG: Form.DRAWING,
    **dict.fromkeys(HTML_TYPES, Form.PAGE),
}
_WORTH_THE_CONNECTION = 256 * 1024  # breaking a download off closes it


class WebletSpider(Spider):
    def __init__(self, order: Territory, output: BinaryIO) -> None:
        super().__init__(output)
        self._order = order
        self._robots = {origin: Robots(text) for origin, text in order.robots.items()}
        self._depths: dict[str, int] = {}
        self._onward: dict[str, set[tuple[str, int]]] = {}
        self._queries: Counter[str] = Counter()
        self._given_up: Counter[int] = Counter()
        self._made_up = made_up_address(order.root.url)
        self._apology: Gist | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._skip_large_file, signals.headers_received)
        return spider

    async def start(self) -> AsyncIterator[scrapy.Request]:
        """First learn what the site says about an address that it cannot have."""
        if self._robots[origin_of(self._made_up)].allow(self._made_up):
            yield scrapy.Request(self._made_up, self._begin, errback=self._begin)
        else:
            for request in self._begin(None):
                yield request

    def _begin(self, answer: Response | Failure | None) -> Iterator[scrapy.Request]:
        if isinstance(answer, Response) and answer.status == 200:
            self._apology = read_gist(answer.body, content_type(header(answer, "Content-Type"))[1])
        yield from self._visit([(url, 0) for url in (*self._order.known, *self._order.start)])

    def _visit(self, waiting: list[tuple[str, int]]) -> Iterator[scrapy.Request]:
        """Answers come in any order, so a shorter way to a page may turn up after it was read."""
        while waiting:
            url, depth = waiting.pop()
            if not self._order.scope.reaches(depth) or self._depths.get(url, depth + 1) <= depth:
                continue
            is_new = url not in self._depths
            self._depths[url] = depth
            if is_new:
                yield from self._request(url)
            else:
                waiting += [(onward, depth + more) for onward, more in self._onward.get(url, ())]

    def _request(self, url: str) -> Iterator[scrapy.Request]:
        self.stop_if_too_many(len(self._depths))
        address = url.partition("?")[0]
        self._queries[address] += 1
        if reason := why_endless(urlsplit(url).path):
            self._give_up(url, reason, limits.CRAWL_ODD_ADDRESSES)
        elif self._queries[address] > limits.CRAWL_QUERIES:
            reason = f"it was not asked for: its path has more than {limits.CRAWL_QUERIES:,} queries"
            self.send(Answered(url, Verdict(Condition.UNKNOWN, reason)))
        elif not self._robots[origin_of(url)].allow(url):
            self.send(Answered(url, Verdict(Condition.UNKNOWN, "robots.txt forbids it")))
        else:
            meta = {"download_timeout": self._order.page_seconds}
            yield scrapy.Request(
                url, self._answered, errback=self._failed, cb_kwargs={"url": url}, meta=meta, dont_filter=True
            )

    def _give_up(self, url: str, reason: str, patience: int) -> None:
        """One odd link must not cost the findings about all the others."""
        self.send(Answered(url, Verdict(Condition.UNKNOWN, reason)))
        self._given_up[patience] += 1
        if self._given_up[patience] > patience:
            self.stop(reason)

    def _skip_large_file(self, headers: Headers, body_length: object) -> None:
        media_type, _ = content_type((headers.get("Content-Type") or b"").decode(errors="replace"))
        is_small = isinstance(body_length, int) and 0 <= body_length <= _WORTH_THE_CONNECTION
        if media_type and media_type not in _FORMS and not is_small:
            raise StopDownload(fail=False)

    def _answered(self, response: Response, url: str) -> Iterator[scrapy.Request]:
        location, verdict = header(response, "Location"), of_status(response.status)
        onward: set[tuple[str, int]] = set()
        if response.status in policy.REDIRECTS and location and (leads_to := join(url, location)):
            self.send(Answered(url, GOOD, leads_to=leads_to, sets_cookie="Set-Cookie" in response.headers))
            onward.add((leads_to.partition("#")[0], 0))
        elif response.status in policy.REDIRECTS and location:
            self.send(Answered(url, NOT_A_URL))
        elif reason := why_told_to_go(response):
            self._give_up(url, reason, limits.RETRIES)
        elif verdict != GOOD:
            self.send(Answered(url, verdict))
        elif self._is_apology(response, url):
            self.send(Answered(url, SAME_FOR_ANY_ADDRESS))
        else:
            document = self._read(response, url)
            self.send(Answered(url, GOOD, document))
            onward.update(self._linked_from(document))
        onward = {(target, more) for target, more in onward if self._order.may_ask(target)}
        if self._order.scope.depth is None:
            onward = {(target, 0) for target, _ in onward}
        else:
            self._onward[url] = onward
        yield from self._visit([(target, self._depths[url] + more) for target, more in sorted(onward)])

    def _is_apology(self, response: Response, url: str) -> bool:
        media_type, charset = content_type(header(response, "Content-Type"))
        if not self._apology or media_type not in HTML_TYPES:
            return False
        if url in self._order.start or self._order.name_of(url) == self._order.name_of(self._order.root.url):
            return False  # some sites answer every unknown address with their start page
        return disguises.is_same_answer(url, read_gist(response.body, charset), self._made_up, self._apology)

    def _read(self, response: Response, url: str) -> Document:
        media_type, charset = content_type(header(response, "Content-Type"))
        looks_like_a_page = not media_type and response.body.lstrip()[:1] == b"<"
        form = _FORMS.get(media_type, Form.PAGE if looks_like_a_page else Form.FILE)
        name = self._order.name_of(url)
        document = read_document(name, url, form, response.body, charset, self._order.with_headings)
        is_wanted = url in self._order.start or self._order.scope.admits(name, form is Form.PAGE)
        # A style sheet elsewhere on the host is still part of the pages that load it.
        if not is_wanted or not (form is Form.STYLE or self._order.is_own(url)):
            document.links = []
        return document

    def _linked_from(self, document: Document) -> Iterator[tuple[str, int]]:
        scope = self._order.scope
        for link, url, _ in document.aims():
            if (
                url
                and link.use is not Use.MENTIONED
                and not scope.ignores(link.url, url, self._order.name_of(url))
            ):
                yield url, steps(link.use, link.tag)

    def _failed(self, failure: Failure) -> None:
        url = failure.request.cb_kwargs["url"]  # type: ignore[attr-defined]
        self.send(Answered(url, Verdict(Condition.UNKNOWN, why_failed(failure).reason)))


if __name__ == "__main__":
    run(WebletSpider)
