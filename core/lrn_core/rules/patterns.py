"""Rules as RE2 patterns, whose time is linear in the name whatever the pattern."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import re2

from lrn_core import limits
from lrn_core.rules.rule import Match, Rule, shared_start

_LONGEST_START = 256


def compile_regex(regex: str) -> Any:
    try:
        return re2.compile(regex, _options(limits.PATTERN_BYTES))
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        advice = "Patterns are RE2's, which have no look-around or back-references"
        raise ValueError(f"{cause}. {advice}") from None


def literal_start(rule: Rule) -> str:
    """Returns what every name that `rule` matches starts with, letter case apart."""
    if rule.match is not Match.REGEX:
        return rule.pattern
    try:
        least, most = compile_regex(rule.pattern).possiblematchrange(_LONGEST_START)
    except re2.error:  # as for `.*`, which has no greatest match
        return ""
    shared: bytes = shared_start(least, most)
    return shared.decode(errors="ignore")


class Group:
    """Rules that start alike, tried all at once."""

    def __init__(self, rules: Sequence[tuple[int, Rule]]) -> None:
        self._rules = rules
        self._compiled = cache(compile_regex)
        self._set = re2.Set.FullMatchSet(_options(limits.PATTERN_SET_BYTES))
        for _, rule in rules:
            self._set.Add(_regex(rule))
        try:
            self._set.Compile()
        except re2.error:
            raise ValueError(f"the {len(rules):,} patterns that start like this one are too large") from None

    def matching(self, name: str) -> list[tuple[int, Rule]]:
        return [self._rules[index] for index in self._set.Match(name) or ()]

    def captures(self, rule: Rule, name: str) -> list[str]:
        if rule.match is Match.REGEX:
            return [name, *self._compiled(_regex(rule)).fullmatch(name).groups("")]
        return [name, name[len(rule.pattern) :]]


def _regex(rule: Rule) -> str:
    regex = rule.pattern if rule.match is Match.REGEX else re2.escape(rule.pattern)
    flags = "(?i)" if rule.ignore_case else ""
    return f"{flags}{regex}.*" if rule.match is Match.PREFIX else flags + regex


def _options(memory: int) -> Any:
    options = re2.Options()
    options.max_mem, options.dot_nl, options.log_errors = memory, True, False
    return options
