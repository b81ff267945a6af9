"""Which names a first build publishes."""

import os
import shutil

import pytest

from support import REPOSITORY
from support.pages import links, page, prose, section, stub
from support.project import Project, snapshot


def test_the_example_is_up_to_date_and_holds_the_names_of_1994(tmp_path):
    project = Project(tmp_path, "FARMING")
    shutil.copytree(
        REPOSITORY / "infostructures",
        project.home,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".cache"),
    )
    before = snapshot(project.home)
    project.run("build", "--strict")
    assert {path: data for path, data in snapshot(project.home).items() if ".cache/" not in path} == before
    names = project.names()
    assert names["Pastimes"]["target"] == "farming_33.html#PASTIMES"
    assert names["Pastimes"]["description"] == "Pastimes of sheep farmers"
    assert names["farming_33.html"]["description"] == "Bolivian Sheep Farmers"


@pytest.mark.parametrize(
    "markup",
    [
        '<h2 id="feed">Feeding</h2><p>{}</p>',
        '<h2><span id="feed">Feeding</span></h2><p>{}</p>',
        '<h2><a name="feed"></a>Feeding</h2><p>{}</p>',
        '<a name="feed"></a>\n<h2>Feeding</h2><p>{}</p>',
        '<p><span id="feed"></span></p><h2>Feeding</h2><p>{}</p>',
        '<a name="feed"><h2>Feeding</h2></a><p>{}</p>',
        '<section id="feed"><h2>Feeding<a href="#feed">¶</a></h2><p>{}</p></section>',
        '<div id="feed"><div><div><h2>Feeding <a href="#feed">#</a></h2></div></div><p>{}</p></div>',
        '<section id="feed"><p>Part one</p><h2><a href="#feed">Feeding</a></h2><p>{}</p></section>',
        '<h2 id="feed"><span aria-hidden="true">link</span>Feeding<a href="#feed">\u200b</a></h2><p>{}</p>',
        '<dl><dt id="feed">Feeding <a href="x.html">[source]</a></dt><dd>{}</dd></dl>',
        '<p><a name="feed">Feeding</a> {}</p>',
    ],
)
def test_an_id_marks_its_section_wherever_the_generator_puts_it(project, markup):
    project.publish({"pigs.html": page("Pigs", markup.format(prose(1)), section("Housing"))})
    names = project.names()
    assert names["pigs.html#feed"]["kind"] == "anchor"
    assert names["pigs.html#feed"]["description"] == names["feed"]["description"] == "Feeding"
    assert project.targets("short") == {
        "pigs": "pigs.html",
        "feed": "pigs.html#feed",
        "housing": "pigs.html#housing",
    }


def test_other_ids_and_markup_that_is_only_text_get_no_names(project):
    hidden = '<h2 id="no">No</h2>'
    body = f'<p id="p">Text</p><!-- {hidden} --><template>{hidden}</template><textarea>{hidden}</textarea>'
    project.publish({"a.html": page("A", body, f"<script>'{hidden}'</script>")})
    assert project.targets("anchor") == {}


def test_navigation_gets_no_short_names(project):
    menu = '<nav><h3 id="menu">Menu</h3></nav><div><h3>Quick search</h3><p>Type a word</p></div>'
    project.publish({f"{name}.html": page(name, menu) for name in ("ash", "beech", "cedar", "elm", "fir")})
    assert set(project.targets("short")) == {"ash", "beech", "cedar", "elm", "fir"}
    assert "ash.html#menu" in project.targets("anchor")


def test_duplicated_headings_are_told_apart_by_where_they_are(project):
    usage = section("Usage", id="", rank=3)
    project.publish(
        {
            "os.path.html": page("os.path", section("Join")),
            "str.html": page("Strings", section("Join", text=prose(2))),
            "cli.html": page("Commands", section("Add"), usage, section("Remove"), usage),
        }
    )
    assert {"os-path/join", "str/join", "cli/add/usage", "cli/remove/usage"} <= set(project.targets("short"))


