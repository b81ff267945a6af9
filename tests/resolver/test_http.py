"""The HTTP contract, from gunicorn, from nginx before it, and from Apache's CGI, as deploy/ has them."""

import gzip
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import pytest

from support import REPOSITORY
from support.pages import links, page, section
from support.project import Project
from support.servers import (
    BIN,
    IS_ROOT,
    Server,
    apache_with,
    eventually,
    free_port,
    lrn_serve,
    nginx_with,
    unprivileged,
)

HOSTILE = "<script>alert(1)</script>"
PIGS = page(
    "Pigs",
    section("Feeding"),
    section("Crème brûlée", id="crème"),
    section("&lt;script>alert(1)&lt;/script>", id="evil"),
)
SITE = {
    "index.html": page("Home", links("a.pdf")),
    "swine.html": PIGS,
    "guide/index.html": page("Guide"),
    "old/index.htm": page("Of Old"),
    "latin.html": '<meta charset="iso-8859-1"><title>Café</title>'.encode("latin-1"),
    "a.pdf": "0123456789",
    "img/a.svg": "<svg/>",
    "a.css": "a::after { content: '<meta charset=koi8-r> é' }",
    "a.mjs": "",
    "a.tar.gz": "gz",
    "404.html": page("Not found"),
    "secret/a.html": page("Secret"),
    "staff/.htaccess": "",
    "staff/a.html": page("Secret"),
    ".env": "Secret",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("http"))
    project.configure(
        "exclude: [secret/**]\nunnamed: [404.html]\nnames: {Weather: 'https://met.example/a b'}"
    )
    vanishing = {
        "cows.html": page("Cows"),
        "hens.html": page("Hens"),
        "guide/index.html": page("Guide", section("Tips")),
    }
    rest = {path: text for path, text in SITE.items() if path != "swine.html"}
    project.publish(rest | vanishing | {"pigs.html": PIGS})
    project.publish(rest | {"hogs.html": PIGS})
    project.publish(SITE)
    project.run("retire", "DOCS", "hens")
    (project.root / "outside.txt").write_text("Secret")
    (project.site / "out.txt").symlink_to(project.root / "outside.txt")
    (project.site / "up").symlink_to(project.root)

    inline = project.sibling("INLINE")
    inline.configure("deliver: inline\nstart: docs/pigs.html")
    inline.publish({"docs/pigs.html": PIGS})
    hosted = project.sibling("HOSTED")
    hosted.configure("site: https://docs.example/manual")
    hosted.publish({"index.html": page("Home"), "pigs.html": PIGS, "a.css": ""})
    project.sibling("BIG").publish(
        {"a.html": page("Alpha", *(section(f"Part {n}", text="") for n in range(600)))}
    )
    return project


def deployed(name, folder, replacements):
    text = (REPOSITORY / "deploy" / name).read_text()
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, str(new))
    (folder / name).write_text(text)
    return folder / name


def gunicorn(project, folder, stack):
    port = free_port()
    configuration = deployed("gunicorn.conf.py", folder, {":8000": f":{port}"})
    server = Server(
        [*unprivileged(), BIN / "gunicorn", "--config", configuration], port, LRN_DIR=str(project.home)
    )
    stack.callback(server.stop)
    return server


def granian(project, folder, stack):
    server = lrn_serve(project.home, "--server", "granian")
    stack.callback(server.stop)
    return server


def nginx(project, folder, stack):
    port = free_port()
    upstream = gunicorn(project, folder, stack).url.removeprefix("http://")
    site = deployed(
        "nginx.conf", folder, {"127.0.0.1:8000": upstream, "listen 80": f"listen 127.0.0.1:{port}"}
    )
    server = nginx_with(f"include {site};", folder, port)
    stack.callback(server.stop)
    return server


def apache(project, folder, stack):
    site = deployed(
        "apache-cgi.conf", folder, {"/opt/weblinker/bin": BIN, "/srv/infostructures": project.home}
    )
    server = apache_with(f"Include {site}", ("alias", "env", "cgi"), folder)
    stack.callback(server.stop)
    return server


@pytest.fixture(scope="module", params=[gunicorn, granian, nginx, apache])
def server(request, project):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        Path(folder).chmod(0o777 if IS_ROOT else 0o700)
        server = request.param(project, Path(folder), stack)
        eventually(lambda: server.get("/lrn/-/health").status == 200)
        yield server


