"""What the robot tells the author while it works."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

#: Called with what is being done, how much of it is done, and how much there is, if that is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(task: str, done: int, total: int | None) -> None:
    pass


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    UNKNOWN = "unknown"


class Finding(NamedTuple):
    """Something to tell the author about a page, or about another file."""

    page: str
    line: int | None
    link: str
    problem: str
    severity: Severity


def warning(page: str, problem: str, line: int | None = None) -> Finding:
    return Finding(page, line, "", problem, Severity.WARNING)


def error(page: str, problem: str) -> Finding:
    return Finding(page, None, "", problem, Severity.ERROR)
