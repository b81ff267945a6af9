"""Single pages of an infostructure, read without the rest of its site."""

from collections.abc import Callable
from functools import cache
from urllib.parse import unquote

from lrn_core import limits
from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import TEXT_DIRECTIVE, Location, is_page, target_on_server
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.content import COMPARING
from lrn_core.html.page import Page, read_page
from lrn_core.html.parsing import parse
from lrn_core.settings.model import Settings
from lrn_core.visibility.patterns import Exclusions
from lrn_robot.site.folder import public_folder, read_within_limit
from lrn_robot.site.journal import settle_if_interrupted


class Places:
    """Says whether a site has a place, by reading only that page."""

    def __init__(self, infostructure: Infostructure, settings: Settings) -> None:
        self._settings = settings
        self._folder = public_folder(infostructure, settings)
        if self._folder:
            settle_if_interrupted(self._folder.root)  # it is judged by the table as that now stands
        self._page_at = cache(lambda path: read_page(self.read(path)))

    def has(self, place: Location) -> bool | None:
        """Says whether the site has a place, or None if it is not on this disk."""
        if self._folder is None or not self._folder.root.is_dir():
            return None
        file = self._folder.find(place.path)
        if file is None or not file.is_file():
            return False
        return _is_in_page(place, self._page_at(place.path), lambda: self.read(place.path))

    def has_anywhere(self, place: Location) -> bool:
        """Says whether the site has a place, and asks its server if it is crawled."""
        if not self._settings.base_url:
            return bool(self.has(place))
        from lrn_robot.net.client import Client
        from lrn_robot.net.verdicts import FetchError

        url = reader_url(self._settings.base_url, target_on_server(place.path))
        try:
            with Client([url]) as client:
                reply = client.get(url, limits.PAGE_BYTES)
        except FetchError as error:
            raise LrnError(f"cannot fetch {url}: {error}") from None
        is_public = reply.status == 200 and place.path not in Exclusions(self._settings.exclude)
        return is_public and _is_in_page(place, read_page(reply.body, reply.charset), lambda: reply.body)

    def read(self, path: str) -> bytes:
        """Returns a public page on this disk, or nothing."""
        file = self._folder.find(path) if self._folder and is_page(path) else None
        data = read_within_limit(file) if file else b""
        return data if isinstance(data, bytes) else b""


def _is_in_page(place: Location, page: Page, data: Callable[[], bytes]) -> bool:
    if page.exported_by or page.redirect:
        return False
    if TEXT_DIRECTIVE in place.fragment:
        return _has_text(data(), place.fragment)
    return page.is_blank or not place.fragment or place.fragment in page.ids


def _has_text(data: bytes, fragment: str) -> bool:
    """Says whether a page has each of the phrases that a text fragment quotes."""

    def squeezed(text: str) -> str:
        return "".join(text.casefold().split())

    text = squeezed(COMPARING.visible(parse(data)).text)
    _, _, directives = fragment.partition(TEXT_DIRECTIVE)
    quoted = (part for one in directives.split("&") for part in one.removeprefix("text=").split(","))
    return all(squeezed(unquote(part.strip("-"))) in text for part in quoted)
