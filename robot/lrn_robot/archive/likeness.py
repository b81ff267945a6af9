"""Whether two answers for one address are the same, and whether a new one only stands in for the page."""

import hashlib
import re

from lrn_core.html.gist import Gist
from lrn_core.media import is_xml
from lrn_robot.net.client import Reply

_FIRST_ENTRY = re.compile(rb"<(?:item|entry)[\s>]")
_FEED_DATE = re.compile(rb"<(lastBuildDate|pubDate|updated|dc:date)>[^<]*</\1>")
_OUT_OF_SERVICE = re.compile(
    r"maintenance|under construction|back (?:soon|shortly|online)|coming soon"
    r"|(?:temporarily|currently) (?:unavailable|down|offline)|account (?:has been |is )?suspended",
    re.IGNORECASE,
)
_NOTICE_LENGTH = 3000  # characters; a longer text is a page in its own right


def checksum_of(reply: Reply, gist: Gist | None) -> str:
    """Sums up what an answer says, less what changes while it says the same."""
    if gist:
        content = gist.everything.encode()
    elif not reply.is_whole:  # the headers speak for the part that was not read
        facts = (reply.headers.get(name, "") for name in ("Content-Length", "Last-Modified"))
        content = " ".join(facts).encode() + reply.body
    elif is_xml(reply.media_type) and (entry := _FIRST_ENTRY.search(reply.body)):
        content = _FEED_DATE.sub(b"", reply.body[: entry.start()]) + reply.body[entry.start() :]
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
