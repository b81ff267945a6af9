"""What a reader meets on a static host, or through the resolver, when a link is old, odd or mistyped."""

import gzip
import random
import re
import string

import pytest
from lxml import etree
from playwright.sync_api import expect

from support.hosts import RULES, DocumentedHost, start_host
from support.pages import SPACER, links, page, prose, section, stub
from support.servers import eventually

FEEDING, HOUSING, BREEDS = (SPACER + section(heading) for heading in ("Feeding", "Housing", "Breeds"))
HOME = {"index.html": page("Home")}
WHOLE = HOME | {"pigs.html": page("Pigs", FEEDING, HOUSING, BREEDS, SPACER)}
SPLIT = HOME | {
    "swine.html": page("Pigs", HOUSING, BREEDS, SPACER),
    "food.html": page("Food", FEEDING, SPACER),
}
ROUTER = """
addEventListener("click", async event => {
  if (!event.target.matches("main a")) return;
  event.preventDefault();
  history.pushState(null, "", event.target.href);
  document.body.innerHTML = "<h1>Page Not Found</h1>";
});
"""


@pytest.fixture
def hosted(project, stopping):
    """Exports the site, and returns its URL on that kind of host."""

    def start(kind, csp=False):
        project.run("export", "static", "DOCS", "-o", project.site)
        return stopping(DocumentedHost(kind, project.site, csp)).url + RULES[kind].root

    return start


def assert_lands(tab, heading):
    expect(tab.get_by_role("heading", name=heading, exact=True)).to_be_in_viewport()


def go(tab, url, heading):
    tab.goto("about:blank")
    tab.goto(url, wait_until="commit")
    assert_lands(tab, heading)


@pytest.mark.parametrize("kind", [None, "netlify", "cloudflare", "vercel"])
def test_a_generators_stub_leads_to_each_section_with_the_query(project, hosted, tab, kind):
    project.configure(f"host: {{kind: {kind}}}" if kind else "")
    project.publish(WHOLE)
    project.publish(SPLIT | {"pigs.html": stub("swine.html") + "<script>location = 'swine.html'</script>"})
    url, table = hosted(kind or "readthedocs", csp=kind == "netlify"), project.committed()
    go(tab, f"{url}pigs.html?q=a%20b#feeding", "Feeding")
    assert re.fullmatch(r"food(\.html)?\?q=a%20b#feeding", tab.url.removeprefix(url))
    go(tab, f"{url}pigs.html#breeds", "Breeds")
    go(tab, f"{url}lrn/DOCS/pigs/#feeding", "Feeding")
    go(tab, f"{url}lrn/DOCS?name=pigs.html#feeding", "Feeding")
    project.build("--strict")
    assert project.committed() == table


def test_the_resolver_forwards_fragments_to_a_site_that_it_does_not_serve(project, serve, stopping, tab):
    site = stopping(DocumentedHost("s3", project.site)).url
    project.configure(f"site: {site}")
    project.publish(WHOLE)
    project.publish(SPLIT)
    resolver = serve()
    for name in ("pigs.html", "pigs", "pigs/", "?name=pigs.html"):
        go(tab, f"{resolver.url}/lrn/DOCS/{name}#feeding", "Feeding")
    assert resolver.get("/lrn/DOCS/pigs.html").redirect == (301, f"{site}/swine.html")


@pytest.mark.parametrize("way", ["resolver", "static"])
def test_a_section_stays_on_the_site_when_its_page_is_bound_elsewhere(project, serve, hosted, tab, way):
    project.publish(WHOLE)
    project.publish(HOME | {"food.html": SPLIT["food.html"]})
    project.run("bind", "DOCS", "pigs.html", "https://pigs.test/")
    url = f"{serve().url}/lrn/DOCS/" if way == "resolver" else hosted("s3")
    go(tab, f"{url}pigs.html#feeding", "Feeding")


