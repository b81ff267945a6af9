"""Old deep links. A browser keeps `#fragment` to itself, so only a script in the page can follow one."""

from collections.abc import Callable
from typing import NamedTuple

from lrn_core.addresses.paths import Location
from lrn_core.lookup.table import OldAnchor, Table
from lrn_core.names.record import Record, State

ORIGIN_PARAMETER = "lrn-from"  # forward.js knows it too


class Route(NamedTuple):
    origin: str  # the page that the reader asked for
    fragment: str
    url: str


def routes_of(page: str, table: Table, url_of: Callable[[Record], str]) -> list[Route]:
    """Where to send readers who come to `page` with a fragment that does not reach what it did."""
    old_anchors = sorted(_astray(page, table), key=lambda anchor: anchor.origin != page)  # its own come first
    routes = [Route(anchor.origin, anchor.fragment, url_of(anchor.record)) for anchor in old_anchors]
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
    own = {anchor.fragment for anchor in _astray(place.path, table, moved.name)} if place else set()
    if not place or not own:
        return False
    namesakes = (table.get(Location(place.path, fragment).name) for fragment in own)
    if place.fragment or any(record and record.state is State.LIVE for record in namesakes):
        return True
    return any(
        anchor.origin != moved.name and anchor.fragment in own for anchor in _astray(place.path, table)
    )


def _astray(page: str, table: Table, origin: str | None = None) -> list[OldAnchor]:
    """Less those that the browser finds by itself, by carrying the fragment over a plain redirect."""
    old_anchors = table.old_anchors(page, origin)
    moved = filter(None, map(table.get, {anchor.origin for anchor in old_anchors}))
    into_sections = {record.name for record in moved if "#" in record.target}
    return [
        anchor
        for anchor in old_anchors
        if anchor.origin in into_sections
        or not anchor.record.resolves
        or anchor.record.location != Location(page, anchor.fragment)
    ]
