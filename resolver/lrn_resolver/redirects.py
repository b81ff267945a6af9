"""The answers that are redirects. They are most of the traffic, and need neither Flask nor a body."""

from urllib.parse import quote

from lrn_core.addresses.paths import is_elsewhere, quote_name, without_fragment
from lrn_core.forwarding import ORIGIN_PARAMETER, Help, help_needed
from lrn_core.lookup.resolving import Answer, Outcome
from lrn_core.lookup.table import Table, page_named_by
from lrn_core.names.record import Kind
from lrn_core.rules.request import Request
from lrn_core.rules.rule import Query
from lrn_resolver.routing import NameRequest

# Not even a 301 is kept: a page may move back, and a browser that remembers both moves goes in a circle.
_REDIRECTS = {
    301: ("301 Moved Permanently", "max-age=0"),
    302: ("302 Found", "no-cache"),
    303: ("303 See Other", "no-cache"),
    307: ("307 Temporary Redirect", "no-cache"),
    308: ("308 Permanent Redirect", "max-age=0"),
}

ANY_ORIGIN = ("Access-Control-Allow-Origin", "*")  # with which a browser sends no cookies

#: What `start_response` takes: the status and the headers.
Redirect = tuple[str, list[tuple[str, str]]]


def redirect_for(request: NameRequest, answer: Answer, asked: Request) -> Redirect | None:
    """Returns the redirect that answers a request, or None if it takes a page or a file."""
    table, query = request.table, asked.query
    if answer.rule and answer.target:
        location = _with_query(request.url_for(answer), query, answer.rule.query)
        return redirect(table, answer.status, location, answer.vary)
    if request.name is None:
        return redirect(
            table, 302, request.url_for(answer) if answer.outcome is Outcome.FOUND else request.names_url
        )
    if not is_redirect(request, answer):
        return None
    location, query = request.url_for(answer), query if answer.takes_query else ""
    needed = _help_needed(request, answer)
    if (
        needed is not Help.NONE and "text/html" in asked.accept
    ):  # a browser, which will run the forwarding script
        if needed is Help.STUB:
            return None
        assert answer.record
        location = without_fragment(location)
        query = f"{query}&{ORIGIN_PARAMETER}={quote_name(page_named_by(answer.record) or '')}".lstrip("&")
    status = answer.status if answer.outcome is Outcome.MOVED else 302
    return redirect(table, status, _with_query(location, query), vary="" if needed is Help.NONE else "Accept")


def is_redirect(request: NameRequest, answer: Answer) -> bool:
    """Says whether a name is answered by sending the reader on."""
    if answer.outcome is Outcome.FILE:
        return request.is_by_query or not request.is_hosted_here
    return answer.outcome is Outcome.MOVED or (
        answer.outcome is Outcome.FOUND and not is_inline(request, answer)
    )


def _help_needed(request: NameRequest, answer: Answer) -> Help:
    """Returns what a reader needs besides a plain redirect. Only pages served here have the script."""
    if answer.record is None or not request.table.serving.forward:
        return Help.NONE
    needed = help_needed(answer.record, request.table)
    if request.is_hosted_here:
        return Help.NONE if needed is Help.SCRIPT else needed
    return Help.NONE if needed is Help.NONE else Help.STUB


def is_inline(request: NameRequest, answer: Answer) -> bool:
    is_short = answer.record is not None and answer.record.kind is Kind.SHORT and bool(request.name)
    return (
        request.table.serving.inline
        and is_short
        and request.is_hosted_here
        and not is_elsewhere(answer.target)
    )


def redirect(table: Table, status: int, location: str, vary: str = "") -> Redirect:
    line, caching = _REDIRECTS[status]
    headers = [("Location", location), ("Cache-Control", caching), ("Content-Length", "0")]
    if table.serving.cors != "none":
        headers.append(ANY_ORIGIN)
    return line, [*headers, ("Vary", vary)] if vary else headers


def _with_query(url: str, query: str, how: Query = Query.PASS) -> str:
    address, mark, fragment = url.partition("#")
    if not query or how is Query.DROP or ("?" in address and how is Query.PASS):
        return url
    written = quote(query, safe="%&=+,;/?:@!$'()*[]", encoding="latin-1", errors="replace")
    return f"{address}{'&' if '?' in address else '?'}{written}{mark}{fragment}"