def test_a_stub_passes_on_a_text_fragment_or_follows_its_heading(project, hosted, tab):
    bare = [SPACER + section(heading, id="") for heading in ("Mud baths", "Last word")]
    project.publish(HOME | {"pigs.html": page("Pigs", HOUSING, BREEDS, *bare, SPACER)})
    moved = {"swine.html": page("Pigs", HOUSING, BREEDS, bare[1], SPACER), "mud.html": page("Mud", bare[0])}
    project.publish(HOME | moved)
    url = hosted("s3")
    for heading in ("Mud baths", "Last word"):
        go(tab, f"{url}pigs.html#:~:text={heading}", heading)


def test_xhtml_pages_and_their_stubs_stay_well_formed(project, hosted, tab):
    def as_xhtml(pages):
        start = '<html xmlns="http://www.w3.org/1999/xhtml"><head><meta charset="utf-8"/>'
        return {
            path.replace(".html", ".xhtml"): start + text.partition('"utf-8">')[2]
            for path, text in pages.items()
        }

    project.publish(as_xhtml(WHOLE | {"gone.html": page("Gone & lost".replace("&", "&amp;"))}))
    project.publish(as_xhtml(SPLIT))
    url = hosted("s3")
    for file in project.site.rglob("*.xhtml"):
        etree.parse(file)
    go(tab, f"{url}pigs.xhtml#feeding", "Feeding")
    go(tab, f"{url}gone.xhtml", "This is no longer here")


@pytest.mark.parametrize("way", ["resolver", "static"])
def test_a_link_that_a_router_takes_is_forwarded_too(project, serve, hosted, tab, way):
    home = page("Home", f"<main>{links('pigs.html#feeding')}</main>", head='<script src="app.js"></script>')
    project.publish(WHOLE)
    project.publish(SPLIT | {"index.html": home, "app.js": ROUTER})
    url = f"{serve().url}/lrn/DOCS/" if way == "resolver" else hosted("github-pages", csp=True)
    tab.goto(url)
    tab.click("main a")
    assert_lands(tab, "Feeding")
    tab.go_back()
    assert_lands(tab, "Home")


def test_the_script_is_small_and_asks_for_a_table_only_when_it_needs_one(project, hosted, tab):
    def size_after(renames):
        for at in range(renames):
            project.publish(HOME | {"a.html": page("A", BREEDS, section("Feed", id=f"{renames}-{at % 10}"))})
        url = hosted("s3")
        return url, len(project.read("a.html"))

    (_, early), (url, late) = size_after(2), size_after(6)
    assert early == late
    assert len(gzip.compress((project.site / "lrn/DOCS/-/forward.js").read_bytes())) < 3000
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto(f"{url}a.html#breeds", wait_until="networkidle")
    assert not [one for one in asked if one.endswith(".json")]
    tab.goto(f"{url}a.html#2-0")
    expect(tab).to_have_url(f"{url}a.html#6-5")


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("kind", ["netlify", "cloudflare", "vercel", "github-pages"])
def test_a_page_may_swap_between_a_file_and_a_folder(project, hosted, tab, kind, told):
    guide, faq = page("Guide", FEEDING, SPACER), page("Answers", HOUSING, SPACER)
    project.configure(f"host: {{kind: {kind}}}" if told else "")
    project.publish(HOME | {"guide/index.html": guide, "faq.html": faq})
    project.publish(HOME | {"guide.html": guide, "faq/index.html": faq})
    url = hosted(kind)
    visits = [(address, "Feeding") for address in ("guide/", "guide/index.html", "guide.html", "guide")]
    for address, heading in visits + [(address, "Housing") for address in ("faq.html", "faq/", "faq")]:
        go(tab, f"{url}{address}#{heading.lower()}", heading)
        tab.wait_for_load_state("networkidle")  # a copy that stands in for the page may yet leave for it
        assert_lands(tab, heading)


@pytest.mark.parametrize(
    ("kind", "told"),
    [("github-pages", False), ("github-pages", True), ("netlify", True), ("cloudflare", True)],
)
def test_a_short_name_is_not_taken_by_a_path_that_a_host_would_answer_it_with(
    project, hosted, tab, kind, told
):
    project.configure(f"host: {{kind: {kind}}}" if told else "")
    old = page("Old news", section("Install"))
    project.publish(HOME | {"news.html": old})
    project.publish(HOME | {"2020.html": old, "news.html": page("Fresh"), "install.html": page("Setting up")})
    names = hosted(kind) + "lrn/DOCS/"
    for name, heading in {
        "news": "Old news",
        "news/": "Old news",
        "news.html": "Fresh",
        "install": "Install",
    }.items():
        go(tab, names + name, heading)


