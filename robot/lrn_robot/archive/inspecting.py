"""One look at a watched page: whether it is there, whether it changed, and what may be kept of it."""

import hashlib
import re
from functools import partial
from typing import Any, NamedTuple

from lrn_core import limits
from lrn_core.data.archive import Capture
from lrn_core.data.health import CheckOutcome
from lrn_core.html.gist import Gist, content_links
from lrn_core.html.parsing import is_text
from lrn_core.html.xml import without_feed_date
from lrn_core.media import BINARY, HTML_TYPES, PDF, TEXT, is_textual, is_xml
from lrn_robot.archive.scheduling import WatchTerms
from lrn_robot.net.client import Reply
from lrn_robot.net.policy import forbids_archiving, seconds_asked
from lrn_robot.net.verdicts import GOOD, NOT_REACHED, Condition, Verdict
from lrn_robot.net.visits import SAME_FOR_ANY_ADDRESS, Visit

_OUT_OF_SERVICE = re.compile(
    r"maintenance|under construction|back (?:soon|shortly|online)|coming soon"
    r"|(?:temporarily|currently) (?:unavailable|down|offline)|account (?:has been |is )?suspended",
    re.IGNORECASE,
)
_NOTICE_LENGTH = 3000  # characters; a longer text is a page in its own right
_SIGNS = {
    Condition.GOOD: CheckOutcome.GOOD,
    Condition.ABSENT: CheckOutcome.GONE,
    Condition.FALSE: CheckOutcome.GONE,
    Condition.UNKNOWN: CheckOutcome.NOTHING,
}
_UNTYPED = (BINARY, "application/x-pdf", "")  # as PDFs are often sent
_LONGEST_VALIDATOR = 500


def checksum_of(reply: Reply, gist: Gist | None) -> str:
    """Sums up what an answer says, less what changes while it says the same."""
    if gist:
        content = gist.everything.encode()
    elif not reply.is_whole:  # the headers speak for the part that was not read
        facts = (reply.headers.get(name, "") for name in ("Content-Length", "Last-Modified"))
        content = " ".join(facts).encode() + reply.body
    elif is_xml(reply.media_type):
        content = without_feed_date(reply.body)
    else:
        content = reply.body
    return hashlib.sha256(content).hexdigest()[:32]


def may_stand_in(new: Gist, kept: Gist) -> bool:
    """Says whether `new` looks like a notice in place of the page, in any language, and not like an edit."""
    if len(new.text) > _NOTICE_LENGTH:
        return False
    words = set(new.text.casefold().split())
    is_other_text = 2 * len(words.intersection(kept.text.casefold().split())) < len(words)
    is_retitled = (new.title, new.heading) != (kept.title, kept.heading)
    if _OUT_OF_SERVICE.search(new.everything) and not _OUT_OF_SERVICE.search(kept.everything):
        return is_other_text or is_retitled
    return is_other_text and (is_retitled or 2 * len(new.text) < len(kept.text))


class Baseline(NamedTuple):
    """What the last good answer left."""

    checksum: str = ""
    title: str = ""
    found_at: str = ""
    etag: str = ""
    last_modified: str = ""


class Inspection(NamedTuple):
    sign: CheckOutcome
    reason: str = ""
    is_unreached: bool = False
    wait: float = 0.0  # that the server asked for
    moved_to: str = ""
    baseline: Baseline | None = None  # None if it stays
    capture: Capture | None = None
    gist: Gist | None = None  # of that, if it is a page
    copy_note: str = ""  # why there is no `capture`
    links: list[str] | None = None
    is_withdrawn: bool = False  # no older copy may be shown either

    @property
    def length(self) -> int:
        """Of its main text."""
        return len(self.gist.text if self.gist else self.capture.body if self.capture else "")


def _size_limit(terms: WatchTerms, media_type: str) -> int:
    """Pictures, films and archives are read only for someone who tracks them."""
    if media_type in HTML_TYPES:
        return limits.OUTSIDE_PAGE_BYTES
    is_wanted = terms.is_tracked or is_textual(media_type) or media_type in (PDF, *_UNTYPED)
    return limits.OUTSIDE_FILE_BYTES if is_wanted else 0


