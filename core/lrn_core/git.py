"""Asking git."""

import os
from pathlib import Path

from lrn_core import limits

_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitError(Exception):
    """The text says why git gave no answer."""


def plain_environment() -> dict[str, str]:
    """Returns the environment less a hook's variables, which would point git at another repository."""
    return {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}


def run_git(folder: Path, *arguments: str, seconds: float | None = None) -> bytes:
    """Runs a command, and returns its output."""
    import subprocess

    environment, seconds = plain_environment(), seconds or limits.GIT_SECONDS
    # A file-system monitor is a program to run.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, timeout=seconds, check=False
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git took more than {seconds} s") from None
    except OSError as error:
        raise GitError(f"git cannot be run ({error.strerror})") from None
    if done.returncode:
        first_line, _, _ = done.stderr.decode(errors="replace").strip().partition("\n")
        raise GitError(first_line)
    return done.stdout
