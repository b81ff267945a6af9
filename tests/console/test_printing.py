"""A book has the pages that were ticked, and no others."""

import re

from playwright.sync_api import expect

from support.books import listing
from support.console import FARM, follow, press, shows
from support.pages import page, section


def outline(tab, start="", levels="4"):
    tab.get_by_label("Start at").fill(start)
    tab.get_by_label("Levels").fill(levels)
    press(tab, "Show the outline")
    shows(tab, "takes its parts with it")
    tab.wait_for_load_state()


def box(tab, name):
    return tab.locator(f'[name=page][value="{name}.html"]')


def printed(tab):
    press(tab, "Make the book")
    href = tab.get_by_role("link", name="Read it").get_attribute("href")
    book = tab.evaluate("href => fetch(href).then(response => response.text())", href)
    return re.findall(r'data-page="(.*?)(?:\.html)?"', book)


def test_no_twin_and_no_print_all_page_takes_an_unticked_pages_place(project, console, tab):
    names = ("pigs", "hens", "cows")
    project.publish(
        {f"{name}.html": page(name) for name in names}
        | {
            "index.html": page("Farm", listing(*names, "twin", "print")),
            "twin.html": page("pigs"),
            "print.html": page("All", *map(section, names), intro=""),
        }
    )
    console("/sites/DOCS/print")
    outline(tab)
    expect(tab.get_by_role("checkbox")).to_have_count(3)
    box(tab, "pigs").uncheck()
    assert printed(tab) == ["index", "hens", "cows"]


def test_the_ticks_count_at_one_level_and_after_going_back(project, console, tab):
    chapters = [(name, [f"{name}1", f"{name}2"]) for name in "abcd"]
    names = [name for chapter, parts in chapters for name in (chapter, *parts)]
    project.publish(
        {f"{name}.html": page(name) for name in names} | {"index.html": page("Farm", listing(*chapters))}
    )
    console("/sites/DOCS/print")
    outline(tab, levels="1")
    for name in "bd":
        box(tab, name).uncheck()
    assert printed(tab) == ["index", "a", "c"]
    tab.go_back()
    expect(box(tab, "b")).not_to_be_checked()
    box(tab, "b").check()
    box(tab, "a").uncheck()
    assert printed(tab) == ["index", "b", "c"]

    follow(tab, "Print")
    outline(tab)
    for name in "abc":
        box(tab, name).uncheck()
    tab.get_by_label("Filter the outline").fill("b2")
    expect(tab.get_by_role("checkbox")).to_have_count(1)
    box(tab, "b2").check()
    assert printed(tab) == ["index", "b2", "d", "d1", "d2"]


def test_a_book_starts_at_a_folder_with_no_index(project, console, tab):
    project.publish(FARM | {f"notes/ch{number}.html": page(f"Note {number}") for number in (2, 10)})
    console("/sites/DOCS/print")
    outline(tab, "notes/")
    assert printed(tab)[-2:] == ["ch2", "ch10"]
