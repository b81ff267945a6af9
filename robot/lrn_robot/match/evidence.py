"""Weighing the evidence that an old node became a new one.

Points add up like log-odds. No single kind of evidence but the text itself is enough for a binding.
"""

import math
from typing import NamedTuple

from lrn_robot.match.likeness import Clash, Likeness, Overlap

ENOUGH = 3.3
_SURE = 6.5
_STOCK = 1 / 3  # the rarity of phrases that nine sections share
_DISTINCTIVE = 8  # the weight of a sample below which text may be shared by chance


class Surroundings(NamedTuple):
    """What the matches so far say."""

    same_parent: bool
    same_page: bool
    left_behind: bool  # its parent was found, on another page
    neighbours: int  # how many of the two are still its neighbours
    children: float  # the share of its sub-sections that are now in the new node
    title_clash: Clash  # between the titles of their pages
    paths_are_reused: bool  # the generator gives old paths to other pages
    is_redirected_there: bool
    was_lost: bool  # each later build is another chance of a coincidence


def score(like: Likeness, around: Surroundings) -> float:
    points = _for_text(like) + _for_heading(like, around) + _for_address(like, around) + _for_place(around)
    if like.tree.rarity < _STOCK and like.heading < 1 and not (around.same_parent or around.same_page):
        points -= 1.0
    if clash := max(like.clash, around.title_clash):
        is_renumbered = clash is Clash.COUNT and like.same_text and like.own.rarity > 0.8
        is_vouched_for = is_renumbered or (like.same_address and like.same_id > 0)
        points = points - 2.0 if is_vouched_for else min(points - 2.0, ENOUGH - 1.0)
    return points + 5.0 * around.is_redirected_there - 1.0 * around.was_lost


def doubt(points: float, lead: float) -> int:
    """From 0 to 100: how near the binding came to being refused."""
    by_points = (_SURE - points) / (_SURE - ENOUGH)
    return round(100 * min(1.0, max(0.0, by_points, 0.7 - lead / 2)))


def merged_part(like: Likeness, around: Surroundings) -> float:
    """The share of its text that is in the new node, if that could be because it was merged into it."""
    if like.clash or around.title_clash or like.tree.weight < _DISTINCTIVE:
        return 0.0
    if around.children >= 0.5 and like.tree.rarity >= _STOCK:
        return _found(like.tree) if _found(like.tree) >= 0.55 else 0.0
    part = min(_found(like.own), _found(like.tree))
    is_likely = part >= 0.55 if around.same_page else part >= 0.8 and like.tree.rarity >= 0.8
    return part if is_likely else 0.0


def _found(overlap: Overlap) -> float:
    """Rare words outlive a rewording that breaks most pairs."""
    return 0.65 * overlap.kept + 0.35 * overlap.terms


def _trust(overlap: Overlap) -> float:
    return 1 - math.exp(-overlap.weight / 4)


def _strength(overlap: Overlap) -> float:
    """A third of a text's pairs is already far beyond chance, and sections tend to grow."""
    amount = math.pow(_found(overlap), 0.65) * math.pow(min(1.0, overlap.share / 0.7), 0.15)
    return _trust(overlap) * amount * (0.68 + 0.42 * overlap.rarity)


def _for_text(like: Likeness) -> float:
    """A section may have kept, lost or gained sub-sections, so the better reading counts for most."""
    own = _strength(like.own)
    tree = own if like.tree is like.own else _strength(like.tree)
    points = 9.0 * (0.85 * max(own, tree) + 0.15 * min(own, tree) if like.own.weight else tree)
    return points + 0.5 * like.same_text - 1.5 * _trust(like.tree)


def _for_heading(like: Likeness, around: Surroundings) -> float:
    points = like.heading * (2.5 + 1.5 * like.heading_rarity) - 1.5
    if like.heading == 1 and around.same_parent:
        points += 1.0
    if like.are_pages:  # a site seldom gives one page's title to another subject
        points += 2.2 * (like.heading * like.heading_rarity) ** 2 * min(1.0, like.heading_words / 2.5)
    return points


def _for_address(like: Likeness, around: Surroundings) -> float:
    points = like.same_id * (3.0 if like.are_pages else 1.0)
    if not like.same_address:
        return points
    if like.are_pages:
        return 3.0 if like.same_id or not around.paths_are_reused else 0.3
    return 0.3 if not around.same_page else 2.8 if like.same_id else 0.8


def _for_place(around: Surroundings) -> float:
    nearness = 2.0 if around.same_parent else 1.0 * around.same_page
    return nearness + 0.6 * around.neighbours + 2.5 * around.children - 0.3 * around.left_behind


def explain(like: Likeness, around: Surroundings) -> str:
    kept = max(like.own.kept, like.tree.kept)
    reasons = {
        "the same text": like.same_text and like.own.weight > 0,
        f"about {round(kept, 1):.0%} of its text": not like.same_text and kept > 0.05,
        "the same heading": like.heading == 1,
        "a similar heading": 0.4 <= like.heading < 1,
        "the same id": like.same_id > 0 and not like.are_pages,
        "the same file name": like.same_id > 0 and like.are_pages,
        "the same parent": around.same_parent,
        "the same neighbours": around.neighbours > 0,
        "its sub-sections": around.children >= 0.5,
    }
    return ", ".join(reason for reason, holds in reasons.items() if holds)
