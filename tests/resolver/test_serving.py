"""`lrn serve` as it runs: reloading, broken files, prefixes and roots."""

import itertools
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest

from support.pages import page, section
from support.project import snapshot
from support.servers import IS_ROOT, cgi_request, eventually, unprivileged

SITE = {"index.html": page("Home"), "pigs.html": page("Pigs", section("Feeding"))}
RENAMED = {"index.html": SITE["index.html"], "swine.html": SITE["pigs.html"]}


def test_new_tables_and_settings_are_seen_with_no_failed_request(project, serve):
    project.publish(SITE)
    server = serve("--workers", 2)
    answers, is_done = [], threading.Event()

    def ask():
        while not is_done.wait(0.005) and len(answers) < 20_000:
            answers.append(server.get("/lrn/DOCS/feeding").redirect)

    reader = threading.Thread(target=ask)
    reader.start()
    try:
        for files, path in [(RENAMED, "swine.html"), (SITE, "pigs.html")] * 2:
            project.publish(files)
            eventually(lambda path=path: answers[-1:] == [(302, f"/lrn/DOCS/{path}#feeding")])
        assert reader.is_alive()
    finally:
        is_done.set()
        reader.join()
    assert {status for status, _ in answers} == {302}

    project.configure("names: {Food: 'pigs.html#feeding'}")
    eventually(lambda: server.get("/lrn/DOCS/Food").status == 302)
    project.sibling("NEW").publish(SITE)
    eventually(lambda: server.get("/lrn/NEW/feeding").status == 302)
    assert '"GET /lrn/DOCS/Food HTTP/1.1" 302' in server.log


@pytest.mark.parametrize(
    ("suffix", "damage"), [(".yaml", "base: ["), (".yaml", ""), (".names", "junk"), (".names", None)]
)
def test_a_broken_file_leaves_the_last_good_table_serving(project, serve, suffix, damage):
    project.publish(SITE)
    project.sibling("OTHER").publish(SITE)
    (project.home / "NEVER.yaml").write_text("nonsense: 1")
    server = serve()
    assert server.get("/lrn/NEVER/x").status == 503
    good = project.file(suffix).read_text()
    project.file(suffix).unlink() if damage is None else project.file(suffix).write_text(damage)

    def health():
        return server.get("/lrn/-/health").json["infostructures"]

    eventually(lambda: health() == {"DOCS": "stale", "NEVER": "down", "OTHER": "ok"})
    assert [server.get(f"/lrn/{name}/feeding").status for name in ("DOCS", "OTHER")] == [302, 302]
    assert f"DOCS{suffix}" in server.log
    project.file(suffix).write_text(good)
    eventually(lambda: health()["DOCS"] == "ok")


def test_a_server_that_starts_on_a_broken_file_uses_the_compiled_form(project, serve):
    project.publish(SITE)
    project.file(".names").write_text("junk")
    assert serve().get("/lrn/DOCS/feeding").status == 302


@pytest.mark.parametrize("cache", ["absent", "stale", "corrupt"])
def test_it_is_right_without_a_good_cache_in_a_read_only_directory(project, serve, cache, request):
    project.publish(SITE)
    compiled = project.home / ".cache/DOCS.sqlite"
    stale = compiled.read_bytes()
    project.publish(RENAMED)
    compiled.write_bytes(stale if cache == "stale" else b"junk")
    if cache == "absent":
        shutil.rmtree(compiled.parent)
    if not IS_ROOT:
        subprocess.run(["chmod", "-R", "a-w", project.home], check=True)
        request.addfinalizer(lambda: subprocess.run(["chmod", "-R", "u+w", project.home], check=True))
    before = snapshot(project.root)
    server = serve(before=unprivileged())
    assert server.get("/lrn/DOCS/feeding").redirect == (302, "/lrn/DOCS/swine.html#feeding")
    assert server.get("/lrn/DOCS/swine.html").status == 200
    assert snapshot(project.root) == before


def test_what_is_excluded_after_it_was_published_is_no_longer_even_described(project, serve):
    project.publish(SITE)
    project.configure("exclude: [pigs.html]")
    server = serve()
    for path in ("?List", "?frags=all", "/feeding?info", "/pigs.html", "/pigs"):
        assert "Feeding" not in server.get(f"/lrn/DOCS{path}").text
    assert server.get("/lrn/DOCS/feeding").status == 404


