"""The few pages of somebody else's site that have been fetched."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from lrn_core import limits
from lrn_core.addresses.host import ANY_HOST
from lrn_core.addresses.paths import Location, is_web_url, without_fragment
from lrn_core.addresses.urls import Root
from lrn_core.html.page import SANITISED, Detail, Page, read_page
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode
from lrn_robot.net.policy import origin_of
from lrn_robot.net.verdicts import GOOD, NOT_ASKED, Condition, Verdict
from lrn_robot.net.visits import Observation
from lrn_robot.site.model import Arrival, Site
from lrn_robot.site.survey import Survey


class Landing(NamedTuple):
    """Where a reader who asks for an address ends up."""

    verdict: Verdict
    page: Page | None = None
    fragment: str | None = None  # if a redirect put one in place of the link's own
    has_moved: bool = False  # by a permanent redirect, or a redirect stub


class RemoteSite(Site):
    """It grows by `visit`. A page is named by its path and query, after its host if that is another."""

    def __init__(self, url: str, look: Callable[[str], Observation]) -> None:
        super().__init__(Root(f"{origin_of(url)}/"), ANY_HOST)
        self._look = look
        self._pages: dict[str, Page] = {}
        self._landings: dict[str, Landing] = {}

    def visit(self, url: str, observation: Observation | None = None) -> Landing:
        """Fetches a page, unless that was done, or its `observation` is at hand."""
        if observation or not self.has_asked(url):
            self._landings[self.name_of(url)] = self._land(
                observation or self._look(url), limits.STUBS_OF_OTHER_SITE
            )
        return self._landings[self.name_of(url)]

    def add(self, page: Page) -> None:
        page.name = self.name_of(page.url)
        self._pages[page.name] = page
        self._landings.setdefault(page.name, Landing(GOOD, page))

    def has_asked(self, url: str) -> bool:
        return self.name_of(url) in self._landings

    def contents(self) -> NewSite:
        """Returns the pages so far, for the matcher. It is told of no redirect, as those may mislead."""
        survey = Survey(self)
        survey.read()
        return NewSite(survey, redirects={})

    def names(self) -> list[str]:
        return sorted(self._pages)

    def pages(self) -> Iterator[Page]:
        return (copy(self._pages[name]) for name in self.names())  # a survey drops their links

    def page(self, name: str) -> Page | None:
        return self._pages.get(name)

    def find(self, url: str) -> Arrival:
        if not is_web_url(url):
            return Arrival(url, is_outside=True)
        verdict, page, fragment, _ = self._landings.get(self.name_of(url), Landing(NOT_ASKED))
        return Arrival(page.name, GOOD, fragment=fragment) if page else Arrival(self.name_of(url), verdict)

    def name_of(self, url: str) -> str:
        if not is_web_url(url):
            return ""
        _, host, _, query, _ = urlsplit(url)
        is_own = url.startswith(self.root.url)
        path = (self.root if is_own else Root(f"{origin_of(url)}/")).name_of(url) or ""
        return ("" if is_own else f"{host}/") + path + (f"?{query}" if query else "")

    def _land(self, observation: Observation, stubs_left: int) -> Landing:
        verdict, reply, gist, _ = observation
        if verdict.condition not in (Condition.GOOD, Condition.FALSE) or reply is None or gist is None:
            return Landing(verdict)
        if not reply.is_whole:
            limit = reply.limit_passed(limits.OUTSIDE_PAGE_BYTES)
            return Landing(Verdict(Condition.UNKNOWN, f"it is over the limit of {limit}"))
        url, mark, fragment = reply.url.partition("#")
        page = self._pages.get(self.name_of(url)) or read_page(reply.body, reply.charset, Detail.TEXT, url)
        if page.redirect and is_web_url(page.redirect) and stubs_left:
            onward = self._land(self._look(without_fragment(page.redirect)), stubs_left - 1)
            return onward._replace(
                fragment=onward.fragment or urlsplit(page.redirect).fragment or None, has_moved=True
            )
        self.add(page)
        return Landing(verdict, page, fragment if mark else None, has_moved=bool(reply.moved_to))


def node_reached(contents: NewSite, landing: Landing, fragment: str) -> NewNode | None:
    """Returns the page or section that a link with this fragment shows."""
    if landing.page is None:
        return None
    fragment = fragment if landing.fragment is None else landing.fragment
    ids = (
        fragment,
        unquote(fragment),
        SANITISED + unquote(fragment),
        *([""] if fragment.lower() == "top" else []),
    )
    return next(filter(None, (contents.at(Location(landing.page.name, id_)) for id_ in ids)), None)
