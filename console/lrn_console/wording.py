"""Phrases that the command and the web console share."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lrn_robot.check.flaws import Flaw
    from lrn_robot.names.review import Decision


def place(page: str, line: int | None) -> str:
    return f"{page}:{line}" if line else page


def count(number: int, noun: str) -> str:
    """Returns a number with its noun, such as `1 page` or `1,200 pages`."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def waiting(losses: int, doubts: int) -> str:
    """Returns how many decisions wait, in the words that every command and screen uses."""
    total = losses + doubts
    return f"{count(total, 'decision')} ({losses:,} lost, {doubts:,} unsure)" if total else "no decisions"


def outcome(decision: "Decision") -> str:
    names = count(len(decision.names), "name")
    if decision.verdict == "bind":
        return f"Bound {names} to {decision.names[0].target}."
    return f"Retired {names}." if decision.verdict == "retire" else f"Confirmed {names}."


def written_at(flaw: "Flaw") -> str:
    """Returns where a link was written: in its source if that is known, or else in its page."""
    return place(flaw.source, flaw.source_line) if flaw.source else place(flaw.page, flaw.line)
