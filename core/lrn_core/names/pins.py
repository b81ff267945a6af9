"""The author's `names:` laid over the table."""

from collections.abc import Callable, Mapping

from lrn_core.addresses.paths import Location, is_url
from lrn_core.names.record import Kind, Record, Records, State

_WHY = "pinned in the settings"


def _was_in_place(record: Record) -> bool:
    return record.state is State.LIVE


def apply_pins(
    records: Records, pins: Mapping[str, str], today: str, exists: Callable[[Record], bool] = _was_in_place
) -> Records:
    """Returns the table with the pins applied. A new or edited pin points as written; others follow content.

    A path or anchor that `exists` serves what is there, pinned or not.
    """
    result = dict(records)
    for name, record in records.items():
        if record.pin and name not in pins:
            unpinned = record._replace(pin="", content="")
            result[name] = unpinned.changed(State.LOST, today, "its pin was removed from the settings")
    for name, pin in pins.items():
        target = pin if is_url(pin) else Location.of(pin).target
        known = records.get(name)
        if known is None and not exists(Record(name, Kind.PATH, State.LOST, "")):
            result[name] = Record(name, Kind.SHORT, State.LIVE, target, since=today, why=_WHY, pin=pin)
        elif known and known.pin != pin and not (known.is_address and exists(known)):
            result[name] = known.pointed(target, today, _WHY)._replace(pin=pin, content="", description="")
    return result
