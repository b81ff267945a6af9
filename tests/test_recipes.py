"""docs/recipes.md and docs/python.md, with real Sphinx, MkDocs and Hugo; inventories in both directions."""

import os
import re
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import weblinker
from support import REPOSITORY
from support.manual import DOCS, blocks
from support.mock_server import MockServer, reply
from support.pages import links, page, prose, section
from support.project import Project
from support.servers import BIN, program

[INTERSPHINX] = blocks(DOCS / "linking.md", "python")
# Authors have copied these from the manual of a release.
SPHINX = (REPOSITORY / "tests/support/hook_recipes/conf.py.txt").read_text()
MKDOCS = (REPOSITORY / "tests/support/hook_recipes/name_the_pages.py.txt").read_text()


def generate(project, *command, publish="1"):
    environment = os.environ | {"PUBLISH": publish}
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=project.root, env=environment, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def test_sphinx_names_its_pages_and_links_by_an_inventory(project, serve):
    project.publish({"index.html": page("Farm"), "asia/animals.html": page("Animals", section("Pigs"))})
    project.configure("names: {Pastimes: asia/animals.html#pigs}")
    server, manual = serve(), Project(project.root, "MANUAL", "html")
    mapping = INTERSPHINX.replace("https://www.agri.org/lrn/FARMING", f"{server.url}/lrn/DOCS")
    source = project.root / "docs"
    source.mkdir()
    (source / "conf.py").write_text(mapping + SPHINX.replace("DOCS", "MANUAL"))
    (source / "index.rst").write_text(
        "Manual\n======\n\n:external+farming:ref:`Pastimes` :external+farming:doc:`asia/animals`\n"
        "`pigs <lrn:DOCS#pigs>`_\n"
    )
    status, output = generate(project, "sphinx", "-W", "docs", "html")
    assert status == 0, output
    for lrn in (
        f"{server.url}/lrn/DOCS/Pastimes",
        f"{server.url}/lrn/DOCS/asia/animals.html",
        "/lrn/DOCS/pigs",
    ):
        assert f'href="{lrn}"' in manual.read("index.html")
    assert manual.where("manual") == "live index.html"

    project.run("export", "inventory", "DOCS", "-o", project.root / "objects.inv")
    assert (project.root / "objects.inv").read_bytes() == server.get("/lrn/DOCS?inventory").body


def test_a_logical_link_reaches_a_sphinx_site(project, host):
    (project.root / "conf.py").touch()
    (project.root / "index.rst").write_text(
        ".. _first steps:\n\nStart\n=====\n\n.. py:function:: plough.Start()\n\n"
        ".. glossary::\n\n   top soil\n      Dirt.\n"
    )
    assert generate(project, "sphinx", "-q", ".", "site/api")[0] == 0
    reader = project.sibling("READER")
    reader.configure(f"links: {{Api: {host.url}/api/objects.inv}}")
    wanted = {
        "plough.Start": "index.html#plough.Start",
        "py:func:plough.Start": "index.html#plough.Start",
        "First Steps": "index.html#first-steps",
        "term:top soil": "index.html#term-top-soil",
    }
    failure = reader.publish(
        {"index.html": page("Reader", links(*(f"lrn:Api#{name}" for name in [*wanted, "plough.Stat"])))},
        status=1,
    )
    assert "Did you mean plough.Start" in failure.stderr
    assert re.findall(rf'href="{host.url}/api/(.*?)"', reader.read("index.html")) == list(wanted.values())

    host.routes["/api/objects.inv"] = reply(503)
    reader.write({"index.html": page("Reader", links("lrn:Api#index"))})
    assert "503" in reader.build().stderr
    assert f"{host.url}/api/index.html" in reader.read("index.html")


@pytest.mark.parametrize(
    ("body", "cause"),
    [(b"<html>", "not a Sphinx inventory"), (zlib.compress(b"a b:c 1 d -\n")[:-6], "cut short")],
)
def test_an_inventory_that_cannot_be_read_leaves_the_link_alone(project, other, body, cause):
    other.routes["/objects.inv"] = reply(
        body=b"# Sphinx inventory version 2\n#\n#\n#\n" * (b"<h" not in body) + body
    )
    project.configure(f"links: {{Api: {other.url}/objects.inv}}")
    assert cause in project.publish({"index.html": page("Reader", links("lrn:Api#a"))}, status=1).stderr
    assert 'href="lrn:Api#a"' in project.read("index.html")


