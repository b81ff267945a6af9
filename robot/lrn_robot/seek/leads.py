"""Which pages of another site to fetch next, in a search for content that has left its place."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from lrn_core import limits
from lrn_core.addresses.paths import (
    STATIC_FULL_TABLE,
    Location,
    folders_of,
    is_web_url,
    without_fragment,
    without_index,
)
from lrn_core.addresses.urls import join
from lrn_core.html.links import Use
from lrn_core.html.page import Page
from lrn_core.html.xml import read_sitemap
from lrn_core.inventory import load_inventory
from lrn_robot.match.guessing import Place, guess, may_be_page
from lrn_robot.match.nodes import OldNode
from lrn_robot.net.client import Reply
from lrn_robot.net.decoding import unpacked
from lrn_robot.net.policy import origin_of
from lrn_robot.net.verdicts import FetchError
from lrn_robot.publish.remote import frags_text, parse_frags
from lrn_robot.seek.remote_site import RemoteSite

_FOLDERS_TRIED = 4  # for a list of the site's pages, as in /projects/name/en/stable/
_SITEMAPS_READ = 4
_NAMES_OF_ONE = 12  # of a sought section and its parts


class Leads:
    """The addresses that the site is known to have, with what its lists and links call them."""

    def __init__(self, site: RemoteSite, download: Callable[[str], Reply | None]) -> None:
        self._site, self._download = site, download
        self._origins = {site.root.origin}
        self._urls: dict[str, str] = {}  # by the page's name
        self._places: dict[tuple[str, str, str], Place] = {}
        self._steps: dict[str, int] = {}  # the round in which each page became known
        self._round = 0
        self._tables: dict[str, dict[str, str]] = {}  # of each LRN, the URL for each name
        self._pages_read: set[str] = set()
        self._has_queries = False

    def start_from(self, links: list[str], sitemaps: list[str]) -> None:
        """Takes in the folders above the links, and reads the lists of pages that the topmost have."""
        self._has_queries |= any(urlsplit(link).query for link in links)
        folders = Counter(folder for link in links for folder in _folders_above(link))
        self._origins |= set(map(origin_of, folders))
        for folder in folders:
            self._add(folder)
        tried = sorted(folders, key=lambda folder: (-folders[folder], len(folder)))[:_FOLDERS_TRIED]
        if not any(self._read_table(folder) or self._read_inventory(folder) for folder in tried):
            self._read_sitemaps([*sitemaps, *(f"{folder}sitemap.xml" for folder in tried)])

    def told(self, link: str) -> Iterator[str]:
        """Yields the page that the site's own name table gives for a link."""
        for lrn, table in self._tables.items():
            if link.startswith(lrn):
                place = Location.of(link.removeprefix(lrn))
                if url := table.get(place.name) or table.get(place.path):
                    yield without_fragment(url)

    def likely(self, sought: Iterable[OldNode]) -> list[str]:
        """Returns the unread pages whose addresses or link texts are most like the names of `sought`."""
        self._read_new_pages()
        dead = list(dict.fromkeys(place for old in sought for place in _names_of(old)))
        unread = [place for place in self._places.values() if not self._site.has_asked(place.target)]
        votes: Counter[str] = Counter()
        for found in guess(dead, unread, are_files=set()).values():
            for rank, offer in enumerate(found.offers):
                votes[offer.place.target] += (3 if found.is_sure else 1) * (3 - rank) ** 2
        return [url for url, _ in votes.most_common()]

    def nearby(self, sought: Iterable[OldNode]) -> list[str]:
        """Returns all unread pages. Folders come first, as they list others, and then the nearest."""
        above = {folder for old in sought for folder in ("", *folders_of(old.path))}

        def distance(name: str) -> tuple[bool, int, int, str]:
            is_above = without_index(name).rstrip("/") in above
            return not is_above, -len(above.intersection(folders_of(name))), self._steps[name], name

        unread = (name for name, url in self._urls.items() if not self._site.has_asked(url))
        return [self._urls[name] for name in sorted(unread, key=distance)]

    def _read_new_pages(self) -> None:
        self._round += 1
        for page in self._site.pages():
            if page.name not in self._pages_read:
                self._pages_read.add(page.name)
                for href, text in _links_of(page):
                    self._add(join(page.base_url, href) or "", text)

    def _add(self, url: str, label: str = "") -> None:
        if (
            not is_web_url(url)
            or origin_of(url) not in self._origins
            or len(self._places) > limits.SEARCH_LEADS
        ):
            return
        address, _, fragment = url.partition("#")
        path, id_ = self._site.name_of(address), unquote(fragment)
        if ("?" in address and not self._has_queries) or not may_be_page(path):
            return
        address = self._urls.setdefault(path, address)
        self._steps.setdefault(path, self._round)
        self._places.setdefault((path, "", ""), Place(address, path, "", is_whole=True))
        place = Place(address, path, label, is_whole=not id_, ids={id_: address} if id_ else {})
        self._places.setdefault((path, id_, label), place)

    def _read_table(self, folder: str) -> bool:
        for url in (f"{folder}?frags=all", folder + STATIC_FULL_TABLE):
            with suppress(FetchError):
                if reply := self._download(url):
                    entries = parse_frags(frags_text(reply).splitlines())
                    targets = {
                        name: join(folder, one.target) for name, one in entries.items() if one.resolves
                    }
                    self._tables[folder] = {name: target for name, target in targets.items() if target}
                    for target in self._tables[folder].values():
                        self._add(target)
                    return bool(entries)
        return False

    def _read_inventory(self, folder: str) -> bool:
        with suppress(ValueError):
            if reply := self._download(f"{folder}objects.inv"):
                self._origins.add(origin_of(reply.url))
                for name, _, address in load_inventory(reply.body, limits.PAGE_BYTES):
                    self._add(join(reply.url, address) or "", name)
                return True
        return False

    def _read_sitemaps(self, urls: list[str]) -> None:
        waiting, read = list(dict.fromkeys(urls)), 0
        while waiting and read < _SITEMAPS_READ:
            with suppress(FetchError):
                if origin_of(url := waiting.pop(0)) in self._origins and (reply := self._download(url)):
                    pages, sitemaps = read_sitemap(unpacked(reply.body, limits.PAGE_BYTES))
                    waiting, read = sitemaps + waiting, read + 1
                    for page in pages:
                        self._add(join(reply.url, page) or "")


def _folders_above(url: str) -> list[str]:
    _, _, path, _, _ = urlsplit(url)
    return [origin_of(url) + path[: at + 1] for at, character in enumerate(path) if character == "/"]


def _links_of(page: Page) -> Iterator[tuple[str, str]]:
    """Yields a page's links, with their texts where those are known."""
    yield from ((mention.href, mention.text) for section in page.sections for mention in section.mentions)
    yield from ((link.url, "") for link in page.links if link.use is Use.FOLLOWED or "frame" in link.tag)


def _names_of(old: OldNode) -> list[Location]:
    """Returns addresses that say what some content, its parts and the sections around it were called."""
    nodes = [old, *old.ancestors(), *old.children]
    names = (name for node in nodes if not node.is_minor for name in (*node.ids[:2], node.heading) if name)
    return [Location(old.path, name) for name in ["", *names][:_NAMES_OF_ONE]]