@pytest.mark.parametrize(
    ("path", "status", "location"),
    [
        ("DOCS/feeding", 302, "/lrn/DOCS/swine.html#feeding"),
        ("docs/FEEDING/", 302, "/lrn/DOCS/swine.html#feeding"),
        ("DOCS/?name=feeding", 302, "/lrn/DOCS/swine.html#feeding"),
        ("DOCS/creme", 302, "/lrn/DOCS/swine.html#cr%C3%A8me"),
        ("DOCS/pigs.html%23cr%C3%A8me", 302, "/lrn/DOCS/swine.html#cr%C3%A8me"),
        ("DOCS/Weather?to=//evil.example", 302, "https://met.example/a%20b"),
        ("DOCS/pigs.html", 301, "/lrn/DOCS/swine.html"),
        ("DOCS/hogs.html?q=a%20b", 301, "/lrn/DOCS/swine.html?q=a%20b"),
        ("DOCS/SWINE.html", 302, "/lrn/DOCS/swine.html"),
        ("DOCS", 302, "/lrn/DOCS/"),
        ("DOCS/guide", 302, "/lrn/DOCS/guide/"),
        ("INLINE/", 302, "/lrn/INLINE/docs/pigs.html"),
        ("HOSTED/feeding", 302, "https://docs.example/manual/pigs.html#feeding"),
        ("HOSTED/pigs.html", 302, "https://docs.example/manual/pigs.html"),
        ("HOSTED/a.css", 302, "https://docs.example/manual/a.css"),
        ("HOSTED/", 302, "https://docs.example/manual/"),
    ],
)
def test_redirects(server, path, status, location):
    spoofed = {
        "Host": "evil.example",
        "X_Forwarded_Host": "evil.example",
        "X_Forwarded_Prefix": "//evil.example",
    }
    reply = server.get(f"/lrn/{path}", **spoofed)
    assert reply.redirect == (status, location)
    if status == 301:
        assert reply.headers["Cache-Control"] == "max-age=0"  # or a page that moves back would loop


@pytest.mark.parametrize(
    ("path", "file", "content_type"),
    [
        ("", "index.html", "text/html; charset=utf-8"),
        ("swine.html", "swine.html", "text/html; charset=utf-8"),
        ("old/", "old/index.htm", "text/html; charset=utf-8"),
        ("latin.html", "latin.html", "text/html; charset=windows-1252"),
        ("404.html", "404.html", "text/html; charset=utf-8"),
        ("a.pdf", "a.pdf", "application/pdf"),
        ("img/a.svg", "img/a.svg", "image/svg+xml"),
        ("a.css?v=2", "a.css", "text/css; charset=utf-8"),
        ("a.mjs", "a.mjs", "text/javascript; charset=utf-8"),
        ("a.tar.gz", "a.tar.gz", "application/gzip"),
    ],
)
def test_files_are_served_byte_for_byte(server, project, path, file, content_type):
    reply = server.get(f"/lrn/DOCS/{path}")
    assert (reply.status, reply.headers["Content-Type"]) == (200, content_type)
    assert reply.body == (project.site / file).read_bytes()


def test_head_and_ranges(server):
    head = server.get("/lrn/DOCS/a.pdf", "HEAD")
    assert (head.status, head.headers["Content-Length"], head.body) == (200, "10", b"")
    part = server.get("/lrn/DOCS/a.pdf", Range="bytes=2-4")
    assert (part.status, part.headers["Content-Range"], part.body) == (206, "bytes 2-4/10", b"234")
    assert server.get("/lrn/DOCS/a.pdf", Range="bytes=20-").status == 416
    assert server.get("/lrn/DOCS/feeding", "HEAD").status == 302
    assert server.get("/lrn/DOCS/feeding", "POST").status == 405


@pytest.mark.parametrize("path", ["DOCS/a.pdf", "DOCS/guide/", "DOCS?frags", "DOCS?List", "INLINE/feeding"])
def test_what_has_not_changed_is_not_sent_again(server, path):
    etag = server.get(f"/lrn/{path}").headers["ETag"]
    again = server.get(f"/lrn/{path}", If_None_Match=etag)
    assert (again.status, again.body) == (304, b"")


