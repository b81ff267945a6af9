"""An infostructure's names."""

import json
from typing import Any
from urllib.parse import unquote

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web.reviewing import card
from lrn_console.web.state import infostructure_or_404, subject_or_404
from lrn_core.addresses.paths import is_web_url, quote_name
from lrn_core.addresses.urls import join
from lrn_core.lookup.opening import open_table
from lrn_core.lookup.paging import Pager
from lrn_core.names.record import Kind, Record
from lrn_robot.names.history import past_of
from lrn_robot.names.review import Review

views = Blueprint("names", __name__, url_prefix="/sites/<site>")


@views.get("/names")
def index(site: str) -> str:
    table, pager = open_table(infostructure_or_404(site)), Pager(100, request.args.get("page", ""))
    query, wanted = request.args.get("q", "").strip(), request.args.get("state", "")

    def is_wanted(record: Record) -> bool:
        if wanted:
            return record.state == wanted
        # A section is found once, by its short name, unless its address is what was typed.
        return record.kind is not Kind.ANCHOR or "#" in unquote(query) or table.is_only_name(record)

    records = table.search(query, pager, is_wanted if wanted or query else None)
    context = {"records": records, "pager": pager, "query": query, "state": wanted, "about": table.about}
    return render_template("names.html", **_about(site), **context)


@views.get("/name")
def one(site: str) -> str:
    infostructure = infostructure_or_404(site)
    record = open_table(infostructure).get(request.args["name"]) or abort(404, "There is no such name.")
    review = Review(infostructure)
    context = {
        "record": record,
        "past": past_of(infostructure, record),
        **card(review, review.about(record.name, alone=True)),
    }
    kin = (
        other
        for other in review.records.values()
        if (other.family, other.state) == (record.family, record.state)
    )
    own = json.dumps({other.name: other.revision for other in kin})
    return render_template("name.html", **_about(site), **context, own=own)


@views.get("/lrn/<path:name>")
def follow(site: str, name: str) -> ResponseReturnValue:
    """Stands in for the resolver, while the names have no public address."""
    record = open_table(infostructure_or_404(site)).get(name) or abort(404, "There is no such name.")
    if record.resolves and record.location:
        return redirect(url_for("visiting.visit", site=site, target=record.target))
    return redirect(url_for(".one", site=site, name=name))


def _about(site: str) -> dict[str, Any]:
    settings = subject_or_404(site).settings
    public = join(settings.hosted_at, settings.lrn) if settings.lrn and settings.hosted_at else settings.lrn
    is_public = is_web_url(public or "")

    def lrn_of(record: Record) -> str:
        if is_public:
            return f"{public}/{quote_name(record.name)}"
        return url_for(".follow", site=site, name=record.name, _external=True)

    return {"site": site, "lrn_of": lrn_of, "is_public": is_public}
