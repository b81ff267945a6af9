"""Outside links become link names in a build, which needs no network."""

import re

import pytest

from support.mock_server import html
from support.pages import SPACER, links, page, section
from support.project import snapshot

LRN = "https://agri.test/lrn/DOCS"
URL = "https://www.met.example/forecast.html"
PROTECT = f"lrn: {LRN}\nprotect: ['**']\n"


def hrefs(project, path="index.html"):
    return re.findall(r'href="([^"]*)"', project.read(path))


@pytest.fixture
def protected(project):
    project.configure(PROTECT)
    project.publish({"index.html": page("Home", links(f"{URL}#rain", URL)), "b.html": page("B", links(URL))})
    (project.link,) = project.targets("link")
    return project


def test_one_name_for_each_url_with_the_fragment_kept(protected):
    assert re.fullmatch(r"~/met-example-forecast-[0-9a-f]{4}", protected.link)
    assert f'<a href="{LRN}/{protected.link}#rain" data-originalurl="{URL}#rain">' in protected.read(
        "index.html"
    )
    assert hrefs(protected, "b.html") == [f"{LRN}/{protected.link}"]
    assert protected.health("pages") == {"/forecast.html": ["b.html", "index.html"]}
    before = snapshot(protected.site), protected.committed()
    protected.build("--strict")
    assert (snapshot(protected.site), protected.committed()) == before
    assert not (protected.home / ".data").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_unflagging_restores_every_byte(project, encoding):
    markup = f"""<A\r\n HREF = '{URL}#é&amp;x' id=a>é</A><a href=//met.example/é>x<p>y</a>
    <!-- <a href="{URL}"> --><a href=" {URL} "title=t>
    <img src="{URL}"><template><a href="{URL}"></template>"""
    original = {"index.html": markup.encode(encoding)}
    project.configure(PROTECT)
    project.publish(original)
    assert (project.site / "index.html").read_bytes().decode(encoding).count(LRN) == 3
    project.configure("")
    project.build()
    assert snapshot(project.site) == original
    assert project.where(*project.targets("link")) == ["live https://met.example/%C3%A9", f"live {URL}"]


def test_which_links_are_protected(project):
    project.sibling("Fish").configure("lrn: https://fish.test/lrn/Fish")
    project.configure(
        f"lrn: {LRN}\nsite: https://agri.test/docs/\nprotect: [lectures]\nprotect_scripts: video.test/watch"
    )
    left_alone = links(
        *("https://a.test/cgi-bin/x", "https://a.test/?q=1", "https://ann:secret@a.test/", "ftp://a.test/"),
        *("https://agri.test/docs/a.html", "https://fish.test/lrn/Fish/carp", "a.html", "http://"),
    )
    left_alone += (
        '<a href="https://a.test/no" data-protect="no"><a href="https://a.test/r" data-versiondate="1">'
    )
    asked = '<a href="https://a.test/?asked" data-protect>' + links("https://video.test/watch?v=1")
    project.publish(
        {
            "lectures/1.html": page("One", left_alone, asked),
            "lectures/2.html": page(
                "Two", links("https://a.test/2"), head='<meta name="CacheURLs" content="no">'
            ),
            "flagged.html": page("Flagged", links("https://a.test/3"), head='<meta name="cacheurls">'),
            "index.html": page("Home", links("https://a.test/4")),
        }
    )
    expected = ["https://a.test/3", "https://a.test/?asked", "https://video.test/watch?v=1"]
    assert sorted(project.targets("link").values()) == expected
    assert left_alone in project.read("lectures/1.html")


@pytest.mark.parametrize("is_flagged", [True, False])
@pytest.mark.parametrize(
    ("edited", "meant"),
    [("https://else.test/", "https://else.test/"), ("{lrn}#snow", f"{URL}#snow"), ("a.html",) * 2],
)
def test_an_edited_href_wins(protected, edited, meant, is_flagged):
    lrn = f"{LRN}/{protected.link}"
    protected.write({"b.html": protected.read("b.html").replace(lrn, edited.format(lrn=lrn))})
    if is_flagged:
        protected.build()
        assert (f'data-originalurl="{meant}"' in protected.read("b.html")) == ("//" in meant)
    protected.configure("")
    protected.build()
    assert protected.read("b.html") == page("B", links(meant))


def test_a_new_lrn_or_a_lost_table_strands_no_page(protected):
    protected.file(".names").unlink()
    protected.file(".prints").unlink()
    protected.build("--lrn", "https://new.test/n")
    assert hrefs(protected, "b.html") == [f"https://new.test/n/{protected.link}"]


@pytest.mark.parametrize("settings", ["protect: ['**']", "", "lrn: /lrn/DOCS\nsite: https://agri.test/"])
def test_protecting_needs_an_lrn(project, settings):
    project.configure(settings)
    files = {"index.html": page("Home", links(URL), head='<meta name="CacheURLs">').encode()}
    assert "Set `lrn:`" in project.publish(files, status=2).stderr
    assert snapshot(project.site) == files


def test_a_frozen_build_writes_only_published_names(protected):
    protected.publish({"index.html": page("Home", links(URL, "https://new.test/"))}, "--frozen")
    assert hrefs(protected) == [f"{LRN}/{protected.link}", "https://new.test/"]


def test_addresses_that_read_alike_get_names_of_their_own(project):
    urls = [f"https://a.test/{'_' * n}/" for n in range(1, 700)]
    assert len(set(project.protect(*urls))) == len(urls)


def test_binding_retargets_every_page_and_outlasts_regeneration(protected, serve):
    server, site = serve(), snapshot(protected.site)
    assert server.get(f"/lrn/DOCS/{protected.link}?utm=1").redirect == (302, URL)
    protected.run("bind", "DOCS", URL, "https://new.test/weather")
    assert snapshot(protected.site) == site
    protected.publish({"index.html": page("Home", links(URL), section("Rain"))})
    assert hrefs(protected) == [f"{LRN}/{protected.link}"]
    assert protected.targets("link") == {protected.link: "https://new.test/weather"}
    assert serve().get(f"/lrn/DOCS/{protected.link}").redirect == (302, "https://new.test/weather")

    protected.run("bind", "DOCS", protected.link, "rain")
    protected.publish({"index.html": page("Home", links(URL)), "rain.html": page("Wet", section("Rain"))})
    assert protected.where(protected.link) == "moved rain.html#rain"


def test_a_retired_link_gives_its_pages_the_original_back(protected):
    protected.run("retire", "DOCS", URL)
    protected.build()
    assert protected.read("b.html") == page("B", links(URL))


def test_a_check_looks_through_link_names(project, other):
    project.protect(f"{other.url}/gone")
    (flaw,) = project.json("check", "DOCS", "--external", status=1)
    assert (flaw["page"], flaw["target"]) == ("index.html", f"{other.url}/gone")


def test_a_static_export_leaves_no_link_dead(project, host, other, tab):
    other.routes = {"/far": html(page("Far", SPACER, section("Rain")))}
    project.protect(f"{other.url}/far#rain")
    assert (
        "stubs would be in"
        in project.run("export", "static", "DOCS", "-o", project.site, "--prefix", "n", status=2).stderr
    )
    project.run("export", "static", "DOCS", "-o", project.site)
    tab.goto(host.url)
    tab.click("a")
    tab.wait_for_url(f"{other.url}/far#rain")


def test_a_password_without_a_user_is_not_published_either(project):
    project.configure(PROTECT)
    project.publish({"index.html": page("Home", links("https://:s3cret@git.test/repo"))})
    assert "s3cret" not in project.file(".names").read_text()
