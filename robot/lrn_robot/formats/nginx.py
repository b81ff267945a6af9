"""`lrn export nginx`: maps from a request to `STATUS LOCATION`, and a location block that sends that."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, product
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lrn_core import environment
from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import (
    bytes_of_path,
    is_elsewhere,
    is_url,
    quote_name,
    quote_target,
    without_fragment,
)
from lrn_core.addresses.queries import spellings_of, split_query
from lrn_core.forwarding import ORIGIN_PARAMETER, Help, help_needed
from lrn_core.lookup.resolving import Answer, Outcome, answer_of, look_up
from lrn_core.lookup.table import Table, page_named_by
from lrn_core.names.record import Kind, State
from lrn_core.rules.conditions import Condition
from lrn_core.rules.patterns import is_capture, tokens_of
from lrn_core.rules.request import Subject
from lrn_core.rules.rule import GONE, REFUSALS, STATUSES, Named, Query, Rule
from lrn_robot.formats.pcre import about_differences, as_sent, by_media_type, literal, with_start
from lrn_robot.formats.redirects import Layout, Written, headers_read_by, left_out
from lrn_robot.support.findings import Finding, Severity

LOCATION_SUFFIX = ".location"

_LONGEST_WORD = 4000  # nginx reads no longer one
_PATH_TRAVERSAL = r"~*^[^?]*(\\|(/|%2f)(\.|%2e){1,2}(/|%2f|[?]|$))"  # browsers read a backslash as a slash
_LINES = (Subject.PATH, Subject.ACCEPT, Subject.AGENT, Subject.LANGUAGE, Subject.QUERY)  # of what rules see
_ANY_ORIGIN = "add_header Access-Control-Allow-Origin *;"
_FIRST_WORDS = (b"# The redirects of ", b"# What no name or rule answers ")


def nginx_files(
    table: Table, output: Path, root: str | None, has_names: bool = True, layout: Layout | None = None
) -> Written:
    """Returns the maps and the location block.

    Old paths and rules are also answered at `root`, if there is one. `layout` is that of a static export.
    """
    export = _Export(table, root, has_names, layout)
    names, queries = export.name_lines(), export.query_lines()
    rules = [*export.after_files, *export.rule_lines()]
    keys = [key for lines in (names, *queries.values()) for key in lines]
    variable, longest = (
        export.variable,
        max((len(key.encode(errors="surrogateescape")) for key in keys), default=0),
    )
    name_maps = _name_maps(variable, names, queries)
    maps = f"""\
# The redirects of {table.name}. Include this in `http`, and {output.name}{LOCATION_SUFFIX} in `server`.
# nginx takes these two settings once, and before any map; if yours has them, raise those instead.
map_hash_bucket_size {max(256, 1 << (4 * longest).bit_length())};
map_hash_max_size {max(2048, 4 * len(keys))};

{name_maps}# A page's own host does not redirect to it.
map "$http_host {variable}_name" {variable}_answer {{
    "~^(\\S*) unless \\1 " "";
    "~^\\S* unless \\S* (.*)" $1;
    default {variable}_name;
}}

# Rules see the path as it was sent, so that what they capture stays escaped.
map $request_uri {variable}_path {{
    {_quoted(_PATH_TRAVERSAL)} "";
    "~^([^?]*?)//+([^?]*)" $1/$2;
    "~^([^?]*)" $1;
}}

map $args {variable}_and {{
    "" "";
    default "&";
}}

