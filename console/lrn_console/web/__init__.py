"""The web console. It holds no logic of its own: each action calls what the command line calls."""

import re
import time
from pathlib import Path

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from markupsafe import Markup, escape
from werkzeug.exceptions import HTTPException

from lrn_console.web import (
    changes,
    checking,
    jobs,
    links,
    mapping,
    names,
    overview,
    printing,
    reviewing,
    security,
    visiting,
)
from lrn_console.web.listing import Listing, changed_url
from lrn_console.web.returning import here
from lrn_console.web.state import Jobs, State
from lrn_console.wording import count, place
from lrn_core import limits
from lrn_core.durations import as_iso
from lrn_core.errors import LrnError
from lrn_core.media import wants_json

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def create_app(directory: Path, token: str, hosts: list[str], scratch: Path) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=limits.FORM_BYTES, MAX_FORM_MEMORY_SIZE=limits.FORM_BYTES)
    app.extensions["lrn"] = State(directory.absolute(), Jobs(scratch))
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(ago=_ago, moment=_moment, iso=as_iso, with_code=_with_code)
    app.jinja_env.filters.update(counted=count, place=place, thousands="{:,}".format)
    app.jinja_env.globals.update(Listing=Listing, changed_url=changed_url, here=here)
    security.protect(app, token, hosts)
    for part in (overview, checking, jobs, names, reviewing, links, mapping, visiting, changes, printing):
        app.register_blueprint(part.views)
    app.register_error_handler(
        HTTPException, lambda error: _error_page(error.name, error.description, error.code)
    )
    app.register_error_handler(LrnError, lambda error: _error_page("That did not work", str(error), 400))
    app.register_error_handler(
        OSError, lambda error: _error_page("That did not work", str(LrnError.of(error)), 500)
    )
    return app


def _error_page(headline: str, message: str, status: int) -> ResponseReturnValue:
    if wants_json(request.headers.get("Accept", "")):
        return {"error": headline.lower(), "message": message}, status
    return render_template("error.html", headline=headline, message=message), status


def _ago(moment: float) -> str:
    seconds = time.time() - moment
    ages = (f"{count(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size)
    return next(ages, "just now")


def _moment(iso: str) -> str:
    return f"{iso[:10]} {iso[11:16]} UTC" if iso else ""


def _with_code(message: str) -> Markup:
    """Turns the `commands` of a message, which was written for a terminal, into `<code>`."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))
