"""`lrn export`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lrn_console.cli.options import Output, checked, old_site_option
from lrn_console.cli.output import FOUND_ERRORS, emit, json_option, progress_bar, say, say_finding
from lrn_console.wording import count
from lrn_core import home
from lrn_core.errors import LrnError
from lrn_robot.support.findings import Severity

if TYPE_CHECKING:
    from lrn_robot.formats.static.export import Exported


@click.group()
def export() -> None:
    """Write redirects for a static host or another web server."""


@export.command()
@click.argument("name")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The generated site to add to. Any other folder also gets a copy of the site.",
)
@click.option(
    "--prefix",
    metavar="FOLDER",
    help="Where the names go within the site. Default: the path of `lrn`, or lrn/NAME.",
)
@old_site_option
@json_option
@click.pass_context
def static(
    ctx: click.Context, name: str, output: Path, prefix: str | None, old_site: str | None, as_json: bool
) -> None:
    """Add the files that make old links and names work on a static host."""
    from lrn_robot.formats.static.export import Options, export_static

    infostructure = home.find(ctx.obj, name)
    with progress_bar() as progress:
        done = export_static(infostructure, output, Options(prefix, old_site=old_site), progress)
    for finding in done.findings:
        say_finding(finding)
    if as_json:
        findings = [finding._asdict() for finding in done.findings]
        emit({"infostructure": infostructure.name, **done._asdict(), "findings": findings})
    else:
        say_exported(done, output)
        say(f"The names are in {output / done.prefix}. Other sites can name its frags.txt under `links:`.")
        say(f"Link to a section as {done.prefix}?name=NAME, which works on any host.")
    if any(finding.severity is Severity.ERROR for finding in done.findings):
        ctx.exit(FOUND_ERRORS)


def say_exported(done: "Exported", output: Path) -> None:
    for note in done.notes:
        say(note, aside=True)
    for path in done.kept:
        say(f"Left {path} alone: the site has its own.", aside=True)
    if done.copied:
        say(f"Copied {count(done.copied, 'file')} of the site.")
    say(f"Added {count(done.files, 'file')}, and a forwarding script to {count(done.forwarding, 'page')}.")
    if done.redirects:
        say(f"Wrote {count(done.redirects, 'redirect')} for the host.")


def _to_file(command: Callable[..., None]) -> click.Command:
    output = click.option("-o", "--output", required=True, type=Output(), help="The file to write.")
    return export.command()(click.argument("name")(output(json_option(click.pass_obj(command)))))


_root_option = click.option(
    "--root", metavar="PATH", help="The site's path on its host. Default: that of `site`, or /."
)


@_to_file
@click.option(
    "--at-root", is_flag=True, help="Also answer old paths and rules at /, as `lrn serve --root` does."
)
@old_site_option
def nginx(directory: Path, at_root: bool, **options: Any) -> None:
    """Write redirect maps for nginx, and a location block that uses them."""
    _write(directory, "nginx", root="/" if at_root else None, **options)


@_to_file
@_root_option
@old_site_option
def apache(directory: Path, **options: Any) -> None:
    """Write an .htaccess file, or add to yours."""
    _write(directory, "apache", **options)


@_to_file
@_root_option
@old_site_option
def netlify(directory: Path, **options: Any) -> None:
    """Write a _redirects file, or add to yours."""
    _write(directory, "netlify", **options)


@_to_file
@_root_option
@old_site_option
def tsv(directory: Path, **options: Any) -> None:
    """Write a table of old address, new address and status."""
    _write(directory, "tsv", **options)


@_to_file
def inventory(directory: Path, **options: Any) -> None:
    """Write the names as a Sphinx inventory (objects.inv)."""
    _write(directory, "inventory", **options)


def _write(
    directory: Path,
    format_: str,
    name: str,
    output: Path,
    as_json: bool,
    root: str | None = None,
    old_site: str | None = None,
) -> None:
    from lrn_core.lookup.opening import open_published
    from lrn_core.settings.values import check_root
    from lrn_robot.formats.exporting import EXPORTERS, FileExport, save
    from lrn_robot.formats.relocation import table_for_old_site

    table, root = open_published(home.find(directory, name)), checked(check_root, root, "--root")
    if old_site and root:
        raise LrnError("--old-site says where the redirects are answered", "Leave out --root and --at-root.")
    if old_site:
        table = table_for_old_site(table, old_site, format_)
    written = EXPORTERS[format_](FileExport(table, output, old_site or root))
    files = save(written, output)
    for finding in written.findings:
        say_finding(finding._replace(severity=Severity.WARNING))
    if as_json:
        findings = [finding._asdict() for finding in written.findings]
        counts = {"names": written.names, "rules": written.rules}
        emit({"infostructure": table.name, "files": files, **counts, "findings": findings})
    else:
        what = f"{count(written.names, 'name')} and {count(written.rules, 'rule')}"
        say(f"Wrote {what} to {' and '.join(files)}.")
