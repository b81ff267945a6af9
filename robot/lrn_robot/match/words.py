"""Text as words and hashes. Stored fingerprints depend on all of this, so it is part of their format."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import count
from typing import NamedTuple
from zlib import crc32

from lrn_robot.match.fingerprints import HASHES

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_ASCII_WORD = re.compile(r"\w+", re.ASCII)
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_NUMBERING = re.compile(
    r"""^(?:
        (?:\w+\ )?(?:\d{1,3}|[A-Z]|[IVXLC]+)(?:\.\d+)*[.)]  # 2.  A.3.  Chapter 4.
        | \w+\ \d{1,2}(?::|\ [-\u2013\u2014])                 # Step 1:
        | (?:\d{1,2}|[A-Z](?=\.))(?:\.\d+)*                 # 2  2.1  A.3
    )\ (?=.*[^\W\d])""",
    re.VERBOSE,
)
_COUNTED = re.compile(r"(?:\w+ )?(\d{1,5})(?:\.\d+)*(?:[.:)]| [-\u2013\u2014])? (?=.*[^\W\d])")
_CALLED = re.compile(r"[^(]*?\b(\w+)\(|(\w+)\S*$")
_SYMBOL = re.compile(r"\w\(|[a-z]_[a-z]|[A-Z]_[A-Z]|[a-z]{2}[A-Z][a-z]+\b ?(?:\(\))?$")
_JOINT = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|ions?|ing|ed|es|e|s)$")
_DIGITS = re.compile("[0-9]+")
_NOT_LETTER = re.compile(r"[\W\d_]+")
_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")
_OPENING = 48  # characters
_SURELY_A_COUNT = 99
_ALL_BITS = 0xFFFFFFFF
_MASK = HASHES - 1


def words_of(text: str) -> list[str]:
    """Returns the words of a text. In scripts that use no spaces, each character counts as a word."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text.casefold())


def words_of_heading(heading: str) -> list[str]:
    """Returns the words of a heading, with those of `feedPig` and `feed_pig` apart."""
    return words_of(_JOINT.sub(" ", heading))


@lru_cache(1 << 14)
def squeezed(text: str) -> str:
    """Returns only the letters and digits, so that `Pig.feed()` and `pig_feed` are one name."""
    return _NOT_LETTER_OR_DIGIT.sub("", text.casefold())


@lru_cache(1 << 14)
def letters_in(text: str) -> str:
    return _NOT_LETTER.sub("", text.casefold())


@lru_cache(1 << 14)
def stemmed(word: str) -> str:
    """Returns a word less a common English ending, so that `caching` and `cache` are one."""
    return _ENDING.sub("", word)


def numbers_in(text: str) -> str:
    return " ".join(sorted(set(_DIGITS.findall(text))))


def function_named(heading: str) -> str:
    """Returns `feed` for the signature `int feed(Pig pig)` or a bare `feed`, and else nothing."""
    return found[1] or found[2] if (found := _CALLED.match(heading)) else ""


@lru_cache(1 << 14)
def is_symbol(heading: str) -> bool:
    """Says whether a heading is the name or signature of something in a program."""
    return bool(_SYMBOL.search(heading))


class Numbering(NamedTuple):
    """The numbers that a site puts before its headings."""

    highest: int

    @classmethod
    def of(cls, headings: Iterable[str]) -> "Numbering":
        numbers = {int(found[1]) for found in map(_COUNTED.match, headings) if found}
        # A large number is a count only if the site counts up to it: "Error 404" and "Report 2024" are not.
        return cls(next(number for number in count(_SURELY_A_COUNT) if number + 1 not in numbers))

    def strip(self, heading: str) -> str:
        """Returns a heading without its number."""
        stripped = _NUMBERING.sub("", heading)
        return self.strip_count(heading) if stripped == heading else stripped

    def strip_count(self, heading: str) -> str:
        """Returns a heading without a large number, which format 1 of the fingerprints kept."""
        found = _COUNTED.match(heading)
        is_count = found and _SURELY_A_COUNT < int(found[1]) <= self.highest
        return heading[found.end() :] if found and is_count else heading


def opening_of(text: str, is_brief: bool) -> str:
    """Returns the first words of a text."""
    length = _OPENING // 2 if is_brief else _OPENING
    if len(text) <= length:
        return text
    whole_words, _, _ = text[: length + 1].rpartition(" ")
    return (whole_words or text[:length]) + "…"


def hash_of(text: str) -> int:
    return crc32(text.encode()) & _MASK


def word_hashes_of(text: str) -> set[int]:
    return set(map(_MASK.__and__, map(crc32, map(str.encode, set(words_of(text))))))


def hashes_of(text: str) -> tuple[set[int], set[int]]:
    """Returns the hashes of the words, and those of the pairs of neighbouring words."""
    words = " ".join(words_of(text)).encode().split()
    singles = list(map(crc32, words))
    pairs = set(map(_MASK.__and__, map(crc32, words[1:], map(_ALL_BITS.__xor__, singles))))
    return set(map(_MASK.__and__, singles)), pairs
