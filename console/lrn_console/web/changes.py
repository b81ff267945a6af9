"""Tracked pages, their versions, and what differs between two of them."""

import json
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web import jobs
from lrn_console.web.returning import go_back
from lrn_console.web.security import sandboxed
from lrn_console.web.state import Job, Work, state
from lrn_core.addresses.paths import is_web_url
from lrn_core.atomic import write_if_changed
from lrn_core.data import database as data
from lrn_core.data.archive import Version
from lrn_core.durations import seconds_of
from lrn_core.errors import LrnError
from lrn_core.html.inert import make_inert
from lrn_robot.archive import versions as saving
from lrn_robot.archive.references import LIVE, OWN, Reference, Sources, address_of, web_address_of
from lrn_robot.archive.tracking import Tracker
from lrn_robot.diff import MARGIN, inputs
from lrn_robot.diff.output import show, write_site

views = Blueprint("changes", __name__, url_prefix="/changes")

_DEPTHS = range(11)


@views.get("")
def index() -> str:
    tracker, directory = Tracker(state().directory), state().directory
    pages, saved = [], []
    if data.exists(directory):
        pages = sorted(tracker.report(everything=True), key=lambda page: not page["news"])
        with data.Database(directory) as database:
            saved = sorted(saving.holdings(database), key=lambda page: is_web_url(page["url"]))
    return render_template("changes.html", pages=pages, saved=saved, person=tracker.person)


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
    return go_back(url_for(".index"))


@views.post("/stop")
def stop() -> ResponseReturnValue:
    Tracker(state().directory).stop(request.form["url"])
    flash("You no longer follow it. Its versions stay.", "good")
    return go_back(url_for(".index"))


@views.post("/seen")
def seen() -> ResponseReturnValue:
    Tracker(state().directory).mark_seen(request.form.get("url"), with_linked=False)
    return go_back(url_for(".index"))


@views.get("/history")
def history() -> str:
    url, versions = _versions(address_of(request.args["url"].strip()))
    copy, note = _readers_copy(url)
    return render_template("history.html", url=url, versions=versions[::-1], copy=copy, note=note)


@views.post("/remember")
def remember() -> ResponseReturnValue:
    url, directory = address_of(request.form["url"].strip()), state().directory

    def work(job: Job) -> dict[str, Any]:
        version, is_new = saving.remember(directory, url, trusted=[])
        return {"version": version, "is_new": is_new}

    return jobs.run(f"Remember {url}", "remembered.html", work)


@views.get("/copy")
def copy() -> Response:
    """Shows a version; by default, the one that readers get while the page is down."""
    url = address_of(request.args["url"])
    reference = Reference(url, request.args.get("version") or str(_readers_copy(url)[0] or "latest"))
    with Sources(state().directory, []) as sources:
        saved = sources.saved(sources.version(reference))
    if saved.is_binary:
        return sandboxed(
            Response(saved.data, mimetype=saved.media_type, headers={"Content-Disposition": "attachment"})
        )
    page = make_inert(saved.data, saved.media_type, saved.charset, saved.url)
    return sandboxed(Response(render_template("copy.html", page=page, label=saved.label)))


@views.get("/page")
def page() -> ResponseReturnValue:
    """Opens one of a site's own pages, given as `lrn://NAME/path`."""
    site, _, target = request.args["url"].removeprefix(OWN).partition("/")
    return redirect(url_for("visiting.visit", site=site, target=target))


@views.post("/diff")
def diff() -> ResponseReturnValue:
    """Compares two versions. Without `old`, shows what is new for this person, and marks it as seen."""
    directory = state().directory
    url, versions = _versions(address_of(request.form["url"]))  # so never a file's name
    if not versions and request.form.get("old") != LIVE:
        return redirect(url_for(".history", url=url), 303)  # which says how to get one
    old, new = (
        _at_version(url, versions, request.form[side]) if side in request.form else None
        for side in ("old", "new")
    )
    viewer = url_for(".page", _external=True)
    if old and "recursive" in request.form:
        return jobs.run(
            f"Compare {old} and all it links to", "compared.html", _recursively(directory, old, new, viewer)
        )

    def work(job: Job) -> dict[str, Any]:
        with inputs.pages(directory, old or url, new, None, trusts=False) as comparison:
            write_if_changed(job.folder / "diff.html", show(comparison, job.folder, viewer=viewer))
        return {"comparison": len(comparison.differences), "url": url}

    return jobs.run(f"Compare {old or url}" + (f" with {new}" if new else ""), "diffed.html", work)


def _recursively(directory: Path, old: str, new: str | None, viewer: str) -> Work:
    def work(job: Job) -> dict[str, Any]:
        with inputs.dates(directory, old, new, seconds_of(MARGIN), None, trusts=False) as (site, unsaved):
            write_site(site, job.folder, job.progress, viewer)
        return {
            "graph": json.loads((job.folder / "structure.json").read_bytes()),
            "unsaved": unsaved,
            "url": Reference.of(old).url,
        }

    return work


def _at_version(url: str, versions: list[Version], chosen: str) -> str:
    """Returns the reference to a version that a form chose. It may be of an earlier address of the page."""
    saved = [f"{version.url}@{version.number}" for version in versions]
    if chosen == LIVE or chosen.isdecimal():
        return f"{url}@{chosen}"
    if chosen == "latest" and saved:
        return saved[-1]
    if chosen not in saved:
        raise LrnError(f"{chosen!r} is not a version")
    return chosen


def _versions(url: str) -> tuple[str, list[Version]]:
    """Returns where a page is now, and its versions at every address that it has had, the oldest first."""
    addresses = saving.addresses_of(state().directory, url)
    if not data.exists(state().directory):
        return addresses[0], []
    with Sources(state().directory, []) as sources:
        versions = sources.read(lambda archive: [one for url in addresses for one in archive.history(url)])
    return addresses[0], sorted(versions, key=lambda version: version.taken)


def _readers_copy(url: str) -> tuple[int | None, str]:
    if not data.exists(state().directory):
        return None, ""
    with data.Database(state().directory) as database:
        return saving.readers_copy(database, url)
