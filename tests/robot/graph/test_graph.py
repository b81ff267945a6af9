"""`lrn graph`."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import networkx
import pytest

from support.mock_server import MockServer
from support.pages import links, page, section
from support.servers import program

SITE = {
    "index.html": page(
        "Home", links("a.html", "b/", "https://else.test/x#y"), '<link rel=stylesheet href="s.css">'
    ),
    "a.html": page(
        "Pigs", section("Feeding"), section("Feed mixes", rank=3), links("b/#milk", "c.html", "/")
    ),
    "b/index.html": page(
        "Cows", section("Milk"), links("../a.html#feeding", "../c.html"), '<img src="cow.png">'
    ),
    "c.html": page("Hens", links("a.html", "c.html", "no.html", "eggs.pdf", "https://else.test/x")),
    "lone.html": page("Lone", links("a.html#feeding", "lone2.html")),
    "lone2.html": page("Lone too", links("lone.html")),
    "s.css": "a { background: url(grass.png) }",
    **dict.fromkeys(["grass.png", "b/cow.png", "eggs.pdf", "unused.png"], "bytes"),
}
CONNECTED = ["a.html", "b/cow.png", "b/index.html", "c.html", "eggs.pdf", "grass.png", "index.html", "s.css"]


@pytest.fixture
def ask(project):
    project.write(SITE)
    return lambda *options, of=project.site: project.run("graph", of, *options).stdout.splitlines()


def test_connected_files_orphans_and_external_references(ask, project):
    assert ask("--connected") == ask("--connected", of="DOCS") == CONNECTED
    assert ask("--orphans") == ["lone.html", "lone2.html", "unused.png"]
    assert ask("--external") == ["https://else.test/x\t2 pages"]
    assert [line for line in ask() if line[0] != " "] == ["Connected (8):", "Orphans (3):", "External (1):"]
    depths = {row["name"]: row["depth"] for row in project.json("graph", "DOCS", "--connected", "--orphans")}
    assert [depths[name] for name in ("grass.png", "b/cow.png", "eggs.pdf", "lone.html")] == [0, 1, 3, None]


@pytest.mark.parametrize(
    ("criteria", "expected"),
    [
        ("--depth 0", "grass.png index.html s.css"),
        ("--depth 1", "a.html b/cow.png b/index.html grass.png index.html s.css"),
        ("--start b/ --depth 1", "a.html b/cow.png b/index.html c.html"),
        ("--exclude a.html --exclude *.png", "b/index.html c.html eggs.pdf index.html s.css"),
        ("--include b/", "b/cow.png b/index.html grass.png index.html s.css"),
    ],
)
def test_criteria_hold_for_a_folder_a_crawl_and_a_saved_graph(ask, host, tmp_path, criteria, expected):
    assert ask("--save", tmp_path / "g.json") == []
    for target in (tmp_path / "site", host.url, tmp_path / "g.json"):
        assert ask("--connected", *criteria.split(), of=target) == expected.split()


def test_a_crawl_goes_no_deeper_than_asked(ask, host):
    ask("--depth", 1, of=host.url)
    assert "/a.html" in host.paths
    assert "/c.html" not in host.paths


def test_pages_beyond_the_depth_are_no_orphans(ask):
    assert ask("--orphans", "--depth", 0) == ask("--orphans")
    assert ask("--orphans", "--start", "*") == ["unused.png"]


def test_who_links_to_a_page_a_section_or_a_url(ask):
    assert ask("--links-to", "a.html#feeding") == [
        "b/index.html:7: ../a.html#feeding",
        "lone.html:5: a.html#feeding",
    ]
    assert ask("--links-to", "b") == ["a.html:9: b/#milk", "index.html:6: b/"]
    assert ask("--links-to", "c.html") == ["a.html:10: c.html", "b/index.html:8: ../c.html"]
    assert ask("--links-to", "no.html") == ["c.html:7: no.html"]
    assert len(ask("--links-to", "https://else.test/x")) == 2


def test_chains_come_shortest_first(ask):
    chains = [line.count("->") for line in ask("--chains-to", "c.html")]
    assert chains == [2, 2, 3, 3]
    assert ask("--chains-to", "b/cow.png", "--limit", 1) == ["index.html -> b/index.html -> b/cow.png"]
    assert ask("--chains-to", "index.html") == ["index.html"]
    assert ask("--chains-to", "lone.html") == []


def test_chains_stay_bounded_where_every_page_links_to_every_other(project):
    names = ["index.html", *(f"{n}.html" for n in range(40))]
    project.write(
        {name: links(*names) for name in names} | {"index.html": links(*names, "end.html"), "end.html": "."}
    )
    assert project.json("graph", "DOCS", "--chains-to", "end.html") == [
        {"answer": "chains_to", "chain": ["index.html", "end.html"]}
    ]
    assert len(project.json("graph", "DOCS", "--chains-to", "7.html")) == 10


def test_selecting_by_pattern(ask):
    assert ask("--pages", "cows") == ask("--pages", "b/*") == ["b/index.html\tCows"]
    assert (
        ask("--anchors", "feed*") == ask("--anchors", "a.html#*") == ["a.html\tfeed-mixes", "a.html\tfeeding"]
    )
    assert ask("--headings", "FEED") == ["a.html\tfeeding\t2\tFeeding", "a.html\tfeed-mixes\t3\tFeed mixes"]
    assert ask("--images", "*.png") == ["b/index.html\t9\tb/cow.png", "s.css\t1\tgrass.png"]


def test_a_saved_graph_answers_without_the_site(ask, project, tmp_path):
    questions = [
        [],
        ["--links-to", "a.html"],
        ["--chains-to", "c.html"],
        ["--headings", "*"],
        ["--format", "dot"],
    ]
    answers = [ask(*question, "--exclude", "b/") for question in questions]
    ask("--save", tmp_path / "g.json", "--exclude", "b/")
    shutil.rmtree(project.site)
    assert [ask(*question, of=tmp_path / "g.json") for question in questions] == answers

    saved = (tmp_path / "g.json").read_text()
    for damaged, message in [
        (saved.replace('"version":1', '"version":2'), "Upgrade WebLinker"),
        (saved[:-20], "not a whole saved graph"),
        ("[]", "not a whole saved graph"),
    ]:
        (tmp_path / "g.json").write_text(damaged)
        assert message in project.run("graph", tmp_path / "g.json", status=2).stderr


def test_further_hosts_count_as_local(ask, project, host, stopping, tmp_path):
    (tmp_path / "wiki").mkdir()
    (tmp_path / "wiki/index.html").write_text(links("more.html", f"{host.url}/lone.html"))
    (tmp_path / "wiki/more.html").write_text("more")
    wiki = stopping(MockServer(tmp_path / "wiki"))
    project.write({"index.html": links(f"{wiki.url}/", "http://www.agri.test/lone2.html")})
    assert ask("--connected", of=host.url) == ["index.html"]
    assert wiki.paths == []
    assert {"lone.html", f"{wiki.url}/more.html"} < set(ask("--connected", "--local", wiki.url, of=host.url))
    assert "lone.html" in ask("--connected", "--local", "www.agri.test")


def test_other_tools_read_what_is_written(ask, project, tmp_path):
    awkward = 'q"&<\u017c>.html'
    project.write(
        {awkward: page("Say \\ &quot;hi&quot; &#xFFFF;"), "c.html": links("q%22&amp;%3Cż%3E.html", "%01")}
    )
    for suffix in ("json", "dot", "graphml"):
        ask("-o", tmp_path / f"g.{suffix}")
    data = json.loads((tmp_path / "g.json").read_text())
    edges = {(edge["source"], edge["target"].replace("\x01", "\ufffd")) for edge in data["edges"]}
    assert {("c.html", awkward), ("s.css", "grass.png")} < edges
    assert set(networkx.read_graphml(tmp_path / "g.graphml").edges) == edges

    svg = subprocess.run(
        [program("dot"), "-Tsvg", tmp_path / "g.dot"], capture_output=True, check=True
    ).stdout
    drawn = ElementTree.fromstring(svg).findall(".//{*}g[@class='edge']/{*}title")
    assert {tuple(title.text.split("->")) for title in drawn} == edges


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--links-to a.htlm", "Did you mean a.html"),
        ("--start nowhere/", "no start page nowhere/index.html"),
        ("-o graph.png", "Give --format"),
        ("--orphans --format dot", "Use --json"),
        ("--local a:b:c", "is not a host"),
    ],
)
def test_what_cannot_be_answered_says_why(ask, project, options, message):
    assert message in project.run("graph", "DOCS", *options.split(), status=2).stderr


def test_an_exported_stub_counts_only_while_a_page_links_to_it(project):
    home = {"index.html": page("Home", links("old.html"))}
    project.publish(home | {"old.html": page("Pigs")})
    project.publish(home | {"new.html": page("Pigs")})
    project.run("export", "static", "DOCS", "-o", project.site)
    graph = json.loads(project.run("graph", "DOCS", "--format", "json").stdout)
    names = {node["name"] for node in graph["nodes"]}
    assert "old.html" in names
    assert not any(name.startswith("lrn/") and name.endswith(".html") for name in names)
