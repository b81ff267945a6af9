"""`lrn watch` as real processes: daemons, several at once, and killed."""

import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from lrn_core import limits
from lrn_core.data.database import Database, DatabaseError
from lrn_core.data.schema import metadata
from support.mock_server import MockServer, html, reply
from support.pages import page
from support.servers import eventually

HASTY = "from lrn_core import limits; limits.LEASE_SECONDS = 3"
SIGNING_IN = """
import os, pathlib
from lrn_robot.archive.running import Watcher
step = Watcher.step
Watcher.step = lambda *arguments: (pathlib.Path(f"{os.getpid()}.begun").touch(), step(*arguments))
"""


@pytest.fixture
def worker(project, tmp_path):
    with ExitStack() as stack:

        def start(*options, directory=project.home, prelude=HASTY):
            program = f"{prelude}\nfrom lrn_console.cli import main; main()"
            command = [sys.executable, "-c", program, "--dir", directory, "watch", *options]
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path)
            )
            stack.callback(process.kill)
            return process

        yield start


def test_a_daemon_takes_up_new_links_and_tells_of_changes(project, other, mailbox, worker):
    other.routes = {"/a": html(page("A"))}
    daemon = worker()
    eventually(lambda: (project.home / ".data/.gitignore").exists())
    project.protect(f"{other.url}/a", settings="watch: {every: 1s}")
    eventually(lambda: mailbox.messages)
    other.routes = {}
    eventually(lambda: len(mailbox.messages) == 2)
    daemon.terminate()
    assert (daemon.wait(), daemon.stdout.read()) == (0, f"down: {other.url}/a (it answers 404)\n")


def test_a_daemon_outlasts_its_database(on_postgresql, project, other, mailbox, worker):
    other.routes = {"/a": html(page("A"))}
    project.protect(f"{other.url}/a", settings="watch: {every: 1s}")
    worker()
    eventually(lambda: mailbox.messages)
    on_postgresql.stop()
    other.routes = {}
    on_postgresql.start()
    eventually(lambda: len(mailbox.messages) == 2, seconds=60)
    assert "1 down" in mailbox.take()[1]


@pytest.mark.parametrize("options", [[], ["--all"]])
def test_workers_share_the_work_and_nothing_is_done_twice(
    database, project, other, mailbox, worker, stopping, tmp_path, options
):
    servers = [stopping(MockServer(tmp_path / "nothing")) for _ in range(12)]
    paths = [f"/{n}" for n in range(15)]
    for server in servers:
        server.routes = {path: html(page(path)) for path in paths}
    project.protect(*(server.url + path for server in servers for path in paths))
    if options:
        project.watch()
        mailbox.take()
        for server in servers:
            server.routes["/0"], server.seen = reply(404), []

    def hold_back(handler):
        """No worker may finish before all have begun, or a later --all would rightly begin again."""
        eventually(lambda: len(list(tmp_path.glob("*.begun"))) == 3)
        html(page("/1"))(handler)

    servers[0].routes["/1"] = hold_back
    workers = [worker("--once", *options, prelude=SIGNING_IN) for _ in range(3)]
    assert [process.wait() for process in workers] == [0] * 3
    for server in servers:
        assert Counter(path for path in server.paths if path in paths) == Counter(paths)
    (message,) = mailbox.take()
    assert ("12 down" if options else "180 saved") in message


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_the_share_of_a_dead_worker_is_taken_over(database, project, other, mailbox, worker, tmp_path, blow):
    paths, arrived, release = [f"/{n}" for n in range(8)], threading.Event(), threading.Event()

    def answer(handler):
        if sum(path in paths for path in other.paths) == 5:
            arrived.set()
            release.wait(30)
        reply(404)(handler)

    other.routes = dict.fromkeys(paths, answer)
    project.protect(*(other.url + path for path in paths))
    first = worker("--once")
    assert arrived.wait(30)
    eventually(lambda: list(project.health().values()).count("down") == 4)
    with Database(project.home) as data, data.writing(alone=True):  # so that it is not stopped holding a lock
        os.kill(first.pid, blow)
    release.set()

    # With a server's database, a worker needs no files.
    second = worker("--once", directory=tmp_path / "none" if "LRN_DATABASE" in os.environ else project.home)
    assert second.wait() == 0
    first.send_signal(signal.SIGCONT)
    first.wait()
    assert [len(history) for history in project.health("history").values()] == [1] * 8
    assert len(mailbox.take()) == 1
    if blow == signal.SIGKILL:
        assert sum(path in paths for path in other.paths) == 9


def test_a_worker_that_freezes_in_a_transaction_blocks_no_other(on_postgresql, project, other, monkeypatch):
    project.protect(f"{other.url}/a")
    monkeypatch.setattr(limits, "LEASE_SECONDS", 2)
    with Database(project.home) as data, pytest.raises(DatabaseError), data.writing(alone=True):
        events = project.watch()
    assert events == ["down /a"]


def test_the_migrations_make_the_schema_and_a_newer_one_is_refused(database, project):
    with Database(project.home) as data, data.writing() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        connection.execute(text("UPDATE alembic_version SET version_num = '99'"))
    assert "Upgrade WebLinker" in project.run("watch", "--once", status=2).stderr


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_postgresql_in_another_encoding_is_refused_with_the_need(project, postgresql, monkeypatch, encoding):
    monkeypatch.setenv("LRN_DATABASE", postgresql.new_database(encoding))
    assert (
        f"encoding is {encoding}, and pages' text needs UTF8"
        in project.run("watch", "--once", status=2).stderr
    )


def test_an_old_sqlite_is_refused_with_the_need(project, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 31, 1))
    assert "needs 3.35 or later" in project.run("watch", "--once", status=2).stderr
