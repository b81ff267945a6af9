"""`lrn import`."""

import pytest

from support.pages import page, section
from support.project import snapshot

ROWS = [("/öld page", "/new", "301"), ("/a?", "https://else.test/?a=1,2", "302"), ("/dir/", "", "410")]
TARGETS = {"öld page": "/new", "a?": "https://else.test/?a=1,2", "dir/index.html": ""}


@pytest.fixture
def bring(project):
    def run(format_, content, *options, name="OLD", status=0):
        file = project.root / "source"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        [report] = project.json("import", format_, file, "--name", name, *options, status=status)
        return {finding["line"]: finding["problem"] for finding in report["findings"]}

    return run


def table(separator, rows=ROWS, end="\n", quote=""):
    return "".join(separator.join(f"{quote}{cell}{quote}" for cell in row) + end for row in rows)


@pytest.mark.parametrize(
    "saved",
    [
        table("\t").encode(),
        table("\t", end="\r\n").encode("utf-16"),
        table(",", quote='"', end="\r").encode("utf-8-sig"),
        ("sep=;\n" + table(";")).encode("cp1252"),
        ("Our redirects;;\n;;\nOld URL;New URL;Status code\n" + table(" ; ", end="\n;;\n")).encode(),
        ('# a "remark\nID\tSTATUS\tTo\tFrom\n' + table("\t", [("7", *row[::-1]) for row in ROWS])).encode(),
        table(
            "\t", [("", f"https://old.test{old}", new, f"{status}.0") for old, new, status in ROWS]
        ).encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(project, bring, saved):
    assert all("title" in problem for problem in bring("csv", saved).values())
    assert {name["name"]: name["target"] for name in project.json("names", "OLD")} == TARGETS


def test_a_table_is_served_and_survives_a_build(project, bring, serve):
    bring("tsv", table("\t") + "/x#y<z>\t/new#top\n/.well-known/a\t/b\t308\n")
    project.run("build", "OLD")
    before = snapshot(project.home)
    bring("tsv", table("\t"))
    assert {k: v for k, v in snapshot(project.home).items() if ".cache" not in k}.items() <= before.items()
    server = serve("--root", "OLD")
    assert server.get("/lrn/OLD/%C3%B6ld%20page?q=1").redirect == (301, "/new?q=1")
    assert server.get("/a%3F").redirect == (302, "https://else.test/?a=1,2")
    assert server.get("/x%23y%3Cz%3E").redirect == (301, "/new#top")
    assert server.get("/.well-known/a").redirect == (308, "/b")
    assert [server.get(path).status for path in ("/dir", "/dir/")] == [410, 410]


def test_site_says_where_paths_lead(bring, serve):
    bring("tsv", "/a\t/docs/b\n", "--site", "https://docs.test/manual/")
    assert serve().get("/lrn/OLD/a").redirect == (301, "https://docs.test/docs/b")


def test_what_cannot_be_carried_over_is_listed_by_line(project, bring):
    lines = {
        "https://a.test/ok\t/b": None,
        "https://a.test/ok\t/c": "line 1 has it already",
        "https://b.test/x\t/b": "its host is not a.test",
        "/p.php?id=\t/b": "query",
        "/blog/*\t/b": "pattern",
        "/s\t/b\t200": "status is one of",
        "/t": "target is missing",
        "/u\tjavascript:x": "not a URL",
        "/v\t/w": "circle",
        "/w\t/v": "circle",
    }
    found = bring("tsv", "\n".join(lines), "--strict", status=1)
    assert sorted(found) == list(range(2, 11))
    assert all(cause in found[line] for line, cause in enumerate(lines.values(), 1) if cause)
    assert [name["name"] for name in project.json("names", "OLD")] == ["ok"]


@pytest.mark.parametrize(
    "content", [b"", b"just words\n", b"PK\x03\x04...", b'/a,"' + b"x" * 200_000], ids=len
)
def test_a_file_that_is_no_table_changes_nothing(project, content):
    (project.root / "bad").write_bytes(content)
    before = snapshot(project.home)
    assert "bad" in project.run("import", "csv", project.root / "bad", "--name", "OLD", status=2).stderr
    assert snapshot(project.home) == before


@pytest.mark.parametrize("is_built", [True, False])
def test_old_addresses_follow_the_content_of_an_existing_site(project, bring, is_built):
    project.configure("site: https://farm.test/docs/")
    project.write(
        {"index.html": page("Farm"), "animals.html": page("Animals", section("Pigs"), section("Cows"))}
    )
    if is_built:
        project.build()
    rows = [
        ("/docs/zoo.php", "/docs/animals"),
        ("/docs/swine/", "https://farm.test/docs/animals.html#pigs"),
        ("/docs/hogs", "/docs/swine/"),
        ("/docs/stale", "/docs/animals#nope"),
        ("/docs/index.html", "/docs/animals"),
        ("/docs/shop", "/shop/"),
    ]
    before = snapshot(project.home)
    found = bring("tsv", table("\t", rows), "--dry-run", name="DOCS")
    assert snapshot(project.home) == before
    assert bring("tsv", table("\t", rows), name="DOCS") == found
    assert sorted(found) == [4, 5]
    project.build()
    project.publish(
        {"index.html": page("Farm", section("Pigs")), "beasts.html": page("Animals", section("Cows"))}
    )
    assert project.where("zoo.php", "swine/index.html", "hogs", "stale", "shop") == [
        "moved beasts.html",
        "moved index.html#pigs",
        "moved index.html#pigs",
        "moved beasts.html",
        "moved /shop/",
    ]


def test_an_import_mends_a_lost_name_and_leaves_a_bound_one(project, bring):
    project.publish({name: page(name) for name in ("index.html", "a.html", "b.html")})
    project.publish({"index.html": page("index.html"), "c.html": page("b.html")})
    assert list(bring("tsv", "/a.html\t/\n/b.html\t/\n", name="DOCS")) == [2]
    assert project.where("a.html", "b.html") == ["moved index.html", "moved c.html"]


def test_netlify(project, bring, serve):
    found = bring(
        "netlify",
        "# remark\r\n/home / \r\n/news/* /blog/:splat 302 # why\r\n/news/old /x\r\n"
        "/u/:id/:tab https://u.test/:tab?id=:id 301!\r\n/*.txt /:splat.md\r\n/dead /404.html 410\r\n"
        "/app/* /index.html 200\r\n/ /de 302 Country=de\r\n/s id=:id /t/:id\r\nhttps://o.test/* /:splat\r\n"
        "/go/* https://:splat/\r\n",
    )
    assert sorted(found) == [4, 8, 9, 10, 11, 12]
    server = serve("--root", "OLD")
    for path, answer in {
        "/home/": (301, "/"),
        "/news": (302, "/blog/"),
        "/news/a/b?c": (302, "/blog/a/b?c"),
        "/newsy": (404, None),
        "/u/7/posts/": (301, "https://u.test/posts?id=7"),
        "/a/b.txt": (301, "/a/b.md"),
        "/dead": (410, None),
    }.items():
        assert server.get(path).redirect == answer, path


def test_obo(project, serve):
    folder = project.root / "config"
    folder.mkdir()
    (folder / "agri.yml").write_text(
        "idspace: AGRI\nbase_url: /obo/agri\nbase_redirect: https://agri.test\nterm_browser: ols\n"
        "example_terms: [AGRI_1]\nproducts:\n- agri.owl: https://files.test/agri.owl\n"
        "entries:\n- regex: (?i)^/obo/agri/(\\d+)$\n"
        "  replacement: https://files.test/n/$1\n  status: permanent\n"
        "- regex: ^/obo/agri/(?!x)\n  replacement: https://files.test/\n"
        "- prefix: /\n  replacement: https://files.test/all/\n  tests:\n  - {from: /a, to: 'https://wrong.test'}\n"
    )
    (folder / "obo.yml").write_text(
        "idspace: OBO\nbase_url: /obo\nterm_browser: custom\n"
        "entries:\n- exact: /AGRI_5\n  replacement: https://five.test/\n"
    )
    [report] = project.json("import", "obo", folder, "--name", "obo")
    assert [(finding["page"], finding["line"]) for finding in report["findings"]] == [("agri.yml", 12)]
    rules = (project.home / "obo.rules").read_bytes()
    project.run("import", "obo", folder, "--name", "obo")
    assert (project.home / "obo.rules").read_bytes() == rules
    (project.home / "obo.rules").write_bytes(b"\r\n".join(reversed(rules.splitlines())))

    server = serve(LRN_PREFIX="")
    iri = "http%253A%252F%252Fpurl.obolibrary.org%252Fobo%252FAGRI_6"
    for path, answer in {
        "/obo/AGRI.owl": (302, "https://files.test/agri.owl"),
        "/obo/agri": (302, "https://agri.test"),
        "/obo/Agri/12": (301, "https://files.test/n/12"),
        "/obo/Agri/x/Y": (302, "https://files.test/all/x/Y"),
        "/obo/AGRI_5": (302, "https://five.test/"),
        "/obo/AGRI_6": (303, f"https://www.ebi.ac.uk/ols4/ontologies/agri/entities/{iri}"),
        "/obo/agri_6": (404, None),
    }.items():
        assert server.get(path).redirect == answer, path
    assert [(f["page"], f["line"]) for f in project.json("check", "obo", status=1)] == [("agri.yml", 17)]


@pytest.mark.parametrize(
    "saved",
    ["Old title,Old URL,New title,New URL,Code\nPigs,/a,Swine,/b,302\n", "302,/a,/b\n", "/a,/b,302\n"],
)
def test_columns_are_told_by_what_they_hold_and_a_status_can_be_corrected(bring, serve, saved):
    bring("csv", "/a,/b\n")
    bring("csv", saved)
    assert serve().get("/lrn/OLD/a").redirect == (302, "/b")


def test_a_row_that_may_be_data_is_not_taken_for_headings_silently(bring):
    assert list(bring("csv", "old-pricing,new-pricing\n/a,/b\n")) == [1]


def test_no_import_loops(bring, serve):
    rows = "/Team,/team\n/docs,/docs/\nhttps://e.test/a,https://e.test/b\nhttps://e.test/b,https://e.test/a\n"
    assert sorted(bring("csv", rows)) == [3, 4]
    server = serve("--root", "OLD")
    assert [server.get(path).status for path in ("/Team", "/team", "/docs", "/docs/")] == [301, 404, 301, 404]


def test_a_site_below_a_path_takes_only_what_is_below_it(project, bring):
    project.configure("site: https://farm.test/farming/")
    project.publish({"index.html": page("Farm")})
    rules = "/shop/cart /cart\n/shop/* /s/:splat\n/farming/* /farming/new/:splat\n"
    assert sorted(bring("netlify", rules, name="DOCS")) == [1, 2]
    assert project.json("resolve", "DOCS", "a/b")[0]["target"] == "new/a/b"


def test_a_second_file_of_the_same_name_adds_its_rules_after_the_first(project):
    for folder, line in {"x": "/blog/* https://a.test/:splat", "y": "/* https://b.test/:splat"}.items():
        project.write({f"{folder}/_redirects": line})
        project.run("import", "netlify", project.site / folder, "--name", "OLD")
    assert [r["target"] for r in project.json("resolve", "OLD", "blog/1", "2")] == [
        "https://a.test/1",
        "https://b.test/2",
    ]


def test_an_address_that_only_begins_like_the_site_s_path_is_counted_from_the_base(project, bring):
    project.configure("site: https://x.test/docs/")
    project.publish({"index.html": page("Home"), "guide/index.htm": page("Guide")})
    assert bring("tsv", "/old.html,/guide/\n/docs-faq.html,/index.html\n", name="DOCS") == {}
    assert project.where("old.html", "docs-faq.html") == ["moved guide/index.htm", "moved index.html"]


def test_a_splat_that_reaches_beyond_the_site_s_path_is_left_out(project, bring):
    project.configure("site: https://x.test/docs/")
    project.publish({"index.html": page("Home")})
    left = bring("netlify", "/docs* https://n.test/:splat 301\n", name="DOCS", status=None)
    assert "not below /docs/" in left[1]
