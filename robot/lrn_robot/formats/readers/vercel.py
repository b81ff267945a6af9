"""Reading the `redirects` of a `vercel.json`."""

import json
import re
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lrn_core.errors import LrnError
from lrn_core.html.parsing import decode_text
from lrn_core.rules.checks import check_status, checked_rule
from lrn_core.rules.conditions import Clause, Condition
from lrn_core.rules.patterns import end_of_group, escaped, tokens_of
from lrn_core.rules.request import HEADERS, Subject
from lrn_core.rules.rule import ANY_TYPE, Match, Origin, Rule
from lrn_robot.formats.readers.result import ImportResult, first_match
from lrn_robot.formats.spreadsheets import read_source

#: JSON has no comments, and Vercel no unknown keys. So what we export has a condition that always holds.
OUR_HEADER = "x-weblinker-"

_SUBJECTS = {header.lower(): subject for subject, header in HEADERS.items()}
_MOST_CAPTURES = 9


def read_vercel(path: Path) -> ImportResult:
    file = path / "vercel.json" if path.is_dir() else path
    text = decode_text(read_source(file), None)
    try:
        settings = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = f"this is not valid JSON: {getattr(error, 'msg', 'it nests too deep')}"
        raise LrnError(cause, file=file, line=getattr(error, "lineno", None)) from None
    entries = settings.get("redirects") if isinstance(settings, dict) else None
    if not entries or not isinstance(entries, list):
        raise LrnError("there is no list of `redirects` in this file", file=file)
    result = ImportResult()
    for entry, line in zip(entries, _lines_of_entries(text), strict=False):
        try:
            _read_entry(entry, Origin(file.name, line), result)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            reason = (
                str(error)
                if isinstance(error, ValueError)
                else "it needs a `source` and a `destination`, as text"
            )
            result.reject(
                Origin(file.name, line),
                reason,
                str(entry.get("source", "")) if isinstance(entry, dict) else "",
            )
    for key in sorted({"rewrites", "routes"} & settings.keys()):
        result.reject(Origin(file.name, 0), f"its `{key}` are not read")
    return result


def _lines_of_entries(text: str) -> Iterator[int]:
    """Yields the line on which each entry of `redirects` starts, and from then on the last."""
    found = re.search(r'"redirects"\s*:\s*\[', text)
    position, line, counted = found.end() if found else len(text), 1, 0
    while True:
        position += len(gap[0]) if (gap := re.compile(r"[\s,]*").match(text, position)) else 0
        line, counted = line + text.count("\n", counted, position), position
        yield line
        if position < len(text) and text[position] != "]":
            _, position = json.JSONDecoder().raw_decode(text, position)


def _read_entry(entry: dict[str, Any], origin: Origin, result: ImportResult) -> None:
    source, target = entry["source"], entry["destination"]
    if any(one.get("key", "").startswith(OUR_HEADER) for one in entry.get("missing", [])):
        return None
    if not source.startswith("/"):
        raise ValueError("its source does not start with /")
    usual = HTTPStatus.PERMANENT_REDIRECT if entry.get("permanent", True) else HTTPStatus.TEMPORARY_REDIRECT
    status = int(check_status(entry.get("statusCode", usual.value)))
    when = tuple(_clause(one, key == "missing") for key in ("has", "missing") for one in entry.get(key, []))
    regex, references = _as_regex(source)
    if not references and not when:
        if earlier := first_match(result.rules, unquote(source[1:])):
            if not earlier.when:
                raise ValueError(f"it never applied, since line {earlier.origin.line} comes first")
        else:
            return result.add_move(re.sub(r"\\(.)", r"\1", source), target, status, origin)
    named = {name: f"${{{name}}}" for (one,) in when for name in re.findall(r"\(\?<(\w+)>", one.pattern)}
    filled = _filled(target, named | references)
    rule = Rule(Match.REGEX, regex, status, False, {ANY_TYPE: filled}, origin, when)
    return result.rules.append(checked_rule(rule))


def _clause(test: dict[str, Any], is_negated: bool) -> Clause:
    kind, key, value = test.get("type"), test.get("key", ""), test.get("value")
    if value is not None and not isinstance(value, str):
        raise ValueError("a rule's condition is a pattern, and cannot be an object")
    if kind == "query":
        ending = (
            f"=(?:{value.replace('.', '[^&]') if re.search(r'[.][*+]', value) else value})"
            if value
            else "(?:=[^&]*)?"
        )
        return (Condition(Subject.QUERY, f"(?:^|&){escaped(key)}{ending}(?:&|$)", is_negated),)
    if kind == "header" and key.lower() in _SUBJECTS:
        return (Condition(_SUBJECTS[key.lower()], f"^(?:{value})$" if value else ".", is_negated),)
    raise ValueError(f"a rule cannot depend on the {kind} {key}".strip())


def _as_regex(source: str) -> tuple[str, dict[str, str]]:
    """Converts a pattern of path-to-regexp, and returns the capture for each of its parameters."""
    regex, rest = "", source
    references: dict[str, str] = {}
    while found := re.search(r"(?<!\\)(?::(\w+)|(?=\())", rest):
        literal, rest = re.sub(r"\\(.)", r"\1", rest[: found.start()]), rest[found.end() :]
        tokens, part = tokens_of(rest), "[^/]+?"
        if rest.startswith("("):
            end = end_of_group(tokens, 0)
            part, rest = "".join(tokens[1:end]), "".join(tokens[end + 1 :])
        modifier, rest = (rest[0], rest[1:]) if rest[:1] in ("?", "*", "+") and rest else ("", rest)
        slash = "/" if literal.endswith("/") and modifier and regex + literal != "/" else ""
        group = f"((?:{part})(?:/(?:{part}))*)" if modifier in ("*", "+") and modifier else f"({part})"
        optional = f"(?:{slash}{group})?" if modifier in ("?", "*") and modifier else slash + group
        regex += escaped(unquote(literal.removesuffix(slash))) + optional
        number = str(len(references) + 1)
        references[found[1] or number] = f"${number}"
    if len(references) > _MOST_CAPTURES or "{" in re.sub(r"\(.*\)", "", source):
        raise ValueError(f"a rule has at most {_MOST_CAPTURES} parameters, and no {{groups}}")
    return (regex + escaped(unquote(re.sub(r"\\(.)", r"\1", rest))))[1:], references


def _filled(target: str, references: dict[str, str]) -> str:
    """Puts in each `:name`, which may repeat its `*` or `+`. A `$1` means the same to us."""
    target = re.sub(r"\$(?!\d)", "%24", target)
    return re.sub(r":([A-Za-z_]\w*)[*+]?", lambda found: references.get(found[1], found[0]), target)
