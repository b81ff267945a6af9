"""The Flask application: which view answers a request that is not a redirect."""

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, ServiceUnavailable

from lrn_core import environment
from lrn_core.addresses.paths import INVENTORY, STATIC_FULL_TABLE, STATIC_TABLE, Location, quote_name
from lrn_core.lookup.resolving import Answer, Outcome, suggestions
from lrn_core.lookup.table import Table, page_named_by
from lrn_core.moves import moving_to
from lrn_core.pages import wording
from lrn_core.spelling import near
from lrn_resolver import cors, delivery, forwarding, tables
from lrn_resolver.catalog import Catalog, Served
from lrn_resolver.outages import Outages
from lrn_resolver.redirects import is_redirect, redirect, redirect_for
from lrn_resolver.replies import page_or_json, site_context
from lrn_resolver.routing import ANSWER, IS_DOWN, KEYWORD, ROUTED, NameRequest, OtherRequest, request_of

_HEALTH = "/-/health"
_OUT_OF_ORDER = "This site cannot be served just now. Please try again later."


def create_app(catalog: Catalog, outages: Outages) -> Flask:
    app = Flask(__name__, static_folder=None)

    # The router has already read the path, so this answers before Flask's own routing would.
    @app.before_request
    def answer() -> Response:
        routed, resolved, keyword = (request.environ[key] for key in (ROUTED, ANSWER, KEYWORD))
        if (
            request.method == "OPTIONS"
            and isinstance(routed, NameRequest)
            and routed.table.serving.cors != "none"
        ):
            return cors.preflight()
        if request.method not in ("GET", "HEAD"):
            raise MethodNotAllowed(["GET", "HEAD"], "This server only answers GET and HEAD.")
        if isinstance(routed, OtherRequest):
            return _health(catalog) if routed.path == _HEALTH else _infostructures(routed, catalog)
        if request.environ[IS_DOWN]:
            from lrn_resolver.copies import stand_in  # most servers never need its libraries

            return stand_in(routed, resolved.record, outages, wants_copy="copy" in request.args)
        return _named(routed, resolved, keyword, catalog)

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        data = {"error": error.name.lower(), "message": error.description}
        context = {"headline": error.name, "message": error.description, "infostructures": ()}
        response = page_or_json(data, "infostructures.html", context, error.code or 500)
        response.headers.extend((key, value) for key, value in error.get_headers() if key != "Content-Type")
        return response

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        routed, resolved, keyword = (request.environ[key] for key in (ROUTED, ANSWER, KEYWORD))
        if isinstance(routed, NameRequest):
            cors.allow_if_open(response, routed, resolved, keyword)
            response.vary.update(filter(None, resolved.vary.split(", ")))
        return response

    return app


def _named(routed: NameRequest, answer: Answer, keyword: str | None, catalog: Catalog) -> Response:
    if keyword == "frags":
        return tables.frags(routed, everything=tables.argument("frags").lower() == "all")
    if keyword == "list":
        return tables.listing(routed)
    if keyword == "inventory" or (answer.outcome is Outcome.UNKNOWN and routed.name == INVENTORY):
        return tables.inventory(routed)
    if answer.outcome is Outcome.UNKNOWN and routed.name in (STATIC_TABLE, STATIC_FULL_TABLE):
        return tables.frags(routed, everything=routed.name == STATIC_FULL_TABLE)
    if keyword == "info" and answer.outcome is not Outcome.UNKNOWN:
        return _info(routed, answer)
    if own := forwarding.own_file(routed):
        return own
    if answer.record and is_redirect(routed, answer):  # and a plain one would lose the reader's fragment
        return forwarding.stub(routed, answer.record, answer.takes_query)
    file = delivery.file_for(routed, answer) if answer.target else None
    if file is None and answer.target and _lacks_base(routed.table):
        raise ServiceUnavailable(_OUT_OF_ORDER)
    return (
        file
        or _just_moved(routed, answer, catalog)
        or _absent(routed, Answer(Outcome.UNKNOWN) if answer.target else answer)
    )