map "{variable}_path\\n$http_accept\\n$http_user_agent\\n$http_accept_language\\n$args" {variable}_rule {{
{"".join(rules)}}}
"""
    files = {"": maps.encode(errors="surrogateescape"), LOCATION_SUFFIX: export.location().encode()}
    findings, rule_count = export.findings, table.about.rules
    return Written(files, len(keys), rule_count, findings, lambda data: data.startswith(_FIRST_WORDS))


def _name_maps(variable: str, names: dict[str, str], queries: dict[tuple[str, ...], dict[str, str]]) -> str:
    """Returns a map for each set of keys in queries, and last one of paths. Each defers to the next."""
    sources = [_quoted("$uri?" + "&".join(f"${{arg_{key}}}" for key in keys)) for keys in queries]
    results = [f"{variable}_name", *(f"{variable}_name{number}" for number in range(1, len(sources) + 1))]
    maps = ""
    for at, (source, lines) in enumerate(zip([*sources, "$uri"], [*queries.values(), names], strict=True)):
        entries = lines | ({"default": results[at + 1]} if at < len(sources) else {})
        body = "".join(f"    {key} {value};\n" for key, value in entries.items())
        maps += f"map {source} {results[at]} {{\n{body}}}\n\n"
    return maps


class _Export:
    def __init__(self, table: Table, root: str | None, has_names: bool, layout: Layout | None) -> None:
        self._table, self._serving = table, table.serving
        self._layout = layout
        self._mount = f"{environment.prefix()}/{table.name}/"
        self._root, self._has_names = root and unquote(root), has_names
        is_here = bool(layout or table.serving.folder) or not has_names
        self._pages = root if root and is_here else table.serving.site or quote_name(self._mount)
        if layout:
            self._mount = unquote(layout.root) + layout.prefix
        # A long variable would need a setting of its own.
        self.variable = f"$lrn_{zlib.crc32(table.name.lower().encode()):08x}"
        self.findings: list[Finding] = []
        self.after_files: list[str] = []

    def name_lines(self) -> dict[str, str]:
        home = quote_name(self._mount)
        answers = (
            {self._mount[:-1]: f"302 {home}"} if self._has_names and not self._table.rules.first("") else {}
        )
        for mount in self._mounts():
            for name, answer in self._answers(short_names=mount == self._mount):
                answers[mount + bytes_of_path(name).decode(errors="surrogateescape")] = self._answer_at(
                    mount, name, answer
                )
        # nginx compares keys in any letter case. Where that would be wrong, the key must be a pattern.
        spellings = Counter(path.encode(errors="surrogateescape").lower() for path in answers)
        lines = {}
        for path, value in answers.items():
            if not value:
                continue
            leads_to_itself = f" {quote_name(path).lower()}$" in value.lower()
            is_alone = spellings[path.encode(errors="surrogateescape").lower()] == 1 and not leads_to_itself
            key = _quoted(path if is_alone else f"~^{re.escape(path)}$")
            if max(len(key.encode(errors="surrogateescape")), len(value)) < _LONGEST_WORD:
                lines[key] = _quoted(value)
            else:
                problem = "not carried over: it is too long for nginx"
                self.findings.append(Finding(self._table.name, None, path[:80], problem, Severity.ERROR))
        return lines

    def query_lines(self) -> dict[tuple[str, ...], dict[str, str]]:
        """Returns the lines for the pages that a query tells apart, by its keys: the most keys first."""
        maps: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        for record in sorted(self._table, key=lambda record: -record.name.count("&")):
            path, parameters = split_query(record.name) if record.kind is Kind.PATH else ("", ())
            answer = answer_of(record, as_asked=True)
            if not parameters or (self._layout and not answer.target):
                continue
            keys, values = zip(*parameters, strict=True)
            if not all(re.fullmatch(r"\w+", key, re.ASCII) for key in keys):
                problem = "not carried over: nginx has no variable for a parameter with such a name"
                self.findings.append(Finding(self._table.name, None, record.name, problem, Severity.ERROR))
                continue
            spellings = spellings_of(*values)  # nginx leaves a parameter as it was sent
            mounts = (
                mount for mount in self._mounts() if mount != self._root or record.state is not State.LIVE
            )
            sources = product(mounts, self._serving.host.addresses_of(path), ["?"], spellings)
            value = _quoted(self._value(answer, record.name, keeps_query=False))
            maps[keys] |= {_quoted("".join(source).lower()): value for source in sources}
        return maps

    def _mounts(self) -> list[str]:
        return list(filter(None, [self._root, self._mount if self._has_names else None]))

    def _answers(self, short_names: bool) -> Iterator[tuple[str, Answer]]:
        """Yields each name with its answer, at each of its addresses, and with a slash added."""
        table = self._table
        for record in (record for record in table if short_names or record.is_address):
            for name in (
                self._serving.host.addresses_of(record.name) if record.kind is Kind.PATH else [record.name]
            ):
                yield name, look_up(name, table, short_names)
                slashed = (
                    look_up(f"{name}/", table, short_names) if re.fullmatch(r"(.*/)?[^./#]+", name) else None
                )
                if slashed and not slashed.rule:
                    yield f"{name}/", slashed

    def _answer_at(self, mount: str, name: str, answer: Answer) -> str:
        """Returns the value for a path, or nothing if a file is to answer it: the page, or a stub."""
        path, record = mount + name, answer.record
        if answer.outcome is Outcome.FILE and quote_name(mount) == self._pages:
            return ""
        if answer.outcome is Outcome.FILE and mount == self._root and urlsplit(self._pages).path == mount:
            # This server may be the very one that was crawled.
            return f"unless {urlsplit(self._pages).netloc} {self._value(answer, name)}"
        if self._layout and (not answer.target or (path == self._mount)):
            return ""  # the export's own pages say more than a status
        needed = help_needed(record, self._table) if record and answer.target else Help.NONE
        if not record or needed in (Help.NONE, Help.SCRIPT):
            return self._value(answer, name)
        key = f"~^{literal(path)}\\n"
        if needed is Help.ORIGIN and is_url(self._pages):
            page = without_fragment(reader_url(self._pages, self._address(answer, name))).replace("$", "%24")
            origin = f"{ORIGIN_PARAMETER}={quote_name(page_named_by(record) or '')}"
            self.after_files += self._line(f"{key}.*text/html", f"302 {page}?{origin}&$args")
        self.after_files += self._line(key, self._value(answer, name))
        return ""

    @staticmethod
    def _line(key: str, value: str) -> list[str]:
        """Returns a line of the rules' map, unless nginx could not read it."""
        words = _quoted(key), _quoted(value)
        return (
            [f"    {' '.join(words)};\n"] if all(len(word.encode()) < _LONGEST_WORD for word in words) else []
        )

    def rule_lines(self) -> Iterator[str]:
        for rule in self._table.rules:
            pieces = (piece for target in rule.targets.values() for piece in rule.pieces(target))
            if any(isinstance(piece, Named) or piece == 0 for piece in pieces):
                self.findings.append(
                    left_out(rule, "this export has neither $0 nor the groups of conditions")
                )
            elif all(lines := [self._line(key, value) for key, value in self._rule_entries(rule)]):
                self.findings += about_differences(rule, "nginx")
                yield from chain.from_iterable(lines)
            else:
                self.findings.append(left_out(rule, "it is too long for nginx"))

    def _rule_entries(self, rule: Rule) -> Iterator[tuple[str, str]]:
        below = [rf"{literal(self._mount[:-1])}(?:/|(?=\n))"] if self._has_names else []
        start = f"(?:{'|'.join(below + ([literal(self._root)] if self._root else []))})"
        when = "".join(f"(?:{'|'.join(_lookahead(one, start) for one in clause)})" for clause in rule.when)
        path = rf"~^{when}{start}{as_sent(rule)}\n"
        for accept, target in by_media_type(rule):
            yield path + accept, self._rule_value(rule, target)
        yield path, self._rule_value(rule, rule.target_for("")) if rule.targets else str(rule.status)

    def location(self) -> str:
        place = _quoted(self._root) if self._root else "~ " + _quoted(f"^{re.escape(self._mount[:-1])}(/|$)")
        vary = f'add_header Vary "{headers}"; ' if (headers := headers_read_by(self._table.rules)) else ""
        is_open = self._serving.cors != "none"
        allowed = f"{_ANY_ORIGIN} add_header Access-Control-Allow-Headers *;"
        preflight = f"    if ($request_method = OPTIONS) {{ {allowed} return 204; }}\n" if is_open else ""
        site = ""
        if self._layout:
            site = f"    error_page 404 {_quoted(self._layout.source('404.html'))};\n"
            site += "    location ~ /\\.nginx\\.conf { return 404; }\n"
            if self._layout.host.clean_urls:
                site += "    if (-f $request_filename.html) { rewrite ^ $uri.html break; }\n"
        slash = ""
        if self._root and self._root != "/" and not self._layout:
            onward = f"absolute_redirect off; return 301 {_quoted(quote_name(self._root))};"
            slash = f"location = {_quoted(self._root[:-1])} {{ {onward} }}\n"
        return f"""\
# What no name or rule answers is served from the server's `root`.
{slash}location {place} {{
    absolute_redirect off;
{preflight}{_return_lines(f"{self.variable}_answer", is_open)}
{site}    if (-f $request_filename) {{ break; }}
    if (-f $request_filename/index.html) {{ break; }}
{_return_lines(f"{self.variable}_rule", is_open, vary)}
}}
"""

    def _address(self, answer: Answer, name: str) -> str:
        if self._layout and answer.record:
            return self._layout.address_of(answer.record._replace(target=answer.target))
        return self._serving.address_for(answer.target, name if answer.outcome is Outcome.MOVED else "")

    def _value(self, answer: Answer, name: str, keeps_query: bool = True) -> str:
        if not answer.target:
            return str(answer.status)
        location = reader_url(self._pages, self._address(answer, name)).replace("$", "%24")
        status = 302 if answer.outcome is Outcome.FILE else answer.status
        return f"{status} {self._with_query(location) if answer.takes_query and keeps_query else location}"

    def _rule_value(self, rule: Rule, target: str) -> str:
        pieces = rule.pieces(target)
        text = "".join(quote_target(p).replace("$", "%24") if isinstance(p, str) else f"${p}" for p in pieces)
        if is_url(target):
            return f"{rule.status} {self._with_query(text, rule.query)}"
        location = reader_url(self._pages, text if is_elsewhere(target) else f"./{text}")
        if location.startswith("/$"):  # a capture could make it //host
            location = f"/.{location}"
        return f"{rule.status} {self._with_query(location, rule.query)}"

    def _with_query(self, location: str, how: Query = Query.PASS) -> str:
        address, mark, fragment = location.partition("#")
        if how is Query.DROP or ("?" in address and how is Query.PASS):
            return location
        joint = f"${{{self.variable[1:]}_and}}" if "?" in address else "${is_args}"
        return f"{address}{joint}${{args}}{mark}{fragment}"


