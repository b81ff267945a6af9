"""`lrn bind`, `lrn retire`, `lrn forget` and `lrn review`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lrn_console.cli.output import emit, json_option, say, say_record
from lrn_console.wording import count
from lrn_core import home
from lrn_core.names.record import Record

if TYPE_CHECKING:
    from lrn_robot.names.decisions import Decisions

_NOTES_SHOWN = 5


def _decision_options(command: Callable[..., None]) -> Callable[..., None]:
    lost = click.option("--lost", is_flag=True, help="Match only names that are lost.")
    dry_run = click.option("--dry-run", is_flag=True, help="Show the result, and change nothing.")
    return lost(dry_run(json_option(click.pass_obj(command))))


@click.command()
@click.argument("name")
@click.argument("pattern", metavar="name")
@click.argument("target")
@_decision_options
def bind(
    directory: Path, name: str, pattern: str, target: str, lost: bool, dry_run: bool, as_json: bool
) -> None:
    """Point a name, or all that match a pattern, at TARGET: a name, a place or a URL.

    The other names of the same section go along.
    """
    from lrn_robot.names.decisions import deciding

    with deciding(home.find(directory, name), "bind", dry_run, lost) as decisions:
        changed = decisions.bind(pattern, target)
    _report(changed, decisions, as_json)


@click.command()
@click.argument("name")
@click.argument("pattern", metavar="name")
@_decision_options
def retire(directory: Path, name: str, pattern: str, lost: bool, dry_run: bool, as_json: bool) -> None:
    """Say that a name, or all that match a pattern, is gone for good.

    The other names of the same section go along.
    """
    from lrn_robot.names.decisions import deciding

    with deciding(home.find(directory, name), "retire", dry_run, lost) as decisions:
        changed = decisions.retire(pattern)
    _report(changed, decisions, as_json)


@click.command()
@click.argument("name")
@click.argument("pattern", metavar="name")
@_decision_options
def forget(directory: Path, name: str, pattern: str, lost: bool, dry_run: bool, as_json: bool) -> None:
    """Erase a name that was published by mistake, or all that match a pattern."""
    from lrn_robot.names.decisions import deciding

    with deciding(home.find(directory, name), "forget", dry_run, lost) as decisions:
        forgotten = decisions.forget(pattern)
    for record in forgotten:
        if as_json:
            emit(record.details() | {"state": "forgotten", "target": ""})
        else:
            say(f"{'Would forget' if dry_run else 'Forgot'} {record.name}")
    _report([], decisions, as_json)
    if any(record.resolves for record in forgotten):
        say("The next build names that content again, unless it is removed or under `exclude`.", aside=True)


@click.command()
@click.argument("name")
@json_option
@click.pass_obj
def review(directory: Path, name: str, as_json: bool) -> None:
    """Go through lost names and the least sure bindings, old beside new."""
    from lrn_console.cli.reviewing import Review

    session = Review(home.find(directory, name))
    if as_json:
        session.emit()
    else:
        session.walk()


def _report(changed: list[Record], decisions: "Decisions", as_json: bool) -> None:
    for record in changed:
        say_record(record, as_json)
    for note in decisions.left_alone[:_NOTES_SHOWN]:
        say(f"warning: {note}", aside=True)
    if (more := len(decisions.left_alone) - _NOTES_SHOWN) > 0:
        say(f"warning: {count(more, 'more name')} left alone likewise.", aside=True)


COMMANDS = (bind, retire, forget, review)
