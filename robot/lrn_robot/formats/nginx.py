"""`lrn export nginx`: maps from a request to `STATUS LOCATION`, and a location block that sends that."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from lrn_core import environment
from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import is_elsewhere, is_url, quote_name, quote_target
from lrn_core.lookup.resolving import Answer, Outcome, look_up
from lrn_core.lookup.table import Table
from lrn_core.rules.rule import ANY_TYPE, GONE, STATUSES, Match, Rule
from lrn_robot.formats.redirects import Listed, Written, listed_answers
from lrn_robot.support.findings import Finding, Severity, warning

LOCATION_SUFFIX = ".location"

_LONGEST_WORD = 4000  # nginx reads no longer one
_START_ANCHOR = re.compile(r"(\\.|\[\^)|\^")  # but not an escaped one, nor one that negates
_PATH_TRAVERSAL = r"~*^[^?]*(\\|(/|%2f)(\.|%2e){1,2}(/|%2f|[?]|$))"  # browsers read a backslash as a slash
_FIRST_WORDS = (b"# The redirects of ", b"# What no name or rule answers ")


def nginx_files(table: Table, output: Path, at_root: bool) -> Written:
    export = _Export(table, at_root)
    names, rules = export.name_lines(), list(export.rule_lines())
    variable, longest = export.variable, max((len(key.encode()) for key in names), default=0)
    name_lines = "".join(f"    {key} {value};\n" for key, value in names.items())
    maps = f"""\
# The redirects of {table.name}. Include this in `http`, and {output.name}{LOCATION_SUFFIX} in `server`.
# nginx takes these two settings once, and before any map; if yours has them, raise those instead.
map_hash_bucket_size {max(256, 1 << (4 * longest).bit_length())};
map_hash_max_size {max(2048, 4 * len(names))};

map $uri {variable}_name {{
{name_lines}}}

# Rules see the path as it was sent, so that what they capture stays escaped.
map $request_uri {variable}_path {{
    {_quoted(_PATH_TRAVERSAL)} "";
    "~^([^?]*?)//+([^?]*)" $1/$2;
    "~^([^?]*)" $1;
}}

map "{variable}_path\\n$http_accept" {variable}_rule {{
{"".join(rules)}}}
"""
    files = {"": maps.encode(), LOCATION_SUFFIX: export.location().encode()}
    findings, rule_count = export.findings, table.about.rules
    return Written(files, len(names), rule_count, findings, lambda data: data.startswith(_FIRST_WORDS))


class _Export:
    def __init__(self, table: Table, at_root: bool) -> None:
        self._table = table
        self._at_root = at_root
        self._mount = f"{environment.prefix()}/{table.name}/"
        is_root_site = at_root and table.serving.folder
        self._pages = "/" if is_root_site else table.serving.site or quote_name(self._mount)
        self.variable = "$lrn_" + re.sub(r"[^a-z0-9]", lambda odd: f"_{ord(odd[0]):x}", table.name.lower())
        self.findings: list[Finding] = []

    def name_lines(self) -> dict[str, str]:
        home = quote_name(self._mount)
        answers = {self._mount[:-1]: f"302 {home}"} if not self._table.rules.first("") else {}
        for listed in self._answers():
            for mount in [self._mount, "/"] if self._at_root and listed.is_address else [self._mount]:
                is_served = listed.answer.outcome is Outcome.FILE and quote_name(mount) == self._pages
                answers[mount + listed.name] = "" if is_served else self._value(listed.answer)
        # nginx compares keys in any letter case. Where that would be wrong, the key must be a pattern.
        spellings = Counter(path.encode().lower() for path in answers)
        lines = {}
        for path, value in answers.items():
            if not value:
                continue
            leads_to_itself = f" {quote_name(path).lower()}$" in value.lower()
            is_alone = spellings[path.encode().lower()] == 1 and not leads_to_itself
            key = _quoted(path if is_alone else f"~^{re.escape(path)}$")
            if max(len(key.encode()), len(value)) < _LONGEST_WORD:
                lines[key] = _quoted(value)
            else:
                problem = "not carried over: it is too long for nginx"
                self.findings.append(Finding(self._table.name, None, path[:80], problem, Severity.ERROR))
        return lines

    def _answers(self) -> Iterator[Listed]:
        """Yields each name with its answer; one with no suffix also with the slash that readers add."""
        for listed in listed_answers(self._table):
            yield listed
            name = f"{listed.name}/"
            if re.fullmatch(r"(.*/)?[^./#]+/", name) and not (slashed := look_up(name, self._table)).rule:
                yield Listed(name, slashed)

    def rule_lines(self) -> Iterator[str]:
        mount = _literal(self._mount[:-1])
        start = rf"(?:{mount}(?:/|(?=\n)){'|/' if self._at_root else ''})"
        for rule in self._table.rules:
            gains_slash = any(rule.pieces(target)[0] != target for target in rule.targets.values())
            flags = "mi" if rule.ignore_case else "m"
            is_regex = rule.match is Match.REGEX
            regex = _START_ANCHOR.sub(r"\1", rule.pattern) if is_regex else _literal(rule.pattern)
            path = f"~^{start}(?{flags}:{regex})"
            if rule.match is Match.PREFIX:
                path += "/?(.*)" if gains_slash else "(.*)"
            path += r"\n"
            if is_regex and re.search(r"[^!-~]", rule.pattern):
                problem = "nginx sees a path escaped, so write a space as %20 and é as %C3%A9 for it"
                self.findings.append(warning(rule.origin.file, problem, rule.origin.line))
            if rule.varies:
                problem = "nginx knows no q-values, so the first of its types that a request names wins"
                self.findings.append(warning(rule.origin.file, problem, rule.origin.line))
                types = [media for media in rule.targets if media != ANY_TYPE]
                others = "|".join(map(re.escape, types))
                for media in types:
                    key = f"{path}(?i:(?:(?!{others}).)*{re.escape(media)})"
                    yield f"    {_quoted(key)} {_quoted(self._rule_value(rule, rule.targets[media]))};\n"
            default = self._rule_value(rule, rule.target_for("")) if rule.targets else str(GONE)
            yield f"    {_quoted(path)} {_quoted(default)};\n"

    def location(self) -> str:
        place = "/" if self._at_root else "~ " + _quoted(f"^{re.escape(self._mount[:-1])}(/|$)")
        vary = "add_header Vary Accept; " if any(rule.varies for rule in self._table.rules) else ""
        return f"""\
