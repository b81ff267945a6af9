"""Imports that must not guess: other tools' tables, `mkdocs.yml` and `vercel.json`."""

import json

import pytest
from playwright.sync_api import expect

from support.hosts import start_host
from support.pages import page, section

MKDOCS = """site_name: Pigs, cows and more
site_url: https://farm.test/docs/
markdown_extensions:
  - pymdownx.emoji: {emoji_index: !!python/name:material.extensions.emoji.twemoji }
plugins:
  - search
  - redirects:
      enabled: !ENV [CI, true]
      redirect_maps:
        old.md: guide/new.md#feeding
        'café/README.md': index.md
        away.md: https://a.test/
        wrong.txt: index.md
"""


@pytest.fixture
def imported(project, serve):
    def bring(format_, text, name="moved"):
        (project.root / "source").write_text(text)
        [report] = project.json("import", format_, project.root / "source", "--name", name)
        server = serve("--root", name)
        left_out = [one["line"] for one in report["findings"] if one["severity"] == "error"]
        return (lambda path, **headers: server.get(path, **headers).redirect), left_out, report

    return bring


@pytest.mark.parametrize(
    ("format_", "text", "cause"),
    [
        ("csv", "URL,Last crawled\nhttps://a.test/x,2025-11-02\nhttps://a.test/y,11/3/25\n", "`lrn recover`"),
        ("csv", MKDOCS, "`lrn import mkdocs`"),
        ("csv", "Redirect 301 /a,b /c\n", "`lrn import apache`"),
        ("csv", "Kohde,Lähde\n/a,/b\n", "do not say which address is the old one"),
        ("mkdocs", "site_name: Farm\n", "no `redirect_maps`"),
        ("mkdocs", "a: [", "not valid YAML"),
        ("vercel", '{"cleanUrls": true}', "no list of `redirects`"),
        ("vercel", "/a /b", "not valid JSON"),
    ],
)
def test_a_file_that_is_no_list_of_redirects_is_refused_with_the_cause(project, format_, text, cause):
    (project.root / "source").write_text(text)
    assert cause in project.run("import", format_, project.root / "source", "--name", "new", status=2).stderr
    assert not (project.home / "new.yaml").exists()


@pytest.mark.parametrize(
    "text",
    [
        "Current URL,Previous URL\n/new,/old\n",
        "Current URL,New URL\n/old,/new\n",
        "Ziel;Quelle\n/new;/old\n",
        "/old,/new,0,301\n",
    ],
)
def test_columns_are_read_by_their_headings(imported, text):
    ask, left_out, _ = imported("csv", text)
    assert (ask("/old"), left_out) == ((301, "/new"), [])


def test_addresses_are_read_as_an_address_bar_would_and_stray_bytes_are_kept(imported):
    ask, _, _ = imported(
        "csv", "example.com/old,example.com/new\nexample.com/caf%E9,node.js/x\nexample.com/?p=12,/twelve\n"
    )
    assert [ask(path) for path in ("/old", "/caf%E9", "/caf%EF%BF%BD", "/?p=12")] == [
        (301, "https://example.com/new"),
        (301, "/node.js/x"),
        (404, None),
        (301, "/twelve"),
    ]


def test_the_table_of_wordpresss_redirection(imported):
    rows = [
        "source,target,regex,code,type,hits,title,status",
        '"/old","/new",0,302,"url",5,"","active"',
        '"^/blog/(\\d+)/(.*)","/posts/$2",1,301,"url",0,"","active"',
        '"/off","/new",0,301,"url",0,"","disabled"',
        '"/dead","",0,410,"error",0,"","active"',
        '"/inside","/new",0,200,"pass",0,"","active"',
        '"/members","/unknown",0,301,"url",0,"","active"',
    ]
    ask, left_out, _ = imported("csv", "\n".join(rows))
    assert [ask(path) for path in ("/old", "/blog/2020/pigs", "/off", "/dead")] == [
        (302, "/new"),
        (301, "/posts/pigs"),
        (404, None),
        (410, None),
    ]
    assert left_out == [4, 6, 7]


