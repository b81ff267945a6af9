"""Reading many files on several cores."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from lrn_core import limits
from lrn_core.errors import LrnError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_Result = TypeVar("_Result")
_WORTH_A_PROCESS = 2 * limits.MEGABYTE
_BATCH = 16


def read_all(read: Callable[[str], _Result], sizes: Mapping[str, int]) -> Iterator[tuple[str, _Result]]:
    """Yields each path with its result, in any order. `read` may run in a child process."""
    # Forking is safe only on Linux, and not among the console's threads.
    may_fork = sys.platform == "linux" and threading.current_thread() is threading.main_thread()
    cores = len(os.sched_getaffinity(0)) if may_fork else 1
    workers = min(cores, limits.READERS, sum(sizes.values()) // _WORTH_A_PROCESS)
    if workers < 2:
        return ((path, read(path)) for path in sizes)
    largest_first = sorted(sizes, key=sizes.__getitem__, reverse=True)
    return _forked(read, [largest_first[number::workers] for number in range(workers)])


def _forked(read: Callable[[str], _Result], shares: list[list[str]]) -> Iterator[tuple[str, _Result]]:
    """Reads in children. A pool would wait for ever for a killed child, or outlive a killed parent."""
    from multiprocessing import connection, get_context

    context, children = get_context("fork"), []
    left: dict[Connection, int] = {}
    try:
        for share in shares:
            receiver, sender = context.Pipe(duplex=False)
            left[receiver] = len(share)
            children.append(context.Process(target=_work, args=(read, share, sender, list(left))))
            children[-1].start()
            sender.close()
        while waiting := [receiver for receiver, count in left.items() if count]:
            are_ready = connection.wait(waiting)
            for ready in (receiver for receiver in waiting if receiver in are_ready):
                results: list[tuple[str, _Result]] = _receive(ready)
                left[ready] -= len(results)
                yield from results
    finally:
        for child in children:
            child.kill()
        for child in children:
            child.join()


def _receive(receiver: "Connection") -> list[tuple[str, _Result]]:
    try:
        results: list[tuple[str, _Result]] = receiver.recv()
    except EOFError:
        raise LrnError(
            "a process that was reading pages ended early", "It may have run out of memory."
        ) from None
    return results


def _work(
    read: Callable[[str], _Result], paths: list[str], sender: "Connection", others: list["Connection"]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent sees to that
    for receiver in others:
        receiver.close()
    with suppress(BrokenPipeError):
        for start in range(0, len(paths), _BATCH):
            sender.send([(path, read(path)) for path in paths[start : start + _BATCH]])
