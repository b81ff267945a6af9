"""What names have meant, by git, and two ways to lose many by accident: the wrong site, and a revert."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import StrEnum

from lrn_core import limits
from lrn_core.errors import LrnError
from lrn_core.git import GitError, run_git
from lrn_core.home import Infostructure
from lrn_core.names.file import forgotten_digest, from_row
from lrn_core.names.public import public_records
from lrn_core.names.record import Record, Records, State
from lrn_core.rows import from_line, to_line
from lrn_core.settings.model import Settings
from lrn_robot.support.findings import Finding, warning

_EXAMPLES = 3


def past_of(infostructure: Infostructure, record: Record) -> list[Record]:
    """Returns each state and target that a name has had, the oldest first."""
    past: list[Record] = []
    for stage in (*_committed(infostructure, record.name), record):
        if not past or (past[-1].state, past[-1].target) != (stage.state, stage.target):
            past.append(stage)
    return past


def removed_records(infostructure: Infostructure, is_wanted: Callable[[str], bool]) -> Records:
    """Returns the last line of each wanted name that a recent commit, or an uncommitted change, took out."""
    recent = ("log", "--first-parent", "-m", "--diff-filter=MD", f"--max-count={limits.COMMITS_SEARCHED}")
    patches = _patches(infostructure, "diff", "HEAD") + _patches(infostructure, *recent, "--format=")
    found: Records = {}
    for line in re.findall(r"^-([^#\r\n][^\r\n]*\t[^\r\n]*)", patches, re.MULTILINE):
        name, *_ = from_line(line)
        if name not in found and is_wanted(name):
            with suppress(KeyError, ValueError):
                found[name] = from_row(from_line(line))
    return found


def _committed(infostructure: Infostructure, name: str) -> list[Record]:
    start = to_line([name, ""])
    pattern = "^" + re.sub(r"[][\\.*+?(){}|^$]", r"\\\g<0>", start)
    patches = _patches(infostructure, "log", "--reverse", "--format=", f"-G{pattern}")
    with suppress(KeyError, ValueError):
        lines = re.findall(rf"^\+({re.escape(start)}[^\r\n]*)", patches, re.MULTILINE)
        return [from_row(from_line(line)) for line in lines]
    return []


def _patches(infostructure: Infostructure, *command: str) -> str:
    """Returns what a command of git's says of the names file, or nothing if that is not in git."""
    plainly = ("-p", "-U0", "--text", "--no-color", "--no-ext-diff", "--no-textconv")
    try:
        said = run_git(infostructure.directory, *command, *plainly, "--", infostructure.names_file.name)
    except GitError:
        return ""
    return said.decode(errors="replace")


class Vanished(StrEnum):
    """What to do with names that git has, and the table lacks."""

    KEEP = "keep"
    FORGET = "forget"


def refuse_great_loss(
    infostructure: Infostructure, settings: Settings, before: Records, after: Records
) -> None:
    """Stops a build that would lose nearly every name. What is excluded does not count."""
    at_stake = [
        name
        for name, record in public_records(before, settings.exclude).items()
        if record.resolves and record.content
    ]
    lost = sum(1 for name in at_stake if after[name].state is State.LOST)
    if len(at_stake) >= limits.NAMES_TO_JUDGE_LOSS and lost > limits.GREAT_LOSS * len(at_stake):
        cause = f"this build would lose {lost:,} of {len(at_stake):,} names"
        fix = "No name was changed. Check that the base is this site, or build with --allow-loss."
        raise LrnError(cause, fix, file=infostructure.settings_file, line=settings.line_of("base"))


def vanished_records(infostructure: Infostructure, records: Records, forgotten: set[str]) -> Records:
    """Returns the names that were committed once, and left the table without `lrn forget`."""
    removed = removed_records(infostructure, lambda name: name not in records)
    return {name: record for name, record in removed.items() if forgotten_digest(name) not in forgotten}


def about_vanished(infostructure: Infostructure, names: list[str]) -> list[Finding]:
    if not names:
        return []
    build = f"lrn build {infostructure.name} --vanished"
    examples = ", ".join(sorted(names)[:_EXAMPLES])
    problem = (
        f"published names have vanished from it, as after a revert: {len(names):,}, such as {examples}. "
        f"`{build} keep` brings them back; `{build} forget` lets them go."
    )
    return [warning(infostructure.names_file.name, problem)]


def about_table(
    infostructure: Infostructure, records: Records, has_fingerprints: bool, clashes: list[Record]
) -> Iterator[Finding]:
    """Warns of missing fingerprints, and of names that two branches minted."""
    if not has_fingerprints and any(record.content for record in records.values()):
        yield warning(infostructure.prints_file.name, "is missing, so names could not follow their content.")
    for loser in clashes:
        problem = (
            f"two branches minted {loser.name}. It stays with {records[loser.name].target}; "
            f"if it was published for {loser.target}, say so with `lrn bind`."
        )
        yield warning(infostructure.names_file.name, problem)
