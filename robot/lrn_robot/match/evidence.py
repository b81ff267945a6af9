"""Weighing the evidence that an old node became a new one.

Points add up like log-odds. No single kind of evidence but the text itself is enough for a binding.
"""

import math

from lrn_robot.match import weights
from lrn_robot.match.addresses import NO_CHANGE
from lrn_robot.match.labels import Clash
from lrn_robot.match.likeness import Likeness, Overlap
from lrn_robot.match.surroundings import Surroundings


def score(like: Likeness, around: Surroundings) -> float:
    """Returns the points for a pair. `weights.ENOUGH` is the least that can bind."""
    points = _for_text(like) + for_name(like, around) + _for_links(like, around) + _for_place(around)
    points += _against(like, around)
    if like.heading.likeness == 1 and not like.address.is_implied and has_its_address(like, around):
        # A page such as news.html may be archived, and a new one written under the same title.
        points += weights.STAYED if has_text_in_common(like) or not like.are_pages else 0
    if around.is_only_teaser or _has_other_number(like, around):
        points = min(points, weights.ENOUGH - 1)  # too few to bind, or to hold up a pair that can
    if around.is_redirected_there:
        points += weights.REDIRECTED
    return points + weights.WAS_LOST if around.was_lost else points


def _against(like: Likeness, around: Surroundings) -> float:
    """Returns the points, none or fewer, for signs that the new node only looks like the old one."""
    points = 0.0
    is_near = around.same_parent or around.same_page or around.is_split_off or is_qualified(like, around)
    is_named = _has_same_heading(like) and like.heading.rarity >= weights.STOCK
    if like.tree.rarity < weights.STOCK and not (is_named or is_near):
        points += weights.ONLY_STOCK_PHRASES
    if like.is_other_subject and not has_its_address(like, around):
        # The more of the heading stayed, the more this looks like a sibling made from the same template.
        points += weights.OTHER_SUBJECT * like.heading.likeness
    if like.is_page_to_section and not has_text_in_common(like):
        points += weights.MERE_NAMESAKE * _trust(like.tree)
    if around.should_keep_id and not (_is_kept(like, around) or around.same_page):
        points += weights.ID_NOT_KEPT
    return points


def _has_other_number(like: Likeness, around: Surroundings) -> bool:
    """Says whether the headings tell of two releases or the like, rather than of one renumbered text."""
    clash = max(like.heading.clash, around.title_clash)
    is_renumbered = clash is Clash.COUNT and like.same_text and like.own.rarity > weights.RARE
    return bool(clash) and not (is_renumbered or has_its_address(like, around))


def doubt(like: Likeness, around: Surroundings, lead: float) -> int:
    """Returns how near a binding came to being refused, from 0 to 100."""
    by_points = (weights.SURE - score(like, around)) / (weights.SURE - weights.ENOUGH)
    found = round(min(100, max(0, 100 * by_points, 50 * (weights.CLEAR_LEAD - lead))))
    if _is_suspect(like, around):
        return max(found, weights.SUSPECT)
    # Under its own parent and much the same heading, even a wrong pair leaves the reader close by.
    is_close = around.same_parent and like.heading.likeness >= weights.MOST
    return min(found, weights.SUSPECT - 1) if is_close or has_its_address(like, around) else found


def _is_suspect(like: Likeness, around: Surroundings) -> bool:
    """Says whether a pair may be a near copy, or have only its name in common, whatever its points."""
    if around.is_redirected_there or (has_its_address(like, around) and not around.is_above_suspect):
        return False
    is_placed = (around.same_page or around.same_parent) and not around.is_above_suspect
    if like.is_other_subject and not (like.same_text and is_placed):
        return True
    if like.has_other_numbers and not (is_placed or _has_its_name(like, around)):
        return True
    return not (
        has_text_in_common(like) or around.children >= weights.MOST or (is_placed and around.same_parent)
    )


def _has_its_name(like: Likeness, around: Surroundings) -> bool:
    """Says whether the heading alone tells the subject. "Dosing" does not, on a page about another animal."""
    if not _has_same_heading(like) or like.heading.rarity < weights.MOST or around.is_above_suspect:
        return False
    return not around.are_strangers or like.heading.words >= weights.FULL_TITLE


