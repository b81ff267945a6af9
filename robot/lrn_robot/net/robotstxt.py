"""robots.txt, as RFC 9309 has it."""

import ada_url
from protego import Protego

from lrn_core import limits
from lrn_robot.net.client import Client, FetchError, Reply, with_retries
from lrn_robot.net.policy import PRODUCT, is_transient


class Robots:
    def __init__(self, text: str) -> None:
        self._rules = Protego.parse(text)

    def allow(self, url: str) -> bool:
        return bool(self._rules.can_fetch(url, PRODUCT))

    @property
    def delay(self) -> float:
        return self._rules.crawl_delay(PRODUCT) or 0.0


def fetch_robots(url: str, client: Client) -> str:
    return rules_in(with_retries(lambda: ask_for_robots(url, client)))


def ask_for_robots(url: str, client: Client) -> Reply:
    return client.get(ada_url.join_url(url, "/robots.txt"), limits.ROBOTS_BYTES, seconds=limits.PAGE_SECONDS)


def rules_in(reply: Reply) -> str:
    """A missing file allows everything; a failing one, nothing."""
    if is_transient(reply.status):
        raise FetchError(f"its robots.txt answers {reply.status}")
    return reply.body.decode("utf-8-sig", "replace")