def test_settings_within_the_base_are_not_served(project, serve):
    project.configure(base="..")
    project.write(SITE)
    project.build()
    server = serve()
    assert server.get("/lrn/DOCS/site/pigs.html").status == 200
    assert server.get("/lrn/DOCS/infostructures/DOCS.yaml").status == 404


@pytest.mark.parametrize(
    ("prefix", "mount"), [("", ""), ("/", ""), ("a/b/", "/a/b"), ("/noms-à", "/noms-%C3%A0")]
)
def test_any_prefix(project, serve, prefix, mount):
    project.publish(SITE)
    server = serve(LRN_PREFIX=prefix)
    reply = server.get(f"{mount}/DOCS/feeding", SCRIPT_NAME="/DOCS")
    assert reply.redirect == (302, f"{mount}/DOCS/pigs.html#feeding")
    assert server.get_json(f"{mount}/").json["infostructures"][0]["url"] == f"{mount}/DOCS/"
    assert server.get("/lrn/DOCS/feeding").status == 404


def test_a_root_keeps_a_sites_own_addresses_and_short_names_keep_to_their_prefix(project, serve):
    project.configure("site: https://docs.example/")
    project.publish(SITE)
    project.publish(RENAMED | {"lrn/about.html": page("About")})
    server = serve("--root", "DOCS")
    assert server.get("/").text == SITE["index.html"]
    assert server.get("/pigs.html").redirect == (301, "/swine.html")
    assert server.get("/lrn/DOCS/feeding").redirect == (302, "/swine.html#feeding")
    assert server.get("/lrn/about.html").status == server.get("/lrn/DOCS?frags").status == 200
    assert server.get("/feeding").status == server.get("//evil.example/").status == 404


def test_a_short_name_keeps_its_meaning_when_a_folder_comes_later(project, serve):
    project.publish(SITE)
    project.publish(SITE | {"feeding/index.html": page("Menus")})
    server = serve()
    assert server.get("/lrn/DOCS/feeding").redirect == (302, "/lrn/DOCS/pigs.html#feeding")
    assert "Menus" in server.get("/lrn/DOCS/feeding/").text
    assert serve("--root", "DOCS").get("/feeding").redirect == (302, "/feeding/")


def test_letter_case_matters_where_two_names_match(project, serve):
    project.configure("names: {PIG: pigs.html, Pig: index.html}")
    project.publish(SITE)
    server = serve()
    assert [server.get(f"/lrn/DOCS/{name}").status for name in ("PIG", "Pig", "pig")] == [302, 302, 404]


def test_a_busy_port_is_one_clear_error(project, host):
    message = project.run("serve", "--bind", f"127.0.0.1:{host.server_port}", status=2).stderr
    assert "Address already in use. Choose another address with --bind." in message


def test_a_cgi_redirect_imports_no_library(project):
    project.publish(SITE)
    request = {
        "LRN_DIR": project.home,
        "REQUEST_METHOD": "GET",
        "SCRIPT_NAME": "/~ann/lrn.cgi",
        "PATH_INFO": "/DOCS/pigs",
    }
    output, modules = cgi_request(request)
    assert "Location: /~ann/lrn.cgi/DOCS/pigs.html\n" in output
    assert not {"flask", "yaml", "pydantic", "turbohtml", "jinja2", "pathspec", "re2"} & modules


@pytest.mark.parametrize("settings", ["", "site: https://farm.test/a%20b/", "deliver: inline"])
def test_a_ready_made_redirect_is_the_one_that_would_be_worked_out(project, serve, settings):
    project.configure(f"{settings}\nnames: {{Wetter: 'https://met.test/ü', Höme: ./}}")
    project.publish(
        {"index.html": page("Farm"), "ö:.html": page("Pigs", section("Sties")), "b.html": page("Bees")}
    )
    project.publish(
        {"index.html": page("Farm", section("Sties")), "x/ä.html": page("Pigs"), "c.html": page("Bees")}
    )
    server = serve()
    for path in (f"/lrn/DOCS/{quote(name)}" for name in project.names()):
        # `?name=` has no shortcut, and passes on no query.
        ready, worked_out = (server.get(asked) for asked in (path, path.replace("DOCS/", "DOCS/?name=")))
        if ready.status in (301, 302):
            for header in ("Location", "Cache-Control", "Vary"):
                assert (ready.status, ready.headers[header]) == (
                    worked_out.status,
                    worked_out.headers[header],
                ), path


