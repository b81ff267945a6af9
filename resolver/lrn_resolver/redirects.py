"""The answers that are redirects. They are most of the traffic, and need neither Flask nor a body."""

from typing import NamedTuple
from urllib.parse import quote

from lrn_core.addresses import is_url, quote_name
from lrn_core.forwarding import ORIGIN_PARAMETER, needs_origin
from lrn_core.names.record import Kind
from lrn_core.resolving import Answer, Outcome
from lrn_resolver.routing import NameRequest

# Short, because a page may move back, and a browser that remembers both moves goes round in a circle.
_MOVED_SECONDS = 3600


class Redirect(NamedTuple):
    status: str
    headers: list[tuple[str, str]]


def found(location: str) -> Redirect:
    return Redirect(
        "302 Found", [("Location", location), ("Cache-Control", "no-cache"), ("Content-Length", "0")]
    )


def redirect_for(request: NameRequest, answer: Answer, query: str, accept: str) -> Redirect | None:
    if request.name is None:
        return found(request.url_of(answer.target) if answer.outcome is Outcome.FOUND else request.names_url)
    if answer.outcome is Outcome.MOVED:
        return _moved(request, answer, query, accept)
    if answer.outcome is Outcome.FOUND and not is_inline(request, answer):
        takes_query = not answer.record or answer.record.is_address
        return found(_with_query(request.url_of(answer.target), query if takes_query else ""))
    if answer.outcome is Outcome.FILE and (request.is_by_query or not request.is_hosted_here):
        return found(_with_query(request.url_of(answer.target), query))
    return None


def is_inline(request: NameRequest, answer: Answer) -> bool:
    is_short = answer.record is not None and answer.record.kind is Kind.SHORT and bool(request.name)
    return request.table.serving.inline and is_short and request.is_hosted_here and not is_url(answer.target)


def _moved(request: NameRequest, answer: Answer, query: str, accept: str) -> Redirect:
    assert answer.record
    location = request.url_of(answer.target)
    headers = [("Cache-Control", f"max-age={_MOVED_SECONDS}"), ("Content-Length", "0")]
    if request.is_hosted_here and needs_origin(answer.record, request.table):
        headers.append(("Vary", "Accept"))
        if "text/html" in accept:  # a browser, which will run the forwarding script
            location = location.partition("#")[0]
            query = f"{query}&{ORIGIN_PARAMETER}={quote_name(answer.record.name)}".lstrip("&")
    return Redirect("301 Moved Permanently", [("Location", _with_query(location, query)), *headers])


def _with_query(url: str, query: str) -> str:
    """A page's own scripts may read its query, as a search page's do."""
    address, mark, fragment = url.partition("#")
    if not query or "?" in address:
        return url
    return f"{address}?{quote(query, safe='%&=+,;', encoding='latin-1', errors='replace')}{mark}{fragment}"
