"""Whether a site has a place, without reading all of it."""

from functools import cache
from pathlib import Path
from urllib.parse import unquote

from lrn_core.addresses.paths import TEXT_DIRECTIVE, Location, is_page
from lrn_core.home import Infostructure
from lrn_core.html.page import Page, read_page
from lrn_core.html.parsing import parse
from lrn_core.settings.model import Settings
from lrn_robot.site.folder import read_within_limit
from lrn_robot.site.journal import settle_if_interrupted
from lrn_robot.site.surveying import public_folder


class Places:
    def __init__(self, infostructure: Infostructure, settings: Settings) -> None:
        self._folder = public_folder(infostructure, settings)
        if self._folder:
            settle_if_interrupted(self._folder.root)  # it is judged by the table as that now stands
        self._pages = cache(self._read)

    def has(self, place: Location) -> bool | None:
        """None where the site is not on this disk. The table may be behind it, as on a branch."""
        if self._folder is None or not self._folder.root.is_dir():
            return None
        file = self._folder.find(place.path)
        if file is None or not file.is_file():
            return False
        page = self._pages(file) if is_page(place.path) else None
        if page is None:
            return True
        if page.exported_by or page.redirect:
            return False
        if TEXT_DIRECTIVE in place.fragment:
            return _has_text(file, place.fragment)
        return not place.fragment or place.fragment in page.ids

    def _read(self, file: Path) -> Page | None:
        data = read_within_limit(file)
        return read_page(data, in_full=False) if isinstance(data, bytes) else None


def _has_text(file: Path, fragment: str) -> bool:
    """Says whether a page has each of the phrases that a text fragment quotes."""

    def squeezed(text: str) -> str:
        return "".join(text.casefold().split())

    text = squeezed(parse(file.read_bytes()).remove("head, script, style, template").text)
    directives = fragment.partition(TEXT_DIRECTIVE)[2].split("&")
    quoted = (part for one in directives for part in one.removeprefix("text=").split(","))
    return all(squeezed(unquote(part.strip("-"))) in text for part in quoted)