@pytest.mark.parametrize("has_own_404", [False, True])
def test_the_404_page_answers_names_and_suggests_pages(project, hosted, tab, has_own_404):
    project.configure("unnamed: [404.html]")
    project.publish(SPLIT | ({"404.html": page("Oops")} if has_own_404 else {}))
    url = hosted("github-pages", csp=True)
    go(tab, f"{url}lrn/DOCS/feeding", "Feeding")
    tab.goto(f"{url}deep/down/swnie.html")
    tab.locator("#weblinker-notice a, #weblinker-rows a").first.click()
    assert_lands(tab, "Pigs")
    if not has_own_404:
        tab.goto(f"{url}no/such/thing", wait_until="networkidle")
        expect(tab.get_by_role("link", name="All names")).to_have_attribute("href", re.compile("list.html$"))
        tab.get_by_role("link", name="Home").click()
        assert_lands(tab, "Home")


def test_an_old_address_that_is_no_page_gets_a_stub_or_a_warning(project, hosted, tab):
    files = {"report.pdf": "%PDF one", "yields.csv": "1,2"}
    project.publish({"index.html": page("Home", links(*files))} | files)
    moved = {f"new/{path}": text for path, text in files.items()}
    project.publish({"index.html": page("Home", links(*moved))} | moved)
    (project.root / "old.tsv").write_text("/wax.asp\t/index.html\n/docs/v1.2\t/index.html\n")
    project.run("import", "tsv", project.root / "old.tsv", "--name", "DOCS")
    url = hosted("s3")
    for address in ("wax.asp", "docs/v1.2"):
        go(tab, url + address, "Home")
    assert "../new/report.pdf" in project.read("report.pdf/index.html")
    assert "yields.csv: " in project.run("export", "static", "DOCS", "-o", project.site).stderr


MANUAL = {
    "index.html": page("Home", section("What’s New"), section("Café")),
    "git/index.html": page("Git", section("Branch"), section("uv add")),
    **{
        f"{folder}/{leaf}/index.html": page(f"{leaf} {folder}", intro=prose(folder + leaf))
        for folder in ("concepts", "guides")
        for leaf in ("cache", "projects", "tools")
    },
}


def offered(tab, url):
    tab.goto(url, wait_until="networkidle")
    return tab.locator(".rows code").all_inner_texts()


def test_the_resolver_and_a_static_host_search_alike(project, serve, hosted, tab):
    project.publish(MANUAL)
    resolver, url = serve(), hosted("github-pages")
    wanted = {
        "what's new": "whats-new",
        "cafe": "cafe",
        "git branch": "branch",
        "%22uv add%22": "uv-add",
        "https://a.test/repo/git/%23branch": "branch",
        "https://a.test/repo/concepts/cache/": "concepts/cache/index.html",
        "https://a.test/lrn/DOCS/?name=uv-add": "uv-add",
    }
    for query, name in wanted.items():
        found = offered(tab, f"{resolver.url}/lrn/DOCS/?List&q={query}")
        assert [one for one in found if one.replace("é", "e").replace("-s-", "s-") == name], (query, found)
        assert sorted(offered(tab, f"{url}lrn/DOCS/?List&q={query}")) == sorted(found)
    assert resolver.get("/lrn/DOCS?List&page=99", Accept="application/json").json["page"] == 1


def test_the_resolver_and_a_static_host_suggest_alike(project, serve, hosted, tab):
    project.publish(MANUAL)
    resolver, url, chance = serve("--root", "DOCS"), hosted("github-pages"), random.Random(1)
    for path in chance.sample(sorted(MANUAL.keys() - {"index.html"}), 6):
        address = chance.choice([path, path.removesuffix("index.html")])
        at = chance.randrange(len(address))
        typo = address[:at] + chance.choice(string.digits) + address[at + 1 :]
        found = offered(tab, f"{resolver.url}/{typo}")
        assert found[0] == path, typo
        assert offered(tab, url + typo) == found


