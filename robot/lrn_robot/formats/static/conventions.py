"""What a built site's own links tell of it: where it is on its host, and how it spells addresses."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple
from urllib.parse import unquote

from lrn_core.addresses.host import ANY_HOST, Style
from lrn_core.addresses.paths import INDEX, is_elsewhere, is_url, leaf_of, without_query
from lrn_core.addresses.urls import NOWHERE, Root, join
from lrn_core.html.links import Use
from lrn_core.html.page import Page
from lrn_robot.formats.static.files import NOT_FOUND


class Conventions(NamedTuple):
    root: str | None  # the site's path, if its links start from the host's root
    style: Style


def conventions_of(
    pages: Iterable[Page], files: Collection[str], default: Style, told_root: str | None
) -> Conventions:
    """Reads them from some pages, each of which has its path as its name."""
    pages = list(pages)
    root = _root_of([page for page in pages if page.name != NOT_FOUND], files)
    # A 404 page cannot have relative links, so a generator that was not told the root takes it to be `/`.
    guess = _root_of([page for page in pages if page.name == NOT_FOUND], files)
    if root is None and (guess == told_root if told_root else guess != "/"):
        root = guess
    return Conventions(root, _style_of(pages, files, Root(join(NOWHERE, root or "/")), default))


def _root_of(pages: list[Page], files: Collection[str]) -> str | None:
    """Returns the path with which most links to the site's files start, or None if most are relative."""
    roots: Counter[str] = Counter()
    for path in (without_query(link.url) for page in pages for link in page.links):
        starts = [end + 1 for end, letter in enumerate(path[:-1]) if letter == "/"]
        if path.startswith("/") and not path.startswith("//"):
            roots.update(path[:start] for start in starts if _file_at(unquote(path[start:]), files))
        elif path and not is_elsewhere(path):
            roots[""] += 1
    return max(roots, key=lambda root: (roots[root], -len(root)), default=None) or None


def _style_of(pages: list[Page], files: Collection[str], root: Root, default: Style) -> Style:
    indexes: Counter[bool] = Counter()  # by whether the link hides the file's name
    others: Counter[bool] = Counter()
    for page in pages:
        for link in page.links:
            is_ours = link.use is Use.FOLLOWED and without_query(link.url) and not is_url(link.url)
            url = join(root.url_of(page.name), link.url) if is_ours else None
            address = root.path_of(url) if url else None
            if address is not None and (file := _file_at(address, files)) and file.endswith(".html"):
                (indexes if leaf_of(file) == INDEX else others)[address != file] += 1
    return Style(
        hides_index=indexes[True] >= indexes[False] if indexes else default.hides_index,
        hides_html=others[True] > others[False] if others else default.hides_html,
    )


def _file_at(address: str, files: Collection[str]) -> str | None:
    return next((file for file in ANY_HOST.files_for(address) if file in files), None)