def has_anything_in_common(like: Likeness) -> bool:
    is_named_alike = (
        like.heading.likeness >= weights.SIMILAR_HEADING or like.address.kept >= weights.SIMILAR_HEADING
    )
    has_words = max(like.own.terms, like.tree.terms) >= weights.SIMILAR_HEADING
    return (
        is_named_alike or has_words or like.same_address or like.same_links_to_it or has_text_in_common(like)
    )


def has_text_in_common(like: Likeness) -> bool:
    return like.same_text or max(like.own.kept, like.tree.kept) >= weights.TRACE


def has_its_address(like: Likeness, around: Surroundings) -> bool:
    """Says whether an address that a person chose still leads there, but for a renaming."""
    if like.are_pages:
        return around.same_path and like.address.path_rarity > weights.MOST
    is_in_place = around.same_page and _is_kept(like, around) and not like.address.is_counted
    return is_in_place or is_qualified(like, around)


def is_qualified(like: Likeness, around: Surroundings) -> bool:
    """Says whether an id such as `Pig.feed` is kept, which tells the subject wherever it is."""
    return _is_kept(like, around) and like.address.qualifier * like.address.rarity >= weights.RARE


def is_copy(like: Likeness, around: Surroundings) -> bool:
    """Says whether the new node is the old one again, perhaps edited, and no other subject in its words."""
    if around.same_parent:
        return _has_same_heading(like)
    is_rare = like.tree.weight >= weights.SMALL_SAMPLE and like.tree.rarity >= weights.MOST
    is_named_alike = _has_same_heading(like) or like.same_text or around.children >= weights.MOST
    return is_rare and is_named_alike and _found(like.tree) >= weights.MERGED_NEARBY


def is_plausible(like: Likeness, around: Surroundings) -> bool:
    """Says whether a pair has more in common than a place and stock phrases."""
    if around.is_only_teaser or _has_other_number(like, around) or 0 < like.heading.rarity < weights.STOCK:
        return False
    is_named_alike = like.heading.likeness >= weights.SIMILAR_HEADING
    is_linked = like.same_links_to_it or around.links_to_it >= weights.MOST
    has_its_text = has_text_in_common(like) and like.tree.rarity >= weights.MOST
    return is_named_alike or is_linked or has_its_text or _is_kept(like, around)


def is_most_of(like: Likeness) -> bool:
    """Says whether the old text was found, and is most of what the new node has."""
    return like.tree.weight > 0 and min(_found(like.tree), like.tree.share) >= weights.MOST


def for_name(like: Likeness, around: Surroundings) -> float:
    return _for_heading(like, around) + _for_address(like, around)


def merged_part(like: Likeness, around: Surroundings) -> float:
    """Returns the share of the old text that was merged into the new node, if it seems to be."""
    is_ruled_out = like.heading.clash or around.title_clash or around.is_only_teaser
    if is_ruled_out or like.tree.weight < weights.DISTINCTIVE:
        return 0.0
    if around.children >= weights.MOST and like.tree.rarity >= weights.STOCK:
        return _found(like.tree) if _found(like.tree) >= weights.MERGED_NEARBY else 0.0
    part = min(_found(like.own), _found(like.tree))
    if around.same_page:
        return part if part >= weights.MERGED_NEARBY else 0.0
    return part if part >= weights.MERGED_AFAR and like.tree.rarity >= weights.RARE else 0.0


def _found(overlap: Overlap) -> float:
    """Returns the share of a text that was found."""
    return (1 - weights.RARE_WORDS) * overlap.kept + weights.RARE_WORDS * overlap.terms


def _trust(overlap: Overlap) -> float:
    return 1 - math.exp(-overlap.weight / weights.SMALL_SAMPLE)


def _strength(overlap: Overlap) -> float:
    filled = min(1.0, overlap.share / weights.FILLED)
    amount = math.pow(_found(overlap), weights.FOUND_POWER) * math.pow(filled, weights.GROWTH_POWER)
    return _trust(overlap) * amount * (weights.COMMON_TEXT + weights.RARE_TEXT * overlap.rarity)


