"""The commands that the README and the how-tos show, run on a small farm."""

import re
import shlex
import shutil
from datetime import UTC, datetime

import pytest

from lrn_core.data.database import Database
from support.books import listing
from support.manual import DOCS, PAGES, blocks
from support.mock_server import MockServer
from support.pages import links, page, section

ELSEWHERE = ("lrn serve", "lrn console")  # they never end; test_serving.py and test_console.py run them
PIGS = page("Pigs", section("Feeding"), '\n<img src="pig.png">')
SITE = {
    "index.html": page("Farm", links("pigs.html#feeding"), listing("pigs/index", "asia/index")),
    "pigs.html": PIGS,
    "pig.png": "",
    "glossary.html": page("Glossary"),
    **{f"{folder}/index.html": page(folder.title()) for folder in ("pigs", "asia", "tutorial", "guide")},
}


def commands(document):
    lines = "".join(blocks(document, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith("lrn ") and not line.startswith(ELSEWHERE)]


@pytest.fixture
def web(project, stopping, monkeypatch):
    """It stands for every host that the manual names, and two of its pages have been saved all year."""
    project.write(SITE | {f"{name}/index.html": page(name.title()) for name in ("forecast", "news")})
    server = stopping(MockServer(project.site))
    with monkeypatch.context() as past:
        for month in (1, 7):
            past.setattr(Database, "now", lambda _, at=datetime(2026, month, 1, tzinfo=UTC): at.timestamp())
            project.run("remember", f"{server.url}/", f"{server.url}/forecast")
            project.write({"forecast/index.html": page(f"Rain in month {month}")})
    return server


@pytest.mark.parametrize("document", [one for one in PAGES if commands(one)], ids=lambda one: one.name)
def test_the_commands_run_as_written(project, web, mailbox, monkeypatch, document):
    monkeypatch.chdir(project.root)
    for folder in ("build/html", "html", "public", "old-html", "new-html"):
        shutil.copytree(project.site, folder)
    (project.root / "purl/config").mkdir(parents=True)
    (project.root / "purl/config/go.yml").write_text(
        "idspace: GO\nbase_url: /obo/go\nentries:\n- {exact: /a, replacement: 'https://go.test/a'}\n"
    )
    (project.root / "redirects.csv").write_text("/hogs.html,/pigs.html\n")
    project.sibling("FARMING").publish(SITE)
    if document.parent == DOCS:
        project.build()
    else:
        project.file(".yaml").unlink()  # the README adds it
    for command in commands(document):
        local = re.sub(r"https://(met\.example|seeds\.example|docs\.agri\.org)", web.url, command)
        arguments = shlex.split(local, comments=True)[1:]
        project.run(*arguments, status=None if arguments[0] == "diff" else 0)


def assert_says(project, document, status):
    [command, *shown] = blocks(DOCS / document, "console")[0].splitlines()
    said = project.run(*shlex.split(command)[2:], status=status).stdout

    def without_line_numbers(lines):
        return {re.sub(r":\d+:", "", line) for line in lines}

    assert without_line_numbers(shown) <= without_line_numbers(said.splitlines())


def test_a_check_says_what_the_manual_shows(project):
    others = {
        "index.html": page("Farm", links("pigs.html#feeding")),
        "faq.html": page("FAQ", links("guide.html#Setup")),
        "guide.html": page("Guide", section("Setup")),
    }
    project.publish(others | {"pigs.html": PIGS})
    project.publish(others | {"swine.html": PIGS})
    assert_says(project, "checking.md", status=1)


def test_a_move_says_what_the_manual_shows(project):
    project.publish(SITE)
    assert_says(project, "structure.md", status=0)
