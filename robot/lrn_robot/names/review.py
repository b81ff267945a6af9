"""What awaits the author's decision: lost names, and the bindings that the robot is least sure of."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lrn_core.addresses.paths import Location, is_page
from lrn_core.home import Infostructure
from lrn_core.html.labels import tidy
from lrn_core.html.page import Detail, read_page
from lrn_core.names.record import Kind, Record, Records, State
from lrn_core.settings.file import read_settings
from lrn_robot.site.places import Places

_LEADING_KINDS = (Kind.PATH, Kind.SHORT, Kind.ANCHOR, Kind.LINK)


class Case(NamedTuple):
    """One item of the review queue."""

    names: list[Record]  # of one section, the best known first
    candidates: list[Record]  # for a binding, none: it is where its names lead


def families(records: Iterable[Record]) -> list[list[Record]]:
    """Returns the names of each section together, page by page."""
    groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in sorted(records, key=lambda record: (_LEADING_KINDS.index(record.kind), record.name)):
        groups[record.family, record.content if record.resolves else ""].append(record)
    return sorted(groups.values(), key=lambda names: (names[0].target, names[0].name))


def successors(record: Record, records: Records) -> list[Record]:
    """Returns the names that may have replaced a lost one, the likeliest first."""
    offered = (records.get(name) or _unpublished(name) for name in dict.fromkeys(record.successors))
    return [other for other in offered if other and other.resolves]


def _unpublished(name: str) -> Record | None:
    """Returns a record for a place that a frozen build saw, but did not name."""
    place = Location(*name.split("#", 1))
    kind = Kind.ANCHOR if place.fragment else Kind.PATH
    return Record(name, kind, State.LIVE, place.target) if is_page(place.path) else None


def cases(records: Records) -> list[Case]:
    """Returns what awaits a decision: the lost names, and then the bindings, the least sure first."""
    lost = families(record for record in records.values() if record.state is State.LOST)
    unsure = families(record for record in records.values() if record.state is State.MOVED and record.doubt)
    unsure.sort(key=lambda names: -names[0].doubt)
    return [Case(names, successors(names[0], records)) for names in (*lost, *unsure)]


class Excerpts:
    """The first words at a place, where the site is on this disk."""

    def __init__(self, infostructure: Infostructure) -> None:
        self._places = Places(infostructure, read_settings(infostructure.settings_file))

    def at(self, place: Location | None) -> str:
        if place is None:
            return ""
        sections = read_page(self._places.read(place.path), detail=Detail.TEXT).sections
        section = next(
            (s for s in sections if place.fragment in (s.fragment, *s.anchors, *s.other_ids)), None
        )
        return tidy(" ".join(block.text for block in section.blocks)) if section else ""
