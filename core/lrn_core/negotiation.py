"""Choosing a media type by a request's `Accept`."""

import re
from functools import lru_cache

_BARE_FRACTION = re.compile(r"(;\s*q=)(?=\.)", re.IGNORECASE)  # Java's default header has `q=.2`


@lru_cache(maxsize=1024)
def negotiate(accept: str, offers: tuple[str, ...]) -> str:
    """Returns the offer that the client likes best, or else the first."""
    from werkzeug.datastructures import MIMEAccept
    from werkzeug.http import parse_accept_header

    ranges = parse_accept_header(_BARE_FRACTION.sub(r"\g<1>0", accept))
    # Clients add a charset or a profile, which no offer has.
    wanted = MIMEAccept((value.partition(";")[0], quality) for value, quality in ranges)
    return wanted.best_match(offers, default=offers[0])


def wants_json(accept: str) -> bool:
    return negotiate(accept, ("text/html", "application/json")) == "application/json"
