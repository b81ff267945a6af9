"""The rules of an infostructure: their tests, and rules that are shadowed, loop or lead nowhere."""

import re
from collections.abc import Iterator
from itertools import groupby, product
from urllib.parse import unquote, urljoin, urlsplit

from lrn_core import environment, limits
from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import is_elsewhere, is_web_url, without_query
from lrn_core.home import Infostructure
from lrn_core.lookup.opening import open_table
from lrn_core.lookup.resolving import Answer, Outcome, look_up
from lrn_core.rules.conditions import implies
from lrn_core.rules.file import read_rules
from lrn_core.rules.patterns import escaped, literal_start
from lrn_core.rules.request import Request
from lrn_core.rules.rule import Expectation, Match, Origin, Rule
from lrn_core.settings.model import Settings
from lrn_robot.check.examples import names_for, request_for
from lrn_robot.check.flaws import Flaw
from lrn_robot.publish.peers import lrn_of
from lrn_robot.support.findings import Severity

_TAKES_THE_REST = re.compile(r"[(?:i/]*\.[*+]\??\)*\??(?:/\?)?\$?")
_FOLLOWED = 4  # examples of one rule


class RuleCheck:
    def __init__(self, infostructure: Infostructure, settings: Settings) -> None:
        self._settings = settings
        self._table = open_table(infostructure)
        self._lrn = f"{lrn_of(infostructure, settings)}/"
        self.rules = list(self._table.rules)
        self.tests = [
            *settings.rule_book(infostructure.settings_file.name).tests,
            *read_rules(infostructure.rules_file).tests,
        ]

    def flaws(self) -> Iterator[Flaw]:
        for test in self.tests:
            if problem := self._failure(test):
                yield _flaw(test.origin, test.name, f"the test fails: {problem}")
        # A line of an imported file may have become several rules.
        for _, members in groupby(
            enumerate(self.rules), key=lambda member: (member[1].origin, member[1][:2])
        ):
            yield from self._flaws_of(list(members))

    def _flaws_of(self, members: list[tuple[int, Rule]]) -> Iterator[Flaw]:
        reasons = [self._why_idle(rule, position) for position, rule in members]
        _, first = members[0]
        if all(reasons):
            yield _flaw(first.origin, str(first), f"it never applies: {reasons[0]}", Severity.WARNING)
        dead_ends = (
            self._first_dead_end(rule) for (_, rule), why in zip(members, reasons, strict=True) if not why
        )
        if problem := next(filter(None, dead_ends), None):
            yield _flaw(first.origin, str(first), problem)

    def external_targets(self) -> Iterator[tuple[str, Origin]]:
        """Yields each target with where it is written. A pattern's are known only from its tests."""
        for rule in self.rules:
            fixed = (target for target in rule.targets.values() if _is_fixed(rule, target))
            yield from ((self._url(target), rule.origin) for target in fixed)
        for test in self.tests:
            answer = self._ask(test)
            by_pattern = answer.rule and not _is_fixed(answer.rule, answer.rule.target_for(test.accept))
            if answer.target and by_pattern:
                yield self._url(answer.target), test.origin
        names = Origin(self._table.infostructure.names_file.name, 0)
        for record in self._table:
            if record.is_address and record.resolves and not record.location:
                yield self._url(record.target), names

    def _ask(self, test: Expectation) -> Answer:
        name, _, query = test.name.partition("?")
        return look_up(unquote(name), self._table, request=Request(test.accept, query=query))

    def _failure(self, test: Expectation) -> str | None:
        answer = self._ask(test)
        by = f", by {_the_rule(answer.rule)}" if answer.rule else ""
        spellings = {unquote(spelling) for spelling in (answer.target, self._url(answer.target))}
        # OBO's tests give a target as it reads when decoded once.
        if test.target and not (answer.target and spellings & {test.target, unquote(test.target)}):
            return f"it must lead to {test.target}, but gives {answer.target or answer.status}{by}"
        if test.status and test.status != answer.status:
            return f"it must answer {test.status}, but answers {answer.status}{by}"
        return None

    def _why_idle(self, rule: Rule, position: int) -> str | None:
        """Returns why a rule can never answer, as far as examples of its names show that."""
        names, are_all = names_for(rule)
        if names and all("//" in name for name in names):
            return "no name has two slashes in a row"
        if (
            rule.match is Match.REGEX
            and "\\?" in rule.pattern
            and names
            and all(re.search(r"\?.*=", name) for name in names)
        ):
            return "a pattern does not see the query"
        names = [name for name in names if "//" not in name]
        if rule.match is Match.EXACT and all(_is_listed(look_up(name, self._table)) for name in names):
            return "a name or a file of the site comes first"
        earlier: dict[int, Rule] = {}
        for number, name in enumerate(names):
            matching = {at: one for at, one, _ in self._table.rules.matching(name) if at < position}
            earlier = {
                at: one
                for at, one in matching.items()
                if at in earlier or (not number and implies(rule.when, one.when))
            }
            if not earlier:
                return None
        winner = next((one for one in earlier.values() if are_all or _covers(one, rule)), None)
        return f"{_the_rule(winner)} comes first" if winner else None

    def _first_dead_end(self, rule: Rule) -> str | None:
        names, _ = names_for(rule)
        is_imported = rule.origin.file != self._table.infostructure.settings_file.name
        for name, media_type in product(names[:_FOLLOWED], rule.targets):
            request = request_for(rule, name)
            request = request and (request._replace(accept=media_type) if rule.varies else request)
            matched = self._table.rules.first(name, request) if request else None
            if request and matched and matched.rule == rule:
                is_fixed = _is_fixed(rule, rule.targets[media_type])
                if problem := self._dead_end(matched.target, request, is_fixed, is_imported):
                    return problem
        return None

    def _dead_end(self, target: str, request: Request, is_fixed: bool, is_imported: bool) -> str | None:
        """Returns why a target leads nowhere. Unless it `is_fixed`, it is an example: only a loop counts."""
        way: list[str] = []
        # An imported rule counts from its host's root, though other things may be served there too.
        is_fixed = is_fixed and self._own_name(target, is_at_root=False) is not None
        while (name := self._own_name(target, is_imported)) is not None:
            if name in way or len(way) > limits.REDIRECTS:
                return f"it goes round in a circle: {' -> '.join([*way[:3], name if len(way) < 3 else '…'])}"
            way.append(name)
            request = request._replace(query=urlsplit(target).query or request.query)
            answer = look_up(name, self._table, request=request)
            if answer.outcome is Outcome.FILE:
                break
            if not answer.target:
                return f"it leads to {name}, which answers {answer.status}" if is_fixed else None
            target = answer.target
        return None

    def _own_name(self, target: str, is_at_root: bool) -> str | None:
        """Returns the name that a reader who is sent to `target` asks this infostructure for, if any."""
        address, site = without_query(target), self._settings.hosted_at
        if not is_elsewhere(target):
            return None if site else unquote(address).removeprefix("./")
        roots = [self._lrn]
        if not site:
            roots.append(urlsplit(self._lrn).path)
        if is_at_root and not self._settings.base:
            roots += ["/", urljoin(site, "/")] if site else ["/"]
        elif not site and environment.root() == self._table.name:
            roots.append("/")
        return next((unquote(address.removeprefix(root)) for root in roots if address.startswith(root)), None)

    def _url(self, target: str) -> str:
        site = self._settings.hosted_at
        return reader_url(site, target) if site and target and not is_web_url(target) else target


def _is_listed(answer: Answer) -> bool:
    return answer.rule is None and answer.outcome is not Outcome.UNKNOWN


def _covers(earlier: Rule, rule: Rule) -> bool:
    """Says whether a rule that matches all examples of another plainly matches its other names too."""
    if (earlier.match, earlier.pattern) == (rule.match, rule.pattern):
        return earlier.ignore_case or not rule.ignore_case
    return earlier.match is Match.PREFIX or bool(
        _TAKES_THE_REST.fullmatch(earlier.pattern.removeprefix(escaped(literal_start(earlier))))
    )


def _is_fixed(rule: Rule, target: str) -> bool:
    return len(rule.pieces(target)) == 1


def _the_rule(rule: Rule) -> str:
    return f"`{rule}` ({rule.origin})"


def _flaw(origin: Origin, subject: str, problem: str, severity: Severity = Severity.ERROR) -> Flaw:
    return Flaw(origin.file, origin.line or None, subject, problem, severity, target=subject)
