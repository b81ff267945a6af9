"""Whether a site has a place, without reading all of it."""

from functools import cache

from lrn_core.addresses import TEXT_DIRECTIVE, Location, is_page
from lrn_core.home import Infostructure
from lrn_core.html.page import read_page
from lrn_core.settings.model import Settings
from lrn_robot.moving.journal import settle_if_interrupted
from lrn_robot.traversal.survey import public_folder


class Places:
    def __init__(self, infostructure: Infostructure, settings: Settings) -> None:
        self._folder = public_folder(infostructure, settings)
        if self._folder:
            settle_if_interrupted(self._folder.root)  # it is judged by the table as that now stands
        self._ids_on_disk = cache(self._read_ids)

    def has(self, place: Location) -> bool | None:
        """None where the site is not on this disk. The table may be behind it, as on a branch."""
        if self._folder is None or not self._folder.root.is_dir():
            return None
        ids = self._ids_on_disk(place.path)
        is_reached = not place.fragment or TEXT_DIRECTIVE in place.fragment or not is_page(place.path)
        return ids is not None and (is_reached or place.fragment in ids)

    def _read_ids(self, path: str) -> frozenset[str] | None:
        file = self._folder.find(path) if self._folder else None
        if file is None or not file.is_file():
            return None
        if not is_page(path):
            return frozenset()
        page = read_page(file.read_bytes())
        return None if page.exported_by or page.redirect else page.ids
