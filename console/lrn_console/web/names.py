"""An infostructure's names, and the queue of those that await a decision."""

from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web.state import infostructure_or_404, subject_or_404
from lrn_console.wording import count
from lrn_core.addresses.paths import quote_name
from lrn_core.errors import LrnError
from lrn_core.lookup.opening import open_table
from lrn_core.lookup.paging import Pager
from lrn_core.names.record import Kind, Record
from lrn_robot.names.decisions import deciding
from lrn_robot.names.history import past_of
from lrn_robot.names.review import Excerpts, cases
from lrn_robot.names.store import Store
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
    return render_template("name.html", **_about(site), record=record, past=past_of(infostructure, record))


@views.get("/review")
def review(site: str) -> str:
    infostructure, pager = infostructure_or_404(site), Pager(20, request.args.get("page", ""))
    shown = pager.take_or_last(cases(Store(infostructure).records()))
    return render_template(
        "review.html", site=site, cases=shown, pager=pager, excerpt=Excerpts(infostructure).at
    )


@views.post("/review")
def decide(site: str) -> ResponseReturnValue:
    name, verdict = request.form["name"], request.form.get("verdict", "bind")
    try:
        with deciding(infostructure_or_404(site), "review") as decisions:
            record = decisions.records.get(name)
            if record is None or request.form.get("revision", record.revision, int) != record.revision:
                raise LrnError(f"{name} has changed since that page was shown, so nothing was done")
            if verdict == "retire":
                retired = count(len(decisions.retire(name)), "name")
                done = f"Retired {retired}. To undo that, bind {name} on its page."
            elif verdict == "confirm":
                done = f"Confirmed {count(len(decisions.confirm(name)), 'name')}."
            else:
                bound = decisions.bind(name, request.form["target"].strip())
                done = f"Bound {count(len(bound), 'name')} to {bound[0].target}."
        flash(done, "good")
    except LrnError as error:
        flash(f"{name}: {error}", "bad")
    if "page" not in request.form:
        return redirect(url_for(".one", site=site, name=name), 303)
    return redirect(url_for(".review", site=site, page=request.form.get("page")), 303)


def _about(site: str) -> dict[str, Any]:
    subject = subject_or_404(site)
    lrn = lrn_of(infostructure_or_404(site), subject.settings)
    return {"site": site, "lrn_of": lambda record: f"{lrn}/{quote_name(record.name)}"}
