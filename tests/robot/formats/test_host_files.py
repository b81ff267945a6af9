"""The file that a static export writes for each kind of host."""

import json
import re

import pytest

import weblinker
from lrn_core.addresses.kinds import KINDS
from support.hosts import start_host
from support.pages import links, page
from support.project import snapshot

BEFORE = {"index.html": page("Home"), "pigs.html": page("Pigs"), "cows/index.html": page("Cows")}
AFTER = {"index.html": page("Home"), "swine.html": page("Pigs"), "cattle/index.html": page("Cows")}


@pytest.fixture
def export(project):
    def run(settings, theirs=()):
        project.configure(settings)
        project.publish(BEFORE)
        project.publish(AFTER)
        project.write(dict(theirs))
        return project.run("export", "static", "DOCS", "-o", project.site)

    return run


def lines_of(project):
    return project.read("_redirects").splitlines()


def test_netlify_gets_forced_rules_after_the_authors_but_before_their_catch_all(project, export):
    export("host: {kind: Netlify}", {"_redirects": "/a /b\r\n/* /404.html 404\r\n"})
    lines = lines_of(project)
    assert (lines[0], lines[-1]) == ("/a /b", "/* /404.html 404")
    assert {"/pigs /swine.html 301!", "/pigs.html /swine.html 301!", "/cows/ /cattle/ 301!"} <= set(lines)
    project.run("export", "static", "DOCS", "-o", project.site)
    assert lines_of(project) == lines


def test_cloudflare_gets_only_what_it_reads_and_nothing_that_hides_a_file(project, export):
    rules = "rules: [{prefix: old/, status: 410}, {prefix: cattle/, to: /x/}, {prefix: v1/, to: /v2/}]"
    told = export(f"host: {{kind: cloudflare}}\n{rules}", {"_redirects": "/cows/* /theirs\n"}).stderr
    lines = lines_of(project)
    assert "/pigs /swine 301" in lines
    assert [line for line in lines if "*" in line or line.startswith("/cows/")] == [
        "/v1/* /v2/:splat 302",
        "/cows/* /theirs",
    ]
    assert "410" in told
    assert "would hide cattle/index.html" in told


def test_past_the_limit_stubs_take_over(project, export):
    theirs = "".join(f"/{number} /\n" for number in range(1999))
    assert "left to stubs" in export("host: {kind: cloudflare}", {"_redirects": theirs}).stderr
    assert sum(line.startswith("/") for line in lines_of(project)) == 2000
    assert "swine" in project.read("pigs.html")


def test_vercel_keeps_the_authors_settings_and_heeds_clean_urls(project, export):
    theirs = {"cleanUrls": True, "redirects": [{"source": "/a", "destination": "/b"}]}
    export("host: {kind: vercel}", {"vercel.json": json.dumps(theirs)})
    redirects = json.loads(project.read("vercel.json"))["redirects"]
    assert redirects[0] == theirs["redirects"][0]
    assert {one["source"]: one["destination"] for one in redirects}["/pigs"] == "/swine"
    project.run("forget", "DOCS", "pigs.html")
    project.run("export", "static", "DOCS", "-o", project.site)
    assert '"/pigs"' not in project.read("vercel.json")


@pytest.mark.parametrize("kind", ["nginx", "apache"])
def test_a_real_server_answers_301_with_the_query(project, export, stopping, tmp_path, kind):
    export(
        f"host: {{kind: {kind}}}",
        {".htaccess": "Redirect 302 /mine /swine.html\n"} if kind == "apache" else {},
    )
    (folder := tmp_path / "server").mkdir()
    server = stopping(start_host(kind, project.site, folder))
    for old, new in {"/pigs.html?q=1": "/swine.html?q=1", "/cows/": "/cattle/", "/cows": "/cattle/"}.items():
        answer = server.get(old)
        assert (answer.status, answer.headers["Location"].removeprefix(server.url)) == (301, new)
        assert answer.headers["Cache-Control"] == "no-cache"
    assert "lookup.js" in server.get("/nothing").text
    assert server.get("/mine").status == (302 if kind == "apache" else 404)


@pytest.mark.parametrize(
    ("link", "sent_to"), [("cattle/index.html", "cattle/index.html"), ("/docs/cattle", "/docs/cattle/")]
)
def test_readers_get_addresses_as_the_site_itself_spells_them(project, export, link, sent_to):
    export("", {"index.html": page("Home", links(link))})
    assert f'{sent_to}">' in project.read("cows/index.html")
    assert re.search(f'rel="canonical" href="[./]*{sent_to.lstrip("/")}"', project.read("cows/index.html"))
    assert "cattle/index.html" in project.read("lrn/DOCS/frags.txt")


def test_jekyll_is_turned_off_unless_the_site_uses_it(project, export):
    export("host: {kind: GitHub Pages}")
    assert (project.site / ".nojekyll").exists()
    export("", {"_config.yml": ""})
    assert not (project.site / ".nojekyll").exists()


def test_a_mistyped_kind_is_refused(project):
    project.configure("host: {kind: netfily}")
    assert "Did you mean netlify?" in project.run("build", status=2).stderr


def test_python_exports_where_the_generator_wrote(project, tmp_path):
    project.publish(BEFORE)
    project.replace(AFTER)
    built = project.site.rename(tmp_path / "built")
    weblinker.build("DOCS", directory=project.home, base=built)
    done = weblinker.export_static("DOCS", directory=project.home, base=built, host="netlify", root="/docs/")
    assert done.ok
    assert "/docs/pigs.html /docs/swine.html 301!" in (built / "_redirects").read_text()