# What no name or rule answers is served from the server's `root`.
location {place} {{
    absolute_redirect off;
{_return_lines(f"{self.variable}_name")}
    if (-f $request_filename) {{ break; }}
    if (-f $request_filename/index.html) {{ break; }}
{_return_lines(f"{self.variable}_rule", vary)}
}}
"""

    def _value(self, answer: Answer) -> str:
        if not answer.target:
            return str(answer.status)
        location = reader_url(self._pages, answer.target).replace("$", "%24")
        status = 302 if answer.outcome is Outcome.FILE else answer.status
        return f"{status} {_with_query(location) if answer.takes_query else location}"

    def _rule_value(self, rule: Rule, target: str) -> str:
        pieces = rule.pieces(target)
        text = "".join(f"${p}" if isinstance(p, int) else quote_target(p).replace("$", "%24") for p in pieces)
        if is_url(target):
            return f"{rule.status} {_with_query(text)}"
        location = reader_url(self._pages, text if is_elsewhere(target) else f"./{text}")
        if location.startswith("/$"):  # a capture could make it //host
            location = f"/.{location}"
        return f"{rule.status} {_with_query(location)}"


def _return_lines(variable: str, first: str = "") -> str:
    """Returns an `if` for each status, since nginx's `return` takes no variable for that."""
    codes = [code for code in STATUSES if code != GONE]
    moved = [f'({variable} ~ "^{code} (.*)") {{ {first}return {code} $1; }}' for code in codes]
    absent = [f"({variable} = {code}) {{ return {code}; }}" for code in (404, GONE)]
    return "\n".join(f"    if {line}" for line in moved + absent)


def _with_query(location: str) -> str:
    address, mark, fragment = location.partition("#")
    return location if "?" in address else f"{address}${{is_args}}${{args}}{mark}{fragment}"


def _literal(text: str) -> str:
    """Returns a pattern for `text` in a request, escaped there or not."""

    def spelt(character: str) -> str:
        escaped = quote(character)
        if escaped == character:
            return re.escape(character)
        return f"(?:(?i:{escaped})|{re.escape(character)})" if character != " " else escaped

    return "".join(map(spelt, text))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
