"""`lrn export` for other servers."""

import os
import shutil
from urllib.parse import quote

import pytest

from support.hosts import start_host
from support.pages import links, page, section
from support.project import Project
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
  - {exact: if, to: "/a?k=1#f", query: add, when: ["accept ~ json or agent ~ ^Moz", 'query !~ (^|&)no\b']}
  - {regex: 'if(/.*)?', to: "https://b.test/$1", query: drop, when: 'path !~ ^/if/x$'}
  - {prefix: if, status: 406}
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
    "if?y=1/",
    "if?y&no",
    "if/y?z",
    "if/x",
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
    assert nginx.get("/lrn/DOCS/onto").headers["Vary"] == "Accept, User-Agent"


@pytest.mark.parametrize("more_names", [0, 300])
def test_apache_gives_the_resolvers_answers(farm, serve, stopping, tmp_path, more_names):
    rules = """  - {regex: 'id/(.)', to: "/n/${n}/$1#$0", when: 'query ~ n=(?P<n>\\d+)'}\n"""
    project = farm()
    project.configure(SETTINGS + rules)
    rows = [
        f"/m{n}.html\t/birds.html{'#sties' * (n % 2)}\n/{n}é%25$.html\thttps://a.test/{n}%20$1\t302\n"
        for n in range(more_names)
    ]
    (project.root / "many.tsv").write_text("".join(rows) + "/?p=12\t/birds.html\n/caf%E9.html\t/birds.html\n")
    project.run("import", "tsv", project.root / "many.tsv", "--name", "DOCS", "--strict")
    (project.site / ".htaccess").write_text("RewriteEngine On\nRewriteRule ^theirs$ /birds.html [R=307,L]\n")
    project.run("export", "apache", "DOCS", "-o", project.site / ".htaccess")
    (tmp_path / "run").mkdir()
    apache, resolver = stopping(start_host("apache", project.site, tmp_path / "run")), serve("--root", "DOCS")

    def last_answer(server, path, accept):
        """Apache has each page in one place, so a page's own name redirects to that."""
        status, location = server.get(path, Accept=accept).redirect
        location = location and location.removeprefix(server.url)
        is_page = path.startswith("/lrn/") and resolver.get(path).status == 200
        return server.get(location).redirect if location and is_page else (status, location)

    names = [quote(name) for name in project.names() if name not in ("index.html?p=12", "caf%E9.html")]
    asked = [*names[:: 1 + more_names // 20], "dir", "dir/", "caf%E9.html", "id/x?n=7", *RULED]
    asked = [*asked, *(f"{name}?q=1" for name in asked if "?" not in name)]
    paths = [
        f"{mount}{name}"
        for name in asked
        for mount in ("/lrn/DOCS/", "/")
        if mount != "/" or "%23" not in name
    ]
    for path in [*paths, "/?p=12", "/lrn/DOCS/", "/lrn/DOCS/COWS", "/lrn/DOCS/cows/"]:
        for accept in ("*/*", "application/ld+json, text/turtle;q=0.5"):
            theirs, ours = (last_answer(server, path, accept) for server in (apache, resolver))
            # Apache's own refusals, and a file with no name, which it has in one place only.
            is_exempt = theirs[0] in (400, 403) or path.startswith("/lrn/DOCS/style.css")
            assert theirs == ours or is_exempt, path
    assert apache.get("/lrn/DOCS/?name=cows").redirect == (302, f"{apache.url}/lrn/DOCS/cows")
    assert apache.get("/theirs").status == 307
    headers = apache.get("/onto").headers
    assert (headers["Vary"], headers["Access-Control-Allow-Origin"]) == ("Accept,User-Agent", "*")
    assert apache.get("/lrn/DOCS/cows", "OPTIONS", Access_Control_Request_Method="GET").status == 204
    assert "Access-Control-Allow-Origin" not in apache.get("/birds.html").headers
    project.build("--strict", status=1)  # for its lost names
    assert project.where("birds.html") == "live birds.html"


@pytest.mark.parametrize(
    ("format_", "left_out"), [("netlify", [9, 12, 13, 14, 15]), ("tsv", list(range(6, 16)))]
)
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


@pytest.fixture
def nginx_for(stopping, tmp_path):
    """Exports a project, and returns an nginx that serves its site with that."""

    def start(project, *options):
        port = free_port()
        told = project.run("export", "nginx", project.name, "-o", tmp_path / "map", *options).stderr
        site = f"listen 127.0.0.1:{port}; root {project.site}; include {tmp_path}/map.location;"
        return stopping(nginx_with(f"include {tmp_path}/map; server {{ {site} }}", tmp_path, port)), told

    return start


def test_nginx_loads_a_long_name_and_named_groups_and_goes_without_what_is_too_long(tmp_path, nginx_for):
    project, long = Project(tmp_path, "The-Manual-Of-Husbandry_" * 2), "a" * 4100
    project.configure(
        f"""names: {{far: "https://far.test/{long}"}}
rules:
  - {{exact: long, to: "https://far.test/{long}"}}
  - {{regex: '(?P<uri>[a-z]+)/(?P<args>[0-9]+)', to: "https://terms.test/$2/$1"}}
  - {{regex: 'x([a^]+)(?:[^^]|[(?<n>])', to: "https://terms.test/$1"}}"""
    )
    project.publish({"index.html": page("Farm", section("Cows"))})
    nginx, told = nginx_for(project)
    assert told.count("too long for nginx") == 3  # the name with and without a slash, and the rule
    names = f"/lrn/{project.name}/"
    assert nginx.get(names + "cows").redirect == (302, f"{names}#cows")
    assert nginx.get(names + "pig/12?q").redirect == (302, "https://terms.test/12/pig?q")
    assert nginx.get(names + "xa^b").redirect == (302, "https://terms.test/a^")
    assert nginx.get(names + "long").status == 404


def test_nginx_at_the_root_of_a_crawled_site_does_not_redirect_a_page_to_itself(project, host, nginx_for):
    project.configure(base=f"{host.url}/")
    project.publish({"index.html": page("Farm", links("pigs.html")), "pigs.html": page("Pigs")})
    project.publish({"index.html": page("Farm", links("swine/")), "swine/index.html": page("Pigs")})
    nginx, _ = nginx_for(project, "--at-root")
    own = {"Host": host.url.removeprefix("http://")}
    for path in ("/", "/index.html", "/swine/", "/swine/index.html"):
        assert nginx.get(path, **own).status == 200, path
    assert nginx.get("/pigs.html", **own).redirect == (301, f"{host.url}/swine/")
    assert nginx.get("/swine/").redirect == (302, f"{host.url}/swine/")


def test_netlify_gets_clean_addresses_names_by_query_and_prefixes_without_a_slash(project):
    rules = "[{prefix: mirror, to: 'https://mirror.test'}, {prefix: v1, to: /v2}]"
    project.configure(f"rules: {rules}")
    project.publish({"index.html": page("Farm"), "pigs.html": page("Pigs")})
    project.publish({"index.html": page("Farm"), "swine.html": page("Pigs")})
    project.run("export", "netlify", "DOCS", "-o", project.root / "_redirects")
    lines = (project.root / "_redirects").read_text().splitlines()
    assert "/pigs /swine.html 301" in lines
    assert not [line for line in lines if line.startswith("/lrn/") and "*" in line]  # it would hide frags.txt
    assert lines[-9:-1] == [
        "/lrn/DOCS name=:name /lrn/DOCS/:name 302",
        "/lrn/DOCS / 302",
        "/mirror https://mirror.test/ 302",
        "/mirror/* https://mirror.test/:splat 302",
        "/mirror* https://mirror.test/:splat 302",
        "/v1 /v2 302",
        "/v1/* /v2/:splat 302",
        "/v1* /v2:splat 302",
    ]