def inspect(visit: Visit, url: str, baseline: Baseline, terms: WatchTerms) -> Inspection:
    size_limit = partial(_size_limit, terms)
    conditions = {"If-None-Match": baseline.etag, "If-Modified-Since": baseline.last_modified}
    observation = visit.look(url, size_limit, {name: value for name, value in conditions.items() if value})
    if observation.reply and observation.reply.status == 304 and observation.reply.url != baseline.found_at:
        observation = visit.look(
            url, size_limit
        )  # some other page that it now leads to is no newer than ours
    verdict, reply, gist, is_forbidden = observation
    if is_forbidden:
        return Inspection(CheckOutcome.FORBIDDEN, "its site's robots.txt forbids asking")
    if verdict != GOOD or reply is None:
        return _failed(verdict, reply)
    moved_to = reply.moved_to if reply.moved_to.partition("#")[0] != url else ""
    if reply.status == 304:
        return Inspection(CheckOutcome.GOOD, moved_to=moved_to)
    limit = size_limit(reply.media_type)
    checksum = checksum_of(reply, gist) if limit else ""
    if checksum != baseline.checksum or not reply.body:
        verdict = visit.judge_content(url, observation, baseline.title)
    # An application may serve one shell for every address. That is false only where a real page was.
    if verdict == SAME_FOR_ANY_ADDRESS and not (baseline.checksum or baseline.found_at):
        return Inspection(
            CheckOutcome.GOOD, baseline=Baseline(), copy_note="its site gives the same answer for any address"
        )
    if verdict != GOOD:
        return _failed(verdict, reply)
    links = content_links(reply.body, reply.charset, reply.url) if terms.follows_links and gist else []
    return _keep(reply, gist, checksum, limit)._replace(
        moved_to=moved_to, links=links if terms.follows_links else None
    )


def _failed(verdict: Verdict, reply: Reply | None) -> Inspection:
    wait = (seconds_asked(reply.headers.get("Retry-After")) or 0.0) if reply else 0.0
    sign = _SIGNS.get(verdict.condition, CheckOutcome.FAILURE)
    return Inspection(
        sign, verdict.reason, verdict.condition in NOT_REACHED, min(wait, limits.POSTPONE_SECONDS)
    )


def _keep(reply: Reply, gist: Gist | None, checksum: str, limit: int) -> Inspection:
    capture = capture_of(reply)
    title = f"{gist.title} | {gist.heading}" if gist else ""
    baseline = Baseline(
        checksum, title, reply.url, _validator(reply, "ETag"), _validator(reply, "Last-Modified")
    )

    def without_copy(note: str, **more: Any) -> Inspection:
        return Inspection(CheckOutcome.GOOD, baseline=baseline, copy_note=note)._replace(**more)

    if reason := why_forbidden(reply, gist):
        return without_copy(reason, is_withdrawn=True)
    if reply.media_type == PDF and capture.media_type != PDF:
        return without_copy("it is sent as a PDF, but is none")
    if not limit:
        return without_copy("files of its kind are kept only while someone tracks them")
    if not reply.is_whole:
        return without_copy(f"it is over the limit of {reply.limit_passed(limit)}")
    if not (gist.text if gist else reply.body.strip()):
        return without_copy("it shows no text without its scripts")
    return Inspection(CheckOutcome.GOOD, baseline=baseline, capture=capture, gist=gist)


def why_forbidden(reply: Reply, gist: Gist | None) -> str:
    """Says why no copy may be kept, if so."""
    if forbids_archiving(reply.headers.get("X-Robots-Tag", ""), gist.directives if gist else ()):
        return "its site asks that no copy be kept (noarchive)"
    return ""


def capture_of(reply: Reply) -> Capture:
    """Servers call PDFs anything, and error pages PDFs."""
    media_type, charset = (
        text if text.isprintable() else "" for text in (reply.media_type, reply.charset or "")
    )
    if reply.body.lstrip().startswith(b"%PDF-"):
        media_type = PDF
    elif media_type in _UNTYPED or (media_type == PDF and b"%PDF-" not in reply.body[:1024]):
        media_type = TEXT if is_text(reply.body) else BINARY
    return Capture(reply.body, media_type, charset, reply.url)


def _validator(reply: Reply, header: str) -> str:
    value = reply.headers.get(header, "").strip()
    return value if value.isascii() and value.isprintable() and len(value) <= _LONGEST_VALIDATOR else ""
