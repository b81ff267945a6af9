"""`lrn lock`, and finding a locked link's content again on somebody else's site."""

import gzip
import shutil
import zlib

import pytest

from lrn_core import limits
from support.fuzzing import mutants
from support.mock_server import MockServer, html, redirect, reply
from support.pages import links, page, prose, reworded, section, stub

FEEDING, HOUSING = section("Feeding"), section("Housing")
PIGS = page("Pigs", FEEDING, HOUSING)
HOME = page("Farm", links("pigs.html"))
LEFT = {"index.html": HOME, "pigs.html": page("Pigs", HOUSING)}
FOOD = page("Food", section("Feeding", id="feed"))


class Theirs:
    """Another site, which the project links to."""

    def __init__(self, project, server, folder):
        self.project, self.server, self.folder, self.url = project, server, folder, f"{server.url}/"

    def publish(self, files):
        shutil.rmtree(self.folder)
        for path, text in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(text.encode() if isinstance(text, str) else text)
        self.server.seen.clear()

    def lock(self, *paths, options=()):
        self.project.write({"index.html": page("Notes", links(*(self.url + path for path in paths)))})
        outcomes = self.project.json("lock", "DOCS", *options)
        return {outcome["link"].removeprefix(self.url): outcome["state"] for outcome in outcomes}

    def findings(self):
        flaws = self.project.json("check", "DOCS", "--external", status=None)
        return {flaw["link"].removeprefix(self.url): flaw for flaw in flaws if flaw["link"] != self.url}

    def fixes(self):
        return {
            link: (one["fix"].removeprefix(self.url), one["sure"]) for link, one in self.findings().items()
        }


@pytest.fixture
def theirs(project, stopping, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "HOST_PAUSE_SECONDS", 0)
    (tmp_path / "theirs").mkdir()
    site = Theirs(project, stopping(MockServer(tmp_path / "theirs")), tmp_path / "theirs")
    project.configure(f"names: {{Theirs: '{site.url}'}}")
    site.publish({"index.html": HOME, "pigs.html": PIGS, "plan.pdf": "%PDF-"})
    return site


def test_each_link_gets_a_state_and_the_file_is_sorted_and_steady(theirs, project):
    paths = ["pigs.html#feeding", "pigs.html", "plan.pdf", "no.html", "pigs.html#no"]
    states = ["locked", "locked", "skipped", "failed", "failed"]
    assert theirs.lock(*paths) == {"": "locked", **dict(zip(paths, states, strict=True))}
    before = project.file(".links").read_bytes()
    assert before.splitlines()[1:-1] == sorted(before.splitlines()[1:-1])

    theirs.publish({"pigs.html": page("Other")})
    assert theirs.lock(*paths[:2]) == dict.fromkeys(["", *paths[:2]], "kept")
    assert (project.file(".links").read_bytes(), theirs.server.paths) == (before, [])
    assert theirs.lock()["pigs.html"] == "dropped"
    assert b"pigs.html" not in project.file(".links").read_bytes()


def test_content_in_its_place_is_not_searched_for(theirs):
    theirs.lock("pigs.html#feeding", "pigs.html")
    edited = section("Feeding", text=reworded(prose("Feeding"), 0.2))
    theirs.publish(
        {"index.html": page("Farm", intro=prose("news")), "pigs.html": page("Pigs", HOUSING, edited)}
    )
    assert theirs.findings() == {}
    assert len(theirs.server.paths) == 3  # the two pages, and the test for soft 404s


def inventory(address):
    header = b"# Sphinx inventory version 2\n# Project: a\n# Version: 1\n# zlib\n"
    return header + zlib.compress(f"feeding std:label -1 {address} Feeding\n".encode())


def sitemap(url):
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{url}</loc></url></urlset>'


@pytest.mark.parametrize(
    "lead",
    [
        {"index.html": page("Farm", links("x/"))} | {"x/index.html": page("X", links("y.html"))},
        {"pigs.html": page("Pigs", section("Feeding", text='See <a href="x/y.html">here</a>.'), HOUSING)},
        {"objects.inv": inventory("x/y.html#feed")},
        {"frags-all.txt": "pigs.html%23feeding\tx/y.html#feed\tanchor\tmoved\n"},
        {"sitemap.xml": sitemap("x/y.html")},
        {"robots.txt": "Sitemap: {url}map.gz", "map.gz": gzip.compress(sitemap("x/y.html").encode())},
    ],
    ids=["nearby", "notice", "inventory", "frags", "sitemap", "robots"],
)
def test_moved_content_is_found_by_each_kind_of_lead(theirs, lead):
    theirs.lock("pigs.html#feeding", "pigs.html#housing")
    lead = {
        path: text.replace("{url}", theirs.url) if path == "robots.txt" else text
        for path, text in lead.items()
    }
    theirs.publish(LEFT | {"x/y.html": FOOD} | lead)
    assert theirs.fixes() == {"pigs.html#feeding": ("x/y.html#feed", True)}
    assert theirs.findings()["pigs.html#feeding"]["severity"] == "error"


