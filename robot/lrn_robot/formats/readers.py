"""Reading the redirects of other servers and tools: Netlify's, the OBO Foundry's, and spreadsheets."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from lrn_core import limits
from lrn_core.addresses.paths import is_url
from lrn_core.errors import LrnError
from lrn_core.html.parsing import decode_text
from lrn_core.rules.checks import check_status, checked_rule
from lrn_core.rules.patterns import compile_regex
from lrn_core.rules.rule import ANY_TYPE, GONE, STATUSES, Expectation, Match, Origin, Rule
from lrn_core.settings.document import Document
from lrn_robot.support.findings import Finding, Severity

#: What stands for Netlify's wildcards in a pattern; the export reads them back.
BELOW, ANYTHING, ONE_PART, ANY_ENDING = "(?:/(.*))?", "(.*)", "([^/]+)", "/?"
BY_NAME = "name=:name"  # in our own `_redirects`, for `?name=`, which the resolver answers by itself

_WILDCARD = re.compile(r"(/\*$|\*|(?<![^/]):\w+)")
_MOST_CAPTURES = 9

_SEPARATORS = "\t,;|"
_SAMPLE_ROWS = 200
_HEADINGS = {
    "status": {"status", "code", "type"},
    "old": {"old", "from", "source", "src", "origin", "original", "alt", "von"},
    "new": {"new", "to", "target", "destination", "dest", "redirect", "location", "neu", "nach"},
}
_USUAL_WORDS = {"url", "uri", "path", "address", "link", "page", "http", "id"}.union(*_HEADINGS.values())
_STATUS_WORDS = {"permanent": 301, "temporary": 302, "found": 302, "see other": 303, "gone": GONE}
_ADDRESS = re.compile(r"/\S|https?://|[^\s.]+\.\w{2,5}$|(?=\S+/)\S++$", re.IGNORECASE)

_Row = tuple[int, list[str]]

_OBO = "/obo"
_IRI = f"http://purl.obolibrary.org{_OBO}/"
_OBO_STATUSES = {"permanent": 301, "temporary": 302, "see other": 303}
_OBO_KEYS = {
    "idspace",
    "base_url",
    "base_redirect",
    "products",
    "term_browser",
    "example_terms",
    "entries",
    "tests",
}
_ENTRY_KEYS = {*Match, "replacement", "status", "tests"}
_BROWSERS = {
    "ontobee": f"http://www.ontobee.org/browser/rdf.php?o={{idspace}}&iri={_IRI}",
    "ols": f"https://www.ebi.ac.uk/ols4/ontologies/{{lower}}/entities/{quote(quote(_IRI, safe=''))}",
}


class OldAddress(NamedTuple):
    """An old address, and where it redirects to."""

    path: str  # unescaped, less its leading slash
    target: str  # as written; empty if it is gone
    status: int
    origin: Origin


@dataclass
class ImportResult:
    """What was read from a file in another format."""

    moves: list[OldAddress] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    tests: list[Expectation] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    host: str = ""  # of the old addresses, if they name one

    def add_rule(
        self, match: Match, pattern: str, target: str, status: int, origin: Origin, any_case: bool = False
    ) -> None:
        rule = Rule(match, pattern, status, any_case, {ANY_TYPE: target} if target else {}, origin)
        try:
            self.rules.append(checked_rule(rule))
        except ValueError as error:
            self.reject(origin, str(error), pattern)

    def reject(self, origin: Origin, reason: str, what: str = "") -> None:
        self.findings.append(Finding(*origin, what, f"not carried over: {reason}", Severity.ERROR))

    def warn(self, origin: Origin, problem: str, what: str = "") -> None:
        self.findings.append(Finding(*origin, what, problem, Severity.WARNING))


def bare_host(address: str) -> str:
    """Returns a URL's host in lower case and without `www.`, or "" if it is no URL."""
    return "".join(address.split("/")[2:3]).lower().removeprefix("www.") if is_url(address) else ""


def read_source(file: Path) -> bytes:
    if file.is_dir():
        raise LrnError("this is a folder", "Name the file in it.", file=file)
    with file.open("rb") as stream:
        data = stream.read(limits.IMPORT_BYTES + 1)
    if len(data) > limits.IMPORT_BYTES:
        cause = f"an import is limited to {limits.IMPORT_BYTES // limits.MEGABYTE} MB"
        raise LrnError(cause, "Split the file.", file=file)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise LrnError("this is a workbook or an archive, not text", "Save it as CSV.", file=file)
    return data


