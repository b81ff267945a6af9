"""Old deep links. A browser keeps `#fragment` to itself, so only a script in the page can follow one."""

from collections.abc import Callable
from typing import NamedTuple

from lrn_core.addresses import Location
from lrn_core.lookup.table import Table
from lrn_core.names.record import Record, State

ORIGIN_PARAMETER = "lrn-from"  # forward.js knows it too


class Route(NamedTuple):
    origin: str  # the page that the reader asked for
    fragment: str
    url: str


def routes_of(page: str, table: Table, url_of: Callable[[Record], str]) -> list[Route]:
    """Where to send readers who come to `page` with a fragment that does not reach what it did."""
    strays = sorted(_astray(page, table), key=lambda stray: stray[0] != page)  # the page's own come first
    routes = [Route(origin, fragment, url_of(record)) for origin, fragment, record in strays]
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
    strays = _astray(place.path, table) if place else []
    own = {fragment for origin, fragment, _ in strays if origin == moved.name}
    if not place or not own:
        return False
    if place.fragment or any(origin != moved.name and fragment in own for origin, fragment, _ in strays):
        return True
    namesakes = (table.get(Location(place.path, fragment).name) for fragment in own)
    return any(record and record.state is State.LIVE for record in namesakes)


def _astray(page: str, table: Table) -> list[tuple[str, str, Record]]:
    """Less those that the browser finds by itself, by carrying the fragment over a plain redirect."""
    strays = [(origin, record.name[len(origin) + 1 :], record) for origin, record in table.strays(page)]
    moved = filter(None, map(table.get, {origin for origin, _, _ in strays}))
    into_sections = {record.name for record in moved if "#" in record.target}
    return [
        (origin, fragment, record)
        for origin, fragment, record in strays
        if origin in into_sections or not record.resolves or record.location != Location(page, fragment)
    ]
