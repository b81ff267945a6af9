"""`lrn export apache`: mod_rewrite's rules for an `.htaccess`, which need no other configuration.

Apache reads that file at every request, and compiles each pattern in it. So many names share one pattern,
which looks a name up in a list.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from lrn_core.addresses.paths import bytes_of_path, is_elsewhere, is_page, quote_target
from lrn_core.addresses.queries import spellings_of
from lrn_core.lookup.resolving import answer_of
from lrn_core.lookup.table import Table
from lrn_core.rules.conditions import Condition
from lrn_core.rules.patterns import compile_regex, escaped, tokens_of
from lrn_core.rules.request import HEADERS, Subject
from lrn_core.rules.rule import Match, Named, Query, Rule
from lrn_robot.formats.blocks import SharedFile
from lrn_robot.formats.pcre import about_differences, as_sent, by_media_type, with_start, within_a_path
from lrn_robot.formats.redirects import (
    Layout,
    Redirect,
    Written,
    headers_read_by,
    left_out,
    redirects,
    within_limit,
)
from lrn_robot.support.findings import Finding, Severity

_LONGEST_LINE = 8000  # Apache refuses the whole file for a longer one
_LIST_BYTES = 6000
_FEW = 50  # names that are written one by one, which is easier to read
_FITS_A_LIST = re.compile(r"[^|>\s\"'\\?\x7f\udc80-\udcff]+")
_VARIABLES = {
    Subject.PATH: "%{REQUEST_URI}",
    Subject.QUERY: "%{QUERY_STRING}",
    **{subject: f"%{{HTTP:{header}}}" for subject, header in HEADERS.items()},
}
_NO_FILE = "RewriteCond %{REQUEST_FILENAME} !-f"


class _Kind(NamedTuple):
    """What the names in one list have in common."""

    folder: str
    status: int
    query: Query
    has_fragment: bool
    ignores_case: bool


def apache_file(table: Table, layout: Layout, file: Path) -> Written:
    """Returns the `.htaccess` for `lrn export apache`, which must do without the stubs of a static export."""
    export = Htaccess(
        table, layout, SharedFile(file.read_bytes() if file.is_file() else b"", table.name, file)
    )
    # A lost name must not fall to a rule.
    wanted = redirects(table, layout, with_lost=table.about.rules > 0)
    start = table.get(table.serving.start)
    if layout.has_names and start and start.resolves and not table.rules.first(""):
        location = layout.location(layout.address_of(start))
        wanted += [Redirect(one, location, 302, start, False) for one in (layout.prefix, layout.prefix[:-1])]
        export.add_by_name()
    taken = export.add(wanted, must_take_all=True)
    rules = export.add_rules()
    return Written(
        {"": export.result()}, len(taken), rules, export.findings, lambda _: not is_page(file.name)
    )


class Htaccess:
    """Our lines, on their way into the file at the site's root."""

    def __init__(self, table: Table, layout: Layout, file: SharedFile) -> None:
        self._table, self._layout, self._file = table, layout, file
        self._names = f"(?:{escaped(layout.prefix[:-1])}(?:/|$))?" if layout.has_names else ""
        self._lines: list[str] = []
        self.findings: list[Finding] = []

    def add_by_name(self) -> None:
        """Adds `?name=`, which is how a static export spells a section's name."""
        folder = self._layout.source(self._layout.prefix)
        pattern = _word(f"^{escaped(self._layout.prefix[:-1])}/?$")
        self._lines += [
            "RewriteCond %{QUERY_STRING} (?:^|&)name=([^&]+)",
            f"RewriteRule {pattern} {_text(folder)}%1 {_flags(302, Query.DROP)}",
        ]

    def add(self, wanted: list[Redirect], must_take_all: bool = False) -> list[Redirect]:
        """Adds as many redirects as Apache bears, and returns those."""
        taken = within_limit(wanted, self._layout, self.findings, counts_names=must_take_all)
        spellings = Counter(one.address.lower() for one in taken)
        lists: dict[_Kind, list[Redirect]] = defaultdict(list)
        for one in taken:
            is_name = one.address.startswith(self._layout.prefix)
            takes_query = answer_of(one.record, as_asked=True).takes_query and not one.parameters
            query = Query.PASS if takes_query else Query.DROP
            ignores_case = is_name and spellings[one.address.lower()] == 1
            kind = _Kind(
                self._layout.prefix if is_name else "",
                one.status,
                query,
                takes_query and "#" in one.location,
                ignores_case,
            )
            entry = _decoded(one.address).removeprefix(kind.folder), one.location
            if one.parameters or not all(map(_FITS_A_LIST.fullmatch, entry)):
                self._add_one(one, kind)
            else:
                lists[kind].append(one)
        for kind, members in lists.items():
            if len(members) > _FEW:
                self._lines += _list_lines(members, kind)
            else:
                for one in members:
                    self._add_one(one, kind)
        return taken

    def _add_one(self, one: Redirect, kind: _Kind) -> None:
        pattern = _word(f"^{escaped(_decoded(one.address))}$")
        conditions = [*map(_parameter_condition, one.parameters)] or ([] if one.location else [_NO_FILE])
        lines = _rule_lines(
            conditions, pattern, _text(one.location), one.status, kind.query, kind.ignores_case
        )
        if _fits(lines):
            self._lines += lines
        else:
            problem = "not carried over: it is too long for Apache"
            self.findings.append(Finding(self._table.name, None, one.address[:80], problem, Severity.ERROR))

    def add_rules(self) -> int:
        """Adds the rules, which apply only where there is no file, and returns how many."""
        lines: list[str] = []
        count = 0
        for rule in self._table.rules:
            if _fits(its := list(self._lines_for(rule))):
                lines += its
                count += 1
            else:
                self.findings.append(left_out(rule, "it is too long for Apache"))
        if lines:
            start = escaped(self._layout.root).replace("/", "/+") + self._names.replace("$", "(?=[? ])")
            self._lines += [
                "RewriteCond %{REQUEST_FILENAME} -f [OR]",
                "RewriteCond %{REQUEST_FILENAME}/index.html -f",
                f"RewriteRule ^ - [S={2 + sum(line.startswith('RewriteRule') for line in lines)}]",
                "# What a rule captures is taken from the name as it was sent, so that it stays escaped.",
                r"RewriteCond %{THE_REQUEST} !^[^?]*/(\.|%2e){1,2}[/?\s] [NC]",
                f"RewriteCond %{{THE_REQUEST}} {_word(f'^[A-Z]+ {start}([^? ]*)')}",
                "RewriteRule ^ - [E=LRN_NAME:%1]",
                "RewriteCond %{ENV:LRN_NAME} ^(.*?)//+(.*)",
                "RewriteRule ^ - [E=LRN_NAME:%1/%2]",
                *lines,
            ]
        return count

    def _lines_for(self, rule: Rule) -> Iterator[str]:
        pieces = {piece for target in rule.targets.values() for piece in rule.pieces(target)}
        has_captures = any(isinstance(piece, int) and piece for piece in pieces)
        self.findings += about_differences(rule, "Apache", sees_escapes=has_captures)
        body = within_a_path(rule.pattern) if rule.match is Match.REGEX else escaped(rule.pattern)
        flag, rest = "i" if rule.ignore_case else "", ".*" if rule.match is Match.PREFIX else ""
        pattern = _word(f"^(?>{self._names})(?{flag}:{body}){rest}$")
        conditions = [
            f"RewriteCond {self._test(one)}{' [OR]' if one is not clause[-1] else ''}"
            for clause in rule.when
            for one in clause
        ]
        for piece in sorted(piece for piece in pieces if isinstance(piece, Named)):
            yield from self._capture_lines(rule, piece, pattern)
        as_written = [f"RewriteCond %{{ENV:LRN_NAME}} {_word(f'^{as_sent(rule)}$')}"] if has_captures else []
        choices = [
            ([f"RewriteCond %{{HTTP:Accept}} {_word('^' + test)}"], to) for test, to in by_media_type(rule)
        ]
        for chosen, target in [*choices, ([], rule.target_for("") if rule.targets else "")]:
            location = self._location(rule, target) if target else ""
            yield from _rule_lines(
                [*conditions, *chosen], pattern, location, rule.status, rule.query, last=as_written
            )

    def _capture_lines(self, rule: Rule, group: Named, pattern: str) -> Iterator[str]:
        """Keeps a group of a condition in a variable, since `%1` knows only the last condition's."""
        for condition in reversed([one for clause in rule.when for one in clause if not one.is_negated]):
            if number := compile_regex(condition.pattern).groupindex.get(group.name):
                yield f"RewriteCond {self._test(condition)}"
                yield f"RewriteRule {pattern} - [E=LRN_{group.name}:%{number}]"

    def _test(self, condition: Condition) -> str:
        subject, pattern, is_negated = condition
        if subject is Subject.PATH:
            start = f"^{escaped(unquote(self._layout.root))}(?>{self._names})"
            pattern = "".join(with_start(tokens_of(pattern), start))
        # The group keeps Apache from taking a first `-`, `=` or `<` for another kind of test.
        return f"{_VARIABLES[subject]} {_word(('!' if is_negated else '') + f'(?:{pattern})')}"

    def _location(self, rule: Rule, target: str) -> str:
        def spelt(piece: str | int | Named) -> str:
            if isinstance(piece, str):
                return _text(quote_target(piece))
            return (
                f"%{{ENV:LRN_{piece.name}}}"
                if isinstance(piece, Named)
                else f"%{piece}"
                if piece
                else "%{ENV:LRN_NAME}"
            )

        text = "".join(map(spelt, rule.pieces(target)))
        start = "" if is_elsewhere(target) else _text(self._layout.location("./"))
        host = _text(self._layout.location("/")).removesuffix("/") if target.startswith("/") else ""
        return host + start + text.removeprefix("./")

    def result(self, not_found_page: str = "") -> bytes:
        """Returns the file. Ours go before the author's RewriteRules, of which one may catch everything."""
        lines = [
            "<IfModule mod_rewrite.c>",
            "RewriteEngine On",
            *self._preflight(),
            *self._lines,
            "</IfModule>",
        ]
        # A browser would keep a 301 for ever, and go round in a circle if the page moved back.
        headers = {"Cache-Control": "no-cache", "Vary": headers_read_by(self._table.rules)}
        lines += [
            "<IfModule mod_headers.c>",
            *(f'Header always set {key} "{value}" env=LRN' for key, value in headers.items() if value),
        ]
        if self._table.serving.cors != "none":
            lines += [
                f'Header always set Access-Control-Allow-{what} "*" env=LRN' for what in ("Origin", "Headers")
            ]
        lines.append("</IfModule>")
        if not_found_page and not any(
            re.match(rb"(?i)\s*ErrorDocument\s+404", row) for row in self._file.theirs
        ):
            lines.append(f"ErrorDocument 404 {not_found_page}")
        return self._file.with_block(lines, self._is_first_of_theirs)

    def _preflight(self) -> list[str]:
        """Answers a browser's question before a `fetch`: for the names, or for all where there is no site."""
        serving = self._table.serving
        if serving.cors == "none" or (serving.folder and not self._layout.has_names):
            return []
        pattern = _word(f"^{escaped(self._layout.prefix[:-1])}(/|$)") if serving.folder else "^"
        asks = [
            "RewriteCond %{REQUEST_METHOD} =OPTIONS",
            "RewriteCond %{HTTP:Access-Control-Request-Method} ^(GET|HEAD)$",
        ]
        return [*asks, f"RewriteRule {pattern} - [R=204,L,E=LRN:1]"]

    def _is_first_of_theirs(self, row: bytes) -> bool:
        """Says whether our block goes before a row: the very first, if the file has a RewriteRule."""
        return row is self._file.theirs[0] and any(b"rewriterule" in one.lower() for one in self._file.theirs)