def test_an_address_that_answers_with_other_content(theirs):
    theirs.lock("pigs.html#feeding", "pigs.html#housing", "pigs.html")
    theirs.publish({"index.html": HOME, "pigs.html": page("Casino", section("Poker", id="feeding"))})
    findings = theirs.findings()
    assert {(one["severity"], one["fix"]) for one in findings.values()} == {("error", "")}
    assert (
        findings["pigs.html"]["problem"] == "it leads to other content now; “Pigs” was not found on that site"
    )

    assert theirs.lock("pigs.html", options=["--update", "pigs"])["pigs.html"] == "locked"
    assert theirs.findings() == {}


def test_ids_that_were_renumbered_on_the_page(theirs):
    theirs.publish(
        {"index.html": HOME, "a.html": page("A", section("Feeding", "s1"), section("Housing", "s2"))}
    )
    theirs.lock("a.html#s1")
    theirs.publish(
        {"index.html": HOME, "a.html": page("A", section("Buying", "s1"), section("Feeding", "s2"))}
    )
    assert theirs.fixes() == {"a.html#s1": ("a.html#s2", True)}


@pytest.mark.parametrize("is_stub", [False, True])
def test_a_redirect_that_gets_there_is_only_a_warning(theirs, is_stub):
    theirs.lock("pigs.html#feeding")
    theirs.publish({"index.html": HOME, "swine.html": PIGS, "pigs.html": stub("swine.html")})
    theirs.server.routes = {} if is_stub else {"/pigs.html": redirect("/swine.html")}
    [found] = theirs.findings().values()
    assert (found["severity"], found["fix"]) == ("warning", f"{theirs.url}swine.html#feeding")


def test_a_redirect_to_something_else_is_not_believed(theirs):
    theirs.lock("pigs.html")
    theirs.publish({"index.html": HOME, "all.html": page("Animals", links("swine.html")), "swine.html": PIGS})
    theirs.server.routes = {"/pigs.html": redirect("/all.html")}
    assert theirs.fixes() == {"pigs.html": ("swine.html", True)}


def test_a_move_to_another_host(theirs, project, host):
    project.configure(f"names: {{Theirs: '{theirs.url}', New: '{host.url}/'}}")
    theirs.lock("pigs.html#feeding")
    host.routes = {"/docs/": html(page("Docs", links("food.html"))), "/docs/food.html": html(FOOD)}
    theirs.server.routes = {"/pigs.html": redirect(f"{host.url}/docs/")}
    assert theirs.fixes()["pigs.html#feeding"] == (f"{host.url}/docs/food.html#feed", True)


def dosing(title, amount):
    return page(
        title, section("Dosing", text=f"{prose('dosing', 80)} Give {amount} mg."), intro=prose("drugs")
    )


@pytest.mark.parametrize("titles", [("Dosing pigs", "Dosing cows"), ("Dosing", "Dosing")])
def test_a_near_copy_of_deleted_content_is_never_sure(theirs, titles):
    cows = {"index.html": page("Farm", links("cows/dosing.html")), "cows/dosing.html": dosing(titles[1], 50)}
    theirs.publish(cows | {"pigs/dosing.html": dosing(titles[0], 5)})
    theirs.lock("pigs/dosing.html#dosing")
    theirs.publish(cows)
    assert [one["sure"] for one in theirs.findings().values()] == [False]


def test_a_qualified_name_is_sure_across_a_change_of_generator(theirs):
    def member(id_, text):
        return f'<dl><dt id="{id_}">feed(amount)</dt><dd>{text}</dd></dl>'

    theirs.publish({"index.html": HOME, "Pig.html": page("Class Pig", member("feed", prose(1)))})
    theirs.lock("Pig.html#feed")
    module = page("The farm module", member("farm.Pig.feed", reworded(prose(1), 0.1)))
    theirs.publish({"index.html": page("Farm", links("farm.html")), "farm.html": module})
    assert theirs.fixes() == {"Pig.html#feed": ("farm.html#farm.Pig.feed", True)}


def test_an_outage_moves_nothing(theirs):
    theirs.lock("pigs.html#feeding")
    theirs.publish({"index.html": page("Farm", links("food.html")), "food.html": FOOD})
    theirs.server.routes = {"/pigs.html": reply(403)}
    assert [(one["severity"], one["fix"]) for one in theirs.findings().values()] == [("unknown", "")]
    assert "/food.html" not in theirs.server.paths


