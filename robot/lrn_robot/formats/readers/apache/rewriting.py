"""A folder's `RewriteRule`s as our rules, of which the first that matches answers.

Apache goes on after a rule unless told to stop, and may skip some. Here the later ones get conditions.
"""

import re
from collections.abc import Iterator
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

from lrn_core.addresses.paths import is_url, quote_name
from lrn_core.rules.checks import checked_rule
from lrn_core.rules.conditions import Clauses
from lrn_core.rules.patterns import compile_regex, escaped
from lrn_core.rules.rule import ANY_TYPE, REFUSALS, Match, Named, Query, Rule
from lrn_robot.formats.readers.apache.guards import ALWAYS, NEVER, all_of, unless
from lrn_robot.formats.readers.apache.rewrites import WHOLE_NAME, Evaluation, Rewrite
from lrn_robot.formats.readers.apache.targets import spelt, status_of, with_query
from lrn_robot.formats.readers.apache.variables import Assignment, Text, Values, Variables, group_name
from lrn_robot.formats.readers.patterns import NamePattern, below, simplest, with_named_group
from lrn_robot.formats.readers.result import ImportResult

_ENDS_THE_RULES = ("l", "end", "f", "g", "p", "pt", "n")
_HARMLESS_FLAGS = (
    "b",
    "bctls",
    "bne",
    "bnp",
    "dpi",
    "nc",
    "ne",
    "ns",
    "t",
    "unsafeallow3f",
    "unsafeprefixstat",
)
_KNOWN_FLAGS = {*_ENDS_THE_RULES, *_HARMLESS_FLAGS, "c", "e", "qsa", "qsd", "r", "s"}
_VARIABLE_SET = re.compile(r"[\[,]\s*(?i:e|env)=!?([^:,\]]+)")
_SAMPLE = "x"  # stands for what a request would put in


class _Case(NamedTuple):
    """What a rule does for one choice of values."""

    text: Text
    settings: dict[str, Text]