def _rule_lines(
    conditions: list[str],
    pattern: str,
    location: str,
    status: int,
    query: Query,
    ignores_case: bool = False,
    last: list[str] | None = None,
) -> list[str]:
    """Returns a rule after its conditions. Those that are `last` give the `%1` in its location."""
    address, mark, fragment = location.partition("#")
    keeps_query = query is Query.ADD or (query is Query.PASS and "?" not in address)
    if not location:
        return [*conditions, f"RewriteRule {pattern} - [R={status},L{',NC' if ignores_case else ''}]"]
    if not (mark and keeps_query):
        return [
            *conditions,
            *(last or ()),
            f"RewriteRule {pattern} {location} {_flags(status, query, ignores_case)}",
        ]
    # Apache would put the query after the fragment.
    with_query = f"{address}{'&' if '?' in address else '?'}%{{QUERY_STRING}}#{fragment}"
    asked = [*conditions, "RewriteCond %{QUERY_STRING} ."]
    return [
        *_rule_lines(asked, pattern, with_query, status, Query.DROP, ignores_case, last),
        *_rule_lines(conditions, pattern, location, status, Query.DROP, ignores_case, last),
    ]


def _list_lines(members: list[Redirect], kind: _Kind) -> Iterator[str]:
    """Yields rules that each look the path up in a list such as `|old.html>/new.html|`, and then redirect."""
    lists = [""]
    for one in members:
        entry = _text(f"{_decoded(one.address).removeprefix(kind.folder)}>{one.location}|")
        if lists[-1] and len((lists[-1] + entry).encode()) > _LIST_BYTES:
            lists.append("")
        lists[-1] += entry
    pattern, flags = _word(f"^{escaped(kind.folder)}([^|>]+)$"), " [NC]" if kind.ignores_case else ""
    for entries in lists:
        yield rf"RewriteCond $1>|{entries} ^([^>]+)>.*\|\1>([^|]+){flags}"
        yield f"RewriteRule {pattern} - [E=LRN_TO:%2]"
    found, location = ("^([^#]+)#(.*)", "%1#%2") if kind.has_fragment else ("(.+)", "%1")
    yield from _rule_lines(
        [], "^", location, kind.status, kind.query, last=[f"RewriteCond %{{ENV:LRN_TO}} {found}"]
    )


