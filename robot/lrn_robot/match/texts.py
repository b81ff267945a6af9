"""The words of the site as it is now, hashed: for new fingerprints, and for comparing with old ones."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.match.fingerprints import HASHES, Fingerprint, pack, unpack
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.words import hashes_of, word_hashes_of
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
    """Hashing is the costly part of a build, so an edit in place has only its own text hashed."""

    def __init__(
        self, contents: NewSite, fingerprints: Iterable[Fingerprint], kept: int = PAIRS_KEPT
    ) -> None:
        self._nodes, self._fingerprints, self._kept = contents.nodes, fingerprints, kept
        self._texts: dict[NewNode, Text] = {}

    @cached_property
    def of(self) -> dict[NewNode, Text]:
        self._texts = {node: self.text_of(node) for node in self._nodes}
        return self._texts

    @cached_property
    def word_counts(self) -> Counter[int]:
        """How many sections have each word. Those that are not hashed yet need no pairs for this."""
        texts, sections = self._texts, (node for node in self._nodes if node.role != Role.SPOT)
        words = (texts[node].words if node in texts else word_hashes_of(node.text) for node in sections)
        return Counter(chain.from_iterable(words))

    @cached_property
    def _is_remembered(self) -> memoryview:
        return marks(pair for fingerprint in self._fingerprints for pair in unpack(fingerprint.pairs))

    def text_of(self, node: NewNode) -> Text:
        if node not in self._texts:
            words, pairs = hashes_of(node.text)
            is_spot = node.role == Role.SPOT
            lowest = pack(sorted(pairs)[: _PAIRS_KEPT_OF_SPOT if is_spot else self._kept])
            remembered = list(filter(self._is_remembered.__getitem__, pairs))
            self._texts[node] = Text(
                len(pairs), lowest, array("I", [] if is_spot else list(words)), array("I", remembered)
            )
        return self._texts[node]

    def share_kept(self, node: NewNode, old: Fingerprint) -> float:
        sample = unpack(old.pairs)
        return len(set(sample).intersection(self.text_of(node).remembered_pairs)) / max(1, len(sample))

    def has_drifted(self, node: NewNode, old: Fingerprint) -> bool:
        """Says whether a good part of the old text is gone, or is now only a small part of the whole."""
        kept = old.size * self.share_kept(node, old)
        gone, added = old.size - kept, self.text_of(node).size - kept
        return gone > max(_FEW_PAIRS, _MOST_GONE * old.size) or added > max(4 * _FEW_PAIRS, 2 * old.size)

    def fingerprints(self, ids: Mapping[NewNode, str]) -> dict[NewNode, Fingerprint]:
        """Returns a fingerprint of each of these nodes' texts, and forgets all hashes."""
        for node in ids:
            self.text_of(node)  # before the words are counted, so that no text is split twice
        fingerprints = {}
        for node, id_ in ids.items():
            rarest, text = self._rarest(self._texts[node]), self._texts.pop(node)
            fingerprints[node] = Fingerprint(
                id_, node.role, node.digest, node.heading, text.size, text.lowest_pairs, rarest
            )
        self._texts.clear()
        return fingerprints

    def _rarest(self, text: Text) -> str:
        return pack(sorted(sorted(text.words), key=self.word_counts.__getitem__)[:_TERMS_KEPT])


def marks(hashes: Iterable[int]) -> memoryview:
    """Returns a set of hashes whose size does not grow."""
    marked = zeros("B", HASHES)
    for value in hashes:
        marked[value] = True
    return marked
