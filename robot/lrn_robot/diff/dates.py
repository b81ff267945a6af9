"""A start page and all that it leads to, at two moments, from the archive."""

from collections import deque
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from lrn_core.addresses.paths import is_web_url, with_index
from lrn_core.data.archive import Version
from lrn_core.durations import as_iso
from lrn_core.errors import LrnError
from lrn_core.html.links import Use
from lrn_core.html.page import Form, read_page
from lrn_core.media import HTML_TYPES
from lrn_robot.archive.references import OWN, GoneError, Sources
from lrn_robot.archive.snapshots import Snapshot
from lrn_robot.diff.pairing import successors_of_saved
from lrn_robot.diff.sites import SiteComparison, State
from lrn_robot.support.findings import Progress

_Loader = Callable[[], Snapshot]


class Span(NamedTuple):
    """A start page, the two times to compare it at, and how far to look in time and in links."""

    start: str
    old: float
    new: float
    margin: float
    depth: int | None
    ends_now: bool


def compare_dates(sources: Sources, span: Span, progress: Progress) -> tuple[SiteComparison, int]:
    """Returns the comparison, and the number of linked pages that could not be compared."""
    url = span.start
    choose = cache(partial(_choose, sources, span))
    if choose(url) is None:
        fix = f"`lrn history {url}` lists them; --margin widens the search."
        raise LrnError(f"{url} has no version near enough to these dates", fix)
    unsaved: set[str] = set()

    def state(is_old: bool, moment: float) -> State:
        pages: dict[str, _Loader] = {}
        waiting, seen = deque([(url, 0)]), {url}
        while waiting:
            name, depth = waiting.popleft()
            progress("Reading versions", len(pages), None)
            if (loaders := choose(name)) is None:
                unsaved.add(name)
                continue
            old_loader, new_loader = loaders
            if loader := old_loader if is_old else new_loader:
                pages[name] = loader
                linked = _linked(loader()) - seen if span.depth is None or depth < span.depth else set()
                seen |= linked
                waiting += [(other, depth + 1) for other in sorted(linked)]
        return State(f"{url} at {as_iso(moment)}", url, pages, _name_of)

    old = state(True, span.old)
    linked_before = set(unsaved)
    new = state(False, span.new)
    for name in sorted(unsaved - linked_before):
        if loader := _newly_linked(sources, span, name):
            new.pages[name] = loader
            unsaved.remove(name)
    if url not in new.pages:
        raise LrnError(f"{url} is gone now", "Compare two dates that each have a version of it.")
    return SiteComparison(old, new, successors_of_saved(old.pages, new.pages), progress), len(unsaved)


def _choose(sources: Sources, span: Span, url: str) -> tuple[_Loader, _Loader | None] | None:
    """Returns loaders of a page's old and new form, if it has a version. One that is gone has no new form."""
    history = sources.read(lambda archive: archive.history(url))
    old, new = (_nearest(history, moment, span.margin) for moment in (span.old, span.new))
    only = old or new
    if only is None:
        return None
    saved = partial(sources.saved, only)
    # One that was still found so at the later date, or replaced only after it, did not change.
    is_settled = old != new or only.confirmed >= span.new or only != history[-1]
    if old and new and is_settled and not span.ends_now:
        return saved, partial(sources.saved, new)
    if not is_web_url(url) and not span.ends_now:
        return saved, saved
    try:
        live = sources.live(url)
    except GoneError:
        return saved, None
    except LrnError:
        if url == span.start:
            raise
        return None
    return saved, lambda: live


def _newly_linked(sources: Sources, span: Span, url: str) -> _Loader | None:
    """Returns a loader of a page of the same site that only the later time links to. It needs no version."""
    if url.split("/")[:3] != span.start.split("/")[:3]:
        return None
    try:
        live = sources.live(url)
    except LrnError:
        return None
    return lambda: live


def _nearest(history: list[Version], moment: float, margin: float) -> Version | None:
    def distance(version: Version) -> float:
        return max(0.0, version.taken - moment, moment - version.confirmed)

    return min((version for version in history if distance(version) <= margin), key=distance, default=None)


def _linked(snapshot: Snapshot) -> set[str]:
    form = Form.PAGE if snapshot.media_type in HTML_TYPES else Form.FILE
    document = read_page(snapshot.data, snapshot.charset, url=snapshot.url, form=form)
    urls = (url for link, url, _ in document.resolved_links() if url and link.use is Use.FOLLOWED)
    return {_name_of(url) for url in urls if is_web_url(url) or url.startswith(OWN)}


def _name_of(url: str) -> str:
    address, _, _ = url.partition("?")
    return with_index(address) if url.startswith(OWN) else url