class Rewriting:
    """Converts the rules of one folder, which ends in a slash unless it is the root."""

    def __init__(
        self,
        rewrites: list[Rewrite],
        folder: str,
        base: str | None,
        variables: Variables,
        result: ImportResult,
    ) -> None:
        self._rewrites, self._folder, self._base, self._result = rewrites, folder, base, result
        self._variables = Variables(variables)
        self._reached = [ALWAYS] * len(rewrites)  # when each is tried at all
        self._rules: list[Rule] = []

    def rules(self) -> list[Rule]:
        is_chained = False
        for at, rewrite in enumerate(self._rewrites):
            try:
                was_chained, is_chained = is_chained, False
                is_chained = rewrite.flags.has("c")
                if was_chained or is_chained:
                    raise ValueError("it is chained to another rule by [C]")
                self._convert(at, rewrite)
            except ValueError as error:
                self._result.reject(rewrite.origin, str(error), " ".join(rewrite.arguments[:2]))
                self._forget_variables(rewrite)
        return self._rules

    def _convert(self, at: int, rewrite: Rewrite) -> None:
        if unknown := rewrite.flags.values.keys() - _KNOWN_FLAGS:
            raise ValueError(f"a rule has no flag [{min(unknown).upper()}]")
        pattern, cases = self._pattern_of(rewrite), list(self._cases(rewrite, self._reached[at]))
        if not cases:
            raise ValueError(
                "it never applied: its conditions cannot hold, or an earlier rule always stops first"
            )
        self._assign(pattern, cases)
        problems = []
        for when, (text, _) in cases:
            try:
                self._carry_out(at, pattern, all_of(pattern.when, when), text)
            except ValueError as error:
                problems.append(error)
        if problems:
            raise problems[0]

    def _carry_out(self, at: int, pattern: NamePattern, when: Clauses, text: Text) -> None:
        rewrite = self._rewrites[at]
        is_unchanged = rewrite.arguments[1] == "-"
        if status_of(rewrite.flags) or is_url(_sample(text)):
            return self._redirect(at, pattern, when, text)
        if (
            not is_unchanged
            and not rewrite.flags.has(*_ENDS_THE_RULES)
            and self._go_on(at, pattern, when, text, rewrite)
        ):
            return None
        if not is_unchanged and self._leads_to_a_redirect(text, rewrite):
            return self._redirect(at, pattern, when, text)
        self._pass_over(at, all_of(((pattern.as_condition,),), when))
        if not is_unchanged:
            raise ValueError("it serves another file in place, and is no redirect")
        return None

    def _pattern_of(self, rewrite: Rewrite) -> NamePattern:
        written, ignores_case = rewrite.arguments[0], rewrite.flags.has("nc")
        if written.startswith("!"):
            unwanted = below(self._folder, written[1:], ignores_case)
            return NamePattern(
                f"{escaped(self._folder)}.*", unless(((unwanted.as_condition,), *unwanted.when))
            )
        return below(self._folder, written, ignores_case, _uses_all(rewrite))

    def _cases(self, rewrite: Rewrite, reached: Clauses) -> Iterator[tuple[Clauses, _Case]]:
        return self._variables.cases(rewrite.variables, partial(_decide, rewrite, reached))

    def _assign(self, pattern: NamePattern, cases: list[tuple[Clauses, _Case]]) -> None:
        """Carries out `[E=NAME:VALUE]`. The pattern becomes a condition, so its groups need names."""
        for when, (_, settings) in reversed(cases):
            for name, text in settings.items():
                condition, value = pattern.as_condition, list[str | int | Named]()
                for piece in text:
                    if not isinstance(piece, int):
                        value.append(piece)
                    elif piece == WHOLE_NAME or not piece:
                        raise ValueError("a variable cannot hold the whole path")
                    elif named := with_named_group(condition.pattern, piece, group_name(name, piece)):
                        condition = condition._replace(pattern=named[0])
                        value.append(Named(named[1]))
                is_always = condition.pattern == f"^/{escaped(self._folder)}.*$"
                own = ALWAYS if is_always else ((condition,),)
                self._variables.assign(name, Assignment(all_of(own, pattern.when, when), value))

    def _forget_variables(self, rewrite: Rewrite) -> None:
        for name in _VARIABLE_SET.findall("".join(rewrite.arguments[2:3])):
            self._variables.assign(name, Assignment(ALWAYS, None))

    def _pass_over(self, at: int, when: Clauses) -> None:
        """Keeps the rules that `[L]` or `[S=n]` leaves out from applying."""
        flags = self._rewrites[at].flags
        skipped = int(flags.values["s"]) if flags.values.get("s", "").isdecimal() else 0
        end = len(self._rewrites) if flags.has(*_ENDS_THE_RULES) else at + 1 + skipped
        self._reached[at + 1 : end] = [all_of(one, unless(when)) for one in self._reached[at + 1 : end]]

    def _leads_to_a_redirect(self, text: Text, rewrite: Rewrite) -> bool:
        """Says whether the path that a rule with no [R] gives is redirected when Apache starts again."""
        path = _sample(text).removeprefix(self._base or f"/{self._folder}")
        onward = (one for one in self._rewrites if _is_redirect(one) and _matches(one, path))
        if rewrite.flags.has("end") or _matches(rewrite, path) or not any(onward):
            return False
        self._result.warn(
            rewrite.origin, "it led to another rule within Apache, and is now a redirect to that"
        )
        return True

    def _redirect(
        self, at: int, pattern: NamePattern, when: Clauses, text: Text, original: Rewrite | None = None
    ) -> None:
        """Adds a rule, after those for whatever later rule would have rewritten its result."""
        rewrite = self._rewrites[at]
        original, flags, status = (
            original or rewrite,
            rewrite.flags,
            status_of(rewrite.flags) or HTTPStatus.FOUND.value,
        )
        if status in REFUSALS:
            return self._add(original, pattern, when, status)
        try:
            if flags.has("p"):
                raise ValueError("it is a proxy, and no redirect")
            if (
                not flags.has(*_ENDS_THE_RULES)
                and _is_redirect(rewrite)
                and self._go_on(at, pattern, when, text, original)
            ):
                return None
            target, query = with_query(self._target(rewrite, text, _uses_all(original), pattern), flags)
            return self._add(original, pattern, when, status, target, query)
        except ValueError:
            self._add(original, pattern, when, HTTPStatus.NOT_FOUND.value)  # or a later rule would mislead
            raise

    def _go_on(self, at: int, pattern: NamePattern, when: Clauses, text: Text, original: Rewrite) -> bool:
        """Follows a rule with no [L], whose result later patterns see. Says whether one always takes it."""
        result = _sample(text).partition("?")[0]
        is_sent = is_url(result) or self._rewrites[at].flags.has("r")
        seen = f"http://host/{result}" if is_sent and not is_url(result) else result
        for later, rewrite in enumerate(self._rewrites[at + 1 :], at + 1):
            found = _matches(rewrite, seen)
            if not found or (not _is_redirect(rewrite) and (rewrite.arguments[1] == "-" or not is_sent)):
                continue
            self._result.warn(
                original.origin, f"it has no [L], so line {rewrite.origin.line} may change its target"
            )
            if not _is_redirect(rewrite):
                raise ValueError(f"it has no [L], and line {rewrite.origin.line} rewrites its result")
            for its, (changed, _) in self._cases(rewrite, self._reached[later]):
                self._redirect(
                    later, pattern, all_of(when, its), _composed(text, changed, found, seen), original
                )
                if its == ALWAYS:
                    return True
        return False

    def _target(self, rewrite: Rewrite, text: Text, uses_all: bool, pattern: NamePattern) -> str:
        groups = compile_regex(pattern.regex).groups - uses_all
        target = spelt(
            [p for p in text if not isinstance(p, int) or p <= groups],
            not rewrite.flags.has("ne"),
            int(uses_all),
        )
        if "%23" in target and "#" in rewrite.arguments[1]:
            self._result.warn(rewrite.origin, "it has no [NE], so its # is sent as %23, as Apache sent it")
        if is_url(target) or target.startswith("/"):
            return target
        if self._base is None and rewrite.flags.has("r"):
            problem = "with no RewriteBase, Apache sent a path on its disk. It now counts from its folder"
            self._result.warn(rewrite.origin, problem)
        return (self._base or f"/{quote_name(self._folder)}") + target

    def _add(
        self,
        rewrite: Rewrite,
        pattern: NamePattern,
        when: Clauses,
        status: int,
        target: str = "",
        query: Query = Query.PASS,
    ) -> None:
        match, text = (Match.REGEX, pattern.regex) if "$" in target else simplest(pattern.regex)
        rule = Rule(
            match, text, status, False, {ANY_TYPE: target} if target else {}, rewrite.origin, when, query
        )
        if when != NEVER:
            self._rules.append(checked_rule(rule))


