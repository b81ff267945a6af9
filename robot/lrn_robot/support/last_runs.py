"""When an infostructure was last built and checked on this machine. It is only shown, so it may be lost."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lrn_core.atomic import write_if_changed
from lrn_core.home import Infostructure
from lrn_robot.support.findings import Severity


class CheckReport(Protocol):
    pages: int
    links: int
    rules: int
    outside: int

    @property
    def flaws(self) -> Sequence[tuple[Any, ...]]: ...

    def count(self, severity: Severity) -> int: ...


class CheckSummary(NamedTuple):
    """When a check was made, what it looked at, and how many errors it found."""

    at: float
    pages: int
    links: int
    rules: int
    outside: int
    external: bool  # whether the outside URLs were asked
    broken: int

    @classmethod
    def of(cls, report: CheckReport, external: bool) -> "CheckSummary":
        looked_at = report.pages, report.links, report.rules, report.outside
        return cls(time.time(), *looked_at, external, report.count(Severity.ERROR))

    @property
    def is_empty(self) -> bool:
        """Whether there was nothing to look at."""
        return not (self.pages or self.rules or self.broken or (self.external and self.outside))


def note_build(infostructure: Infostructure) -> None:
    with suppress(OSError):
        _file(infostructure, "built").touch()


def note_check(infostructure: Infostructure, report: CheckReport, external: bool) -> None:
    """Saves a check's summary on the first line, so that it can be read alone, and then its findings."""
    with suppress(OSError):
        if infostructure.cache.is_dir():
            text = f"{json.dumps(CheckSummary.of(report, external))}\n{json.dumps(report.flaws)}\n"
            write_if_changed(_file(infostructure, "checked"), text.encode())


def last_build(infostructure: Infostructure) -> float | None:
    with suppress(OSError):
        return _file(infostructure, "built").stat().st_mtime
    return None


def last_check(infostructure: Infostructure) -> CheckSummary | None:
    with suppress(OSError, ValueError, TypeError), _file(infostructure, "checked").open("rb") as file:
        return CheckSummary(*json.loads(file.readline()))
    return None


def last_report(infostructure: Infostructure) -> tuple[CheckSummary, list[list[Any]]] | None:
    """Returns the last check's summary, with the fields of each of its findings."""
    with suppress(OSError, ValueError, TypeError):
        summary, findings = map(json.loads, _file(infostructure, "checked").read_bytes().splitlines())
        return CheckSummary(*summary), findings
    return None


def _file(infostructure: Infostructure, run: str) -> Path:
    return infostructure.cache / f"{infostructure.name}.{run}"
