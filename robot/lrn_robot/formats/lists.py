"""`lrn export netlify` and `lrn export tsv`: a redirect a line, with paths from the host's root."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import is_elsewhere, is_page, quote_name, quote_target
from lrn_core.errors import LrnError
from lrn_core.lookup.resolving import Outcome, answer_of
from lrn_core.lookup.table import Table
from lrn_core.names.record import Kind, State
from lrn_core.rules.rule import GONE, Match, Rule
from lrn_robot.formats.readers import ANY_ENDING, ANYTHING, BELOW, ONE_PART
from lrn_robot.formats.redirects import Written, is_redirect, left_out, listed_answers
from lrn_robot.formats.static_folder import names_folder
from lrn_robot.support.findings import Finding, warning

_HEADER = "old\tnew\tstatus\n"
_WILDCARDS = {BELOW: "/*", ANYTHING: "*", ONE_PART: ":part{}"}
_TOKEN = re.compile("|".join([*map(re.escape, _WILDCARDS), r"\\\W", r"[\w/~@,;=!-]"]))


def tsv_file(table: Table, root: str | None) -> Written:
    """Returns the redirects as a table. Every name is a path here, as it is in an import."""
    paths = _Paths(table, root)
    lines, findings = [], []
    for record in table:
        if record.resolves and (not record.is_address or record.state is not State.LIVE):
            status = answer_of(record, as_asked=True).status
            lines.append((paths.source(record.name), paths.target(record.target), status))
        elif record.state is State.GONE:
            lines.append((paths.source(record.name), "", GONE))
    names = len(lines)
    for rule in table.rules:
        if rule.match is Match.EXACT and not rule.varies:
            target = paths.target(rule.target_for("")) if rule.targets else ""
            lines.append((paths.source(rule.pattern), target, rule.status))
        else:
            findings.append(left_out(rule, "a table has no patterns, and one target a row"))
    text = _HEADER + "".join(f"{old}\t{new}\t{status}\n" for old, new, status in lines)
    files, rules = {"": text.encode()}, len(lines) - names
    return Written(files, names, rules, findings, lambda data: data.startswith(_HEADER.encode()))


def netlify_file(table: Table, root: str | None, file: Path) -> Written:
    """Returns `_redirects`, with old paths and rules at the site's root, and other names in their folder."""
    paths, folder = _Paths(table, root), names_folder(table, None)
    lines = []
    for listed in listed_answers(table):
        answer, kind = listed.answer, listed.answer.record.kind if listed.answer.record else Kind.PATH
        source = paths.source(listed.name if kind is Kind.PATH else folder + listed.name)
        if answer.outcome is Outcome.GONE:
            lines.append(f"{source} {paths.source('404.html')} {GONE}\n")
        elif answer.outcome is Outcome.MOVED or (is_redirect(answer) and kind is not Kind.PATH):
            lines.append(f"{source} {paths.target(answer.target)} {answer.status}\n")
    names = len(lines)
    if table.serving.folder or table.serving.site:
        lines.append(f"{paths.source(folder)}* {paths.target('./')}:splat 302\n")
    findings: list[Finding] = []
    rules = [line for rule in table.rules if (line := _netlify_rule(rule, paths, findings))]
    if any(rule.ignore_case for rule in table.rules):
        findings.append(warning(table.name, "some rules ignore letter case, which Netlify's do not"))
    data = merged(file, table.name, "".join(lines + rules).encode(), paths.source(""), quote_name(folder))
    return Written({"": data}, names, len(rules), findings, is_replaceable=lambda _: not is_page(file.name))


class _Paths:
    def __init__(self, table: Table, root: str | None) -> None:
        self._site = table.serving.site
        self._root = urlsplit(root).path if root else table.serving.root
        self._is_beside_pages = table.serving.folder is not None

    def source(self, name: str) -> str:
        return self._root + quote_name(name)

    def target(self, target: str) -> str:
        return reader_url(self._site if self._site and not self._is_beside_pages else self._root, target)


def _netlify_rule(rule: Rule, paths: _Paths, findings: list[Finding]) -> str | None:
    source, captures = _netlify_source(rule)
    if source is None or rule.varies:
        findings.append(left_out(rule, "Netlify has only * and :placeholders, and does not read Accept"))
        return None
    if not rule.targets:
        return f"{paths.source('')}{source} {paths.source('404.html')} {GONE}\n"
    target = rule.target_for("")
    text = "".join(captures[p] if isinstance(p, int) else quote_target(p) for p in rule.pieces(target))
    destination = paths.target(text if is_elsewhere(target) else f"./{text}")
    return f"{paths.source('')}{source} {destination} {rule.status}\n"


def _netlify_source(rule: Rule) -> tuple[str | None, list[str]]:
    """Returns a rule's path, if Netlify can say it, and what stands in a target for each capture."""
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


def merged(file: Path, name: str, lines: bytes, root: str, names_folder: str) -> bytes:
    """Returns the file with `lines` in the block of `name`.

    The first match wins, so a new block follows the author's rules, but not one that catches all of `root`.
    """
    theirs = file.read_bytes() if file.is_file() else b""
    newline = b"\r\n" if b"\r\n" in theirs else b"\n"
    begin, end = (f"# {word} WebLinker {name}".encode() for word in ("BEGIN", "END"))
    block = b"".join(line + newline for line in (begin, *lines.splitlines(), end))
    rows = theirs.splitlines(keepends=True)
    marks = [at for at, row in enumerate(rows) if row.removeprefix(b"\xef\xbb\xbf").strip() in (begin, end)]
    if b"\0" in theirs:
        raise LrnError("this is not UTF-8 text, so nothing can be added", "Save it as UTF-8.", file=file)
    if len(marks) == 2:
        first, last = marks
        return b"".join([*rows[:first], block, *rows[last + 1 :]])
    if marks:
        cause = f"the lines `{begin.decode()}` and `{end.decode()}` must each be there once"
        fix = "Restore them, or delete both with what is between."
        raise LrnError(cause, fix, file=file, line=marks[0] + 1)
    ours = (root + names_folder).encode()
    rows = [row if row.endswith(b"\n") else row + newline for row in _without_export(rows, lines, ours)]
    place = next((at for at, row in enumerate(rows) if _catches(row, ours)), len(rows))
    return b"".join([*rows[:place], block, *rows[place:]])


def _without_export(rows: list[bytes], lines: bytes, names_folder: bytes) -> list[bytes]:
    """Drops the lines of an export that had no marks, which would keep leading where they did then."""
    named = {line for line in lines.splitlines() if line.startswith(names_folder)}
    if named.isdisjoint(row.strip() for row in rows):
        return rows
    sources = tuple(source + b" " for source, _, _ in (line.partition(b" ") for line in lines.splitlines()))
    return [row for row in rows if not row.startswith(sources)]


def _catches(row: bytes, path: bytes) -> bool:
    wildcard = re.match(rb"(?:\xef\xbb\xbf)?\s*(/\S*)\*\s", row)
    return wildcard is not None and path.startswith(wildcard.group(1))
