"""Results go to standard output; progress and errors to standard error."""

import json
import logging
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import click

from lrn_console.wording import place
from lrn_core.names.record import Record
from lrn_robot.support.findings import Finding, Progress, no_progress

FOUND_ERRORS = 1
COULD_NOT_RUN = 2
DRY_RUN_NOTE = " (dry run: nothing was written)"

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", *, aside: bool = False, bold: bool = False) -> None:
    """Prints a line; with `aside`, to standard error."""
    click.secho(without_controls(text), err=aside, bold=bold or None)


def without_controls(text: str) -> str:
    """Replaces control characters, so that a page's text cannot steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say_error(text: str) -> None:
    say(f"error: {text}", aside=True)


def emit(data: Mapping[str, object]) -> None:
    """Prints an object as one line of JSON."""
    sys.stdout.write(json.dumps(data) + "\n")


def say_record(record: Record, as_json: bool) -> None:
    if as_json:
        emit(record.details())
    else:
        say("\t".join(record.summary().values()))


def say_finding(finding: Finding) -> None:
    link = f" ({finding.link})" if finding.link else ""
    say(f"{finding.severity}: {place(finding.page, finding.line)}: {finding.problem}{link}", aside=True)


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        part, _, _ = record.name.removeprefix("lrn_robot.").partition(".")
        say(f"{part}: {record.getMessage()}", aside=True)


@contextmanager
def logging_to_stderr(level: int) -> Iterator[None]:
    """Shows the robot's log, each line after the name of the part that wrote it."""
    logger, handler = logging.getLogger("lrn_robot"), _LogHandler()
    logger.setLevel(level)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yields a callback that draws a progress bar, if standard error is a terminal and no log is shown."""
    if not sys.stderr.isatty() or logging.getLogger("lrn_robot").isEnabledFor(logging.INFO):
        yield no_progress
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[count]}"),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        tasks: dict[str, progress.TaskID] = {}

        def advance(task: str, done: int, total: int | None) -> None:
            if task not in tasks:
                for finished in tasks.values():
                    bar.remove_task(finished)
                tasks.clear()
                tasks[task] = bar.add_task(task, total=total, count="")
            counted = f"{done:,}/{total:,}" if total else f"{done:,}" if done else ""
            bar.update(tasks[task], completed=done, count=counted)

        yield advance
