"""The resolver's side of old deep links: the script, its tables, and a stub where a redirect will not do."""

from functools import lru_cache
from pathlib import Path

from flask import Response
from markupsafe import Markup

from lrn_core import limits
from lrn_core.addresses.paths import quote_target, without_fragment
from lrn_core.addresses.urls import NOWHERE, Root, join
from lrn_core.forwarding import OLD_PAGES, OWN_FOLDER, old_pages_file, pages_of_routes, routes_file
from lrn_core.html.page import read_page
from lrn_core.lookup.table import Table, page_named_by
from lrn_core.names.record import Record
from lrn_core.pages.scripts import FORWARD, has_router, is_router, script_tag, script_text
from lrn_resolver.replies import conditional, html_page
from lrn_resolver.routing import NameRequest

_SCRIPT_SECONDS = 24 * 60 * 60


def own_file(routed: NameRequest) -> Response | None:
    """Returns the script or one of its tables, if that is what was asked for."""
    table, name = routed.table, routed.name or ""
    if routed.is_at_root or not name.startswith(OWN_FOLDER):
        return None
    name = name.removeprefix(OWN_FOLDER)

    def address_of(record: Record) -> str:
        return quote_target(table.serving.address_of(record))

    if name == FORWARD:
        response = Response(script_text(FORWARD), mimetype="text/javascript")
        response.cache_control.max_age = _SCRIPT_SECONDS
    elif name == OLD_PAGES:
        response = _table(old_pages_file(table, address_of))
    elif pages := pages_of_routes(name):
        response = _table(next(filter(None, (routes_file(page, table, address_of) for page in pages)), b"[]"))
    else:
        return None
    response.add_etag()
    return conditional(response)


def _table(data: bytes) -> Response:
    return Response(data, mimetype="application/json", headers={"Cache-Control": "no-cache"})


def stub(routed: NameRequest, record: Record, takes_query: bool) -> Response:
    """Returns a page that sends a browser on. Unlike a server, it can see the fragment."""
    address = routed.table.serving.address_of(record)
    url = routed.url_of(address)
    script = _tag(
        routed, page=page_named_by(record), to=quote_target(address), named=None if takes_query else ""
    )
    title = record.description or record.name
    context = {
        "url": url,
        "canonical": without_fragment(url),
        "title": title,
        "script": script,
        "is_xml": False,
    }
    return html_page("stub.html", context)


def tag_for(routed: NameRequest, page: str, file: Path | None = None) -> Markup:
    """Returns the script tag that a page needs, which for most is none. `file` is where the page is."""
    table = routed.table
    if not (table.serving.forward and table.has_old_pages):
        return Markup()
    if table.old_anchors_at(page):
        return _tag(routed, page=page)
    return _tag(routed) if file and _has_router(table, page, file, file.stat().st_ctime_ns) else Markup()


def _tag(routed: NameRequest, **data: str | None) -> Markup:
    return script_tag(routed.names_url + OWN_FOLDER + FORWARD, routed.pages_url, **data)


def _has_router(table: Table, page: str, file: Path, version: int) -> bool:
    folder = table.folder
    return folder is not None and _routes_itself(folder.root, table.serving.root, page, file, version)


@lru_cache(maxsize=1 << 14)
def _routes_itself(base: Path, root_path: str, page: str, file: Path, version: int) -> bool:
    root = Root(join(NOWHERE, root_path))

    def read(url: str) -> bool:
        script = (base / (root.path_of(url) or "")).resolve()
        return (
            script.is_relative_to(base) and script.is_file() and _is_router(script, script.stat().st_ctime_ns)
        )

    data = file.read_bytes()
    return has_router(read_page(data, url=root.url_of(page)), data, read)


@lru_cache(maxsize=1 << 10)
def _is_router(script: Path, version: int) -> bool:
    return script.stat().st_size <= limits.PAGE_BYTES and is_router(script.read_bytes())
