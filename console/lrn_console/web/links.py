"""Watched links to other sites."""

from collections import Counter

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web.state import infostructure_or_404
from lrn_core.data.health import Health
from lrn_core.errors import LrnError
from lrn_robot.archive.watched_links import former_targets, overview
from lrn_robot.names.decisions import deciding

views = Blueprint("links", __name__, url_prefix="/sites/<site>")

_WORST_FIRST = (Health.LOST, Health.DOWN, Health.SUSPECT, Health.UNKNOWN, Health.UP)


@views.get("/links")
def index(site: str) -> str:
    links = sorted(overview(infostructure_or_404(site)), key=lambda link: _WORST_FIRST.index(link["state"]))
    wanted, counts = request.args.get("state", ""), Counter(link["state"] for link in links)
    shown = [link for link in links if wanted in ("", link["state"])]
    return render_template("links.html", site=site, links=shown, counts=counts, state=wanted)


@views.get("/link")
def one(site: str) -> str:
    infostructure, name = infostructure_or_404(site), request.args["name"]
    link = next(overview(infostructure, name), None) or abort(404, "There is no such link.")
    return render_template("link.html", site=site, link=link, former=former_targets(infostructure, name))


@views.post("/link")
def retarget(site: str) -> ResponseReturnValue:
    name = request.form["name"]
    try:
        with deciding(infostructure_or_404(site), "bind") as decisions:
            bound = decisions.bind(name, request.form["target"].strip())[0]
    except LrnError as error:
        flash(str(error), "bad")
    else:
        flash(f"It leads to {bound.target} now. Commit {site}.names to publish that.", "good")
        if not bound.is_watched:
            return redirect(url_for(".index", site=site), 303)
    return redirect(url_for(".one", site=site, name=name), 303)
