"""Two ways to lose many names by accident: the wrong site, and a table that went back in time."""

from enum import StrEnum

from lrn_core import limits
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.names.file import trace_of
from lrn_core.names.public import public_records
from lrn_core.names.record import Records, State
from lrn_core.settings.model import Settings
from lrn_robot.names.past import removed_records
from lrn_robot.support.findings import Finding, warning

_EXAMPLES = 3


class Vanished(StrEnum):
    """What to do with names that git has, and the table lacks."""

    KEEP = "keep"
    FORGET = "forget"


def refuse_great_loss(
    infostructure: Infostructure, settings: Settings, before: Records, after: Records
) -> None:
    """What the author has excluded is lost on purpose, and does not count."""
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
    return {name: record for name, record in removed.items() if trace_of(name) not in forgotten}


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
