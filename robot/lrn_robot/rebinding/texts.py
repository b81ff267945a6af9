"""The words of the site as it is now: sampled for new fingerprints, and indexed for old ones."""

from array import array
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.rebinding.nodes import Contents, New
from lrn_robot.rebinding.postings import Postings
from lrn_robot.rebinding.prints import HASH_BYTES, Print, pack, unpack
from lrn_robot.rebinding.words import hashes_of

PAIRS_KEPT = 26
_TERMS_KEPT = 8
_PAIRS_KEPT_OF_SPOT = 5
_LEAST_PROSE = 80  # characters; with less, a section's links are what it is known by


class Text(NamedTuple):
    size: int
    lowest_pairs: str  # packed
    words: Sequence[int]
    remembered_pairs: Sequence[int]  # those that some old fingerprint sampled
    remembered_terms: Sequence[int]


class Texts:
    """Reading every word is the costly part of a build, so make this only when something changed."""

    def __init__(self, contents: Contents, prints: Sequence[Print]) -> None:
        self.old_pairs = Postings()
        is_old_pair, is_old_term = (bytearray(1 << 8 * HASH_BYTES) for _ in range(2))
        for print_ in prints:
            sampled = unpack(print_.pairs)
            self.old_pairs.add(() if print_.role == Role.SPOT else sampled, 0)
            for pair in sampled:
                is_old_pair[pair] = True
            for term in unpack(print_.terms):
                is_old_term[term] = True
        self.old_pairs.seal()

        self.of: dict[New, Text] = {}
        #: Their holders are positions among the nodes of the contents.
        self.with_pair, self.spots_with_pair, self.with_term = Postings(), Postings(), Postings()
        self._word_counts: Counter[int] = Counter()
        for position, node in enumerate(contents.nodes):
            words, pairs = hashes_of(_own_text(node, contents.repeated_text))
            is_spot = node.role == Role.SPOT
            words = set() if is_spot else words
            lowest = pack(sorted(pairs)[: _PAIRS_KEPT_OF_SPOT if is_spot else PAIRS_KEPT])
            self._word_counts.update(words)
            if not prints:
                self.of[node] = Text(len(pairs), lowest, array("I", words), (), ())
                continue
            old_pairs = array("I", filter(is_old_pair.__getitem__, pairs))
            old_terms = array("I", filter(is_old_term.__getitem__, words))
            self.of[node] = Text(len(pairs), lowest, array("I", words), old_pairs, old_terms)
            (self.spots_with_pair if is_spot else self.with_pair).add(old_pairs, position)
            self.with_term.add(old_terms, position)
        for postings in (self.with_pair, self.spots_with_pair, self.with_term):
            postings.seal()

    def fingerprint(self, node: New) -> Print:
        text = self.of[node]
        rarest = sorted(sorted(text.words), key=self._word_counts.__getitem__)[:_TERMS_KEPT]
        return Print(
            node.id, node.role, node.digest, node.heading, text.size, text.lowest_pairs, pack(rarest)
        )


def _own_text(node: New, repeated: set[str]) -> str:
    blocks = [block for block in node.section.blocks if block.text not in repeated] if node.section else []
    prose = " ".join(block.text for block in blocks if not block.is_links)
    return prose if len(prose) >= _LEAST_PROSE else " ".join(block.text for block in blocks)
