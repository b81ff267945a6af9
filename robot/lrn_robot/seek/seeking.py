"""Whether locked links still lead to their content and, if not, the search for it on their site."""

import math
import time
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import unquote

from lrn_core import limits
from lrn_core.addresses.paths import TEXT_DIRECTIVE, is_web_url, quote_fragment, without_fragment
from lrn_core.addresses.urls import join
from lrn_core.html.page import SANITISED
from lrn_robot.match.nodes import NewNode
from lrn_robot.net.client import Client, Reply
from lrn_robot.net.robotstxt import Gate
from lrn_robot.net.verdicts import GOOD, Condition, Verdict
from lrn_robot.net.visits import Observation, Visit
from lrn_robot.seek.leads import Leads
from lrn_robot.seek.locks import Locks
from lrn_robot.seek.remote_site import Landing, RemoteSite
from lrn_robot.seek.sighting import Sighting, sight

_SPENT = Observation(Verdict(Condition.UNKNOWN, "the search has used up its requests"))
_FIRST_BATCH = 3
_NOTICE_LINKS = 3  # a section with more does not just say where its text went


class Fate(Enum):
    """What became of the content of a link that no longer leads straight to it."""

    REDIRECTED = auto()  # the link still gets there
    MOVED = auto()
    REWRITTEN = auto()  # the heading is still there, over another text
    MISSING = auto()


class Whereabouts(NamedTuple):
    fate: Fate
    heading: str  # that the content had
    url: str = ""  # where it is, or may be
    is_sure: bool = False


class Seeker:
    """Follows the locked links into one host. Tell it the answer to each with `saw`, then call `run`."""

    def __init__(self, client: Client, locks: Locks) -> None:
        self._locks = locks
        self._urls = set(map(without_fragment, locks))
        self._gate = Gate(client)
        self._visit = Visit(client, self._gate)
        self._site = RemoteSite(next(iter(locks)), self._look)
        self._requests_left = limits.STUBS_OF_OTHER_SITE * len(locks)  # until a search, for redirect stubs
        self._deadline = math.inf

    def saw(self, url: str, observation: Observation) -> None:
        if url in self._urls:
            self._site.visit(url, observation)

    def run(self) -> dict[str, Whereabouts]:
        """Returns the whereabouts of all content that is not in its place. Only for that does it search."""
        # An outage moves nothing, so the site must have given a page, or said that there is none.
        locks = {
            link: lock
            for link, lock in self._locks.items()
            if self._landing(link).page or self._landing(link).verdict.condition is Condition.ABSENT
        }
        sightings = sight(self._site, locks)
        if _unsettled(sightings):
            sightings = self._search(locks, sightings)
        found = {link: self._whereabouts(link, sighting) for link, sighting in sightings.items()}
        return {link: whereabouts for link, whereabouts in found.items() if whereabouts}

    def _landing(self, link: str) -> Landing:
        return self._site.visit(without_fragment(link))

    def _search(self, locks: Locks, sightings: dict[str, Sighting]) -> dict[str, Sighting]:
        """Fetches the likeliest pages, more in each round, until all is found or the budget is spent."""
        astray = sought = _unsettled(sightings)
        self._requests_left = min(limits.SEARCH_REQUESTS, limits.SEARCH_REQUESTS_PER_LINK * len(sought))
        self._deadline = time.monotonic() + limits.SEARCH_SECONDS
        leads = Leads(self._site, self._download)
        landed = [page.url for link in sought if (page := self._landing(link).page)]
        leads.start_from([*sought, *landed], self._gate.sitemaps_of(self._site.root.url))
        urls = [url for link, one in sought.items() for url in (*leads.told(link), *self._pointed_at(one))]
        size = max(_FIRST_BATCH, len({one.old.path for one in sought.values()}) // 2)
        while sought and not self._is_spent():
            olds = [one.old for one in sought.values()]
            urls = [url for url in urls if not self._site.has_asked(url)]
            if not (urls := urls or _mixed(leads.likely(olds), leads.nearby(olds), size)):
                break
            for url in urls:
                self._site.visit(url)
            sightings = sight(self._site, locks)
            sought = _unsettled({link: sightings[link] for link in astray})
            size += size // 2 + 1
        return sightings

    def _pointed_at(self, sighting: Sighting) -> Iterator[str]:
        """Yields what a notice in the content's place links to, which may be on another host."""
        there = sighting.there
        page = self._site.page(there.path) if there else None
        if there and there.section and page and len(there.section.mentions) <= _NOTICE_LINKS:
            urls = (join(page.base_url, mention.href) or "" for mention in there.section.mentions)
            yield from (without_fragment(url) for url in urls if is_web_url(url))

    def _whereabouts(self, link: str, sighting: Sighting) -> Whereabouts | None:
        old, there, is_in_place, found, is_sure, likely = sighting
        heading = old.heading or old.root.heading
        if there and is_in_place:
            is_news = self._landing(link).has_moved and there.path != old.path
            return (
                Whereabouts(Fate.REDIRECTED, heading, self._url_of(there, link), is_sure) if is_news else None
            )
        if found:
            # A link such as latest/ is meant to show each new version, so the old one is only an offer.
            is_sure &= not (
                there
                and sighting.has_kept_heading
                and there.path not in (old.path, self._site.name_of(without_fragment(link)))
            )
            return Whereabouts(Fate.MOVED, heading, self._url_of(found, link), is_sure)
        fate = Fate.REWRITTEN if sighting.has_kept_heading else Fate.MISSING
        return Whereabouts(
            fate, heading, self._url_of(likely, link) if likely and likely is not there else ""
        )

    def _url_of(self, node: NewNode, link: str) -> str:
        """Returns the address of a node, by the link's own id if it has that still."""
        page, own = self._site.page(node.path), unquote(link.partition("#")[2])
        assert page
        fragment = own if own in node.ids else node.location.fragment
        if not own.startswith(SANITISED):
            fragment = fragment.removeprefix(SANITISED)
        if TEXT_DIRECTIVE not in fragment:
            fragment = quote_fragment(fragment)
        return f"{page.url}#{fragment}" if fragment else page.url

    def _is_spent(self) -> bool:
        return self._requests_left <= 0 or time.monotonic() > self._deadline

    def _look(self, url: str, is_list: bool = False) -> Observation:
        if self._is_spent():
            return _SPENT
        self._requests_left -= 1
        return self._visit.look(url, lambda _: limits.PAGE_BYTES) if is_list else self._visit.look(url)

    def _download(self, url: str) -> Reply | None:
        verdict, reply, _, _ = self._look(url, is_list=True)
        return reply if verdict == GOOD and reply and reply.is_whole else None


def _unsettled(sightings: Mapping[str, Sighting]) -> dict[str, Sighting]:
    return {link: sighting for link, sighting in sightings.items() if not sighting.is_settled}


def _mixed(likely: list[str], nearby: list[str], size: int) -> list[str]:
    """Returns the next pages to fetch. Some are only near, since those bring new leads."""
    return list(dict.fromkeys([*likely[: size - size // 3], *nearby[:size]]))[:size]
