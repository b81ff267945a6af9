"""`_redirects`, which Netlify and Cloudflare Pages both read, each in its own way.

On Netlify a file hides a rule, unless its status ends in `!`. On Cloudflare a rule hides a file; a line with
`!`, a 410 or a query is dropped; and every line after the first pattern counts as a pattern.
"""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path

from lrn_core.addresses.paths import STATIC_TABLE, is_elsewhere, is_page, quote_name, quote_target
from lrn_core.addresses.queries import quote_query
from lrn_core.lookup.table import Table
from lrn_core.names.record import Kind, State, is_file_name
from lrn_core.rules.rule import GONE, Match, Rule
from lrn_robot.formats.blocks import SharedFile
from lrn_robot.formats.readers.netlify import ANY_ENDING, ANYTHING, BELOW, BY_NAME, ONE_PART
from lrn_robot.formats.redirects import (
    Layout,
    Redirect,
    Written,
    left_out,
    redirects,
    within_limit,
)
from lrn_robot.site.folder import Listing
from lrn_robot.support.findings import Finding, warning

_WILDCARDS = {BELOW: "/*", ANYTHING: "*", ONE_PART: ":part{}"}
_TOKEN = re.compile("|".join([*map(re.escape, _WILDCARDS), r"\\\W", r"[\w/~@,;=!-]"]))
_WILDCARD = re.compile(r"(/\*$|\*|:[A-Za-z]\w*)")
_LONGEST_ON_CLOUDFLARE = 2000


def netlify_file(table: Table, layout: Layout, file: Path) -> Written:
    """Returns `_redirects` for `lrn export netlify`, which must do without the stubs of a static export."""
    theirs = SharedFile(file.read_bytes() if file.is_file() else b"", table.name, file)
    export = RedirectsFile(table, layout, theirs)
    export.add(redirects(table, layout), is_forced=False)
    names = len(export.lines)
    start = table.get(table.serving.start)
    if layout.has_names and layout.host.kind_name != "cloudflare" and start and start.resolves:
        # Without the slash, which only Netlify ignores: on Cloudflare it would hide the look-up page.
        folder = layout.source(layout.prefix.rstrip("/"))
        export.lines.append(f"{folder} {BY_NAME} {folder}/:name 302")
        export.lines.append(f"{folder} {layout.location(layout.address_of(start))} 302")
    base = table.folder if layout.host.kind_name == "cloudflare" else None
    rules = export.add_rules(Listing(base).paths if base and base.root.is_dir() else ())
    return Written({"": export.result()}, names, rules, export.findings, lambda _: not is_page(file.name))


