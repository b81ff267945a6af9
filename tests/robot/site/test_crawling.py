"""The spider, against real local servers."""

import gzip
import ssl
from pathlib import Path

import pytest
import trustme

from lrn_core import limits
from support.mock_server import HTML, MockServer, endless_site, hang_up, html, redirect, reply
from support.pages import links, page, section, stub
from support.project import snapshot

SITE = {
    "index.html": page(
        "Home", links("pigs.html#feeding", "cows", "./", "café.html?x=1", "old.html", "a.pdf")
    ),
    "pigs.html": page(
        "Pigs", section("Feeding"), section("Housing", id=""), links("missing.html", "index.html")
    ),
    "cows/index.html": page("Cows", section("Milking"), links("../cows/")),
    "café.html": page("Café", section("Crème")),
    "old.html": stub("pigs.html"),
    "a.pdf": "%PDF",
}


@pytest.fixture
def crawled(project, host):
    project.configure(base=f"{host.url}/")
    project.publish(SITE)
    return project


def test_a_crawl_and_a_folder_give_the_same_table(crawled, host):
    on_disk = crawled.sibling("DISK")
    on_disk.publish(SITE)
    assert crawled.committed() == on_disk.committed()
    assert {seen.headers["User-Agent"].partition("/")[0] for seen in host.seen} == {"WebLinker"}
    assert len(host.paths) == len(set(host.paths))


def test_a_reader_is_sent_to_the_folder_of_a_crawled_page(crawled, host, serve):
    assert serve().get("/lrn/DOCS/milking").headers["Location"] == f"{host.url}/cows/#milking"


def test_it_stays_below_the_base_and_out_of_what_is_forbidden(project, host, stopping):
    other = stopping(MockServer(project.site))
    hrefs = ["../up.html", "../docs-2/a.html", "%2e%2e/up.html", "..%2fup.html", f"{other.url}/docs/a.html"]
    hrefs += [f"file://{project.site}/up.html", "a.html", "private/a.html", "drafts/a.html", "away.html"]
    project.write({path: page(path) for path in ("up.html", "docs/a.html", "docs/private/a.html")})
    project.write({"docs/index.html": page("Home", links(*hrefs))})
    host.routes["/robots.txt"] = reply(body="User-agent: WebLinker\nDisallow: /docs/private/")
    host.routes["/docs/away.html"] = reply(301, Location=f"{other.url}/up.html")
    project.configure("exclude: [drafts/**]", base=f"{host.url}/docs")
    project.build()
    asked = ["sitemap.xml", "index.html", "a.html", "away.html"]
    [made_up] = set(host.paths) - {"/robots.txt", *(f"/docs/{path}" for path in asked)}
    assert made_up.startswith("/docs/")
    assert len(host.paths) == len(asked) + 2
    assert other.paths == []


def test_it_waits_as_long_as_retry_after_asks(project, host):
    host.routes["/pigs.html"] = [reply(429, Retry_After=1)]
    project.configure(base=host.url)
    project.publish(SITE, "--strict")
    first, second = (seen.at for seen in host.seen if seen.path == "/pigs.html")
    assert second - first >= 1
    assert project.where("feeding") == "live pigs.html#feeding"


@pytest.mark.parametrize(
    ("route", "reason"),
    [
        (reply(500), "it answers 500"),
        (reply(403), "it answers 403"),
        (hang_up, "the connection failed"),
        (reply(200, "<title>Half", Content_Length=999, **HTML), "its answer was cut short"),
        (reply(200, "", **HTML), "it is empty"),
        (reply(302, Location="https://login.example/"), "it redirects to https://login.example/"),
        (reply(301, Location="/pigs.html"), "it redirects to"),
        (reply(200, "x", Content_Length=10**9, **HTML), "it is over the limit"),
    ],
)
def test_a_page_that_fails_to_load_keeps_its_names(project, host, route, reason):
    project.publish(SITE)
    before = project.committed()
    host.routes["/pigs.html"] = route
    assert f"pigs.html: could not be read, as {reason}" in project.build("--base", host.url).stderr
    assert project.committed() == before


@pytest.mark.parametrize("failing", ["swine.html", "cows/index.html"])
def test_nothing_is_lost_while_its_new_page_or_the_way_there_fails_to_load(project, host, failing):
    project.publish(SITE)
    (project.site / "pigs.html").rename(project.site / "swine.html")
    project.write({"cows/index.html": SITE["cows/index.html"] + links("../swine.html")})
    host.routes[f"/{failing}"] = reply(503)
    assert f"{failing}: may hold the content of" in project.build("--base", host.url).stderr
    assert project.where("feeding") == "live pigs.html#feeding"
    host.routes.clear()
    project.build("--base", host.url)
    assert project.where("feeding") == "moved swine.html#feeding"


