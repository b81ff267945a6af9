"""`lrn diff` of two folders, and of a start page at two dates."""

import json
import subprocess
import time

import pytest

from lrn_core.durations import as_iso
from support.mock_server import html, reply
from support.pages import links, page, prose, section, stub
from support.servers import program


def site(year, pages):
    """Every page has a menu, a link home, and a line with the year."""
    menu = f"<nav>{links(*(f'/{path}' for path in pages))}</nav>"
    return {
        path: page(title, menu, *body, f"<div>© {year}</div>", '<div><a href="/">Home</a></div>')
        for path, (title, *body) in pages.items()
    }


OLD = {
    "index.html": ("Home", links("asia.html", "pigs.html", "geese.html")),
    "asia.html": ("Asia", links("rice.html")),
    "rice.html": ("Rice", "<p>Sow it in May.", '<img src="a.png">'),
    "pigs.html": ("Pigs", section("Feeding"), links("asia.html")),
    "geese.html": ("Geese",),
    "hay.html": ("Hay", '<p><img src="hay.png">'),
}
NEW = {
    "index.html": ("Home", links("asia.html", "farm/swine.html", "<hens>.html")),
    "asia.html": OLD["asia.html"],
    "rice.html": ("Rice", "<p>Sow it in June.", '<img src="b.png">'),
    "farm/swine.html": ("Pigs", section("Feeding"), links("../asia.html")),
    "<hens>.html": ("Hens &lt;/script&gt;",),
    "hay.html": OLD["hay.html"],
}


@pytest.fixture
def folders(project):
    files = {"old": site(2025, OLD) | {"a.png": "rice", "hay.png": "green"}}
    files["new"] = site(2026, NEW) | {"b.png": "rice", "hay.png": "dry", "pigs.html": stub("farm/swine.html")}
    project.write({f"{side}/{path}": text for side in files for path, text in files[side].items()})
    return project.site / "old", project.site / "new"


def statuses(project, *arguments):
    found = project.json("diff", *arguments, status=1)
    return {row["page"].rpartition("/")[2]: row["status"] + f" {row['moved_from']}".rstrip() for row in found}


def test_a_move_is_no_deletion_and_what_every_page_has_is_no_change(project, folders):
    assert statuses(project, *folders) == {
        "index.html": "changed",
        "rice.html": "changed",
        "hay.html": "changed",
        "swine.html": "same pigs.html",
        "<hens>.html": "new",
        "geese.html": "deleted",
    }
    assert "6 same; 0 moved" in project.run("diff", folders[0], folders[0]).stdout


def test_a_change_to_every_page_is_told_once_and_hides_no_other(project):
    def publish(side, *prices):
        project.write(
            {f"{side}/{n}.html": page(f"P{n}", links("5.html"), price) for n, price in enumerate(prices)}
        )
        return project.site / side

    old = publish("old", *["<p>10 euro"] * 6)
    dearer = project.run("diff", old, publish("dearer", *["<p>99 euro"] * 6), status=1).stdout
    assert (
        "removed on nearly every page: 10 euro\n   added on nearly every page: 99 euro\n6 pages: 6 same"
        in dearer
    )
    assert statuses(project, old, publish("fewer", "", *["<p>10 euro"] * 4)) == {
        "0.html": "changed",
        "5.html": "deleted",
    }


def test_pages_that_swap_addresses_are_moved(project):
    a, b = page("Pigs", section("Feeding")), page("Cows", section("Milking"))
    project.write({"old/node1.html": a, "old/node2.html": b, "new/node1.html": b, "new/node2.html": a})
    found = statuses(project, project.site / "old", project.site / "new")
    assert found == {"node1.html": "same node2.html", "node2.html": "same node1.html"}


