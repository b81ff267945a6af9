"""`lrn export`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lrn_console.cli.options import Output, checked
from lrn_console.cli.output import FOUND_ERRORS, emit, json_option, progress_bar, say, say_finding
from lrn_console.wording import count
from lrn_core import home
from lrn_robot.support.findings import Severity

if TYPE_CHECKING:
    from lrn_core.lookup.table import Table
    from lrn_robot.formats.redirects import Written
    from lrn_robot.formats.static.export import Exported


@click.group()
def export() -> None:
    """Write names in a form that needs no resolver."""


@export.command()
@click.argument("name")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The built site to add to. Any other folder also gets a copy of the base, kept up to date.",
)
@click.option("--prefix", metavar="FOLDER", help="Where the names go within the site. Default: lrn/NAME.")
@json_option
@click.pass_context
def static(ctx: click.Context, name: str, output: Path, prefix: str | None, as_json: bool) -> None:
    """Add what makes old links and short names work on a static host."""
    from lrn_robot.formats.static.export import Options, export_static

    infostructure = home.find(ctx.obj, name)
    with progress_bar() as progress:
        done = export_static(infostructure, output, Options(prefix), progress)
    for finding in done.findings:
        say_finding(finding)
    if as_json:
        findings = [finding._asdict() for finding in done.findings]
        emit({"infostructure": infostructure.name, **done._asdict(), "findings": findings})
    else:
        _say_exported(done, output)
    if any(finding.severity is Severity.ERROR for finding in done.findings):
        ctx.exit(FOUND_ERRORS)


def _say_exported(done: "Exported", output: Path) -> None:
    for note in done.notes:
        say(note, aside=True)
    for path in done.kept:
        say(f"Left {path} alone: the site has its own.", aside=True)
    if done.copied:
        say(f"Copied {count(done.copied, 'file')} of the site.")
    say(f"Added {count(done.files, 'file')}, and a forwarding script to {count(done.forwarding, 'page')}.")
    if done.redirects:
        say(f"Wrote {count(done.redirects, 'redirect')} for the host.")
    say(f"The names are in {output / done.prefix}. Other sites can name its frags.txt under `links:`.")
    say(f"Link to a section as {done.prefix}?name=NAME, which works on any host.")


def _to_file(command: Callable[..., None]) -> click.Command:
    output = click.option(
        "-o",
        "--output",
        required=True,
        type=Output(),
        help="The file to write.",
    )
    return export.command()(click.argument("name")(output(json_option(click.pass_obj(command)))))


_root_option = click.option(
    "--root", metavar="PATH", help="The site's path on its host. Default: that of `site`, or /."
)


@_to_file
@click.option(
    "--at-root", is_flag=True, help="Also answer old paths and rules at /, as `lrn serve --root` does."
)
def nginx(directory: Path, name: str, output: Path, at_root: bool, as_json: bool) -> None:
    """Write maps for nginx, and beside them their location block."""
    from lrn_robot.formats.nginx import nginx_files

    _write(directory, name, output, as_json, lambda table: nginx_files(table, output, at_root))


@_to_file
@_root_option
def netlify(directory: Path, name: str, output: Path, root: str | None, as_json: bool) -> None:
    """Write a _redirects file, or add to yours."""
    from lrn_core.settings.model import check_root
    from lrn_robot.formats.netlify import netlify_file

    _write(
        directory,
        name,
        output,
        as_json,
        lambda table: netlify_file(table, checked(check_root, root, "--root"), output),
    )


@_to_file
@_root_option
def tsv(directory: Path, name: str, output: Path, root: str | None, as_json: bool) -> None:
    """Write a table of old address, new address and status."""
    from lrn_core.settings.model import check_root
    from lrn_robot.formats.tsv import tsv_file

    _write(
        directory, name, output, as_json, lambda table: tsv_file(table, checked(check_root, root, "--root"))
    )


@_to_file
def inventory(directory: Path, name: str, output: Path, as_json: bool) -> None:
    """Write a Sphinx objects.inv of the names."""
    from lrn_core.inventory import dump_inventory, is_inventory_of
    from lrn_robot.formats.redirects import Written

    def written(table: "Table") -> Written:
        return Written(
            {"": b"".join(dump_inventory(table))},
            table.about.listed,
            0,
            [],
            partial(is_inventory_of, table.name),
        )

    _write(directory, name, output, as_json, written)


def _write(
    directory: Path, name: str, output: Path, as_json: bool, make: "Callable[[Table], Written]"
) -> None:
    from lrn_core.lookup.opening import open_published
    from lrn_robot.publish.output import refuse_if_theirs, write_file

    table = open_published(home.find(directory, name))
    written = make(table)
    files = {f"{output}{suffix}": data for suffix, data in written.files.items()}
    for file in files:
        refuse_if_theirs(Path(file), written.is_replaceable, "export of this kind")
    for file, data in files.items():
        write_file(Path(file), data)
    for finding in written.findings:
        say_finding(finding._replace(severity=Severity.WARNING))
    if as_json:
        findings = [finding._asdict() for finding in written.findings]
        counts = {"names": written.names, "rules": written.rules}
        emit({"infostructure": table.name, "files": list(files), **counts, "findings": findings})
    else:
        what = f"{count(written.names, 'name')} and {count(written.rules, 'rule')}"
        say(f"Wrote {what} to {' and '.join(files)}.")


COMMANDS = (export,)