def test_mkdocs_follows_a_restructuring_onto_a_host_below_a_path(project, stopping, tab):
    host = stopping(MockServer(project.root / "www"))
    project.configure(f"site: {host.url}/farming/\nlrn: {host.url}/farming/lrn\nunnamed: [404.html]")
    (project.root / "mkdocs.yml").write_text(
        f"site_name: Farm\nsite_url: {host.url}/farming/\nhooks: [name_the_pages.py]\n"
        "theme: {name: readthedocs, highlightjs: false}\n"
    )
    (project.root / "name_the_pages.py").write_text(MKDOCS)
    docs = project.root / "docs"
    docs.mkdir()
    (docs / "index.md").write_text(f"# Farm\n\n{prose('farm')}\n")
    (docs / "pigs.md").write_text(f"# Pigs\n\n{prose('pigs')}\n\n## Sties\n\n{prose('sties')}\n")
    assert generate(project, "mkdocs", "build")[0] == 0
    (docs / "pigs.md").rename(docs / "swine.md")
    published = project.committed()
    assert "moved sties swine/index.html#sties" in generate(project, "mkdocs", "build", publish="")[1]
    assert project.committed() == published
    assert generate(project, "mkdocs", "build")[0] == 0
    project.run("check", "DOCS")
    project.run("export", "static", "DOCS", "-o", project.site)
    shutil.copytree(project.site, project.root / "www/farming")
    for old in ("pigs/#sties", "lrn/?name=sties"):
        tab.goto(f"{host.url}/farming/{old}")
        tab.wait_for_url(f"{host.url}/farming/swine/*#sties")

    (docs / "index.md").write_text("# Farm\n\n[games](lrn:Games#Ball)\n")
    status, output = generate(project, "mkdocs", "build")
    assert (status, "there is no infostructure Games" in output) == (1, True)


def test_hugo_as_written(tmp_path, stopping, tab):
    def run(script):
        environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
        done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr

    program("hugo")
    once, each_time = blocks(DOCS / "recipes.md", "sh")
    blog = Project(tmp_path, site=".")
    sties = f"## Sties\n\n{prose('sties')}\n"
    layout = page("{{ .Title }}", "{{ .Content }}", intro="")
    blog.write(
        {"config.toml": 'baseURL = "/"', "content/pigs.md": f"---\ntitle: Pigs\n---\n{prose(1)}\n\n{sties}"}
    )
    blog.write({f"layouts/_default/{kind}.html": layout for kind in ("single", "list")})
    run(once + each_time)
    (tmp_path / "content/pigs.md").unlink()
    blog.write({"content/swine.md": f"---\ntitle: Pigs\naliases: [/pigs/]\n---\n{prose(1)}\n"})
    blog.write({"content/housing.md": f"---\ntitle: Housing\n---\n{prose(2)}\n\n{sties}"})
    run(each_time)
    host = stopping(MockServer(tmp_path / "public"))
    tab.goto(f"{host.url}/pigs/#sties")
    tab.wait_for_url(f"{host.url}/housing/#sties")


def test_the_python_api(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    project.write({"index.html": page("Farm", links("nope.html")), "a.html": page("A", section("Pigs"))})
    exec(blocks(DOCS / "python.md", "python")[0], {})
    assert capsys.readouterr() == ("2 1 a.html#pigs\n", "")

    project.replace({"b.html": page("A", section("Pigs"))})
    built = weblinker.build("DOCS", directory=project.home, dry_run=True)
    assert ("a.html", "b.html") in [(name.name, name.target) for name in built.moved]
    assert "index.html" in [name.name for name in built.lost]
    assert weblinker.resolve("DOCS", "a.html").state == "live"
    assert weblinker.resolve("DOCS", "nothing").state == "unknown"
    with pytest.raises(weblinker.LrnError, match="no infostructure called DOGS"):
        weblinker.build("DOGS")


def test_a_path_is_a_folder_and_a_bad_base_an_error(project, monkeypatch):
    project.publish({"index.html": "<title>Good</title>"})
    monkeypatch.chdir(project.root)
    Path("DOCS").mkdir()
    Path("DOCS/index.html").write_text('<a href="none.html">')
    assert [len(weblinker.check(target)) for target in ("DOCS", Path("DOCS"))] == [0, 1]
    with pytest.raises(weblinker.LrnError, match="base: "):
        weblinker.build("DOCS", base="file:///site")
