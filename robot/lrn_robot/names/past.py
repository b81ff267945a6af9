"""What a name has meant. The table has its present; git has the rest."""

import re
from collections.abc import Callable
from contextlib import suppress

from lrn_core import limits
from lrn_core.git import GitError, run_git
from lrn_core.home import Infostructure
from lrn_core.names.file import from_row
from lrn_core.names.record import Record, Records
from lrn_core.rows import from_line, to_line


def past_of(infostructure: Infostructure, record: Record) -> list[Record]:
    """Each state and target that it has had, the oldest first."""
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
        [name] = from_line(line.partition("\t")[0])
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
