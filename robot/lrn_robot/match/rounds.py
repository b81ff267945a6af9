"""Pairing old nodes with new ones, the surest first. A wrong pair is far worse than none."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.match import evidence, past, weights
from lrn_robot.match import pairing as unchanged
from lrn_robot.match.fingerprints import unpack
from lrn_robot.match.nodes import NewNode, OldNode
from lrn_robot.match.pairing import Match, Pairing
from lrn_robot.match.scoring import Option, Scorer
from lrn_robot.match.texts import PAIRS_KEPT

logger = logging.getLogger(__name__)

_PASSES = 6  # of one round, each of which gives the next more surroundings
_JOINED = 8  # old nodes that may become one; more are a stock passage


class Likely(NamedTuple):
    """Where to look for content that was not found."""

    places: list[NewNode]
    is_plausible: bool = False  # one of them may well be the content


class _Claim(NamedTuple):
    old: OldNode
    points: float


class _Choice(NamedTuple):
    old: OldNode
    new: NewNode
    points: float
    lead: float


def pair_all(pairing: Pairing, scorer: Scorer) -> None:
    """Pairs what has only moved, then by evidence, and last what is now part of other content."""
    returned = past.pair_as_before(pairing)
    unchanged.pair_pages_and_files(pairing)
    unchanged.pair_edited_pages(pairing, scorer.texts)
    unchanged.pair_sections(pairing)
    certain = pairing.matches.keys() - returned
    for least, lead in weights.ROUNDS:
        if least <= weights.ENOUGH:
            scorer.start_again()  # any pair changes a little what is left for the others' links to lead to
        for _ in range(_PASSES):
            if pairing.is_complete() or not _take(pairing, scorer, least, lead):
                break
    _keep_in_place(pairing, scorer)
    returned += past.share_as_before(pairing)
    before = set(pairing.matches)
    unchanged.pair_with_copies(pairing)
    certain |= pairing.matches.keys() - before
    scorer.start_again(is_sharing=True)
    for _ in range(_PASSES):
        if not _share(pairing, scorer):
            break
    _weigh_again(pairing.matches.keys() - certain, set(returned), pairing, scorer)
    _pair_merged(pairing, scorer)
    # The weights are set for a fingerprint's sample, so a whole text is kept for what that could not find.
    if any(len(unpack(old.fingerprint.pairs)) > PAIRS_KEPT for old in pairing.unmatched()):
        scorer.use_whole_text()
        _take(pairing, scorer, *weights.ROUNDS[2])
        _pair_merged(pairing, scorer)


def likely_places(old: OldNode, pairing: Pairing, scorer: Scorer) -> Likely:
    """Returns where a reader might look for what was not found, ending with where it used to be."""
    scores = {new: scorer.score(old, new) for new in scorer.options(old)}
    best = sorted(scores, key=lambda new: (-scores[new], new.location, new.position))[:3]
    logger.info("found no match for %s", old.label)
    for new in best if logger.isEnabledFor(logging.DEBUG) else ():
        logger.debug("  %s scored %.1f: %s", new.label, scores[new], scorer.match(old, new, lead=0).why)
    above = next(filter(None, map(pairing.now, old.ancestors())), None)
    if above is None and (page := pairing.contents.roots.get(old.path)) and page not in pairing.taken:
        above = page  # all of its text was replaced, as by a translation
    likely = [new for new in best if scores[new] >= weights.WORTH_SHOWING]
    is_plausible = any(_may_be(old, new, pairing, scorer) for new in likely)
    return Likely([*likely, above] if above and above not in likely else likely, is_plausible)


def _may_be(old: OldNode, new: NewNode, pairing: Pairing, scorer: Scorer) -> bool:
    """Says whether a person might well take `new` for it. What was there and has not grown is not it."""
    owner = pairing.taken.get(new)
    if owner and scorer.comparer.gain(owner, new, without=old) < weights.MOST * scorer.comparer.size_of(old):
        return False
    return not new.is_minor and evidence.is_plausible(*scorer.facts(old, new))


def _weigh_again(olds: set[OldNode], returned: set[OldNode], pairing: Pairing, scorer: Scorer) -> None:
    """Settles each doubt, now that all surroundings are known. A rollback gets its doubts back this way."""
    for old in sorted(olds, key=lambda old: old.depth):  # a part inherits the doubt in what holds it
        match = pairing.matches[old]
        is_doubted_above = old.parent and (old.parent not in pairing.matches or pairing.doubt_in(old.parent))
        if match.doubt or (old.digest != match.new.digest and (is_doubted_above or old in returned)):
            pairing.matches[old] = scorer.match(old, match.new, match.lead)


def _take(pairing: Pairing, scorer: Scorer, least: float, lead: float) -> int:
    """Takes the pairs that are each other's best by a clear lead, and says how many there were."""
    claims: dict[NewNode, list[_Claim]] = defaultdict(list)
    choices, labels = [], scorer.comparer.labels
    for old in _by_page(pairing.unmatched()):
        if least > weights.SURE and old.parent not in pairing.matches and labels.is_stock_part(old):
            continue  # it is best told by its parent
        options = scorer.contenders(old)
        for new, points in options:
            claims[new].append(_Claim(old, points))
        if choice := _choose(old, options, least, lead):
            choices.append(choice)
    for its_claims in claims.values():
        its_claims.sort(key=lambda claim: -claim.points)
    accepted: dict[NewNode, _Choice] = {}
    for choice in sorted(choices, key=lambda choice: -choice.points):
        if choice.new not in accepted:
            margin = min(choice.lead, _lead_over(claims[choice.new], choice, scorer))
            if margin >= lead:
                accepted[choice.new] = choice._replace(lead=margin)
    del claims, choices
    for old, new, _, margin in sorted(accepted.values(), key=lambda choice: choice.old.path):
        scorer.take(old, scorer.match(old, new, margin))
    return len(accepted)


