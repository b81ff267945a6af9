"""The links of a site as evidence: what each node links to, what links call it, and which are teasers."""

from collections import defaultdict
from collections.abc import Callable
from itertools import groupby

from lrn_core.addresses.paths import Location, is_page
from lrn_core.html.section import Mention, Role
from lrn_robot.match import weights
from lrn_robot.match.fingerprints import FILE
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.words import Numbering, squeezed, without_digits
from lrn_robot.site.survey import Survey


def connect(
    nodes: list[NewNode], survey: Survey, at: Callable[[Location], NewNode | None], numbering: Numbering
) -> None:
    """Fills in the links of each node, and the texts of those that lead to it."""
    leads_to: dict[
        str, NewNode | None
    ] = {}  # None, if links with this text lead to several places, or off the site
    for path, on_page in groupby(nodes, key=lambda node: node.path):
        for node in on_page if path in survey.pages else ():
            mentions = node.section.mentions if node.section else []
            places = survey.places_linked(survey.pages[path], (mention.href for mention in mentions))
            targets: dict[NewNode | None, None] = {}
            for mention, place in zip(mentions, places, strict=True) if mentions else ():
                target = place and at(place)
                if place and place.path != path:
                    _note_if_teaser(node, mention, place, target)
                if target is not node and target is not node.root:
                    targets[target] = None
                    for text in _texts_of(mention, node, target, numbering):
                        leads_to[text] = target if leads_to.get(text, target) is target else None
            node.links = tuple(filter(None, targets))
    texts = defaultdict(list)
    for text, target in leads_to.items():
        if target and text:
            texts[target].append(text)
    for target, its_texts in texts.items():
        target.link_texts = tuple(its_texts)


def _texts_of(mention: Mention, source: NewNode, target: NewNode | None, numbering: Numbering) -> list[str]:
    """Returns what a link calls its target. "Table 3" calls it nothing that would outlast a renumbering."""
    text = without_digits(squeezed(numbering.strip(mention.text)))
    # Links to files often say only "Download", which the heading above tells apart.
    return (
        [text, without_digits(squeezed(source.heading)) + text] if target and target.role == FILE else [text]
    )


def _note_if_teaser(node: NewNode, mention: Mention, place: Location, target: NewNode | None) -> None:
    """Marks a short section whose heading links to a longer one, or whose text links to one so headed."""
    if node.role in (Role.PAGE, Role.SPOT) or node.is_teaser:
        return
    if target is None:
        is_teaser = mention.is_heading and is_page(place.path)
    else:
        is_its_subject = mention.is_heading or (node.heading and node.heading == target.heading)
        is_teaser = bool(is_its_subject) and _has_more_words(target, than=_words_in(node))
    if is_teaser and not _has_more_words(node, than=weights.TEASER_WORDS):
        node.is_teaser, node.full_text = True, target


def _words_in(node: NewNode) -> int:
    return len(node.text.split())


def _has_more_words(node: NewNode, than: int) -> bool:
    total = 0
    for part in node.tree():
        total += 0 if part.role == Role.SPOT else len(part.text.split(maxsplit=than))
        if total > than:
            return True
    return False
