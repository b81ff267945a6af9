"""The systemd units in deploy/, as systemd reads them."""

import subprocess
import sys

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