def _decide(rewrite: Rewrite, reached: Clauses, values: Values) -> tuple[Clauses, _Case]:
    evaluation = Evaluation(rewrite, values)
    is_refusal = status_of(rewrite.flags) in REFUSALS
    text = [] if is_refusal else evaluation.expand(rewrite.arguments[1])
    pairs = (setting.partition(":") for setting in rewrite.flags.settings)
    settings = {name.lstrip("!"): evaluation.expand(value) for name, _, value in pairs}
    return all_of(reached, evaluation.when), _Case(text, settings)


def _composed(first: Text, second: Text, groups: list[str], sample: str) -> Text:
    """Returns a second substitution, whose `groups` were found in a sample of the first one's result."""
    is_constant = all(isinstance(piece, str) for piece in first)
    text: Text = []
    for piece in second:
        if not isinstance(piece, int) or piece == WHOLE_NAME:
            text.append(piece)
        elif is_constant or piece >= len(groups):
            text += groups[piece : piece + 1]
        elif groups[piece] == sample:
            text += first
        else:
            raise ValueError("it has no [L], and a later rule takes its result apart")
    return text


def _uses_all(rewrite: Rewrite) -> bool:
    return "$0" in rewrite.arguments[1]


def _is_redirect(rewrite: Rewrite) -> bool:
    try:
        return rewrite.flags.has("r", "f", "g") or is_url(rewrite.arguments[1])
    except ValueError:
        return False


def _matches(rewrite: Rewrite, text: str) -> list[str] | None:
    """Returns what a rule's pattern captures in a text, or None. One that we cannot read matches nothing."""
    try:
        flag, written = "(?i)" if rewrite.flags.has("nc") else "", rewrite.arguments[0]
        found = compile_regex(flag + written.removeprefix("!")).search(text)
    except ValueError:
        return None
    if written.startswith("!"):
        return None if found else [""]
    return [found[0], *found.groups("")] if found else None


def _sample(text: Text) -> str:
    return "".join(piece if isinstance(piece, str) else _SAMPLE for piece in text)
