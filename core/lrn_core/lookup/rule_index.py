"""Finding the first rule for a name, at a cost that does not grow with the number of rules.

Each rule is filed under the text that its names must start with, so a name meets only the few groups
whose key it starts with.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from lrn_core.errors import LrnError
from lrn_core.rules.patterns import Group, literal_start
from lrn_core.rules.rule import Match, Origin, Rule, shared_start

_GROUPS_KEPT = 4096
_SLASHES = re.compile("//+")


class RuleMatch(NamedTuple):
    rule: Rule
    target: str  # empty if it is gone


def to_rows(rules: Sequence[Rule]) -> Iterator[tuple[str, int, str]]:
    keyed = sorted((literal_start(rule).casefold(), position) for position, rule in enumerate(rules))
    for key, members in groupby(keyed, key=lambda member: member[0]):
        group = [(position, rules[position]) for _, position in members]
        try:
            Group(group)  # now, rather than while a reader waits
        except ValueError as error:
            file, line = group[0][1].origin
            raise LrnError(str(error), "Start them with different text.", file=file, line=line) from None
        yield from ((key, position, json.dumps(rule)) for position, rule in group)


class RuleIndex:
    def __init__(self, query: Callable[..., list[Any]]) -> None:
        self._query = query
        self._group = lru_cache(_GROUPS_KEPT)(self._load_group)

    def __iter__(self) -> Iterator[Rule]:
        return (_rule(text) for (text,) in self._query("SELECT rule FROM rules ORDER BY position"))

    def first(self, name: str, accept: str = "") -> RuleMatch | None:
        name = _SLASHES.sub("/", name)  # as Apache and nginx do
        groups = map(self._group, self._keys(name))
        matches = ((position, rule, group) for group in groups for position, rule in group.matching(name))
        for _, rule, group in sorted(matches, key=lambda match: match[0]):
            if not rule.targets:
                return RuleMatch(rule, "")
            if target := rule.filled(rule.target_for(accept), group.captures(rule, name)):
                return RuleMatch(rule, target)
        return None

    def _keys(self, name: str) -> Iterator[str]:
        """Those that `name` starts with, by stepping back through the index."""
        start = name.casefold()
        while rows := self._query("SELECT key FROM rules WHERE key <= ? ORDER BY key DESC LIMIT 1", start):
            key = rows[0][0]
            if not start.startswith(key):
                start = shared_start(key, start)
                continue
            yield key
            if not key:
                return
            start = key[:-1]

    def _load_group(self, key: str) -> Group:
        rows = self._query("SELECT position, rule FROM rules WHERE key = ?", key)
        return Group([(position, _rule(text)) for position, text in rows])


def _rule(text: str) -> Rule:
    match, pattern, status, ignore_case, targets, origin = json.loads(text)
    return Rule(Match(match), pattern, status, ignore_case, targets, Origin(*origin))