def test_what_is_the_site_s_own_is_left_to_it(project, serve):
    sheet = '@charset "iso-8859-15"; a::after { content: "€" }'.encode("iso-8859-15")
    project.publish({"index.html": page("Home"), "a.css": sheet})
    server = serve()
    assert server.get("/lrn/DOCS/a.css").headers["Content-Type"] == "text/css"
    assert {server.get(f"/lrn/DOCS/{url}").text for url in ("?list=3", "index.html?info=1")} == {page("Home")}
    for table in ("?frags", "/frags.txt", "?inventory", "/objects.inv"):
        assert server.get(f"/lrn/DOCS{table}", "OPTIONS").status == 204
    [known], [unknown] = (project.json("resolve", "DOCS", name, status=None) for name in ("home", "none"))
    assert known.keys() == unknown.keys() <= server.get_json("/lrn/DOCS/none").json.keys()


def test_every_page_of_a_search_has_what_reading_each_name_finds(project, serve):
    names = [f"n{number:04}-{number % 7}x" for number in range(4500)]
    project.file(".yaml").write_text("names:\n" + "".join(f"  {name}: https://a.test/\n" for name in names))
    server = serve()
    for query in ("", "3X", "n2 0x", "n1999", "n2000", "n4499", "x n", "0xn"):
        found, url = [], f"/lrn/DOCS?List&q={query.replace(' ', '+')}"
        while url:
            listed = server.get_json(url).json
            found, url = found + [record["name"] for record in listed["names"]], listed["next"]
        expected = [name for name in names if all(word in name for word in query.lower().split())]
        assert (found, listed["total"]) == (expected, len(expected))


def test_idle_half_sent_and_unread_connections_hold_up_no_reader(project, serve):
    project.publish({**SITE, "film.mp4": bytes(30_000_000)})
    server = serve()
    starts = [
        b"",
        b"GET /lrn/DOCS/feeding HTTP/1.1\r\nHost: a",
        b"GET /lrn/DOCS/feeding HTTP/1.1\r\nHost: a\r\n\r\nGET /",
    ]
    unread = b"GET /lrn/DOCS/film.mp4 HTTP/1.1\r\nHost: a\r\n\r\n"
    with ExitStack() as stack:
        slow = []
        for start in starts * 170 + [unread] * 20:
            slow.append(
                stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(server.url).port)))
            )
            slow[-1].sendall(start)
        assert [server.get(f"/lrn/DOCS/{name}").status for name in ("feeding", "", "no")] == [302, 200, 404]
        slow[1].sendall(b"\r\n\r\n")  # it was not waited out, or dropped to make room
        assert slow[1].recv(12) == b"HTTP/1.1 302"


