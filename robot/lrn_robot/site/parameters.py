"""Finding the parameters that tell a site's pages apart, which are what `queries` should list."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit

from lrn_core import limits
from lrn_core.addresses.paths import without_query
from lrn_core.addresses.queries import parameters_in, quote_query
from lrn_core.html.links import ANCHORS
from lrn_core.html.page import read_page
from lrn_core.media import HTML_TYPES
from lrn_robot.net.client import Client
from lrn_robot.net.robotstxt import Robots
from lrn_robot.net.verdicts import FetchError
from lrn_robot.site.crawl import CrawlPlan
from lrn_robot.site.model import Site

#: Returns the title of the page at a URL, or None if there is no page at exactly that address.
TitleOf = Callable[[str], str | None]


def telling_parameters(urls: Iterable[str], title_of: TitleOf) -> dict[str, str]:
    """Returns the keys of the parameters that give a page another title, each with a URL that shows it."""
    having: dict[str, list[str]] = defaultdict(list)
    for url in sorted(set(urls), key=lambda url: (url.count("&"), url)):
        for key, _ in parameters_in(urlsplit(url).query):
            having[key].append(url)
    commonest = sorted(having, key=lambda key: (-len(having[key]), key))[: limits.CRAWL_PARAMETERS_TRIED]
    title_of = cache(title_of)

    def tells(key: str, url: str) -> bool:
        others = tuple(one for one in parameters_in(urlsplit(url).query) if one[0] != key)
        return title_of(url) not in (None, title_of(without_query(url) + quote_query(others)))

    return {key: having[key][0] for key in sorted(commonest) if tells(key, having[key][0])}


def parameters_of_site(site: Site, plan: CrawlPlan) -> dict[str, str]:
    """Returns the telling parameters in a crawled site's links. It asks for two addresses a key at most."""
    robots = Robots(plan.robots[plan.root.origin])
    linked = (url for page in site.pages() for link, url, _ in page.resolved_links() if link.tag in ANCHORS)
    urls = [url for url in linked if url and "?" in url and plan.may_ask(url)]
    with Client(trusted=[plan.root.url]) as client:

        def title_of(url: str) -> str | None:
            if "?" not in url:
                page = site.page(site.find(url).file or "")
                return page.title if page else None
            if robots.allow(url):
                time.sleep(min(robots.delay, limits.RETRY_AFTER_SECONDS))
                with suppress(FetchError):
                    reply = client.ask_once(url, _pages_only, {}, limits.PAGE_SECONDS)
                    return (
                        read_page(reply.body, reply.charset).title
                        if reply.status == 200 and reply.body
                        else None
                    )
            return None

        return telling_parameters(urls, title_of)


def _pages_only(media_type: str) -> int:
    return limits.PAGE_BYTES if media_type in HTML_TYPES else 0
