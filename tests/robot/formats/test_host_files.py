"""The file that a static export writes for each kind of host."""

import json

import pytest

import weblinker
from support.hosts import start_host
from support.pages import links, page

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