def _just_moved(routed: NameRequest, answer: Answer, catalog: Catalog) -> Response | None:
    """Follows a file that went before our table heard of it: by the move's plan, or else by a newer table."""
    folder, served = routed.table.folder, catalog.get(routed.table.name)
    path = Location.of(answer.target).path if answer.target else routed.name or ""
    if folder and (new := moving_to(folder.root, path)) and folder.find(new):
        onward = redirect(routed.table, 307, routed.url_of(Location(new).target))
    elif served and (table := served.table(is_urgent=True)) and table is not routed.table:
        routed, asked = (
            routed._replace(table=table),
            request_of(request.environ, request.environ.get("QUERY_STRING", "")),
        )
        answer = routed.answer(asked)
        if not (found := redirect_for(routed, answer, asked)):
            return _named(routed, answer, None, catalog)
        onward = found
    else:
        return None
    return Response(b"", *onward)


def _lacks_base(table: Table) -> bool:
    """Says whether the base is missing or empty, as a volume leaves it that was not mounted."""
    try:
        return table.folder is not None and not any(table.folder.root.iterdir())
    except OSError:
        return True


def _info(routed: NameRequest, answer: Answer) -> Response:
    record = answer.record_for(routed.name or "")
    assert record
    offered = [] if record.resolves else suggestions(record.name, answer, routed.table)
    info = record.details() | {"url": routed.url_for(answer) if record.resolves else ""}
    context = site_context(routed) | {"info": info, "suggestions": offered}
    return page_or_json(info | {"suggestions": [other.summary() for other in offered]}, "info.html", context)


def _absent(routed: NameRequest, answer: Answer) -> Response:
    if answer.status in (403, 406):
        abort(answer.status)
    name, record = routed.name or routed.table.serving.start, answer.record
    # At the root, a short name that is spelt right is still no address.
    offered = [
        one for one in suggestions(name, answer, routed.table) if one.name != name or routed.is_at_root
    ]
    message, data = wording.explanation(name, record), answer.details(name)
    page = record and page_named_by(record)  # which may be lost while some of its sections live on
    context = site_context(routed) | {
        "headline": wording.headline(record),
        "message": message,
        "record": record,
        "suggestions": routed.table.offers_for(record) if record else offered,
        "script": forwarding.tag_for(routed, page) if page else "",
    }
    body = {**data, "error": data["state"], "message": message, "suggestions": [r.summary() for r in offered]}
    return page_or_json(body, "absent.html", context, answer.status)


def _infostructures(routed: OtherRequest, catalog: Catalog) -> Response:
    entries = {
        name: {
            "name": name,
            "title": table.about.title,
            "names": table.about.listed,
            "url": f"{routed.mount}/{quote_name(name)}/",
        }
        for name, served in catalog.all().items()
        if (table := served.table())
    }
    shown, data = list(entries.values()), {}
    if routed.is_unavailable:
        status, headline, message = 503, "Out of order", _OUT_OF_ORDER
        shown, data = [], {"error": "unavailable", "message": message}
    elif routed.path in ("", "/"):
        status, headline = 200, "Infostructures"
        message = "Sites whose pages and sections have lasting names." if shown else "There are none yet."
    else:
        status, headline = 404, "There is nothing at this address"
        message = "It may be in one of these." if shown else "Check its spelling."
        asked = (routed.path or "").lstrip("/").partition("/")[0]
        shown = [entries[name] for name in near(asked, entries)] or shown
        data = {"error": "unknown", "message": f"{headline}."}
    context = {"headline": headline, "message": message, "infostructures": shown}
    return page_or_json({**data, "infostructures": shown}, "infostructures.html", context, status)


def _health(catalog: Catalog) -> Response:
    """Answers 200 while any site is answered: one broken file is no reason to take a server out of a pool."""
    states = {name: _state_of(served) for name, served in catalog.all().items()}
    kinds = set(states.values())
    status = "down" if kinds <= {"down"} else "ok" if kinds == {"ok"} else "degraded"
    response = jsonify(status=status, infostructures=states)
    response.status_code = 503 if status == "down" else 200
    response.cache_control.no_store = True
    return response


def _state_of(served: Served) -> str:
    table = served.table()
    if table is None or table.about.is_empty:
        return "down"
    serves_pages = not table.serving.site or table.name == environment.root()
    return "down" if serves_pages and _lacks_base(table) else "stale" if served.is_broken else "ok"
