"""Nearly every link plainly works. Those are only counted, mostly while other pages are being read."""

from collections.abc import Iterable
from functools import lru_cache

from lrn_core.addresses.paths import is_web_url
from lrn_core.html.links import Link, Use
from lrn_core.html.page import Page
from lrn_robot.site.model import Site

_FOLDERS_KEPT = 256


class Screen:
    """Sets aside the links that lead to a file of the site, and to an id that it is known to have."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._ids: dict[str, frozenset[str]] = {}
        self._files_from = lru_cache(_FOLDERS_KEPT)(self._no_files)
        self.passed = 0

    def learn(self, page: Page) -> None:
        self._ids[page.name] = page.ids

    def rest_of(self, page: Page, links: Iterable[Link]) -> list[Link]:
        """Counts those of a page's links that plainly work, and returns the others."""
        files, ids_of, rest, passed = self._files_from(page.folder_url), self._ids, [], 0
        followed, mentioned = Use.FOLLOWED, Use.MENTIONED
        for link in links:
            url, _, _, use, logical = link
            address, _, fragment = url.partition("#")
            if logical or use is mentioned:
                file = None
            elif not address:
                file = page.name if use is followed and not page.base else None
            elif address in files:
                file = files[address]
            else:
                file = files[address] = self._file_at(page, link)
            if file and (not fragment or fragment in ids_of.get(file, ())):
                passed += 1
            else:
                rest.append(link)
        self.passed += passed
        return rest

    def _file_at(self, page: Page, link: Link) -> str | None:
        [(_, url, _)] = page.resolved_links([link])
        if link.url.startswith("?") or not (url and is_web_url(url)):
            return None  # a bare query depends on the page, and not only on its folder
        arrival = self._site.find(url)
        return arrival.file if arrival.fragment is None else None

    @staticmethod
    def _no_files(folder: str) -> dict[str, str | None]:
        """Starts the table of the file that each address reaches, as it is written in one folder."""
        return {}
