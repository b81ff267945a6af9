"""Lengths of time and moments, as people write them."""

import re
import time

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)", re.ASCII)


def seconds_of(text: str) -> float:
    """Returns the seconds in a duration such as `30m` or `7 days`. Raises ValueError."""
    match = _DURATION.fullmatch(text.strip().lower())
    units = [size for unit, size in _SECONDS.items() if match and f"{unit}s".startswith(match[2])]
    if not match or not units or not float(match[1]):
        raise ValueError(f"{text!r} is not a length of time such as 30m, 6h or 7d")
    return float(match[1]) * units[0]


def today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())


def as_iso(moment: float | None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment)) if moment else ""


def as_words(moment: float) -> str:
    return time.strftime("%Y-%m-%d at %H:%M UTC", time.gmtime(moment))
