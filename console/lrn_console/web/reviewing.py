"""The questions that await a decision, one at a time."""

import json
import re
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web.listing import matching
from lrn_console.web.state import Made, infostructure_or_404, state
from lrn_console.wording import outcome, waiting
from lrn_core.errors import LrnError
from lrn_core.lookup.paging import Pager
from lrn_core.names.questions import Question, tally
from lrn_robot.names import review as reviewing
from lrn_robot.names.review import Review, Verdict

views = Blueprint("review", __name__, url_prefix="/sites/<site>/review")
_LISTED = 50
_ADDRESS = re.compile(r"\S*(?:[/#]|\.html?$)\S*")


@views.get("")
def index(site: str) -> str:
    review = Review(infostructure_or_404(site))
    waits = review.questions
    question = review.about(request.args.get("at", ""))
    pager = Pager(_LISTED, request.args.get("page", ""))
    # A question that has been decided, as after Back, gives way to the one that now has its number.
    near = request.args.get("number", pager.skip + 1, int) - 1
    position = waits.index(question) if question else max(0, min(near, len(waits) - 1))
    query = request.args.get("q", "")
    numbered = matching([(number, one.names, one) for number, one in enumerate(waits, 1)], query)
    if "page" not in request.args and not query:
        pager.page = position // _LISTED + 1
    context = {
        "summary": waiting(*tally(waits)),
        "number": position + 1,
        "listed": pager.take_or_last(numbered),
        "following": waits[(position + 1) % len(waits)].first.name if waits else "",
        **card(review, waits[position] if waits else None),
    }
    return render_template("review.html", site=site, pager=pager, **context)


def card(review: Review, question: Question | None) -> dict[str, Any]:
    """Returns what question.html shows."""
    typed = request.args.get("target", "").strip()
    context = {
        "question": question,
        "typed": typed,
        "found": review.search(typed) if typed else [],
        "excerpt": review.excerpt,
        "made": len(state().decisions.get((request.view_args or {})["site"], ())),
    }
    if question is None:
        return context
    return context | {
        "shown": json.dumps(reviewing.revisions(question)),
        "reason": reviewing.reason_for(question),
        "advice": review.pin_advice(question),
        "candidates": review.candidates(question),
        "former_place": reviewing.former_place,
    }


@views.post("")
def decide(site: str) -> ResponseReturnValue:
    """Makes a decision, and shows the next question. After a refusal or a search, it shows the same one."""
    infostructure, form = infostructure_or_404(site), request.form
    target = form.get("offer") or form.get("target", "").strip()
    # Enter binds only what is plainly an address: a word may happen to be some other place's name.
    if "search" in form or ("enter" in form and not _ADDRESS.fullmatch(target)):
        return _back_to(site, form["name"], target=target)
    try:
        shown, verdict = dict(json.loads(form["shown"])), Verdict(form.get("verdict", Verdict.BIND))
    except (TypeError, ValueError):
        abort(400, "That is not a decision.")
    asked = (form["shown"], verdict, target if verdict is Verdict.BIND else "")
    with state().deciding:
        made = state().decisions.setdefault(site, [])
        try:
            if not made or made[-1].form != asked:  # or else it is a double click
                made.append(
                    Made(asked, form["name"], reviewing.decide(infostructure, shown, verdict, target))
                )
        except LrnError as error:
            flash(str(error), "bad")
            return _back_to(site, form["name"], target=form.get("target") or None)
        flash(outcome(made[-1].decision), "good")
    return _back_to(site, form.get("following") or form["name"])


@views.post("/undo")
def undo(site: str) -> ResponseReturnValue:
    infostructure = infostructure_or_404(site)
    with state().deciding:
        made = state().decisions.get(site)
        try:
            if not made or request.form.get("made", type=int) != len(made):
                raise LrnError("the decisions have changed since that page was shown, so nothing was undone")
            reviewing.undo(infostructure, made[-1].decision)
        except LrnError as error:
            flash(str(error), "bad")
            return _back_to(site, request.form.get("name", ""))
        flash("Undone.", "good")
        return _back_to(site, made.pop().name)


def _back_to(site: str, name: str, target: str | None = None) -> ResponseReturnValue:
    if "alone" in request.form:
        return redirect(url_for("names.one", site=site, name=name, target=target), 303)
    place: dict[str, Any] = {key: request.form.get(key) or None for key in ("number", "q")}
    return redirect(url_for(".index", site=site, at=name, target=target, **place), 303)
