"""An infostructure's names: `?frags` and `?inventory` for robots, `?List` for people."""

import zlib
from collections.abc import Iterator
from urllib.parse import urlencode

from flask import Response, request

from lrn_core.inventory import dump_inventory
from lrn_core.lookup.paging import Pager
from lrn_core.pages.render import by_page
from lrn_resolver.replies import conditional, page_or_json, site_context
from lrn_resolver.routing import NameRequest

NAMES_PER_PAGE = 500

_GZIP_CONTAINER = 31


def frags(routed: NameRequest, everything: bool) -> Response:
    compress = request.accept_encodings["gzip"] > 0
    pieces = routed.table.frags(everything)
    response = Response(_gzipped(pieces) if compress else pieces, mimetype="text/plain")
    if compress:
        response.content_encoding = "gzip"
    response.vary.add("Accept-Encoding")
    variant = ("-all" if everything else "") + ("-gzip" if compress else "")
    return _streamed(response, routed.table.about.digest + variant)


def inventory(routed: NameRequest) -> Response:
    response = Response(dump_inventory(routed.table), mimetype="application/octet-stream")
    return _streamed(response, f"{routed.table.about.digest}-inventory")


def _streamed(response: Response, etag: str) -> Response:
    response.automatically_set_content_length = False  # it would have to hold the whole text
    response.cache_control.no_cache = True
    response.set_etag(etag)
    return conditional(response)


def listing(routed: NameRequest) -> Response:
    query, pager = argument("q").strip(), Pager(NAMES_PER_PAGE, argument("page"))
    records = routed.table.search(query, pager)
    page, pages, total = pager.page, pager.pages, pager.total

    def url_of(number: int) -> str | None:
        arguments = urlencode({"q": query, "page": number} if query else {"page": number})
        return f"{routed.names_url}?List&{arguments}" if 1 <= number <= pages else None

    paging = {
        "page": page,
        "pages": pages,
        "previous": url_of(page - 1),
        "next": url_of(page + 1),
    }
    data = {
        "infostructure": routed.table.name,
        "total": total,
        **paging,
        "names": [r.summary() for r in records],
    }
    context = site_context(routed) | {
        "query": query,
        "total": total,
        "pager": paging,
        "groups": by_page(records),
    }
    return page_or_json(data, "list.html", context)


def argument(name: str) -> str:
    return next((value for key, value in request.args.items() if key.lower() == name), "")


def _gzipped(pieces: Iterator[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(wbits=_GZIP_CONTAINER)
    yield from filter(None, map(compressor.compress, pieces))
    yield compressor.flush()
