"""Text as words and hashes. Stored fingerprints depend on all of this, so it is part of their format."""

import re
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
_ALL_BITS = 0xFFFFFFFF
_MASK = HASHES - 1


def words_of(text: str) -> list[str]:
    """Returns the words of a text. In scripts that use no spaces, each character counts as a word."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text.casefold())


def without_numbering(heading: str) -> str:
    return _NUMBERING.sub("", heading)


def hashes_of(text: str) -> tuple[set[int], set[int]]:
    """Returns the hashes of the words, and those of the pairs of neighbouring words."""
    words = " ".join(words_of(text)).encode().split()
    singles = list(map(crc32, words))
    pairs = set(map(_MASK.__and__, map(crc32, words[1:], map(_ALL_BITS.__xor__, singles))))
    return set(map(_MASK.__and__, singles)), pairs
