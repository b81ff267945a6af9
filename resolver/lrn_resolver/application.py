"""The WSGI application: redirects straight away, and everything else through Flask."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

from lrn_core import environment
from lrn_core.lookup.resolving import name_by_query
from lrn_resolver.catalog import Catalog
from lrn_resolver.outages import Outages
from lrn_resolver.redirects import Redirect, redirect_for
from lrn_resolver.routing import ANSWER, IS_DOWN, KEYWORD, ROUTED, NameRequest, Router, as_text, request_of
from lrn_resolver.shortcuts import Shortcuts

if TYPE_CHECKING:
    from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment


class Resolver:
    def __init__(self, verifies: bool = True) -> None:
        """Unless it `verifies`, it finds damage to a compiled table only by meeting it."""
        self.catalog = Catalog(environment.directory(), verifies)
        self._outages = Outages(environment.directory())
        self._router = Router(self.catalog, environment.prefix(), environment.root())
        self._shortcuts = Shortcuts(self._router, self._outages)

    def __call__(self, environ: "WSGIEnvironment", start_response: "StartResponse") -> Iterable[bytes]:
        if redirect := self._shortcut(environ, may_wait=True):
            start_response(*redirect)
            return []
        return self._answer(environ, start_response)

    def ready_redirect(self, environ: "WSGIEnvironment") -> Redirect | None:
        """Returns the answer, if it is a redirect that needs no look at the files or the database."""
        return self._shortcut(environ, may_wait=False)

    def _shortcut(self, environ: "WSGIEnvironment", may_wait: bool) -> Redirect | None:
        if environ.get("QUERY_STRING") or environ["REQUEST_METHOD"] not in ("GET", "HEAD"):
            return None
        return self._shortcuts.find(environ.get("SCRIPT_NAME", ""), environ.get("PATH_INFO", ""), may_wait)

    def _answer(self, environ: "WSGIEnvironment", start_response: "StartResponse") -> Iterable[bytes]:
        request = self._router.route(
            as_text(environ.get("SCRIPT_NAME", "")), as_text(environ.get("PATH_INFO", ""))
        )
        query = environ.get("QUERY_STRING", "")
        keyword, answer, is_down = None, None, False
        if isinstance(request, NameRequest) and query and not request.is_at_root:
            keyword, value = _keyword(query, of_a_name=bool(request.name))
            if keyword == "name":  # as a static export spells a name that has no stub
                request, query, keyword = request._replace(name=value, is_by_query=True), "", None
        if isinstance(request, NameRequest) and query and keyword in (None, "info"):
            name, query = name_by_query(request.name or "", query, request.table)
            request = request._replace(name=name or request.name)
        if isinstance(request, NameRequest):
            asked = request_of(environ, query)
            answer = request.answer(asked)
            if not keyword and environ["REQUEST_METHOD"] in ("GET", "HEAD"):
                is_down = bool(answer.record and answer.record.is_watched) and self._outages.is_down(
                    answer.target
                )
                if not is_down and (redirect := redirect_for(request, answer, asked)):
                    start_response(*redirect)
                    return []
        environ.update({ROUTED: request, ANSWER: answer, KEYWORD: keyword, IS_DOWN: is_down})
        return self._pages(environ, start_response)

    @cached_property
    def _pages(self) -> "WSGIApplication":
        from lrn_resolver.views import create_app  # importing Flask takes longer than a whole CGI redirect

        return create_app(self.catalog, self._outages)


def _keyword(query: str, of_a_name: bool) -> tuple[str | None, str]:
    keywords = ("info",) if of_a_name else ("frags", "list", "info", "name", "inventory")
    pairs = ((key.lower(), value) for key, value in parse_qsl(query, keep_blank_values=True))
    # With a value, the others are a page's own query.
    meant = (
        (key, value) for key, value in pairs if key in keywords and (key in ("frags", "name") or not value)
    )
    return next(meant, (None, ""))
