"""What is on a page without being its content: list entries, footnotes, comment forms, pagination, feeds.

These get no short names and are never lost. Only structure tells them, never a generator's class names.
"""

import re
from collections import Counter

from lrn_core.html.section import Role
from lrn_robot.match.fingerprints import FILE
from lrn_robot.match.links import is_short
from lrn_robot.match.nodes import NewNode, Node
from lrn_robot.site.slugs import stem_of

_FORM_PAGES = 3  # with a form under one heading; on fewer, it is a page's own
_OWN_WORDS = 40  # a list page with more has something to say
_PAGE_NUMBER = re.compile(r"(?:page[-_]?|index[-_]?)?\d{1,3}")
_FEED = re.compile(
    r"(?:.*/)?(?:feeds?(?:/[^/.]*|/[^/]*\.xml)?|[^/]*\.(?:atom|rss)|(?:index|feed|atom|rss)\.xml)"
)


def mark_minor(nodes: list[NewNode]) -> None:
    """Marks the nodes that are no content. The teasers must be known."""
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


def is_list(node: Node) -> bool:
    """Says whether most of what is below a node are teasers."""
    teasers = sum(1 for child in node.children if child.is_teaser)
    return teasers > 0 and 2 * teasers > sum(1 for child in node.children if child.role != Role.SPOT)
