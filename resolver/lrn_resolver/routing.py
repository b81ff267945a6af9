"""From a request's path to an infostructure and a name, and from a target back to a URL.

Every URL is made of the mount point and the table. The Host header and its kin are never read.
"""

from collections.abc import Mapping
from typing import NamedTuple

from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import quote_name, text_of_path
from lrn_core.lookup.resolving import Answer, Outcome, look_up
from lrn_core.lookup.table import Table
from lrn_core.names.record import Record
from lrn_core.rules.request import Request
from lrn_resolver.catalog import Catalog

#: The keys of the WSGI environment under which the views get what is already known.
ROUTED, ANSWER, KEYWORD, IS_DOWN = "lrn.request", "lrn.answer", "lrn.keyword", "lrn.is_down"


class NameRequest(NamedTuple):
    table: Table
    name: str | None  # None for the infostructure itself, without a slash
    names_url: str  # ends in a slash, as the next does
    pages_url: str
    is_at_root: bool = False
    is_by_query: bool = False

    @property
    def is_hosted_here(self) -> bool:
        return self.pages_url.startswith("/")

    def answer(self, asked: Request) -> Answer:
        # Short names keep to their prefix, out of the way of the site's own addresses.
        return look_up(self.name or "", self.table, not self.is_at_root, asked)

    def url_of(self, target: str) -> str:
        return reader_url(self.pages_url, target)

    def url_for(self, answer: Answer) -> str:
        """Returns where an answer sends a reader. A rule's target stays as the author wrote it."""
        serving, record = self.table.serving, answer.record
        if answer.rule:
            return self.url_of(answer.target)
        is_moved = record is not None and answer.outcome is Outcome.MOVED
        return self.url_of(serving.address_for(answer.target, record.name if record and is_moved else ""))

    def lrn_of(self, record: Record) -> str:
        return self.names_url + quote_name(record.name)


class OtherRequest(NamedTuple):
    mount: str
    path: str | None  # below the mount, if it is
    is_unavailable: bool = False


class Router:
    def __init__(self, catalog: Catalog, prefix: str, root: str | None) -> None:
        self.catalog = catalog
        self._prefix = prefix
        self._root = root

    def route(self, script: str, path: str) -> NameRequest | OtherRequest:
        """Returns what a path asks for. A mount point, such as a ScriptAlias, stands in for the prefix."""
        script = "".join(f"/{quote_name(part)}" for part in script.split("/") if part)
        prefix = self._prefix if self._root or not script or _is_below(path, self._prefix) else ""
        mount = script + quote_name(prefix)
        rest = path[len(prefix) :] if _is_below(path, prefix) else None
        first, slash, name = (rest or "")[1:].partition("/")
        served = self.catalog.get(first) if first else None
        root = self.catalog.get(self._root) if self._root else None
        is_ours = rest is not None and (first == "-" or (bool(prefix) and not first))
        is_at_root = served is None and root is not None and not is_ours
        served = root if is_at_root else served
        table = served.table() if served else None
        if table is None:
            return OtherRequest(mount, rest, is_unavailable=served is not None)
        names_url = f"{mount}/{quote_name(table.name)}/"
        pages_url = (
            f"{script}/" if served is root and table.serving.folder else table.serving.site or names_url
        )
        asked = path[1:] if is_at_root else name if slash else None
        return NameRequest(table, asked, names_url, pages_url, is_at_root)


def _is_below(path: str, prefix: str) -> bool:
    return f"{path}/".startswith(f"{prefix}/")


def request_of(environ: Mapping[str, str], query: str) -> Request:
    """Returns what rules may ask of a request. gunicorn and Apache tell how its path was written."""
    raw_path, _, _ = (environ.get("RAW_URI") or environ.get("REQUEST_URI") or "").partition("?")
    accept, agent = environ.get("HTTP_ACCEPT", ""), environ.get("HTTP_USER_AGENT", "")
    return Request(accept, agent, environ.get("HTTP_ACCEPT_LANGUAGE", ""), query, as_text(raw_path))


def as_text(wsgi_string: str) -> str:
    """Decodes a path, whose bytes PEP 3333 hands over as Latin-1."""
    return wsgi_string if wsgi_string.isascii() else text_of_path(wsgi_string.encode("latin-1"))
