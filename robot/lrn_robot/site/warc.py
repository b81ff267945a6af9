"""A site as a WARC file recorded it."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed
from werkzeug.http import parse_options_header

from lrn_core import limits
from lrn_core.addresses.paths import is_web_url, quote_target, without_fragment
from lrn_core.addresses.queries import parameters_in
from lrn_core.addresses.urls import Root, join
from lrn_core.errors import LrnError
from lrn_core.html.page import Detail, read_page
from lrn_core.media import HTML_TYPES
from lrn_core.settings.model import Settings
from lrn_robot.net.decoding import read_body
from lrn_robot.net.policy import PERMANENT_REDIRECTS, REDIRECTS
from lrn_robot.net.verdicts import GOOD, FetchError
from lrn_robot.site.archives import refuse_if_too_large, refusing_damage
from lrn_robot.site.crawl import Answer, CrawledSite, CrawlPlan, form_of
from lrn_robot.site.model import Site
from lrn_robot.site.parameters import subject_of, telling_parameters
from lrn_robot.site.scope import Scope
from lrn_robot.support.findings import Progress


class _Capture(NamedTuple):
    url: str
    status: int
    media_type: str = ""
    charset: str | None = None
    body: Path | None = None
    leads_to: str | None = None

    @property
    def is_page(self) -> bool:
        return self.body is not None and self.media_type in HTML_TYPES


def recorded_site(file: Path, settings: Settings, spool: Path, progress: Progress) -> Site:
    """Returns the site of which a WARC file has most pages. Of several captures of a URL, the last counts."""
    captures = {one.url: one for one in _captures(file, spool, progress)}
    root = _root_of([url for url, one in captures.items() if one.is_page], settings, file)
    own = {_respelt(url, root): one for url, one in captures.items()}

    def subject_at(url: str) -> str | None:
        one = own.get(url)
        return (
            subject_of(read_page(one.body.read_bytes(), one.charset, Detail.OUTLINE))
            if one and one.body and one.is_page
            else None
        )

    pages = (url for url, one in own.items() if one.is_page and root.path_of(url) is not None)
    queries = list(telling_parameters(pages, subject_at)) if settings.queries is None else settings.queries
    plan = CrawlPlan(
        root, [], [], Scope(exclude=tuple(settings.exclude)), Detail.TEXT, spool, queries=queries
    )
    return CrawledSite(plan, settings.host.rules, _answers(own, plan, progress))


def _answers(captures: dict[str, _Capture], plan: CrawlPlan, progress: Progress) -> Iterator[Answer]:
    """Yields one answer for each address: a page rather than a redirect, and one with no other parameters."""
    urls = sorted(captures, key=lambda url: (captures[url].body is not None, -len(_parameters_of(url))))
    best = {plan.address_of(url): url for url in urls if plan.may_ask(url)}
    for done, (address, url) in enumerate(best.items()):
        progress("Reading pages", done, len(best))
        _, status, media_type, charset, body, leads_to = captures[url]
        if body:
            data = body.read_bytes()
            body.replace(plan.stored(url))
            yield Answer(
                address, GOOD, read_page(data, charset, Detail.TEXT, url, form_of(url, media_type, data))
            )
        elif leads_to:
            onward = _respelt(leads_to, plan.root)
            yield Answer(address, GOOD, leads_to=onward, is_permanent=status in PERMANENT_REDIRECTS)


def _parameters_of(url: str) -> tuple[tuple[str, str], ...]:
    return parameters_in(urlsplit(url).query)


def _captures(file: Path, spool: Path, progress: Progress) -> Iterator[_Capture]:
    size = 0
    bodies: dict[str, _Capture] = {}  # by digest, for records that say "the same as before"
    for count, record in enumerate(_records(file), 1):
        progress("Unpacking", count, None)
        size += record.length or 0
        refuse_if_too_large(file, size, count)
        url = without_fragment(join(record.rec_headers.get_header("WARC-Target-URI") or "", "") or "")
        digest = record.rec_headers.get_header("WARC-Payload-Digest")
        if not is_web_url(url):
            continue
        if record.rec_type == "revisit" and (earlier := bodies.get(digest)) and earlier.body:
            os.link(earlier.body, spool / str(count))
            yield earlier._replace(url=url, body=spool / str(count))
        elif record.rec_type in ("response", "resource") and (
            one := _capture(url, record, spool / str(count))
        ):
            size += max(0, one.body.stat().st_size - (record.length or 0)) if one.body else 0
            bodies[digest or url] = one
            yield one


def _records(file: Path) -> Iterator[Any]:
    """Yields each record, and refuses a file that ends within one, which warcio would pass over."""
    with refusing_damage(file), file.open("rb") as stream, redirect_stderr(StringIO()) as complaints:
        records = ArchiveIterator(stream)
        try:
            for record in records:
                yield record
                records.read_to_end()
                if getattr(record.raw_stream, "limit", 1) or complaints.getvalue():
                    raise EOFError("a record is not whole")
        except (ArchiveLoadFailed, AttributeError):
            raise EOFError("a record cannot be read") from None
        if records.offset < file.stat().st_size:
            raise EOFError("its last record is not whole")


def _capture(url: str, record: Any, body: Path) -> _Capture | None:
    http = record.http_headers
    code = http.get_statuscode() if http else "200"
    status = int(code) if code.isdecimal() else 0
    if status in REDIRECTS and (location := http.get_header("Location")):
        return _Capture(url, status, leads_to=join(url, quote_target(location)))
    if status != 200:
        return _Capture(url, status) if status in (404, 410) else None
    media_type, options = parse_options_header(
        http.get_header("Content-Type") if http else record.content_type
    )
    encodings = (http and http.get_header("Content-Encoding")) or ""
    if http:
        http.remove_header("Content-Encoding")  # warcio would unpack it without a limit
    stream = record.content_stream()
    try:
        data, _ = read_body(iter(lambda: stream.read(limits.MEGABYTE), b""), encodings, limits.PAGE_BYTES)
    except FetchError:
        return None
    body.write_bytes(data)
    return _Capture(url, status, media_type.lower(), options.get("charset"), body)


def _root_of(pages: list[str], settings: Settings, file: Path) -> Root:
    """Returns the site's own URL if there are pages below it, or else the folder that holds the pages."""
    if not pages:
        raise LrnError("there are no pages in this WARC file", file=file)
    [(host, _)] = Counter(urlsplit(url).netloc for url in pages).most_common(1)
    on_host = [url for url in pages if urlsplit(url).netloc == host]
    told = settings.base_url or settings.root_url
    for root in map(Root, filter(None, [told, told and join(on_host[0], urlsplit(told).path)])):
        if any(root.path_of(_respelt(url, root)) is not None for url in pages):
            return root
    paths = [urlsplit(url).path for url in on_host]
    shared = posixpath.commonpath(["/" + posixpath.dirname(path).strip("/") for path in paths])
    return Root(join(on_host[0], shared.rstrip("/") + "/"))


def _respelt(url: str, root: Root) -> str:
    """Returns a URL with the root's scheme if it is on that host, as a site may have changed to https."""
    parts = urlsplit(url)
    is_own = parts.netloc == urlsplit(root.url).netloc
    return root.origin + url.removeprefix(f"{parts.scheme}://{parts.netloc}") if is_own else url
