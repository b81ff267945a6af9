"""`lrn export` for other servers."""

import os
import shutil
from urllib.parse import quote

import pytest

from support.pages import page, section
from support.servers import free_port, nginx_with

SETTINGS = r"""
names: {Weather: "https://met.test/?a=1", weather: index.html, 'a "b" $c; é': pigs/}
rules:
  - {exact: "trä cker", to: "https://git.test/issues#top", ignore_case: true}
  - {prefix: old/, status: 410}
  - {prefix: releases/, to: "https://files.test/v", status: 301}
  - {prefix: mirror, to: "https://mirror.test", status: 308}
  - {regex: '^T_(\d+)$|^U_([^a]+)$|V\$', to: "https://terms.test/?id=$1$2", status: 303}
  - {regex: 'user/([^/]+)/(.*)', to: "people/$2/$1", status: 307}
  - {prefix: style, to: "/assets/"}
  - {exact: onto, to: {text/html: index.html, text/turtle: /o.ttl, application/ld+json: /o.json}}
"""
RULED = [
    "TR%C3%A4%20cker?x=1",
    "old/a",
    "releases/1//a%20b%0D%0A?x",
    "releases/%2E%2E/%2e%2e/x",
    "mirror.evil.test",
    "mirror/x",
    "T_1?x",
    "U_2",
    "T_x",
    "user/ann/a/b",
    "styles",
    "style.css",
    "onto",
]


@pytest.fixture
def farm(project):
    def publish(settings=""):
        project.configure(SETTINGS + settings)
        pages = {"index.html": page("Farm", section("Cows")), "style.css": "a {}"}
        old = {"old.html": page("Old"), "dir/index.html": page("Ducks"), "gone.html": page("Gone")}
        project.publish(pages | old | {"pigs/index.html": page("Pigs", section("Sties"))})
        project.publish(
            pages | {"pigs/index.html": page("Pigs"), "birds.html": page("Ducks", section("Sties"))}
        )
        project.run("retire", "DOCS", "gone.html")
        (project.root / "more.tsv").write_text(
            "/Birds.html\t/birds.html\n/Style.css\t/style.css\n/zoo\t/birds\n"
        )
        project.run("import", "tsv", project.root / "more.tsv", "--name", "DOCS")
        return project

    return publish


@pytest.mark.parametrize(
    ("settings", "at_root"), [("", False), ("", True), ("site: https://farm.test/docs/", False)]
)
def test_nginx_gives_the_resolvers_answers(farm, serve, stopping, tmp_path, settings, at_root):
    project, port = farm(settings), free_port()
    project.run("export", "nginx", "DOCS", "-o", tmp_path / "map", *["--at-root"] * at_root)
    shutil.copytree(project.site, tmp_path / ("www" if at_root else "www/lrn/DOCS"))
    site = f"listen 127.0.0.1:{port}; root {tmp_path}/www; include {tmp_path}/map.location;"
    nginx = stopping(nginx_with(f"include {tmp_path}/map; server {{ {site} }}", tmp_path, port))
    resolver = serve(*["--root", "DOCS"] * at_root)

    names = [quote(name) for name in project.names()]
    asked = [
        *names,
        *(f"{name}?q=1" for name in names),
        "",
        "dir",
        "dir/",
        "pigs",
        "pigs/",
        "COWS",
        "cows/",
        "zoo/",
        *RULED,
    ]
    paths = ["/lrn/DOCS", *(f"{mount}{name}" for name in asked for mount in ["/lrn/DOCS/"] + ["/"] * at_root)]
    # Files without a name are nginx's to serve, from where its root has them.
    is_elsewhere = ("/lrn/DOCS/style.css",) * (at_root or bool(settings))
    for path in (path for path in paths if path not in is_elsewhere):
        for accept in ("*/*", "application/ld+json, text/turtle;q=0.5"):
            theirs, ours = (server.get(path, Accept=accept).redirect for server in (nginx, resolver))
            if at_root and path.startswith("/lrn/") and ours[0] == 200:  # nginx has each page in one place
                theirs = nginx.get(theirs[1]).redirect
            assert theirs == ours or (theirs[0], ours[0]) == (400, 404), path
    assert nginx.get("/lrn/DOCS/onto").headers["Vary"] == "Accept"


@pytest.mark.parametrize(("format_", "left_out"), [("netlify", [9, 12]), ("tsv", [6, 7, 8, 9, 10, 11, 12])])
def test_a_list_comes_back_with_the_same_answers(farm, serve, tmp_path, format_, left_out):
    project = farm()
    [report] = project.json("export", format_, "DOCS", "-o", tmp_path / "list")
    assert [finding["line"] for finding in report["findings"] if finding["severity"] == "error"] == left_out
    project.run("import", format_, tmp_path / "list", "--name", "BACK", "--strict")
    original, copy = serve("--root", "DOCS"), serve("--root", "BACK")

    paths = ["dir/", "dir/index.html", "gone.html", "tr%C3%A4%20cker"]
    for path in paths + ["old/a", "releases/1/a", "user/ann/a/b"] * (format_ == "netlify"):
        assert copy.get(f"/{path}").redirect == original.get(f"/{path}").redirect, path
    for name in ("Weather", "sties", quote('a "b" $c; é')):
        path = f"/lrn/BACK/{'lrn/DOCS/' * (format_ == 'netlify')}{name}"
        assert copy.get(path).redirect == original.get(f"/lrn/DOCS/{name}").redirect, name


def test_what_a_server_could_not_match_is_told(project):
    project.configure("rules: [{regex: 'jobs/(.*)\\.html', to: /work/$1}, {regex: 'café/(.*)', to: /$1}]")
    project.publish({"index.html": page("Farm")})
    netlify = project.run("export", "netlify", "DOCS", "-o", project.root / "_redirects")
    assert "jobs/" in netlify.stderr
    assert "jobs/" not in (project.root / "_redirects").read_text()
    assert "%C3%A9" in project.run("export", "nginx", "DOCS", "-o", project.root / "maps").stderr


def test_an_export_replaces_no_table_and_no_pipe(project):
    project.publish({"index.html": page("Farm")})
    before, pipe = project.committed(), project.root / "pipe"
    os.mkfifo(pipe)
    project.file(".yaml").symlink_to(project.file(".yaml").rename(project.root / "settings"))
    ours = [(project.file(suffix), "belongs to an infostructure") for suffix in (".names", ".yaml")]
    for output, message in (*ours, (pipe, "or a pipe")):
        assert message in project.run("export", "tsv", "DOCS", "-o", output, status=2).stderr
    assert (project.committed(), pipe.is_fifo()) == (before, True)
