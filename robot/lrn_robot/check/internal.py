"""Links within the site: whether a browser would get there."""

import re
from contextlib import suppress
from urllib.parse import unquote

from lrn_core.addresses.host import RedirectLoopError
from lrn_core.addresses.paths import (
    TEXT_DIRECTIVE,
    Location,
    without_fragment,
)
from lrn_core.addresses.urls import NOWHERE
from lrn_core.html.page import Form, Page, has_fragment, is_script_route
from lrn_core.spelling import near
from lrn_robot.check.flaws import Problem, Proposal
from lrn_robot.check.proposals import FixFinder
from lrn_robot.net.verdicts import GOOD, Condition
from lrn_robot.site.model import Arrival, Site
from lrn_robot.support.findings import Severity

_SEVERITIES = {Condition.FALSE: Severity.WARNING, Condition.UNKNOWN: Severity.UNKNOWN}
_SVG_VIEW = re.compile(r"svgView\(|xywh=|t=")
_ON_DISK = re.compile(r"file:|[a-z]:[/\\]")


class InternalLinks:
    """Judges the links that stay within the site."""

    def __init__(self, site: Site, fix_finder: FixFinder) -> None:
        self._site = site
        self._fix_finder = fix_finder

    def judge(self, arrival: Arrival, fragment: str, is_part_used: bool) -> Problem | None:
        """Returns a place's problem, if any. A drawing's id matters only if used: fonts carry stale ones."""
        name, (condition, reason) = arrival.name, arrival.verdict
        if condition is not Condition.GOOD:
            problem = Problem(name, reason, _SEVERITIES.get(condition, Severity.ERROR))
            is_absent = condition is Condition.ABSENT
            return self._fix_finder.with_proposal(problem, name, fragment, None) if is_absent else problem
        is_its_own = arrival.fragment is None
        if arrival.fragment is not None:
            fragment, _, _ = arrival.fragment.partition(TEXT_DIRECTIVE)
        page = self._site.page(name) if fragment else None
        if page is None or not _has_parts(page, fragment, is_part_used):
            return None
        if has_fragment(page.ids, fragment) or self._is_past_stub(page, fragment):
            return None
        target = f"{name}#{unquote(fragment)}"
        if is_script_route(fragment):
            return Problem(target, "only the page's scripts know what it means", Severity.UNKNOWN)
        holder = "the page" if page.form is Form.PAGE else "it"
        problem = Problem(target, f"{holder} has no such id")
        return self._fix_finder.with_proposal(problem, name, fragment, page) if is_its_own else problem

    def judge_stub(self, page: Page) -> Problem | None:
        try:
            if page.redirect:
                self._site.follow_stubs(page.redirect)
        except RedirectLoopError:
            return Problem(page.name, "its redirects run in a circle")
        return None

    def judge_way_out(self, url: str) -> Problem | None:
        """Returns the problem, if any, of a relative link that stays on the host but leaves the site."""
        root = self._site.root
        path = "/" + url.removeprefix(root.origin).removeprefix("/")
        within = self._site.find(root.url + path[1:]) if path != "/" else None
        if within and within.verdict == GOOD:
            proposal = Proposal(Location(within.name), instead_of=within.name)
            text = f"it leads out of {root.path}, though the site has a file of that name"
            return Problem(path, text, Severity.WARNING, proposal)
        if url.startswith(NOWHERE):
            return Problem(path, "it leads out of the site, on a host that is not known", Severity.UNKNOWN)
        return None

    def _is_past_stub(self, page: Page, fragment: str) -> bool:
        """Says whether the id is where a redirect stub leads: generators' stubs pass the fragment on."""
        with suppress(RedirectLoopError):
            for url in self._site.follow_stubs(page.redirect) if page.redirect else ():
                file = self._site.find(without_fragment(url)).file
                onward = self._site.page(file) if file else None
                if onward is None or has_fragment(onward.ids, fragment):
                    return True  # if the stub itself is broken, that is reported there
        return False


def judge_scheme(url: str, tag: str) -> Problem | None:
    """Returns the problem, if any, of a link that is not to the web."""
    scheme, _, rest = url.partition(":")
    if _ON_DISK.match(url):
        problem = Problem(url, "it names a file on the author's disk", Severity.WARNING)
        return None if tag == "link" else problem
    is_mistyped = rest.startswith("//") and "ftp" not in scheme and "+" not in scheme and scheme[0] in "ht"
    if is_mistyped and (meant := near(scheme, ["https", "http"], 1)):
        return Problem(url, f"no browser knows {scheme}:", proposal=Proposal(f"{meant[0]}:{rest}"))
    return None


def _has_parts(page: Page, fragment: str, is_part_used: bool) -> bool:
    if page.form is Form.DRAWING:
        return is_part_used and not _SVG_VIEW.match(fragment)
    return page.form is Form.PAGE
