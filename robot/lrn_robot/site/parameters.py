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
from lrn_core.html.page import Detail, Page, read_page
from lrn_core.media import HTML_TYPES
from lrn_robot.net.client import Client
from lrn_robot.net.robotstxt import Robots
from lrn_robot.net.verdicts import FetchError
from lrn_robot.site.crawl import CrawlPlan
from lrn_robot.site.model import Site

#: Returns the subject of the page at a URL, or None if there is no page at exactly that address.
SubjectAt = Callable[[str], str | None]


def subject_of(page: Page) -> str:
    """Returns a page's title and its own heading, since some sites give every page one title."""
    return f"{page.title}\n{page.sections[0].heading if page.sections else ''}"


def telling_parameters(urls: Iterable[str], subject_at: SubjectAt) -> dict[str, str]:
    """Returns the keys of the parameters that give a page another subject, each with a URL that shows it."""
    having: dict[str, list[str]] = defaultdict(list)
    for url in sorted(set(urls), key=lambda url: (url.count("&"), url)):
        for key, _ in parameters_in(urlsplit(url).query):
            having[key].append(url)
    commonest = sorted(having, key=lambda key: (-len(having[key]), key))[: limits.CRAWL_PARAMETERS_TRIED]
    subject_at = cache(subject_at)

    def tells(key: str, url: str) -> bool:
        others = tuple(one for one in parameters_in(urlsplit(url).query) if one[0] != key)
        return subject_at(url) not in (None, subject_at(without_query(url) + quote_query(others)))

    return {key: having[key][0] for key in sorted(commonest) if tells(key, having[key][0])}


def parameters_of_site(site: Site, plan: CrawlPlan) -> dict[str, str]:
    """Returns the telling parameters in a crawled site's links. It asks for two addresses a key at most."""
    robots = Robots(plan.robots[plan.root.origin])
    linked = (url for page in site.pages() for link, url, _ in page.resolved_links() if link.tag in ANCHORS)
    urls = [url for url in linked if url and "?" in url and plan.may_ask(url)]
    with Client(trusted=[plan.root.url]) as client:

        def subject_at(url: str) -> str | None:
            if "?" not in url:
                page = site.page(site.find(url).file or "")
                return subject_of(page) if page else None
            if robots.allow(url):
                time.sleep(min(robots.delay, limits.RETRY_AFTER_SECONDS))
                with suppress(FetchError):
                    reply = client.ask_once(url, _pages_only, {}, limits.PAGE_SECONDS)
                    if reply.status == 200 and reply.body:
                        return subject_of(read_page(reply.body, reply.charset, Detail.OUTLINE))
            return None

        return telling_parameters(urls, subject_at)


def _pages_only(media_type: str) -> int:
    return limits.PAGE_BYTES if media_type in HTML_TYPES else 0
