"""The spider of a check or a graph. It asks for each address just as a browser would spell it."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator
from typing import BinaryIO
from urllib.parse import urlsplit

import scrapy

from lrn_core import limits
from lrn_core.html.gist import Gist, read_gist
from lrn_core.html.links import Use
from lrn_core.media import HTML_TYPES, SVG
from lrn_robot.net import soft_errors
from lrn_robot.net.client import Reply
from lrn_robot.net.policy import origin_of
from lrn_robot.net.robotstxt import Robots
from lrn_robot.net.verdicts import GOOD, NOT_A_URL, Condition, Verdict, of_status
from lrn_robot.net.visiting import SAME_FOR_ANY_ADDRESS, made_up_address
from lrn_robot.site.documents import Document, Form, read_document
from lrn_robot.site.scope import steps
from lrn_robot.site.spider import Spider, run, why_endless, why_told_to_go
from lrn_robot.site.survey import Unread
from lrn_robot.site.territory import Answered, Territory

_FORMS = {
    "text/css": Form.STYLE,
    SVG: Form.DRAWING,
    **dict.fromkeys(HTML_TYPES, Form.PAGE),
}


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

    async def start(self) -> AsyncIterator[scrapy.Request]:
        """First learn what the site says about an address that it cannot have."""
        if self._robots[origin_of(self._made_up)].allow(self._made_up):
            yield self.request(self._made_up, self._begin, self._begin, _size_limit, self._order.page_seconds)
        else:
            for request in self._begin(None):
                yield request

    def _begin(self, answer: Reply | Unread | None) -> Iterator[scrapy.Request]:
        if isinstance(answer, Reply) and answer.status == 200:
            self._apology = read_gist(answer.body, answer.charset)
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
            yield self.request(
                url,
                self._answered,
                lambda unread: self.send(Answered(url, Verdict(Condition.UNKNOWN, unread.reason))),
                _size_limit,
                self._order.page_seconds,
            )

    def _give_up(self, url: str, reason: str, patience: int) -> None:
        """One odd link must not cost the findings about all the others."""
        self.send(Answered(url, Verdict(Condition.UNKNOWN, reason)))
        self._given_up[patience] += 1
        if self._given_up[patience] > patience:
            self.stop(reason)

    def _answered(self, reply: Reply) -> Iterator[scrapy.Request]:
        url, verdict = reply.url, of_status(reply.status)
        onward: set[tuple[str, int]] = set()
        if reply.is_redirect and (leads_to := reply.leads_to):
            self.send(Answered(url, GOOD, leads_to=leads_to, sets_cookie="Set-Cookie" in reply.headers))
            onward.add((leads_to.partition("#")[0], 0))
        elif reply.is_redirect:
            self.send(Answered(url, NOT_A_URL))
        elif reason := why_told_to_go(reply):
            self._give_up(url, reason, limits.RETRIES)
        elif verdict != GOOD:
            self.send(Answered(url, verdict))
        elif self._is_apology(reply, url):
            self.send(Answered(url, SAME_FOR_ANY_ADDRESS))
        else:
            document = self._read(reply, url)
            self.send(Answered(url, GOOD, document))
            onward.update(self._linked_from(document))
        onward = {(target, more) for target, more in onward if self._order.may_ask(target)}
        if self._order.scope.depth is None:
            onward = {(target, 0) for target, _ in onward}
        else:
            self._onward[url] = onward
        yield from self._visit([(target, self._depths[url] + more) for target, more in sorted(onward)])

    def _is_apology(self, reply: Reply, url: str) -> bool:
        if not self._apology or reply.media_type not in HTML_TYPES:
            return False
        if url in self._order.start or self._order.name_of(url) == self._order.name_of(self._order.root.url):
            return False  # some sites answer every unknown address with their start page
        return soft_errors.is_same_answer(
            url, read_gist(reply.body, reply.charset), self._made_up, self._apology
        )

    def _read(self, reply: Reply, url: str) -> Document:
        looks_like_a_page = not reply.media_type and reply.body.lstrip()[:1] == b"<"
        form = _FORMS.get(reply.media_type, Form.PAGE if looks_like_a_page else Form.FILE)
        name = self._order.name_of(url)
        document = read_document(name, url, form, reply.body, reply.charset, self._order.with_headings)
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


def _size_limit(media_type: str) -> int:
    """Of a file that can hold no links, only the status is wanted."""
    return limits.PAGE_BYTES if media_type in (*_FORMS, "") else 0


if __name__ == "__main__":
    run(WebletSpider)
