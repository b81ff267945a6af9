import gc
import os
from contextlib import ExitStack

import pytest

from lrn_core import limits
from lrn_core.data.database import Database
from lrn_core.durations import seconds_of
from support.mailbox import Mailbox
from support.mock_server import MockServer
from support.postgresql import PostgreSQL
from support.project import Project
from support.servers import lrn_serve, program

for variable in [name for name in os.environ if name.startswith("LRN_") or name.lower().endswith("_proxy")]:
    del os.environ[variable]
gc.set_threshold(200_000)  # as `lrn` does, whose commands run in this process


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FORBID_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skips are forbidden: {report.longrepr}"
    return report


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def stopping():
    """Takes a server, and stops it after the test."""
    with ExitStack() as stack:

        def register(server):
            stack.callback(server.stop)
            return server

        yield register


@pytest.fixture
def host(project, stopping):
    """A plain web server for the project's site."""
    return stopping(MockServer(project.site))


@pytest.fixture
def other(tmp_path, stopping, monkeypatch):
    """Someone else's site, which has only the routes that a test gives it."""
    monkeypatch.setenv("LRN_ALLOW_PRIVATE", "1")
    return stopping(MockServer(tmp_path / "nothing"))


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture
def on_postgresql(postgresql, monkeypatch):
    monkeypatch.setenv("LRN_DATABASE", postgresql.new_database())
    return postgresql


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    if request.param == "postgresql":
        request.getfixturevalue("on_postgresql")


@pytest.fixture
def mailbox(stopping, monkeypatch):
    box = stopping(Mailbox())
    monkeypatch.setenv("LRN_SMTP", box.url)
    return box


@pytest.fixture
def clock(monkeypatch):
    """Moves the database's time on, for commands that run in this process."""
    passed, now = [], Database.now
    monkeypatch.setattr(Database, "now", lambda database: now(database) + sum(passed))
    monkeypatch.setattr(limits, "HOST_PAUSE_SECONDS", 0)
    return lambda duration: passed.append(seconds_of(duration))


@pytest.fixture
def serve(project, stopping):
    return lambda *options, **environment: stopping(lrn_serve(project.home, *options, **environment))


@pytest.fixture(scope="session")
def chromium():
    executable = program("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)  # a busy machine is no failure
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        yield browser
        browser.close()


@pytest.fixture
def tab(chromium):
    context = chromium.new_context()
    yield context.new_page()
    context.close()
