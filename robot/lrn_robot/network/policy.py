"""What the spider and single fetches agree on."""

import time
from email.utils import mktime_tz, parsedate_tz

from lrn_core import __version__, limits

PRODUCT = "WebLinker"
USER_AGENT = f"{PRODUCT}/{__version__}"

ACCEPT = "text/html,*/*;q=0.8"
HTML_TYPES = ("text/html", "application/xhtml+xml")

REDIRECTS = (301, 302, 303, 307, 308)
PERMANENT_REDIRECTS = (301, 308)
ABSENT = (404, 410)


def is_passing(status: int) -> bool:
    """Whether asking again later may give another answer."""
    return status in (408, 429) or status >= 500


def seconds_to_wait(status: int, retry_after: str | None, attempt: int) -> float | None:
    """How long to wait before asking again, or None to give up (RFC 9110, section 10.2.3)."""
    if not is_passing(status) or attempt >= limits.RETRIES:
        return None
    value = (retry_after or "").strip()
    if value.isascii() and value.isdigit():
        seconds = float(value)
    elif date := parsedate_tz(value):
        seconds = max(0.0, mktime_tz(date) - time.time())
    else:
        seconds = 2.0**attempt if status == 429 else 0.25
    return seconds if seconds <= limits.RETRY_AFTER_SECONDS else None
