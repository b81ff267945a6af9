"""Asking git."""

import os
from pathlib import Path

from lrn_core import limits

_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitError(Exception):
    """The text says why git gave no answer."""


def run_git(folder: Path, *arguments: str) -> bytes:
    """Runs a command that only reads, and returns its output."""
    import subprocess

    # A hook's variables would point at another repository, and a file-system monitor is a program to run.
    environment = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, timeout=limits.GIT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git took more than {limits.GIT_SECONDS} s") from None
    except OSError as error:
        raise GitError(f"git cannot be run ({error.strerror})") from None
    if done.returncode:
        first_line, _, _ = done.stderr.decode(errors="replace").strip().partition("\n")
        raise GitError(first_line)
    return done.stdout
