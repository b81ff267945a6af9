"""What a name has meant. The table has its present; git has the rest."""

import re
import subprocess
from contextlib import suppress

from lrn_core import limits
from lrn_core.home import Infostructure
from lrn_core.names.file import from_row
from lrn_core.names.record import Record
from lrn_core.rows import from_line, to_line


def past_of(infostructure: Infostructure, record: Record) -> list[Record]:
    """Each state and target that it has had, the oldest first."""
    past: list[Record] = []
    for stage in (*_committed(infostructure, record.name), record):
        if not past or (past[-1].state, past[-1].target) != (stage.state, stage.target):
            past.append(stage)
    return past


def _committed(infostructure: Infostructure, name: str) -> list[Record]:
    start = to_line([name, ""])
    pattern = "^" + re.sub(r"[][\\.*+?(){}|^$]", r"\\\g<0>", start)
    log = ["git", "log", "--reverse", "--format=", "-U0", "--no-color", "--no-ext-diff", "-p", f"-G{pattern}"]
    with suppress(OSError, subprocess.SubprocessError, KeyError, ValueError):
        patches = subprocess.run(
            [*log, "--", infostructure.names_file.name],
            cwd=infostructure.directory,
            capture_output=True,
            timeout=limits.GIT_SECONDS,
        ).stdout.decode(errors="replace")
        lines = re.findall(rf"^\+({re.escape(start)}[^\r\n]*)", patches, re.MULTILINE)
        return [from_row(from_line(line)) for line in lines]
    return []
