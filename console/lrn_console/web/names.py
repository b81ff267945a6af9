"""An infostructure's names."""

import json
from typing import Any

from flask import Blueprint, abort, render_template, request

from lrn_console.web.reviewing import card
from lrn_console.web.state import infostructure_or_404, subject_or_404
from lrn_core.addresses.paths import quote_name
from lrn_core.lookup.opening import open_table
from lrn_core.lookup.paging import Pager
from lrn_core.names.record import Kind, Record
from lrn_robot.names.history import past_of
from lrn_robot.names.review import Review
from lrn_robot.publish.peers import lrn_of

views = Blueprint("names", __name__, url_prefix="/sites/<site>")


@views.get("/names")
def index(site: str) -> str:
    table, pager = open_table(infostructure_or_404(site)), Pager(100, request.args.get("page", ""))
    query, wanted = request.args.get("q", "").strip(), request.args.get("state", "")

    def is_wanted(record: Record) -> bool:
        return record.state == wanted if wanted else record.kind is not Kind.ANCHOR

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


def _about(site: str) -> dict[str, Any]:
    subject = subject_or_404(site)
    lrn = lrn_of(infostructure_or_404(site), subject.settings)
    return {"site": site, "lrn_of": lambda record: f"{lrn}/{quote_name(record.name)}"}
