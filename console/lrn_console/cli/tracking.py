"""`lrn track`."""

from pathlib import Path
from typing import Any

import click

from lrn_console.cli.options import duration, person_option
from lrn_console.cli.output import emit, json_option, say
from lrn_console.wording import count
from lrn_core.errors import LrnError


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
    from lrn_robot.archive.references import web_address_of
    from lrn_robot.archive.tracking import Tracker
    from lrn_robot.net.policy import origin_of

    tracker, given = (
        Tracker(directory, person),
        {key: value for key, value in options.items() if value is not None},
    )
    who = tracker.person
    if (stop or given) and not url:
        raise LrnError("that needs the URL of a page")
    if given and (seen or stop):
        raise LrnError("--seen and --stop take no settings", "Change those in a command of their own.")
    url = None if url is None else web_address_of(url)
    if url and stop:
        tracker.stop(url)
        done = f"{who} no longer follows {url}."
    elif seen:
        done = f"Marked {count(tracker.mark_seen(url), 'page')} as seen."
    elif url:
        tracker.track(url, given | {"trusted": origin_of(url)})
        done = f"{who} follows {url}. `lrn watch` does the checking, and `lrn track` says what is new."
    else:
        return _say_report(tracker.report(everything), who, as_json)
    return emit({"person": who, "url": url or ""}) if as_json else say(done)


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
