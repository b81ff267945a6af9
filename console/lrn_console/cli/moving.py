"""`lrn move`."""

from pathlib import Path
from typing import Any

import click

from lrn_console.cli.options import host_options, subject_of
from lrn_console.cli.output import emit, json_option, progress_bar, say
from lrn_console.wording import count, place


@click.command()
@click.argument("target")
@click.argument("old")
@click.argument("new")
@click.option("--dry-run", is_flag=True, help="List the links that would change, and change nothing.")
@host_options
@json_option
@click.pass_obj
def move(
    directory: Path, /, target: str, old: str, new: str, dry_run: bool, as_json: bool, **host: Any
) -> None:
    """Move a page, file or folder, and fix the links. TARGET is an infostructure or a folder."""
    from lrn_robot.move import move as moving

    with progress_bar() as progress:
        done = moving.move(subject_of(directory, target, host), old, new, dry_run, progress)
    for fixed in done.mends:
        if as_json:
            emit(fixed._asdict())
        else:
            say(f"{place(fixed.page, fixed.line)}: {fixed.link} -> {fixed.fix}")
    links = f"{count(len(done.mends), 'link')} in {count(len({fixed.page for fixed in done.mends}), 'file')}"
    changes = f"{links}, and {count(done.names, 'name')}" if done.names else links
    old, new = done.move
    summary = f"Would move {old} to {new}, and change" if dry_run else f"Moved {old} to {new}, and changed"
    say(f"{summary} {changes}", bold=True, aside=as_json)
    if done.loses_names:
        say(f"warning: {new} is private or unnamed, so a build will find its names lost.", aside=True)
    if done.takes_start:
        say(f"warning: {old} holds the start page. Set `start:`, or put a page in its place.", aside=True)
