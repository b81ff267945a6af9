"""Reading Netlify's `_redirects`."""

import io
import re
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from lrn_core.addresses.paths import is_url
from lrn_core.html.parsing import decode_text
from lrn_core.rules.checks import check_status
from lrn_core.rules.rule import GONE, Match, Origin
from lrn_robot.formats.readers.result import ImportResult, first_match
from lrn_robot.formats.spreadsheets import read_source

#: What stands for Netlify's wildcards in a pattern; the export reads them back.
BELOW, ANYTHING, ONE_PART, ANY_ENDING = "(?:/(.*))?", "(.*)", "([^/]+)", "/?"
BY_NAME = "name=:name"  # in our own `_redirects`, for `?name=`, which the resolver answers by itself

_WILDCARD = re.compile(r"(/\*$|\*|(?<![^/]):[^/]+)")  # a placeholder's name runs to the next slash
_MOST_CAPTURES = 9


def read_netlify(path: Path) -> ImportResult:
    """Reads Netlify's `_redirects`, whose lines are `from [query] to [status][!] [conditions]`."""
    file = path / "_redirects" if path.is_dir() else path
    # All are called `_redirects`, so the folder tells them apart.
    name = f"{file.absolute().parent.name}/{file.name}" if file.name == "_redirects" else file.name
    result, forced = ImportResult(), 0
    for number, line in enumerate(io.StringIO(decode_text(read_source(file), None), newline=None), 1):
        if words := re.split(r"(?:^|\s)#", line)[0].split():
            origin, forced = Origin(name, number), forced + words[-1].endswith("!")
            try:
                _read_netlify_line(words, origin, result)
            except ValueError as error:
                result.reject(origin, str(error), " ".join(words))
    if forced:
        result.notes.append(
            f"The ! on {forced:,} of the lines has no effect: an address that exists serves what is there."
        )
    return result


def _read_netlify_line(words: list[str], origin: Origin, result: ImportResult) -> None:
    if BY_NAME in words:
        return
    source, query, target, status = _netlify_fields(words)
    if _WILDCARD.search(source) and query:
        raise ValueError("a pattern from this file cannot depend on a query")
    if _WILDCARD.search(source):
        result.add_rule(Match.REGEX, *_as_regex(source, target), status, origin)
    elif earlier := first_match(result.rules, unquote(source[1:])):
        raise ValueError(f"it never applied, since line {earlier.origin.line} comes first")
    else:
        result.add_move(source + query, target, status, origin)


def _netlify_fields(words: list[str]) -> tuple[str, str, str, int]:
    source, *rest = words
    if is_url(source):
        raise ValueError("it redirects a whole domain, which is for the web server to do")
    if not source.startswith("/") or not rest:
        raise ValueError("a line has a path that starts with /, and a target")
    parameters = list(takewhile(re.compile(r"[\w%.-]+=").match, rest[:-1]))
    if "?" in source or any("=:" in parameter for parameter in parameters):
        raise ValueError(
            "a name cannot depend on a query, unless each parameter has one value, as in `/ p=12`"
        )
    query, rest = parameters and f"?{'&'.join(parameters)}", rest[len(parameters) :]
    target, *rest = ["", *rest] if rest[0] == str(GONE) else rest
    status = int(rest.pop(0).rstrip("!")) if rest and re.fullmatch(r"\d{3}!?", rest[0]) else 301
    if rest:
        raise ValueError(f"a name cannot depend on {rest[0]}")
    if status in (200, 404):
        raise ValueError(f"a {status} serves a page in place of another, and is no redirect")
    return source, query or "", "" if status == GONE else target, check_status(status)


def _as_regex(source: str, target: str) -> tuple[str, str]:
    pieces = _WILDCARD.split(source[1:].rstrip("/"))
    wildcards = pieces[1::2]
    if len(wildcards) > _MOST_CAPTURES:
        raise ValueError(f"a rule has at most {_MOST_CAPTURES} placeholders")
    regex = "".join(
        {"/*": BELOW, "*": ANYTHING}.get(piece, ONE_PART) if at % 2 else re.escape(unquote(piece))
        for at, piece in enumerate(pieces)
    )
    # Netlify replaces one name after the other, wherever it stands: `:id_old` is `:id`, and then `_old`.
    filled = target.replace("$", "%24")
    for number, wildcard in enumerate(wildcards, 1):
        filled = filled.replace(":splat" if "*" in wildcard else wildcard, f"${number}")
    return regex if source.endswith("*") else regex + ANY_ENDING, filled
