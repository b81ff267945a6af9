"""Editions in git: pages that were committed, or sources from which a command generates them.

Each is checked out in a clone of its own, so the author's work tree and repository are never written to.
"""

import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from lrn_core import limits
from lrn_core.errors import LrnError
from lrn_core.git import GitError, plain_environment, run_git

_PRERELEASES = ("-alpha", "-beta", "-rc", "a", "b", "rc")
_LAST_WORDS = 2000  # bytes of a command's output in which its last lines are looked for


def commit_of(revision: str) -> str:
    """Returns the commit that a revision names in the repository that we are in."""
    _git(Path(), "rev-parse", "--git-dir")
    for spelling in (revision, f"origin/{revision}"):  # a fresh clone has no local `gh-pages`
        with suppress(GitError):
            found = run_git(Path(), "rev-parse", "--verify", "--end-of-options", f"{spelling}^{{commit}}")
            return found.decode().strip()
    raise LrnError(
        f"git has no revision {revision}", "In a shallow clone, run `git fetch --unshallow --tags`."
    )


def top_of_work_tree() -> Path:
    return Path(_git(Path(), "rev-parse", "--show-cdup")).absolute()


def revisions_matching(pattern: str) -> list[str]:
    """Returns the tags that match a pattern, in the order of their versions; any other revision as it is."""
    if not re.search(r"[*?\[]", pattern):
        return [pattern]
    order = [part for suffix in _PRERELEASES for part in ("-c", f"versionsort.suffix={suffix}")]
    tags = _git(
        Path(), *order, "tag", "--list", "--no-column", "--sort=version:refname", "--", pattern
    ).split()
    if not tags:
        raise LrnError(
            f"no tag matches {pattern}", "`git tag` lists them, and `git fetch --tags` gets the rest."
        )
    return tags


def check_out(revision: str, folder: str, into: Path) -> Path:
    """Checks out a folder of a revision, which counts from the repository's top, and returns it."""
    commit = _clone(revision, into)
    inside = _within(into, into / folder.strip("/"))
    try:
        run_git(
            into,
            "--literal-pathspecs",
            "checkout",
            commit,
            "--",
            str(inside),
            seconds=limits.CHECKOUT_SECONDS,
        )
    except GitError as error:
        raise LrnError(f"{revision} has no folder {folder or '/'} ({error})") from None
    return _within(into, inside)


def generate(revision: str, command: str, output: str, into: Path) -> Path:
    """Runs a command in a checkout, in the folder that stands for ours, and returns what it generated."""
    commit = _clone(revision, into)
    _git(into, "checkout", "--quiet", "--detach", commit)
    here = into / _git(Path(), "rev-parse", "--show-prefix")
    if not here.is_dir():
        raise LrnError(f"it has no folder {here.relative_to(into)}, where the command would run")
    _run(command, here)
    if not (here / output).is_dir():
        raise LrnError(f"the command wrote no folder {output}")
    return _within(into, here / output)


def _clone(revision: str, into: Path) -> str:
    commit, repository = commit_of(revision), Path(_git(Path(), "rev-parse", "--git-common-dir")).absolute()
    _git(Path(), "clone", "--quiet", "--shared", "--no-checkout", str(repository), str(into))
    return commit


def _within(clone: Path, folder: Path) -> Path:
    if not folder.resolve().is_relative_to(clone.resolve()):
        raise LrnError("that folder is outside the repository")
    return folder


def _run(command: str, folder: Path) -> None:
    # A generator with our plug-in must build into the checkout, not into the author's table.
    environment = {key: value for key, value in plain_environment().items() if key != "LRN_DIR"}
    with TemporaryFile() as log:
        child = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            status = child.wait(limits.GENERATOR_SECONDS)
        except subprocess.TimeoutExpired:
            raise LrnError(f"the command took more than {limits.GENERATOR_SECONDS // 60} minutes") from None
        finally:
            _stop(child)
        if status:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _LAST_WORDS))
            last_lines = " / ".join(log.read().decode(errors="replace").strip().splitlines()[-2:])
            raise LrnError(f"the command exited with {status}" + (last_lines and f": {last_lines}"))


def _stop(child: "subprocess.Popen[bytes]") -> None:
    """Ends a command with all that it started, which would go on writing into a folder that is to go."""
    with suppress(ProcessLookupError, PermissionError, AttributeError):  # Windows has no process groups
        os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()


def _git(folder: Path, *arguments: str) -> str:
    try:
        return os.fsdecode(run_git(folder, *arguments, seconds=limits.CHECKOUT_SECONDS)).strip()
    except GitError as error:
        raise LrnError(f"git failed: {error}", "Run this within the site's repository.") from None
