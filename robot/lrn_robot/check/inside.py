"""Whether a browser would get to a place on the site itself."""

import re
from contextlib import suppress
from urllib.parse import unquote

from lrn_core.addresses.host import RedirectLoopError
from lrn_core.addresses.paths import TEXT_DIRECTIVE, Location
from lrn_core.addresses.urls import NOWHERE
from lrn_core.html.page import Form, Page, has_fragment, is_script_route
from lrn_core.spelling import near
from lrn_robot.check.advice import Adviser
from lrn_robot.check.flaws import Problem, Proposal
from lrn_robot.net.verdicts import GOOD, Condition
from lrn_robot.site.model import Arrival, Site
from lrn_robot.support.findings import Severity

_SEVERITIES = {Condition.FALSE: Severity.WARNING, Condition.UNKNOWN: Severity.UNKNOWN}
_SVG_VIEW = re.compile(r"svgView\(|xywh=|t=")
_ON_DISK = re.compile(r"file:|[a-z]:[/\\]")


class Inside:
    def __init__(self, site: Site, adviser: Adviser) -> None:
        self._site = site
        self._adviser = adviser

    def judge(self, arrival: Arrival, fragment: str, is_part_used: bool) -> Problem | None:
        """The fragment of a drawing matters only if that part `is_part_used`; fonts carry stale ones."""
        name, (condition, reason) = arrival.name, arrival.verdict
        if condition is not Condition.GOOD:
            problem = Problem(name, reason, _SEVERITIES.get(condition, Severity.ERROR))
            return (
                self._adviser.advise(problem, name, fragment, None)
                if condition is Condition.ABSENT
                else problem
            )
        is_its_own = arrival.fragment is None
        fragment = fragment if is_its_own else (arrival.fragment or "").partition(TEXT_DIRECTIVE)[0]
        page = self._site.page(name) if fragment else None
        if page is None or not _has_parts(page, fragment, is_part_used):
            return None
        if has_fragment(page.ids, fragment) or self._is_past_stub(page, fragment):
            return None
        target = f"{name}#{unquote(fragment)}"
        if is_script_route(fragment):
            return Problem(target, "only the page's scripts know what it means", Severity.UNKNOWN)
        problem = Problem(
            target, "the page has no such id" if page.form is Form.PAGE else "it has no such id"
        )
        return self._adviser.advise(problem, name, fragment, page) if is_its_own else problem

    def judge_stub(self, page: Page) -> Problem | None:
        try:
            if page.redirect:
                self._site.follow_stubs(page.redirect)
        except RedirectLoopError:
            return Problem(page.name, "its redirects run in a circle")
        return None

    def judge_way_out(self, url: str) -> Problem | None:
        """A relative link that stays on the host but leaves the site's folder."""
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
        """Generators' redirect stubs pass the fragment on, by a script."""
        with suppress(RedirectLoopError):
            for url in self._site.follow_stubs(page.redirect) if page.redirect else ():
                file = self._site.find(url.partition("#")[0]).file
                onward = self._site.page(file) if file else None
                if onward is None or has_fragment(onward.ids, fragment):
                    return True  # if the stub itself is broken, that is reported there
        return False


def judge_scheme(url: str, tag: str) -> Problem | None:
    """Of a link that is not to the web."""
    scheme, _, rest = url.partition(":")
    if _ON_DISK.match(url):
        return (
            None if tag == "link" else Problem(url, "it names a file on the author's disk", Severity.WARNING)
        )
    is_mistyped = rest.startswith("//") and "ftp" not in scheme and "+" not in scheme and scheme[0] in "ht"
    if is_mistyped and (meant := near(scheme, ["https", "http"], 1)):
        return Problem(url, f"no browser knows {scheme}:", proposal=Proposal(f"{meant[0]}:{rest}"))
    return None


def _has_parts(page: Page, fragment: str, is_part_used: bool) -> bool:
    if page.form is Form.DRAWING:
        return is_part_used and not _SVG_VIEW.match(fragment)
    return page.form is Form.PAGE