def test_past_the_limit_on_files_the_names_give_up_their_stubs_first(project, export, monkeypatch):
    export("host: {kind: cloudflare}")
    everything = snapshot(project.site).keys()
    names = {
        path for path in everything if path.startswith("lrn/") and b"data-to=" in snapshot(project.site)[path]
    }
    most = len(everything - names)
    monkeypatch.setitem(KINDS, "cloudflare", KINDS["cloudflare"]._replace(most_files=most))
    told = project.run("export", "static", "DOCS", "-o", project.site).stderr
    assert f"the 404 page stands in for {len(names)} stubs" in told
    assert snapshot(project.site).keys() == everything - names


@pytest.mark.parametrize("marks", [("BEGIN", "BEGIN"), ("END", "END"), ("END", "BEGIN")])
def test_rules_between_marks_that_are_no_pair_are_not_lost(project, marks):
    theirs = "# {} WebLinker DOCS\n/mine /index.html\n# {} WebLinker DOCS\n".format(*marks)
    project.configure("host: {kind: netlify}")
    project.publish(BEFORE | {"_redirects": theirs})
    assert "_redirects:1:" in project.run("export", "static", "DOCS", "-o", project.site, status=2).stderr
    assert project.read("_redirects") == theirs


def test_an_nginx_file_of_the_authors_is_not_replaced(project, export):
    export("host: {kind: nginx}")
    project.run("export", "static", "DOCS", "-o", project.site)
    project.write({".nginx.conf": "gzip on;\n"})
    assert ".nginx.conf" in project.run("export", "static", "DOCS", "-o", project.site, status=2).stderr
    assert project.read(".nginx.conf") == "gzip on;\n"


def test_on_cloudflare_a_pattern_hides_neither_a_file_without_a_name_nor_the_authors_rule(project, export):
    rules = [{"prefix": prefix, "to": "/v2/"} for prefix in ("style", "v0/", "v1/", "v1/beta/old/")]
    theirs = {"style.css": "a {}", "_redirects": "/v0/first /a\n/v1/beta/* /beta/:splat\n"}
    told = export(f"host: {{kind: cloudflare}}\nrules: {json.dumps(rules)}", theirs).stderr
    assert [line for line in lines_of(project) if "*" in line] == [
        "/v0/* /v2/:splat 302",
        "/v1/beta/* /beta/:splat",
    ]
    assert "would hide style.css" in told
    assert told.count("would hide /v1/beta/*") == 2
    assert "would hide style.css" in project.run("export", "netlify", "DOCS", "-o", project.root / "r").stderr


@pytest.mark.parametrize("settings", ["", "site: https://farm.test/"])
def test_a_stray_link_from_the_hosts_root_does_not_say_where_the_site_is(project, export, settings):
    home = page("Home", links("swine.html", "cattle/", "/blog/index.html"))
    export(f"host: {{kind: netlify}}\n{settings}", {"index.html": home})
    assert "/pigs.html /swine.html 301!" in lines_of(project)
    assert 'href="./swine.html"' in project.read("pigs.html")


@pytest.mark.parametrize(
    ("settings", "seen", "root"),
    [("", "/", "./"), ("", "/docs/", "/docs/"), ("/", "/", "/"), ("/repo/", "/", "./")],
)
def test_a_404_page_says_where_the_site_is_only_if_its_generator_knew(project, export, settings, seen, root):
    theirs = {
        "index.html": page("Home", links("swine.html")),
        "404.html": page("Oops", links(f"{seen}swine.html", f"{seen}cattle/")),
    }
    export(settings and f"host: {{root: {settings}}}", theirs)
    assert f'src="{root}lrn/DOCS/-/forward.js"' in project.read("pigs.html")


def test_on_netlify_no_stub_hides_a_rule_of_the_authors(project, export, stopping):
    export("host: {kind: netlify}", {"_redirects": "/pigs.html /index.html 302\n/* /404.html 404\n"})
    netlify = stopping(start_host("netlify", project.site, None))
    assert netlify.answer("/pigs.html") == (302, "/index.html")
    assert netlify.answer("/pigs") == (301, "/swine.html")
    assert "cattle" in project.read("cows/index.html")


def test_on_netlify_a_page_that_changed_only_its_capitals_is_left_to_the_host(project):
    project.configure("host: {kind: netlify}")
    project.publish(BEFORE)
    project.publish({path.replace("pigs", "Pigs"): text for path, text in BEFORE.items()})
    project.run("export", "static", "DOCS", "-o", project.site)
    assert project.where("pigs.html") == "moved Pigs.html"
    assert "pigs.html" not in snapshot(project.site)
    assert not [line for line in lines_of(project) if line.startswith("/pigs")]


def test_cloudflare_gets_no_more_patterns_than_it_takes(project, export):
    theirs = "".join(f"/{number}/* /\n" for number in range(99))
    rules = "rules: [{prefix: v0/, to: /v2/}, {prefix: v1/, to: /v2/}]"
    assert (
        "takes 100 patterns" in export(f"host: {{kind: cloudflare}}\n{rules}", {"_redirects": theirs}).stderr
    )
    assert sum("*" in line for line in lines_of(project)) == 100
