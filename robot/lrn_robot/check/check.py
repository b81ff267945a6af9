"""`lrn check`: every link of a site goes to the judge of its kind."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from lrn_core.addresses.paths import TEXT_DIRECTIVE, is_url, is_web_url
from lrn_core.addresses.urls import NOWHERE, schemeless
from lrn_core.home import Infostructure
from lrn_core.html.links import ANCHORS, Link, Use
from lrn_core.html.page import Form, Page, ResolvedLink
from lrn_core.lookup.resolving import Answer
from lrn_core.settings.model import Settings
from lrn_robot.check.flaws import Flaw, Problem, link_to
from lrn_robot.check.internal import InternalLinks, judge_scheme
from lrn_robot.check.lrn_links import LrnLinks
from lrn_robot.check.proposals import FixFinder
from lrn_robot.check.screening import Screen
from lrn_robot.net.verdicts import GOOD
from lrn_robot.site.model import Arrival, Site
from lrn_robot.site.scope import Scope
from lrn_robot.site.subject import Subject, open_site
from lrn_robot.support.findings import Progress, Severity, no_progress
from lrn_robot.support.last_runs import note_check

if TYPE_CHECKING:
    from lrn_robot.check.sources.tracing import Tracer

_CACHED_VERDICTS = 65_536
_ADDED_BY_CLOUDFLARE = "/cdn-cgi/"  # such as its disguise for mail addresses, which a script undoes


class _ExternalLink(NamedTuple):
    """One link to another site."""

    page: str
    line: int | None
    link: str
    fragment: str
    is_lockable: bool = True  # a reader follows it, and it goes by no name


_ByUrl = dict[str, list[_ExternalLink]]


class _External(NamedTuple):
    url: str
    fragment: str | None = None  # in place of the link's own
    is_direct: bool = True  # and not the answer to one of the site's names or redirects


@dataclass
class Report:
    flaws: list[Flaw] = field(default_factory=list)
    pages: int = 0
    links: int = 0
    rules: int = 0
    tests: int = 0
    outside: int = 0  # different URLs on other sites, whether or not they were asked
    lockable: set[str] = field(default_factory=set)  # links to other sites, with their fragments
    site: Site | None = None
    tracer: "Tracer | None" = None  # if there are flaws, and the settings name sources

    def count(self, severity: Severity) -> int:
        return sum(1 for flaw in self.flaws if flaw.severity is severity)


def check(subject: Subject, scope: Scope, external: bool = False, progress: Progress = no_progress) -> Report:
    """Checks a site's links, pins and rules. Other sites are asked only if `external` is set."""
    settings, is_whole = subject.settings, scope == Scope() and not subject.only
    scope = replace(scope, ignore=(*scope.ignore, *settings.ignore))
    report = Report()
    outside: _ByUrl = defaultdict(list)
    if settings.base:
        report.site = site = open_site(subject, scope, progress).site
        checker = _Checker(subject, scope, site, report, outside)
        for page, links in _screened(site, subject.only, scope, report):
            checker.check(page, links)
        report.flaws += [Flaw(*finding, target=finding.page) for finding in site.findings]
    for name, pin in settings.names.items():
        if subject.infostructure and is_web_url(pin) and not scope.ignores(pin):
            url, _, fragment = pin.partition("#")
            file = subject.infostructure.settings_file.name
            outside[url].append(_ExternalLink(file, settings.line_of("names", name), pin, fragment))
    if subject.infostructure:
        _check_rules(subject.infostructure, settings, scope, report, outside)
    report.outside = len(outside)
    report.lockable = set(_lockable(outside, settings))
    if external:
        report.flaws += _ask_other_sites(subject, outside, report.lockable, progress)
    report.flaws = sorted(dict.fromkeys(report.flaws), key=lambda flaw: (flaw.page, flaw.line or 0))
    if settings.sources and report.flaws and report.site and subject.infostructure:
        from lrn_robot.check.sources.findings import tracer_of, with_sources

        report.tracer = tracer_of(subject, report.site)
        report.flaws = list(with_sources(report.flaws, report.tracer, report.site, subject.infostructure))
    if subject.infostructure and is_whole:
        note_check(subject.infostructure, report, external)
    return report


