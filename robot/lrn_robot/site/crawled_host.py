"""A server, as one crawl found it."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from lrn_core import limits
from lrn_core.errors import LrnError
from lrn_robot.net.client import Client
from lrn_robot.net.policy import origin_of
from lrn_robot.net.robotstxt import Gate, Robots
from lrn_robot.net.verdicts import GOOD, Condition, FetchError, Verdict
from lrn_robot.site.child import rules_for_crawling, run_spider
from lrn_robot.site.documents import Document, Form
from lrn_robot.site.interface import Arrival
from lrn_robot.site.root import Root
from lrn_robot.site.scope import Scope
from lrn_robot.site.territory import Answered, Territory
from lrn_robot.support.findings import Finding, Progress

_ENDLESS = Verdict(Condition.UNUSABLE, "its redirects never end")
_NEEDS_COOKIES = Verdict(Condition.UNKNOWN, "its redirects wait for a cookie, and a crawl keeps none")
_NOT_ASKED = Verdict(Condition.UNKNOWN, "it was not asked for")


class CrawledHost:
    def __init__(
        self,
        root: Root,
        start: list[str],
        known: list[str],
        scope: Scope,
        with_headings: bool,
        progress: Progress,
    ) -> None:
        """At least the first of `start` must answer. The `known` are asked for too, linked or not."""
        self.root = root
        self.findings: list[Finding] = []
        self._answers: dict[str, Answered] = {}
        self._documents: dict[str, Document] = {}
        robots = _rules(root.url, scope)
        self._order = Territory(
            root, frozenset(start), known, scope, robots, with_headings, limits.PAGE_SECONDS
        )
        delay = max(Robots(text).delay for text in robots.values())
        fix = "Try again later, or keep that part out with --exclude."
        for done, answer in enumerate(
            run_spider("lrn_robot.site.weblet_spider", self._order, root.url, delay, fix)
        ):
            progress("Crawling", done, None)
            assert isinstance(answer, Answered)
            self._answers[answer.url] = answer
        # In this order, `dir/` speaks for `dir/index.html` whichever came first.
        for _, answer in sorted(self._answers.items()):
            if answer.document:
                self._documents.setdefault(answer.document.name, answer.document)
        if (first := self.find(start[0])).verdict != GOOD or first.is_outside:
            reason = first.verdict.reason or f"it redirects to {first.name}"
            raise LrnError(f"cannot crawl {start[0]}: {reason}", "Check the address and its server.")

    def names(self) -> list[str]:
        return [name for name, document in self._documents.items() if self._order.is_own(document.url)]

    def documents(self) -> Iterator[Document]:
        for document in self._documents.values():
            if document.form is Form.STYLE or (
                document.form is not Form.FILE and self._order.is_own(document.url)
            ):
                yield document

    def document(self, name: str) -> Document | None:
        return self._documents.get(name)

    def find(self, url: str) -> Arrival:
        first, fragment, verdict = url, None, _ENDLESS
        for _ in range(limits.REDIRECTS + 1):
            if not self._order.may_ask(url):
                return Arrival(url, is_outside=True, fragment=fragment)
            answer = self._answers.get(url) or Answered(url, _NOT_ASKED)
            if answer.leads_to is None:
                return Arrival(self._order.name_of(url), answer.verdict, fragment=fragment)
            verdict = _NEEDS_COOKIES if answer.sets_cookie else verdict
            url, mark, onward_fragment = answer.leads_to.partition("#")
            fragment = onward_fragment if mark else fragment
        return Arrival(self._order.name_of(first), verdict)


def settled_address(url: str) -> str:
    """Where an address that the author typed leads: it may lack a slash, or the `s` of `https`."""
    try:
        with Client(trusted=[url]) as client:
            final, _, _ = client.look(url, lambda media_type: 0, admit=Gate(client).admit).url.partition("#")
    except FetchError as error:
        raise LrnError(f"cannot crawl {url}: {error}", "Check the address and its server.") from None
    if urlsplit(final).hostname != urlsplit(url).hostname:
        raise LrnError(
            f"{url} redirects to {final}, on another host", "Give that address, if it is the site."
        )
    return final


def _rules(root: str, scope: Scope) -> dict[str, str]:
    rules = {origin_of(root): rules_for_crawling(root)}
    for host in scope.local:
        failures = []
        origins = {origin_of(url) for url in Scope(local=(host,)).local_roots}
        for origin in sorted(origins - rules.keys()):
            try:
                rules[origin] = rules_for_crawling(f"{origin}/")
            except LrnError as error:
                failures.append(error)
        if len(failures) == len(origins):  # a bare host need not speak both http and https
            raise failures[0]
    return rules
