"""The rules of an infostructure: their tests, and rules that are shadowed, loop or lead nowhere."""

from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from lrn_core import environment, limits
from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import is_elsewhere, is_web_url, without_query
from lrn_core.home import Infostructure
from lrn_core.lookup.opening import open_table
from lrn_core.lookup.resolving import Answer, Outcome, look_up
from lrn_core.rules.file import read_rules
from lrn_core.rules.patterns import literal_start
from lrn_core.rules.rule import Expectation, Match, Origin, Rule
from lrn_core.settings.model import Settings
from lrn_robot.check.flaws import Flaw
from lrn_robot.publish.peers import lrn_of
from lrn_robot.support.findings import Severity

_ANY_REST = "~ 0/é.x"  # what only a rule for everything below a start would match
_SOME_CAPTURES = ["1"] * 10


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
        first: dict[object, Rule] = {}
        for rule in self.rules:
            twin = first.setdefault((rule.match, rule.pattern, rule.ignore_case), rule)
            if shadow := (_the_rule(twin) if twin is not rule else self._shadow(rule)):
                text = f"it never applies: {shadow} comes first"
                yield _flaw(rule.origin, str(rule), text, Severity.WARNING)
            elif problem := self._first_dead_end(rule):
                yield _flaw(rule.origin, str(rule), problem)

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
        return look_up(unquote(test.name), self._table, accept=test.accept)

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

    def _shadow(self, rule: Rule) -> str | None:
        start = literal_start(rule)
        names = [start] if rule.match is Match.EXACT else [start, start + _ANY_REST]
        names += [name.swapcase() for name in names if rule.ignore_case]
        if rule.match is Match.EXACT:
            answers = [look_up(name, self._table) for name in names]
            if all(answer.rule is None and answer.outcome is not Outcome.UNKNOWN for answer in answers):
                return "a name or a file of the site"
        winners = [matched and matched.rule for matched in map(self._table.rules.first, names)]
        winner = winners[0]
        if winner and winner != rule and all(other == winner for other in winners):
            return _the_rule(winner) if self.rules.index(winner) < self.rules.index(rule) else None
        return None

    def _first_dead_end(self, rule: Rule) -> str | None:
        for target in rule.targets.values():
            example = rule.filled(target, _SOME_CAPTURES)
            if example and (problem := self._dead_end(example, _is_fixed(rule, target))):
                return problem
        return None

    def _dead_end(self, target: str, is_fixed: bool) -> str | None:
        """Returns why a target leads nowhere. Unless it `is_fixed`, it is an example: only a loop counts."""
        way: list[str] = []
        while (name := self._own_name(target)) is not None:
            if name in way or len(way) > limits.REDIRECTS:
                return f"it goes round in a circle: {' -> '.join([*way[:3], name if len(way) < 3 else '…'])}"
            way.append(name)
            answer = look_up(name, self._table)
            if answer.outcome is Outcome.FILE:
                break
            if not answer.target:
                return f"it leads to {name}, which answers {answer.status}" if is_fixed else None
            target = answer.target
        return None

    def _own_name(self, target: str) -> str | None:
        """Returns the name that a reader who is sent to `target` asks this infostructure for, if any."""
        address = without_query(target)
        if not is_elsewhere(target):
            return None if self._settings.hosted_at else unquote(address).removeprefix("./")
        roots = [self._lrn]
        if not self._settings.hosted_at:
            roots.append(urlsplit(self._lrn).path)
            if environment.root() == self._table.name:
                roots.append("/")
        return next((unquote(address.removeprefix(root)) for root in roots if address.startswith(root)), None)

    def _url(self, target: str) -> str:
        site = self._settings.hosted_at
        return reader_url(site, target) if site and target and not is_web_url(target) else target


def _is_fixed(rule: Rule, target: str) -> bool:
    return len(rule.pieces(target)) == 1


def _the_rule(rule: Rule) -> str:
    return f"`{rule}` ({rule.origin})"


def _flaw(origin: Origin, subject: str, problem: str, severity: Severity = Severity.ERROR) -> Flaw:
    return Flaw(*origin, subject, problem, severity, target=subject)
