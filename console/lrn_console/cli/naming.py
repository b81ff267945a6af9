"""Looking names up (`lrn names`, `resolve`) and changing them (`bind`, `retire`, `forget`, `review`)."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lrn_console.cli.output import FOUND_ERRORS, emit, json_option, say, say_error, say_record
from lrn_console.wording import count
from lrn_core import home
from lrn_core.lookup.opening import open_published
from lrn_core.lookup.resolving import look_up_typed, suggestions
from lrn_core.names.record import Kind, Record, State
from lrn_core.pages.wording import explanation
from lrn_core.rules.request import Request

if TYPE_CHECKING:
    from lrn_robot.names.decisions import Decisions

_NOTES_SHOWN = 5


@click.command()
@click.argument("name")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice([kind for kind in Kind if kind is not Kind.RULE], case_sensitive=False),
    help="List only names of this kind.",
)
@click.option(
    "--state",
    "states",
    multiple=True,
    type=click.Choice(State, case_sensitive=False),
    help="List only those in this state.",
)
@json_option
@click.pass_obj
def names(
    directory: Path, name: str, kinds: tuple[Kind, ...], states: tuple[State, ...], as_json: bool
) -> None:
    """List a site's names, with their states and targets."""
    for record in open_published(home.find(directory, name)):
        if record.kind in (kinds or Kind) and record.state in (states or State):
            say_record(record, as_json)


@click.command()
@click.argument("name")
@click.argument("asked", nargs=-1, required=True, metavar="name...")
@click.option("--accept", default="", metavar="TYPES", help="The Accept header, for rules that depend on it.")
@click.option(
    "--agent", default="", metavar="TEXT", help="The User-Agent header, for rules that depend on it."
)
@click.option(
    "--language", default="", metavar="TAGS", help="The Accept-Language header, for rules that depend on it."
)
@json_option
@click.pass_context
def resolve(
    ctx: click.Context,
    name: str,
    asked: tuple[str, ...],
    accept: str,
    agent: str,
    language: str,
    as_json: bool,
) -> None:
    """Show where names lead. Exits 1 if one of them does not resolve."""
    table = open_published(home.find(ctx.obj, name))
    status = 0
    for wanted in (typed.lstrip("/") for typed in asked):
        answer = look_up_typed(wanted, table, Request(accept, agent, language))
        if record := answer.record_for(wanted):
            say_record(record, as_json)
        elif as_json:
            emit(answer.details(wanted))
        if not answer.target:
            offered = ", ".join(record.name for record in suggestions(wanted, answer, table))
            say_error(explanation(wanted, answer.record) + (f" Try {offered}." if offered else ""))
            status = FOUND_ERRORS
    ctx.exit(status)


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
    """Point a name, or all that match a pattern, at another target.

    TARGET is another name, an address such as page.html#id, or a URL.

    This also applies to the other names of the same section.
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
    """Mark a name, or all that match a pattern, as permanently gone.

    This also applies to the other names of the same section.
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
    """Erase a name that was published by mistake.

    A pattern erases all the names that match it.
    """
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
    """Decide about lost names and doubtful moves, one at a time."""
    from lrn_console.cli.reviewing import Dialogue, emit_questions

    if as_json:
        emit_questions(home.find(directory, name))
    else:
        Dialogue(home.find(directory, name)).run()


def _report(changed: list[Record], decisions: "Decisions", as_json: bool) -> None:
    for record in changed:
        say_record(record, as_json)
    for note in decisions.left_alone[:_NOTES_SHOWN]:
        say(f"warning: {note}", aside=True)
    if (more := len(decisions.left_alone) - _NOTES_SHOWN) > 0:
        say(f"warning: {count(more, 'more name')} left alone likewise.", aside=True)
