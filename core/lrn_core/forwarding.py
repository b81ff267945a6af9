"""Old deep links. A browser keeps `#fragment` to itself, so only a script in the page can follow one."""

from collections.abc import Callable
from typing import NamedTuple

from lrn_core.addresses.paths import Location
from lrn_core.lookup.table import Stray, Table
from lrn_core.names.record import Record, State

ORIGIN_PARAMETER = "lrn-from"  # forward.js knows it too


class Route(NamedTuple):
    origin: str  # the page that the reader asked for
    fragment: str
    url: str


def routes_of(page: str, table: Table, url_of: Callable[[Record], str]) -> list[Route]:
    """Where to send readers who come to `page` with a fragment that does not reach what it did."""
    strays = sorted(_astray(page, table), key=lambda stray: stray.origin != page)  # its own come first
    routes = [Route(stray.origin, stray.fragment, url_of(stray.record)) for stray in strays]
    for origin in sorted({route.origin for route in routes} - {page}):
        if (moved := table.get(origin)) and "#" in moved.target:
            routes.append(Route(origin, "", url_of(moved)))
    return routes


def needs_origin(moved: Record, table: Table) -> bool:
    """Whether the target of a moved page must be told where a reader came from.

    It must if the redirect's own fragment would replace the reader's, or if pages were merged and the
    same fragment means two things.
    """
    place = moved.location
    own = {stray.fragment for stray in _astray(place.path, table, moved.name)} if place else set()
    if not place or not own:
        return False
    namesakes = (table.get(Location(place.path, fragment).name) for fragment in own)
    if place.fragment or any(record and record.state is State.LIVE for record in namesakes):
        return True
    return any(stray.origin != moved.name and stray.fragment in own for stray in _astray(place.path, table))


def _astray(page: str, table: Table, origin: str | None = None) -> list[Stray]:
    """Less those that the browser finds by itself, by carrying the fragment over a plain redirect."""
    strays = table.strays(page, origin)
    moved = filter(None, map(table.get, {stray.origin for stray in strays}))
    into_sections = {record.name for record in moved if "#" in record.target}
    return [
        stray
        for stray in strays
        if stray.origin in into_sections
        or not stray.record.resolves
        or stray.record.location != Location(page, stray.fragment)
    ]
