"""What is on a page without being its content: list entries, footnotes, comment forms, pagination, feeds.

These get no short names and are never lost. Only structure tells them, never a generator's class names.
"""

import re
from collections import Counter
from collections.abc import Iterator

from lrn_core.addresses.paths import is_page
from lrn_core.html.section import Role
from lrn_robot.match import weights
from lrn_robot.match.fingerprints import FILE
from lrn_robot.match.links import Arrow, Follow, followed
from lrn_robot.match.nodes import NewNode, Node
from lrn_robot.site.slugs import stem_of

_FORM_PAGES = 3  # with a form under one heading; on fewer, it is a page's own
_OWN_WORDS = 40  # a list page with more has something to say
_PAGE_NUMBER = re.compile(r"(?:page[-_]?|index[-_]?)?\d{1,3}")
_FEED = re.compile(
    r"(?:.*/)?(?:feeds?(?:/[^/.]*|/[^/]*\.xml)?|[^/]*\.(?:atom|rss)|(?:index|feed|atom|rss)\.xml)"
)


def mark_minor(nodes: list[NewNode], follow: Follow) -> set[str]:
    """Marks the teasers, and the nodes that are no content. Returns the pages where lengths decided that."""
    measured = {node.path for node in nodes if node.section and node.section.has_form}
    for node, (_, place, target) in _links_to_their_subjects(nodes, follow):
        if place and place.path != node.path:
            measured |= {node.path, place.path}
            has_more = _has_more_words(target, than=len(node.text.split())) if target else is_page(place.path)
            if has_more and not node.is_teaser and is_short(node):
                node.is_teaser, node.full_text = True, target
    forms = Counter(node.heading for node in nodes if node.section and node.section.has_form)
    for node in nodes:
        if node.role == FILE:
            node.is_minor |= bool(_FEED.fullmatch(node.path))
        elif node.section and node.parent:
            is_form = node.section.has_form and forms[node.heading] >= _FORM_PAGES and is_short(node)
            node.is_minor |= node.parent.is_minor or node.section.is_footnote or is_form
        if is_list(node):
            is_numbered = node.role == Role.PAGE and bool(_PAGE_NUMBER.fullmatch(stem_of(node.path)))
            node.is_minor |= is_numbered and len(node.text.split()) < _OWN_WORDS
            for child in node.children:
                child.is_minor |= child.is_teaser and not (child.full_text and child.full_text.parent)
    return measured


def length_of(text: str) -> int:
    """Returns the number of words in a text, as far as that matters to `mark_minor`."""
    return len(text.split(maxsplit=max(weights.TEASER_WORDS, _OWN_WORDS)))


def _links_to_their_subjects(nodes: list[NewNode], follow: Follow) -> Iterator[tuple[NewNode, Arrow]]:
    """Yields the links that are a section's heading, or lead to a place with the same heading."""
    pages_with = Counter(heading for heading, _ in {(node.heading, node.path) for node in nodes})
    for node in nodes:
        if node.section and node.section.mentions and node.role not in (Role.PAGE, Role.SPOT):
            has_namesake = node.heading != "" and pages_with[node.heading] > 1
            mentions = [one for one in followed(node.section.mentions) if has_namesake or one.is_heading]
            for arrow in follow(node, mentions):
                if arrow.mention.is_heading or (arrow.target and arrow.target.heading == node.heading):
                    yield node, arrow


def is_list(node: Node) -> bool:
    """Says whether most of what is below a node are teasers."""
    teasers = sum(1 for child in node.children if child.is_teaser)
    return teasers > 0 and 2 * teasers > sum(1 for child in node.children if child.role != Role.SPOT)


def is_short(node: NewNode) -> bool:
    return not _has_more_words(node, than=weights.TEASER_WORDS)


def _has_more_words(node: NewNode, than: int) -> bool:
    total = 0
    for part in node.tree():
        total += 0 if part.role == Role.SPOT else len(part.text.split(maxsplit=than))
        if total > than:
            return True
    return False
