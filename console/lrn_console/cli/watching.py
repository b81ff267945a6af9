"""`lrn watch` and `lrn links`."""

import signal
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lrn_console.cli.output import COULD_NOT_RUN, emit, json_option, progress_bar, say, say_error
from lrn_console.wording import count
from lrn_core import environment, home
from lrn_core.data.health import Health
from lrn_core.errors import LrnError
from lrn_robot.support.findings import no_progress

if TYPE_CHECKING:
    from lrn_robot.archive.recording import Event


@click.command()
@click.option("--once", is_flag=True, help="Check what is due, notify, and exit; for cron.")
@click.option("--all", "everything", is_flag=True, help="Check everything, due or not.")
@click.option("--quiet", "-q", is_flag=True, help="Print only warnings and errors.")
@json_option
@click.pass_context
def watch(ctx: click.Context, once: bool, everything: bool, quiet: bool, as_json: bool) -> None:
    """Check watched links and tracked pages, and save copies.

    It notifies their owners of outages and changes.
    """
    from lrn_robot.archive import running
    from lrn_robot.archive.recording import EventKind

    errors = []

    def tell(event: "Event") -> None:
        if as_json:
            emit({"event": event.kind, "url": event.url, "detail": event.detail})
            sys.stdout.flush()
        elif not quiet:
            say(f"{event.kind}: {event.url}" + (f" ({event.detail})" if event.detail else ""))

    def fail(error: LrnError) -> None:
        errors.append(error)
        say_error(str(error))

    if not ctx.obj.is_dir() and not environment.database():
        raise home.no_infostructures_error(ctx.obj)
    listener = running.Listener(tell, lambda text: say(f"warning: {text}", aside=True), fail, no_progress)
    if not once:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it gives its hosts back
        with suppress(KeyboardInterrupt):
            running.watch_for_ever(ctx.obj, everything, listener)
        return
    with progress_bar() as progress:
        totals = running.watch_once(ctx.obj, everything, listener._replace(progress=progress))
    if as_json:
        emit({"event": "summary", **{key: totals[key] for key in ("checked", *EventKind, "sent")}})
    elif not quiet:
        news = ", ".join(f"{totals[kind]:,} {kind}" for kind in EventKind if totals[kind]) or "no news"
        if totals["unread"]:
            news += f", but {totals['unread']:,} could not be read"
        urls, messages = count(totals["checked"], "URL"), count(totals["sent"], "message")
        summary = f"Checked {urls}: {news}; {messages} sent"
        say(summary if totals else "Nothing is due. (--all checks everything.)", bold=True)
    ctx.exit(COULD_NOT_RUN if errors else 0)


@click.command()
@click.argument("name")
@click.option(
    "--state",
    "states",
    multiple=True,
    type=click.Choice(Health, case_sensitive=False),
    help="List only those in this state.",
)
@json_option
@click.pass_obj
def links(directory: Path, name: str, states: tuple[Health, ...], as_json: bool) -> None:
    """List a site's watched links, with the state of each."""
    from lrn_robot.archive.watched_links import overview

    infostructure = home.find(directory, name)
    totals: Counter[str] = Counter()
    for link in overview(infostructure):
        totals[link["state"]] += 1
        if link["state"] in (states or Health):
            emit(link) if as_json else _say_link(infostructure.name, link)
    if not totals:
        say(f"{infostructure.name} has no watched links. Flag pages with `protect:`, and build.", aside=True)
    elif not as_json:
        by_state = ", ".join(f"{totals[state]:,} {state}" for state in Health if totals[state])
        say(f"{count(totals.total(), 'link')}: {by_state}", bold=True)


def _say_link(infostructure: str, link: dict[str, Any]) -> None:
    from lrn_robot.archive.digests import how_to_follow, proposal_advice

    say(f"{link['state']}: {link['target']}", bold=True)
    more = f" and {link['more_pages']:,} more" if link["more_pages"] else ""
    say(f"  {link['name']}" + (f", used in {', '.join(link['pages'])}{more}" if link["pages"] else ""))
    if link["reason"]:
        say(f"  {link['reason']}" + (f" (since {link['since']})" if link["since"] else ""))
    if link["moved_to"]:
        say(f"  moved for good. {how_to_follow(infostructure, link['name'], link['moved_to'])}")
    if link["fix"]:
        say(f"  {proposal_advice(infostructure, link['name'], link['fix'], link['sure'])}")
    if changes := [event["at"] for event in link["history"] if event["event"] == "changed"]:
        say(f"  changed on {changes[-1]}")
    if link["copy"]:
        say(f"  copy of {link['copy']}")
    elif link["copy_note"]:
        say(f"  no copy: {link['copy_note']}")
