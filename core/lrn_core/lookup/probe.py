"""What a base holds beyond its named files: images, styles, folders."""

from lrn_core.addresses.paths import Location
from lrn_core.lookup.resolving import Answer, Entry, Outcome, resolve
from lrn_core.lookup.table import Table
from lrn_core.media import IMAGE_SUFFIXES
from lrn_core.visibility.patterns import Exclusions, is_plain

_ASSET_SUFFIXES = (*IMAGE_SUFFIXES, ".css", ".js", ".woff2")


def look_up(name: str, table: Table, short_names: bool = True, accept: str = "") -> Answer:
    return resolve(name, table, lambda path: _probe(path, table), short_names, accept)


def look_up_typed(typed: str, table: Table, accept: str = "") -> Answer:
    """A name as it is, or else as `?frags` spells it."""
    name = typed.encode(errors="replace").decode().lstrip("/")
    answer = look_up(name, table, accept=accept)
    if answer.outcome is Outcome.UNKNOWN:
        return look_up(Location.of(name).name, table, accept=accept)
    return answer


def _probe(path: str, table: Table) -> Entry | None:
    if folder := table.folder:
        found = folder.find(path)
        return (Entry.FOLDER if found.is_dir() else Entry.FILE) if found else None
    # A crawl names no images or styles, so only their own site knows whether it has them.
    is_asset = table.serving.site and path.lower().endswith(_ASSET_SUFFIXES)
    return (
        Entry.FILE
        if is_asset and is_plain(path) and path not in Exclusions(table.serving.publishing.exclude)
        else None
    )
