"""Filters that put values into words."""

import re
import time
from collections.abc import Callable
from typing import Any

from markupsafe import Markup, escape

from lrn_console.wording import count, place

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def ago(moment: float) -> str:
    seconds = time.time() - moment
    return next(
        (f"{count(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size), "just now"
    )


def moment(iso: str) -> str:
    return f"{iso[:10]} {iso[11:16]} UTC" if iso else ""


def with_code(message: str) -> Markup:
    """Messages are written for a terminal, with commands between backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


FILTERS: dict[str, Callable[..., Any]] = {
    "ago": ago,
    "moment": moment,
    "with_code": with_code,
    "counted": count,
    "place": place,
    "thousands": "{:,}".format,
}
