"""For links that have broken already: `lrn migrate`, `lrn backfill` and `lrn recover`."""

import json
import re
import shlex
import sys
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

import click

from lrn_console.cli.options import (
    Output,
    checked,
    exclude_option,
    format_option,
    old_site_option,
    patterns,
    site_address,
)
from lrn_console.cli.output import FOUND_ERRORS, emit, json_option, progress_bar, say, say_finding
from lrn_console.wording import count
from lrn_core import home, limits
from lrn_core.errors import LrnError
from lrn_robot.support.findings import Severity

if TYPE_CHECKING:
    from lrn_robot.formats.migration import Migration, Move
    from lrn_robot.formats.recovering import Recovery
    from lrn_robot.formats.redirects import Written
    from lrn_robot.site.editions import Edition

_FORMATS = ("text", "json", "csv", "html", "tsv", "apache", "netlify", "nginx", "inventory", "static")
_FOR_SERVERS = ("apache", "netlify", "nginx")
_FORMAT_BY_ENDING = {
    ".txt": "text",
    ".json": "json",
    ".jsonl": "json",
    ".csv": "csv",
    ".html": "html",
    ".tsv": "tsv",
    ".htaccess": "apache",
    "_redirects": "netlify",
    ".conf": "nginx",
    ".inv": "inventory",
}
_NEED_A_PLACE = ("nginx", "inventory", "static")


@click.command()
@click.argument("old")
@click.argument("new")
@click.option(
    "-o",
    "--output",
    type=Output(dir_okay=True),
    help="The file to write. Its name or extension chooses the format.",
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="What to write. `html` is a report, and `static` adds redirect pages to the folder given with -o.",
)
@click.option(
    "--root",
    metavar="URL",
    callback=site_address,
    help="The new site's URL, or its path on the host, such as /docs/.",
)
@click.option("--clean-urls", is_flag=True, help="The host serves faq.html for `faq`.")
@click.option("--queries", metavar="KEYS", help="Query parameters that tell pages apart, such as p,page_id.")
@old_site_option
@exclude_option
@json_option
@click.pass_context
def migrate(
    ctx: click.Context,
    old: str,
    new: str,
    output: Path | None,
    format_: str | None,
    root: str | None,
    clean_urls: bool,
    queries: str | None,
    old_site: str | None,
    exclude: tuple[str, ...],
    as_json: bool,
) -> None:
    """Write redirects from an old copy of a site to the new one.

    OLD and NEW are each a folder of HTML, a URL, a zip, tar or WARC file, or git:REV[:FOLDER].
    This command needs no set-up, and stores nothing.
    """
    from lrn_core.settings.file import validated
    from lrn_core.settings.values import check_parameter
    from lrn_robot.formats import migration

    format_ = _format_for(format_, output, as_json)
    keys = (
        [checked(check_parameter, key, "--queries") for key in queries.replace(",", " ").split()]
        if queries
        else None
    )
    given = {"host": {"root": root, "clean_urls": clean_urls or None}, "queries": keys}
    settings = validated(given | {"exclude": patterns(exclude, "--exclude")})
    with progress_bar() as progress, migration.migrate(ctx.obj, old, new, settings, progress) as done:
        moves = sorted(done.moves + done.unchanged) if old_site else done.moves
        if done.is_at_another_path and not old_site and format_ not in ("text", "json", "csv", "html"):
            fix = (
                "If the site has moved, give its old address as --old-site. If not, give its path as --root."
            )
            raise LrnError("the two editions are at different paths, so it is unclear what to redirect", fix)
        if format_ == "static" and output:
            from lrn_robot.formats.static.export import Options, export_table

            exported = export_table(done.table(), output, Options(old_site=old_site), progress)
            written, findings = None, exported.findings
            done.notes += [
                *exported.notes,
                *(f"Left {path} alone: the site has its own." for path in exported.kept),
            ]
        else:
            written = _written(done, moves, format_, output or Path("-"), old_site)
            findings = [finding._replace(severity=Severity.WARNING) for finding in written.findings]
    if format_ in _FOR_SERVERS and (sections := done.beyond_a_server()):
        done.notes.append(
            f"A server cannot redirect links to sections, so this leaves out {count(len(sections), 'move')}, "
            f"such as {sections[0].old}. `--format static` forwards those too."
        )
    _deliver(written, output, format_)
    for move in moves if as_json and output else ():
        emit(move.as_json())
    for finding in done.findings + findings:
        say_finding(finding)
    _say_summary(done, is_report_wanted=format_ != "html")
    _say_how_to_keep(done, settings.given())
    if any(finding.severity is Severity.ERROR for finding in findings):
        ctx.exit(FOUND_ERRORS)


