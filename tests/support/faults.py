"""Commands that die half way, or run out of disk or memory."""

import errno
import itertools
import multiprocessing
import os
import resource
import signal
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from click.testing import CliRunner
from sqlalchemy import Engine, event

from lrn_console.cli import lrn
from lrn_core import limits
from lrn_robot.archive import fetchers

MEMORY = 1024 * limits.MEGABYTE
GATHERING_SECONDS = 0.01  # a watcher waits so long at each step

# Importing takes longer than most commands do, so it is done once, in a process that has no threads.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [
        *("pytest", "alembic.command", "alembic.config", "sqlalchemy.dialects.postgresql", "lrn_console.cli"),
        *(f"lrn_robot.{name}" for name in ("build", "check.check", "book.flatten", "move.move")),
        *(f"lrn_robot.{name}" for name in ("formats.importing", "archive.running", "archive.versions")),
    ]
)


class Outcome(NamedTuple):
    status: int
    stdout: str = ""
    stderr: str = ""
    was_struck: bool = True


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    """No file takes another byte, not even SQLite's. The system's word for that is EFBIG."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    def refuse(path, *arguments):
        if isinstance(path, int):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        code = errno.EEXIST if os.path.exists(path) else errno.ENOSPC
        raise OSError(code, os.strerror(code), str(path))

    os.mkdir = os.fsync = refuse


def at_each_write(blow, project, prepare, *arguments, stride=1, fewest=3):
    """Runs `lrn` again and again, with the `blow` before its first write, its second, and so on.

    A `stride` skips some to save time, except in a long run. There must be at least the `fewest` writes.
    """
    for step in itertools.count(1, 1 if "FUZZ_ROUNDS" in os.environ else stride):
        prepare()
        outcome = _apart(project.home, arguments, {}, blow, step)
        if not outcome.was_struck:
            assert (outcome.status, step > fewest) == (0, True), outcome
            return
        yield outcome


def killed_at_step(step, project, *arguments):
    """Runs `lrn`, and kills it before its nth write. False if it ended before that."""
    outcome = _apart(project.home, arguments, {}, kill, step)
    assert outcome.status in (0, -9), outcome
    return outcome.was_struck


def dying_beyond(size, project, *arguments):
    """Runs `lrn` until it writes past `size` in any file. The system then kills it, within that write."""
    return _apart(project.home, arguments, {}, partial(_die_beyond, size), 1)


def _die_beyond(size):
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def with_little_memory(project, *arguments, **changed_limits):
    return _apart(project.home, arguments, changed_limits, None, 0)


def _apart(home, arguments, *conditions):
    ours, theirs = _processes.Pipe()
    arguments = ["--dir", str(home), *map(str, arguments)]
    process = _processes.Process(target=_run, args=(theirs, dict(os.environ), arguments, *conditions))
    with ours, theirs:
        process.start()
        theirs.close()
        try:
            assert ours.poll(120), "it never ended"
            return ours.recv()
        except EOFError:
            process.join()
            return Outcome(process.exitcode)
        finally:
            process.kill()
            process.join()


def _run(pipe, environment, arguments, changed_limits, blow, steps):
    os.environ.clear()
    os.environ.update(environment, MALLOC_ARENA_MAX="2")  # each arena reserves addresses that it never uses
    vars(limits).update(changed_limits, HOST_PAUSE_SECONDS=0)
    fetchers._GATHERING_SECONDS = GATHERING_SECONDS
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    sys.dont_write_bytecode = True

    def step(*ignored):
        nonlocal steps
        steps -= 1
        if steps == 0:
            blow()

    def audit(name, details):
        is_writing = name == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        is_making = name == "os.mkdir" and not Path(details[0]).exists()
        if is_writing or is_making or name in ("os.rename", "os.rmdir", "sqlite3.connect"):
            step()

    sys.addaudithook(audit)
    event.listen(Engine, "commit", step)
    result = CliRunner().invoke(lrn, arguments, catch_exceptions=False)
    pipe.send(Outcome(result.exit_code, result.stdout, result.stderr, was_struck=steps <= 0))
