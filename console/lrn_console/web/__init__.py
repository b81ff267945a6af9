"""The web console. It holds no logic of its own: each action calls what the command line calls."""

from pathlib import Path
from urllib.parse import urlencode

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from lrn_console.web import changes, guard, jobs, links, mapping, names, overview, printing, visiting, wording
from lrn_console.web.state import State
from lrn_console.web.workers import Jobs
from lrn_core import limits
from lrn_core.errors import LrnError
from lrn_core.media import wants_json


def create_app(directory: Path, token: str, hosts: list[str], scratch: Path) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=limits.FORM_BYTES, MAX_FORM_MEMORY_SIZE=limits.FORM_BYTES)
    app.extensions["lrn"] = State(directory.absolute(), Jobs(scratch))
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(wording.FILTERS)
    app.jinja_env.globals["page_url"] = lambda page: "?" + urlencode(request.args.to_dict() | {"page": page})
    guard.protect(app, token, hosts)
    for part in (overview, jobs, names, links, mapping, visiting, changes, printing):
        app.register_blueprint(part.views)
    app.register_error_handler(
        HTTPException, lambda error: _refusal(error.name, error.description, error.code)
    )
    app.register_error_handler(LrnError, lambda error: _refusal("That did not work", str(error), 400))
    app.register_error_handler(
        OSError, lambda error: _refusal("That did not work", str(LrnError.of(error)), 500)
    )
    return app


def _refusal(headline: str, message: str, status: int) -> ResponseReturnValue:
    if wants_json(request.headers.get("Accept", "")):
        return {"error": headline.lower(), "message": message}, status
    return render_template("refusal.html", headline=headline, message=message), status
