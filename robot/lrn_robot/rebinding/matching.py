"""Pairing old nodes with new ones, the surest first. A wrong pair is far worse than none."""

import math
from collections import defaultdict
from typing import TypeVar

from lrn_robot.rebinding import evidence, exact
from lrn_robot.rebinding.mergers import pair_with_hosts
from lrn_robot.rebinding.nodes import New, Old
from lrn_robot.rebinding.pairing import Match, Pairing
from lrn_robot.rebinding.scoring import Scorer

#: The least score and the least lead over any rival, round by round. Sure pairs go first, so that their
#: nodes drop out and their surroundings count for the rest.
_ROUNDS = ((9.0, 1.5), (7.0, 1.0), (5.5, 0.8), (4.3, 0.7), (5.5, 0.25), (evidence.ENOUGH, 0.7))
_PASSES = 6
_ENCLOSING = 0.5  # how much less of a rival a section is for holding the favourite, whose text it shares
_WORTH_SHOWING = 1.0
_Side = TypeVar("_Side", Old, New)


def pair_all(pairing: Pairing, scorer: Scorer) -> None:
    exact.pair_pages_and_files(pairing)
    exact.pair_sections(pairing)
    for least, lead in _ROUNDS:
        for _ in range(_PASSES):
            if len(pairing.taken) == len(pairing.contents.nodes) or not _pass(pairing, scorer, least, lead):
                break
    exact.pair_with_copies(pairing)
    pair_with_hosts(pairing, scorer)


def likely_places(old: Old, pairing: Pairing, scorer: Scorer) -> list[New]:
    """Where a reader might look for what was not found, ending with where it used to be."""
    scores = {new: scorer.score(old, new) for new in scorer.options(old)}
    best = sorted(scores, key=lambda new: (-scores[new], new.location))[:3]
    above = next(filter(None, map(pairing.now, old.ancestors())), None)
    likely = [new for new in best if scores[new] >= _WORTH_SHOWING]
    return [*likely, above] if above and above not in likely else likely


def _pass(pairing: Pairing, scorer: Scorer, least: float, lead: float) -> int:
    """Takes the pairs that are each other's best by a clear lead, and says how many there were."""
    suitors: dict[New, dict[Old, float]] = defaultdict(dict)
    proposals = []
    for old in pairing.unmatched():
        scores = {new: scorer.score(old, new) for new in scorer.options(old) if new not in pairing.taken}
        for new, points in scores.items():
            suitors[new][old] = points
        if scores and max(scores.values()) >= least:
            proposals.append((old, max(scores, key=lambda new: (scores[new], new.location)), scores))
    accepted = {}
    for old, new, scores in proposals:
        margin = min(_lead(new, scores), _lead(old, suitors[new]))
        if margin >= lead and scores[new] == max(suitors[new].values()):
            accepted[new] = old, Match(new, scorer.explain(old, new), evidence.doubt(scores[new], margin))
    for old, match in accepted.values():
        pairing.take(old, match)
    return len(accepted)


def _lead(node: _Side, scores: dict[_Side, float]) -> float:
    around = set(node.ancestors())
    rivals = (scores[other] - _ENCLOSING * (other in around) for other in scores.keys() - {node})
    return scores[node] - max(rivals, default=-math.inf)
