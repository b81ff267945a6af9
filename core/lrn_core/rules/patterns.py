"""Rules as RE2 patterns, whose time is linear in the name whatever the pattern."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import re2

from lrn_core import limits
from lrn_core.rules.rule import Match, Rule, shared_start

_LONGEST_START = 256
_SEARCHES_KEPT = 4096
_TOKEN = re.compile(
    r"\\[pPx]\{[^}]*\}|\\x[0-9A-Fa-f]{2}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]"
    r"|\(\?(?:P?<\w+>|<?[=!]|>|[a-zA-Z-]*[:)])|(?:[?*+]|\{\d+(?:,\d*)?\})[?+]?|.",
    re.DOTALL,
)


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

    def spans(self, rule: Rule, name: str) -> list[tuple[int, int]]:
        """Returns where in a name each of a rule's captures is. The first is the whole name."""
        if rule.match is not Match.REGEX:
            return [(0, len(name)), (len(rule.pattern), len(name))]
        regex = self._compiled(_regex(rule))
        return list(map(regex.fullmatch(name).span, range(regex.groups + 1)))


@lru_cache(_SEARCHES_KEPT)
def search(regex: str, text: str) -> Mapping[str, str] | None:
    """Returns the named groups if a pattern is found in a text. Clients send few different headers."""
    found = _compiled(regex).search(text)
    return found.groupdict("") if found else None


def escaped(text: str) -> str:
    """Returns a pattern for a text. Unlike `re.escape`, it leaves a hyphen readable."""
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


def tokens_of(regex: str) -> list[str]:
    """Splits a pattern into escapes, classes, openings of groups, quantifiers and single characters."""
    return _TOKEN.findall(regex)


def branches_of(tokens: Sequence[str]) -> list[list[str]]:
    """Splits tokens at each `|` that is in no group."""
    branches: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += opens_group(token) - (token == ")")
        if token == "|" and not depth:
            branches.append([])
        else:
            branches[-1].append(token)
    return branches


def end_of_group(tokens: Sequence[str], start: int) -> int:
    """Returns the position of the `)` for the group that opens at `start`."""
    depth = 0
    for at in range(start, len(tokens)):
        depth += opens_group(tokens[at]) - (tokens[at] == ")")
        if not depth:
            return at
    raise ValueError("a ( is not closed")


def opens_group(token: str) -> bool:
    return token.startswith("(") and not token.endswith(")")


def is_capture(token: str) -> bool:
    return token == "(" or re.fullmatch(r"\(\?P?<\w+>", token) is not None


_compiled = lru_cache(_SEARCHES_KEPT)(compile_regex)


def _regex(rule: Rule) -> str:
    regex = rule.pattern if rule.match is Match.REGEX else re2.escape(rule.pattern)
    flags = "(?i)" if rule.ignore_case else ""
    return f"{flags}{regex}.*" if rule.match is Match.PREFIX else flags + regex


def _options(memory: int) -> Any:
    options = re2.Options()
    options.max_mem, options.dot_nl, options.log_errors = memory, True, False
    return options
