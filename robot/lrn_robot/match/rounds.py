"""Pairing old nodes with new ones, the surest first. A wrong pair is far worse than none."""

import logging
import math
from collections import defaultdict
from typing import TypeVar

from lrn_core.html.section import Role
from lrn_robot.match import evidence
from lrn_robot.match import pairing as exact
from lrn_robot.match.nodes import NewNode, OldNode
from lrn_robot.match.pairing import Match, Pairing
from lrn_robot.match.scoring import Scorer

logger = logging.getLogger(__name__)

#: The least score and the least lead over any rival, round by round. Sure pairs go first, so that their
#: nodes drop out and their surroundings count for the rest.
_ROUNDS = ((9.0, 1.5), (7.0, 1.0), (5.5, 0.8), (4.3, 0.7), (5.5, 0.25), (evidence.ENOUGH, 0.7))
_PASSES = 6
_OUT_OF_THE_RUNNING = max(lead for _, lead in _ROUNDS)  # so far behind, a rival causes no doubt either
_ENCLOSING = 0.5  # how much less of a rival a section is for holding the favourite, whose text it shares
_WORTH_SHOWING = 1.0
_Side = TypeVar("_Side", OldNode, NewNode)


def pair_all(pairing: Pairing, scorer: Scorer) -> None:
    """Pairs all that can be: first what is unchanged, then by evidence, and last what was merged."""
    exact.pair_pages_and_files(pairing)
    exact.pair_sections(pairing)
    for least, lead in _ROUNDS:
        for _ in range(_PASSES):
            if len(pairing.taken) == len(pairing.contents.nodes) or not _pass(pairing, scorer, least, lead):
                break
    exact.pair_with_copies(pairing)
    pair_merged(pairing, scorer)


def likely_places(old: OldNode, pairing: Pairing, scorer: Scorer) -> list[NewNode]:
    """Returns where a reader might look for what was not found, ending with where it used to be."""
    scores = {new: scorer.score(old, new) for new in scorer.options(old)}
    best = sorted(scores, key=lambda new: (-scores[new], new.location, new.position))[:3]
    logger.info("found no match for %s", old.label)
    for new in best if logger.isEnabledFor(logging.DEBUG) else ():
        logger.debug("  %s scored %.1f: %s", new.label, scores[new], scorer.explain(old, new))
    above = next(filter(None, map(pairing.now, old.ancestors())), None)
    likely = [new for new in best if scores[new] >= _WORTH_SHOWING]
    return [*likely, above] if above and above not in likely else likely


def _pass(pairing: Pairing, scorer: Scorer, least: float, lead: float) -> int:
    """Takes the pairs that are each other's best by a clear lead, and says how many there were."""
    claims: dict[NewNode, list[tuple[OldNode, float]]] = defaultdict(list)
    proposals = []
    for old in sorted(pairing.unmatched(), key=lambda old: old.path):  # a page's sections share their work
        options = ((new, scorer.score(old, new)) for new in scorer.options(old) if new not in pairing.taken)
        scores = [(new, points) for new, points in options if points >= least - _OUT_OF_THE_RUNNING]
        for new, points in scores:
            claims[new].append((old, points))
        if scores:
            points, _, _, new = max((points, new.location, new.position, new) for new, points in scores)
            if points >= least:
                # Explained now, while the comparison is still in the cache.
                proposals.append((old, new, points, _lead(new, points, scores), scorer.explain(old, new)))
    accepted = {}
    for old, new, points, own_lead, why in proposals:
        if points == max(rival for _, rival in claims[new]):
            margin = min(own_lead, _lead(old, points, claims[new]))
            if margin >= lead:
                accepted[new] = old, Match(new, why, evidence.doubt(points, margin))
    for old, match in accepted.values():
        pairing.take(old, match)
    return len(accepted)


def _lead(node: _Side, points: float, scores: list[tuple[_Side, float]]) -> float:
    around = set(node.ancestors())
    rivals = (its - _ENCLOSING if other in around else its for other, its in scores if other is not node)
    return points - max(rivals, default=-math.inf)


def pair_merged(pairing: Pairing, scorer: Scorer) -> None:
    """Pairs what lost its heading with the section that took in its text."""
    for old in pairing.unmatched():
        is_exempt = old.fingerprint.is_lost or old.role == Role.SPOT or old in pairing.redirected
        if not is_exempt and (match := _merged_into(old, pairing, scorer)):
            pairing.share(old, match)


def _merged_into(old: OldNode, pairing: Pairing, scorer: Scorer) -> Match | None:
    options = scorer.options(old)
    holders = {new: part for new in options if (part := _part_taken_in(old, new, pairing, scorer))}
    holder = max(holders, key=lambda new: len(list(new.ancestors())), default=None)
    if holder is None or not holders.keys() <= {holder, *holder.ancestors()}:
        return None
    bar = max(evidence.ENOUGH, scorer.score(old, holder))
    for rival in (new for new in options if new is not holder and new not in pairing.taken):
        if scorer.score(old, rival) > bar or scorer.comparer.compare(old, rival).own.kept > 0.5:
            return None
    why = f"about {round(holders[holder], 1):.0%} of its text is now part of that section"
    return Match(holder, why, doubt=round(100 * (1.1 - holders[holder])))


def _part_taken_in(old: OldNode, new: NewNode, pairing: Pairing, scorer: Scorer) -> float:
    """Returns the share of an old node's text that a new one gained. A near copy always had it."""
    like = scorer.comparer.compare(old, new)
    part = evidence.merged_part(like, scorer.surroundings(old, new))
    former = pairing.taken.get(new)
    if not part or former is None:
        return part if like.tree.share < 0.5 else 0.0  # or else it is a near copy that was refused
    gained = scorer.comparer.gain(former, new, without=old)
    return part if gained >= 0.5 * part * scorer.comparer.size_of(old) else 0.0
