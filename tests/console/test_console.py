"""The web console: each flow in Chromium, and its guards over HTTP."""

import re
import subprocess

from playwright.sync_api import expect

from support.books import listing
from support.console import FARM, HOSTILE, TOKEN, drawn, follow, outcome, post, press, shows, spot
from support.mock_server import html, reply
from support.pages import links, page, prose, section
from support.project import snapshot
from support.servers import eventually, lrn_console

expect.set_options(timeout=30_000)


def test_only_the_token_and_the_consoles_own_forms_get_in(project, start):
    project.write(FARM)
    server = start("--allow-host", "console.test", LRN_TOKEN="")
    eventually(lambda: "token=" in server.log)
    token = re.search(r"token=(\S+)", server.log)[1]
    for path in ("/", "/?token=wrong", "/?token=%C3%A9", "/sites/DOCS/names", "/jobs/1/x", "/nothing"):
        assert server.get(path).status == 401
    assert post(server, "/sites/DOCS/build").status == 401
    bearer = {"Authorization": f"Bearer {token}"}
    statuses = {
        host: server.get("/", Host=host, **bearer).status for host in ("evil.test", "[", "console.test:1")
    }
    assert statuses == {"evil.test": 400, "[": 400, "console.test:1": 200}

    signed_in = server.get(f"/?token={token}")
    assert signed_in.redirect == (303, "/")
    assert "HttpOnly" in signed_in.headers["Set-Cookie"]
    cookie = {"Cookie": signed_in.headers["Set-Cookie"].partition(";")[0]}
    csrf = re.search(r'name="csrf" value="(.+?)"', server.get("/", **cookie).text)[1]
    assert server.get("/sites/DOCS/build", **cookie).status == 405
    assert post(server, "/sites/DOCS/build", cookie).status == 403
    assert (
        post(server, "/sites/DOCS/build", cookie | {"Sec_Fetch_Site": "same-site"}, csrf=csrf).status == 403
    )
    assert not project.file(".names").exists()
    assert post(server, "/sites/DOCS/build", cookie, csrf=csrf).status == 303
    eventually(project.file(".names").exists)
    assert server.log.count(token) == 1


def test_typed_addresses_reach_no_private_host_and_no_file(project, start, host):
    project.publish(FARM)
    server, private, secret = start(), f"{host.url}/pigs.html", str(project.site / "pigs.html")
    assert "private" in outcome(server, post(server, "/changes/remember", url=private))
    assert "private" in outcome(server, post(server, "/changes/diff", url=private, old="live", new="live"))
    assert post(server, "/changes/track", url=private).status == 303
    assert outcome(server, post(server, "/watch")) == ""
    assert host.paths == []
    for url in (secret, f"file://{secret}"):
        assert {post(server, f"/changes/{action}", url=url).status for action in ("remember", "diff")} == {
            400
        }
    assert "no public page" in outcome(
        server, post(server, "/changes/remember", url="lrn:DOCS/%2e%2e%2fx.html")
    )
    assert post(server, "/sites/DOCS/outline", start="../other").status == 400
    assert post(server, "/sites/DOCS/move", old="../infostructures/DOCS.yaml", new="x").status == 409
    assert post(server, "/sites/site/check").status == 404
    too_long = {"Authorization": f"Bearer {TOKEN}", "Content_Length": str(10**9)}
    assert post(server, "/changes/track", too_long).status == 413


