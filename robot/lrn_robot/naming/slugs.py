"""Readable names from headings, ids and file names."""

import re
import unicodedata

_LONGEST = 60
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_PIECE = re.compile(r"[^\W_]+")
_PRONOUNCEABLE = re.compile(r"[a-z]{1,4}|(?!.*[^aeiouy]{6})[a-z]+|.*[^\x00-\x7f].*")
_RANDOM_CASE = re.compile(r"(?:[a-z][A-Z].?){3}")


def slug(text: str) -> str:
    """No dots, so that a name never looks like a file's. Letters of any script stay."""
    text = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", _APOSTROPHE.sub("", text).casefold()))
    text = unicodedata.normalize("NFC", text).replace("c++", "cpp").replace("c#", "c-sharp")
    kept = "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    joined = "-".join(
        word if word.startswith("__") else word.strip("_") for word in kept.split() if word.strip("_")
    )
    return joined if len(joined) <= _LONGEST else joined[: _LONGEST + 1].rsplit("-", 1)[0][:_LONGEST]


def is_readable(identifier: str, heading: str) -> bool:
    """Whether a person chose this id or file name, unlike `node12`, `id-1.4.2` or `usage_3`."""
    pieces = _PIECE.findall(identifier.casefold())
    said = set(_PIECE.findall(heading.casefold()))
    unsaid = [piece for piece in pieces if piece not in said]
    if any(character.isdigit() for piece in unsaid for character in piece):
        return False
    if sum(map(str.isalpha, identifier)) < 3:
        return bool(pieces) and not unsaid and not identifier.isdigit()
    return not unsaid or (all(map(_PRONOUNCEABLE.fullmatch, unsaid)) and not _RANDOM_CASE.search(identifier))


def stem_of(path: str) -> str:
    """`guide` for both `a/guide.html` and `a/guide/index.html`."""
    *folders, file = path.split("/")
    stem = file.rpartition(".")[0] or file
    return stem if stem != "index" else folders[-1] if folders else ""
