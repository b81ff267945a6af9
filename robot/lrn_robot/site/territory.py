"""What passes between a crawl of addresses and its spider."""

from typing import NamedTuple

from lrn_core.addresses.paths import with_index
from lrn_robot.net.policy import origin_of
from lrn_robot.net.verdicts import Verdict
from lrn_robot.site.documents import Document
from lrn_robot.site.root import Root
from lrn_robot.site.scope import Scope


class Territory(NamedTuple):
    """The order for a crawl."""

    root: Root
    start: frozenset[str]
    known: list[str]
    scope: Scope
    robots: dict[str, str]  # for each origin that may be asked
    with_headings: bool
    page_seconds: float

    def may_ask(self, url: str) -> bool:
        return origin_of(url) in self.robots

    def is_own(self, url: str) -> bool:
        """Whether its links are followed. The rest of the host is only asked whether it exists."""
        return self.root.path_of(url) is not None or url.startswith(tuple(self.scope.local_roots))

    def name_of(self, url: str) -> str:
        path = self.root.path_of(url)
        _, mark, query = url.partition("?")
        return url if path is None else with_index(path) + mark + query


class Answered(NamedTuple):
    url: str
    verdict: Verdict
    document: Document | None = None
    leads_to: str | None = None
    sets_cookie: bool = False
