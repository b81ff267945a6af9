"""When an infostructure was last built and checked on this machine. It is only shown, so it may be lost."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lrn_core.atomic import write_if_changed
from lrn_core.home import Infostructure


class LastRuns(NamedTuple):
    built: float | None
    checked: float | None
    broken: int | None


def note_build(infostructure: Infostructure) -> None:
    with suppress(OSError):
        _file(infostructure, "built").touch()


def note_check(infostructure: Infostructure, broken: int) -> None:
    with suppress(OSError):
        if infostructure.cache.is_dir():
            write_if_changed(file := _file(infostructure, "checked"), str(broken).encode())
            file.touch()


def last_runs(infostructure: Infostructure) -> LastRuns:
    built = checked = broken = None
    with suppress(OSError):
        built = _file(infostructure, "built").stat().st_mtime
    with suppress(OSError, ValueError):
        file = _file(infostructure, "checked")
        broken, checked = int(file.read_bytes()), file.stat().st_mtime
    return LastRuns(built, checked, broken)


def _file(infostructure: Infostructure, run: str) -> Path:
    return infostructure.cache / f"{infostructure.name}.{run}"