def test_the_graph_as_json_and_dot(project, folders, tmp_path):
    project.run("diff", *folders, "-o", tmp_path / "out", status=1)
    graph = json.loads((tmp_path / "out/structure.json").read_text())
    names = {node["id"]: node["page"] for node in graph["nodes"]}
    assert {(names[edge["source"]], names[edge["target"]]): edge["status"] for edge in graph["edges"]} == {
        ("index.html", "asia.html"): "same",
        ("index.html", "farm/swine.html"): "same",
        ("index.html", "<hens>.html"): "new",
        ("index.html", "geese.html"): "deleted",
        ("asia.html", "rice.html"): "same",
        ("farm/swine.html", "asia.html"): "same",
    }
    assert (names[graph["root"]], graph["hidden_links"]) == ("index.html", 6)
    plain = subprocess.run(
        [program("dot"), "-Tplain", tmp_path / "out/structure.dot"], capture_output=True, check=True
    )
    assert [plain.stdout.count(word) for word in (b" box ", b" ellipse ", b" dashed ", b" dotted ")] == [
        1,
        6,
        1,
        1,
    ]


@pytest.mark.parametrize("out", ["changes", "what changed.html"])
def test_in_a_browser_a_change_behind_an_unchanged_page_is_one_click_away(
    project, folders, tmp_path, tab, out
):
    project.run("diff", *folders, "-o", tmp_path / out, status=1)
    overview, asked, errors = (
        (tmp_path / out if "." in out else tmp_path / out / "index.html").as_uri(),
        [],
        [],
    )
    tab.on("request", lambda request: asked.append(request.url))
    tab.on("pageerror", lambda error: errors.append(error))
    tab.goto(overview)
    assert (asked, errors) == ([overview], [])
    facts = "[n.style('shape'), n.style('background-color'), n.renderedPosition()]"
    drawn = dict(tab.evaluate(f"cy.nodes().map(n => [n.data('label'), {facts}])"))
    assert drawn["Δ Home"][0] == "rectangle"
    assert [drawn[label][:2] for label in ("Δ Rice", "+ Hens </script>", "× Geese", "→ Pigs")] == [
        ["ellipse", f"rgb({colour})"]
        for colour in ("255,229,92", "255,123,114", "255,255,255", "207,232,255")
    ]
    with tab.expect_navigation():
        tab.click("#graph", position=drawn["Δ Rice"][2])
    assert tab.locator("main ins").all_inner_texts() == ["June"]

    tab.click("text=All pages")
    tab.click("li >> text=index.html")
    assert tab.locator("main .lrn-icon").count() == 2  # Asia has none
    tab.locator("main .lrn-icon[title$=new]").click()
    assert prose("Hens &lt;/script&gt;") in tab.inner_text("main")


def test_only_an_earlier_diff_is_replaced(project, folders, tmp_path):
    assert "no earlier diff" in project.run("diff", *folders, "-o", folders[1], status=2).stderr
    (tmp_path / "mine.json").write_text("{}")
    assert "no earlier diff" in project.run("diff", *folders, "-o", tmp_path / "mine.json", status=2).stderr
    project.run("diff", *folders, "-o", tmp_path / "out", status=1)
    project.run("diff", folders[0], folders[0], "-o", tmp_path / "out")
    assert [file.name for file in (tmp_path / "out/pages").iterdir()] == ["1.html"]


def test_a_start_page_at_two_dates(project, other, clock):
    def save(**pages):
        other.routes |= {f"/{name}": html(page(name, body)) for name, body in pages.items()}
        project.run("remember", *(f"{other.url}/{name}" for name in pages))

    def day(number):
        return f"{other.url}/start@{as_iso(time.time() + number * 86400)[:10]}"

    common = links("same", "edited", "once", "vanished", "unsaved")
    save(start=common + links("dropped"), same="", edited="May", once="May", vanished="", dropped="")
    clock("50d")
    save(edited="April")
    clock("50d")
    save(start=common + links("added"), edited="June", added="")
    clock("2d")
    save(same="")
    other.routes |= {
        "/once": html(page("once", "now")),
        "/same": html(page("same", "later")),
        "/vanished": reply(404),
    }

    expected = {"start": "changed", "edited": "changed", "once": "changed", "added": "new"}
    expected |= {"dropped": "deleted", "vanished": "deleted"}
    assert statuses(project, "-r", day(0), day(100)) == expected
    assert statuses(project, "-r", day(0), day(100), "--depth", 0) == {"start": "changed"}
    result = project.run("diff", "-r", day(0), day(100), "-o", project.root / "out", status=1)
    assert "1 linked page had no version" in result.stderr
    assert "April" not in "".join(file.read_text() for file in (project.root / "out/pages").iterdir())
    other.routes["/once"] = reply(500)
    assert "2 linked pages had no" in project.run("diff", "-r", day(0), day(100), status=1).stderr
    assert statuses(project, "-r", day(0))["same"] == "changed"
    assert "earlier first" in project.run("diff", "-r", day(100), day(0), status=2).stderr
    assert "--margin" in project.run("diff", "-r", day(40), day(60), status=2).stderr
    assert statuses(project, "-r", day(40), day(60), "--margin", "45d")["start"] == "changed"


