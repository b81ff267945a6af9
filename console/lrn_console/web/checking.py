"""A check of a site's links, and its report by target or by page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from lrn_console.web import jobs
from lrn_console.web.listing import matching
from lrn_console.web.state import Job, infostructure_or_404, subject_or_404
from lrn_robot.check.check import check
from lrn_robot.check.flaws import Flaw, by_target
from lrn_robot.site.scope import Scope
from lrn_robot.support.findings import Severity
from lrn_robot.support.last_runs import CheckSummary, last_report

views = Blueprint("checking", __name__, url_prefix="/sites/<site>")


class Findings:
    """What a check found, and the part of it that a request asks for."""

    def __init__(self, summary: CheckSummary, flaws: list[Flaw]) -> None:
        self.summary = summary
        self.flaws = flaws
        self.counts = Counter(flaw.severity.value for flaw in flaws)
        self.pages = Counter(flaw.page for flaw in flaws)

    def chosen(self) -> Sequence[Flaw]:
        fields = {"severity": "severity", "in": "page", "target": "target"}
        wanted = {field: request.args[key] for key, field in fields.items() if request.args.get(key)}
        flaws = [flaw for flaw in self.flaws if all(getattr(flaw, key) == wanted[key] for key in wanted)]
        return matching(flaws, request.args.get("q", ""))

    @staticmethod
    def grouped(flaws: Sequence[Flaw], by_page: bool) -> list[list[Flaw]]:
        """Returns flaws by target, the gravest first; or by page, the one with most first."""
        if not by_page:
            return by_target(flaws)
        groups = defaultdict(list)
        for flaw in flaws:
            groups[flaw.page].append(flaw)
        return sorted(groups.values(), key=len, reverse=True)


@views.post("/check")
def run(site: str) -> ResponseReturnValue:
    subject, external = subject_or_404(site), "external" in request.form

    def work(job: Job) -> dict[str, Any]:
        report = check(subject, Scope(), external, job.progress)
        return {"findings": Findings(CheckSummary.of(report, external), report.flaws)}

    return jobs.run("Check, with other sites" if external else "Check", "checked.html", work, site)


@views.get("/check")
def last(site: str) -> str:
    """Shows the last check that was made on this machine, by the console or a command."""
    summary, rows = last_report(infostructure_or_404(site)) or abort(404, "No check is kept. Run one.")
    flaws = [flaw._replace(severity=Severity(flaw.severity)) for flaw in map(Flaw._make, rows)]
    return render_template("checked.html", site=site, findings=Findings(summary, flaws))
