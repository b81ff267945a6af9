"""The answers that are redirects. They are most of the traffic, and need neither Flask nor a body."""

from urllib.parse import quote

from lrn_core.addresses.paths import is_elsewhere, quote_name
from lrn_core.forwarding import ORIGIN_PARAMETER, needs_origin
from lrn_core.lookup.resolving import Answer, Outcome
from lrn_core.names.record import Kind
from lrn_resolver.routing import NameRequest

# Short, because a page may move back, and a browser that remembers both moves goes round in a circle.
_FOR_A_WHILE = "max-age=3600"
_REDIRECTS = {
    301: ("301 Moved Permanently", _FOR_A_WHILE),
    302: ("302 Found", "no-cache"),
    303: ("303 See Other", "no-cache"),
    307: ("307 Temporary Redirect", "no-cache"),
    308: ("308 Permanent Redirect", _FOR_A_WHILE),
}


#: What `start_response` takes: the status and the headers.
Redirect = tuple[str, list[tuple[str, str]]]


def found(location: str) -> Redirect:
    return redirect(302, location)


def redirect_for(request: NameRequest, answer: Answer, query: str, accept: str) -> Redirect | None:
    if answer.rule and answer.target:
        location = _with_query(request.url_of(answer.target), query)
        return redirect(answer.status, location, varies=answer.rule.varies)
    if request.name is None:
        return found(request.url_of(answer.target) if answer.outcome is Outcome.FOUND else request.names_url)
    if answer.outcome is Outcome.MOVED:
        return _moved(request, answer, query, accept)
    if answer.outcome is Outcome.FOUND and not is_inline(request, answer):
        return found(_with_query(request.url_of(answer.target), query if answer.takes_query else ""))
    if answer.outcome is Outcome.FILE and (request.is_by_query or not request.is_hosted_here):
        return found(_with_query(request.url_of(answer.target), query))
    return None


def is_inline(request: NameRequest, answer: Answer) -> bool:
    is_short = answer.record is not None and answer.record.kind is Kind.SHORT and bool(request.name)
    return (
        request.table.serving.inline
        and is_short
        and request.is_hosted_here
        and not is_elsewhere(answer.target)
    )


def _moved(request: NameRequest, answer: Answer, query: str, accept: str) -> Redirect:
    assert answer.record
    location = request.url_of(answer.target)
    varies = request.is_hosted_here and needs_origin(answer.record, request.table)
    if varies and "text/html" in accept:  # a browser, which will run the forwarding script
        location = location.partition("#")[0]
        query = f"{query}&{ORIGIN_PARAMETER}={quote_name(answer.record.name)}".lstrip("&")
    return redirect(answer.status, _with_query(location, query), varies)


def redirect(status: int, location: str, varies: bool = False) -> Redirect:
    line, caching = _REDIRECTS[status]
    headers = [("Location", location), ("Cache-Control", caching), ("Content-Length", "0")]
    return line, [*headers, ("Vary", "Accept")] if varies else headers


def _with_query(url: str, query: str) -> str:
    address, mark, fragment = url.partition("#")
    if not query or "?" in address:
        return url
    return f"{address}?{quote(query, safe='%&=+,;', encoding='latin-1', errors='replace')}{mark}{fragment}"