def test_a_newcomer_signs_in_builds_checks_and_finds_a_name(project, start, tab):
    project.file(".yaml").unlink()
    server = start()
    tab.goto(server.url)
    tab.keyboard.type(f"{TOKEN}\n")
    shows(tab, "Add a site")
    project.configure("lrn: https://farm.test/lrn/DOCS")
    tab.reload()
    press(tab, "Build")
    shows(tab, "correct base and start")
    project.write(FARM)
    follow(tab, "Overview")
    press(tab, "Build")
    shows(tab, "5 pages")
    follow(tab, "Overview")
    press(tab, "Check")
    shows(tab, "nope.html")
    follow(tab, "Overview")
    expect(tab.locator(".figure", has_text="Broken links").locator("dd")).to_have_text("2")
    expect(tab.locator(".figure", has_text="Last build").locator("dd")).to_have_text("just now")

    follow(tab, "Names")
    shows(tab, "<img src=x onerror=alert(1)> Alone")
    tab.get_by_role("searchbox").fill("STIES")
    tab.keyboard.press("Enter")
    expect(tab.locator("tbody tr")).to_have_count(1)
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(tab, "Copy LRN")
    shows(tab, "Copied")
    assert tab.evaluate("navigator.clipboard.readText()") == "https://farm.test/lrn/DOCS/sties"

    follow(tab, "sties")
    follow(tab, "pigs.html#sties")
    expect(tab.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    assert (tab.title(), tab.evaluate("origin")) == ("Pigs", "null")
    assert server.get(tab.url.removeprefix(server.url).partition("#")[0]).status == 404


def test_review_and_a_names_history(project, console, tab):
    def commit():
        who = ["-c", "user.name=T", "-c", "user.email=t@t.test"]
        for command in (["init", "-q"], ["add", "."], [*who, "commit", "-qm", "x"]):
            subprocess.run(["git", *command], cwd=project.root, check=True)

    kept = [section("Cows"), section("Hens")]
    others = {f"{name}.html": page(name.title()) for name in ("bees", "geese")}
    project.publish({"index.html": page("Farm", *kept, section("Goats"))} | others)
    commit()
    project.publish({"index.html": page("Farm", *kept, section("Goats and kids", text=prose("other")))})
    commit()
    console("/")
    follow(tab, "Decisions: 3 lost, 0 unsure")
    shows(tab, "Number 1 of 3 decisions (3 lost, 0 unsure)")
    for key, answer in (
        ("r", "Retired 2 names"),
        ("u", "Undone"),
        ("r", "Retired 2 names"),
        ("s", "Number 2 of 2"),
    ):
        with tab.expect_navigation():
            tab.keyboard.press(key)
        shows(tab, answer)
    shows(tab, prose("Goats", 4)[:-1])
    with tab.expect_navigation():
        tab.get_by_role("button", name="Accept").first.dblclick()
    shows(tab, "Bound 2 names")
    expect(tab.get_by_role("alert")).to_have_count(0)

    tab.get_by_role("textbox").fill("farm hens")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("button", name="Bind here")).to_be_visible()
    press(tab, "Bind")
    expect(tab.get_by_role("alert")).to_be_visible()
    expect(tab.get_by_role("textbox")).to_have_value("farm hens")
    press(tab, "Bind here")
    shows(tab, "Nothing to review")
    assert project.where("goats", "bees", "geese") == [
        "moved index.html#goats-and-kids",
        "gone",
        "moved index.html#hens",
    ]

    follow(tab, "Names")
    follow(tab, "All gone")
    tab.get_by_role("link", name="bees", exact=True).click()
    expect(tab.locator("td .tag")).to_have_text(["gone", "lost", "live"])
    project.run("bind", "DOCS", "bees", "hens")
    for answer in ("has changed since", "Bound 2 names"):
        tab.get_by_label("Where it should lead").fill("cows")
        press(tab, "Bind")
        shows(tab, answer)


def test_a_lost_name_is_decided_on_its_own_page_and_every_move_can_be_seen(project, console, tab):
    pages = {f"{number}.html": page(prose(number, 2)) for number in range(205)}
    project.publish(pages | {"index.html": page("Farm", section("Bees"))})
    project.replace({f"new/{path}": text for path, text in pages.items()} | {"index.html": page("Farm")})
    console("/")
    press(tab, "Build")
    follow(tab, "Next →")
    expect(tab.locator("tbody tr")).to_have_count(5)
    tab.get_by_text("1 section removed").click()
    follow(tab, "bees")
    shows(tab, "Readers are told so")
    press(tab, "Retire")
    shows(tab, "Retired 2 names")
    press(tab, "Undo")
    shows(tab, "Undone")
    assert project.where("bees") == "lost"


def test_an_outside_link_is_watched_read_and_retargeted(project, console, tab, other):
    other.routes["/a"] = html(page("Forecast", HOSTILE))
    [name] = project.protect(f"{other.url}/a")
    console()
    press(tab, "Watch outside links now")
    shows(tab, "Checked 1 URL")
    other.routes["/a"] = reply(404)
    project.watch("--all")
    follow(tab, "Overview")
    shows(tab, "1 of 1")
    follow(tab, "Outside links down")
    follow(tab, f"{other.url}/a")
    shows(tab, "index.html")
    expect(tab.locator("td .tag")).to_have_text(["down"])
    follow(tab, "Copy of")
    shows(tab, prose("Forecast"))
    assert (tab.title(), tab.evaluate("origin")) == ("Copy: Forecast", "null")
    tab.go_back()
    tab.get_by_label("New destination").fill(f"{other.url}/b")
    press(tab, "Change")
    shows(tab, "/b now")
    assert project.where(name) == f"moved {other.url}/b"