def _lookahead(condition: Condition, start: str) -> str:
    """Returns a test of one line of what the rules' map sees. `start` matches what is before the name."""
    subject, pattern, is_negated = condition
    tokens = ["(?:" if is_capture(token) else token for token in tokens_of(pattern)]
    if subject is Subject.PATH:
        tokens = with_start(tokens, rf"\A{start}")
    found = "".join(map(_within_a_line, tokens))
    return rf"(?{'!' if is_negated else '='}(?:.*\n){{{_LINES.index(subject)}}}.*?(?m:{found}))"


def _within_a_line(token: str) -> str:
    return rf"(?:(?!\n){token})" if token.startswith("[^") or token in (r"\s", r"\W", r"\D") else token


def _return_lines(variable: str, is_open: bool, first: str = "") -> str:
    """Returns an `if` for each status, since nginx's `return` takes no variable for that."""
    codes = [code for code in STATUSES if code != GONE]
    first += "add_header Cache-Control no-cache; "  # or a page that moves back would send readers in a circle
    first += f"{_ANY_ORIGIN} " if is_open else ""
    moved = [f'({variable} ~ "^{code} (.*)") {{ {first}return {code} $1; }}' for code in codes]
    absent = [f"({variable} = {code}) {{ return {code}; }}" for code in REFUSALS]
    return "\n".join(f"    if {line}" for line in moved + absent)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
