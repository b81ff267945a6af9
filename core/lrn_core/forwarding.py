"""Old deep links. A browser keeps `#fragment` to itself, so only a script can follow one.

This makes the tables that the script reads, which are the same from the resolver and from a static export.
"""

import json
import re
from collections.abc import Callable
from enum import Enum, auto

from lrn_core.addresses.host import stem_of_address
from lrn_core.addresses.paths import Location, is_page
from lrn_core.lookup.table import OldAnchor, Table, page_named_by
from lrn_core.names.record import Record, State, is_unlisted_page
from lrn_core.pages import wording

ORIGIN_PARAMETER = "lrn-from"  # reader.js knows these too
OWN_FOLDER = "-/"  # within the folder of the names
OLD_PAGES = "pages.json"
BY_QUERY = "queries/{}.json"

_ROUTES = re.compile(r"anchors/(.*)\.json", re.DOTALL)
_FOR_QUESTION_MARK = "/-/"  # which some hosts refuse in a file's name

#: Returns where a reader is sent for a name that resolves, from the site's root.
AddressOf = Callable[[Record], str]


class Help(Enum):
    """What a reader needs who asks for a page by an old name, with a fragment that the server cannot see."""

    NONE = auto()  # the browser carries it over a redirect, and finds it
    SCRIPT = auto()  # the script of the page at the end of the redirect
    ORIGIN = auto()  # that, and it must be told which page was asked for
    STUB = auto()  # a page of ours in place of the redirect


def help_needed(record: Record, table: Table) -> Help:
    origin, place = page_named_by(record), record.location
    anchors = table.old_anchors_of(origin) if origin else []
    if not anchors:
        return Help.NONE
    if not (table.serving.forward and place and is_page(place.path) and place.path == anchors[0].arrival):
        return Help.STUB
    if place.fragment:  # which would replace the reader's
        return Help.ORIGIN
    if place.path == origin:
        return Help.SCRIPT
    fragments = {anchor.fragment for anchor in anchors}
    namesakes = (table.get(Location(place.path, fragment).name) for fragment in fragments)
    is_ambiguous = any(namesake and namesake.state is State.LIVE for namesake in namesakes) or any(
        other.origin != origin and other.fragment in fragments for other in table.old_anchors_at(place.path)
    )
    return Help.ORIGIN if is_ambiguous else Help.SCRIPT


def routes_path(page: str) -> str:
    return f"anchors/{page.replace('?', _FOR_QUESTION_MARK, 1)}.json"


def pages_of_routes(path: str) -> list[str]:
    """Returns the pages whose routes may be at `path`."""
    found = _ROUTES.fullmatch(path)
    return [found[1], "?".join(found[1].rsplit(_FOR_QUESTION_MARK, 1))] if found else []


def routes_file(page: str, table: Table, address_of: AddressOf) -> bytes | None:
    """Returns where the old fragments of `page` lead, and those of the pages that moved there."""
    own = table.old_anchors_of(page)
    brought = [anchor for anchor in table.old_anchors_at(page) if anchor.origin != page]
    routes = [_route(anchor, table, address_of) for anchor in own + brought]
    if own and (moved := table.get(page)) and moved.resolves and "#" in moved.target:
        routes.append([page, "", address_of(moved)])
    return to_json(routes) if routes else None


def _route(anchor: OldAnchor, table: Table, address_of: AddressOf) -> list[object]:
    record = anchor.record
    if record.resolves:
        return [anchor.origin, anchor.fragment, address_of(record)]
    others = (other for other in table.successors(record) if other.location != Location(anchor.arrival))
    links = {address_of(other): other.description or other.name for other in others}
    return [anchor.origin, anchor.fragment, "", wording.notice(record, bool(links)), list(links.items())]


def old_pages_file(table: Table, address_of: AddressOf) -> bytes:
    """Returns what a router cannot know: which addresses have moved, and which have old fragments."""
    entries: dict[str, dict[str, object]] = {}
    pages: dict[str, list[str]] = {}
    for record, has_anchors in table.old_pages():
        if is_unlisted_page(record):
            continue
        stem = stem_of_address(record.name)
        if has_anchors:
            pages.setdefault(stem, []).append(record.name)
        if record.state is State.LIVE or table.live_twin_of(record.name):
            entries[stem] = {}
        else:
            entries[stem] = {"target": address_of(record)} if record.resolves else {"isLost": True}
    return to_json([[stem, entry | {"pages": pages.get(stem, [])}] for stem, entry in entries.items()])


def to_json(data: object) -> bytes:
    return json.dumps(data, separators=(",", ":")).encode()
