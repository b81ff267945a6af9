"""The MkDocs plug-in and the Sphinx extension, set up as docs/recipes.md says."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import weblinker
from support.git import commit, git
from support.manual import DOCS, blocks
from support.mock_server import MockServer
from support.pages import prose
from support.project import snapshot

PLUGIN, WITH_OPTIONS = blocks(DOCS / "recipes.md", "yml")
[EXTENSION] = blocks(DOCS / "recipes.md", "python")
MKDOCS = "site_name: Farm\ntheme: {name: readthedocs, highlightjs: false}\n"
STIES = f"## Sties\n\n{prose('sties')}\n"
PAGES = {"docs/index.md": f"# Farm\n\n{prose('farm')}\n", "docs/pigs.md": f"# Pigs\n\n{prose(1)}\n\n{STIES}"}


def rst(title, *sections):
    parts = [f"{heading}\n{'-' * len(heading)}\n\n{prose(heading)}\n\n" for heading in sections]
    return f":orphan:\n\n{title}\n{'=' * len(title)}\n\n{prose(title)}\n\n{''.join(parts)}"


class Repository:
    def __init__(self, root):
        self.root = root
        root.mkdir()
        git(root, "init")

    def write(self, files):
        for path, text in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_text(text)

    def environment(self, **variables):
        """Leaves out what the machine that runs the tests says of itself."""
        kept = {name: os.environ[name] for name in ("PATH", "HOME", "LANG") if name in os.environ}
        return kept | variables

    def run(self, *command, status=0, **variables):
        done = subprocess.run(
            [sys.executable, "-m", *command],
            cwd=self.root,
            env=self.environment(**variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == status, done.stdout
        assert "Traceback" not in done.stdout
        return done.stdout

    def target(self, name, directory="infostructures", infostructure="DOCS"):
        return weblinker.resolve(infostructure, name, directory=self.root / directory).target


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


def test_gh_deploy_needs_no_other_step(repository, tmp_path, stopping, tab):
    host = stopping(MockServer(tmp_path / "www"))
    git(tmp_path, "init", "--bare", "origin.git")
    git(repository.root, "remote", "add", "origin", tmp_path / "origin.git")
    git(repository.root, "config", "user.name", "Author")
    git(repository.root, "config", "user.email", "author@agri.test")
    settings = f"{MKDOCS}site_url: {host.url}/farming/\n"
    repository.write(PAGES | {"mkdocs.yml": settings + PLUGIN, ".gitignore": "site\n"})
    assert "commit infostructures" in repository.run("mkdocs", "build", "--strict")
    commit(repository.root)

    redirects = PLUGIN.replace("]", ", redirects: {redirect_maps: {pigs.md: swine.md}}]")
    repository.write({"docs/pigs.md": None, "mkdocs.yml": settings + redirects})
    repository.write({"docs/swine.md": f"# Pigs\n\n{prose(1)}\n", "docs/housing.md": f"# Housing\n\n{STIES}"})
    repository.run("mkdocs", "gh-deploy", "--strict")
    git(tmp_path, "clone", "--branch", "gh-pages", "origin.git", "www/farming")
    for old, new in [
        ("pigs/", "swine/"),
        ("pigs/#sties", "housing/#sties"),
        ("lrn/DOCS/?name=sties", "housing/#sties"),
    ]:
        tab.goto("about:blank")
        tab.goto(f"{host.url}/farming/{old}")
        tab.wait_for_url(f"{host.url}/farming/{new}")


def test_mkdocs_mints_nothing_for_a_pull_request_and_fails_on_an_error(repository):
    repository.write(PAGES | {"mkdocs.yml": MKDOCS + PLUGIN})
    said = repository.run("mkdocs", "build", CI="true")
    assert re.search("WARNING.*no table of names", said)
    assert not (repository.root / "infostructures").exists()

    repository.run("mkdocs", "build")
    repository.write({"docs/goats.md": f"# Goats\n\n{prose('goats')}\n", "docs/pigs.md": None})
    assert re.search("WARNING.*lost pigs.*review DOCS", repository.run("mkdocs", "build", NETLIFY="true"))
    assert "goats" not in (repository.root / "infostructures/DOCS.names").read_text()
    assert (repository.root / "site/_redirects").exists()

    repository.write({"docs/goats.md": "# Goats\n\n[games](lrn:Games#Ball)\n"})
    assert re.search(
        "ERROR.*goats/index.html.*no infostructure Games", repository.run("mkdocs", "build", status=1)
    )


def test_mkdocs_serve_changes_no_table(repository):
    repository.write(PAGES | {"mkdocs.yml": MKDOCS + PLUGIN})
    command = [sys.executable, "-m", "mkdocs", "serve", "--dev-addr", "127.0.0.1:0"]
    with subprocess.Popen(
        command, cwd=repository.root, env=repository.environment(), stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert any("Documentation built" in line for line in server.stderr)
        finally:
            server.terminate()
    assert not (repository.root / "infostructures").exists()


def test_two_sites_of_one_repository_keep_their_own_tables(repository):
    repository.write(PAGES | {"mkdocs.yml": MKDOCS + PLUGIN})
    repository.run("mkdocs", "build")
    first = snapshot(repository.root / "infostructures")
    repository.write({"shop/mkdocs.yml": MKDOCS + PLUGIN, "shop/docs/index.md": "# Shop\n"})
    repository.run("mkdocs", "build", "-f", "shop/mkdocs.yml")
    assert repository.target("shop", "shop/infostructures") == "index.html"
    assert snapshot(repository.root / "infostructures") == first

    repository.write({"shop/mkdocs.yml": MKDOCS + WITH_OPTIONS})
    repository.run("mkdocs", "build", "-f", "shop/mkdocs.yml")
    assert repository.target("shop", infostructure="MANUAL") == "index.html"


def test_read_the_docs_needs_no_other_step(repository, tmp_path, stopping, tab):
    host = stopping(MockServer(tmp_path / "www"))
    repository.write(
        {"docs/conf.py": EXTENSION, "docs/index.rst": rst("Farm"), "docs/pigs.rst": rst("Pigs", "Sties")}
    )
    assert "commit docs/infostructures" in repository.run("sphinx", "-W", "docs", "docs/_build/html")
    shutil.rmtree(repository.root / "docs/_build")

    redirects = 'extensions.append("sphinx_reredirects")\nredirects = {"pigs": "swine.html"}\n'
    repository.write({"docs/pigs.rst": None, "docs/conf.py": EXTENSION + redirects})
    repository.write({"docs/swine.rst": rst("Pigs"), "docs/housing.rst": rst("Housing", "Sties")})
    root, output = f"{host.url}/en/latest/", tmp_path / "www/en/latest"
    variables = {"READTHEDOCS": "True", "READTHEDOCS_CANONICAL_URL": root}
    repository.run("sphinx", "-W", "-j2", "-b", "html", "-d", "_build/doctrees", "docs", output, **variables)
    table = (repository.root / "docs/infostructures/DOCS.names").read_text()
    assert not re.search("^housing", table, re.MULTILINE)
    tab.goto(f"{root}pigs.html#sties")
    tab.wait_for_url(f"{root}housing.html#sties")

    repository.run("sphinx", "-b", "singlehtml", "docs", "single")
    assert not (repository.root / "single/lrn").exists()


@pytest.mark.parametrize(
    ("builder", "page", "options"), [("html", "{}.html", []), ("dirhtml", "{}/index.html", ["-E"])]
)
def test_an_incremental_build_sees_a_rename(repository, builder, page, options):
    def rename(old, new):
        (repository.root / f"{old}.rst").rename(repository.root / f"{new}.rst")
        repository.run("sphinx", "-W", "-b", builder, *options, ".", "_build")
        assert repository.target("sties") == repository.target(page.format(old)) + "#sties"
        assert repository.target(page.format(old)) == page.format(new)
        assert "WebLinker export" in (repository.root / "_build" / page.format(old)).read_text()

    settings = f'{EXTENSION}exclude_patterns = ["_build"]\n'
    repository.write({"conf.py": settings, "index.rst": rst("Farm"), "pigs.rst": rst("Pigs", "Sties")})
    repository.run("sphinx", "-W", "-b", builder, ".", "_build")
    rename("pigs", "swine")
    rename("swine", "pigs")


def test_an_error_fails_sphinx(repository):
    repository.write({"conf.py": EXTENSION, "index.rst": rst("Farm") + "`ball <lrn:Games#Ball>`_\n"})
    assert "no infostructure Games" in repository.run("sphinx", ".", "_build", status=1)
