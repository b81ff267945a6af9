"""Which new page each old one became, by what they say."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from lrn_core.addresses.host import Host
from lrn_core.addresses.urls import Root
from lrn_core.html.page import Detail, Page, read_page
from lrn_core.media import HTML_TYPES
from lrn_robot.archive.snapshots import Snapshot
from lrn_robot.match.matcher import as_old, match
from lrn_robot.match.new_site import NewSite
from lrn_robot.names.declarations import final_redirects
from lrn_robot.site.model import Site
from lrn_robot.site.survey import Survey

Pages = Mapping[str, Callable[[], Snapshot]]


class Successors(NamedTuple):
    """For the name of an old page, that of a new one."""

    kept: dict[str, str]
    merged: dict[str, str]  # it is only a part of that


def successors_of(before: Survey, after: Survey) -> Successors:
    old_site, new_site = (
        NewSite(survey, {path: redirect.target for path, redirect in final_redirects(survey, []).items()})
        for survey in (before, after)
    )
    old, ids = as_old(old_site)
    matching = match(old, new_site)
    news = {matching.ids[new_site.roots[path]]: path for path in after.pages}
    olds = {path: ids[old_site.roots[path]] for path in before.pages}
    kept = {path: news[content] for path, content in olds.items() if content in news}
    rewritten = (before.pages.keys() - kept.keys()) & (after.pages.keys() - set(kept.values()))
    kept |= {path: path for path in rewritten}
    found = {path: matching.of(content) for path, content in olds.items() if path not in kept}
    return Successors(
        kept, {path: one.new.path for path, one in found.items() if one and one.new.path in after.pages}
    )


def successors_of_saved(old: Pages, new: Pages) -> Successors:
    """Pairs pages by their URLs, and only those that are left over by what they say."""
    kept = {url: url for url in old if url in new}
    if len(kept) == len(old):
        return Successors(kept, {})
    before, after = _SavedSite(old), _SavedSite(new)
    moved, merged = (
        {
            before.urls[ours]: after.urls[theirs]
            for ours, theirs in found.items()
            if before.urls[ours] not in kept
        }
        for found in successors_of(before.survey(), after.survey())
    )
    onto_kept = {ours: theirs for ours, theirs in moved.items() if theirs in kept}
    return Successors(kept | {ours: moved[ours] for ours in moved.keys() - onto_kept}, merged | onto_kept)


class _SavedSite(Site):
    def __init__(self, snapshots: Pages) -> None:
        super().__init__(Root(None), Host())
        self._snapshots = snapshots
        self.urls = {url.partition("://")[2].replace("/?", "?").rstrip("/"): url for url in snapshots}

    def names(self) -> list[str]:
        return sorted(self.urls)

    def pages(self) -> Iterator[Page]:
        for name in self.names():
            saved = self._snapshots[self.urls[name]]()
            page = read_page(
                saved.data if saved.media_type in HTML_TYPES else b"", saved.charset, Detail.TEXT
            )
            page.name = name
            yield page

    def survey(self) -> Survey:
        survey = Survey(self)
        survey.read()
        return survey
