"""The first page, and the work that starts from it: build, check and watch."""

from collections import Counter
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from lrn_console.web import jobs
from lrn_console.web.state import Job, infostructure_or_404, state, subject_or_404
from lrn_console.wording import waiting
from lrn_core import home
from lrn_core.data.health import OUT, Health
from lrn_core.errors import LrnError
from lrn_core.lookup.opening import open_table
from lrn_core.names.questions import families, tally
from lrn_robot import build as building
from lrn_robot.archive import running
from lrn_robot.archive.recording import Event
from lrn_robot.archive.watched_links import overview
from lrn_robot.check import check as checking
from lrn_robot.check.flaws import by_target
from lrn_robot.site.scope import Scope
from lrn_robot.support.findings import Severity
from lrn_robot.support.last_runs import last_runs

views = Blueprint("overview", __name__)


@views.get("/")
def index() -> str:
    sites = [_summary(infostructure) for infostructure in home.infostructures(state().directory).values()]
    return render_template("overview.html", sites=sites, recent=state().jobs.recent())


def _summary(infostructure: home.Infostructure) -> dict[str, Any]:
    try:
        with LrnError.for_os_errors():
            about = open_table(infostructure).about
            health = Counter(link["state"] for link in overview(infostructure))
    except LrnError as error:
        return {"name": infostructure.name, "error": str(error)}
    down = sum(health[out] for out in OUT)
    runs = last_runs(infostructure)
    return {
        "name": infostructure.name,
        "about": about,
        "links": health.total(),
        "down": down if health[Health.UNKNOWN] < health.total() else None,
        "last": runs,
    }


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


@views.post("/sites/<site>/check")
def check(site: str) -> ResponseReturnValue:
    subject, external = subject_or_404(site), "external" in request.form

    def work(job: Job) -> dict[str, Any]:
        report = checking.check(subject, Scope(), external, job.progress)
        counts = {severity.value: report.count(severity) for severity in Severity}
        return {"report": report, "groups": by_target(report.flaws), "counts": counts, "external": external}

    return jobs.run("Check, with other sites" if external else "Check", "checked.html", work, site)


@views.post("/watch")
def watch() -> ResponseReturnValue:
    directory = state().directory

    def work(job: Job) -> dict[str, Any]:
        events: list[Event] = []
        problems: list[object] = []
        listener = running.Listener(events.append, problems.append, problems.append, job.progress)
        totals = running.watch_once(directory, everything=True, listener=listener)
        return {"totals": totals, "events": events, "problems": list(map(str, problems))}

    return jobs.run("Watch", "watched.html", work)