def _format_for(chosen: str | None, output: Path | None, as_json: bool) -> str:
    name = output.name.lower() if output else ""
    by_name = next((format_ for ending, format_ in _FORMAT_BY_ENDING.items() if name.endswith(ending)), None)
    format_ = chosen or by_name or ("json" if as_json else None if output else "text")
    if format_ is None:
        raise LrnError(
            f"the name {output} gives no format", f"Add --format with one of {', '.join(_FORMATS)}."
        )
    if output is None and (format_ in _NEED_A_PLACE or (as_json and format_ != "json")):
        raise LrnError(f"--format {format_} needs a place to write to", "Give one with -o.")
    if output and output.exists() and output.is_dir() != (format_ == "static"):
        raise LrnError(
            f"--format {format_} writes a {'folder' if format_ == 'static' else 'file'}", file=output
        )
    return format_


def _written(
    done: "Migration", moves: "list[Move]", format_: str, output: Path, old_site: str | None
) -> "Written":
    from lrn_robot.formats import migration
    from lrn_robot.formats.exporting import EXPORTERS, FileExport
    from lrn_robot.formats.redirects import Written
    from lrn_robot.formats.relocation import table_for_old_site

    if format_ in EXPORTERS:
        table = done.table(output.stem if format_ == "nginx" else "")  # where maps share one set of variables
        table = table_for_old_site(table, old_site, format_) if old_site else table
        return EXPORTERS[format_](FileExport(table, output, table.serving.root, has_names=False))
    if format_ == "html":
        data, is_earlier = migration.as_report(done, done.moves, output), migration.is_report
    elif format_ == "csv":
        data, is_earlier = migration.as_csv(moves), migration.is_csv_map
    elif format_ == "json":
        data, is_earlier = "".join(f"{json.dumps(move.as_json())}\n" for move in moves).encode(), _is_json_map
    else:
        data, is_earlier = "".join(f"{_line_for(move)}\n" for move in moves).encode(), _is_text_map
    return Written({"": data}, len(moves), 0, [], is_earlier)


def _is_json_map(data: bytes) -> bool:
    return data.startswith(b'{"old": ')


def _is_text_map(data: bytes) -> bool:
    return all(re.fullmatch(rb".+ -> (lost|\S*[./]\S*)(  \(.*\))?", line) for line in data.splitlines())


def _line_for(move: "Move") -> str:
    if move.new:
        return f"{move.old} -> {move.new}" + (f"  (doubtful: {move.why})" if move.is_doubtful else "")
    return f"{move.old} -> lost" + "".join(f"  (perhaps {one.target})" for one in move.candidates[:1])


def _deliver(written: "Written | None", output: Path | None, format_: str) -> None:
    from lrn_robot.formats.exporting import save

    if output:
        say(f"Wrote {' and '.join(save(written, output)) if written else output}.", aside=True)
    elif written and format_ == "text":
        for line in written.files[""].decode().splitlines():
            say(line)
    elif written:
        _write_bytes(written.files[""])


def _say_summary(done: "Migration", is_report_wanted: bool) -> None:
    lost = sum(1 for move in done.moves if not move.new)
    doubtful = sum(1 for move in done.moves if move.is_doubtful)
    lines = [
        *done.notes,
        f"{count(len(done.moves) + len(done.unchanged), 'old address')}: {len(done.moves) - lost:,} moved "
        f"({doubtful:,} doubtful), {lost:,} lost, {len(done.unchanged):,} unchanged.",
    ]
    if done.reused:
        lines.append(f"Of the unchanged addresses, {len(done.reused):,} now have other content.")
    if is_report_wanted and (lost or doubtful or done.reused):
        lines.append("To look through those, add `-o report.html`.")
    for line in lines:
        say(line, aside=True)


def _say_how_to_keep(done: "Migration", settings: dict[str, object]) -> None:
    is_lasting = Path(done.new).is_dir() or "://" in done.new
    base, old = shlex.quote(done.new) if is_lasting else "FOLDER", shlex.quote(done.old)
    lines = ["To keep this map true as the site changes:", f"  lrn add DOCS {base}"]
    lines += [f"  # in DOCS.yaml, set {key}: {json.dumps(value)}" for key, value in settings.items()]
    lines.append(f"  lrn build DOCS && lrn backfill DOCS {old}")
    for line in lines:
        say(line, aside=True)