def test_frags(server):
    reply = server.get("/lrn/HOSTED?FRAGS")
    assert reply.headers["Content-Type"] == "text/plain; charset=utf-8"
    assert reply.headers["Access-Control-Allow-Origin"] == "*"
    assert reply.text == (
        "creme\tpigs.html#cr%C3%A8me\nevil\tpigs.html#evil\nfeeding\tpigs.html#feeding\n"
        "home\tindex.html\nindex.html\tindex.html\npigs\tpigs.html\npigs.html\tpigs.html\n"
    )
    packed = server.get("/lrn/HOSTED/?frags", Accept_Encoding="gzip")
    assert gzip.decompress(packed.body) == reply.body
    assert packed.headers["ETag"] != reply.headers["ETag"]
    assert server.get("/lrn/HOSTED?frags", "OPTIONS").headers["Access-Control-Allow-Headers"] == "*"


def test_frags_all_has_every_name_with_its_kind_and_state(server):
    lines = server.get("/lrn/DOCS?frags=all").text.splitlines()
    assert lines == sorted(lines)
    assert {"pigs.html%23feeding\tswine.html#feeding\tanchor\tmoved", "cows\t\tshort\tlost"} <= set(lines)
    assert server.get("/lrn/DOCS/frags-all.txt").text.splitlines() == lines
    assert "cows" not in server.get("/lrn/DOCS?frags").text


def test_the_list_is_searchable_and_paged(server):
    first = server.get_json("/lrn/BIG?list").json
    second = server.get_json(first["next"]).json
    assert (first["total"], second["next"]) == (602, None)
    assert len({record["name"] for record in first["names"] + second["names"]}) == 602
    assert [record["name"] for record in server.get_json("/lrn/DOCS?List&q=BR%C3%9BL+cr").json["names"]] == [
        "creme"
    ]
    assert server.get_json("/lrn/DOCS?List&q=%25&page=-x").json["total"] == 0


def test_inline_delivery(server):
    reply = server.get("/lrn/INLINE/feeding")
    assert (reply.status, reply.headers["Frag-Id"]) == (200, "feeding")
    assert PIGS.partition("<body>")[2] in reply.text


def test_lost_gone_and_unknown_names_explain_themselves(server):
    lost, gone, unknown = (server.get_json(f"/lrn/DOCS/{name}") for name in ("tips", "hens.html", "feding"))
    assert (lost.status, lost.json["state"], lost.json["description"]) == (404, "lost", "Tips")
    assert [record["name"] for record in lost.json["suggestions"]] == ["guide-page"]
    assert (gone.status, gone.json["state"]) == (410, "gone")
    assert (unknown.status, unknown.json["suggestions"][0]["name"]) == (404, "feeding")
    assert "tips was “Tips”" in server.get("/lrn/DOCS/tips").text
    assert server.get_json("/lrn/DOSC/x").json["infostructures"][0]["name"] == "DOCS"


def test_info(server):
    info = server.get_json("/lrn/DOCS/feeding?Info").json
    assert (info["target"], info["state"], info["description"]) == ("swine.html#feeding", "moved", "Feeding")
    assert (info["was"], info["why"]) == ("pigs.html#feeding", "the same page, word for word")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", info["since"])


def test_the_infostructures_are_listed(server):
    listed = server.get_json("/lrn/").json["infostructures"]
    assert [entry["url"] for entry in listed] == ["/lrn/BIG/", "/lrn/DOCS/", "/lrn/HOSTED/", "/lrn/INLINE/"]


@pytest.mark.parametrize(
    "path",
    [
        ".env",
        "secret/a.html",
        "SECRET/a.html",
        "secret",
        "secret/",
        "staff/a.html",
        "staff",
        "out.txt",
        "up/outside.txt",
        "../outside.txt",
        "%2e%2e/outside.txt",
        "..%2foutside.txt",
        "img/../.env",
        "secret//a.html",
        "a.pdf%00",
        "%ff",
        "/etc/hostname",
        "..%5coutside.txt",
        "x" * 3000,
        "?name=../outside.txt",
        "?name=//evil.example",
    ],
    ids=lambda path: path[:20],
)
def test_nothing_private_is_served_or_given_away(server, project, path):
    reply = server.get(f"/lrn/DOCS/{path}")
    assert reply.status in (400, 403, 404)
    assert b"Secret" not in reply.body
    assert str(project.root) not in reply.text


@pytest.mark.parametrize(
    "path",
    ["?List", "/evil?info", "/evl", "/%3Cscript%3Ealert(1)%3C%2Fscript%3E", f"?List&q={quote(HOSTILE)}"],
)
def test_text_stays_text(server, path):
    text = server.get(f"/lrn/DOCS{path.replace('%2F', '/')}").text
    assert "&lt;script&gt;" in text
    assert HOSTILE not in text
