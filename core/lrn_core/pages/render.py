"""Templates. Everything put into one is escaped."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lrn_core.addresses.paths import Location, is_elsewhere, quote_name, without_fragment
from lrn_core.names.record import Record, is_file_name

_TEMPLATES = Path(__file__).with_name("templates")
_environment = Environment(
    loader=FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters["quote_name"] = quote_name
_environment.filters["thousands"] = "{:,}".format


def render(template: str, **context: Any) -> str:
    return _environment.get_template(template).render(context)


def render_large(template: str, **context: Any) -> bytes:
    """Renders to UTF-8 piece by piece, since a text takes up to four times the room."""
    return b"".join(map(str.encode, _environment.get_template(template).generate(context)))


def vendored(path: str) -> str:
    """Returns a file of a front-end library, as its makers published it."""
    return (_TEMPLATES.with_name("vendor") / path).read_text("utf-8")


def by_page(records: Iterable[Record]) -> list[tuple[str, str, list[Record]]]:
    """Returns listed names in groups, each with its page and that page's title."""
    groups = []
    for page, members in groupby(records, key=lambda record: without_fragment(record.target)):
        names = list(members)
        title = names[0].description if is_file_name(names[0]) else ""
        groups.append((page if is_elsewhere(page) else Location.of(page).path, title, names))
    return groups