def read_netlify(path: Path) -> ImportResult:
    """Reads Netlify's `_redirects`, whose lines are `from [query] to [status][!] [conditions]`."""
    file = path / "_redirects" if path.is_dir() else path
    # All are called `_redirects`, so the folder tells them apart.
    name = f"{file.absolute().parent.name}/{file.name}" if file.name == "_redirects" else file.name
    result = ImportResult()
    for number, line in enumerate(io.StringIO(decode_text(read_source(file), None), newline=None), 1):
        if words := re.split(r"(?:^|\s)#", line)[0].split():
            origin = Origin(name, number)
            try:
                _read_netlify_line(words, origin, result)
            except ValueError as error:
                result.reject(origin, str(error), " ".join(words))
    return result


def _read_netlify_line(words: list[str], origin: Origin, result: ImportResult) -> None:
    if BY_NAME in words:
        return
    source, target, status = _netlify_fields(words)
    if _WILDCARD.search(source):
        result.add_rule(Match.REGEX, *_as_regex(source, target), status, origin)
    elif earlier := _first_match(result.rules, unquote(source[1:])):
        raise ValueError(f"it never applied, since line {earlier.origin.line} comes first")
    else:
        result.moves.append(OldAddress(unquote(source[1:]), target, status, origin))
    if words[-1].endswith("!"):
        result.warn(origin, "the ! has no effect: an address that exists serves what is there", source)


def _first_match(rules: list[Rule], path: str) -> Rule | None:
    likely = (rule for rule in rules if path.startswith(_start_of(rule.pattern)))
    return next((rule for rule in likely if compile_regex(rule.pattern).fullmatch(path)), None)


@cache
def _start_of(regex: str) -> str:
    return re.split(r"[(\\]", regex)[0]


def _netlify_fields(words: list[str]) -> tuple[str, str, int]:
    source, *rest = words
    if is_url(source):
        raise ValueError("it redirects a whole domain, which is for the web server to do")
    if not source.startswith("/") or not rest:
        raise ValueError("a line has a path that starts with /, and a target")
    if re.match(r"\w+=", rest[0]) or "?" in source:
        raise ValueError("a name cannot depend on a query")
    target, *rest = ["", *rest] if rest[0] == str(GONE) else rest
    status = int(rest.pop(0).rstrip("!")) if rest and re.fullmatch(r"\d{3}!?", rest[0]) else 301
    if rest:
        raise ValueError(f"a name cannot depend on {rest[0]}")
    if status in (200, 404):
        raise ValueError(f"a {status} serves a page in place of another, and is no redirect")
    return source, "" if status == GONE else target, check_status(status)


def _as_regex(source: str, target: str) -> tuple[str, str]:
    pieces = _WILDCARD.split(source[1:].rstrip("/"))
    wildcards = pieces[1::2]
    if len(wildcards) > _MOST_CAPTURES:
        raise ValueError(f"a rule has at most {_MOST_CAPTURES} placeholders")
    numbers = {":splat" if "*" in wildcard else wildcard: at for at, wildcard in enumerate(wildcards, 1)}
    regex = "".join(
        {"/*": BELOW, "*": ANYTHING}.get(piece, ONE_PART) if at % 2 else re.escape(unquote(piece))
        for at, piece in enumerate(pieces)
    )
    target = target.replace("$", "%24")
    filled = re.sub(r":\w+", lambda name: f"${numbers[name[0]]}" if name[0] in numbers else name[0], target)
    return regex if source.endswith("*") else regex + ANY_ENDING, filled


class _Columns(NamedTuple):
    old: int
    new: int
    status: int | None


def read_table(file: Path, separator: str) -> ImportResult:
    """Reads rows of old address, new address and perhaps status. `separator` yields to a better fit."""
    text = decode_text(read_source(file), None)
    try:
        rows = list(
            _rows(text, max(separator + _SEPARATORS, key=lambda other: _separator_score(text, other)))
        )
    except csv.Error as error:
        fix = "Look for a quote that is not closed."
        raise LrnError(f"this is not a table: {error}", fix, file=file) from None
    result = ImportResult()
    first, columns = _table_layout(rows)
    for number, cells in rows[:first]:
        if not _words(" ".join(cells)) <= _USUAL_WORDS:
            result.warn(Origin(file.name, number), "taken for a title or headings", " ".join(cells).strip())
    hosts = Counter(bare_host(_cell(cells, columns.old)) for _, cells in rows[first:])
    result.host = next((host for host, _ in hosts.most_common() if host), "")
    for number, cells in rows[first:]:
        origin = Origin(file.name, number)
        try:
            result.moves.append(_read_row(cells, columns, result.host, origin))
        except ValueError as error:
            result.reject(origin, str(error), _cell(cells, columns.old))
    if all(len(cells) < 2 for _, cells in rows[first:]):
        fix = "Each row needs an old and a new address, with a tab, a comma or a semicolon between them."
        raise LrnError("there are no redirects in this file", fix, file=file)
    return result


