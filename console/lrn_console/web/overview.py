"""The first page, and the work that starts from it: build, check and watch."""

import shlex
from typing import Any

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web import jobs
from lrn_console.web.returning import go_back
from lrn_console.web.state import Job, infostructure_or_404, state
from lrn_console.wording import waiting
from lrn_core import home
from lrn_core.addresses.paths import is_web_url
from lrn_core.data.health import OUT, Health
from lrn_core.errors import LrnError
from lrn_core.lookup.opening import open_table
from lrn_core.names.questions import families, tally
from lrn_core.settings.values import check_base
from lrn_robot import build as building
from lrn_robot.archive import running
from lrn_robot.archive.recording import Event
from lrn_robot.archive.references import capture_remote
from lrn_robot.archive.watched_links import overview
from lrn_robot.names import adding
from lrn_robot.net.client import Client
from lrn_robot.support.last_runs import last_build, last_check

views = Blueprint("overview", __name__)


@views.get("/")
def index() -> str:
    sites = [_summary(infostructure) for infostructure in home.infostructures(state().directory).values()]
    adding_hints = {"project": state().directory.resolve().parent, "command": _add_command()}
    return render_template("overview.html", sites=sites, recent=state().jobs.recent(), **adding_hints)


def _summary(infostructure: home.Infostructure) -> dict[str, Any]:
    try:
        with LrnError.for_os_errors():
            about = open_table(infostructure).about
            links = [(link["state"], link["checked"]) for link in overview(infostructure)]
    except LrnError as error:
        return {"name": infostructure.name, "error": str(error)}
    known = [(health, checked) for health, checked in links if health is not Health.UNKNOWN]
    return {
        "name": infostructure.name,
        "about": about,
        "links": len(links),
        "known": len(known),
        "down": sum(health in OUT for health, _ in known),
        "watched": max((checked for _, checked in known), default=""),
        "built": last_build(infostructure),
        "check": last_check(infostructure),
    }


@views.post("/sites")
def add() -> ResponseReturnValue:
    directory, name = state().directory, request.form["name"].strip()
    try:
        added = adding.add(directory, name, _base_within_reach(check_base(request.form["base"].strip())))
    except (LrnError, ValueError) as error:
        flash(str(error), "bad")
    else:
        advice = "List anything private under `exclude` there, then build it."
        flash(f"Wrote `{added.infostructure.settings_file}`. {advice} {added.about_host}", "good")
    return go_back(url_for(".index"))


def _base_within_reach(base: str) -> str:
    """Returns a typed base, unless it would open a private host or another project's files to the console."""
    if is_web_url(base):
        with Client(()) as client:
            capture_remote(client, base)  # once it is in the settings, it is trusted
        return base
    project = state().directory.resolve().parent
    folder = (project / base).resolve()
    if not folder.is_relative_to(project):
        raise LrnError(f"{base} is not within {project}", f"Add it with `{_add_command()}` in a terminal.")
    return str(folder)


def _add_command() -> str:
    return shlex.join(["lrn", "--dir", str(state().directory), "add", "DOCS", "build/html"])


@views.post("/sites/<site>/build")
def build(site: str) -> ResponseReturnValue:
    infostructure, maps = infostructure_or_404(site), state().maps

    def work(job: Job) -> dict[str, Any]:
        [report] = building.build([infostructure], building.Options(), job.progress)
        if isinstance(report, LrnError):
            raise report
        maps.pop(site, None)
        decisions = report.questions()
        return {
            "report": report,
            "new": report.new,
            "moved": families(report.changes().moved),
            "removed": report.removed(),
            "decisions": decisions,
            "summary": waiting(*tally(decisions)),
        }

    return jobs.run("Build", "built.html", work, site)


@views.post("/watch")
def watch() -> ResponseReturnValue:
    directory = state().directory

    def work(job: Job) -> dict[str, Any]:
        events: list[Event] = []
        problems: list[object] = []
        unread: dict[str, str] = {}
        listener = running.Listener(
            events.append, problems.append, problems.append, job.progress, unread.__setitem__
        )
        totals = running.watch_once(directory, everything=True, listener=listener)
        return {
            "totals": totals,
            "events": events,
            "unread": sorted(unread.items()),
            "problems": list(map(str, problems)),
        }

    return jobs.run("Watch", "watched.html", work)
