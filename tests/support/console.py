"""Driving the web console, in a browser and over HTTP."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from support.pages import links, page, prose, section
from support.servers import eventually

TOKEN = "let-me-in"
HOSTILE = '<script>document.title = "ran"; fetch("/")</script><img src=x onerror="document.title = `ran`">'
FARM = {
    "index.html": page(
        "Farm", links("pigs.html", "guide/index.html", "nope.html"), section("Mud", text=prose(1))
    ),
    "pigs.html": page(
        "Pigs", section("Sties"), links("index.html"), HOSTILE, head='<link rel=stylesheet href="s.css">'
    ),
    "guide/index.html": page("Guide", links("../pigs.html", "feed.html")),
    "guide/feed.html": page("Feed"),
    "alone.html": page("&lt;img src=x onerror=alert(1)&gt; Alone"),
    "s.css": "h1 { color: rgb(1, 2, 3) }",
}


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).first.click()


def follow(tab, name):
    tab.get_by_role("link", name=name).first.click()


def shows(tab, text):
    expect(tab.locator("main")).to_contain_text(text)


def post(server, path, headers=None, **form):
    headers = headers or {"Authorization": f"Bearer {TOKEN}"}
    return server.get(
        path, "POST", urlencode(form), Content_Type="application/x-www-form-urlencoded", **headers
    )


def outcome(server, started):
    def job():
        return server.get(
            started.headers["Location"], Authorization=f"Bearer {TOKEN}", Accept="application/json"
        )

    eventually(lambda: job().json["over"])
    return job().json["error"]


def drawn(tab, expected):
    labels = """cy.nodes()
        .sort((a, b) => a.position("y") - b.position("y") || a.position("x") - b.position("x"))
        .map(node => node.data("label").replace(" ›", "")).join(" ")"""
    tab.wait_for_selector("#map canvas", state="attached")
    eventually(lambda: tab.evaluate(labels) == expected)


def spot(tab, name):
    at = tab.evaluate(
        "name => cy.nodes().filter(node => node.data('name') === name).renderedPosition()", name
    )
    box = tab.locator("#map").bounding_box()
    return box["x"] + at["x"], box["y"] + at["y"]
