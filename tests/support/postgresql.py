"""A real PostgreSQL server, in a temporary folder."""

import glob
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from support.servers import IS_ROOT, free_port


class PostgreSQL:
    def __enter__(self):
        path = os.pathsep.join([*glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]])
        self._bin = Path(
            shutil.which("initdb", path=path) or pytest.skip("PostgreSQL is not installed")
        ).parent
        self._folder = Path(tempfile.mkdtemp())
        self._port = free_port()
        self._numbers = itertools.count()
        if IS_ROOT:  # it refuses to run as root
            shutil.chown(self._folder, 65534, 65534)
        self._run("initdb", "--auth=trust", "--username=lrn", "--no-sync", "--encoding=UTF8", "--locale=C")
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -k {self._folder} -c listen_addresses=127.0.0.1 -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode", "fast")

    def new_database(self, encoding="UTF8"):
        server, name = f"postgresql://lrn@127.0.0.1:{self._port}", f"test{next(self._numbers)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        user = {"user": 65534, "group": 65534} if IS_ROOT else {}
        command = [self._bin / program, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=self._folder, **user)
