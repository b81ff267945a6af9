"""Media types: those that get special treatment, and choosing one by a request's `Accept`."""

import re
from functools import lru_cache

BINARY = "application/octet-stream"
HTML = "text/html"
HTML_TYPES = (HTML, "application/xhtml+xml")
PDF = "application/pdf"
SVG = "image/svg+xml"
TEXT = "text/plain"

LINKED_DATA_SUFFIXES = (".jsonld", ".n3", ".nq", ".nt", ".owl", ".rdf", ".trig", ".ttl")
IMAGE_SUFFIXES = (".avif", ".bmp", ".gif", ".ico", ".jpeg", ".jpg", ".png", ".svg", ".webp")
_BARE_FRACTION = re.compile(r"(;\s*q=)(?=\.)", re.IGNORECASE)  # Java's default header has `q=.2`


def is_xml(media_type: str) -> bool:
    return media_type.endswith(("/xml", "+xml"))


def is_textual(media_type: str) -> bool:
    """Says whether people can read it as it is: pages, plain text, CSV, JSON, XML, feeds, scripts."""
    return media_type.startswith("text/") or media_type.endswith(("json", "xml", "yaml", "toml", "script"))


@lru_cache(maxsize=1024)
def negotiate(accept: str, offers: tuple[str, ...]) -> str:
    """Returns the offer that the client likes best, or else the first."""
    from werkzeug.datastructures import MIMEAccept
    from werkzeug.http import parse_accept_header

    ranges = parse_accept_header(_BARE_FRACTION.sub(r"\g<1>0", accept))
    # Clients add a charset or a profile, which no offer has.
    parts = ((value.partition(";"), quality) for value, quality in ranges)
    wanted = MIMEAccept((media_type, quality) for (media_type, _, _), quality in parts)
    return wanted.best_match(offers, default=offers[0])


def wants_json(accept: str) -> bool:
    return negotiate(accept, ("text/html", "application/json")) == "application/json"