def _screened(
    site: Site, only: str | None, scope: Scope, report: Report
) -> Iterator[tuple[Page, list[Link]]]:
    """Yields the pages to check in the order of their names, each with the links that need judging."""
    screen, waiting = Screen(site), {}
    for page in filter(None, [site.page(only)]) if only else site.pages_as_read():
        screen.learn(page)
        if scope.admits(page.name, page.form is Form.PAGE):
            # An ignored link must not even be counted.
            waiting[page.name] = page, page.links if scope.ignore else screen.rest_of(page, page.links)
    for name in sorted(waiting):
        page, links = waiting.pop(name)
        yield page, links if scope.ignore else screen.rest_of(page, links)  # now that all ids are known
    report.links += screen.passed


def _lockable(outside: _ByUrl, settings: Settings) -> Iterator[str]:
    """Yields the outside links that have nothing else to keep them right, as LRNs have."""
    lrns = tuple(schemeless(link.folder) for link in settings.links.values() if not link.is_inventory)
    for url, links in outside.items():
        if not schemeless(url).startswith(lrns):
            yield from (link_to(url, link.fragment) for link in links if link.is_lockable)


def _check_rules(
    infostructure: Infostructure, settings: Settings, scope: Scope, report: Report, outside: _ByUrl
) -> None:
    from lrn_robot.check.rules import RuleCheck

    rules = RuleCheck(infostructure, settings)
    report.rules, report.tests = len(rules.rules), len(rules.tests)
    report.flaws += rules.flaws()
    for target, (file, line) in rules.external_targets():
        if is_web_url(target) and not scope.ignores(target):
            url, _, fragment = target.partition("#")
            outside[url].append(_ExternalLink(file, line or None, target, fragment))


def _ask_other_sites(
    subject: Subject, outside: _ByUrl, lockable: set[str], progress: Progress
) -> Iterator[Flaw]:
    from lrn_robot.check.outside import judge_outside
    from lrn_robot.seek.locks import read_locks

    locks = read_locks(subject.infostructure.links_file) if subject.infostructure else {}
    locks = {link: lock for link, lock in locks.items() if link in lockable}
    fragments = {url: {link.fragment for link in links} for url, links in outside.items()}
    problems = judge_outside(fragments, locks, subject.settings.named_urls, progress)
    for url, links in outside.items():
        for page, line, written, fragment, is_lockable in links:
            if problem := problems.get(link_to(url, fragment)):
                flaw, proposal = _flaw(page, line, written, problem), problem.proposal
                yield (
                    flaw._replace(fix=_with_directive_of(written, str(proposal.place)), sure=proposal.is_sure)
                    if proposal and is_lockable
                    else flaw
                )


def _with_directive_of(link: str, url: str) -> str:
    """Returns a URL with the words that a link quotes, if it quotes any."""
    _, mark, directive = link.partition(TEXT_DIRECTIVE)
    if not mark or TEXT_DIRECTIVE in url:
        return url
    return f"{url}{'' if '#' in url else '#'}{mark}{directive}"


def _authority(url: str) -> str:
    _scheme, _, authority, *_ = url.split("/")
    return authority


def _flaw(
    source: str, line: int | None, link: str, problem: Problem, fix: str = "", is_sure: bool = False
) -> Flaw:
    return Flaw(source, line, link, problem.text, problem.severity, problem.target, fix, is_sure)