def test_the_map_unfolds_filters_and_has_a_menu(project, console, tab):
    project.publish(FARM)
    console("/sites/DOCS/map")
    drawn(tab, "index.html nope.html pigs.html guide/")
    tab.mouse.click(*spot(tab, "guide/index.html"))
    drawn(tab, "index.html nope.html pigs.html guide/ guide/feed.html")
    for key in ("ArrowLeft", "ArrowUp"):
        tab.keyboard.press(key)
    expect(tab.locator("#menu-title")).to_have_text("Pigs")
    press(tab, "Who links here")
    drawn(tab, "Links to pigs.html (2) guide/ index.html")
    press(tab, "Orphans 1")
    drawn(tab, "Orphans (1) alone.html")
    tab.get_by_role("searchbox").fill("GUIDE")
    press(tab, "Filter")
    drawn(tab, "“GUIDE” (2) guide/feed.html guide/")
    tab.mouse.click(*spot(tab, "guide/index.html"))
    expect(tab.locator("#menu-title")).to_have_text("Guide")
    press(tab, "Make it the root")
    drawn(tab, "guide/ pigs.html guide/feed.html")

    press(tab, "Start page")
    expect(tab.locator("#menu-title")).to_have_text("Farm")
    press(tab, "Remember")
    shows(tab, "Saved as version 1")
    project.write({"index.html": FARM["index.html"].replace("Mud", "Clay")})
    tab.goto(tab.url.partition("/jobs")[0] + "/sites/DOCS/map")
    press(tab, "Diff")
    expect(tab.frame_locator("iframe").locator("main ins")).to_have_text("Clay")


def test_a_dragged_page_is_previewed_and_moved_unless_the_site_changed(project, console, tab):
    project.publish(FARM)
    server = console("/sites/DOCS/map")
    drawn(tab, "index.html nope.html pigs.html guide/")
    folder = tab.get_by_role("button", name="guide/").bounding_box()
    tab.mouse.move(*spot(tab, "pigs.html"))
    tab.mouse.down()
    tab.mouse.move(folder["x"] + 9, folder["y"] + 9, steps=12)
    tab.mouse.up()
    shows(tab, "pigs.html → guide/pigs.html")
    shows(tab, "../index.html")

    project.write({"late.html": page("Late", links("pigs.html"))})
    before = snapshot(project.site)
    press(tab, "Apply the move")
    shows(tab, "has changed since the preview")
    assert snapshot(project.site) == before

    tab.goto(f"{server.url}/sites/DOCS/map")
    drawn(tab, "index.html nope.html pigs.html guide/")
    tab.mouse.click(*spot(tab, "pigs.html"))
    expect(tab.get_by_label("Move to")).to_have_value("pigs.html")
    tab.get_by_label("Move to").fill("guide/swine.html")
    press(tab, "Preview the move")
    press(tab, "Apply the move")
    expect(tab.locator("h1")).to_have_text("Moved")
    assert project.where("sties") == "moved guide/swine.html#sties"
    assert "guide/swine.html" in project.read("late.html")
    follow(tab, "Back to the map")
    drawn(tab, "index.html nope.html guide/ guide/swine.html guide/feed.html")
    expect(tab.get_by_label("Move to")).to_have_value("guide/swine.html")


def test_changes_are_tracked_and_compared(console, tab, other):
    def publish(word):
        other.routes["/"] = html(page("News", links("/more"), f"<p>Prices are {word} today.</p>", HOSTILE))
        other.routes["/more"] = html(page("More", f"<p>Feed is {word} too.</p>"))

    def watch():
        press(tab, "Watch now")
        shows(tab, "Checked 2 URLs")
        follow(tab, "Changes")

    publish("low")
    console("/changes")
    shows(tab, "You follow no pages yet")
    tab.get_by_label("Track a page").fill(f"{other.url}/")
    tab.get_by_label("Follow its links").select_option("1")
    press(tab, "Track")
    watch()
    publish("high")
    watch()
    expect(tab.get_by_role("button", name="See the change")).to_have_count(2)
    press(tab, "See the change")
    expect(tab.frame_locator("iframe").locator("main ins")).to_have_text("high")
    follow(tab, "Changes")
    expect(tab.get_by_role("button", name="See the change")).to_have_count(1)

    tab.get_by_role("link", name=f"{other.url}/", exact=True).first.click()
    press(tab, "Recursive diff and structure graph")
    shows(tab, "2 pages compared")
    follow(tab, "Structure graph")
    tab.wait_for_selector("canvas", state="attached")
    assert tab.evaluate("origin") == "null"
    follow(tab, "More")
    expect(tab.locator("main ins")).to_have_text("high")


def test_a_book_has_the_ticked_pages(project, console, tab):
    project.publish(FARM | {"index.html": page("Farm", listing("pigs", ("guide/index", ["guide/feed"])))})
    console("/sites/DOCS/print")
    press(tab, "Show the outline")
    shows(tab, "takes its parts with it")
    tab.wait_for_load_state()
    tab.get_by_label("Guide").first.uncheck()
    expect(tab.get_by_label("Feed")).not_to_be_checked()
    press(tab, "Make the book")
    with tab.expect_download() as download:
        follow(tab, "Download book.html")
    book = download.value.path().read_text()
    assert [prose(title) in book for title in ("Pigs", "Guide", "Feed")] == [True, False, False]
    follow(tab, "Read it")
    assert tab.evaluate("origin") == "null"


def test_an_allowed_host_may_be_given_with_its_port(project, stopping):
    server = stopping(lrn_console(project.home, "--allow-host", "Box.lan:8001"))
    assert [server.get("/", Host=host).status for host in ("box.lan:8001", "other.lan:8001")] == [401, 400]
