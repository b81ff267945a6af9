"""The part of a name table that readers may learn of."""

from collections.abc import Callable, Sequence
from functools import cache

from lrn_core.addresses.paths import Location, is_elsewhere, without_fragment
from lrn_core.names.record import Hidden, Kind, Record, Records
from lrn_core.visibility.patterns import Exclusions


def public_records(records: Records, exclude: Sequence[str]) -> Records:
    """Drops what was published and has since become private, and every mention of it."""
    withheld = {r.name for r in records.values() if r.hidden is Hidden.PRIVATE}
    if not exclude and not withheld:
        return records
    excluded = Exclusions(exclude)

    @cache
    def is_private(path: str) -> bool:
        return path in withheld or path in excluded

    shown = (_without_private(r, is_private) for r in records.values() if r.name not in withheld)
    return {record.name: record for record in shown if record}


def _without_private(record: Record, is_private: Callable[[str], bool]) -> Record | None:
    place = record.location
    if (place and is_private(place.path)) or (
        record.is_address and is_private(without_fragment(record.name))
    ):
        return None
    if record.first and not is_elsewhere(record.first) and is_private(Location.of(record.first).path):
        record = record._replace(first="", why="")
    if record.kind is Kind.LINK and record.pages:
        pages = tuple(page for page in record.pages if not is_private(page))
        return record._replace(pages=pages) if pages or record.more_pages else None
    return record
