"""Every command agrees on which file an address reaches, and on where a stub leads."""

import json
import random
import shutil
from urllib.parse import unquote

import pytest

from support.pages import links, page, prose, section, stub

FILES = [
    *("a.html", "a/index.html", "a/index.htm", "a/home.html", "a/b.html", "a/b/index.html"),
    *("c.html", "c.html.html", "d/home.html", "d/e f.html", "é.html", "g.html/index.html"),
]
ADDRESSES = [
    *("a", "a/", "a.html", "a/index.html", "a/index", "a/b", "a/b/", "a//b.html", "c", "c/", "c.html"),
    *("d", "d/", "d/e%20f", "%C3%A9", "g.html", "g.html/", "C.html"),
]
NEAR_ENDINGS = (".html", "/index.html", "/index.htm", "/home.html")
OLD = {"index.html": page("Home", links("figs.html")), "figs.html": page("Figs", section("Drying"))}
REWRITTEN = page("Ficus", intro=prose("another text"))


@pytest.mark.parametrize("seed", range(8))
def test_all_commands_agree_on_random_sites_and_hosts(project, serve, tmp_path, seed):
    chance = random.Random(seed)
    host = {
        "clean_urls": chance.random() < 0.6,
        "index": chance.choice([["index.html", "index.htm"], ["home.html", "index.html"]]),
        "kind": chance.choice([None, "github-pages", "netlify", "cloudflare", "vercel"]),
        "root": chance.choice(["/", "/repo/"]),
    }
    files = [file for file in FILES if chance.random() < 0.6]
    addresses = chance.sample(ADDRESSES, 9)
    hrefs = {chance.choice(["", host["root"]]) + address: address for address in addresses}
    project.configure(f"publish: marked\nhost: {json.dumps(host)}")
    project.replace({file: page(file) for file in files} | {"index.html": page("Home", links(*hrefs))})

    orphans = {row["page"] for row in project.json("build") if row["event"] == "orphan"}
    assert orphans == {row["name"] for row in project.json("graph", "DOCS", "--orphans")}

    graph = json.loads(project.run("graph", "DOCS", "--format", "json").stdout)
    linked = {edge["target"] for edge in graph["edges"]}
    reached = {
        row["link"]: file
        for file in linked.intersection(files)
        for row in project.json("graph", "DOCS", "--links-to", file)
    }
    assert set(reached.values()) == set(files) - orphans
    assert {
        row["link"] for row in project.json("check", "DOCS", status=None)
    } == hrefs.keys() - reached.keys()

    outline = project.json("flatten", "DOCS", "--dry-run", status=None)
    assert {row["page"] for row in outline if row["included"]} & set(files) == set(reached.values())

    server = serve("--root", "DOCS")
    for href, address in hrefs.items():
        reply = server.get(f"/{address}")
        if href in reached:
            reply = server.get(reply.headers["Location"]) if reply.status == 302 else reply
            assert reply.text == page(reached[href]), href
        else:
            assert reply.status in (302, 404), href  # it sends a reader on from a near spelling

    for file in sorted(set(reached.values()))[:1]:
        wanted = {href for href, target in reached.items() if target == file}
        assert {row["link"] for row in project.json("move", "DOCS", file, "z/new.html")} == wanted
        project.run("export", "netlify", "DOCS", "-o", tmp_path / "_redirects")
        sources = {line.split()[0] for line in (tmp_path / "_redirects").read_text().splitlines()}
        after = serve("--root", "DOCS")
        for address in (hrefs[href].replace("//", "/") for href in wanted):
            # These hosts would answer a file for an address that is only a slash or an ending from it.
            stem = unquote(address).rstrip("/")
            is_near_file = any((project.site / f"{stem}{end}").is_file() for end in NEAR_ENDINGS)
            is_moved = after.get(f"/{address}").status == 301
            assert (host["root"] + address in sources) == is_moved or (is_moved and is_near_file), address


@pytest.mark.parametrize(
    ("host", "old", "target"),
    [
        ("{root: /repo/}", "figs.html", "/repo/new.html"),
        ("{clean_urls: true}", "figs.html", "new"),
        ("{}", "figs.html/index.html", "../new.html"),
    ],
)
def test_a_generators_stub_is_followed_as_the_host_would(project, host, old, target):
    project.configure(f"host: {host}")
    project.publish(OLD)
    project.publish({"index.html": page("Home"), old: stub(target), "new.html": REWRITTEN})
    assert project.where("figs.html", "figs") == ["moved new.html"] * 2


def test_names_follow_a_site_into_a_folder_that_a_symbolic_link_repeats(project):
    project.publish(OLD)
    shutil.move(project.site, project.root / "1.0")
    project.site.mkdir()
    shutil.move(project.root / "1.0", project.site)
    (project.site / "latest").symlink_to("1.0")
    project.build("--strict")
    assert project.where("figs.html", "drying") == ["moved 1.0/figs.html", "moved 1.0/figs.html#drying"]
    before = project.committed()
    shutil.rmtree(project.home / ".cache")
    project.build()
    assert project.committed() == before


def test_stubs_that_lead_in_a_circle_are_errors(project):
    reloading = page("Scores", head='<meta http-equiv="refresh" content="60; url=scores.html">')
    stubs = {"self.html": stub("self.html"), "a.html": stub("b.html"), "b.html": stub("a.html")}
    project.write(OLD | stubs | {"scores.html": reloading})
    assert {row["page"] for row in project.json("check", "DOCS", status=1)} == stubs.keys()


def test_a_drawing_is_read_as_xml(project):
    drawing = """<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE s [<!ENTITY e SYSTEM "figs.html">]>
    <s:svg xmlns:s="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink">&e;
    <s:g id="é"/><s:use x:href="#é"/><s:image x:href="gone.png"/></s:svg>"""
    project.write(OLD | {"a.svg": drawing.encode("latin-1")})
    assert [(row["link"], row["line"]) for row in project.json("check", "DOCS", status=1)] == [
        ("gone.png", 3)
    ]
