"""`NAME.rules`: imported rules and their tests. docs/files.md describes the columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lrn_core.errors import LrnError
from lrn_core.rows import RESTORE, Format
from lrn_core.rules.checks import checked_rule
from lrn_core.rules.rule import ANY_TYPE, Expectation, Match, Origin, Rule

FORMAT = Format("rules", 1)

_TEST = "test"
_ANY_CASE = "any-case"


class RuleBook(NamedTuple):
    rules: list[Rule]
    tests: list[Expectation]


def dump_rules(book: RuleBook) -> bytes:
    return FORMAT.dump([f"{position:07}", *row] for position, row in enumerate(_rows(book), 1))


def load_rules(data: bytes, file: Path) -> RuleBook:
    book, seen = RuleBook([], []), set()
    for (_position, *cells), number in sorted((row, number) for number, row in FORMAT.load(data, file)):
        if tuple(cells) in seen:
            continue
        seen.add(tuple(cells))
        try:
            kind, text, status, option, target, source, line = cells
            origin = Origin(source, int(line))
            if kind == _TEST:
                book.tests.append(Expectation(text, target, int(status), option, origin))
            else:
                targets = {ANY_TYPE: target} if target else {}
                rule = Rule(Match(kind), text, int(status), option == _ANY_CASE, targets, origin)
                book.rules.append(checked_rule(rule)._replace(pattern=text))
        except ValueError:
            cause = "this line is neither a rule nor a test"
            raise LrnError(cause, RESTORE, file=file, line=number) from None
    return book


def read_rules(file: Path) -> RuleBook:
    return load_rules(file.read_bytes(), file) if file.exists() else RuleBook([], [])


def _rows(book: RuleBook) -> Iterator[list[str]]:
    for rule in book.rules:
        cells = rule.match, rule.pattern, rule.status, _ANY_CASE if rule.ignore_case else ""
        yield list(map(str, (*cells, rule.targets.get(ANY_TYPE, ""), *rule.origin)))
    for test in book.tests:
        yield list(map(str, (_TEST, test.name, test.status, test.accept, test.target, *test.origin)))
