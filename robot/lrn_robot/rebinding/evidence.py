"""Weighing the evidence that an old node became a new one."""

import math
from typing import NamedTuple

from lrn_robot.rebinding.likeness import Likeness, Overlap


class Surroundings(NamedTuple):
    """What the matches so far say."""

    same_parent: bool
    same_page: bool
    left_behind: bool  # its parent was found, somewhere else
    neighbours: int  # how many of the two are still its neighbours
    children: float  # the share of its sub-sections that are now in the new node
    is_occupied: bool  # the new node's parent or page came from somewhere else


def text_score(overlap: Overlap) -> float:
    found = 0.65 * overlap.kept + 0.35 * overlap.terms
    return found**0.75 * min(1.0, overlap.share / 0.8) ** 0.25


def score(like: Likeness, around: Surroundings) -> float:
    own, tree = text_score(like.own), text_score(like.tree)
    if like.is_identical:
        own = 1.0
    own_part = 0.5 * (1 - math.exp(-like.own.weight / 4))
    text = max(own_part * own + (1 - own_part) * tree, 0.85 * own * (1 - math.exp(-like.own.weight / 4)))
    trust = 1 - math.exp(-like.tree.weight / 4)
    points = trust * (8 * text - 1.5)
    points += like.heading * (2.5 + 1.5 * like.heading_rarity) - 1.5
    points += 0.5 * like.is_identical
    points -= 3 * like.numbers_differ
    points += (2.5 if like.same_address else 1.0) * like.same_id + 0.3 * like.same_address
    points += 2.0 * around.same_parent + 1.0 * (around.same_page and not around.same_parent)
    points += 0.6 * around.neighbours + 2.5 * around.children
    points -= 0.5 * around.left_behind
    return points


def explain(like: Likeness, around: Surroundings) -> str:
    kept = max(like.own.kept, like.tree.kept)
    reasons = {
        "the same text": like.is_identical and like.own.weight > 0,
        f"about {round(kept, 1):.0%} of its text": not like.is_identical and kept >= 0.05,
        "the same heading": like.heading == 1,
        "a similar heading": 0.4 <= like.heading < 1,
        "the same id": like.same_id,
        "the same parent": around.same_parent,
        "the same neighbours": around.neighbours > 0,
        "its sub-sections": around.children >= 0.5,
    }
    return ", ".join(reason for reason, holds in reasons.items() if holds)