def _rows(text: str, separator: str) -> Iterator[_Row]:
    """Yields each row that says something, with the line that it starts on."""
    lines = ("" if line.lstrip().startswith("# ") else line for line in io.StringIO(text, newline=""))
    reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    for row in reader:
        cells = [cell.strip() for cell in row]
        is_remark = "".join(cells).lower().startswith(("#", "sep=")) and not _columns_named(cells, [])
        if any(cells) and not is_remark:
            yield number, cells
        number = reader.line_num + 1


def _separator_score(text: str, separator: str) -> int:
    fitting = 0
    with suppress(csv.Error):
        for _, cells in islice(_rows(text, separator), _SAMPLE_ROWS):
            if len(cells) > 1:
                fitting += 2 if _count_addresses(cells) > 1 else 1
    return fitting


def _count_addresses(cells: Iterable[str]) -> int:
    return sum(1 for cell in cells if _ADDRESS.match(cell))


def _table_layout(rows: list[_Row]) -> tuple[int, _Columns]:
    """Returns the row where the redirects start, below any title and headings, and which column is which."""
    sample = [cells for _, cells in rows[:_SAMPLE_ROWS]]
    first = next((at for at, cells in enumerate(sample) if _count_addresses(cells) > 1), None)
    for at, cells in enumerate(sample[:first]):
        if columns := _columns_named(cells, sample[at + 1 :]):
            return at + 1, columns
    if first is None:
        return 0, _Columns(0, 1, 2)
    old, new, *_ = (at for at, cell in enumerate(sample[first]) if _ADDRESS.match(cell))
    statuses = (at for at in range(old) if _cell(sample[first], at) in map(str, STATUSES))
    first = next(at for at, cells in enumerate(sample) if _ADDRESS.match(_cell(cells, old)))
    return first, _Columns(old, new, next(statuses, new + 1))


def _columns_named(cells: list[str], below: list[list[str]]) -> _Columns | None:
    """Finds the columns by their headings. Of "Old title" and "Old URL", the one with addresses wins."""
    found: dict[str, int] = {}
    for at in sorted(range(len(cells)), key=lambda at: -_count_addresses(_cell(row, at) for row in below)):
        role = next((role for role, headings in _HEADINGS.items() if _words(cells[at]) & headings), None)
        if role and not _ADDRESS.match(cells[at]):
            found.setdefault(role, at)
    if "old" in found and "new" in found:
        return _Columns(found["old"], found["new"], found.get("status"))
    return None


def _words(heading: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()))


def _read_row(cells: list[str], columns: _Columns, host: str, origin: Origin) -> OldAddress:
    old, new, status = (_cell(cells, column) for column in columns)
    if not old:
        raise ValueError("it has no old address")
    if "\n" in old + new:
        raise ValueError("a cell runs over several lines, as after a quote that is not closed")
    if bare_host(old) not in ("", host):
        raise ValueError(f"its host is not {host}, as the other rows' is. Import each host by itself")
    if re.search(r"\?.*=", old):
        raise ValueError("a name cannot depend on a query")
    if re.search(r"/\*|^\^|\(\.[*+]\)", old):
        raise ValueError("it is a pattern. Write it under `rules:`")
    if old.startswith("www.") or new.startswith("www."):
        raise ValueError("an address that names its host starts with http:// or https://")
    if new == str(GONE) and not status:
        new, status = "", new
    code = _status(status)
    path = old.split("/", 3)[3:] if bare_host(old) else [old.removeprefix("/")]
    return OldAddress(unquote("".join(path)), "" if code == GONE else new, code, origin)


def _status(cell: str) -> int:
    number = re.fullmatch(r"(\d{3})(?:[.,]0+|\s.*)?", cell)
    if cell and not number and cell.lower() not in _STATUS_WORDS:
        raise ValueError(f"{cell!r} is not a status, such as 301")
    return check_status(int(number[1])) if number else _STATUS_WORDS.get(cell.lower(), 301)


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def read_obo(path: Path) -> ImportResult:
    """Reads the configurations of the OBO Foundry's PURL server. A name is a path less `/obo/`."""
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.suffix.lower() in (".yml", ".yaml"))
    if not files:
        raise LrnError("there is no .yml file here", "Name the folder of the configurations.", file=path)
    result = ImportResult()
    projects = [_OboProject(file, result) for file in files]
    # The root's own entries override the projects' terms.
    for project in sorted(projects, key=lambda project: project.base != ""):
        project.read()
    return result


