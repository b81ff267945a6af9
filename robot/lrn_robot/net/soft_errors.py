"""Answers that look like a page and are not: soft 404s, parked domains, challenges to robots."""

import re
from urllib.parse import unquote, urlsplit

from rapidfuzz.distance import Indel

from lrn_core.html.gist import Gist
from lrn_robot.net.client import Reply

_SHORT_WORDS = 150  # a longer page that speaks of such things is about them
_MOST_DIFFERENCES = 60  # characters, as of a request's id
_NOT_FOUND = (
    r"(?:page|file|document|article|content|resource|item|post|url)\b[^.!?]{0,40}?"
    r"(?:not (?:be )?found|can(?:not|.t) be found|does(?: not|n.t) exist|no longer (?:exists|available)"
    r"|has been (?:removed|deleted))"
    r"|(?:can(?:not|.t)|could(?: not|n.t)) find (?:that|this|the) (?:\w+ )?page"
    r"|(?:seite|datei) (?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)|pagina non trovata"
    r"|página n(?:o|ão) encontrada|pagina niet gevonden|страница не найдена|ページが見つかりません|页面不存在"
)
_SAYS_NOT_FOUND = re.compile(_NOT_FOUND, re.IGNORECASE)
_NOT_FOUND_TITLE = re.compile(
    rf"{_NOT_FOUND}|(?:^|[|:·–—-] )"
    r"(?:(?:error |http )?404(?: error)?\W*|(?:404\W*)?not found\W*)(?:$|[|:·–—-] )",
    re.IGNORECASE,
)
_FILLER_WORDS = re.compile(
    r"(?:\W|\d|oops|whoops|sorry|error|but|we|the|this|that|requested)*", re.IGNORECASE
)
_PARKED = re.compile(
    r"domain(?: name)?(?: \S+\.\w+)? (?:is|may be) (?:for sale|parked|available for purchase)"
    r"|\S\.[a-z]{2,} (?:is|may be) for sale|(?:buy|purchase) this domain|domain (?:name )?has expired"
    r"|is parked free",
    re.IGNORECASE,
)
_BROKERS = re.compile(
    r"(?:^|\.)(?:afternic|dan|hugedomains|sedo|sedoparking|bodis|parkingcrew)\.(?:com|net)$"
)
_CHALLENGE = re.compile(
    r"^just a moment|^attention required|checking (?:your browser|if the site connection)|ddos-guard"
    r"|(?:verify|confirm|prove|making sure) (?:that )?you(?: are|.re) (?:a )?(?:human|not a (?:ro)?bot)"
    r"|are you a (?:ro)?bot|enable javascript and cookies to continue"
    r"|complete the (?:captcha|security check)",
    re.IGNORECASE,
)
_HOME = re.compile(
    r"/*(?:(?:en|de|es|fr|it|ja|ko|nl|pl|pt|ru|sv|zh)(?:[-_][a-z]{2})?(?:/|$))?"
    r"(?:(?:index|home|default)(?:\.\w+)?/?)?",
    re.IGNORECASE,
)


def is_challenge(reply: Reply, gist: Gist | None) -> bool:
    """Says whether an answer is a bot check, such as a CAPTCHA."""
    if reply.headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in reply.headers:
        return True
    return gist is not None and _is_short(gist) and any(map(_CHALLENGE.search, (gist.title, gist.text)))


def is_login(url: str, reply: Reply, gist: Gist | None) -> bool:
    """Says whether a temporary redirect led to a short page that asks for a password."""
    is_redirected = reply.url not in (url, reply.moved_to)
    return gist is not None and gist.wants_password and _is_short(gist) and is_redirected


def is_parked(url: str, reply: Reply, gist: Gist | None) -> bool:
    if gist and _is_short(gist) and _PARKED.search(f"{gist.title}. {gist.text}"):
        return True
    asked_broker, reached_broker = (_BROKERS.search(urlsplit(at).hostname or "") for at in (url, reply.url))
    return bool(reached_broker and not asked_broker)


def is_titled_not_found(gist: Gist, former_title: str) -> bool:
    """Says whether the title means "not found". It must be new or say no more, or it may be a subject."""
    titles = [title for title in (gist.title, gist.heading) if _NOT_FOUND_TITLE.search(title)]
    if former_title:
        return any(title not in former_title for title in titles)
    parts = (part for title in titles for part in re.split(r" [|:·–—-] |: ", title))
    remainders = (_NOT_FOUND_TITLE.sub("", part) for part in parts if _NOT_FOUND_TITLE.search(part))
    return _is_short(gist) and any(map(_FILLER_WORDS.fullmatch, remainders))


def says_not_found(gist: Gist) -> bool:
    return _is_short(gist) and _SAYS_NOT_FOUND.search(gist.text) is not None


def is_home(url: str) -> bool:
    parts = urlsplit(url)
    return not parts.query and _HOME.fullmatch(parts.path) is not None


def is_same_answer(url: str, gist: Gist, other_url: str, other_gist: Gist) -> bool:
    """Says whether two pages say the same, but for repeating the address that was asked for."""
    if not gist.text:  # frames, a picture or a script may be all there is to it
        return False
    one, other = _without_address(gist.everything, url), _without_address(other_gist.everything, other_url)
    # No share of the text will do: the navigation that all of a site's pages have may be most of it.
    allowed = min(_MOST_DIFFERENCES, len(one) // 10)
    return Indel.distance(one, other, score_cutoff=allowed) <= allowed


def _without_address(text: str, url: str) -> str:
    path = urlsplit(url).path
    for echo in (path, unquote(path), path[1:]):
        text = text.replace(echo, "") if len(echo) > 1 else text
    return text


def _is_short(gist: Gist) -> bool:
    return len(gist.text) < 10 * _SHORT_WORDS and len(gist.text.split()) < _SHORT_WORDS
