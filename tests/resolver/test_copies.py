"""What a reader gets for a protected link."""

import os
import socket
import subprocess
from email.utils import parsedate_to_datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import REPOSITORY
from support.mock_server import html, reply
from support.pages import links, page, prose, section
from support.servers import BIN, IS_ROOT, apache_with, cgi_request, eventually, unprivileged

PDF = b"%PDF-1.7\n" + bytes(range(256))
RESTLESS = """<script src="/seen-script"></script><script>document.title = "ran"</script>
<link rel="stylesheet" href="/seen-style"><style>body { display: none }</style>
<meta http-equiv="refresh" content="1; url=/seen-refresh"><base href="/sub/">
<img src="/seen-image" alt="A cloud" onerror="document.title = 'ran'"><iframe src="/seen-frame"></iframe>
<video poster="/seen-poster"></video><svg><image href="/seen-svg"/></svg><form><input type="password"></form>
<p class="notice" style="position: fixed; background: url(/seen-css)"><a href="javascript:ran()">bad</a>
<a href="next.html">next</a> <a href="/a#rain">down</a>
<math><semantics><mover><mi>x</mi><mo>^</mo></mover><annotation>hat x</annotation></semantics></math>
<h2><button id="q">Why?</button></h2><div id="why" hidden>Because.</div><div hidden>Unseen</div>"""
LONG = "".join(f"<p>{prose(n)}</p>" for n in range(40))


@pytest.fixture
def outage(project, other, clock):
    other.routes = {
        "/a": html(page("Forecast", RESTLESS, LONG, section("Rain"), LONG, '<x-y id="odd">odd</x-y>', LONG)),
        "/b.pdf": reply(200, PDF, Content_Type="application/octet-stream"),
        "/c.txt": reply(200, "<b>ฝน</b>".encode("cp874"), Content_Type="text/plain; charset=windows-874"),
    }
    urls = [other.url + path for path in (*other.routes, "/never")]
    names = project.protect(*urls, settings=f"names: {{Rain: '{other.url}/a#rain'}}")
    project.watch()

    def begin():
        other.routes = {}
        project.watch("--all")

    lrns = dict(zip(("page", "pdf", "text", "never"), (f"/lrn/DOCS/{name}" for name in names), strict=True))
    return SimpleNamespace(begin=begin, **lrns)


def test_the_original_while_it_is_up_and_the_copy_while_it_is_down(database, project, outage, other, serve):
    server, routes = serve(before=unprivileged()), other.routes
    for lrn in (outage.page, f"{outage.page}?copy"):
        assert server.get(lrn).redirect == (302, f"{other.url}/a")

    outage.begin()
    eventually(lambda: server.get(outage.page).status == 200)
    copy = server.get(outage.page)
    assert "This is a saved copy" in copy.text
    assert "it answers 404" in copy.text
    assert f'<a href="{other.url}/a" rel="noreferrer">Try the original' in copy.text
    assert copy.headers["Content-Security-Policy"].startswith("sandbox ")
    taken = parsedate_to_datetime(copy.headers["Memento-Datetime"]).isoformat()
    assert taken[:19] == project.health("copy")["/a"][:19]

    other.routes = routes
    project.watch("--all")
    assert server.get(outage.page).redirect == (302, f"{other.url}/a")


def test_in_a_browser_the_copy_is_inert_and_fragments_land(outage, other, serve, tab):
    outage.begin()
    server, asked = serve(), []
    tab.on("request", lambda request: asked.append(request.url))
    for lrn, anchor in [(f"{outage.page}#odd", "#odd"), ("/lrn/DOCS/Rain", "#rain")]:
        tab.goto(server.url + lrn, wait_until="networkidle")
        notice, target = tab.locator(".notice").bounding_box(), tab.locator(anchor).bounding_box()
        assert 0 <= notice["y"] < notice["y"] + notice["height"] <= target["y"] < 200
        assert (
            tab.get_by_role("link", name="Try the original").get_attribute("href") == f"{other.url}/a{anchor}"
        )
    assert tab.title() == "Saved copy: Forecast"
    assert all(url.startswith(server.url + "/lrn/") for url in asked)
    assert "[A cloud]" in tab.inner_text("main")
    assert [link.get_attribute("href") for link in tab.locator("main a").all()] == [
        None,
        f"{other.url}/sub/next.html",
        "#rain",
    ]
    assert "/seen" not in tab.content()


def test_pdfs_text_and_no_copy(outage, other, serve):
    outage.begin()
    server = serve()
    assert server.get(outage.pdf).body == server.get(f"{outage.pdf}?copy", Accept="text/html").body == PDF
    assert 'href="?copy"' in server.get(outage.pdf, Accept="text/html").text
    assert "&lt;b&gt;ฝน" in server.get(outage.text).text
    nothing = server.get(outage.never)
    assert nothing.status == 404
    assert f'/{other.url}/never" rel="noreferrer">Look for it in the Internet Archive' in nothing.text
    assert server.get_json(outage.never).json["error"] == "down"