class RedirectsFile:
    """Our lines, on their way into the author's file."""

    def __init__(self, table: Table, layout: Layout, file: SharedFile) -> None:
        self._table, self._layout, self._file = table, layout, file
        self._is_cloudflare = layout.host.kind_name == "cloudflare"
        self._their_sources = list(filter(None, map(_source_of, file.theirs)))
        theirs = [_pattern(source) for source in self._their_sources if not self._catches_all(source)]
        self._is_theirs = re.compile("|".join(theirs)).fullmatch
        self.lines: list[str] = []
        self.findings: list[Finding] = []

    def add(self, wanted: list[Redirect], is_forced: bool) -> list[Redirect]:
        """Adds as many redirects as the host takes, and returns those. `is_forced` puts them before stubs."""
        force = "!" if is_forced and not self._is_cloudflare else ""
        layout, fixed = self._layout, sum(not _WILDCARD.search(source) for source in self._their_sources)
        lines = {one: self._line(self._request(one), one.location, one.status) for one in wanted}
        possible = [one for one, line in lines.items() if self._is_read(line)]
        if self._is_cloudflare:  # where ours go before their patterns, which must still win
            self._warn_of_queries([one for one in possible if one.parameters and not is_forced])
            possible = [
                one for one in possible if not (one.parameters or self._is_theirs(layout.source(one.address)))
            ]
        else:  # Netlify ignores a last slash, so a rule that only adds one would never end
            possible = [one for one in possible if one.location != f"{layout.source(one.address)}/"]
        taken = within_limit(possible, layout, self.findings, used=fixed)
        # The path of a page that had a query is mostly the start page's, whose file would hide the rule.
        self.lines += [lines[one] + ("!" if one.parameters else force) for one in taken]
        return taken

    def _request(self, redirect: Redirect) -> str:
        conditions = quote_query(redirect.parameters).replace("?", " ").replace("&", " ").replace(":", "%3A")
        return self._layout.source(redirect.address) + conditions

    def _warn_of_queries(self, left: list[Redirect]) -> None:
        if left:
            problem = "is left out, with any others that have a query. `lrn export static` forwards those."
            self.findings.append(warning(left[0].record.name, problem))

    def add_rules(self, site: Collection[str]) -> int:
        """Adds the rules that the host can follow, and returns how many. `site` has the real files."""
        most, title = self._layout.host.kind.most_patterns, self._layout.host.kind.title
        theirs = sum(bool(_WILDCARD.search(source)) for source in self._their_sources)
        added: list[str] = []
        count = 0
        for rule in self._table.rules:
            lines = list(self._rule_lines(rule))
            if not lines:
                reason = "`_redirects` has only * and :placeholders, and no conditions"
            elif not all(map(self._is_read, lines)):
                reason = f"{title} takes neither a 404, a 410 nor an http:// target"
            elif self._is_cloudflare and (hidden := self._hidden_by(lines, site)):
                reason = f"on {title} it would hide {hidden}"
            elif most and theirs + len(added) + len(lines) > most:
                reason = f"{title} takes {most} patterns"
            else:
                added += lines
                count += 1
                continue
            self.findings.append(left_out(rule, reason))
        if any(rule.ignore_case for rule in self._table.rules):
            self.findings.append(
                warning(self._table.name, "some rules ignore letter case; `_redirects` cannot")
            )
        self.lines += added
        return count

    def paths_of_theirs(self) -> set[str]:
        """Returns the old paths that a rule of the author's answers, and where a stub would hide that."""
        layout = self._layout
        old = (one.name for one in self._table if one.kind is Kind.PATH and one.state is not State.LIVE)
        return {
            path
            for path in ([] if self._is_cloudflare else old)
            if any(self._is_theirs(layout.source(address)) for address in layout.host.addresses_of(path))
        }

    def result(self) -> bytes:
        """Returns the file. The first match wins, so the author's rules come first, but not a catch-all."""
        if self._file.place is None:
            self._drop_unmarked_export()
        return self._file.with_block(self.lines, self._goes_before)

    def _goes_before(self, row: bytes) -> bool:
        source = _source_of(row)
        return bool(_WILDCARD.search(source)) if self._is_cloudflare else self._catches_all(source)

    def _line(self, source: str, location: str, status: int) -> str:
        return f"{source} {location or self._layout.source('404.html')} {status}"

    def _is_read(self, line: str) -> bool:
        is_dropped = (
            line.endswith((" 404", f" {GONE}")) or " http://" in line or len(line) > _LONGEST_ON_CLOUDFLARE
        )
        return not (self._is_cloudflare and is_dropped)

    def _catches_all(self, source: str) -> bool:
        return source.endswith("*") and self._layout.source(self._layout.prefix).startswith(source[:-1])

    def _hidden_by(self, lines: list[str], site: Collection[str]) -> str | None:
        """Returns a file, or a rule of the author's, that these lines match and that should come first."""
        sources = [_source_of(line.encode()) for line in lines]
        matches = re.compile("|".join(map(_pattern, sources))).fullmatch
        layout = self._layout
        files = [
            layout.prefix + STATIC_TABLE,
            *(record.name for record in self._table if is_file_name(record)),
            *site,
        ]
        addresses = ((file, address) for file in files for address in layout.host.addresses_of(file))
        hidden = (file for file, address in addresses if matches(layout.source(address)))
        after_ours = map(_source_of, self._file.theirs[self._file.place_of_block(self._goes_before) :])
        overlapping = (
            source
            for source in after_ours
            if not self._catches_all(source)
            if matches(source) or any(re.fullmatch(_pattern(source), ours) for ours in sources)
        )
        return next(chain(hidden, overlapping), None)

    def _rule_lines(self, rule: Rule) -> Iterator[str]:
        source, captures = _source_and_captures(rule)
        if (
            source is None
            or rule.varies
            or rule.when
            or rule.status in (403, 406)
            or "$0" in str(rule.targets)
        ):
            return
        source = self._layout.root + source
        if not rule.targets:
            yield self._line(source, "", rule.status)
            return
        target = rule.target_for("")
        text = "".join(
            captures[p] if isinstance(p, int) else quote_target(str(p)) for p in rule.pieces(target)
        )
        location = self._layout.location(text if is_elsewhere(target) else f"./{text}")
        if rule.match is Match.PREFIX and not source.endswith(
            "/*"
        ):  # Netlify drops a slash that starts a splat
            start, bare = source.removesuffix("*"), location.removesuffix(":splat")
            slash = "" if rule.pieces(target) != [target, 1] else "/"
            yield self._line(start, bare, rule.status)
            yield self._line(f"{start}/*", f"{bare}{slash}:splat", rule.status)
        yield self._line(source, location, rule.status)

    def _drop_unmarked_export(self) -> None:
        """Drops the lines of an export that had no marks, which would keep leading where they did then."""
        folder = self._layout.source(self._layout.prefix)
        named = {line.removesuffix("!").encode() for line in self.lines if line.startswith(folder)}
        if not named.isdisjoint(row.strip() for row in self._file.theirs):
            ours = {f"{folder}*", *(_source_of(line.encode()) for line in self.lines)}
            self._file.theirs = [row for row in self._file.theirs if _source_of(row) not in ours]


def _source_of(row: bytes) -> str:
    source, *_ = row.decode(errors="replace").split() or [""]
    return source if source.startswith("/") else ""


def _pattern(source: str) -> str:
    """Returns a regular expression for a rule's path."""
    pieces = _WILDCARD.split(source)
    wild = {"/*": "/.*", "*": ".*"}
    return "".join(
        wild.get(piece, "[^/]+") if at % 2 else re.escape(piece) for at, piece in enumerate(pieces)
    )


def _source_and_captures(rule: Rule) -> tuple[str | None, list[str]]:
    """Returns a rule's path, if the file can say it, and what stands in a target for each capture."""
    if rule.match is not Match.REGEX:
        return quote_name(rule.pattern) + ("*" if rule.match is Match.PREFIX else ""), ["", ":splat"]
    regex = rule.pattern.removesuffix("$").removesuffix(ANY_ENDING)
    tokens, source, captures = _TOKEN.findall(regex), "", [""]
    for token in tokens:
        wildcard = _WILDCARDS.get(token, "").format(len(captures))
        if wildcard:
            captures.append(":splat" if "*" in wildcard else wildcard)
        source += wildcard or quote_name(token[-1])
    is_mid_segment = re.search(r"[^/]:part|:part\d[^/]", source)
    is_whole = "".join(tokens) == regex and "*" not in source[:-1] and not is_mid_segment
    return source if is_whole else None, captures
