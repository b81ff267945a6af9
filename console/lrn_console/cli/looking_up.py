"""`lrn names` and `lrn resolve`."""

from pathlib import Path

import click

from lrn_console.cli.output import FOUND_ERRORS, complain, emit, json_option, say_record
from lrn_core import home
from lrn_core.lookup.opening import open_published
from lrn_core.lookup.resolving import look_up_typed, suggestions
from lrn_core.names.record import Kind, State
from lrn_core.pages.wording import explanation


@click.command()
@click.argument("name")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice([kind for kind in Kind if kind is not Kind.RULE], case_sensitive=False),
    help="Only this kind.",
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
@click.option(
    "--accept", default="", metavar="TYPES", help="As the Accept header, for rules that choose by it."
)
@json_option
@click.pass_context
def resolve(ctx: click.Context, name: str, asked: tuple[str, ...], accept: str, as_json: bool) -> None:
    """Say where names lead. Exits 1 if one does not resolve."""
    table = open_published(home.find(ctx.obj, name))
    status = 0
    for wanted in (typed.lstrip("/") for typed in asked):
        answer = look_up_typed(wanted, table, accept)
        if record := answer.record_for(wanted):
            say_record(record, as_json)
        elif as_json:
            emit(answer.details(wanted))
        if not answer.target:
            offered = ", ".join(record.name for record in suggestions(wanted, answer, table))
            complain(explanation(wanted, answer.record) + (f" Try {offered}." if offered else ""))
            status = FOUND_ERRORS
    ctx.exit(status)


COMMANDS = (names, resolve)
