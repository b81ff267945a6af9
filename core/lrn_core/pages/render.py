"""Templates. Everything put into one is escaped."""

import base64
import hashlib
import json
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from lrn_core.addresses.paths import Location, is_elsewhere, quote_name
from lrn_core.forwarding import Route
from lrn_core.html.editing import Editor
from lrn_core.names.record import Kind, Record, State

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


def vendored(path: str) -> str:
    """A file of a front-end library, as its makers published it."""
    return (_TEMPLATES.with_name("vendor") / path).read_text("utf-8")


def forwarding_script(routes: list[Route], otherwise: str = "") -> Markup:
    """The data is in an attribute, so that the script itself, and its hash, never change."""
    data = json.dumps({"routes": routes, "otherwise": otherwise}, separators=(",", ":"))
    attribute = data.replace("&", "\\u0026").replace("'", "\\u0027").replace("<", "\\u003c")
    return Markup(f"<script data-weblinker='{attribute}'>{_forward_js()}</script>")


def set_forwarding(editor: Editor, routes: list[Route]) -> None:
    """In place of the script that an earlier export may have left in the page."""
    for outdated in editor.tags("script[data-weblinker]"):
        editor.remove(outdated)
    if routes:
        editor.end_head(forwarding_script(routes))


@cache
def forwarding_script_hash() -> str:
    """For a Content-Security-Policy."""
    return "sha256-" + base64.b64encode(hashlib.sha256(_forward_js().encode()).digest()).decode()


@cache
def _forward_js() -> str:
    lines = map(str.strip, (_TEMPLATES / "forward.js").read_text().splitlines())
    return "".join(line for line in lines if not line.startswith("//"))


def by_page(records: Iterable[Record]) -> list[tuple[str, str, list[Record]]]:
    """Listed names in groups, each with its page and that page's title."""
    groups = []
    for page, members in groupby(records, key=lambda record: record.target.partition("#")[0]):
        names = list(members)
        is_own_path = names[0].kind is Kind.PATH and names[0].state is State.LIVE
        groups.append(
            (
                page if is_elsewhere(page) else Location.of(page).path,
                names[0].description * is_own_path,
                names,
            )
        )
    return groups
