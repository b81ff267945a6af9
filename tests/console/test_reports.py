"""What the console says is whole, dated and true, and leads somewhere."""

import re

import pytest
from playwright.sync_api import expect

from support.console import FARM, TOKEN, follow, post, press, shows
from support.mock_server import html
from support.pages import links, page, prose, section


def test_every_finding_of_the_last_check_can_be_reached(project, console, tab):
    project.publish(FARM)
    console()
    press(tab, "Check")
    shows(tab, "2 errors")
    missing = [f"gone{number}.html" for number in range(130)]
    project.write({"many.html": page("Many", links(*missing, *["nope.html"] * 30))})
    project.run("check", "DOCS", status=1)
    follow(tab, "Overview")
    expect(tab.locator("tr", has_text="Check").locator("time")).to_have_text(re.compile("just now|ago"))
    follow(tab, "Broken links, checked")
    shows(tab, "162 errors")
    shows(tab, "The page with the most is many.html, with 160")
    follow(tab, "Next →")
    expect(tab.locator("details")).to_have_count(32)
    tab.get_by_role("searchbox").fill("NOPE")
    press(tab, "Filter")
    follow(tab, "See all 31")
    expect(tab.locator("tr")).to_have_count(31)
    follow(tab, "By page")
    expect(tab.locator("summary code")).to_have_text(["many.html", "index.html"])


def test_a_finding_shows_its_source_and_its_fix(project, console, tab):
    project.configure("sources: [../docs]")
    (project.root / "docs").mkdir()
    (project.root / "docs/index.md").write_text(f"# Farm\n\n{prose('Farm')}\n\n[link](pigs.html)\n")
    home = {"index.html": page("Farm", links("pigs.html"))}
    project.publish(home | {"pigs.html": page("Pigs")})
    project.publish(home | {"swine.html": page("Pigs")}, status=None)
    project.run("check", "DOCS", status=1)
    console("/sites/DOCS/check")
    expect(tab.locator("tr")).to_contain_text("index.md:5 in index.html")
    expect(tab.locator("tr")).to_contain_text("Should be swine.html")


def test_nothing_looked_at_is_not_nothing_found(project, console, tab, host):
    project.protect(f"{host.url}/a", f"{host.url}/b")
    console()
    press(tab, "Watch outside links now")
    shows(tab, "Checked 0 URLs, could not read 2")
    shows(tab, "private")
    expect(tab.locator("main")).not_to_contain_text("No news")
    assert "2 could not be read" in project.run("watch", "--once", "--all").stdout
    (project.site / "index.html").unlink()
    follow(tab, "Overview")
    press(tab, "Check")
    shows(tab, "There was nothing to check")
    follow(tab, "Overview")
    expect(tab.locator(".figure", has_text="the last check read no page").locator("dd")).to_have_text("–")
    shows(tab, "Outside links: not checked")


@pytest.mark.parametrize("settings", ["", "publish: marked"])
def test_a_name_is_found_as_it_is_pasted_and_its_lrn_opens(project, console, tab, settings):
    project.configure(settings)
    project.publish(FARM | {"guide/feed.html": page("Feed", section("A pig’s dinner", "dinner"))})
    console("/sites/DOCS/names")
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])

    def search(query):
        tab.get_by_role("searchbox").fill(query)
        with tab.expect_navigation():
            press(tab, "Search")
        expect(tab.locator("tbody tr").first).to_contain_text("A pig’s dinner")

    search("https://farm.test/docs/guide/feed.html#dinner")
    search("pig's")
    press(tab, "Copy LRN")
    shows(tab, "Copied")
    search(copied := tab.evaluate("navigator.clipboard.readText()"))
    tab.goto(copied)
    expect(tab.locator(":target")).to_have_text("A pig’s dinner")


def test_a_link_shows_the_copy_that_readers_get_even_after_it_is_retargeted(project, console, tab, other):
    other.routes["/a"] = html(page("Forecast", *map(section, "abcdef")))
    other.routes["/shy"] = html(page("Shy"), X_Robots_Tag="noarchive")
    name, _ = project.protect(f"{other.url}/a", f"{other.url}/shy")
    project.watch()
    other.routes["/a"] = html(page("Forecast", intro="See you."))
    project.watch("--all")
    server = console(f"/sites/DOCS/link?name={name}")
    shows(tab, "It is not the latest")
    tab.get_by_label("New destination").fill("no such place")
    press(tab, "Change")
    expect(tab.get_by_role("alert")).to_be_visible()
    expect(tab.get_by_label("New destination")).to_have_value("no such place")
    tab.get_by_label("New destination").fill(f"{other.url}/b")
    press(tab, "Change")
    shows(tab, f"Before, it led to {other.url}/a")
    expect(tab.locator("td .tag")).to_have_text(["changed"])
    follow(tab, "Copy of")
    shows(tab, prose("f"))
    tab.goto(f"{server.url}/changes/history?url={other.url}/shy")
    shows(tab, "Readers get no copy: its site asks that no copy be kept")


