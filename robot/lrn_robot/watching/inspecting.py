"""One look at a watched page: whether it is there, whether it changed, and what may be kept of it."""

import hashlib
from typing import Any, NamedTuple

from lrn_core import limits
from lrn_core.data.archive import Capture
from lrn_core.data.health import Sign
from lrn_core.html.gist import Gist, content_links
from lrn_core.media import HTML_TYPES, PDF, TEXT
from lrn_robot.net.client import Reply
from lrn_robot.net.policy import forbids_archiving, seconds_asked
from lrn_robot.net.verdicts import GOOD, NOT_REACHED, Condition, Verdict
from lrn_robot.net.visiting import SAME_FOR_ANY_ADDRESS, Visit

_SIGNS = {
    Condition.GOOD: Sign.GOOD,
    Condition.ABSENT: Sign.GONE,
    Condition.FALSE: Sign.GONE,
    Condition.UNKNOWN: Sign.NOTHING,
}
_UNTYPED = ("application/octet-stream", "application/x-pdf", "")  # as PDFs are often sent
_LONGEST_VALIDATOR = 500


class Baseline(NamedTuple):
    """What the last good answer left."""

    checksum: str = ""
    title: str = ""
    found_at: str = ""
    etag: str = ""
    last_modified: str = ""


class Sight(NamedTuple):
    sign: Sign
    reason: str = ""
    is_unreached: bool = False
    wait: float = 0.0  # that the server asked for
    moved_to: str = ""
    baseline: Baseline | None = None  # None if it stays
    capture: Capture | None = None
    length: int = 0  # of its main text
    copy_note: str = ""  # why there is no `capture`
    links: list[str] | None = None
    is_withdrawn: bool = False  # no older copy may be shown either


def size_limit(media_type: str) -> int:
    if media_type == PDF or media_type in _UNTYPED:
        return limits.PDF_BYTES
    return limits.OUTSIDE_PAGE_BYTES if media_type in (*HTML_TYPES, TEXT) else 0


def inspect(visit: Visit, url: str, baseline: Baseline, with_links: bool) -> Sight:
    conditions = {"If-None-Match": baseline.etag, "If-Modified-Since": baseline.last_modified}
    sighting = visit.look(url, {name: value for name, value in conditions.items() if value})
    if sighting.reply and sighting.reply.status == 304 and sighting.reply.url != baseline.found_at:
        sighting = visit.look(url)  # some other page that it now leads to is no newer than ours
    verdict, reply, gist, is_forbidden = sighting
    if is_forbidden:
        return Sight(Sign.FORBIDDEN, "its site's robots.txt forbids asking")
    if verdict != GOOD or reply is None:
        return _failed(verdict, reply)
    moved_to = reply.moved_to if reply.moved_to.partition("#")[0] != url else ""
    if reply.status == 304:
        return Sight(Sign.GOOD, moved_to=moved_to)
    checksum = hashlib.sha256(gist.everything.encode() if gist else reply.body).hexdigest()[:32]
    if checksum != baseline.checksum or not reply.body:
        verdict = visit.unmask(url, sighting, baseline.title)
    # An application may serve one shell for every address. That is false only where a real page was.
    if verdict == SAME_FOR_ANY_ADDRESS and not baseline.checksum:
        return Sight(
            Sign.GOOD, baseline=Baseline(), copy_note="its site gives the same answer for any address"
        )
    if verdict != GOOD:
        return _failed(verdict, reply)
    links = content_links(reply.body, reply.charset, reply.url) if with_links and gist else []
    return _keep(reply, gist, checksum)._replace(moved_to=moved_to, links=links if with_links else None)


def _failed(verdict: Verdict, reply: Reply | None) -> Sight:
    wait = (seconds_asked(reply.headers.get("Retry-After")) or 0.0) if reply else 0.0
    sign = _SIGNS.get(verdict.condition, Sign.FAILURE)
    return Sight(sign, verdict.reason, verdict.condition in NOT_REACHED, min(wait, limits.POSTPONE_SECONDS))


def _keep(reply: Reply, gist: Gist | None, checksum: str) -> Sight:
    capture = capture_of(reply)
    media_type = capture.media_type
    title = f"{gist.title} | {gist.heading}" if gist else ""
    baseline = Baseline(
        checksum, title, reply.url, _validator(reply, "ETag"), _validator(reply, "Last-Modified")
    )

    def without_copy(note: str, **more: Any) -> Sight:
        return Sight(Sign.GOOD, baseline=baseline, copy_note=note)._replace(**more)

    if reason := why_forbidden(reply, gist):
        return without_copy(reason, is_withdrawn=True)
    if media_type not in (*HTML_TYPES, TEXT, PDF):
        return without_copy("only pages, text and PDFs are kept")
    if not reply.is_whole:
        return without_copy(f"it is over the limit of {reply.limit_passed(size_limit(media_type))}")
    if not (gist.text if gist else reply.body.strip()):
        return without_copy("it shows no text without its scripts")
    return Sight(Sign.GOOD, baseline=baseline, capture=capture, length=len(gist.text if gist else reply.body))


def why_forbidden(reply: Reply, gist: Gist | None) -> str:
    """Says why no copy may be kept, if so."""
    if forbids_archiving(reply.headers.get("X-Robots-Tag", ""), gist.directives if gist else ()):
        return "its site asks that no copy be kept (noarchive)"
    return ""


def capture_of(reply: Reply) -> Capture:
    """Servers call PDFs anything, and error pages PDFs."""
    media_type, charset = (text * text.isprintable() for text in (reply.media_type, reply.charset or ""))
    if reply.body.lstrip().startswith(b"%PDF-"):
        media_type = PDF
    elif media_type == PDF and b"%PDF-" not in reply.body[:1024]:
        media_type = ""
    return Capture(reply.body, media_type, charset, reply.url)


def _validator(reply: Reply, header: str) -> str:
    value = reply.headers.get(header, "").strip()
    return value if value.isascii() and value.isprintable() and len(value) <= _LONGEST_VALIDATOR else ""
