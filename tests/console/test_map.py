"""The map shows a site's structure, and keeps your place."""

import pytest
from playwright.sync_api import expect

from support.console import FARM, drawn, follow, press, shows, spot
from support.pages import links, page

PAGES = ("index", "guides/index", "guides/start", "reference/index", "reference/api", "faq")


def manual(sidebar="<nav>{}</nav>", footer=""):
    menu = sidebar.format(links(*(f"/{name}.html" for name in PAGES)))
    return {f"{name}.html": page(name, "\n" * len(name), menu, footer) for name in PAGES}


def preview(tab, destination):
    tab.get_by_label("Move to").fill(destination)
    press(tab, "Preview the move")


@pytest.mark.parametrize("sidebar", ["<nav>{}</nav>", "<div>{}</div>"])
def test_navigation_links_are_off_at_first(project, console, tab, sidebar):
    pages = manual(sidebar)
    pages["index.html"] += links("guides/start.html")  # a mention leaves a page in its folder
    project.publish(pages)
    console("/sites/DOCS/map")
    drawn(tab, "index.html guides/ reference/ faq.html")
    tab.mouse.click(*spot(tab, "reference/index.html"))
    drawn(tab, "index.html guides/ reference/ reference/api.html faq.html")
    shows(tab, "Leads to 1 page · 4 more by navigation")
    tab.get_by_label("Navigation links").check()
    drawn(tab, "index.html guides/ guides/start.html reference/ reference/api.html faq.html")
    shows(tab, "Leads to 5 pages")


def test_the_map_is_as_it_was_after_history_and_a_refused_move(project, console, tab):
    project.publish(manual())
    console("/sites/DOCS/map")
    drawn(tab, "index.html guides/ reference/ faq.html")
    tab.mouse.click(*spot(tab, "guides/index.html"))
    drawn(tab, unfolded := "index.html guides/ guides/start.html reference/ faq.html")
    tab.mouse.click(*spot(tab, "guides/start.html"))
    expect(tab.get_by_label("Move to")).to_have_value("guides/start.html")
    preview(tab, "faq.html")
    shows(tab, "overwrites nothing")
    follow(tab, "← Back")
    expect(tab.get_by_label("Move to")).to_have_value("faq.html")
    follow(tab, "History")
    shows(tab, "lrn://DOCS/guides/start.html")
    tab.go_back()
    drawn(tab, unfolded)
    expect(tab.locator("#menu-title")).to_have_text("guides/start")
    expect(tab.get_by_label("Move to")).to_have_value("faq.html")


def test_a_folder_opens_and_moves_whole(project, console, tab):
    project.publish(manual())
    console("/sites/DOCS/map")
    drawn(tab, "index.html guides/ reference/ faq.html")
    tab.mouse.move(*spot(tab, "reference/index.html"))
    tab.mouse.down()
    tab.mouse.move(*spot(tab, "guides/index.html"), steps=12)
    tab.mouse.up()
    shows(tab, "reference → guides/reference.")
    follow(tab, "Back to the map")
    expect(tab.locator("#menu-title")).to_have_text("reference/index")
    for typed, move in (("api/", "reference → api."), ("ref.html", "reference/index.html → ref.html.")):
        preview(tab, typed)
        shows(tab, move)
        follow(tab, "Back to the map")
        expect(tab.get_by_label("Move to")).to_have_value(typed)
    preview(tab, "guides/")
    press(tab, "Apply the move")
    expect(tab.locator("h1")).to_have_text("Moved")
    assert project.where("reference/api.html") == "moved guides/reference/api.html"

    follow(tab, "Overview")
    tab.locator("table").get_by_role("link", name="Map").click()
    drawn(tab, "index.html guides/ faq.html")
    press(tab, "guides/reference/")
    drawn(tab, "guides/reference/ (2) guides/reference/ guides/reference/api.html")


def test_a_link_broken_on_every_page_is_shown_at_the_start_pages_own_line(project, console, tab):
    project.publish(pages := manual(footer=links("/nope.html")))
    line = pages["index.html"].partition("/nope.html")[0].count("\n") + 1
    console("/sites/DOCS/map")
    drawn(tab, "index.html /nope.html guides/ reference/ faq.html")
    tab.locator("#map").press("ArrowRight")
    expect(tab.locator("#menu-facts")).to_contain_text(f"index.html:{line}:")


def test_a_moved_page_keeps_its_versions(project, console, tab):
    project.publish(FARM)
    project.run("remember", "lrn:DOCS/pigs.html")
    project.run("move", "DOCS", "pigs.html", "swine.html")
    project.write({"swine.html": project.read("swine.html").replace(">Sties", ">Pens")})
    console("/changes")
    follow(tab, "lrn://DOCS/pigs.html")
    expect(tab.locator("h1")).to_contain_text("swine.html")
    press(tab, "Diff")
    expect(tab.frame_locator("iframe").locator("main ins")).to_have_text("Pens")
    follow(tab, "Overview")
    follow(tab, "Map")
    drawn(tab, "index.html nope.html swine.html guide/")
    tab.mouse.click(*spot(tab, "swine.html"))
    expect(tab.locator("#menu-title")).to_have_text("Pigs")
    press(tab, "Diff")
    expect(tab.frame_locator("iframe").locator("main ins")).to_have_text("Pens")