@pytest.mark.parametrize(
    ("routes", "cause"),
    [
        ({"*": hang_up}, "the connection failed"),
        ({"/robots.txt": reply(503)}, "its robots.txt answers 503"),
        ({"/robots.txt": reply(body="User-agent: *\nDisallow: /")}, "robots.txt forbids it"),
        ({"*": reply(404)}, "has no pages"),
        ({"/pigs.html": reply(429, Retry_After=86400)}, "asks robots to wait"),
    ],
)
def test_a_site_that_cannot_be_crawled_stops_the_build(project, host, routes, cause):
    project.publish(SITE)
    before = project.committed()
    host.routes.update(routes)
    assert cause in project.build("--base", host.url, status=2).stderr
    assert project.committed() == before


def test_a_site_that_sends_everyone_to_a_login_page_moves_no_name(project, host):
    project.publish(SITE)
    before = project.names()
    host.routes["/login.html"] = reply(200, page("Log in"), **HTML)
    host.routes["/robots.txt"] = reply(404)
    host.routes["*"] = reply(302, Location="/login.html")
    project.build("--base", host.url)
    assert before.items() <= project.names().items()


def test_endless_addresses_stop_the_build(project, host):
    host.routes["*"] = endless_site
    assert "addresses seem endless" in project.build("--base", host.url, status=2).stderr


def test_a_published_page_is_asked_for_although_nothing_links_to_it(crawled, host):
    host.routes["/cows/index.html"] = host.routes["/cows/"] = reply(301, Location="/cattle.html")
    crawled.write({"index.html": page("Home"), "cattle.html": page("Bovines")})
    (crawled.site / "café.html").unlink()
    crawled.build()
    assert crawled.where("pigs.html", "cows/index.html", "café.html") == [
        "live pigs.html",
        "moved cattle.html",
        "lost",
    ]


def test_a_server_that_has_no_index_html_is_sent_to_by_folder(project, host):
    host.routes["/"] = reply(200, page("Home", links("guide/")), **HTML)
    host.routes["/guide/"] = reply(
        200, page("Guide", section("Привет")).encode("koi8-r"), Content_Type="text/html; charset=koi8-r"
    )
    project.build("--base", host.url, "--strict")
    assert project.where("index.html", "guide/index.html#привет") == ["live ./", "live guide/#привет"]


def test_certificates_are_verified(project, stopping, tmp_path, monkeypatch):
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    secure = stopping(MockServer(project.site, tls=context))
    project.write(SITE)
    assert "certificate could not be verified" in project.build("--base", secure.url, status=2).stderr

    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    project.build("--base", secure.url, "--strict")


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="needs Linux's /proc")
def test_the_spider_opens_no_port(project, host):
    listening = []

    def look(handler):
        spiders = [
            child
            for task in Path("/proc/self/task").iterdir()
            for child in (task / "children").read_text().split()
        ]
        spiders = [
            Path("/proc", pid) for pid in spiders if b"spider" in Path("/proc", pid, "cmdline").read_bytes()
        ]
        sockets = {str(file.readlink()) for spider in spiders for file in (spider / "fd").iterdir()}
        rows = [
            line.split()
            for table in Path("/proc/net").glob("tcp*")
            for line in table.read_text().splitlines()
        ]
        listening.append(
            (len(spiders), [row for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets])
        )
        reply(200, page("Home"), **HTML)(handler)

    host.routes["/index.html"] = look
    project.build("--base", host.url)
    assert listening == [(1, [])]


def test_a_crawled_site_is_rewritten_into_a_copy_with_its_assets(project, host, tmp_path):
    project.sibling("Games").publish({"chess.html": page("Chess")})
    head = '<link rel="stylesheet" href="css/a.css">'
    files = {"css/a.css": "a { background: url(../b.png) }", "b.png": "png", "c.png": "png"}
    project.write(
        files | {"index.html": page("Home", links("lrn:Games#chess"), '<img src="c.png">', head=head)}
    )
    project.configure(base=host.url)
    assert "Use --out DIR" in project.build().stderr
    project.build("--out", tmp_path / "copy")
    copy = snapshot(tmp_path / "copy")
    assert set(copy) == {".lrn-files", "index.html", *files}
    assert b'href="/lrn/Games/chess"' in copy["index.html"]
    assert set(project.targets("path")) == {"index.html"}


def test_a_page_that_stalls_is_given_up_once_and_keeps_its_names(project, host, monkeypatch):
    project.publish(SITE)
    before = project.committed()
    monkeypatch.setattr(limits, "PAGE_SECONDS", 3)
    host.routes["/pigs.html"] = lambda handler: handler.rfile.read()  # until the spider hangs up
    assert "took more than 3 s" in project.build("--base", host.url).stderr
    assert host.paths.count("/pigs.html") == 1
    assert project.committed() == before


def test_a_copy_has_room_for_a_page_and_a_folder_of_one_name(project, host, tmp_path):
    pages = {"/": page("Home", links("guide", "guide/intro")), "/guide": page("A"), "/guide/intro": page("B")}
    host.routes = {path: reply(200, text, **HTML) for path, text in pages.items()}
    project.configure(base=f"{host.url}/")
    project.build("--out", tmp_path / "out")
    assert set(snapshot(tmp_path / "out")) == {".lrn-files", "index.html", "guide.html", "guide/intro"}