@pytest.mark.parametrize("has_page", [True, False])
def test_an_imported_fragment_is_forwarded(project, imported, stopping, tmp_path, tab, has_page):
    pages = {"index.html": page("Farm"), "digging.html": page("Digging", section("Spades"))}
    project.configure("host: {kind: github-pages}")
    project.publish(pages | ({"tools.html": page("Tools")} if has_page else {}))
    imported("csv", "/tools#spades,/digging#spades\n", name="DOCS")
    project.build("--strict")
    project.run("export", "static", "DOCS", "-o", project.site)
    assert not [file for file in project.site.rglob("*") if "#" in file.name]
    url = stopping(start_host("netlify", project.site, tmp_path)).url
    tab.goto(f"{url}/tools#spades")
    expect(tab.locator("#spades")).to_be_visible()


def test_netlifys_placeholders_are_read_as_its_own_code_reads_them(imported):
    ask, left_out, report = imported(
        "netlify", "/x/:slug-y /t/:slug-y 301!\n/q/:id /r/:id_old 302!\n/s id=:id /t\n/ p=12 /twelve\n"
    )
    assert [ask(path)[1] for path in ("/x/a", "/q/7", "/?p=12")] == ["/t/a", "/r/7_old", "/twelve"]
    assert (left_out, len(report["findings"]), len(report["notes"])) == ([3], 1, 1)


@pytest.mark.parametrize(
    ("setting", "old", "new"),
    [("", "old/", "guide/new/"), ("use_directory_urls: false", "old.html", "guide/new.html")],
)
def test_mkdocs(imported, setting, old, new):
    ask, left_out, _ = imported("mkdocs", MKDOCS + setting)
    assert [ask(f"/docs/{path}")[1] for path in (old, "caf%C3%A9/")] == [f"/docs/{new}#feeding", "/docs/"]
    assert left_out == [13]


def test_vercel(imported):
    redirects = [
        {"source": "/old", "destination": "/new"},
        {"source": "/blog/:slug", "destination": "/posts/:slug", "permanent": False},
        {"source": "/docs/:path*", "destination": "https://d.test/:path*", "statusCode": 301},
        {"source": "/post/:id(\\d+).html", "destination": "/p?id=:id"},
        {"source": "/(a|b)/(.*)", "destination": "/c/$2"},
        {
            "source": "/s",
            "destination": "/t/:n",
            "has": [{"type": "query", "key": "page", "value": "(?<n>.*)"}],
        },
        {"source": "/uk", "destination": "/gb", "has": [{"type": "cookie", "key": "land"}]},
        {"source": "/no-destination"},
    ]
    text = '{"redirects": [\n' + ",\n".join(map(json.dumps, redirects)) + "\n]}"
    ask, left_out, _ = imported("vercel", text)
    wanted = {
        "/old": (308, "/new"),
        "/blog/pigs": (307, "/posts/pigs"),
        "/blog/a/b": (404, None),
        "/docs": (301, "https://d.test/"),
        "/docs/a/b": (301, "https://d.test/a/b"),
        "/post/7.html": (308, "/p?id=7"),
        "/b/x/y": (308, "/c/x/y"),
        "/s?page=2&x=1": (308, "/t/2?page=2&x=1"),
        "/s": (404, None),
    }
    assert {path: ask(path) for path in wanted} == wanted
    assert left_out == [8, 9]


def test_what_a_rule_passes_on_stays_as_it_was_written(project, serve):
    project.configure("rules: [{prefix: item/, to: 'https://a.test/item/'}]")
    project.publish({"index.html": page("Farm")})
    server = serve()
    for rest in ("https%3A%2F%2Fid.example%2Fpear", "a?x=1/&y=%2F:", "caf%E9/%25/%c3%a9"):
        assert server.get(f"/lrn/DOCS/item/{rest}").redirect == (302, f"https://a.test/item/{rest}")
    assert server.get("/lrn/DOCS/item/a%2F..%2F..%2Fadmin").status == 404
