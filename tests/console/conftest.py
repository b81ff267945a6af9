import pytest

from support.console import TOKEN
from support.servers import lrn_console


@pytest.fixture
def start(project, stopping):
    return lambda *options, **environment: stopping(
        lrn_console(project.home, *options, **{"LRN_TOKEN": TOKEN, "LRN_USER": "ann"} | environment)
    )


@pytest.fixture
def console(start, tab):
    """Signs in at a path, and fails the test on any script error."""
    errors = []
    tab.on("pageerror", lambda error: errors.append(error.message))

    def open_at(path="/", **environment):
        server = start(**environment)
        tab.goto(f"{server.url}/?token={TOKEN}")
        tab.goto(server.url + path)
        return server

    yield open_at
    assert errors == []
