"""Weighing the evidence that an old node became a new one.

Points add up like log-odds. No single kind of evidence but the text itself is enough for a binding.
"""

import math
from typing import NamedTuple

from lrn_robot.match.likeness import Clash, Likeness, Overlap

ENOUGH = 3.3
_NOT_ENOUGH = ENOUGH - 1.0
_SURE = 6.5
_RARE = 0.8
_BETTER_READING, _WORSE_READING = 0.85, 0.15  # their shares in the points for text
_WORDS_OF_A_FULL_TITLE = 2.5
_STOCK = 1 / 3  # the rarity of phrases that nine sections share
_DISTINCTIVE = 8  # the weight of a sample below which text may be shared by chance


class _Points:
    """What each kind of evidence is worth at its strongest."""

    TEXT = 9.0
    EXACT_TEXT = 0.5
    TEXT_TO_FIND = -1.5  # so much text, and none of it found, counts against
    ONLY_STOCK_PHRASES = -1.0
    HEADING = 2.5
    RARE_HEADING = 1.5
    HEADING_TO_FIND = -1.5
    HEADING_UNDER_SAME_PARENT = 1.0
    PAGE_TITLE = 2.2  # a site seldom gives one page's title to another subject
    OTHER_NUMBERS = -2.0
    FILE_NAME = 3.0
    ID = 1.0
    PAGE_ADDRESS = 3.0
    CHOSEN_ANCHOR = 2.8
    GENERATED_ANCHOR = 0.8
    REUSED_ADDRESS = 0.3
    PARENT = 2.0
    PAGE = 1.0
    NEIGHBOUR = 0.6
    CHILDREN = 2.5
    LEFT_BEHIND = -0.3
    REDIRECTED = 5.0
    WAS_LOST = -1.0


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
    """Returns the points for a pair. `ENOUGH` is the least that can bind."""
    points = _for_text(like) + _for_heading(like, around) + _for_address(like, around) + _for_place(around)
    if like.tree.rarity < _STOCK and like.heading < 1 and not (around.same_parent or around.same_page):
        points += _Points.ONLY_STOCK_PHRASES
    if clash := max(like.clash, around.title_clash):
        points += _Points.OTHER_NUMBERS
        is_renumbered = clash is Clash.COUNT and like.same_text and like.own.rarity > _RARE
        if not (is_renumbered or (like.same_address and like.same_id > 0)):
            points = min(points, _NOT_ENOUGH)
    if around.is_redirected_there:
        points += _Points.REDIRECTED
    return points + _Points.WAS_LOST if around.was_lost else points


def doubt(points: float, lead: float) -> int:
    """Returns how near a binding came to being refused, from 0 to 100."""
    by_points = (_SURE - points) / (_SURE - ENOUGH)
    return round(100 * min(1.0, max(0.0, by_points, 0.7 - lead / 2)))


def merged_part(like: Likeness, around: Surroundings) -> float:
    """Returns the share of the old text that was merged into the new node, if it seems to be."""
    if like.clash or around.title_clash or like.tree.weight < _DISTINCTIVE:
        return 0.0
    if around.children >= 0.5 and like.tree.rarity >= _STOCK:
        return _found(like.tree) if _found(like.tree) >= 0.55 else 0.0
    part = min(_found(like.own), _found(like.tree))
    is_likely = part >= 0.55 if around.same_page else part >= 0.8 and like.tree.rarity >= _RARE
    return part if is_likely else 0.0


def _found(overlap: Overlap) -> float:
    """Returns the share of a text that was found. Rare words outlive a rewording that breaks most pairs."""
    return 0.65 * overlap.kept + 0.35 * overlap.terms


def _trust(overlap: Overlap) -> float:
    return 1 - math.exp(-overlap.weight / 4)


def _strength(overlap: Overlap) -> float:
    """Weighs an overlap. A third of a text's pairs is far beyond chance, and sections tend to grow."""
    amount = math.pow(_found(overlap), 0.65) * math.pow(min(1.0, overlap.share / 0.7), 0.15)
    return _trust(overlap) * amount * (0.68 + 0.42 * overlap.rarity)


def _for_text(like: Likeness) -> float:
    """Weighs the text by its better reading, since a section may have lost or gained sub-sections."""
    own = _strength(like.own)
    tree = own if like.tree is like.own else _strength(like.tree)
    both = _BETTER_READING * max(own, tree) + _WORSE_READING * min(own, tree)
    points = _Points.TEXT * (both if like.own.weight else tree)
    if like.same_text:
        points += _Points.EXACT_TEXT
    return points + _Points.TEXT_TO_FIND * _trust(like.tree)


def _for_heading(like: Likeness, around: Surroundings) -> float:
    points = like.heading * (_Points.HEADING + _Points.RARE_HEADING * like.heading_rarity)
    points += _Points.HEADING_TO_FIND
    if like.heading == 1 and around.same_parent:
        points += _Points.HEADING_UNDER_SAME_PARENT
    if like.are_pages:
        length = min(1.0, like.heading_words / _WORDS_OF_A_FULL_TITLE)
        points += _Points.PAGE_TITLE * (like.heading * like.heading_rarity) ** 2 * length
    return points


def _for_address(like: Likeness, around: Surroundings) -> float:
    if not like.same_address:
        return like.same_id * (_Points.FILE_NAME if like.are_pages else _Points.ID)
    if like.are_pages:
        return _Points.PAGE_ADDRESS if like.same_id or not around.paths_are_reused else _Points.REUSED_ADDRESS
    if not around.same_page:
        return _Points.REUSED_ADDRESS
    return _Points.CHOSEN_ANCHOR if like.same_id else _Points.GENERATED_ANCHOR


def _for_place(around: Surroundings) -> float:
    nearness = _Points.PARENT if around.same_parent else _Points.PAGE if around.same_page else 0.0
    points = nearness + _Points.NEIGHBOUR * around.neighbours + _Points.CHILDREN * around.children
    return points + _Points.LEFT_BEHIND if around.left_behind else points


def explain(like: Likeness, around: Surroundings) -> str:
    """Returns the reasons for a pair, as the author reads them."""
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
