"""The table as places that dead addresses may lead to, and a proposal for each such address."""

from collections.abc import Iterable

from lrn_core.addresses.paths import Location, leaf_of
from lrn_core.html.section import Role
from lrn_core.names.record import Kind, Record, Records, is_file_name
from lrn_robot.match.fingerprints import Fingerprint
from lrn_robot.match.guessing import Guess, Place, guess, may_be_page


def propose(
    dead: list[Location], records: Records, fingerprints: list[Fingerprint], files: Iterable[str] = ()
) -> dict[Location, Guess]:
    """Returns a guess for each dead address. `files` are the site's, of which pictures have no names."""
    are_files = {place.path for place in dead if not may_be_page(place.path)}
    unnamed = [
        Place(Location(path).target, path, leaf_of(path), is_whole=True, is_file=True)
        for path in (files if are_files else ())
        if path not in records and not may_be_page(path)
    ]
    teasers = {one.id for one in fingerprints if one.is_teaser or (one.is_minor and one.role != Role.PAGE)}
    places = _places_of([record for record in records.values() if record.content not in teasers])
    return guess(dead, places + unnamed, are_files)


def _places_of(records: list[Record]) -> list[Place]:
    """Returns each public page, section and file once, with every address that has surely led to it."""
    usable = [r for r in records if r.resolves and r.content and not (r.hidden or r.minor or r.doubt)]
    usable.sort(key=lambda record: (not is_file_name(record), record.kind is not Kind.SHORT))
    places: dict[str, Place] = {}
    for record in usable:
        if not (at := record.location):
            continue
        is_whole = is_file_name(record)
        is_file = is_whole and not may_be_page(at.path)
        place = places.setdefault(
            record.content, Place(record.target, at.path, record.description, is_whole, is_file)
        )
        if record.kind is Kind.ANCHOR:
            place.ids.setdefault(record.name.partition("#")[2], record.target)
        elif record.kind is Kind.PATH and not is_whole and place.is_whole:
            place.former_paths.append(record.name)
    return list(places.values())