def test_an_infostructure_s_own_pages(project, clock):
    project.configure("history: true")
    pages = {"index.html": page("Home", links("ż %3F/", "b.html")), "b.html": page("B")}
    project.publish(pages | {"ż ?/index.html": page("A", "May")})
    clock("1d")
    project.publish(pages | {"ż ?/index.html": page("A", "June")})
    project.publish(pages | {"ż ?/index.html": page("A", "July")}, "--dry-run")
    assert [row["versions"] for row in project.json("history")] == [2, 1, 1]
    assert [row["new"] for row in project.json("diff", "lrn:DOCS/ż %3F/", status=1)] == ["June"]
    assert statuses(project, "-r", "lrn:DOCS/@1") == {"index.html": "changed"}


@pytest.mark.parametrize(("output", "file"), [("moves.json", "moves.json"), (".", "structure.json")])
def test_the_author_s_own_json_is_not_replaced(project, folders, tmp_path, output, file):
    (tmp_path / file).write_text(text := '[{"old": "/a", "new": "/b"}]')
    assert "no earlier diff" in project.run("diff", *folders, "-o", tmp_path / output, status=2).stderr
    assert (tmp_path / file).read_text() == text


def test_the_shown_main_and_every_kind_of_image_count(project):
    for side, price in (("old", 5), ("new", 6)):
        main = f"<main hidden>Other</main><main><h1>Prices</h1><p>{prose(1)} It costs {price}</main>"
        files = {"index.html": main, "b.html": page("B", '<p><img src="a.bmp">'), "a.bmp": side}
        project.write({f"{side}/{path}": text for path, text in files.items()})
    rows = project.json("diff", project.site / "old", project.site / "new", status=1)
    assert [row["status"] for row in rows] == ["changed", "changed"]


def test_own_pages_are_compared_as_they_are_now(project):
    project.configure("history: true")
    project.publish({"index.html": page("Home", links("a.html")), "a.html": page("A")})
    project.write({"a.html": page("A", "<p>Not built yet")})
    rows = project.json("diff", "-r", "lrn:DOCS/@1", "lrn:DOCS/@live", status=1)
    assert [row["status"] for row in rows] == ["changed"]
    project.site.rename(project.root / "cleaned")
    assert "is not a folder" in project.run("diff", "-r", "lrn:DOCS/@1", status=2).stderr


def test_pages_that_were_merged_are_not_deleted(project):
    both = page("Animals", section("Pigs", text=prose("Pigs")), section("Cows", text=prose("Cows")))
    project.write(
        {"old/index.html": page("Farm"), "old/pigs.html": page("Pigs"), "old/cows.html": page("Cows")}
    )
    project.write({"new/index.html": page("Farm"), "new/animals.html": both})
    found = project.json("diff", project.site / "old", project.site / "new", status=1)
    assert {one["page"]: (one["status"], one["merged_into"]) for one in found} == {
        "animals.html": ("new", ""),
        "cows.html": ("merged", "animals.html"),
        "pigs.html": ("merged", "animals.html"),
    }


def test_a_page_that_moved_between_two_dates(project, clock):
    project.configure("history: true")
    project.publish({"index.html": page("Farm", links("pigs.html")), "pigs.html": page("Pigs")})
    clock("100d")
    project.publish({"index.html": page("Farm", links("swine.html")), "swine.html": page("Pigs")})
    days = (f"lrn:DOCS/@{as_iso(time.time() + number * 86400)[:10]}" for number in (0, 100))
    [moved] = project.json("diff", "-r", *days, status=1)
    assert (moved["status"], moved["page"], moved["moved_from"]) == (
        "same",
        "lrn://DOCS/swine.html",
        "lrn://DOCS/pigs.html",
    )
