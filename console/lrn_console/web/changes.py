"""Tracked pages, their versions, and what differs between two of them."""

import json
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web import jobs
from lrn_console.web.security import sandboxed
from lrn_console.web.state import Job, Work, state
from lrn_core.atomic import write_if_changed
from lrn_core.data import database as data
from lrn_core.data.archive import Version
from lrn_core.durations import as_iso, seconds_of
from lrn_core.errors import LrnError
from lrn_core.html.inert import make_inert
from lrn_core.lookup.paging import Pager
from lrn_robot.archive import versions as saving
from lrn_robot.archive.references import LIVE, Reference, Sources, address_of, web_address_of
from lrn_robot.archive.tracking import Tracker
from lrn_robot.diff import MARGIN, inputs
from lrn_robot.diff.output import show, write_site

views = Blueprint("changes", __name__, url_prefix="/changes")

_DEPTHS = range(11)


@views.get("")
def index() -> str:
    tracker, pager = Tracker(state().directory), Pager(100, request.args.get("page", ""))
    pages = tracker.report(everything=True) if data.exists(state().directory) else []
    shown = pager.take_or_last(sorted(pages, key=lambda page: not page["news"]))
    return render_template("changes.html", pages=shown, person=tracker.person, pager=pager)


@views.post("/track")
def track() -> ResponseReturnValue:
    try:
        url, depth = web_address_of(request.form["url"].strip()), request.form.get("depth", 0, int)
        every = seconds_of(request.form.get("every", "1d"))
        options = {"every": every, "depth": depth if depth in _DEPTHS else 0}
        Tracker(state().directory).track(url, options)  # with no `trusted`: the console grants none
        flash(f"You follow {url}. The next watch saves its first version.", "good")
    except (LrnError, ValueError) as error:
        flash(str(error), "bad")
    return redirect(url_for(".index"), 303)


@views.post("/stop")
def stop() -> ResponseReturnValue:
    Tracker(state().directory).stop(request.form["url"])
    flash("You no longer follow it. Its versions stay.", "good")
    return redirect(url_for(".index"), 303)


@views.post("/seen")
def seen() -> ResponseReturnValue:
    Tracker(state().directory).mark_seen(request.form.get("url"))
    return redirect(url_for(".index"), 303)


@views.get("/history")
def history() -> str:
    url, pager = address_of(request.args["url"].strip()), Pager(100, request.args.get("page", ""))
    versions = pager.take_or_last(_versions(url)[::-1])
    return render_template("history.html", url=url, versions=versions, pager=pager, as_iso=as_iso)


@views.post("/remember")
def remember() -> ResponseReturnValue:
    url, directory = address_of(request.form["url"].strip()), state().directory

    def work(job: Job) -> dict[str, Any]:
        version, is_new = saving.remember(directory, url, trusted=[])
        return {"version": version, "is_new": is_new}

    return jobs.run(f"Remember {url}", "remembered.html", work)


@views.get("/copy")
def copy() -> Response:
    reference = Reference(address_of(request.args["url"]), request.args.get("version", "latest"))
    with Sources(state().directory, []) as sources:
        saved = sources.saved(sources.version(reference))
    if saved.is_binary:
        return sandboxed(
            Response(saved.data, mimetype=saved.media_type, headers={"Content-Disposition": "attachment"})
        )
    page = make_inert(saved.data, saved.media_type, saved.charset, saved.url)
    return sandboxed(Response(render_template("copy.html", page=page, label=saved.label)))


@views.post("/diff")
def diff() -> ResponseReturnValue:
    """Compares two versions. Without `old`, shows what is new for this person, and marks it as seen."""
    directory, url = state().directory, address_of(request.form["url"])  # so never a file's name
    old, new = (
        _at_version(url, request.form[side]) if side in request.form else None for side in ("old", "new")
    )
    if not _versions(url) and request.form.get("old") != LIVE:
        return redirect(url_for(".history", url=url), 303)  # which says how to get one
    if old and "recursive" in request.form:
        return jobs.run(
            f"Compare {old} and all it links to", "compared.html", _recursively(directory, old, new)
        )

    def work(job: Job) -> dict[str, Any]:
        with inputs.pages(directory, old or url, new, None, trusts=False) as comparison:
            write_if_changed(job.folder / "diff.html", show(comparison, job.folder))
        return {"comparison": len(comparison.differences), "url": url}

    return jobs.run(f"Compare {old or url}" + (f" with {new}" if new else ""), "diffed.html", work)


def _recursively(directory: Path, old: str, new: str | None) -> Work:
    def work(job: Job) -> dict[str, Any]:
        with inputs.dates(directory, old, new, seconds_of(MARGIN), None, trusts=False) as (site, unsaved):
            write_site(site, job.folder, job.progress)
        return {"graph": json.loads((job.folder / "structure.json").read_bytes()), "unsaved": unsaved}

    return work


def _at_version(url: str, version: str) -> str:
    if version not in (LIVE, "latest") and not version.isdecimal():
        raise LrnError(f"{version!r} is not a version")
    return f"{url}@{version}"


def _versions(url: str) -> list[Version]:
    if not data.exists(state().directory):
        return []
    with Sources(state().directory, []) as sources:
        return sources.read(lambda archive: archive.history(url))
