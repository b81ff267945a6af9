"""A book: first its outline, with pages to tick, and then the file."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from lrn_console.web import jobs
from lrn_console.web.state import Job, infostructure_or_404, subject_or_404
from lrn_core.addresses.paths import is_web_url, quote_name
from lrn_core.visibility.patterns import is_plain
from lrn_robot.book import PAPERS
from lrn_robot.book.flatten import check_output, drafting, write_book
from lrn_robot.book.planning import Choices
from lrn_robot.site.subject import Subject

views = Blueprint("printing", __name__, url_prefix="/sites/<site>")


@views.get("/print")
def index(site: str) -> str:
    return render_template("print.html", site=infostructure_or_404(site).name, depth=Choices.depth)


@views.post("/outline")
def outline(site: str) -> ResponseReturnValue:
    subject, choices, start = _read_form(site)

    def work(job: Job) -> dict[str, Any]:
        with drafting(subject, choices, job.progress) as (plan, _):
            parts = [(part.leaf.name, part.title, part.level, part.reason) for part in plan.root.walk()]
            omitted = [omission for omission in plan.omissions() if not is_web_url(omission.page)]
        return {"parts": parts, "omitted": omitted, "start": start, "depth": choices.depth, "papers": PAPERS}

    return jobs.run(f"Outline of {start or site}, {choices.depth} deep", "outline.html", work, site)


@views.post("/book")
def book(site: str) -> ResponseReturnValue:
    subject, choices, start = _read_form(site)
    ticked = set(request.form.getlist("page"))
    title, paper = request.form.get("title", "").strip(), request.form.get("paper", PAPERS[0])
    name = "book.pdf" if request.form.get("format") == "pdf" else "book.html"
    if paper not in PAPERS:
        abort(400, "There is no such paper.")

    def work(job: Job) -> dict[str, Any]:
        check_output(job.folder / name)
        with drafting(subject, choices, job.progress) as draft:
            draft.plan.keep_only(ticked)  # and not by exclusions, with which other pages would fill the gaps
            made = write_book(draft, job.folder / name, title, paper, job.progress)
        return {"file": name, "book_title": made.title, "pages": draft.plan.pages, "findings": made.findings}

    return jobs.run(f"Make {name} of {start or site}", "book.html", work, site)


def _read_form(site: str) -> tuple[Subject, Choices, str]:
    subject, start = subject_or_404(site), request.form.get("start", "").strip().lstrip("/")
    if start and (not is_plain(start.removesuffix("/")) or "://" in start):
        abort(400, "The start is a page or a folder of this site, such as guide/index.html.")
    if start:
        subject = replace(subject, settings=replace(subject.settings, start=[quote_name(start)]))
    return subject, Choices(min(max(request.form.get("depth", Choices.depth, int), 0), 100)), start
