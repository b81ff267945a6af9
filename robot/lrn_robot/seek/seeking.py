"""Whether locked links still lead to their content, and if not, where on that site it is now."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import quote, unquote

from lrn_core import limits
from lrn_core.addresses.paths import TEXT_DIRECTIVE, is_web_url, without_fragment
from lrn_core.addresses.urls import join
from lrn_core.html.section import Role
from lrn_robot.match.matcher import match
from lrn_robot.match.nodes import NewNode, OldNode
from lrn_robot.match.old_site import OldSite
from lrn_robot.match.pairing import Match
from lrn_robot.match.words import letters_in
from lrn_robot.net.client import Client, Reply
from lrn_robot.net.robotstxt import Gate
from lrn_robot.net.soft_errors import is_home
from lrn_robot.net.verdicts import GOOD, Condition, Verdict
from lrn_robot.net.visits import SANITISED, Observation, Visit
from lrn_robot.seek.leads import Leads
from lrn_robot.seek.locks import Lock, PagePrint
from lrn_robot.seek.remote_site import Landing, RemoteSite, node_reached

_SPENT = Observation(Verdict(Condition.UNKNOWN, "the search has used up its requests"))
_FIRST_BATCH = 3
_NOTICE_LINKS = 3  # a section with more does not just say where its text went
_MOST_DOUBT = 1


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


class _Sighting(NamedTuple):
    old: OldNode
    there: NewNode | None  # what the link shows now
    found: Match | None
    likely: NewNode | None


class Seeker:
    """Follows the locked links into one host. Tell it the answer to each with `saw`, then call `run`."""

    def __init__(self, client: Client, locks: Mapping[str, Lock]) -> None:
        self._locks = locks
        self._urls = set(map(without_fragment, locks))
        self._gate = Gate(client)
        self._visit = Visit(client, self._gate)
        self._site = RemoteSite(next(iter(locks)), self._look)
        self._landings: dict[str, Landing] = {}
        self._requests_left = len(locks) + limits.SEARCH_REQUESTS_PER_LINK  # until a search, only for stubs
        self._deadline = float("inf")

    def saw(self, url: str, observation: Observation) -> None:
        if url in self._urls:
            self._landings[url] = self._site.visit(url, observation)

    def run(self) -> dict[str, Whereabouts]:
        """Returns the whereabouts of all content that is not in its place. Only for that does it search."""
        links = [link for link in self._locks if self._can_be_judged(link)]
        sightings = self._sight(links)
        astray = [link for link in links if not self._is_in_place(link, sightings[link])]
        if self._still_sought(astray, sightings):
            sightings = self._search(links, astray, sightings)
        found = {link: self._whereabouts(link, sightings[link], link in astray) for link in links}
        return {link: whereabouts for link, whereabouts in found.items() if whereabouts}

    def _landing(self, link: str) -> Landing:
        return self._landings[without_fragment(link)]

    def _can_be_judged(self, link: str) -> bool:
        """Says whether the site gave a page, or says that there is none. An outage moves nothing."""
        landing = self._landings.get(without_fragment(link))
        return landing is not None and (
            landing.page is not None or landing.verdict.condition is Condition.ABSENT
        )

    def _sight(self, links: list[str]) -> dict[str, _Sighting]:
        contents, sightings = self._site.contents(), {}
        for group in _by_print(links, self._locks):
            matching = match(self._as_old([self._locks[link] for link in group]), contents)
            for link in group:
                content = self._locks[link].content
                old, likely = matching.remembered(content), matching.likely(content)
                assert old
                there = node_reached(contents, self._landing(link), link.partition("#")[2])
                best = likely.places[0] if likely.is_plausible else None
                sightings[link] = _Sighting(old, there, matching.of(content), best)
        return sightings

    def _as_old(self, locks: list[Lock]) -> OldSite:
        old = OldSite.empty()
        old.in_use.update(lock.content for lock in locks)
        for page in dict.fromkeys(lock.page for lock in locks):
            path = self._site.name_of(page.url)
            for id_, (fingerprint, ids) in page.parts.items():
                old.fingerprints.append(fingerprint)
                old.paths[id_], old.anchors[id_] = path, list(ids)
        return old

    def _is_in_place(self, link: str, sighting: _Sighting) -> bool:
        old, there, found, _ = sighting
        if there is None:
            return False
        if found and found.new in (there, there.parent if there.role == Role.SPOT else there):
            return True
        is_same_page = there.path == self._site.name_of(self._locks[link].page.url)
        if found and not found.doubt:
            return is_same_page and "#" not in link and found.new.root is there
        # Neither has a text to go by: a line of code has none of its own, and a front page's is news.
        return is_same_page and (
            old.is_minor or old.role == Role.SPOT or (is_home(link) and _is_titled_alike(old, there))
        )

    def _still_sought(self, astray: list[str], sightings: dict[str, _Sighting]) -> list[str]:
        return [link for link in astray if not _is_sure(sightings[link].found)]

    def _search(
        self, links: list[str], astray: list[str], sightings: dict[str, _Sighting]
    ) -> dict[str, _Sighting]:
        """Fetches the likeliest pages, more in each round, until all is found or the budget is spent."""
        sought = self._still_sought(astray, sightings)
        self._requests_left = min(limits.SEARCH_REQUESTS, limits.SEARCH_REQUESTS_PER_LINK * len(sought))
        self._deadline = time.monotonic() + limits.SEARCH_SECONDS
        leads = Leads(self._site, self._download)
        landed = [page.url for link in sought if (page := self._landing(link).page)]
        leads.start_from(sought + landed, self._gate.sitemaps_of(self._site.root.url))
        urls = [url for link in sought for url in (*leads.told(link), *self._pointed_at(sightings[link]))]
        size = _FIRST_BATCH
        while sought and not self._is_spent():
            olds = [sightings[link].old for link in sought]
            size = max(size, len({old.path for old in olds}) // 2)
            urls = [url for url in urls if not self._site.has_asked(url)]
            if not (urls := urls or _mixed(leads.likely(olds), leads.nearby(olds), size)):
                break
            for url in urls:
                self._site.visit(url)
            sightings = self._sight(links)
            sought, size = self._still_sought(astray, sightings), size + size // 2 + 1
        return sightings

    def _pointed_at(self, sighting: _Sighting) -> Iterator[str]:
        """Yields what a notice in the content's place links to, which may be on another host."""
        section = sighting.there.section if sighting.there else None
        page = self._site.page(sighting.there.path) if sighting.there else None
        if section and page and len(section.mentions) <= _NOTICE_LINKS:
            urls = (join(page.base_url, mention.href) or "" for mention in section.mentions)
            yield from (without_fragment(url) for url in urls if is_web_url(url))

    def _whereabouts(self, link: str, sighting: _Sighting, was_astray: bool) -> Whereabouts | None:
        old, there, found, likely = sighting
        heading = old.heading or old.root.heading
        if there and (not was_astray or self._is_in_place(link, sighting)):
            is_news = self._landing(link).has_moved and there.path != self._site.name_of(
                self._locks[link].page.url
            )
            return (
                Whereabouts(Fate.REDIRECTED, heading, self._url_of(there, link), _is_sure(found))
                if is_news
                else None
            )
        if found:
            return Whereabouts(Fate.MOVED, heading, self._url_of(found.new, link), _is_sure(found))
        fate = Fate.REWRITTEN if there and _is_titled_alike(old, there) else Fate.MISSING
        return Whereabouts(
            fate, heading, self._url_of(likely, link) if likely and likely is not there else ""
        )

    def _url_of(self, node: NewNode, link: str) -> str:
        """Returns the address of a node, by the link's own id if it has that still."""
        page, own = self._site.page(node.path), unquote(link.partition("#")[2])
        assert page
        fragment = own if own in node.ids else node.location.fragment
        if (
            not own.startswith(SANITISED)
            and SANITISED + own in self._locks[link].page.parts[self._locks[link].content].ids
        ):
            fragment = fragment.removeprefix(SANITISED)
        if TEXT_DIRECTIVE not in fragment:
            fragment = quote(fragment, safe="!$&*+,;=@~/:?")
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


def _by_print(links: list[str], locks: Mapping[str, Lock]) -> list[list[str]]:
    """Returns the links in groups that each have one print of a page, since two would be rivals."""
    prints: dict[str, list[PagePrint]] = defaultdict(list)
    groups = defaultdict(list)
    for link in links:
        page = locks[link].page
        if page not in prints[page.url]:
            prints[page.url].append(page)
        groups[prints[page.url].index(page)].append(link)
    return list(groups.values())


def _mixed(likely: list[str], nearby: list[str], size: int) -> list[str]:
    """Returns the next pages to fetch. Some are only near, since those bring new leads."""
    return list(dict.fromkeys([*likely[: size - size // 3], *nearby[:size]]))[:size]


def _is_sure(found: Match | None) -> bool:
    return found is not None and found.doubt < _MOST_DOUBT


def _is_titled_alike(old: OldNode, new: NewNode) -> bool:
    return letters_in(old.heading) == letters_in(new.heading)