def damage(file):
    size = file.stat().st_size
    with file.open("r+b") as stream:
        stream.seek(size // 4)
        stream.write(bytes(size // 2))


@pytest.mark.parametrize("healer", ["index", "build", "names", "serve", "running", "unprivileged", "cgi"])
def test_a_damaged_cache_heals(project, serve, healer):
    project.publish(SITE)
    file = project.home / ".cache" / "DOCS.sqlite"
    sound = file.read_bytes()
    server = serve() if healer == "running" else None
    assert not server or server.get("/lrn/-/health").status == 200
    damage(file)
    if healer == "cgi":
        request = {"REQUEST_METHOD": "GET", "PATH_INFO": "/lrn/DOCS/feeding", "SERVER_PROTOCOL": "HTTP/1.1"}
        assert "302" in cgi_request(request | {"LRN_DIR": str(project.home)})[0]
    elif healer in ("index", "build", "names"):
        project.run(healer, "DOCS")
    else:
        server = server or serve(before=unprivileged() if healer == "unprivileged" else ())
        assert [server.get(f"/lrn/DOCS/{name}").status for name in ("feeding", "?List")] == [302, 200]
    if healer != "unprivileged":
        eventually(lambda: (not server or server.get("/lrn/-/health").status) and file.read_bytes() == sound)


def test_health_fails_while_names_cannot_be_answered(project, serve):
    server = serve()

    def health():
        reply = server.get("/lrn/-/health")
        return reply.status, reply.json["status"]

    assert health() == (503, "down")
    project.publish(SITE)
    eventually(lambda: health() == (200, "ok"))
    project.site.rename(project.root / "away")
    assert (health(), server.get("/lrn/DOCS/index.html").status) == ((503, "down"), 503)
    project.site.mkdir()
    project.sibling("OTHER").publish(SITE)
    eventually(lambda: health() == (200, "degraded"))
    project.configure("site: https://agri.test/")
    eventually(lambda: health() == (200, "ok"))


def test_a_build_works_where_an_open_file_cannot_be_replaced(project, serve, monkeypatch):
    def is_open_here(file):
        return any(os.path.realpath(link) == str(file) for link in Path("/proc/self/fd").iterdir())

    def replace(draft, file):
        if file.suffix == ".sqlite" and (is_open_here(file) or server):
            raise PermissionError(13, "Access is denied", str(draft), None, str(file))
        os.replace(draft, file)

    server = None
    project.publish(SITE)
    monkeypatch.setattr(Path, "replace", replace)
    project.write({"a.html": page("Apples")})
    project.build()
    assert b"apples" in (project.home / ".cache" / "DOCS.sqlite").read_bytes().lower()
    server = serve()
    project.write({"b.html": page("Beans")})
    project.build()
    eventually(lambda: "b.html" in server.get("/lrn/DOCS?frags").text)


def test_pages_answer_all_through_a_move(project, serve):
    project.publish({**SITE, "a/p.html": page("Plums")})
    server, statuses, done = serve(), set(), threading.Event()

    def read():
        while not done.is_set():
            statuses.update(server.get(f"/lrn/DOCS/{name}").status for name in ("a/p.html", "plums"))

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for old, new in itertools.pairwise("abacad"):
            project.run("move", "DOCS", old, new)
            time.sleep(0.25)
    finally:
        done.set()
        reader.join()
    assert {200, 301} <= statuses <= {200, 301, 302, 307}


@pytest.mark.parametrize(
    "accept", ["application/json; charset=utf-8", "text/html;q=.1, application/json;q=.9"]
)
def test_json_is_given_however_it_is_asked_for(project, serve, accept):
    project.publish(SITE)
    assert serve().get("/lrn/DOCS/no", Accept=accept).json["error"] == "unknown"


def test_ranges_and_preconditions_follow_rfc_9110(project, serve):
    project.publish({**SITE, "a.pdf": "0123456789"})
    server = serve()
    etag = server.get("/lrn/DOCS/a.pdf").headers["ETag"]
    whole = (200, "0123456789")
    for headers, (status, text) in [
        ({"Range": "bytes=0-1,4-5"}, whole),
        ({"Range": "lines=1-2"}, whole),
        ({"Range": "bytes=5-2"}, whole),
        ({"Range": "bytes=-99"}, (206, "0123456789")),
        ({"Range": "bytes=8-99", "If_Match": etag}, (206, "89")),
        ({"Range": "bytes=0-1", "If_Range": '"old"'}, whole),
        ({"Range": "bytes=0-1", "If_None_Match": etag}, (304, "")),
        ({"Range": "bytes=10-"}, (416, None)),
        ({"If_Match": "*"}, whole),
        ({"If_Match": '"old"', "Range": "bytes=0-1"}, (412, None)),
        ({"If_Unmodified_Since": "Mon, 01 Jan 2001 00:00:00 GMT"}, (412, None)),
    ]:
        reply = server.get("/lrn/DOCS/a.pdf", **headers)
        assert (reply.status, text and reply.text) == (status, text), headers


@pytest.mark.parametrize("token", ["x", "x" * 40])
@pytest.mark.parametrize(
    "options", [["--bind", "0.0.0.0:0"], ["--bind", "127.0.0.1:0", "--allow-host", "a.test"]]
)
def test_a_console_that_others_can_reach_refuses_a_weak_token(project, monkeypatch, token, options):
    monkeypatch.setenv("LRN_TOKEN", token)
    assert "too easy to guess" in project.run("console", *options, status=2).stderr
