"""`lrn names` and `lrn resolve`."""

from pathlib import Path

import click

from lrn_console.cli.output import FOUND_ERRORS, complain, emit, json_option, say_record
from lrn_core import home
from lrn_core.addresses import Location
from lrn_core.lookup.probe import look_up
from lrn_core.lookup.sources import open_published
from lrn_core.names.record import Kind, Record, State
from lrn_core.pages.wording import story
from lrn_core.resolving import Outcome, suggestions


@click.command()
@click.argument("name")
@click.option(
    "--kind", "kinds", multiple=True, type=click.Choice(Kind, case_sensitive=False), help="Only this kind."
)
@click.option(
    "--state",
    "states",
    multiple=True,
    type=click.Choice(State, case_sensitive=False),
    help="Only this state.",
)
@json_option
@click.pass_obj
def names(
    directory: Path, name: str, kinds: tuple[Kind, ...], states: tuple[State, ...], as_json: bool
) -> None:
    """List names: name, kind, state, target and description."""
    for record in open_published(home.find(directory, name)):
        if record.kind in (kinds or Kind) and record.state in (states or State):
            say_record(record, as_json)


@click.command()
@click.argument("name")
@click.argument("asked", nargs=-1, required=True, metavar="name...")
@json_option
@click.pass_context
def resolve(ctx: click.Context, name: str, asked: tuple[str, ...], as_json: bool) -> None:
    """Say where names lead. Exits 1 if one does not resolve."""
    table = open_published(home.find(ctx.obj, name))
    status = 0
    for wanted in (typed.encode(errors="replace").decode().lstrip("/") for typed in asked):
        answer = look_up(wanted, table)
        if answer.outcome is Outcome.UNKNOWN:
            answer = look_up(Location.of(wanted).name, table)  # as `?frags` spells it
        if answer.record or answer.target:
            say_record(answer.record or Record(wanted, Kind.PATH, State.LIVE, answer.target), as_json)
        elif as_json:
            emit({"name": wanted, "kind": "", "state": "unknown", "target": "", "description": ""})
        if not answer.target:
            offered = ", ".join(record.name for record in suggestions(wanted, answer, table))
            complain(story(wanted, answer.record) + (f" Try {offered}." if offered else ""))
            status = FOUND_ERRORS
    ctx.exit(status)


COMMANDS = (names, resolve)
