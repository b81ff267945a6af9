"""The page that shows a background job's progress, and then its report."""

from typing import Any

from flask import Blueprint, Response, redirect, render_template, request, send_from_directory, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web.security import sandboxed
from lrn_console.web.state import Job, Work, state
from lrn_core.media import wants_json

views = Blueprint("jobs", __name__, url_prefix="/jobs")


def run(title: str, template: str, work: Work, site: str = "") -> ResponseReturnValue:
    """Starts a job, and redirects to its page. `template` is for its report."""
    return redirect(url_for("jobs.show", id_=state().jobs.start(title, template, work, site).id), 303)


def page_of(job: Job, **context: Any) -> str:
    """Renders a job's report if it has succeeded, and else its progress or error."""
    is_done = job.is_over and not job.error
    result = job.result if is_done else {}
    return render_template(
        job.template if is_done else "job.html", job=job, site=job.site, **result, **context
    )


@views.get("/<id_>")
def show(id_: str) -> ResponseReturnValue:
    job = state().jobs[id_]
    if wants_json(request.headers.get("Accept", "")):
        return {"title": job.title, "over": job.is_over, "error": job.error, **job.doing}
    if job.template == "map.html":  # a site has one map, and this reading of it may be out of date
        return redirect(url_for("map.index", site=job.site))
    return page_of(job)


@views.get("/<id_>/<path:path>")
def file(id_: str, path: str) -> Response:
    """Serves a file that a job made. Only the overview of a comparison has scripts, and those are ours."""
    response = send_from_directory(state().jobs[id_].folder, path, as_attachment="download" in request.args)
    return sandboxed(response, with_own_scripts=path == "index.html")
