"""`lrn export`."""

from pathlib import Path

import click

from lrn_console.cli.output import count, emit, json_option, progress_bar, say, say_finding
from lrn_core import home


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
    help="The built site to add to. An empty or new folder first gets a copy of the base.",
)
@click.option("--prefix", metavar="FOLDER", help="Where the names go within the site. Default: lrn/NAME.")
@json_option
@click.pass_obj
def static(directory: Path, name: str, output: Path, prefix: str | None, as_json: bool) -> None:
    """Add what makes old links and short names work on a static host."""
    from lrn_robot.export.installing import export_static

    infostructure = home.find(directory, name)
    with progress_bar() as progress:
        done = export_static(infostructure, output, prefix, progress)
    for finding in done.findings:
        say_finding(finding)
    if as_json:
        findings = [finding._asdict() for finding in done.findings]
        emit({"infostructure": infostructure.name, **done._asdict(), "findings": findings})
        return
    for path in done.kept:
        say(f"Left {path} alone: the site has its own.", aside=True)
    if done.copied:
        say(f"Copied {count(done.copied, 'file')} of the site.")
    say(f"Added {count(done.files, 'file')}, and a forwarding script to {count(done.forwarding, 'page')}.")
    say(f"The names are in {output / done.prefix}. Other sites can name its frags.txt under `links:`.")


COMMANDS = (export,)
