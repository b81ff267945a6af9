"""Short names for the pages and sections that have none."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache

from lrn_core.html.section import Role
from lrn_core.lookup.table import fold
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode
from lrn_robot.site.slugs import is_readable, slug, stem_of

_PAGE_SUFFIX = "-page"
_SLUGS_KEPT = 64  # enough for those of the sections above the present one


def occupied_by(names: Iterable[str], files: Iterable[str]) -> set[str]:
    """Returns what no minted name may equal: names, files and folders, in any letter case."""
    taken = set(map(fold, names))
    for path in map(fold, files):
        parts = path.split("/")
        taken.update("/".join(parts[:end]) for end in range(1, len(parts) + 1))
    return taken


def mint(
    contents: NewSite, named: dict[NewNode, str], taken: set[str], drafts: set[str]
) -> dict[NewNode, str]:
    """Returns a short name for each node that is not `named` yet. Pages in `drafts` get none."""
    nodes = [node for node in _nameable(contents) if node.path not in drafts]
    if all(node in named for node in nodes):
        return {}
    pages = _choose([node for node in nodes if node.role == Role.PAGE], _page_options, named, taken)
    own_slug = lru_cache(_SLUGS_KEPT)(_own_slug)

    def section_options(node: NewNode) -> list[str]:
        page = (pages.get(node.root) or named.get(node.root, "page")).removesuffix(_PAGE_SUFFIX)
        own = own_slug(node)
        above = [own_slug(parent) for parent in node.ancestors() if parent.parent]
        parts = ([page, *reversed(above[:depth]), own or "section"] for depth in range(3))
        return [own, *("/".join(filter(None, its)) for its in parts)]

    return pages | _choose([node for node in nodes if node.role != Role.PAGE], section_options, named, taken)


def _nameable(contents: NewSite) -> list[NewNode]:
    copies = contents.copies()

    def is_nameable(node: NewNode) -> bool:
        if node.section is None or node.section.is_boilerplate or node.is_minor:
            return False
        if node.role == Role.SPOT:
            return bool(slug(node.heading).strip("-0123456789"))  # not a footnote or a line number
        return (
            node.role == Role.PAGE
            or bool(node.ids)
            or copies[node.heading, node.digest] < contents.many_pages
        )

    return list(filter(is_nameable, contents.nodes))


def _choose(
    nodes: list[NewNode],
    options_of: Callable[[NewNode], list[str]],
    named: dict[NewNode, str],
    taken: set[str],
) -> dict[NewNode, str]:
    """Gives each node its first option that no other has as good a claim to, or at last a number."""
    waiting = [node for node in nodes if node not in named]
    if not waiting:
        return {}
    options = {node: options_of(node) for node in waiting}
    levels = [Counter(column) for column in zip(*options.values(), strict=True)]
    for node in filter(named.__contains__, nodes):
        for claims, name in zip(levels, options_of(node), strict=True):
            if name in claims:
                claims[name] += 1
    chosen: dict[NewNode, str] = {}
    for level, claims in enumerate(levels):
        for node in waiting:
            name = options[node][level]
            if name and claims[name] == 1 and fold(name) not in taken:
                chosen[node] = name
                taken.add(fold(name))
        waiting = [node for node in waiting if node not in chosen]
    counters: dict[str, itertools.count[int]] = {}
    for node in waiting:
        name = stem = options[node][-1]
        while fold(name) in taken:
            name = f"{stem}-{next(counters.setdefault(stem, itertools.count(2)))}"
        chosen[node] = name
        taken.add(fold(name))
    return chosen


def _page_options(node: NewNode) -> list[str]:
    stem = stem_of(node.path)
    heading, title = slug(node.heading), slug(node.description)
    own = heading
    if is_readable(stem, f"{node.description} {node.heading}"):
        own, title = slug(stem), ""  # a title tends to add the site's name, so it is a last resort
    own = own or title or slug(stem) or "home"
    folders = node.path.split("/")[:-1]
    folders = list(filter(None, map(slug, folders[:-1] if folders[-1:] == [stem] else folders)))
    near, far = [*folders[-1:], own], [*folders, own]
    return [
        own,
        "/".join(near),
        "-".join(near),
        heading,
        "/".join(far),
        "-".join(far),
        title,
        "/".join(far) + _PAGE_SUFFIX,
    ]


def _own_slug(node: NewNode) -> str:
    fragment = node.location.fragment
    is_chosen = fragment in node.ids and is_readable(fragment, node.heading, node.root.heading)
    return slug(fragment if is_chosen else node.heading)
