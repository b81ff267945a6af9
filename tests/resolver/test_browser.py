"""Where a reader ends up, in Chromium: through the resolver, at its root, and on a static host."""

import shutil
from contextlib import ExitStack
from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from support.mock_server import MockServer, reply
from support.pages import SPACER, links, page, prose, section
from support.project import Project
from support.servers import lrn_serve


def tall(title, *sections, **options):
    return page(title, *(SPACER + part for part in sections), SPACER, **options)


def usage(of, id="usage"):
    return section(f"Using {of}", id=id, rank=3)


BEFORE = {
    "index.html": page("Home"),
    "pigs.html": tall("Pigs", section("Feeding"), section("Housing"), section("Breeds"), section("Extinct")),
    "old/cows.html": tall("Cows", section("Milking"), section("Grazing", id="grün")),
    "hens.html": tall("Hens", usage("hens")),
    "ducks.html": tall("Ducks", usage("ducks")),
    "mixed.html": tall("Odds", section("Bees"), section("Wasps"), section("Ants"), section("Moths")),
    "notes.html": tall("Remarks", "<p>See the last word.</p>", section("Last word", id="")),
}
AFTER = {
    "index.html": BEFORE["index.html"],
    "pigs.html": tall("Pigs", section("Sties", text=prose("Housing")), section("Breeds")),
    "food.html": tall("Food", section("Feeding")),
    "cattle/index.html": tall("Cows", section("Milking"), section("Pasture", text=prose("Grazing"))),
    "birds.html": tall(
        "Birds", section("Hens"), usage("hens"), section("Ducks"), usage("ducks", id="usage-1")
    ),
    "honey.html": tall("Honey", section("Bees")),
    "notes.html": BEFORE["notes.html"],
}


class Host(NamedTuple):
    pages: str
    names: str


@pytest.fixture(scope="module", params=["resolver", "root", "static"])
def host(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("browser"))
    project.publish(BEFORE)
    project.publish(AFTER)
    with ExitStack() as stack:
        if request.param == "static":
            shutil.copytree(project.site, out := project.root / "www/below")
            project.run("export", "static", "DOCS", "-o", out)
            server = MockServer(out.parent)
            missing = reply(404, (out / "404.html").read_bytes(), Content_Type="text/html")
            server.routes.update(
                {f"/below/lrn/DOCS/{name}": missing for name in ("feeding", "last-word", "extinct", "no")}
            )
            urls = "/below/", "/below/lrn/DOCS/"
        else:
            server = lrn_serve(project.home, *["--root", "DOCS"] * (request.param == "root"))
            urls = "/" if request.param == "root" else "/lrn/DOCS/", "/lrn/DOCS/"
        stack.callback(server.stop)
        yield Host(*(server.url + url for url in urls))


def assert_lands(tab, heading):
    expect(tab.get_by_role("heading", name=heading, exact=True)).to_be_in_viewport()


@pytest.mark.parametrize(
    ("old", "new", "heading"),
    [
        ("old/cows.html#milking", "cattle/#milking", "Milking"),
        ("old/cows.html#grün", "cattle/#pasture", "Pasture"),
        ("old/cows.html", "cattle/", "Cows"),
        ("pigs.html#feeding", "food.html#feeding", "Feeding"),
        ("pigs.html#housing", "pigs.html#sties", "Sties"),
        ("pigs.html#breeds", "pigs.html#breeds", "Breeds"),
        ("ducks.html", "birds.html#ducks", "Ducks"),
        ("ducks.html#usage", "birds.html#usage-1", "Using ducks"),
        ("hens.html#usage", "birds.html#usage", "Using hens"),
        ("mixed.html#bees", "honey.html#bees", "Bees"),
    ],
)
def test_an_old_deep_link_lands_on_its_section_and_back_still_works(tab, host, old, new, heading):
    tab.goto(host.pages + "index.html")
    tab.evaluate("html => document.body.innerHTML = html", links(host.pages + old))
    tab.click("a")
    expect(tab).to_have_url(host.pages + new)
    assert_lands(tab, heading)
    tab.go_back()
    expect(tab).to_have_url(host.pages + "index.html")


def test_an_old_link_within_the_page_is_forwarded_too(tab, host):
    tab.goto(host.pages + "pigs.html")
    tab.evaluate("location.hash = 'feeding'")
    assert_lands(tab, "Feeding")


@pytest.mark.parametrize(
    ("address", "heading", "section"),
    [("pigs.html#extinct", "Pigs", "Extinct"), ("mixed.html#wasps", "This is no longer here", "Wasps")],
)
def test_a_lost_section_leaves_the_reader_on_its_page_with_a_notice(tab, host, address, heading, section):
    tab.goto(host.pages + address)
    expect(tab.get_by_role("alert")).to_contain_text(f"“{section}” is no longer here")
    assert_lands(tab, heading)
    tab.get_by_role("button", name="Close this notice").click()
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_the_name_of_a_lost_section_says_what_it_was_and_leads_to_its_page(tab, host):
    tab.goto(host.names + "extinct", wait_until="commit")
    expect(tab.locator("main")).to_contain_text("was “Extinct”")
    tab.get_by_role("link", name="pigs").first.click()
    assert_lands(tab, "Pigs")


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("feeding", "Feeding"),
        ("cows", "Cows"),
        ("last-word", "Last word"),
        ("?name=HOUSING", "Sties"),
        ("", "Home"),
    ],
)
def test_a_short_name_lands_on_its_section(tab, host, name, heading):
    tab.goto(host.names + name, wait_until="commit")
    assert_lands(tab, heading)


def test_an_unknown_name_says_so(tab, host):
    tab.goto(host.names + "no", wait_until="commit")
    assert_lands(tab, "There is no such name")


def test_the_list_fits_a_phone_loads_nothing_from_elsewhere_and_leads_on(tab, host):
    tab.set_viewport_size({"width": 320, "height": 600})
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(host.names + "?List", wait_until="commit")
    assert_lands(tab, "Names in DOCS")
    assert all(url.startswith(host.names[: host.names.index("/lrn")]) for url in requests)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 320
    tab.get_by_role("link", name="milking").click()
    assert_lands(tab, "Milking")


@pytest.mark.parametrize(("name", "heading"), [("feeding", "Feeding"), ("no-id", "No id")])
def test_inline_delivery_lands_on_the_spot_with_working_relative_links(project, serve, tab, name, heading):
    project.configure("deliver: inline")
    pigs = tall(
        "Pigs",
        section("Feeding"),
        section("No id", id=""),
        links("cows.html"),
        head='<link rel="stylesheet" href="a.css">',
    )
    project.publish({"a/b/pigs.html": pigs, "a/b/cows.html": page("Cows"), "a/b/a.css": "h2 { color: red }"})
    tab.goto(f"{serve().url}/lrn/DOCS/{name}")
    assert_lands(tab, heading)
    assert f"/lrn/DOCS/{name}" in tab.url
    expect(tab.locator("h2").first).to_have_css("color", "rgb(255, 0, 0)")
    tab.click("a")
    assert_lands(tab, "Cows")


def test_only_pages_that_need_the_script_get_it_and_a_setting_turns_it_off(project, serve):
    project.publish(BEFORE)
    project.publish(AFTER)

    def edited(server):
        return {path for path, text in AFTER.items() if server.get(f"/lrn/DOCS/{path}").text != text}

    assert edited(serve()) == {"pigs.html", "cattle/index.html", "birds.html"}
    project.configure("forward: false")
    assert edited(serve()) == set()
