"""A site's own pages, shown with their style and without their scripts."""

import secrets
from pathlib import Path

from flask import Blueprint, Response, abort, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web.security import is_signed_in, sandboxed
from lrn_console.web.state import state, subject_or_404
from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import Location, is_elsewhere, is_page, with_index
from lrn_core.html.parsing import charset_of
from lrn_robot.site.folder import read_within_limit

views = Blueprint("visiting", __name__)


@views.get("/sites/<site>/visit")
def visit(site: str) -> ResponseReturnValue:
    subject, target = subject_or_404(site), request.args["target"]
    if is_elsewhere(target):
        abort(404, "That is no page of this site.")
    if not subject.folder:
        return redirect(reader_url(subject.settings.hosted_at or abort(404), target))
    place = Location.of(target)
    return redirect(
        url_for(".asset", key=state().viewing_key, site=site, path=place.path, _anchor=place.fragment or None)
    )


@views.get("/view/<key>/<site>/", defaults={"path": ""})
@views.get("/view/<key>/<site>/<path:path>")
def asset(key: str, site: str, path: str) -> Response:
    """Serves a file of a site. The key alone opens images and styles; a page also takes the session."""
    path = with_index(path)
    if not secrets.compare_digest(key.encode(), state().viewing_key.encode()) or (
        is_page(path) and not is_signed_in()
    ):
        abort(404)
    folder = subject_or_404(site).folder
    file: Path | None = folder.find(path) if folder else None
    if file is None or not file.is_file():
        abort(404, "The site has no such public file.")
    response = send_file(file)
    if is_page(path) and isinstance(data := read_within_limit(file), bytes):
        response.content_type = f"text/html; charset={charset_of(data, is_html=True)}"
    return sandboxed(response)
