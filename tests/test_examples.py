"""The commands that the README and the how-tos show, run on a small farm."""

import glob
import os
import re
import shlex
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from lrn_core.data.database import Database
from support.books import listing
from support.git import commit, git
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


def give_a_past(project, monkeypatch):
    """Earlier editions as archives, a branch and a tag, and lists of what is asked for in vain."""
    for edition in ("docs-1.0", "docs-2.0"):
        shutil.make_archive(edition, "zip", "old-html")
    files = {
        "logs/access.log": '::1 - - [01/Jan/2026:00:00:00 +0000] "GET /pig.html HTTP/1.1" 404 0\n',
        "console/Table.csv": "URL,Last crawled\nhttps://docs.agri.org/glosary.html,2026-01-01\n",
        "mkdocs.yml": "site_name: Farm\n",
        "docs/index.md": "# Farm\n",
        "index.html": SITE["index.html"],
    }
    for path, text in files.items():
        (project.root / path).parent.mkdir(exist_ok=True)
        (project.root / path).write_text(text)
    shutil.make_archive("search-console", "zip", "console")
    git(project.root, "init", "--initial-branch", "gh-pages")
    commit(project.root)
    git(project.root, "tag", "v1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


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
    (project.root / "www/ids").mkdir(parents=True)
    (project.root / "www/ids/.htaccess").write_text("Redirect /go https://go.test/\n")
    if document.name == "late.md":
        give_a_past(project, monkeypatch)
    if any(command.startswith("lrn add DOCS") for command in commands(document)):
        project.file(".yaml").unlink()
    else:
        project.build()
    for command in commands(document):
        if "--old-site" in command:
            project.configure("site: https://docs.agri.org/")
        local = re.sub(r"https://(met\.example|seeds\.example|docs\.agri\.org)", web.url, command)
        local, _, output = local.partition(" > ")
        arguments = shlex.split(local, comments=True)[1:]
        arguments = [found for one in arguments for found in ("*" in one and glob.glob(one)) or [one]]
        said = project.run(*arguments, status=None if arguments[0] == "diff" else 0).stdout
        if output:
            Path(output.split()[0]).write_text(said)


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
