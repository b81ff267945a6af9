"""`lrn check`: every link of a site goes to the judge of its kind, and sure fixes are applied."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import NamedTuple

from lrn_core.addresses.paths import is_url, is_web_url
from lrn_core.addresses.urls import NOWHERE, join
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.links import Link, Use
from lrn_core.html.page import Form, Page, ResolvedLink
from lrn_core.lookup.resolving import Answer
from lrn_core.settings.model import Settings
from lrn_robot.check.advice import Adviser
from lrn_robot.check.by_name import Names
from lrn_robot.check.flaws import Flaw, Problem
from lrn_robot.check.inside import Inside, judge_scheme
from lrn_robot.names.store import Store
from lrn_robot.net.verdicts import GOOD
from lrn_robot.publish.output import writing_into
from lrn_robot.site.model import Site
from lrn_robot.site.relinking import mended
from lrn_robot.site.scope import Scope
from lrn_robot.site.subject import Subject, as_infostructure, existing_folder, open_site
from lrn_robot.support.findings import Progress, Severity, no_progress
from lrn_robot.support.last_runs import note_check


class _Use(NamedTuple):
    """One link to another site."""

    page: str
    line: int | None
    link: str
    fragment: str


class _Elsewhere(NamedTuple):
    url: str
    fragment: str | None = None  # in place of the link's own


@dataclass
class Report:
    flaws: list[Flaw] = field(default_factory=list)
    pages: int = 0
    links: int = 0
    rules: int = 0
    tests: int = 0
    outside: int = 0  # different URLs on other sites, whether or not they were asked
    site: Site | None = None

    def count(self, severity: Severity) -> int:
        return sum(flaw.severity is severity for flaw in self.flaws)


def check(subject: Subject, scope: Scope, external: bool = False, progress: Progress = no_progress) -> Report:
    settings, is_whole = subject.settings, scope == Scope() and not subject.only
    scope = replace(scope, ignore=(*scope.ignore, *settings.ignore))
    report = Report()
    outside: dict[str, list[_Use]] = defaultdict(list)
    if settings.base:
        report.site = site = open_site(subject, scope, progress).site
        checker = _Checker(subject, scope, site, report, outside)
        for document in filter(None, [site.page(subject.only)]) if subject.only else site.pages():
            if scope.admits(document.name, document.form is Form.PAGE):
                checker.check(document)
        report.flaws += [Flaw(*finding, target=finding.page) for finding in site.findings]
    for name, pin in settings.names.items():
        if subject.infostructure and is_web_url(pin) and not scope.ignores(pin):
            url, _, fragment = pin.partition("#")
            file = subject.infostructure.settings_file.name
            outside[url].append(_Use(file, settings.line_of("names", name), pin, fragment))
    if subject.infostructure:
        _check_rules(subject.infostructure, settings, scope, report, outside)
    report.outside = len(outside)
    if external:
        report.flaws += _ask_other_sites(outside, settings.named_urls, progress)
    report.flaws = sorted(dict.fromkeys(report.flaws), key=lambda flaw: (flaw.page, flaw.line or 0))
    if subject.infostructure and is_whole:
        note_check(subject.infostructure, report.count(Severity.ERROR))
    return report


def _check_rules(
    infostructure: Infostructure,
    settings: Settings,
    scope: Scope,
    report: Report,
    outside: dict[str, list[_Use]],
) -> None:
    from lrn_robot.check.rules import RuleCheck

    rules = RuleCheck(infostructure, settings)
    report.rules, report.tests = len(rules.rules), len(rules.tests)
    report.flaws += rules.flaws()
    for target, (file, line) in rules.outward():
        if is_web_url(target) and not scope.ignores(target):
            url, _, fragment = target.partition("#")
            outside[url].append(_Use(file, line or None, target, fragment))


def _ask_other_sites(outside: dict[str, list[_Use]], trusted: list[str], progress: Progress) -> list[Flaw]:
    from lrn_robot.check.outside import judge_outside

    problems = judge_outside(
        {url: {use.fragment for use in uses} for url, uses in outside.items()}, trusted, progress
    )
    return [
        Flaw(use.page, use.line, use.link, problem.text, problem.severity, problem.target)
        for url, uses in outside.items()
        for use in uses
        if (problem := problems.get((url, use.fragment)))
    ]


class _Checker:
    def __init__(
        self, subject: Subject, scope: Scope, site: Site, report: Report, outside: dict[str, list[_Use]]
    ) -> None:
        self._subject = subject
        self._scope = scope
        self._site = site
        self._report = report
        self._outside = outside
        self._names = Names(subject, site.root)
        self._adviser = Adviser(site, self._names.own_table)
        self._inside = Inside(site, self._adviser)
        self._judge = lru_cache(1 << 16)(self._judge_place)  # a footer's links are on every page
        self._judge_logical = cache(self._names.judge_logical)
        self._folder: str | None = None
        self._sound: set[str] = set()  # links that work from that folder

    def check(self, document: Page) -> None:
        is_bare_url = self._subject.settings.base_url and not self._subject.infostructure
        page = document.url if is_bare_url else document.name
        self._report.pages += document.form is Form.PAGE
        if problem := self._inside.judge_stub(document):
            link = next(
                (link for link in document.links if link.tag == "meta" and link.use is Use.FOLLOWED), None
            )
            line, written = (link.line, link.url) if link else (None, "")
            self._report.flaws.append(
                Flaw(page, line, written, problem.text, problem.severity, problem.target)
            )
        for link in document.links:
            if link.logical and self._goes_by_name(link):
                self._check_logical(page, link)
        for resolved in document.resolved_links(self._doubtful(document)):
            link, url, fragment = resolved
            is_by_name = link.logical and self._goes_by_name(link)
            if link.use is Use.MENTIONED or is_by_name or self._is_ignored(resolved):
                continue
            self._report.links += 1
            if url is None:
                verdict: Problem | _Elsewhere | None = Problem(link.url, "it is not a valid URL")
            else:
                verdict = self._judge(url, fragment, link.tag, is_url(link.url))
            if isinstance(verdict, _Elsewhere):
                fragment = fragment if verdict.fragment is None else verdict.fragment
                self._outside[verdict.url].append(_Use(page, link.line, link.url, fragment))
            elif verdict:
                self._report.flaws.append(self._flaw(page, document, resolved, verdict))
            elif link.tag == "a" and not link.url.startswith(("#", "?")):
                self._sound.add(link.url)

    def _doubtful(self, document: Page) -> Iterator[Link]:
        """Less the links that need no judge: those to its own ids, and those that worked in its folder."""
        folder, ids = join(document.base_url, "."), frozenset() if document.base else document.ids
        if folder != self._folder:
            self._folder, self._sound = folder, set()
        may_skip = not self._scope.ignore
        for link in document.links:
            url, tag, _, use, logical = link
            is_known = url in self._sound or (url[:1] == "#" and url[1:] in ids)
            if is_known and may_skip and tag == "a" and use is Use.FOLLOWED and not logical:
                self._report.links += 1
            else:
                yield link

    def _check_logical(self, page: str, link: Link) -> None:
        if self._scope.ignores(link.url, f"lrn:{link.logical}"):
            return
        self._report.links += 1
        if problem := self._judge_logical(link._replace(line=0)):
            target, text, severity, _ = problem
            self._report.flaws.append(Flaw(page, link.line, link.url or link.logical, text, severity, target))

    def _goes_by_name(self, link: Link) -> bool:
        """With no settings to say where an infostructure is, a full LRN is a link like any other."""
        is_plain = (
            self._subject.infostructure is None
            and is_web_url(link.url)
            and not self._names.knows(link.logical)
        )
        return link.use is not Use.MENTIONED and not is_plain

    def _is_ignored(self, resolved: ResolvedLink) -> bool:
        if not self._scope.ignore:
            return False
        url = resolved.url or ""
        return self._scope.ignores(
            resolved.link.url, url.removeprefix(NOWHERE), self._site.root.path_of(url) or ""
        )

    def _judge_place(
        self, url: str, fragment: str, tag: str, is_absolute: bool
    ) -> Problem | _Elsewhere | None:
        if not is_web_url(url):
            return judge_scheme(url, tag)
        arrival = self._site.find(url)
        if arrival.is_outside or arrival.verdict != GOOD:
            by_name = self._names.judge_lrn(url)
            if isinstance(by_name, Answer):
                address, mark, own_fragment = by_name.target.partition("#")
                return _Elsewhere(address, own_fragment if mark else None) if is_web_url(address) else None
            if by_name or (not arrival.is_outside and self._names.is_own_short_name(arrival.name)):
                return by_name
        if not arrival.is_outside:
            return self._inside.judge(arrival, fragment, is_part_used=tag in ("use", "a"))
        is_own_host = url.split("/")[2] == self._site.root.url.split("/")[2] and arrival.name == url
        problem = self._inside.judge_way_out(url) if is_own_host and not is_absolute else None
        return problem or (_Elsewhere(arrival.name, arrival.fragment) if is_web_url(arrival.name) else None)

    def _flaw(self, page: str, document: Page, resolved: ResolvedLink, problem: Problem) -> Flaw:
        fix = self._adviser.fix(resolved, document, problem.proposal)
        is_sure = bool(problem.proposal and problem.proposal.is_sure)
        return Flaw(
            page,
            resolved.link.line,
            resolved.link.url,
            problem.text,
            problem.severity,
            problem.target,
            fix,
            is_sure,
        )


def fix(subject: Subject, scope: Scope, progress: Progress) -> list[Flaw]:
    """Returns those that were mended. A read-only page is left, so the next check reports its links."""
    subject = as_infostructure(subject)
    if subject.infostructure is None:
        cause = "--fix applies what a name table is sure of, and this is no infostructure"
        raise LrnError(cause, "Make it one with `lrn add`, before pages move.")
    root = existing_folder(subject).root
    with Store(subject.infostructure).locked("check --fix"):
        report = check(subject, scope, progress=progress)
        assert report.site
        sure = [flaw for flaw in report.flaws if flaw.sure]
        changes: dict[str, dict[str, str]] = defaultdict(dict)
        for flaw in sure:
            changes[flaw.page][flaw.link] = flaw.fix
        # All are worked out first: two names may be one file, and a refusal should come before any write.
        results = {
            page: mended(document, (root / page).read_bytes(), links)
            for page, links in changes.items()
            if (document := report.site.page(page))
        }
        with writing_into(root, "check --fix") as folder:
            left = {page for page, data in results.items() if not folder.edit(page, data)}
    return [flaw for flaw in sure if flaw.page not in left]
