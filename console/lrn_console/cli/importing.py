"""`lrn import`."""

from pathlib import Path

import click

from lrn_console.cli.options import checked
from lrn_console.cli.output import DRY_RUN_NOTE, FOUND_ERRORS, emit, json_option, say, say_finding
from lrn_console.wording import count
from lrn_robot.support.findings import Severity

_FORMATS = ("apache", "csv", "mkdocs", "netlify", "obo", "tsv", "vercel")


@click.command("import")
@click.argument("format_", metavar="FORMAT", type=click.Choice(_FORMATS, case_sensitive=False))
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--name", required=True, help="The infostructure to create, or to add to.")
@click.option(
    "--site", metavar="URL", help="For a new infostructure, the site that targets such as /docs/ are on."
)
@click.option("--dry-run", is_flag=True, help="Report, and write nothing.")
@click.option("--strict", is_flag=True, help="Exit 1 if a line was not imported.")
@json_option
@click.pass_context
def import_(
    ctx: click.Context,
    format_: str,
    path: Path,
    name: str,
    site: str | None,
    dry_run: bool,
    strict: bool,
    as_json: bool,
) -> None:
    """Import another tool's redirects. FORMAT is apache, csv, mkdocs, netlify, obo, tsv or vercel."""
    from lrn_core.settings.values import check_site
    from lrn_robot.formats.importing import import_redirects

    done = import_redirects(ctx.obj, name, format_, path, checked(check_site, site, "--site"), dry_run)
    left = sum(1 for finding in done.findings if finding.severity is Severity.ERROR)
    for finding in done.findings:
        say_finding(finding._replace(severity=Severity.WARNING))
    if as_json:
        findings = [finding._asdict() for finding in done.findings]
        about = {"infostructure": done.infostructure.name, "left_out": left, "findings": findings}
        emit(done._asdict() | about)
    else:
        for note in done.notes:
            say(note, aside=True)
        say(
            f"{done.infostructure.name}: {count(done.names, 'name')}, {count(done.rules, 'rule')} and "
            f"{count(done.tests, 'test')} imported; {done.known:,} there already; "
            f"{count(left, 'line')} not carried over" + (DRY_RUN_NOTE if dry_run else ""),
            bold=True,
        )
    is_empty = not (done.names or done.rules or done.known)
    ctx.exit(FOUND_ERRORS if left and (strict or is_empty) else 0)