def test_a_short_name_a_part_of_one_and_a_lost_one_are_offered(project, serve):
    project.publish(MANUAL | {"pigs.html": page("Pigs", section("Extinct breeds"))})
    project.publish(MANUAL | {"pigs.html": page("Pigs")})
    resolver = serve("--root", "DOCS")
    asked = {"/branch": "branch", "/lrn/DOCS/pig": "pigs", "/lrn/DOCS/extinct-breds": "extinct-breeds"}
    for path, name in (asked | {"/lrn/DOCS/extinct": "extinct-breeds"}).items():
        assert resolver.get(path, Accept="application/json").json["suggestions"][0]["name"] == name
    assert 'href="/lrn/DOCS/pigs' in resolver.get("/lrn/DOCS/extinct-breeds").text


@pytest.mark.parametrize("way", ["resolver", "static"])
def test_a_page_that_moves_back_is_reached_by_a_reader_who_followed_it(project, serve, stopping, tab, way):
    def deploy(path):
        project.publish(HOME | {path: page("Pigs", FEEDING, SPACER)})
        if way == "static":
            project.run("export", "static", "DOCS", "-o", project.site)

    deploy("pigs.html")
    deploy("swine.html")
    server = serve("--root", "DOCS") if way == "resolver" else stopping(DocumentedHost("s3", project.site))
    go(tab, f"{server.url}/pigs.html#feeding", "Feeding")
    deploy("pigs.html")
    if way == "resolver":
        eventually(lambda: server.get("/pigs.html").status == 200)
    tab.reload(wait_until="commit")  # which leaves the browser with the old answer for pigs.html only
    expect(tab).to_have_url(f"{server.url}/pigs.html#feeding")
    assert_lands(tab, "Feeding")
    go(tab, f"{server.url}/swine.html#feeding", "Feeding")


def test_a_redirect_that_mends_a_spelling_is_not_applied_to_its_result(project, hosted, tab):
    project.configure("host: {kind: netlify}")
    project.publish(HOME)
    (project.root / "old.tsv").write_text("/Shop.php\t/shop.php\n/cart\t/cart/\n")
    project.run("import", "tsv", project.root / "old.tsv", "--name", "DOCS")
    url = hosted("netlify")
    for old, new in {"Shop.php": "shop.php", "cart": "cart/"}.items():
        tab.goto(url + old, wait_until="commit")
        expect(tab.get_by_role("status")).to_contain_text(f"Nothing here is called {new}")


@pytest.mark.parametrize("kind", ["netlify", "nginx"])
def test_a_list_of_redirects_does_not_skip_the_stub_of_a_split_page(project, stopping, tmp_path, tab, kind):
    project.publish(WHOLE)
    project.publish(HOME | {"food.html": SPLIT["food.html"]})
    project.run("bind", "DOCS", "pigs.html", "index.html")
    project.run("export", "static", "DOCS", "-o", project.site)
    file, *options = {"netlify": ["_redirects"], "nginx": [".nginx.conf", "--at-root"]}[kind]
    project.run("export", kind, "DOCS", "-o", project.site / file, *options)
    (folder := tmp_path / "server").mkdir()
    url = stopping(start_host(kind, project.site, folder)).url
    for address in ("pigs.html", "lrn/DOCS/pigs/"):
        go(tab, f"{url}/{address}#feeding", "Feeding")


def test_a_retired_section_leaves_the_reader_on_its_page_with_a_notice(project, hosted, tab):
    project.publish(WHOLE)
    project.publish(HOME | {"pigs.html": page("Pigs", HOUSING, BREEDS)})
    project.run("retire", "DOCS", "pigs.html#feeding")
    go(tab, f"{hosted('s3')}pigs.html#feeding", "Pigs")
    expect(tab.get_by_role("alert")).to_contain_text("Feeding")