def test_seen_clears_one_page_and_keeps_the_filter(project, console, tab, other):
    def publish(word):
        other.routes["/"] = html(page("News", links("/more"), f"<p>Prices are {word} today.</p>"))
        other.routes["/more"] = html(page("More", f"<p>Feed is {word} too.</p>"))
        project.watch("--all")

    project.run("track", f"{other.url}/", "--depth", "1", "--as", "ann")
    for word in ("low", "low", "high"):
        publish(word)
    console("/changes?pages-q=http")
    tab.locator("tr", has_not_text="linked from").get_by_role("button", name="Seen").click()
    expect(tab.get_by_role("button", name="Seen", exact=True)).to_have_count(1)
    expect(tab.locator("tr", has_text="linked from")).to_contain_text("changed")
    expect(tab.get_by_role("searchbox")).to_have_value("http")


def test_a_diffs_links_open_and_a_new_page_is_counted(project, console, tab, other):
    other.routes["/far"] = html(page("Far"))
    project.publish(FARM)
    project.run("remember", "lrn:DOCS/index.html")
    added = f'<a href="hens.html">hens</a> <a href="{other.url}/far">far</a></body>'
    project.write({"index.html": FARM["index.html"].replace("</body>", added), "hens.html": page("Hens")})
    console("/changes/history?url=lrn:DOCS/index.html")
    press(tab, "Diff")
    for words in ("hens", "far"):
        with tab.context.expect_page() as opened:
            tab.frame_locator("iframe").get_by_role("link", name=words, exact=True).click()
        expect(opened.value.locator("h1")).to_have_text(words.title())
        opened.value.close()
    follow(tab, "← Back")
    press(tab, "Recursive diff and structure graph")
    shows(tab, "1 changed, 1 new")
    shows(tab, "history: true")
    follow(tab, "Farm")
    with tab.context.expect_page() as opened:
        tab.get_by_role("link", name="hens", exact=True).click()
    expect(opened.value.locator("h1")).to_have_text("Hens")


def test_a_decision_keeps_the_filter_and_finds_a_section_that_has_no_short_name(project, console, tab):
    project.configure("publish: marked")
    home = {"index.html": page("Farm", section("Hens"))}
    project.publish(home | {f"{name}.html": page(name) for name in ("bees", "geese", "goats")})
    project.publish(home)
    console("/sites/DOCS/review?q=goats")
    expect(tab.locator("tr")).to_have_count(1)
    follow(tab, "goats")
    shows(tab, "Was at goats.html")
    tab.get_by_label("Where it should lead").fill("hens")
    press(tab, "Search")
    press(tab, "Bind here")
    shows(tab, "None matches")
    assert project.where("goats.html") == "moved index.html#hens"


def test_an_empty_console_adds_a_site_of_its_own_project(project, console, tab, host):
    project.file(".yaml").unlink()
    project.write(FARM)
    console()
    shows(tab, f"lrn --dir {project.home} add")
    tab.get_by_label("Name").fill("FARM")
    for base, refusal in (("..", "is not within"), (host.url, "private"), ("nowhere", "is not a folder")):
        tab.get_by_label("Folder of HTML").fill(base)
        press(tab, "Add")
        expect(tab.get_by_role("alert")).to_contain_text(refusal)
        expect(tab.get_by_label("Name")).to_have_value("FARM")
    assert host.paths == []
    tab.get_by_label("Folder of HTML").fill("site")
    press(tab, "Add")
    press(tab, "Build")
    shows(tab, "5 pages")
    assert (project.home / "FARM.names").exists()


def test_signing_in_again_leads_back_and_never_elsewhere(project, console, tab):
    project.publish(FARM)
    server = console("/changes?pages-q=x")
    tab.get_by_label("Track a page").fill("https://farm.test/")
    tab.context.clear_cookies()  # as after a restart
    press(tab, "Track")
    for token in ("wrong", f"{server.url}/?token={TOKEN}"):
        tab.get_by_label("Token").fill(token)
        with tab.expect_navigation():
            press(tab, "Sign in")
    expect(tab).to_have_url(f"{server.url}/changes?pages-q=x")
    expect(tab.get_by_label("Track a page")).to_have_value("https://farm.test/")
    assert server.get(f"/sites/DOCS/names?q=a&token={TOKEN}").redirect == (303, "/sites/DOCS/names?q=a")
    for back in ("//evil.test/", "/\\evil.test", "/\t/evil.test", "https://evil.test/"):
        assert post(server, "/", {"Accept": "text/html"}, token=TOKEN, back=back).redirect == (303, "/")
