"""What a reader gets in place of a link that is down."""

import re
import time
from collections.abc import Iterator
from email.utils import formatdate
from functools import lru_cache
from mimetypes import guess_extension
from typing import NamedTuple
from urllib.parse import urlsplit

from flask import Response, request
from sqlalchemy import Connection, select

from lrn_core import limits
from lrn_core.addresses.paths import quote_fragment, quote_target, without_fragment
from lrn_core.data.archive import Archive, Version
from lrn_core.data.health import OUT
from lrn_core.data.places import key_of
from lrn_core.data.schema import AnyRow, targets
from lrn_core.durations import as_iso, as_words
from lrn_core.html.inert import Inert, make_inert
from lrn_core.media import HTML, is_textual
from lrn_core.names.record import Record
from lrn_core.pages.render import render
from lrn_resolver.outages import Outages
from lrn_resolver.replies import NOTHING_REMOTE, page_or_json
from lrn_resolver.routing import NameRequest

_SANDBOX = f"sandbox allow-popups allow-popups-to-escape-sandbox; {NOTHING_REMOTE}; form-action 'none'"


class _Outage(NamedTuple):
    target: AnyRow
    version: Version | None
    body: bytes


def stand_in(routed: NameRequest, record: Record, outages: Outages, wants_copy: bool) -> Response:
    outage = outages.ask(lambda connection: _read(connection, record.target))
    fragment = record.target.partition("#")[2]
    if outage is None:
        response = _redirect(quote_target(record.target))
    elif outage.version and is_textual(outage.version.media_type) and fragment and not wants_copy:
        response = _redirect(f"{routed.lrn_of(record)}?copy#{fragment}")  # no script may go there for us
    else:
        response = _answer(record, outage, wants_copy)
        response.headers["Link"] = f'<{quote_target(outage.target.url)}>; rel="original"'
        response.headers["X-Robots-Tag"] = "noindex, noarchive"
    response.cache_control.no_cache = True
    return response


def _redirect(location: str) -> Response:
    return Response(status=302, headers={"Location": location})


def _read(connection: Connection, url: str) -> _Outage | None:
    # Not all columns: a resolver only reads, so the database may still be as an earlier release left it.
    facts = targets.c["url", "state", "since", "reason", "copy", "copy_note"]
    target = connection.execute(select(*facts).where(targets.c.key == key_of(url))).first()
    if target is None or target.state not in OUT:
        return None
    archive = Archive(connection)
    version = archive.version(url, target.copy) if target.copy else None
    return _Outage(target, version, archive.read(version) if version else b"")


def _answer(record: Record, outage: _Outage, wants_copy: bool) -> Response:
    target, version, body = outage
    last_good = time.strftime("%Y%m%d%H%M%S", time.gmtime(target.since))
    context = {
        "url": target.url,
        "original": quote_target(record.target),
        "host": urlsplit(target.url).hostname,
        "since": as_words(target.since),
        "reason": target.reason,
        "copy_note": target.copy_note,
        "taken": as_words(version.taken) if version else "",
        "elsewhere": f"https://web.archive.org/web/{last_good}/{quote_target(target.url)}",
        "page": None,
    }
    # A download has no room for the notice, so a person is shown that first.
    is_person = "text/html" in request.headers.get("Accept", "")
    if version is None or (not is_textual(version.media_type) and is_person and not wants_copy):
        facts = {"error": target.state, "message": target.reason, "since": as_iso(target.since)}
        data = record.summary() | facts | {"archive": context["elsewhere"]}
        return page_or_json(data, "outage.html", context, 200 if version else 404)
    if not is_textual(version.media_type):
        response = Response(body, mimetype=version.media_type)
        name = record.name.rpartition("/")[2] + (guess_extension(version.media_type) or "")
        response.headers.set("Content-Disposition", "attachment", filename=name)
        response.vary.add("Accept")
    else:
        page = _text_of(version, body)
        places = list(_places(page, record.target))
        response = Response(
            render("outage.html", **context | {"page": page, "places": places}), mimetype=HTML
        )
    response.headers["Content-Security-Policy"] = _SANDBOX
    response.headers["Memento-Datetime"] = formatdate(version.taken, usegmt=True)
    return response


def _places(page: Inert, original: str) -> Iterator[tuple[str, str]]:
    """Yields each id as CSS spells it, with its URL in the original.

    Only the browser knows the reader's fragment, and no script may run, so a style shows the link that fits.
    """
    for id_ in page.ids[: limits.COPY_FRAGMENTS]:
        escaped = re.sub(r"[^A-Za-z_]", lambda character: f"\\{ord(character[0]):06x}", id_)
        yield escaped, f"{quote_target(without_fragment(original))}#{quote_fragment(id_)}"


@lru_cache(maxsize=8)  # a whole class may follow one link
def _text_of(version: Version, body: bytes) -> Inert:
    return make_inert(body, version.media_type, version.charset or None, version.found_at)