class _OboProject:
    def __init__(self, file: Path, result: ImportResult) -> None:
        document = Document(read_source(file), file)
        self._file, self._lines, self._result = file.name, document.lines, result
        self._values: dict[str, Any] = document.value if isinstance(document.value, dict) else {}
        base_url = str(self._values.get("base_url", "")).rstrip("/")
        if not f"{base_url}/".startswith(f"{_OBO}/"):
            fix = "This is not an OBO PURL configuration."
            raise LrnError(f"there is no `base_url` that starts with {_OBO}", fix, file=file, line=1)
        self.base = base_url.removeprefix(_OBO)

    def read(self) -> None:
        self._warn_of_unknown(self._values, _OBO_KEYS)
        for keys, product in self._mappings(self._values, "products"):
            for name, target in product.items():
                self._exact(f"/{name}", str(target), self._origin(*keys))
        if target := self._values.get("base_redirect"):
            self._exact(self.base, str(target), self._origin("base_redirect"))
        for keys, entry in self._mappings(self._values, "entries"):
            self._entry(entry, keys)
        self._terms()
        self._tests(self._values, 0)

    def _entry(self, entry: dict[str, Any], keys: tuple[str, ...]) -> None:
        origin = self._origin(*keys)
        self._warn_of_unknown(entry, _ENTRY_KEYS, *keys)
        matches = [match for match in Match if match in entry]
        status = _OBO_STATUSES.get(str(entry.get("status", "temporary")).lower())
        target = str(entry.get("replacement", ""))
        if len(matches) != 1 or not target:
            problem = "an entry has a `replacement`, and one of `exact`, `prefix` and `regex`"
            return self._result.reject(origin, problem)
        if status is None:
            return self._result.reject(origin, f"its status is none of {', '.join(_OBO_STATUSES)}")
        match, pattern = matches[0], str(entry[matches[0]])
        if match is Match.EXACT:
            self._exact(self.base + pattern, target, origin, status)
        elif match is Match.PREFIX:
            self._result.add_rule(match, self.base + pattern, target, status, origin, any_case=True)
        elif start := re.match(rf"(\(\?i\))?\^?{_OBO}(?=/)", pattern):
            regex = pattern[start.end() :] + ("" if pattern.endswith("$") else ".*")  # Apache anchors none
            self._result.add_rule(match, regex, target, status, origin, any_case=bool(start[1]))
        else:
            return self._result.reject(origin, f"it does not start with ^{_OBO}/", pattern)
        return self._tests(entry, status, *keys)

    def _exact(
        self, path: str, target: str, origin: Origin, status: int = _OBO_STATUSES["temporary"]
    ) -> None:
        self._result.add_rule(Match.EXACT, path, target, status, origin, any_case=True)
        self._result.tests.append(Expectation(path.removeprefix("/"), target, status, "", origin))

    def _terms(self) -> None:
        browser = str(self._values.get("term_browser", "custom")).lower()
        idspace, origin = str(self._values.get("idspace")), self._origin("term_browser")
        if browser in _BROWSERS and "idspace" in self._values:
            start = _BROWSERS[browser].format(idspace=idspace, lower=idspace.lower())
            regex = rf"{re.escape(idspace)}_(\d+)"
            self._result.add_rule(
                Match.REGEX, regex, f"{start}{idspace}_$1", _OBO_STATUSES["see other"], origin
            )
            terms = self._values.get("example_terms")
            for index, term in enumerate(terms if isinstance(terms, list) else []):
                # Where it leads is not said, since the root's entries may override the browser.
                origin = self._origin("example_terms", str(index))
                self._result.tests.append(Expectation(str(term), "", _OBO_STATUSES["see other"], "", origin))
        elif browser != "custom":
            problem = f"a term browser is {', '.join(_BROWSERS)} or custom, and needs an `idspace`"
            self._result.reject(origin, problem)

    def _tests(self, values: dict[str, Any], status: int, *within: str) -> None:
        for keys, test in self._mappings(values, "tests", *within):
            if {"from", "to"} <= test.keys():
                name = f"{self.base}{test['from']}".removeprefix("/")
                self._result.tests.append(Expectation(name, str(test["to"]), status, "", self._origin(*keys)))
            else:
                self._result.reject(self._origin(*keys), "a test has `from` and `to`")

    def _mappings(
        self, values: dict[str, Any], key: str, *within: str
    ) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
        items = values.get(key, [])
        for index, item in enumerate(items if isinstance(items, list) else [items]):
            keys = (*within, key, str(index))
            if isinstance(item, dict):
                yield keys, item
            else:
                self._result.reject(self._origin(*keys), f"an item of `{key}` is lines of `key: value`")

    def _warn_of_unknown(self, values: dict[str, Any], known: set[str], *within: str) -> None:
        for key in sorted(values.keys() - known):
            self._result.warn(self._origin(*within, key), f"`{key}` means nothing to OBO's server, or here")

    def _origin(self, *keys: str) -> Origin:
        return Origin(self._file, self._lines.get(keys) or self._lines.get(keys[:-1], 1))