def test_a_search_heeds_robots_txt_and_its_budget(theirs):
    theirs.lock("pigs.html#feeding")
    many = {f"{number}.html": page(f"Page {number}") for number in range(100)}
    hidden = {"robots.txt": "User-agent: *\nDisallow: /feeding", "feeding.html": FOOD}
    theirs.publish(LEFT | many | hidden | {"index.html": page("Farm", links("feeding.html", *many))})
    assert theirs.fixes() == {"pigs.html#feeding": ("", False)}
    assert "/feeding.html" not in theirs.server.paths
    assert 30 < len(theirs.server.paths) <= 4 + limits.SEARCH_REQUESTS_PER_LINK
    assert theirs.lock("feeding.html")["feeding.html"] == "failed"


def test_links_locked_on_different_days_each_keep_their_own_meaning(theirs):
    theirs.lock("pigs.html#feeding")
    site = {"index.html": page("Farm", links("food.html")), "food.html": FOOD}
    theirs.publish(site | {"pigs.html": page("Pigs", HOUSING, section("Buying"))})
    theirs.lock("pigs.html#feeding", "pigs.html#buying")
    assert theirs.fixes() == {"pigs.html#feeding": ("food.html#feed", True)}


def test_fix_mends_an_outside_link(theirs, project):
    theirs.lock("pigs.html#feeding")
    theirs.publish(LEFT | {"index.html": page("Farm", links("food.html")), "food.html": FOOD})
    project.run("check", "DOCS", "--external", "--fix")
    assert project.read("index.html") == page("Notes", links(f"{theirs.url}food.html#feed"))


def test_a_mended_link_takes_its_lock_along(theirs, project):
    def numbered(*headings):
        return {
            "index.html": HOME,
            "a.html": page("A", *(section(one, f"s{n}") for n, one in enumerate(headings))),
        }

    theirs.publish(numbered("Feeding", "Housing"))
    theirs.lock("a.html#s0", "a.html#s1:~:text=word")
    theirs.publish(numbered("Buying", "Feeding", "Housing"))
    project.run("check", "DOCS", "--external", "--fix")
    assert links(f"{theirs.url}a.html#s1", f"{theirs.url}a.html#s2:~:text=word") in project.read("index.html")
    assert set(theirs.lock("a.html#s1", "a.html#s2").values()) == {"kept"}
    assert theirs.findings() == {}


def test_the_like_of_a_deleted_section_on_another_page_is_never_sure(theirs):
    def steps(system):
        return page(system, section("Steps", text=f"{prose('steps', 70)} Use {system}."))

    mac = {"index.html": page("Farm", links("mac.html")), "mac.html": steps("Mac")}
    theirs.publish(mac | {"linux.html": steps("Linux")})
    theirs.lock("linux.html#steps")
    theirs.publish(mac)
    assert theirs.fixes() == {"linux.html#steps": ("mac.html#steps", False)}


def test_a_link_to_the_latest_version_is_not_pinned_to_an_old_one(theirs):
    theirs.publish(
        {
            "index.html": page("Farm", links("v1/a.html")),
            "v1/a.html": PIGS,
            "v2/a.html": page("Pigs", section("Feeding", text=prose(2)), HOUSING),
        }
    )
    theirs.server.routes = {"/latest/a.html": redirect("/v1/a.html", 302)}
    theirs.lock("latest/a.html#feeding")
    theirs.server.routes = {"/latest/a.html": redirect("/v2/a.html", 302)}
    assert not any(one["sure"] for one in theirs.findings().values())


def test_a_damaged_file_is_refused_or_read_but_never_crashes(theirs, project):
    theirs.lock("pigs.html#feeding")
    for data in mutants(project.file(".links").read_bytes(), 40, [b"link", b"part"]):
        project.file(".links").write_bytes(data)
        result = project.attempt("check", "DOCS", "--external")
        assert result.exit_code < 2 or "DOCS.links:" in result.stderr


def test_a_site_that_was_not_generated_drops_no_lock(theirs, project):
    theirs.lock("pigs.html")
    before = project.file(".links").read_bytes()
    project.replace({})
    assert "no pages" in project.run("lock", "DOCS", status=2).stderr
    assert project.file(".links").read_bytes() == before


def test_a_protected_link_that_dies_gets_a_proposal_once(theirs, project, mailbox, database, clock):
    [name] = project.protect(f"{theirs.url}pigs.html", settings=f"names: {{Theirs: '{theirs.url}'}}")
    project.watch()
    mailbox.take()
    theirs.publish({"index.html": page("Farm", links("swine.html")), "swine.html": PIGS})
    project.watch("--all")
    assert (
        f"Its content is now at another address. To follow it: lrn bind DOCS '{name}' {theirs.url}swine.html"
        in mailbox.take()[0]
    )

    theirs.server.seen.clear()
    project.watch("--all")
    assert "/swine.html" not in theirs.server.paths
    assert (project.health("fix")["/pigs.html"], project.health("sure")["/pigs.html"]) == (
        f"{theirs.url}swine.html",
        True,
    )
    theirs.publish({"index.html": HOME, "pigs.html": PIGS})
    project.watch("--all")
    assert project.health("fix")["/pigs.html"] == ""
