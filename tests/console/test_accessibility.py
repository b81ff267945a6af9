"""Every page fits a phone, and axe-core finds nothing serious in it."""

import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.books import listing
from support.console import FARM, TOKEN, follow, press, shows
from support.mock_server import html
from support.pages import links, page, section

LONG = "a-long-name-with-nowhere-to-break-" + "x" * 50
FINDINGS = """async () => (await axe.run({iframes: false})).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .map(({id, nodes}) => `${id}: ${nodes[0].html}`)"""


@pytest.fixture(scope="session")
def axe():
    file = Path(sys.prefix, "node_modules/axe-core/axe.min.js")
    return (
        file.read_text()
        if file.exists()
        else pytest.skip("axe-core is not installed; `make test` fetches it with npm")
    )


@pytest.mark.parametrize(("width", "colours"), [(390, "light"), (1280, "dark")])
def test_every_page(project, start, tab, other, axe, width, colours):
    faults = {}

    def audit(text):
        shows(tab, text)
        tab.wait_for_load_state()
        tab.evaluate(axe)
        found = tab.evaluate(FINDINGS)
        if tab.evaluate("document.documentElement.scrollWidth") > width:
            found.append("it scrolls sideways")
        if found:
            faults[text] = found

    def visit(path, text):
        tab.goto(server.url + path)
        audit(text)

    def act(button, text):
        press(tab, button)
        audit(text)

    other.routes[f"/{LONG}"] = html(page("Forecast"))
    url = f"{other.url}/{LONG}"
    project.configure("lrn: /lrn/DOCS\nprotect: ['**']\nhistory: true")
    home = page("Farm", listing("pigs", LONG), links(url, f"{LONG}/nope.html"))
    project.publish(FARM | {"index.html": home, f"{LONG}.html": page(LONG), "bees.html": page("Bees")})
    project.run("track", url, "--as", "ann")
    project.watch()
    other.routes[f"/{LONG}"] = html(page("Forecast", section("Rain")))
    project.replace(
        FARM | {"index.html": home.replace("</h1>", " life</h1>"), f"new/{LONG}.html": page(LONG)}
    )
    server = start()
    tab.set_viewport_size({"width": width, "height": 800})
    tab.emulate_media(color_scheme=colours)

    visit("/", "Sign in")
    tab.keyboard.type(f"{TOKEN}\n")
    act("Build", "Built")
    follow(tab, "Overview")
    act("Check", "Checked")
    follow(tab, "Overview")
    act("Watch outside links now", "Watched")
    visit("/", "Recent work")
    visit("/nothing", "Not Found")
    visit("/sites/DOCS/names", "Pages and short names")
    visit(f"/sites/DOCS/name?name={LONG}.html", "Leads to")
    visit("/sites/DOCS/review", "All that wait")
    visit("/sites/DOCS/links", "Outside links")
    follow(tab, url)
    audit("Change the destination")
    visit("/changes", "What is new")
    act("See the change", "difference")
    visit("/changes/history?url=lrn:DOCS/index.html", "Version 2")
    act("Remember it now", "The same as version")
    follow(tab, "All versions")
    act("Recursive diff and structure graph", "compared")
    follow(tab, "Structure graph")
    audit("What changed")
    visit("/sites/DOCS/map", "Leads to")
    tab.get_by_label("Move to").fill("pigs.html")
    act("Preview the move", "overwrites nothing")
    follow(tab, "← Back")
    expect(tab.get_by_label("Move to")).to_have_value("pigs.html")
    tab.get_by_label("Move to").fill(f"{LONG}/home.html")
    act("Preview the move", "Nothing has changed yet")
    visit("/sites/DOCS/print", "The site as one book")
    act("Show the outline", "takes its parts with it")
    act("Make the book", "The book is ready")
    assert faults == {}