def _for_text(like: Likeness) -> float:
    """Weighs the text by its better reading, since a section may have lost or gained sub-sections."""
    own = _strength(like.own)
    tree = own if like.tree is like.own else _strength(like.tree)
    both = max(own, tree) - weights.WORSE_READING * abs(own - tree)
    points = weights.TEXT * (both if like.own.weight else tree)
    if like.same_text:
        points += weights.EXACT_TEXT
    return points + weights.TEXT_TO_FIND * _trust(like.tree)


def _has_same_heading(like: Likeness) -> bool:
    return like.heading.likeness >= weights.SAME_WORDS


def _for_heading(like: Likeness, around: Surroundings) -> float:
    likeness, rarity, words, _, is_known = like.heading
    points = likeness * (weights.HEADING + weights.RARE_HEADING * rarity)
    if not is_known:
        return likeness * points
    points += weights.HEADING_TO_FIND
    if _has_same_heading(like) and around.same_parent:
        points += weights.HEADING_UNDER_SAME_PARENT
    length = words if like.are_pages else max(0, words - weights.SHORT_HEADING)
    return points + weights.TITLE * (likeness * rarity) ** 2 * min(1.0, length / weights.FULL_TITLE)


def _is_kept(like: Likeness, around: Surroundings) -> bool:
    return like.address.change == NO_CHANGE or around.is_renamed


def _address_kept(like: Likeness, around: Surroundings) -> float:
    if _is_kept(like, around):
        return weights.IMPLIED if like.address.is_implied else 1.0
    if like.are_files:  # which have nothing else to be known by
        return like.address.kept
    return weights.SIMILAR_ADDRESS * like.address.kept**2


def _for_address(like: Likeness, around: Surroundings) -> float:
    kept, address = _address_kept(like, around), like.address
    if like.are_pages:
        by_path = weights.PAGE_ADDRESS * address.path_rarity if around.same_path else 0.0
        if like.same_address and not around.paths_are_reused:
            by_path = weights.PAGE_ADDRESS
        return by_path + kept * weights.FILE_NAME * address.rarity
    if around.same_page:
        chosen = 0.0 if address.is_counted else kept * weights.CHOSEN_ANCHOR
        return max(chosen, weights.GENERATED_ANCHOR if like.same_address else 0.0)
    points = weights.ID + max(
        weights.QUALIFIED_NAME * address.qualifier, weights.RENAMING if around.is_renamed else 0
    )
    return (1.0 if _is_kept(like, around) else kept) * address.rarity * points


def _for_links(like: Likeness, around: Surroundings) -> float:
    points = weights.LINKS_FROM_IT * around.links + weights.LINKS_TO_ITS_PARTS * around.linked_children
    return points + (weights.LINK_TEXT if like.same_links_to_it else weights.LINKS_TO_IT * around.links_to_it)


def _for_place(around: Surroundings) -> float:
    nearness = weights.PARENT if around.same_parent else weights.PAGE if around.same_page else 0.0
    points = nearness + weights.NEIGHBOUR * around.neighbours + weights.CHILDREN * around.children
    if around.is_split_off:
        return points + weights.SPLIT_OFF
    return points + weights.LEFT_BEHIND if around.left_behind else points


def explain(like: Likeness, around: Surroundings) -> str:
    """Returns the reasons for a pair, as the author reads them."""
    kept, address = max(like.own.kept, like.tree.kept), _address_kept(like, around)
    name = "file name" if like.are_pages else "id"
    reasons = {
        "the same text": like.same_text,
        f"about {round(kept, 1):.0%} of its text": not like.same_text and kept > 0.05,
        "the same heading": _has_same_heading(like),
        "a similar heading": not _has_same_heading(like) and like.heading.likeness >= weights.SIMILAR_HEADING,
        f"the same {name}": like.address.change == NO_CHANGE,
        f"its {name} changed like many others": around.is_renamed,
        f"a similar {name}": 0.2 <= address < weights.IMPLIED,
        "the links to it": like.same_links_to_it or around.links_to_it >= weights.MOST,
        "its links": around.links >= weights.MOST,
        "a link from its old page": around.is_split_off,
        "the same parent": around.same_parent,
        "the same neighbours": around.neighbours > 0,
        "its sub-sections": around.children >= weights.MOST,
        "links to its sub-sections": around.linked_children >= weights.MOST,
    }
    return ", ".join(reason for reason, holds in reasons.items() if holds)
