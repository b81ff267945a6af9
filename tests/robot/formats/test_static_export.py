import re

import pytest

from support.mock_server import MockServer
from support.pages import links, page, section
from support.project import Project, snapshot

PARTS = [section(f"Part {letter}") for letter in "abcdefghij"]
BEFORE = {"index.html": page("Home"), "pigs.html": page("Pigs", *PARTS), "old.html": page("Cows")}
AFTER = {
    "index.html": page("Home", PARTS[0]),
    "pigs.html": page("Pigs", *PARTS[1:]),
    "cows.html": page("Cows"),
}


@pytest.fixture
def project(project):
    project.configure("names: {Pinned: 'pigs.html#part-b'}")
    project.publish(BEFORE)
    project.publish(AFTER)
    return project


def export(project, *options, status=0):
    return project.run("export", "static", "DOCS", "-o", project.site, *options, status=status)


def test_pages_and_pins_get_stubs_but_sections_do_not(project):
    export(project)
    names = [
        "home/index.html",
        "pigs/index.html",
        "old/index.html",
        "Pinned/index.html",
        "pigs.html",
        "cows.html",
        "old.html",
    ]
    tables = ["index.html", "frags.txt", "frags-all.txt", "objects.inv", "-/list.html", "-/style.css"]
    tables += ["-/forward.js", "-/lookup.js", "-/names.json", "-/pages.json", "-/anchors/pigs.html.json"]
    assert snapshot(project.site).keys() - AFTER.keys() == {
        "old.html",
        "404.html",
        ".nojekyll",
        *(f"lrn/DOCS/{p}" for p in names + tables),
    }
    assert 'url=../../../pigs.html#part-b"' in project.read("lrn/DOCS/Pinned/index.html")


def test_real_pages_get_at_most_the_script(project):
    own = {"404.html": page("Oops"), "old.html": page("Back")}
    project.write(own)
    assert "Left old.html alone" in export(project).stderr
    assert [path for path, text in (AFTER | own).items() if project.read(path) != text] == [
        "pigs.html",
        "404.html",
    ]
    for path, text in (AFTER | own).items():
        assert re.sub(r"<script data-weblinker.*?</script>", "", project.read(path)) == text


def test_an_export_is_ignored_by_the_next_build_and_repeats_itself(project):
    committed = project.committed()
    export(project)
    exported = snapshot(project.site)
    project.build("--strict")
    assert project.committed() == committed
    export(project)
    assert snapshot(project.site) == exported


def test_what_is_no_longer_needed_is_taken_out_again(project):
    export(project)
    project.run("forget", "DOCS", "old*")
    project.run("forget", "DOCS", "pigs.html#part-a")
    export(project)
    assert not [path for path in snapshot(project.site) if "old" in path]
    assert project.read("pigs.html") == AFTER["pigs.html"]


def test_a_new_folder_gets_the_site_too(project, tmp_path):
    project.run("export", "static", "DOCS", "-o", tmp_path / "out")
    assert snapshot(tmp_path / "out").keys() >= {*AFTER, "old.html"}
    assert snapshot(project.site).keys() == AFTER.keys()


def test_the_names_go_where_the_lrn_says_and_never_over_the_site(project):
    project.configure("site: https://a.example/docs/\nlrn: https://a.example/docs/go")
    export(project)
    assert (project.site / "go/frags.txt").exists()
    project.write({"taken/index.html": page("Taken")})
    assert "taken/ is part of the site" in export(project, "--prefix", "taken", status=2).stderr


def test_another_site_links_by_name_through_the_exported_table(project, stopping, tmp_path):
    export(project)
    lrn = stopping(MockServer(project.site)).url + "/lrn/DOCS"
    other = Project(tmp_path / "other", "OTHER")
    other.configure(f"links: {{Farm: {{lrn: '{lrn}/frags.txt', was: 'https://farm.example/'}}}}")
    other.publish(
        {"a.html": links("lrn:Farm#pigs", "lrn:Farm#part-c", "https://farm.example/pigs.html#part-a")},
        "--strict",
    )
    assert re.findall('href="(.*?)"', other.read("a.html")) == [
        f"{lrn}/pigs/",
        f"{lrn}/?name=part-c",
        f"{lrn}/?name=part-a",
    ]


def test_a_site_that_holds_excluded_files_is_not_called_ready(project):
    project.configure("exclude: [cows.html]")
    assert "holds private files, such as cows.html" in export(project, status=1).stderr
    assert (project.site / "cows.html").exists()


def test_a_real_file_that_is_not_a_page_is_never_overwritten_either(project):
    project.write({"data/frags.txt": "mine"})
    export(project, "--prefix", "data", status=2)
    assert project.read("data/frags.txt") == "mine"


@pytest.mark.parametrize(
    ("text", "flaw"),
    [
        (page("Home"), "it lacks index.html#part-a"),
        (AFTER["index.html"] + links("lrn:DOCS"), "still links to lrn:DOCS"),
    ],
    ids=["edited", "not rewritten"],
)
def test_a_site_that_was_generated_but_not_built_is_not_called_ready(project, text, flaw):
    project.write({"index.html": text})
    assert flaw in export(project, status=1).stderr


def test_a_folder_that_is_published_despite_its_htaccess_forwards_too(project):
    project.configure("despite_htaccess: [staff/]")
    for id_ in ("old", "new"):
        project.publish(AFTER | {"staff/.htaccess": "", "staff/a.html": page("A", section("Pay", id=id_))})
    export(project)
    assert "data-weblinker" in project.read("staff/a.html")


def test_an_exported_site_passes_its_own_check(project):
    guide = page("Guide", links("index.html"))
    project.configure("unnamed: [404.html]")
    project.publish(AFTER | {"guide/index.html": guide.replace("index.html", "../index.html")})
    project.publish(AFTER | {"guide.html": guide, "404.html": page("Oops")})
    export(project)
    assert project.json("check", "DOCS") == []


def test_no_public_file_gives_a_draft_away(project):
    project.configure("host: {kind: vercel}")
    draft = page("Secret plan", head='<meta name="robots" content="noindex">')
    project.publish(AFTER | {"x7/unlisted.html": draft})
    export(project)
    telling = [path for path, data in snapshot(project.site).items() if b"unlisted" in data]
    assert telling == ["lrn/DOCS/x7/unlisted.html"]


def test_the_authors_files_beside_a_stub_are_not_taken_for_tables(project):
    theirs = {"v1/objects.inv": "mine", "v1/-/app.js": "mine"}
    project.publish(AFTER | {"v1/index.html": page("Manual")})
    project.publish(AFTER | {"v2/index.html": page("Manual")} | theirs)
    for _ in range(2):
        export(project)
    assert {path: project.read(path) for path in theirs} == theirs
