"""Readable names from headings, ids and file names."""

import re
from functools import lru_cache
from unicodedata import category, normalize

from lrn_core.addresses.queries import split_query

_LONGEST = 60
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_WORD = re.compile(r"\w+")
_PIECE = re.compile(r"[^\W_]+")
_PRONOUNCEABLE = re.compile(r"[a-z]{1,4}|(?!.*[^aeiouy]{6})[a-z]+|.*[^\x00-\x7f].*")
_RANDOM_CASE = re.compile(r"(?:[a-z][A-Z][A-Za-z]?){3}")


@lru_cache(maxsize=1 << 16)
def slug(text: str) -> str:
    """Returns a name made from a text. It has no dots, so that it never looks like a file's."""
    text = _APOSTROPHE.sub("", text).casefold().replace("c++", "cpp").replace("c#", "c-sharp")
    if text.isascii():
        words = _WORD.findall(text)
    else:
        text = normalize("NFC", _LATIN_ACCENT.sub("", normalize("NFKD", text)))
        words = "".join(c if c == "_" or category(c)[0] in "LMN" else " " for c in text).split()
    joined = "-".join(word if word.startswith("__") else word.strip("_") for word in words if word.strip("_"))
    whole_words, *_ = joined[: _LONGEST + 1].rsplit("-", 1)
    return joined if len(joined) <= _LONGEST else whole_words[:_LONGEST]


@lru_cache(maxsize=1 << 16)
def is_readable(identifier: str, heading: str, page_heading: str = "") -> bool:
    """Says whether a person chose this id or file name, unlike `node12`, `id-1.4.2` or `usage_3`."""
    said = set(_PIECE.findall(heading.casefold()))
    said.update(piece for piece in _PIECE.findall(page_heading.casefold()) if not piece.isdigit())
    unsaid = [piece for piece in _PIECE.findall(identifier.casefold()) if piece not in said]
    letters = sum(map(str.isalpha, identifier))
    if not unsaid:
        return letters > 0
    is_wordy = all(piece.isalpha() and _PRONOUNCEABLE.fullmatch(piece) for piece in unsaid)
    return letters >= 3 and is_wordy and not _RANDOM_CASE.search(identifier)


def stem_of(path: str) -> str:
    """Returns `guide` for both `a/guide.html` and `a/guide/index.html`, and for `index.php?title=guide`."""
    if "?" in path and (parameters := split_query(path)[1]):
        return path.rpartition("=")[2] if len(parameters) == 1 else path.partition("?")[2]
    *folders, file = path.split("/")
    stem, _, _ = file.rpartition(".")
    stem = stem or file
    return stem if stem != "index" else folders[-1] if folders else ""
