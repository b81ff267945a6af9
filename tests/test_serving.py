"""`lrn serve` as it runs: reloading, broken files, prefixes and roots."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import quote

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


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps workers to cores")
def test_workers_have_a_core_each_even_after_one_died(project, serve):
    pid, cores = serve("--workers", 2).process.pid, len(os.sched_getaffinity(0))

    def workers():
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))

    def are_spread(without=None):
        held = [os.sched_getaffinity(worker) for worker in workers() if worker != without]
        return list(map(len, held)) == [1, 1] and len(set.union(*held)) == min(2, cores)

    eventually(are_spread)
    os.kill(victim := workers()[1], signal.SIGKILL)
    eventually(lambda: are_spread(without=victim))
