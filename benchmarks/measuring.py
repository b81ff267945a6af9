"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parent.parent / "tests"))  # for its real servers

BIN = Path(sys.executable).parent


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def run(*command: object, env: dict[str, str] | None = None, statuses: tuple[int, ...] = (0, 1)) -> Cost:
    started = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) in statuses, output
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def best_time(rounds: int, *commands: list[object], **options) -> list[float]:
    """Of each command, run in turns."""
    times = [[run(*command, **options).seconds for command in commands] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def row(*cells: object) -> None:
    print(f"{cells[0]:<46}", *(f"{cell!s:>14}" for cell in cells[1:]), sep="  ", flush=True)