@pytest.mark.parametrize(
    ("id", "heading", "name"),
    [
        ("GUC-WAL-LEVEL", "wal_level (enum)", "guc-wal-level"),
        ("id-1.6.6.8", "19.5.1. Write Ahead Log", "write-ahead-log"),
        ("idm4347744", "What’s New?", "whats-new"),
        ("usage_3", "Usage", "usage"),
        ("xKqzTbWm", "Crème brûlée", "creme-brulee"),
        ("s1", "Привет, мир", "привет-мир"),
        ("s1", "हिन्दी पाठ", "हिन्दी-पाठ"),
        ("utf8", "About UTF8", "utf8"),
        ("os.path.join", "join()", "os-path-join"),
    ],
)
def test_a_short_name_comes_from_a_readable_id_or_else_the_heading(project, id, heading, name):
    project.publish({"node12.html": page("Sheep Shearing", section(heading, id=id))})
    assert project.targets("short") == {"sheep-shearing": "node12.html", name: f"node12.html#{id}"}


def test_a_heading_with_no_id_is_reached_by_a_text_fragment(project):
    body = [
        "<p>See the notes below.</p>",
        section("Ups, and-downs", id=""),
        section("Notes", id="", text="Mind the gap."),
    ]
    project.publish({"a.html": page("Alpha", *body)})
    targets = project.targets("short")
    assert targets["ups-and-downs"] == "a.html#:~:text=Ups%2C%20and%2Ddowns"
    assert targets["notes"] == "a.html#:~:text=Notes,-Mind%20the%20gap."


def test_no_name_equals_a_file_or_folder_in_any_case(project):
    project.publish(
        {
            "Guide/index.html": page("Guide", section("License"), section("Images")),
            "LICENSE": "",
            "images/a.png": "",
        }
    )
    assert set(project.targets("short")) == {"guide-page", "guide/license", "guide/images"}


def test_minted_names_never_change(project):
    first = {"pigs.html": page("Pigs", section("Feeding"))}
    project.publish(first)
    project.publish(first | {"cows.html": page("Cows", section("Feeding", text=prose(3)))})
    assert project.where("feeding", "cows/feeding") == ["live pigs.html#feeding", "live cows.html#feeding"]


def test_only_files_that_a_page_links_to_with_a_get_names(project):
    body = links("docs/my%20paper.pdf#page=2", "missing.pdf") + '<img src="a.png">'
    project.publish(
        {"index.html": page("Home", body), "docs/my paper.pdf": "1", "a.png": "2", "other.pdf": "3"}
    )
    assert set(project.targets("path")) == {"index.html", "docs/my paper.pdf"}


def test_marked_publishing_mints_nothing(project):
    project.configure("publish: Marked\nnames: {Pigs: 'a.html#p', Weather: 'https://met.example/today'}")
    head = '<meta name="weblinkerpublic" content="Fun, Whole">'
    project.publish(
        {"a.html": page("A", section("Other"), '<p id="FUN">Games</p><p id="p">Oink</p>', head=head)}
    )
    assert project.targets("short") == {
        "Fun": "a.html#FUN",
        "Whole": "a.html",
        "Pigs": "a.html#p",
        "Weather": "https://met.example/today",
    }


def test_a_name_marked_twice_stays_with_the_page_that_has_it(project):
    head = '<meta name="WebLinkerPublic" content="Fun">'
    project.publish({"z.html": page("Z", head=head)})
    result = project.publish({"a.html": page("A", head=head), "z.html": page("Z", head=head)})
    assert "a.html:2: Fun is also marked in z.html" in result.stderr
    assert project.where("Fun") == "live z.html"


