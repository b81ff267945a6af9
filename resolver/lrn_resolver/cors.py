"""Which answers a script on another site may read. Redirects get the header where they are made."""

from flask import Response

from lrn_core.addresses.paths import INVENTORY, STATIC_FULL_TABLE, STATIC_TABLE
from lrn_core.lookup.resolving import Answer
from lrn_core.media import LINKED_DATA_SUFFIXES
from lrn_resolver.redirects import ANY_ORIGIN
from lrn_resolver.routing import NameRequest

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, HEAD",
    "Access-Control-Allow-Headers": "*",
    "Access-Control-Max-Age": "86400",
}


def preflight() -> Response:
    return Response(status=204, headers=[ANY_ORIGIN, *_PREFLIGHT.items()])


def allow_if_open(response: Response, routed: NameRequest, answer: Answer, keyword: str | None) -> None:
    """Opens tables, linked data and errors. Pages stay closed, since they may be an intranet's."""
    policy, name = routed.table.serving.cors, routed.name or ""
    is_table = keyword is not None or name in (INVENTORY, STATIC_TABLE, STATIC_FULL_TABLE)
    is_open = is_table or not answer.target or answer.target.lower().endswith(LINKED_DATA_SUFFIXES)
    if policy == "all" or (policy == "names" and is_open):
        response.headers.update([ANY_ORIGIN, ("Access-Control-Expose-Headers", "ETag")])
