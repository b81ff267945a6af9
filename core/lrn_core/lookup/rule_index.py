"""Finding the first rule for a name, at a cost that does not grow with the number of rules.

Each rule is filed under the text that its names must start with, so a name meets only the few groups
whose key it starts with.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import quote, unquote_plus

from lrn_core.errors import LrnError
from lrn_core.rules.conditions import Clauses, Condition
from lrn_core.rules.patterns import Group, literal_start, search
from lrn_core.rules.request import ANYONE, HEADERS, Request, Subject
from lrn_core.rules.rule import Match, Named, Origin, Piece, Query, Rule, shared_start

_GROUPS_KEPT = 4096


class RuleMatch(NamedTuple):
    rule: Rule
    target: str  # empty if the rule refuses
    vary: str  # the headers that had a say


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

    def matching(self, name: str) -> list[tuple[int, Rule, Group]]:
        """Returns the rules whose patterns match a name, in order, each with its position."""
        groups = map(self._group, self._keys(name))
        matches = ((position, rule, group) for group in groups for position, rule in group.matching(name))
        return sorted(matches, key=lambda match: match[0])

    def first(self, name: str, request: Request = ANYONE) -> RuleMatch | None:
        name, written = request.spelling_of(name)
        subjects: set[Subject] = set()
        for _, rule, group in self.matching(name):
            captures = _captures_if_met(rule.when, name, request, subjects) if rule.when else {}
            if captures is None:
                continue
            target = rule.target_for(request.accept) if rule.targets else ""
            if rule.match is Match.PREFIX or "$" in target:
                captures |= enumerate("".join(written[start:end]) for start, end in group.spans(rule, name))
            if (filled := rule.filled(target, captures) if target else "") is not None:
                subjects.update([Subject.ACCEPT] if rule.varies else [])
                return RuleMatch(rule, filled, ", ".join(HEADERS[one] for one in HEADERS if one in subjects))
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


def holds(clauses: Clauses, name: str, request: Request) -> bool:
    return _captures_if_met(clauses, name, request, set()) is not None


def _captures_if_met(
    clauses: Clauses, name: str, request: Request, subjects: set[Subject]
) -> dict[Piece, str] | None:
    """Returns the named groups if all clauses hold, and adds what was looked at to `subjects`."""
    captures: dict[Piece, str] = {}
    for clause in clauses:
        for subject, pattern, is_negated in clause:
            subjects.add(subject)
            groups = search(pattern, f"/{name}" if subject is Subject.PATH else getattr(request, subject))
            if (groups is None) == is_negated:
                break
        else:
            return None
        for key, value in groups.items() if groups else ():
            captures[Named(key)] = quote(unquote_plus(value) if subject is Subject.QUERY else value)
    return captures


def _rule(text: str) -> Rule:
    match, pattern, status, ignore_case, targets, origin, when, query = json.loads(text)
    clauses = tuple(tuple(Condition(Subject(subject), *rest) for subject, *rest in clause) for clause in when)
    return Rule(Match(match), pattern, status, ignore_case, targets, Origin(*origin), clauses, Query(query))
