"""Commands that die half way."""

import subprocess
import sys

_KILLED_AT_STEP = """
import os, sys
from lrn_console.cli import main

steps = int(sys.argv.pop(1))

def counted(operation):
    def step(*arguments, **options):
        global steps
        steps -= 1
        if steps == 0:
            os.kill(os.getpid(), 9)
        return operation(*arguments, **options)
    return step

for name in ("fsync", "replace", "rename", "rmdir"):
    setattr(os, name, counted(getattr(os, name)))
main()
"""


def killed_at_step(step, *arguments):
    """Runs `lrn`, and kills it before its nth write to the disk. False if it ended before that."""
    command = [sys.executable, "-c", _KILLED_AT_STEP, str(step), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode in (0, -9), result.stderr
    return result.returncode == -9
