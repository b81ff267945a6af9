"""robots.txt, as RFC 9309 has it."""

import ada_url
from protego import Protego

from lrn_core import limits
from lrn_robot.network.fetching import Fetcher, FetchError, Reply, patiently
from lrn_robot.network.policy import PRODUCT, is_passing


class Robots:
    def __init__(self, text: str) -> None:
        self._rules = Protego.parse(text)

    def allow(self, url: str) -> bool:
        return bool(self._rules.can_fetch(url, PRODUCT))

    @property
    def delay(self) -> float:
        return self._rules.crawl_delay(PRODUCT) or 0.0


def fetch_robots(url: str, fetcher: Fetcher) -> str:
    return rules_in(patiently(lambda: ask_for_robots(url, fetcher)))


def ask_for_robots(url: str, fetcher: Fetcher) -> Reply:
    return fetcher.get(ada_url.join_url(url, "/robots.txt"), limits.ROBOTS_BYTES, seconds=limits.PAGE_SECONDS)


def rules_in(reply: Reply) -> str:
    """A missing file allows everything; a failing one, nothing."""
    if is_passing(reply.status):
        raise FetchError(f"its robots.txt answers {reply.status}")
    return reply.body.decode("utf-8-sig", "replace")
