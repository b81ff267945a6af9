"""The resolver's own pages, as HTML or JSON, and the conditional requests of RFC 9110."""

from collections.abc import Mapping
from typing import Any

from flask import Response, jsonify, request
from werkzeug.exceptions import PreconditionFailed
from werkzeug.http import is_resource_modified, parse_range_header

from lrn_core.media import wants_json
from lrn_core.pages.render import render
from lrn_resolver.routing import NameRequest

NOTHING_REMOTE = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page_or_json(
    data: Mapping[str, Any], template: str, context: Mapping[str, Any], status: int = 200
) -> Response:
    if wants_json(request.headers.get("Accept", "")):
        return _negotiated(jsonify(data), status)
    return html_page(template, context, status)


def html_page(template: str, context: Mapping[str, Any], status: int = 200) -> Response:
    response = Response(render(template, **context), mimetype="text/html")
    response.headers["Content-Security-Policy"] = f"{NOTHING_REMOTE}; script-src 'self'; connect-src 'self'"
    return _negotiated(response, status)


def _negotiated(response: Response, status: int) -> Response:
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
        "names": routed.names_url,
        "folder": "",
        "list": f"{routed.names_url}?List",
    }
    return {"site": site, "href": routed.lrn_of}


def conditional(response: Response, length: int | None = None) -> Response:
    """Turns a full answer into the 304, 412 or, if its `length` is given, 206 that the request asks for."""
    etag, _ = response.get_etag()
    if not _preconditions_hold(response, etag or ""):
        response.close()
        raise PreconditionFailed
    environ = {
        key: value for key, value in request.environ.items() if key not in ("HTTP_IF_MATCH", "HTTP_RANGE")
    }
    is_wanted = is_resource_modified(environ, etag, last_modified=response.last_modified)
    if length and is_wanted and (part := _one_part(length)):
        environ["HTTP_RANGE"] = part
    response.make_conditional(environ, accept_ranges=length is not None, complete_length=length)
    return response


def _preconditions_hold(response: Response, etag: str) -> bool:
    if request.if_match:
        return request.if_match.contains(etag)
    since = request.if_unmodified_since
    return not (since and response.last_modified and response.last_modified > since)


def _one_part(length: int) -> str | None:
    """Returns the one range to send. For several, or one that is not understood, the whole will do."""
    asked = parse_range_header(request.headers.get("Range"))
    if asked is None or asked.units != "bytes" or len(asked.ranges) != 1:
        return None
    [(start, _)] = asked.ranges
    return "bytes=0-" if start < -length else asked.to_header()
