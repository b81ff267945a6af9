"""The picture of a comparison of sites, with a pointer and on a phone."""

import pytest
from playwright.sync_api import expect

from support.books import listing
from support.console import follow, press
from support.pages import page, prose
from support.servers import eventually


@pytest.fixture
def graph(project, console, tab):
    """Opens the graph of a site with so many changed pages."""

    def open_with(changed, width):
        names = [f"a-page-with-quite-a-long-name-that-fills-the-line-{n:03}" for n in range(changed + 1)]
        project.configure("history: true")
        for season in ("May", "June"):
            pages = {
                f"{name}.html": page(f"P{n}", f"<p>{prose(n, 9)} {season if n else ''}</p>")
                for n, name in enumerate(names)
            }
            project.publish(pages | {"index.html": page("Farm", listing(*names), season)})
        tab.set_viewport_size({"width": width, "height": 700})
        console("/changes/history?url=lrn:DOCS/index.html")
        press(tab, "Recursive diff and structure graph")
        follow(tab, "Structure graph")
        tab.wait_for_load_state()

    return open_with


def centre(tab, label):
    at = tab.evaluate("label => cy.nodes().filter(n => n.data('label') === label).renderedPosition()", label)
    box = tab.locator("#graph").bounding_box()
    return box["x"] + at["x"], box["y"] + at["y"]


def test_the_page_pointed_at_opens_and_back_keeps_the_filters(graph, tab):
    graph(5, 1024)
    tab.get_by_label("Unchanged pages").uncheck()
    before = centre(tab, "Δ P3")
    tab.mouse.move(*before)
    expect(tab.locator("#about")).to_contain_text("003.html: changed")
    assert centre(tab, "Δ P3") == before
    tab.mouse.click(*before)
    expect(tab).to_have_title("Changes: P3")
    tab.go_back()
    expect(tab.get_by_label("Unchanged pages")).not_to_be_checked()
    assert tab.evaluate("cy.nodes().length") == 6


def test_the_last_of_200_pages_is_reached_on_a_phone(graph, tab):
    graph(200, 390)
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    tab.locator("#graph").hover()
    tab.mouse.wheel(0, 99_999)
    eventually(lambda: 0 < centre(tab, "Δ P200")[1] < 700)
    tab.locator("#graph").evaluate("box => { box.scrollLeft = 999; box.scrollIntoView(); follow(); }")
    tab.mouse.click(*centre(tab, "Δ P200"))
    expect(tab).to_have_title("Changes: P200")
