"""`lrn track`."""

from pathlib import Path
from typing import Any

import click

from lrn_console.cli.output import count, emit, json_option, say
from lrn_core import environment
from lrn_core.durations import seconds_of
from lrn_core.errors import LrnError

person_option = click.option(
    "--as", "person", metavar="PERSON", help="Your name or email address. Default: $LRN_USER, or your login."
)


def duration(ctx: click.Context, parameter: click.Parameter, value: str | None) -> float | None:
    try:
        return seconds_of(value) if value else None
    except ValueError as error:
        raise LrnError(f"{parameter.opts[0]}: {error}") from None


def person_of(typed: str | None) -> str:
    return " ".join((typed or environment.user()).split()).lower()


@click.command()
@click.argument("url", required=False)
@person_option
@click.option("--every", metavar="TIME", callback=duration, help="How often to check it. Default: 1d.")
@click.option("--depth", type=click.IntRange(0, 10), help="Also follow its links, so far. Default: 0.")
@click.option("--priority", type=click.IntRange(-1000, 1000), help="Higher is reported first. Default: 0.")
@click.option("--archive/--no-archive", "archives", default=None, help="Save each new version. Default: yes.")
@click.option("--email/--no-email", "emails", default=None, help="Be told by email. Default: on request.")
@click.option("--seen", is_flag=True, help="Mark it, or without a URL everything, as seen.")
@click.option("--stop", is_flag=True, help="End the subscription. Its versions stay.")
@click.option("--all", "everything", is_flag=True, help="Also list the pages with nothing new.")
@json_option
@click.pass_obj
def track(
    directory: Path,
    /,
    url: str | None,
    person: str | None,
    seen: bool,
    stop: bool,
    everything: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Follow a page, which `lrn watch` then checks. Without a URL, say what is new since you last looked."""
    from lrn_core.data import database as data
    from lrn_robot.network.policy import origin_of
    from lrn_robot.versions import news
    from lrn_robot.versions.references import web_address_of
    from lrn_robot.watching import following

    who, given = person_of(person), {key: value for key, value in options.items() if value is not None}
    if (stop or given) and not url:
        raise LrnError("that needs the URL of a page")
    url = web_address_of(url) if url else None
    is_subscribing = bool(url and not seen and not stop)
    if not is_subscribing and not data.exists(directory):
        raise LrnError("nothing is tracked here", "Start with `lrn track URL`.", file=directory)
    with data.Database(directory) as database, database.writing(alone=True) as connection:
        now = database.now()
        if url and is_subscribing:
            following.subscribe(connection, who, url, given | {"trusted": origin_of(url)}, now)
            done = f"{who} follows {url}. `lrn watch` does the checking, and `lrn track` says what is new."
        elif seen or (url and stop):
            pages = (
                following.unsubscribe(connection, who, url)
                if url and stop
                else news.mark_seen(connection, who, url, now, with_linked=True)
            )
            if not pages:
                raise LrnError(
                    f"{who} does not follow {url or 'anything'}", "`lrn track --all` lists what they do."
                )
            done = f"{who} no longer follows {url}." if stop else f"Marked {count(pages, 'page')} as seen."
        else:
            done, report = "", news.report(connection, who, everything, now)
    if done:
        emit({"person": who, "url": url or ""}) if as_json else say(done)
    else:
        _say_report(report, who, as_json)


def _say_report(pages: list[dict[str, Any]], person: str, as_json: bool) -> None:
    for page in pages:
        if as_json:
            emit(page)
            continue
        say(page["url"] + f" (priority {page['priority']})" * bool(page["priority"]), bold=bool(page["news"]))
        latest = {event["event"]: event for event in page["news"]}
        for kind, event in latest.items():
            times = sum(other["event"] == kind for other in page["news"])
            say(
                f"  {kind} on {event['at']}"
                + f", {times} times" * (times > 1)
                + f": {event['detail']}" * bool(event["detail"])
            )
        if not latest:
            say(f"  {page['reason'] or ('nothing new' if page['checked'] else 'not checked yet')}")
    if any(page["news"] for page in pages):
        say("`lrn diff URL` shows a change and marks it as seen; `lrn track --seen` marks all.", aside=True)
    elif not as_json:
        say(f"Nothing is new for {person}.")


COMMANDS = (track,)
