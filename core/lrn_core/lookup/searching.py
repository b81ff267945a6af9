"""Finding names from what a reader typed. lookup.js does the same on a static host; a test compares them."""

import re
from collections.abc import Iterable
from math import inf
from unicodedata import normalize
from urllib.parse import parse_qs, unquote

from lrn_core.addresses.host import stem_of_address
from lrn_core.addresses.paths import leaf_of
from lrn_core.names.record import Kind, Record

SUGGESTIONS = 5

_MOST_WORDS = 10
_ACCENTS = re.compile("[\u0300-\u036f]")
_SHARE_MISTYPED = 0.4
# As bad as so many mistyped letters: the same file in another folder; a name that holds what was asked.
_IN_ANOTHER_FOLDER, _ONLY_A_PART = 2.5, 4


def plain(text: str) -> str:
    """Returns text as it is compared: without capitals, accents or curly apostrophes."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", normalize("NFKD", text)).casefold().replace("’", "'").replace("‘", "'")


def search_line(record: Record, page_title: str) -> str:
    """Returns the text that a search looks at."""
    page, mark, fragment = record.target.partition("#")
    place = unquote(stem_of_address(page) + mark + fragment) if record.location else ""
    title = "" if page_title == record.description else page_title
    return plain(f"{record.name} {record.description} {title} {place}").replace("\n", " ")


def readings(query: str) -> list[list[str]]:
    """Returns the sets of words to search for, until one finds something.

    A pasted address is tried with ever less of its start, since the site may be below any path.
    """
    text = plain(query).strip()
    words = [word for part in re.split(r'[\s"“”]+', text) if (word := part.strip("'"))][:_MOST_WORDS]
    if len(words) != 1 or not re.search(r"[/#]|\.html$", text):
        return [words]
    address, _, fragment = words[0].partition("#")
    path, _, parameters = address.partition("?")
    name, *_ = parse_qs(parameters).get("name", [unquote(path)])
    parts = list(filter(None, stem_of_address(plain(name)).split("/")))[-_MOST_WORDS:]
    tails = ["/".join(parts[at:]) for at in range(len(parts))]
    sections = [f"{tail}#{plain(unquote(fragment))}" for tail in tails] if fragment else []
    return [[word] for word in (words[0], *sections, *tails)]


def closest(asked: str, names: Iterable[str]) -> dict[str, float]:
    """Returns the names that `asked` may be a slip for, each with how many mistyped letters that is worth."""
    from rapidfuzz.distance.OSA import distance

    stem = stem_of_address(asked)
    leaf, most = leaf_of(stem), max(1, int(len(stem) * _SHARE_MISTYPED))
    most_in_leaf = 1 if len(leaf) > 3 else 0

    def unlikeness(name: str) -> float:
        other = stem_of_address(name)
        edits = distance(stem, other, score_cutoff=most)
        leaf_edits = distance(leaf, leaf_of(other), score_cutoff=most_in_leaf)
        return min(
            edits if edits <= most else inf,
            1 if distance(asked, name, score_cutoff=1) <= 1 else inf,  # the slip may be in `index.html`
            _IN_ANOTHER_FOLDER + leaf_edits if leaf and leaf_edits <= most_in_leaf else inf,
            _ONLY_A_PART if len(stem) > 2 and stem in other else inf,
        )

    return {name: score for name in names if (score := unlikeness(name)) < inf}


def best_of(asked: str, scored: Iterable[tuple[Record, float]]) -> list[Record]:
    """Returns the likeliest few, one for each place. Of equals, a path goes first if a path was asked for."""
    from rapidfuzz.distance.OSA import distance

    looks_like_path = "/" in asked or "." in asked

    def rank(candidate: tuple[Record, float]) -> tuple[float, bool, int, str]:
        record, score = candidate
        name = record.name.lower()
        return score, looks_like_path and record.kind is not Kind.PATH, distance(asked, name), name

    by_place: dict[str, Record] = {}
    for record, _ in sorted(scored, key=rank):
        by_place.setdefault(record.target if record.resolves else record.name, record)
    return list(by_place.values())[:SUGGESTIONS]