def _parameter_condition(parameter: tuple[str, str]) -> str:
    key, value = parameter
    pattern = f"(?:^|&){escaped(quote(key))}=(?:{'|'.join(map(escaped, spellings_of(value)))})(?:&|$)"
    return f"RewriteCond %{{QUERY_STRING}} {pattern} [NC]"


def _flags(status: int, query: Query, ignores_case: bool = False) -> str:
    by_query = {Query.PASS: "", Query.ADD: ",QSA", Query.DROP: ",QSD"}[query]
    return f"[R={status},L,NE{by_query}{',NC' if ignores_case else ''},E=LRN:1]"


def _decoded(address: str) -> str:
    return bytes_of_path(address).decode(errors="surrogateescape")


def _word(pattern: str) -> str:
    """Returns a pattern as one argument, with no space, quote or byte that would end or spoil it."""
    return re.sub(r"""\\?([\s"'\x00-\x1f\udc80-\udcff])|\\.""", _as_bytes, pattern)


def _as_bytes(found: re.Match[str]) -> str:
    return (
        "".join(rf"\x{byte:02X}" for byte in found[1].encode(errors="surrogateescape"))
        if found[1]
        else found[0]
    )


def _text(text: str) -> str:
    """Returns text for a substitution, where `%1` and `$1` would mean something."""
    return re.sub(r"[%$]", r"\\\g<0>", text)


def _fits(lines: list[str]) -> bool:
    return all(len(line.encode()) < _LONGEST_LINE for line in lines)