class _Checker:
    def __init__(self, subject: Subject, scope: Scope, site: Site, report: Report, outside: _ByUrl) -> None:
        self._subject = subject
        self._scope = scope
        self._site = site
        self._report = report
        self._outside = outside
        self._lrn_links = LrnLinks(subject, site.root)
        self._fix_finder = FixFinder(site, self._lrn_links.own_table)
        self._internal = InternalLinks(site, self._fix_finder)
        self._judge = lru_cache(_CACHED_VERDICTS)(self._judge_place)  # a footer's links are on every page
        self._judge_address = lru_cache(_CACHED_VERDICTS)(self._judge_url)
        self._judge_logical = cache(self._lrn_links.judge_logical)

    def check(self, page: Page, links: list[Link]) -> None:
        """Judges a page, and those of its links that do not plainly work."""
        is_bare_url = self._subject.settings.base_url and not self._subject.infostructure
        source = page.url if is_bare_url else page.name
        if page.form is Form.PAGE:
            self._report.pages += 1
        if problem := self._internal.judge_stub(page):
            refreshes = (link for link in page.links if link.tag == "meta" and link.use is Use.FOLLOWED)
            line, written = next(((link.line, link.url) for link in refreshes), (None, ""))
            self._report.flaws.append(_flaw(source, line, written, problem))
        for link in links:
            if link.logical and self._goes_by_name(link):
                self._check_logical(source, link)
        for resolved in page.resolved_links(links):
            link, url, fragment = resolved
            is_by_name = link.logical and self._goes_by_name(link)
            if link.use is Use.MENTIONED or is_by_name or (self._scope.ignore and self._is_ignored(resolved)):
                continue
            self._report.links += 1
            if url is None:
                verdict: Problem | _External | None = Problem(link.url, "it is not a valid URL")
            else:
                verdict = self._judge(url, fragment, link.tag, is_url(link.url))
            if isinstance(verdict, _External):
                fragment = fragment if verdict.fragment is None else verdict.fragment
                self._outside[verdict.url].append(
                    _ExternalLink(
                        source, link.line, link.url, fragment, verdict.is_direct and link.tag in ANCHORS
                    )
                )
            elif verdict:
                self._report.flaws.append(self._flaw_with_fix(source, page, resolved, verdict))

    def _check_logical(self, source: str, link: Link) -> None:
        if self._scope.ignores(link.url, f"lrn:{link.logical}"):
            return
        self._report.links += 1
        if problem := self._judge_logical(link._replace(line=0)):
            self._report.flaws.append(_flaw(source, link.line, link.url or link.logical, problem))

    def _goes_by_name(self, link: Link) -> bool:
        """Says whether to judge a link by its name. Without settings, an unknown full LRN is a plain link."""
        is_bare_url = self._subject.infostructure is None and is_web_url(link.url)
        is_plain = is_bare_url and not self._lrn_links.knows(link.logical)
        return link.use is not Use.MENTIONED and not is_plain

    def _is_ignored(self, resolved: ResolvedLink) -> bool:
        url = resolved.url or ""
        path = self._site.root.path_of(url) or ""
        return self._scope.ignores(resolved.link.url, url.removeprefix(NOWHERE), path)

    def _judge_place(
        self, url: str, fragment: str, tag: str, is_absolute: bool
    ) -> Problem | _External | None:
        found = self._judge_address(url, tag, is_absolute)
        if isinstance(found, Arrival):
            return self._internal.judge(found, fragment, is_part_used=tag in ("use", "a"))
        return found

    def _judge_url(self, url: str, tag: str, is_absolute: bool) -> Arrival | Problem | _External | None:
        """Returns where a URL leads within the site, or else the verdict, for which no fragment matters."""
        if not is_web_url(url):
            return judge_scheme(url, tag)
        if _ADDED_BY_CLOUDFLARE in url and urlsplit(url).path.startswith(_ADDED_BY_CLOUDFLARE):
            return None
        arrival = self._site.find(url)
        if arrival.is_outside or arrival.verdict != GOOD:
            by_name = self._lrn_links.judge_lrn(url)
            if isinstance(by_name, Answer):
                address, mark, own_fragment = by_name.target.partition("#")
                return (
                    _External(address, own_fragment if mark else None, False) if is_web_url(address) else None
                )
            if by_name or (not arrival.is_outside and self._lrn_links.is_own_short_name(arrival.name)):
                return by_name
        if not arrival.is_outside:
            return arrival
        is_own_host = _authority(url) == _authority(self._site.root.url) and arrival.name == url
        problem = self._internal.judge_way_out(url) if is_own_host and not is_absolute else None
        return problem or (
            _External(arrival.name, arrival.fragment, arrival.name == url)
            if is_web_url(arrival.name)
            else None
        )

    def _flaw_with_fix(self, source: str, page: Page, resolved: ResolvedLink, problem: Problem) -> Flaw:
        fix = self._fix_finder.fix(resolved, page, problem.proposal)
        is_sure = bool(problem.proposal and problem.proposal.is_sure)
        return _flaw(source, resolved.link.line, resolved.link.url, problem, fix, is_sure)
