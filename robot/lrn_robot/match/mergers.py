"""What lost its heading but not its text is found in the section that took the text in."""

from lrn_core.html.section import Role
from lrn_robot.match import evidence
from lrn_robot.match.nodes import New, Old
from lrn_robot.match.pairing import Match, Pairing
from lrn_robot.match.scoring import Scorer


def pair_with_hosts(pairing: Pairing, scorer: Scorer) -> None:
    for old in pairing.unmatched():
        is_exempt = old.print.is_lost or old.role == Role.SPOT or old in pairing.redirected
        if not is_exempt and (match := _host(old, pairing, scorer)):
            pairing.share(old, match)


def _host(old: Old, pairing: Pairing, scorer: Scorer) -> Match | None:
    options = scorer.options(old)
    hosts = {new: part for new in options if (part := _part_taken_in(old, new, pairing, scorer))}
    host = max(hosts, key=lambda new: len(list(new.ancestors())), default=None)
    if host is None or not hosts.keys() <= {host, *host.ancestors()}:
        return None
    bar = max(evidence.ENOUGH, scorer.score(old, host))
    for rival in (new for new in options if new is not host and new not in pairing.taken):
        if scorer.score(old, rival) > bar or scorer.comparer.compare(old, rival).own.kept > 0.5:
            return None
    why = f"about {round(hosts[host], 1):.0%} of its text is now part of that section"
    return Match(host, why, doubt=round(100 * (1.1 - hosts[host])))


def _part_taken_in(old: Old, new: New, pairing: Pairing, scorer: Scorer) -> float:
    """The share of an old node's text that a new one gained. A near copy has it too, but always had."""
    like = scorer.comparer.compare(old, new)
    part = evidence.merged_part(like, scorer.surroundings(old, new))
    former = pairing.taken.get(new)
    if not part or former is None:
        return part if like.tree.share < 0.5 else 0.0  # or else it is a near copy that was refused
    gained = scorer.comparer.gain(former, new, without=old)
    return part if gained >= 0.5 * part * scorer.comparer.size_of(old) else 0.0
