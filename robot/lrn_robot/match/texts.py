"""The words of the site as it is now, hashed: for new fingerprints, and for comparing with old ones."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.match.fingerprints import HASHES, Print, pack, unpack
from lrn_robot.match.nodes import Contents, New
from lrn_robot.match.words import hashes_of
from lrn_robot.support.memory import zeros

PAIRS_KEPT = 26
_TERMS_KEPT = 8
_PAIRS_KEPT_OF_SPOT = 5
_LEAST_PROSE = 80  # characters; with less, a section's links are what it is known by


class Text(NamedTuple):
    size: int
    lowest_pairs: str  # packed
    words: Sequence[int]
    remembered_pairs: Sequence[int]  # those that some old fingerprint sampled


class Texts:
    """Reading every word is the costly part of a build, so make this only when something changed.

    It empties the sections of their text as it goes: a large site has no room for both.
    """

    def __init__(self, contents: Contents, prints: Iterable[Print]) -> None:
        is_remembered = marks(pair for print_ in prints for pair in unpack(print_.pairs))
        repeated = contents.repeated_text()
        self.of: dict[New, Text] = {}
        self.word_counts: Counter[int] = Counter()
        for node in contents.nodes:
            words, pairs = hashes_of(_take_text(node, repeated))
            is_spot = node.role == Role.SPOT
            words = set() if is_spot else words
            lowest = pack(sorted(pairs)[: _PAIRS_KEPT_OF_SPOT if is_spot else PAIRS_KEPT])
            self.word_counts.update(words)
            remembered = list(filter(is_remembered.__getitem__, pairs))
            self.of[node] = Text(len(pairs), lowest, array("I", list(words)), array("I", remembered))

    def fingerprint(self, node: New) -> Print:
        text = self.of[node]
        rarest = sorted(sorted(text.words), key=self.word_counts.__getitem__)[:_TERMS_KEPT]
        return Print(
            node.id, node.role, node.digest, node.heading, text.size, text.lowest_pairs, pack(rarest)
        )


def marks(hashes: Iterable[int]) -> memoryview:
    """A set of hashes whose size does not grow."""
    marked = zeros("B", HASHES)
    for value in hashes:
        marked[value] = True
    return marked


def _take_text(node: New, repeated: set[str]) -> str:
    if node.section is None:
        return ""
    blocks = [block for block in node.section.blocks if block.text not in repeated]
    node.section.blocks.clear()
    prose = " ".join(block.text for block in blocks if not block.is_links)
    return prose if len(prose) >= _LEAST_PROSE else " ".join(block.text for block in blocks)
