"""Which new sections have the words that an old fingerprint sampled, and how common those are."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lrn_core.html.section import Role
from lrn_robot.memory import zeros
from lrn_robot.rebinding.nodes import New
from lrn_robot.rebinding.postings import Postings
from lrn_robot.rebinding.prints import HASHES, Print, unpack
from lrn_robot.rebinding.texts import Texts, marks

_COMMON = 40  # holders of a pair or term, beyond which it does not lead to candidates
_LEADERS = 6
_MOST_COUNTED = 0xFFFF


class TextIndex:
    def __init__(self, texts: Texts, prints: Sequence[Print]) -> None:
        self._old_holders = zeros("H", HASHES)
        for pair in (pair for p in prints if p.role != Role.SPOT for pair in unpack(p.pairs)):
            self._old_holders[pair] += self._old_holders[pair] < _MOST_COUNTED
        terms = (term for print_ in prints for term in unpack(print_.terms))
        is_sought = marks(term for term in terms if texts.word_counts[term] <= _COMMON)

        self._nodes = list(texts.of)
        self._with_pair, self._spots_with_pair, self._with_term = (Postings(len(texts.of)) for _ in range(3))
        for position, (node, text) in enumerate(texts.of.items()):
            self._pairs_for(node.role).add(text.remembered_pairs, position)
            self._with_term.add(filter(is_sought.__getitem__, text.words), position)
        for postings in (self._with_pair, self._spots_with_pair, self._with_term):
            postings.seal()

    def weights(self, print_: Print) -> dict[int, float]:
        """Of its pairs. One counts for less the more sections had it, or have it."""
        had, count = self._old_holders, self._pairs_for(print_.role).count
        return {pair: max(1, had[pair], count(pair)) ** -0.5 for pair in unpack(print_.pairs)}

    def leaders(self, role: str, pairs: Iterable[int], terms: Iterable[int]) -> list[New]:
        """The few that have the most of these, the best first."""
        votes: dict[int, float] = defaultdict(float)
        for postings, hashes in ((self._pairs_for(role), pairs), (self._with_term, terms)):
            for value in hashes:
                holders = postings.holders(value, _COMMON)
                for position in holders:
                    votes[position] += 1 / len(holders)
        best = sorted(votes, key=votes.__getitem__, reverse=True)[:_LEADERS]
        return [self._nodes[position] for position in best if votes[position] >= 0.2 * votes[best[0]]]

    def _pairs_for(self, role: str) -> Postings:
        return self._spots_with_pair if role == Role.SPOT else self._with_pair
