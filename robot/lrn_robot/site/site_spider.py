"""The spider of a build. It goes by paths, since names do: it drops queries, and stays below the base."""

from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import BinaryIO

import scrapy

from lrn_core import limits
from lrn_core.addresses.paths import is_page, with_index, without_index
from lrn_core.addresses.urls import join
from lrn_core.errors import LrnError
from lrn_core.html.links import read_style
from lrn_core.html.page import read_page
from lrn_core.media import HTML_TYPES
from lrn_core.visibility.patterns import Exclusions, Patterns, is_plain
from lrn_robot.net import policy
from lrn_robot.net.client import Reply
from lrn_robot.net.robotstxt import Robots
from lrn_robot.site.messages import Failed, Fetched, Linked, Message, Order, Redirected
from lrn_robot.site.root import Root
from lrn_robot.site.spider import Spider, run, why_endless, why_told_to_go
from lrn_robot.site.survey import EMPTY, Unread


class SiteSpider(Spider):
    def __init__(self, order: Order, output: BinaryIO) -> None:
        super().__init__(output)
        self._order = order
        self._root = Root(order.root)
        self._robots = Robots(order.robots)
        self._excluded = Exclusions(order.exclude)
        self._unnamed = Patterns(order.unnamed)
        self._seen: set[str] = set()
        self._linked: set[str] = set()
        self._naming: set[str] = set()

    async def start(self) -> AsyncIterator[scrapy.Request]:
        for path in (*self._order.start, *self._order.known):
            for request in self._visit(path):
                yield request

    def closed(self, reason: str) -> None:
        self.send(Linked(self._linked, self._naming))
        super().closed(reason)

    def _visit(self, written: str) -> Iterator[scrapy.Request]:
        path = with_index(written)
        if path in self._seen or not is_plain(path) or path in self._excluded:
            return
        self._seen.add(path)
        self.stop_if_too_many(len(self._seen))
        if reason := why_endless(path):
            self.stop(reason)
        yield from self._request(path, path)

    def _request(self, path: str, address: str, first: Message | None = None) -> Iterator[scrapy.Request]:
        url = self._root.url_of(address)
        if self._robots.allow(url):
            yield self.request(
                url,
                partial(self._answered, path, address, first),
                lambda unread: self.send(Failed(path, unread)),
                lambda media_type: limits.PAGE_BYTES,
                self._order.page_seconds if is_page(path) else limits.DOWNLOAD_SECONDS,
            )
        elif address != without_index(path):  # a rule against `index.html` says nothing about its folder
            yield from self._request(path, without_index(path))
        else:
            self.send(Failed(path, Unread("robots.txt forbids it", is_transient=False)))

    def _answered(
        self, path: str, address: str, first: Message | None, reply: Reply
    ) -> Iterator[scrapy.Request]:
        if reply.status == 200:
            # A server may send `dir/index.html` on to `dir/`; both then work.
            only_bare = address != path and not isinstance(first, Redirected)
            yield from self._keep(reply, path, only_bare)
            return
        if reason := why_told_to_go(reply):
            self.stop(reason)
        message = self._verdict(reply, path)
        if address != without_index(path) and not policy.is_transient(reply.status):
            yield from self._request(path, without_index(path), first=message)
        elif message := message or self._unless_to_itself(first):
            self.send(message)
            if isinstance(message, Redirected) and (onward := self._root.path_of(message.url)) is not None:
                self._naming.add(onward)
                yield from self._visit(onward)

    def _verdict(self, reply: Reply, path: str) -> Message | None:
        if reply.status in policy.ABSENT:
            return None
        if reply.is_redirect and (url := reply.leads_to):
            return Redirected(path, url, reply.status in policy.PERMANENT_REDIRECTS)
        return Failed(path, Unread(f"the server answered {reply.status}", policy.is_transient(reply.status)))

    def _unless_to_itself(self, first: Message | None) -> Message | None:
        """What `dir/index.html` answered, given that `dir/` does not exist."""
        if isinstance(first, Redirected) and self._root.path_of(first.url) == without_index(first.path):
            return None
        return first

    def _keep(self, reply: Reply, path: str, only_bare: bool) -> Iterator[scrapy.Request]:
        is_html = reply.media_type in HTML_TYPES or is_page(path)
        if is_html and not reply.body.strip():
            self.send(Failed(path, EMPTY))
            return
        self._store(path, reply.body)
        page = read_page(reply.body, reply.charset) if is_html else None
        self.send(Fetched(path, page, only_bare))
        if page and not page.exported_by:
            for linked, earns_name in self._root.paths_linked(path, page, self._order.with_assets):
                if path not in self._unnamed and with_index(linked) != path:
                    self._linked.add(with_index(linked))
                    self._naming.update([linked] if earns_name or page.redirect else [])
                yield from self._visit(linked)
        elif self._order.with_assets and reply.media_type == "text/css":
            yield from self._visit_assets_of_style(reply)

    def _store(self, path: str, body: bytes) -> None:
        try:
            self._order.stored(path).write_bytes(body)
        except OSError as error:
            cause = f"cannot keep {path} in the temporary folder {self._order.spool.parent}: {error.strerror}"
            raise LrnError(cause, "Make room there, or name another folder in TMPDIR.") from None

    def _visit_assets_of_style(self, reply: Reply) -> Iterator[scrapy.Request]:
        for link in read_style(reply.body, reply.charset):
            if (url := join(reply.url, link.url)) and (path := self._root.path_of(url)):
                yield from self._visit(path)


if __name__ == "__main__":
    run(SiteSpider)
