"""The product as a newcomer gets it."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

from support import REPOSITORY
from support.servers import Server, eventually, free_port, lrn_serve

PACKAGES = (
    "core/lrn_core",
    "resolver/lrn_resolver",
    "robot/lrn_robot",
    "console/lrn_console",
    "console/weblinker",
)


def as_the_dockerfile_copies_it(folder):
    folder.mkdir()
    for copied in re.findall(
        r"^COPY (.*) /src/", (REPOSITORY / "deploy/Dockerfile").read_text(), re.MULTILINE
    ):
        for file in map(REPOSITORY.joinpath, copied.split()):
            (shutil.copytree if file.is_dir() else shutil.copy)(file, folder / file.name)
    return folder


def test_the_wheel_holds_every_file_and_works_outside_the_checkout(tmp_path, stopping):
    source = as_the_dockerfile_copies_it(tmp_path / "src")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
        packed = set(wheel.namelist())
    for package in map(REPOSITORY.joinpath, PACKAGES):
        files = (file for file in package.rglob("*.*") if file.suffix != ".pyc")
        assert {file.relative_to(package.parent).as_posix() for file in files} <= packed

    shutil.copytree(REPOSITORY / "infostructures", tmp_path / "example")
    server = stopping(lrn_serve(tmp_path / "example", PYTHONPATH=str(tmp_path / "installed")))
    assert "Pastimes of sheep farmers" in server.get("/lrn/FARMING?List").text


def test_the_demo_serves_every_address_that_it_prints(stopping):
    port = free_port()
    before = sorted(os.listdir(REPOSITORY / "infostructures"))
    demo = stopping(
        Server([sys.executable, REPOSITORY / "infostructures/demo.py", f"127.0.0.1:{port}"], port)
    )
    eventually(lambda: "Booting worker" in demo.log)
    paths = [
        line.split()[0].removeprefix(demo.url) for line in demo.log.splitlines() if line.startswith("  http")
    ]
    assert [demo.get(path).status for path in paths] == [200, 200, 302, 200, 404, 200, 200]
    assert "Pastimes\tfarming_33.html#PASTIMES\n" in demo.get("/lrn/FARMING?frags").text
    assert 'href="/lrn/FARMING/Pastimes"' in demo.get("/lrn/Fish/species.html").text
    assert sorted(os.listdir(REPOSITORY / "infostructures")) == before