@pytest.mark.parametrize("media_type", ["text/html", "application/pdf"])
def test_a_pdf_is_not_replaced_by_a_page_about_it(project, outage, other, serve, media_type):
    other.routes["/b.pdf"] = reply(200, page("Buy this paper"), Content_Type=media_type)
    project.watch("--all")
    outage.begin()
    assert serve().get(outage.pdf).body == PDF


def test_a_default_page_does_not_replace_a_full_one(project, outage, other, serve):
    other.routes["/a"] = html("<h1>Welcome to nginx!</h1>")
    assert project.watch("--all") == ["changed /a"]
    outage.begin()
    copy = serve().get(outage.page).text
    assert "<math><semantics><mover><mi>x</mi><mo>^</mo></mover></semantics></math>" in copy
    assert '<h2><span id="q">Why?</span></h2><div id="why">Because.</div>' in copy
    assert "Unseen" not in copy


def test_without_its_database_the_resolver_redirects(project, outage, other, serve):
    outage.begin()
    (project.home / ".data/weblinker.sqlite").write_bytes(b"junk" * 1000)
    with socket.create_server(("127.0.0.1", 0)) as frozen:
        silent = f"postgresql://lrn@127.0.0.1:{frozen.getsockname()[1]}/x"
        for database in ("", "postgresql://lrn@127.0.0.1:1/x", silent, "nonsense"):
            server = serve(LRN_DATABASE=database)
            assert server.get(outage.page).redirect == (302, f"{other.url}/a")
            assert "Watched links lead to their originals" in server.log


def test_a_database_that_returns_is_used_again(on_postgresql, outage, serve):
    outage.begin()
    server = serve()
    eventually(lambda: server.get(outage.page).status == 200)
    on_postgresql.stop()
    try:
        assert server.get(outage.page).status == 302
    finally:
        on_postgresql.start()
    eventually(lambda: server.get(outage.page).status == 200)


def test_a_cgi_redirect_to_the_original_imports_no_library(project, outage):
    request = {"LRN_DIR": project.home, "REQUEST_METHOD": "GET", "PATH_INFO": outage.page}
    output, modules = cgi_request(request)
    assert "Status: 302" in output
    assert not {"flask", "sqlalchemy", "pydantic"} & modules


def test_a_lecturer_s_user_directory_with_cgi_and_cron(tmp_path, other, mailbox, stopping):
    """By the commands in the manual."""
    home = tmp_path / "home/ann"
    (home / "public_html").mkdir(parents=True)
    (home / "public_html/index.html").write_text(page("Lecture", links(f"{other.url}/a")))
    (home / "weblinker").mkdir()
    (home / "weblinker/bin").symlink_to(BIN)
    other.routes = {"/a": html(page("Forecast"))}
    site = f"""UserDir {home.parent}/*/public_html
        <Directory {home.parent}>
            AllowOverride FileInfo Options
        </Directory>"""
    modules = ("userdir", "mime", "dir", "cgi")
    server = stopping(apache_with(site + "\nTypesConfig /dev/null", modules, readable(tmp_path)))

    manual = (REPOSITORY / "docs/watching.md").read_text().partition("## The smallest set-up")[2]
    manual = manual.replace("https://www.uni.example", server.url).replace(
        "smtp://mail.uni.example", mailbox.url
    )
    commands, crontab = (block.partition("\n")[2] for block in manual.split("```")[1:4:2])
    environment = os.environ | {"HOME": str(home)}

    def shell(script):
        return subprocess.run(
            ["sh", "-ec", script], env=environment, cwd=home, check=True, capture_output=True
        )

    shell(commands)
    job = crontab.split(maxsplit=5)[5]
    cron = shell(job)
    assert cron.stdout + cron.stderr == b""
    assert "load report" in mailbox.take()[0]
    lrn = server.get("/~ann/").text.partition(f'href="{server.url}')[2].partition('"')[0]
    assert server.get(lrn).redirect == (302, f"{other.url}/a")
    other.routes = {}
    shell(f"{job.strip()} --all")
    assert prose("Forecast") in server.get(lrn).text


def readable(folder):
    """Apache asks access(2) about `.htaccess` and scripts, which ignores the right to read everything."""
    for parent in [folder, *folder.parents][:3] if IS_ROOT else ():
        Path(parent).chmod(0o755)
    (folder / "run").mkdir()
    (folder / "run").chmod(0o777)
    return folder / "run"


def test_a_link_that_needs_escaping_is_seen_to_be_down(project, other, clock, serve):
    project.protect(settings=f"names: {{Bar: '{other.url}/a?x=1|2'}}")
    project.watch()
    assert serve().get("/lrn/DOCS/Bar").status != 302
