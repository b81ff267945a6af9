"""The conditions of a rule, such as `accept ~ text/turtle or agent !~ ^Mozilla/`.

A rule has *clauses*, which must all hold. A clause is conditions of which one must.
"""

import re
from typing import NamedTuple

from lrn_core.rules.request import Subject

_START = rf"({'|'.join(Subject)}) +(!?)~(?: +|$)"
_OR = re.compile(rf" +or +(?=(?:{'|'.join(Subject)}) +!?~)")


class Condition(NamedTuple):
    subject: Subject
    pattern: str  # which is looked for anywhere in the subject
    is_negated: bool = False

    def __str__(self) -> str:
        pattern = re.sub(r"\\? |(\\.)", lambda found: found[1] or r"\x20", self.pattern)
        return f"{self.subject} {'!~' if self.is_negated else '~'} {pattern}"

    def negated(self) -> "Condition":
        return self._replace(is_negated=not self.is_negated)


Clause = tuple[Condition, ...]
Clauses = tuple[Clause, ...]


def parse_clause(text: str) -> Clause:
    """Reads a clause, or raises ValueError."""
    conditions = []
    for part in _OR.split(text.strip()):
        found = re.fullmatch(f"{_START}(.*)", part, re.DOTALL)
        if found is None:
            example = "Write one such as `accept ~ text/turtle`, or with !~ for the opposite"
            raise ValueError(f"{part!r} is no condition on {', '.join(Subject)}. {example}")
        conditions.append(Condition(Subject(found[1]), found[3], bool(found[2])))
    return tuple(conditions)


def spell_clause(clause: Clause) -> str:
    return " or ".join(map(str, clause))


def implies(clauses: Clauses, others: Clauses) -> bool:
    """Says whether the `others` plainly hold whenever these do."""
    return all(any(set(clause) <= set(other) for clause in clauses) for other in others)
