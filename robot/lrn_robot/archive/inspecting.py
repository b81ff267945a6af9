"""One check of a watched page: whether it is there, whether it changed, and what may be kept of it."""

import hashlib
import re
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

from lrn_core import limits
from lrn_core.addresses.paths import without_fragment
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
_OUTCOMES = {
    Condition.GOOD: CheckOutcome.GOOD,
    Condition.ABSENT: CheckOutcome.GONE,
    Condition.FALSE: CheckOutcome.GONE,
    Condition.UNKNOWN: CheckOutcome.NOTHING,
}
_UNTYPED = (BINARY, "application/x-pdf", "")  # as PDFs are often sent
_LONGEST_VALIDATOR = 500
_PDF_HEADER_WITHIN = 1024  # bytes


def checksum_of(reply: Reply, gist: Gist | None) -> str:
    """Returns a hash of what an answer says, without the parts that change while it says the same."""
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


def looks_like_notice(new: Gist, kept: Gist) -> bool:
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
    """What is remembered of the last good answer, to compare the next with."""

    checksum: str = ""
    title: str = ""
    found_at: str = ""
    etag: str = ""
    last_modified: str = ""


class Inspection(NamedTuple):
    """The result of one check."""

    outcome: CheckOutcome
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
    proposal: str = ""  # where the content of a page that has died may be
    is_proposal_sure: bool = False

    @property
    def length(self) -> int:
        """The length of the captured page's main text."""
        return len(self.gist.text if self.gist else self.capture.body if self.capture else "")


def _size_limit(terms: WatchTerms, media_type: str) -> int:
    """Returns how many bytes to read. Pictures, films and archives are read only if someone tracks them."""
    if media_type in HTML_TYPES:
        return limits.OUTSIDE_PAGE_BYTES
    is_wanted = terms.is_tracked or is_textual(media_type) or media_type in (PDF, *_UNTYPED)
    return limits.OUTSIDE_FILE_BYTES if is_wanted else 0


def inspect(visit: Visit, url: str, baseline: Baseline, terms: WatchTerms) -> Inspection:
    """Checks a URL, with a conditional request if the baseline has validators."""
    size_limit = partial(_size_limit, terms)
    conditions = {"If-None-Match": baseline.etag, "If-Modified-Since": baseline.last_modified}
    observation = visit.look(url, size_limit, {name: value for name, value in conditions.items() if value})
    first = observation.reply
    if first and first.status == HTTPStatus.NOT_MODIFIED and first.url != baseline.found_at:
        observation = visit.look(url, size_limit)  # the 304 was about another page, to which it now leads
    verdict, reply, gist, is_forbidden = observation
    if is_forbidden:
        return Inspection(CheckOutcome.FORBIDDEN, "its site's robots.txt forbids asking")
    if verdict != GOOD or reply is None:
        return _failed(verdict, reply)
    moved_to = reply.moved_to if without_fragment(reply.moved_to) != url else ""
    if reply.status == HTTPStatus.NOT_MODIFIED:
        return Inspection(CheckOutcome.GOOD, moved_to=moved_to)
    limit = size_limit(reply.media_type)
    checksum = checksum_of(reply, gist) if limit else ""
    if checksum != baseline.checksum or not reply.body:
        verdict = visit.judge_content(url, observation, baseline.title)
    # An application may serve one shell for every address. That is false only where a real page was.
    if verdict == SAME_FOR_ANY_ADDRESS and not (baseline.checksum or baseline.found_at):
        note = "its site gives the same answer for any address"
        return Inspection(CheckOutcome.GOOD, baseline=Baseline(), copy_note=note)
    if verdict != GOOD:
        return _failed(verdict, reply)
    inspection = _with_copy_if_allowed(reply, gist, checksum, limit)._replace(moved_to=moved_to)
    if not terms.follows_links:
        return inspection
    return inspection._replace(links=content_links(reply.body, reply.charset, reply.url) if gist else [])


def _failed(verdict: Verdict, reply: Reply | None) -> Inspection:
    wait = (seconds_asked(reply.headers.get("Retry-After")) or 0.0) if reply else 0.0
    outcome = _OUTCOMES.get(verdict.condition, CheckOutcome.FAILURE)
    is_unreached = verdict.condition in NOT_REACHED
    return Inspection(outcome, verdict.reason, is_unreached, min(wait, limits.POSTPONE_SECONDS))


def _with_copy_if_allowed(reply: Reply, gist: Gist | None, checksum: str, limit: int) -> Inspection:
    capture = capture_of(reply)
    title = f"{gist.title} | {gist.heading}" if gist else ""
    validators = _validator(reply, "ETag"), _validator(reply, "Last-Modified")
    good = Inspection(CheckOutcome.GOOD, baseline=Baseline(checksum, title, reply.url, *validators))
    if reason := why_forbidden(reply, gist):
        return good._replace(copy_note=reason, is_withdrawn=True)
    if reply.media_type == PDF and capture.media_type != PDF:
        return good._replace(copy_note="it is sent as a PDF, but is none")
    if not limit:
        return good._replace(copy_note="files of its kind are kept only while someone tracks them")
    if not reply.is_whole:
        return good._replace(copy_note=f"it is over the limit of {reply.limit_passed(limit)}")
    if not (gist.text if gist else reply.body.strip()):
        return good._replace(copy_note="it shows no text without its scripts")
    return good._replace(capture=capture, gist=gist)


def why_forbidden(reply: Reply, gist: Gist | None) -> str:
    """Returns the reason why no copy may be kept, or "" if one may."""
    if forbids_archiving(reply.headers.get("X-Robots-Tag", ""), gist.directives if gist else ()):
        return "its site asks that no copy be kept (noarchive)"
    return ""


def capture_of(reply: Reply) -> Capture:
    """Returns a reply as it is to be saved. Servers mislabel PDFs and error pages, so the bytes decide."""
    media_type = reply.media_type if reply.media_type.isprintable() else ""
    charset = reply.charset if reply.charset and reply.charset.isprintable() else ""
    if reply.body.lstrip().startswith(b"%PDF-"):
        media_type = PDF
    elif media_type in _UNTYPED or (media_type == PDF and b"%PDF-" not in reply.body[:_PDF_HEADER_WITHIN]):
        media_type = TEXT if is_text(reply.body) else BINARY
    return Capture(reply.body, media_type, charset, reply.url)


def _validator(reply: Reply, header: str) -> str:
    value = reply.headers.get(header, "").strip()
    return value if value.isascii() and value.isprintable() and len(value) <= _LONGEST_VALIDATOR else ""
