"""`NAME.rules`: imported rules and their tests. docs/files.md describes the columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lrn_core.errors import LrnError
from lrn_core.rows import Format
from lrn_core.rules.checks import checked_rule
from lrn_core.rules.conditions import parse_clause, spell_clause
from lrn_core.rules.rule import ANY_TYPE, STATUSES, Expectation, Match, Origin, Query, Rule

FORMAT = Format("rules", 2)
_FIRST_FORMAT = FORMAT._replace(version=1)  # a colleague's older WebLinker can still read that

_TEST = "test"
_ANY_CASE = "any-case"
_QUERIES = {"add-query": Query.ADD, "drop-query": Query.DROP}


class RuleBook(NamedTuple):
    rules: list[Rule]
    tests: list[Expectation]


def dump_rules(book: RuleBook) -> bytes:
    needed = FORMAT if any(map(_needs_newer_format, book.rules)) else _FIRST_FORMAT
    return needed.dump([f"{position:07}", *row] for position, row in enumerate(_rows(book), 1))


def _needs_newer_format(rule: Rule) -> bool:
    has_whole_name = any(0 in rule.pieces(target) for target in rule.targets.values())
    return bool(rule.when) or rule.query is not Query.PASS or rule.status not in STATUSES or has_whole_name


def load_rules(data: bytes, file: Path) -> RuleBook:
    book, seen = RuleBook([], []), set()
    for (_position, *cells), number in sorted((row, number) for number, row in FORMAT.load(data, file)):
        if tuple(cells) in seen:
            continue
        seen.add(tuple(cells))
        try:
            kind, text, status, option, target, source, line, *when = cells
            origin = Origin(source, int(line))
            if kind == _TEST:
                book.tests.append(Expectation(text, target, int(status), option, origin))
            else:
                targets = {ANY_TYPE: target} if target else {}
                clauses, (ignores_case, query) = (
                    tuple(map(parse_clause, filter(None, when))),
                    _options(option),
                )
                rule = Rule(Match(kind), text, int(status), ignores_case, targets, origin, clauses, query)
                book.rules.append(checked_rule(rule)._replace(pattern=text))
        except ValueError as error:
            cause = f"this line is neither a rule nor a test: {error}"
            raise LrnError(
                cause, "Correct it, or restore the file from version control.", file=file, line=number
            ) from None
    return book


def _options(cell: str) -> tuple[bool, Query]:
    words = cell.split()
    if unknown := set(words) - {_ANY_CASE, *_QUERIES}:
        raise ValueError(f"{min(unknown)} is none of {', '.join([_ANY_CASE, *_QUERIES])}")
    return _ANY_CASE in words, next((_QUERIES[word] for word in words if word in _QUERIES), Query.PASS)


def read_rules(file: Path) -> RuleBook:
    return load_rules(file.read_bytes(), file) if file.exists() else RuleBook([], [])


def _rows(book: RuleBook) -> Iterator[list[str]]:
    for rule in book.rules:
        options = [word for word, query in _QUERIES.items() if query is rule.query]
        cells = (
            rule.match,
            rule.pattern,
            rule.status,
            " ".join([_ANY_CASE, *options] if rule.ignore_case else options),
        )
        yield list(
            map(str, (*cells, rule.targets.get(ANY_TYPE, ""), *rule.origin, *map(spell_clause, rule.when)))
        )
    for test in book.tests:
        yield list(map(str, (_TEST, test.name, test.status, test.accept, test.target, *test.origin)))
