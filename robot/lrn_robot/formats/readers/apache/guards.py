"""Combining and negating clauses. No clauses always hold, and an empty clause never does."""

from itertools import product
from math import prod

from lrn_core.rules.conditions import Clauses, Condition
from lrn_core.rules.patterns import compile_regex
from lrn_core.rules.request import Subject

ALWAYS: Clauses = ()
NEVER: Clauses = ((),)

_MOST_CLAUSES = 100
_ANY_TEXT = ("", "^", "$", ".*", "^.*", ".*$", "^.*$")
_ANY_PATH = (".", ".+", "^.+", "^.+$", "^/", "^/.*", "^/.*$")


def guard(subject: Subject, pattern: str, ignores_case: bool = False) -> Clauses:
    """Returns the clauses which say that a pattern is found. Raises ValueError if RE2 cannot have it."""
    if pattern in _ANY_TEXT or (subject is Subject.PATH and pattern in _ANY_PATH):
        return ALWAYS
    compile_regex(pattern)
    return ((Condition(subject, f"(?i){pattern}" if ignores_case else pattern),),)


def all_of(*guards: Clauses) -> Clauses:
    clauses = list(dict.fromkeys(clause for one in guards for clause in one))
    facts = {clause[0] for clause in clauses if len(clause) == 1}
    if () in clauses or any(all(one.negated() in facts for one in clause) for clause in clauses):
        return NEVER
    return tuple(clause for clause in clauses if len(clause) == 1 or facts.isdisjoint(clause))


def any_of(*guards: Clauses) -> Clauses:
    if prod(map(len, guards)) > _MOST_CLAUSES:
        raise ValueError("its conditions are too tangled")
    clauses = (tuple(dict.fromkeys(one for part in parts for one in part)) for parts in product(*guards))
    return all_of(tuple(clause for clause in clauses if not any(one.negated() in clause for one in clause)))


def unless(clauses: Clauses) -> Clauses:
    return any_of(*(tuple((one.negated(),) for one in clause) for clause in clauses))
