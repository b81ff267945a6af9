"""The words of the site as it is now, hashed: for new fingerprints, and for comparing with old ones."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.match.fingerprints import HASHES, Fingerprint, pack, unpack
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.words import hashes_of
from lrn_robot.support.memory import zeros

PAIRS_KEPT = 26
PAIRS_OF_WHOLE_TEXT = 400  # all of most sections, and enough of any
_FEW_PAIRS = 20  # about a sentence
_MOST_GONE = 0.4
_TERMS_KEPT = 8
_PAIRS_KEPT_OF_SPOT = 5


class Text(NamedTuple):
    size: int
    lowest_pairs: str  # packed
    words: Sequence[int]
    remembered_pairs: Sequence[int]  # those that some old fingerprint sampled


class Texts:
    """Hashes every word, which is the costly part of a build. So make this only when something changed."""

    def __init__(
        self, contents: NewSite, fingerprints: Iterable[Fingerprint], kept: int = PAIRS_KEPT
    ) -> None:
        is_remembered = marks(pair for fingerprint in fingerprints for pair in unpack(fingerprint.pairs))
        self.of: dict[NewNode, Text] = {}
        self.word_counts: Counter[int] = Counter()
        for node in contents.nodes:
            words, pairs = hashes_of(node.text)
            is_spot = node.role == Role.SPOT
            words = set() if is_spot else words
            lowest = pack(sorted(pairs)[: _PAIRS_KEPT_OF_SPOT if is_spot else kept])
            self.word_counts.update(words)
            remembered = list(filter(is_remembered.__getitem__, pairs))
            self.of[node] = Text(len(pairs), lowest, array("I", list(words)), array("I", remembered))

    def share_kept(self, node: NewNode, old: Fingerprint) -> float:
        sample = unpack(old.pairs)
        return len(set(sample).intersection(self.of[node].remembered_pairs)) / max(1, len(sample))

    def has_drifted(self, node: NewNode, old: Fingerprint) -> bool:
        """Says whether a good part of the old text is gone, or is now only a small part of the whole."""
        kept = old.size * self.share_kept(node, old)
        gone, added = old.size - kept, self.of[node].size - kept
        return gone > max(_FEW_PAIRS, _MOST_GONE * old.size) or added > max(4 * _FEW_PAIRS, 2 * old.size)

    def fingerprint(self, node: NewNode, id_: str) -> Fingerprint:
        text = self.of[node]
        rarest = sorted(sorted(text.words), key=self.word_counts.__getitem__)[:_TERMS_KEPT]
        return Fingerprint(
            id_, node.role, node.digest, node.heading, text.size, text.lowest_pairs, pack(rarest)
        )


def marks(hashes: Iterable[int]) -> memoryview:
    """Returns a set of hashes whose size does not grow."""
    marked = zeros("B", HASHES)
    for value in hashes:
        marked[value] = True
    return marked
