"""The systemd units and the Dockerfile in deploy/, as their linters read them."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.manual import DOCS
from support.servers import program


@pytest.mark.parametrize(
    "unit", sorted((DOCS.parent / "deploy").glob("*.service")), ids=lambda unit: unit.name
)
def test_systemd_finds_no_fault(unit, tmp_path):
    installed = tmp_path / unit.name
    installed.write_text(unit.read_text().replace("/opt/weblinker", sys.prefix))
    done = subprocess.run([program("systemd-analyze"), "verify", installed], capture_output=True, text=True)
    assert (done.returncode, [line for line in done.stderr.splitlines() if unit.name in line]) == (0, [])


def test_the_linter_finds_no_fault_in_the_dockerfile():
    linter = Path(sys.prefix, "node_modules/.bin/dockerfile-utils")
    if not linter.exists():
        pytest.skip("dockerfile-utils is not installed; `make test` fetches it with npm")
    done = subprocess.run([linter, "lint", "--json", DOCS.parent / "deploy/Dockerfile"], capture_output=True)
    assert (done.returncode, done.stdout.strip()) == (0, b"[]")