def test_private_and_unnamed_files_get_no_names(project, tmp_path):
    (tmp_path / "outside.html").write_text(page("Outside"))
    project.configure("exclude: [Solutions/**, drafts]\nunnamed: [404.html]")
    files = ["index.html", "solutions/a.html", "drafts/a.html", ".git/a.html", "404.html", "staff/a.html"]
    project.write({path: page("Secret" if path != "index.html" else "Home") for path in files})
    project.write({"staff/.htaccess": "Require valid-user", ".htaccess": ""})
    (project.site / "out.html").symlink_to(tmp_path / "outside.html")
    (project.site / "alias.html").symlink_to("solutions/a.html")
    (project.site / "loop").symlink_to(".")
    assert "staff/: left out, as it has its own .htaccess" in project.build().stderr
    assert set(project.targets("path")) == {"index.html"}
    assert b"Secret" not in b"".join(project.committed())

    project.configure("exclude: [solutions, drafts]\ndespite_htaccess: staff")
    project.build("--strict")
    assert "staff/a.html" in project.targets("path")


def test_the_first_build_lists_pages_that_nothing_links_to(project):
    files = {
        "index.html": page("Home", links("a/", "b")),
        "a/index.html": page("A"),
        "b/index.html": page("B"),
    }
    project.write(files | {"draft.html": page("Draft", links("draft.html#top"))})
    assert [event["page"] for event in project.json("build") if event["event"] == "orphan"] == ["draft.html"]
    assert "draft.html" not in project.build().stdout


def test_a_redirect_stub_is_moved_and_mints_nothing(project):
    project.publish({"old.html": stub("new/"), "new/index.html": page("New Things")})
    assert project.where("old.html") == "moved new/index.html"
    assert set(project.targets("short").values()) == {"new/index.html"}


@pytest.mark.parametrize(
    ("declaration", "encoding"),
    [
        ("", "utf-8"),
        ("", "utf-8-sig"),
        ("", "utf-16"),
        ("", "cp1252"),
        ('<meta charset="iso-8859-1">', "latin-1"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_pages_read_the_same_however_they_were_saved(project, declaration, encoding, line_end):
    text = f"{declaration}<TITLE>Le café\nde Zoé</TITLE>\n<H2 ID=été>Un été à la crème</H2>"
    project.publish({"café.HTM": text.replace("\n", line_end).encode(encoding)})
    names = project.names()
    assert names["café.HTM"]["description"] == "Le café de Zoé"
    assert names["café.HTM#été"]["description"] == "Un été à la crème"


def test_awkward_file_names_survive_the_table(project):
    paths = ["#1.html", "a#b.html", "100%.html", "what?.html", "Talk:x.html", "tab\t.html", "a%20b.html"]
    project.publish({path: page(f"Page {path}", section("Part", text=prose(path))) for path in paths})
    committed = project.committed()
    project.build("--strict")
    assert project.committed() == committed
    assert set(project.targets("path")) == set(paths)
    assert project.where("a#b.html#part") == "live a%23b.html#part"


def test_a_file_name_that_is_not_utf8_is_left_out_with_a_warning(project):
    project.write({"index.html": page("Home"), os.fsdecode(b"caf\xe9.html"): page("Old")})
    assert "its name is not UTF-8" in project.build().stderr


def test_deep_and_broken_markup_is_read_to_the_end(project):
    project.publish(
        {"a.html": "<div>" * 5000 + "<b><p>x" * 500 + '<h2 id="last">Last</h2>', "b.html": "<meta"}
    )
    assert project.where("a.html#last", "b.html") == ["live a.html#last", "live b.html"]


def test_a_page_name_does_not_take_in_the_name_of_the_site(project):
    project.publish({"install/index.html": "<title>Install - Acme Docs</title><h1>Install</h1>"})
    assert set(project.targets("short")) == {"install-page"}


def test_an_h1_that_names_the_site_is_not_the_pages_title(project):
    text = f'<title>Pigs - The Farm</title><h1>The Farm</h1><h2 id="swine">Pigs</h2><p>{prose(1)}'
    project.publish({"node1.html": text})
    assert project.where("pigs") == "live node1.html"
