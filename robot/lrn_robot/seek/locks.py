"""`NAME.links`: what each outside link led to when it was locked. docs/files.md describes the columns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from lrn_core.addresses.paths import is_web_url
from lrn_core.errors import LrnError
from lrn_core.html.page import Page
from lrn_core.rows import RESTORE, Format
from lrn_robot.match.fingerprints import Fingerprint, from_row, short_hash, to_row
from lrn_robot.match.matcher import as_old
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.pairing import shape_of
from lrn_robot.match.texts import PAIRS_KEPT
from lrn_robot.net.verdicts import NOT_ASKED
from lrn_robot.net.visits import Observation
from lrn_robot.seek.remote_site import RemoteSite

FORMAT = Format("links", 1)

_LINK, _PART = "link", "part"


class Part(NamedTuple):
    """A page or one of its sections."""

    fingerprint: Fingerprint
    ids: tuple[str, ...]


@dataclass(eq=False)
class PagePrint:
    """A page as it once was. All its sections are kept, since they tell the linked one from its like."""

    url: str
    digest: str  # links that were locked on different days may each have their own print of one page
    parts: dict[str, Part] = field(default_factory=dict)


class Lock(NamedTuple):
    page: PagePrint
    content: str  # the id of one of its parts


#: For each link, which is a URL with its fragment.
Locks = dict[str, Lock]


def lock_nodes(site: RemoteSite, contents: NewSite, nodes: dict[str, NewNode]) -> Locks:
    """Returns a lock for each link, given the node that it leads to."""
    old, ids = as_old(contents, PAIRS_KEPT)
    fingerprints = {fingerprint.id: fingerprint for fingerprint in old.fingerprints}
    prints = {}
    for root in {node.root for node in nodes.values()}:
        page = site.page(root.path)
        assert page
        parts = {ids[node]: Part(fingerprints[ids[node]], tuple(node.ids)) for node in root.tree()}
        prints[root] = PagePrint(page.url, short_hash(repr((shape_of(root), list(parts)))), parts)
    return {link: Lock(prints[node.root], ids[node]) for link, node in nodes.items()}


def lock_pages(pages: dict[str, Page]) -> Locks:
    """Returns a lock for each link to one host, given the page that it led to."""
    site = RemoteSite(next(iter(pages)), lambda url: Observation(NOT_ASKED))
    for page in pages.values():
        site.add(page)
    contents = site.contents()
    roots = {link: root for link, page in pages.items() if (root := contents.roots.get(page.name))}
    return lock_nodes(site, contents, roots)


def dump_locks(locks: Locks) -> bytes:
    return FORMAT.dump(_rows(locks))


def _rows(locks: Locks) -> Iterator[list[str]]:
    prints: dict[tuple[str, str], PagePrint] = {}
    for link, (page, content) in locks.items():
        prints.setdefault((page.url, page.digest), page)  # the earlier one, so that its lines stay
        yield [_LINK, link, page.url, page.digest, content]
    for page in prints.values():
        for fingerprint, ids in page.parts.values():
            yield [_PART, page.url, page.digest, " ".join(map(quote, ids)), *to_row(fingerprint)]


def read_locks(file: Path) -> Locks:
    """Reads the file, if there is one. A link whose page a merge has dropped is not locked."""
    parts: dict[tuple[str, str], dict[str, Part]] = defaultdict(dict)
    links = {}
    for number, row in FORMAT.load(file.read_bytes(), file) if file.exists() else ():
        try:
            if row[0] == _PART:
                _, url, digest, ids, *columns = row
                part = Part(from_row(columns), tuple(map(unquote, ids.split())))
                parts[url, digest][part.fingerprint.id] = part
            else:
                kind, link, url, digest, content = row
                links[link] = url, digest, content
                if kind != _LINK or not is_web_url(url):
                    raise ValueError(kind)
        except (KeyError, ValueError):
            cause = "this line is neither a link nor a fingerprint"
            raise LrnError(cause, RESTORE, file=file, line=number) from None
    prints = {key: PagePrint(*key, its_parts) for key, its_parts in parts.items()}
    return {
        link: Lock(prints[url, digest], content)
        for link, (url, digest, content) in links.items()
        if content in parts.get((url, digest), ())
    }
