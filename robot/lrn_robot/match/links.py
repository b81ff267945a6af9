"""The links of a site as evidence: what each node links to, what links call it, and which are teasers."""

from collections import defaultdict
from collections.abc import Callable

from lrn_core.addresses.paths import Location, is_page
from lrn_core.html.section import Mention, Role
from lrn_robot.match import weights
from lrn_robot.match.fingerprints import FILE
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.words import letters_in
from lrn_robot.site.survey import Survey

_FOLLOWED = 400  # links of one section; one with more is an index, which says little about any of them


def connect(nodes: list[NewNode], survey: Survey, at: Callable[[Location], NewNode | None]) -> set[str]:
    """Fills in each node's links, and the texts of those to it. Returns where the broken ones lead."""
    dangling = set()
    leads_to: dict[str, NewNode | None] = {}  # None, if links with this text lead to several places, or away
    for node in nodes:
        mentions = list(dict.fromkeys(node.section.mentions[:_FOLLOWED])) if node.section else []
        if not mentions:
            continue
        places = survey.places_linked(survey.pages[node.path], (mention.href for mention in mentions))
        targets: dict[NewNode | None, None] = {}
        page = node.root
        for mention, place in zip(mentions, places, strict=True):
            target = place and at(place)
            if place and not target:
                dangling.add(place.name)
            if place and place.path != node.path and _is_subject_of(node, mention, target):
                _note_if_teaser(node, place, target)
            if target is not node and target is not page:
                targets[target] = None
                for text in _texts_of(mention, node, target):
                    leads_to[text] = target if leads_to.get(text, target) is target else None
        node.links = tuple(filter(None, targets))
    texts = defaultdict(list)
    for text, target in leads_to.items():
        if target and text:
            texts[target].append(text)
    for target, its_texts in texts.items():
        target.link_texts = tuple(its_texts)
    return dangling


def _texts_of(mention: Mention, source: NewNode, target: NewNode | None) -> list[str]:
    """Returns what a link calls its target. "Table 3" calls it nothing that would outlast a renumbering."""
    text = letters_in(mention.text)
    # Links to files often say only "Download", which the heading above tells apart.
    return [text, letters_in(source.heading) + text] if target and target.role == FILE else [text]


def _is_subject_of(node: NewNode, mention: Mention, target: NewNode | None) -> bool:
    """Says whether a link is a section's heading, or leads to a place with the same heading."""
    if node.role in (Role.PAGE, Role.SPOT):
        return False
    return mention.is_heading or (target is not None and node.heading == target.heading != "")


def _note_if_teaser(node: NewNode, place: Location, target: NewNode | None) -> None:
    """Marks a short section as a teaser, if it leads to a longer text, or to a page that is missing."""
    if node.is_teaser or not is_short(node):
        return
    if _has_more_words(target, than=len(node.text.split())) if target else is_page(place.path):
        node.is_teaser, node.full_text = True, target


def is_short(node: NewNode) -> bool:
    return not _has_more_words(node, than=weights.TEASER_WORDS)


def _has_more_words(node: NewNode, than: int) -> bool:
    total = 0
    for part in node.tree():
        total += 0 if part.role == Role.SPOT else len(part.text.split(maxsplit=than))
        if total > than:
            return True
    return False
