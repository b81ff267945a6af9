"""The resolver's own pages, as HTML or as JSON."""

from collections.abc import Mapping
from typing import Any

from flask import Response, jsonify, request

from lrn_core.negotiation import wants_json
from lrn_core.pages.render import forwarding_script_hash, render
from lrn_resolver.conditions import conditional
from lrn_resolver.routing import NameRequest

NOTHING_REMOTE = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page_or_json(
    data: Mapping[str, Any], template: str, context: Mapping[str, Any], status: int = 200
) -> Response:
    if wants_json(request.headers.get("Accept", "")):
        response = jsonify(data)
    else:
        response = Response(render(template, **context), mimetype="text/html")
        response.headers["Content-Security-Policy"] = (
            f"{NOTHING_REMOTE}; script-src '{forwarding_script_hash()}'"
        )
    response.status_code = status
    response.vary.add("Accept")
    response.cache_control.no_cache = True
    if status == 200:
        response.add_etag()
        return conditional(response)
    return response


def site_context(routed: NameRequest) -> dict[str, Any]:
    table = routed.table
    site = {
        "name": table.name,
        "title": table.about.title,
        "home": routed.names_url,
        "list": f"{routed.names_url}?List",
    }
    return {"site": site, "href": routed.lrn_of}