def test_an_address_is_asked_for_as_it_is_written(project, host):
    pages = {"/caf%EA.html": page("Latin"), "/a%2Fb.html": page("Slash"), "/wiki:Pigs": page("Wiki")}
    host.routes = {path: html(text) for path, text in pages.items()}
    project.configure(base=host.url)
    project.publish({"index.html": page("Home", links(*pages))}, "--strict")
    assert project.where("caf%EA.html", "a%2Fb.html") == ["live caf%EA.html", "live a%2Fb.html"]
    assert "wiki:Pigs" in project.names()
    before = project.committed()
    project.publish({"index.html": page("Home", links("/wiki:Pigs"))}, "--strict")
    assert project.committed()[0] == before[0]


def test_a_feed_is_a_file_wherever_it_is(project, host):
    feed = '<?xml version="1.0"?><rss><channel><title>News</title><h2 id="x">Item</h2></channel></rss>'
    host.routes = dict.fromkeys(["/feed/", "/rss.html"], reply(200, feed, Content_Type="application/rss+xml"))
    project.configure(base=host.url)
    project.publish({"index.html": page("Home", links("feed/", "rss.html"))}, "--strict")
    assert set(project.names()) == {"home", "index.html", "feed/index.html", "rss.html"}


def test_a_crawl_finds_the_pages_that_only_a_sitemap_lists(project, host):
    def listing(kind, *paths):
        entries = "".join(f"<{kind}><loc> {host.url}/{path} </loc></{kind}>" for path in paths)
        return f'<set xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</set>'

    project.write({f"{name}.html": page(name) for name in ("index", "a", "b", "secret")})
    project.write({"sitemap.xml": listing("url", "a.html", "gone.html", "secret.html")})
    project.write({"robots.txt": f"Sitemap: {host.url}/all.xml", "all.xml": listing("sitemap", "b.xml.gz")})
    project.write({"b.xml.gz": gzip.compress(listing("url", "b.html").encode())})
    project.configure("exclude: [secret.html]", base=host.url)
    assert [row["page"] for row in project.json("build", "--strict") if "page" in row] == ["a.html", "b.html"]
    assert "/secret.html" not in host.paths
    assert "b.html" in {row["name"] for row in project.json("graph", host.url, "--orphans")}


def test_a_host_that_answers_every_missing_path_with_its_home_page(project, host):
    home = page("Home", links("pigs.html", "cows.html", "dead/end/", "dead.html"))
    host.routes = {"*": html(home), "/robots.txt": reply(404)}
    host.routes |= {f"/{name}.html": html(page(name)) for name in ("pigs", "cows")}
    project.configure(base=host.url)
    project.build("--strict")
    assert set(project.targets("path")) == {"index.html", "pigs.html", "cows.html"}
    del host.routes["/cows.html"]
    project.build()
    assert project.where("cows.html") == "lost"
    del host.routes["/pigs.html"]  # which leaves one page for every address, as in an outage
    assert "gives one page for every address" in project.build().stderr
    assert project.where("pigs.html") == "live pigs.html"


@pytest.mark.parametrize("first_link", ["pigs.html", "pigs"])
def test_a_host_that_drops_the_ending_has_one_page(project, host, first_link):
    host.routes = {"/pigs.html": redirect("/pigs", 308), "/pigs": html(SITE["pigs.html"])}
    project.configure(base=host.url)
    project.publish({"index.html": page("Home", links(first_link))}, "--strict")
    project.publish({"index.html": page("Home", links("pigs.html", "pigs"))}, "--strict")
    assert project.where("pigs.html", "pigs.html#feeding") == ["live pigs.html", "live pigs.html#feeding"]
    assert {record["state"] for record in project.names().values() if record["kind"] != "short"} == {"live"}


def test_a_name_may_be_bound_to_any_id_of_a_crawled_page(crawled):
    crawled.write({"index.html": SITE["index.html"] + '<p id="aside">By the way.'})
    crawled.run("bind", "DOCS", "milking", "index.html#nowhere", status=2)
    crawled.run("bind", "DOCS", "milking", "index.html#aside")
    crawled.build()
    assert crawled.where("milking") == "moved index.html#aside"


def test_the_log_has_each_request_each_skipped_file_and_each_match(crawled, host):
    (crawled.site / "pigs.html").rename(crawled.site / "swine.html")
    crawled.write({"index.html": page("Home", links("swine.html")), "id_rsa": "key"})
    log = crawled.run("-v", "build", "--dry-run").stderr
    assert f"net: GET {host.url}/pigs.html: 404" in log
    assert "matched pigs.html#feeding with swine.html#feeding: the same" in log
    assert "matched café.html" not in log
    log = crawled.run("-vv", "build", "--base", crawled.site).stderr
    assert "site: skipped id_rsa: it is a key" in log
    assert "matched café.html" in log
    assert "GET" not in crawled.build().stderr