def _keep_in_place(pairing: Pairing, scorer: Scorer) -> None:
    """Leaves at its own address and heading what has no clearly better place, such as a copy."""
    for old in filter(pairing.may_share, pairing.unmatched()):
        there = pairing.still_there(old)
        if there and scorer.score(old, there) >= weights.ENOUGH:
            pairing.take(old, scorer.match(old, there, lead=0))


def _share(pairing: Pairing, scorer: Scorer) -> int:
    """Pairs what is best found in a node that other content has taken, and says how many there were."""
    accepted = {}
    for old in _by_page(filter(pairing.may_share, pairing.unmatched())):
        choice = _choose(old, scorer.contenders(old), *weights.ROUNDS[-1])
        if choice and (owner := pairing.taken.get(choice.new)):
            is_later_copy = owner.is_younger_than(old) and evidence.is_copy(*scorer.facts(old, choice.new))
            if is_later_copy or _may_join(old, owner, choice.new, scorer):
                accepted[old] = scorer.match(old, choice.new, choice.lead)
    for old, match in accepted.items():
        scorer.share(old, match)
    return len(accepted)


def _lead_over(claims: list[_Claim], choice: _Choice, scorer: Scorer) -> float:
    """Returns a choice's lead over the best other claim to its node that could not share it."""
    old, new, points, _ = choice
    for rank, (other, its) in enumerate(claim for claim in claims if claim.old is not old):
        if rank >= _JOINED or points - its >= weights.CLEAR_LEAD:
            return points - its
        if not (_may_join(other, old, new, scorer) or _is_better_named(old, other, new, scorer)):
            return points - its
    return math.inf


def _may_join(old: OldNode, owner: OldNode, new: NewNode, scorer: Scorer) -> bool:
    """Says whether two old nodes may both have become `new`, and are not merely near copies."""
    like, around = scorer.facts(old, new)
    if owner.is_teaser and not (old.is_teaser or new.is_teaser):
        return evidence.is_copy(like, around)
    if evidence.is_qualified(like, around) or _is_better_named(old, owner, new, scorer):
        return True
    if _are_one_place(old, owner):
        return True
    if old is owner.parent or owner is old.parent:
        return evidence.is_most_of(like) or (evidence.has_its_address(like, around) and not like.are_pages)
    are_twins = old.root is not owner.root and (old.heading, old.digest) == (owner.heading, owner.digest)
    is_qualified_alike = like.address.qualifier * like.address.kept >= weights.MOST
    return (
        are_twins
        and new.path not in (old.path, owner.path)
        and (is_qualified_alike or evidence.is_copy(like, around))
    )


def _are_one_place(old: OldNode, other: OldNode) -> bool:
    """Says whether two spots stand side by side, as a short and a qualified id for one method do."""
    return old.role == Role.SPOT and other in (old.before, old.after) and old.digest == other.digest


def _is_better_named(old: OldNode, other: OldNode, new: NewNode, scorer: Scorer) -> bool:
    """Says whether `new` has the name of `old`, rather than that of another node of the same page."""
    if old.root is not other.root:
        return False
    ours, theirs = (evidence.for_name(*scorer.facts(node, new)) for node in (old, other))
    return ours >= theirs + weights.BETTER_NAMED


def _by_page(olds: Iterable[OldNode]) -> list[OldNode]:
    return sorted(olds, key=lambda old: old.path)  # a page's sections share their work


def _choose(old: OldNode, options: list[Option], least: float, lead: float) -> _Choice | None:
    """Returns the best option, if it is good enough and leads by enough."""
    if not options or options[0].points < least:
        return None
    best, *rivals = options
    its_lead = best.points - rivals[0].points if rivals else math.inf
    return _Choice(old, best.new, best.points, its_lead) if its_lead >= lead else None


def _pair_merged(pairing: Pairing, scorer: Scorer) -> None:
    """Pairs what lost its heading with the section that took in its text."""
    for old in filter(pairing.may_share, pairing.unmatched()):
        if old.role != Role.SPOT and (match := _merged_into(old, pairing, scorer)):
            pairing.share(old, match)


def _merged_into(old: OldNode, pairing: Pairing, scorer: Scorer) -> Match | None:
    options = [
        new for new in scorer.options(old) if evidence.has_text_in_common(scorer.comparer.compare(old, new))
    ]
    holders = {new: part for new in options if (part := _part_taken_in(old, new, pairing, scorer))}
    holder = max(holders, key=lambda new: new.depth, default=None)
    if holder is None or not holders.keys() <= {holder, *holder.ancestors()}:
        return None
    bar = max(weights.ENOUGH, scorer.score(old, holder))
    for rival in (new for new in options if new is not holder and new not in pairing.taken):
        if scorer.score(old, rival) > bar or scorer.comparer.compare(old, rival).own.kept > weights.MOST:
            return None
    why = f"about {round(holders[holder], 1):.0%} of its text is now part of that section"
    return Match(holder, why, doubt=round(100 * (1 - holders[holder])) or 1)


def _part_taken_in(old: OldNode, new: NewNode, pairing: Pairing, scorer: Scorer) -> float:
    """Returns the share of an old node's text that a new one gained. A near copy always had it."""
    like, around = scorer.facts(old, new)
    part = evidence.merged_part(like, around)
    former = pairing.taken.get(new)
    if not part or former is None:
        return part if like.tree.share < weights.MOST else 0.0  # or else it is a near copy that was refused
    gained = scorer.comparer.gain(former, new, without=old)
    return part if gained >= weights.MOST * part * scorer.comparer.size_of(old) else 0.0
