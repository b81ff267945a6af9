"""Which new sections have the words that an old fingerprint sampled, and how common those are."""

from collections.abc import Iterable, Sequence

from lrn_core.html.section import Role
from lrn_robot.match.fingerprints import Print, unpack
from lrn_robot.match.nodes import New
from lrn_robot.match.postings import Postings, Tally
from lrn_robot.match.texts import Texts, marks

_COMMON = 40  # holders of a pair or term, beyond which it does not lead to candidates
_LEADERS = 6


class TextIndex:
    def __init__(self, texts: Texts, prints: Sequence[Print]) -> None:
        self._old_pairs = Tally()
        self._old_pairs.add(pair for p in prints if p.role != Role.SPOT for pair in unpack(p.pairs))
        terms = (term for print_ in prints for term in unpack(print_.terms))
        is_sought = marks(term for term in terms if texts.word_counts[term] <= _COMMON)

        self._nodes = list(texts.of)
        self._with_pair, self._spots_with_pair, self._with_term = (Postings(len(texts.of)) for _ in range(3))
        for position, (node, text) in enumerate(texts.of.items()):
            self._pairs_for(node.role).add(text.remembered_pairs, position)
            self._with_term.add(list(filter(is_sought.__getitem__, text.words)), position)
        for postings in (self._with_pair, self._spots_with_pair, self._with_term):
            postings.seal()

    def weights(self, print_: Print) -> dict[int, float]:
        """Of its pairs. One counts for less the more sections had it, or have it."""
        had, have = self._old_pairs.counts, self._pairs_for(print_.role).tally.counts
        return {pair: max(1, had[pair], have[pair]) ** -0.5 for pair in unpack(print_.pairs)}

    def leaders(self, role: str, pairs: Iterable[int], terms: Iterable[int]) -> list[New]:
        """The few that have the most of these, the best first."""
        votes: dict[int, float] = {}
        self._pairs_for(role).votes(pairs, _COMMON, into=votes)
        self._with_term.votes(terms, _COMMON, into=votes)
        enough = 0.2 * max(votes.values(), default=0)
        best = sorted(
            (one for one, got in votes.items() if got >= enough), key=votes.__getitem__, reverse=True
        )
        return [self._nodes[position] for position in best[:_LEADERS]]

    def _pairs_for(self, role: str) -> Postings:
        return self._spots_with_pair if role == Role.SPOT else self._with_pair
