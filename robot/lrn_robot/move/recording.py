"""A move, in the name table."""

from lrn_core.addresses.paths import Location, is_page
from lrn_core.errors import LrnError
from lrn_core.names.record import Kind, Record, Records, State
from lrn_core.settings.model import Settings
from lrn_core.visibility.patterns import Exclusions, Patterns
from lrn_robot.move.paths import Move

_WHY = "it was moved with `lrn move`"


def recorded(records: Records, move: Move, pages: list[str], settings: Settings, today: str) -> Records:
    """Returns the table after a move of `pages`, which forward even if no build has named them yet.

    What moves into an excluded place is left for the next build to find lost.
    """
    excluded, unnamed = Exclusions(settings.exclude), Patterns(settings.unnamed)
    unbuilt = [path for path in pages if path not in records and path not in unnamed]
    records = records | {
        path: Record(path, Kind.PATH, State.LIVE, Location(path).target, since=today) for path in unbuilt
    }
    result, arrivals = dict(records), {}
    for record in records.values():
        if record.pages:
            record = result[record.name] = record._replace(pages=tuple(sorted(map(move.of, record.pages))))
        place = record.location
        if not record.resolves or not place or not move.takes(place.path) or move.of(place.path) in excluded:
            continue
        place = place._replace(path=move.of(place.path))
        moved = record.pointed(place.target, today, _WHY)
        result[record.name] = moved._replace(doubt=record.doubt, formerly=record.formerly)
        if record.is_address and record.state is State.LIVE and place.path not in unnamed:
            description = record.description if is_page(place.path) else place.path.rpartition("/")[2]
            arrival = Record(
                place.name, record.kind, State.LIVE, place.target, description, record.content, today
            )
            if known := records.get(place.name):
                arrival = arrival._replace(why=_WHY, revision=known.revision + 2)
            arrivals[place.name] = arrival
    if (rival := records.get(move.new)) and rival.kind is Kind.SHORT and move.new in arrivals:
        raise LrnError(
            f"{move.new} is a published short name, which would hide the file", "Choose another name."
        )
    return result | arrivals