@click.command()
@click.argument("name")
@click.argument("editions", nargs=-1, required=True, metavar="EDITION...")
@click.option("--git", "in_git", is_flag=True, help="The editions are git revisions, or patterns of tags.")
@click.option("--run", "command", metavar="COMMAND", help="With --git: the command that generates the site.")
@click.option("--output", metavar="FOLDER", help="With --git: the folder that the command writes.")
@click.option("--dry-run", is_flag=True, help="Report what would be added, and write nothing.")
@click.option("--verbose", "-v", is_flag=True, help="List every address, however many there are.")
@json_option
@click.pass_context
def backfill(
    ctx: click.Context,
    /,
    name: str,
    editions: tuple[str, ...],
    dry_run: bool,
    verbose: bool,
    as_json: bool,
    **git: Any,
) -> None:
    """Add redirects for the addresses of a site's earlier editions.

    List the editions oldest first. Each is a folder of HTML, a URL, a zip, tar or WARC file, or
    git:REV[:FOLDER].
    """
    from lrn_console.cli.build_report import emit_report, say_report
    from lrn_robot.names import backfilling

    infostructure = home.find(ctx.obj, name)
    with progress_bar() as progress:
        report = backfilling.backfill(infostructure, _editions(editions, **git), dry_run, progress)
    if as_json:
        emit_report(report, dry_run)
    else:
        say_report(report, dry_run, verbose)
    ctx.exit(FOUND_ERRORS if report.has_errors else 0)


def _editions(
    typed: tuple[str, ...], in_git: bool, command: str | None, output: str | None
) -> "list[Edition]":
    from lrn_robot.site.editions import Edition, Generator
    from lrn_robot.site.revisions import revisions_matching

    if not in_git:
        if command or output:
            raise LrnError("--run and --output go with --git")
        return list(map(Edition, typed))
    if command and not output:
        raise LrnError("--run needs --output", "Give the folder that the command writes, such as site.")
    revisions = dict.fromkeys(revision for pattern in typed for revision in revisions_matching(pattern))
    if not command:
        return [Edition(f"git:{revision}:{output or ''}".rstrip(":")) for revision in revisions]
    if not output or PurePath(output).is_absolute():
        raise LrnError("--output counts from where the command runs", "Give a relative path, such as site.")
    return [Edition(revision, Generator(command, output)) for revision in revisions]


@click.command()
@click.argument("name")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
@click.option(
    "--apply", "applies", is_flag=True, help="Apply the sure proposals, and keep the others for review."
)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=limits.RECOVERED_ADDRESSES,
    show_default=True,
    help="Handle at most this many addresses, those with the most hits.",
)
@format_option("csv", help="`csv` is for a spreadsheet.")
@json_option
@click.pass_obj
def recover(
    directory: Path, name: str, files: tuple[Path, ...], applies: bool, limit: int, style: str, as_json: bool
) -> None:
    """Propose a target for each dead address in a log or a list.

    A FILE is an access log of Apache or nginx, a CSV export, a sitemap, or a list of addresses.
    """
    from lrn_robot.formats import recovering
    from lrn_robot.formats.spreadsheets import dump_csv

    infostructure = home.find(directory, name)
    with progress_bar() as progress:
        done = recovering.recover(infostructure, files, applies, limit, progress)
    if style == "csv" and not as_json:
        _write_bytes(dump_csv([recovering.Proposal._fields, *done.proposals]))
    for proposal in done.proposals:
        if as_json or style == "json":
            emit(proposal._asdict())
        elif style == "text":
            how = f"{'->' if proposal.sure else 'perhaps'} {proposal.target}  " if proposal.target else ""
            say(f"{proposal.hits:7,}  {proposal.name}  {how}({proposal.why})")
    _say_recovered(done, infostructure.name, applies)


def _say_recovered(done: "Recovery", name: str, applies: bool) -> None:
    sure = sum(1 for one in done.proposals if one.sure)
    doubtful = sum(1 for one in done.proposals if one.target) - sure
    lines = [
        *done.notes,
        f"{count(len(done.proposals), 'dead address')}: {sure:,} sure, {doubtful:,} doubtful, "
        f"{len(done.proposals) - sure - doubtful:,} with no proposal.",
    ]
    if done.passed_over:
        lines.append(
            f"Passed over: {', '.join(f'{n:,} {why}' for why, n in done.passed_over.most_common())}."
        )
    if applies:
        bound, waiting = sum(r.resolves for r in done.added), sum(bool(r.successors) for r in done.added)
        lines.append(f"Bound {count(bound, 'name')}; {waiting:,} more wait for `lrn review {name}`.")
    elif sure or doubtful:
        lines.append(
            "Nothing was changed. --apply binds the sure ones, and keeps the doubtful ones for review."
        )
    for line in lines:
        say(line, aside=True)


def _write_bytes(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.flush()
