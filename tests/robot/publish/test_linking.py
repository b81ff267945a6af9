"""Rewriting links to other infostructures."""

import gzip
import random
import zlib

import pytest

from lrn_core import limits
from support.mock_server import MockServer, hang_up, redirect, reply
from support.pages import links, page, section
from support.project import Project, snapshot
from support.servers import eventually, lrn_serve

FRAGS = "Basketball\tball.html#B\nball.html\tball.html\ncaf%C3%A9\tball.html#c\n"
TEXT = {"Content_Type": "text/plain"}


@pytest.fixture
def games(project):
    games = project.sibling("Games")
    games.configure("lrn: https://games.example/lrn/Games")
    head = '<meta name="WebLinkerPublic" content="Basketball">'
    games.publish({"index.html": page("Games"), "ball.html": page("Ball", section("Basketball"), head=head)})
    return games


@pytest.fixture
def remote(project, host):
    host.routes["/lrn/Games?frags"] = reply(200, FRAGS, ETag='"v1"', **TEXT)
    project.configure(f"links: {{Games: '{host.url}/lrn/Games'}}")
    return host


@pytest.mark.parametrize(
    ("written", "rewritten"),
    [
        ('<a urn="Games#Basketball">', '<a urn="Games#Basketball" href="{}Basketball">'),
        (
            "<A  HREF = 'old'\n DATA-URN=games#basketball>",
            "<A  HREF = '{}Basketball'\n DATA-URN=games#basketball>",
        ),
        ("<a href=lrn:Games#Basketball id=x>", '<a href="{}Basketball" data-urn="Games#Basketball" id=x>'),
        ('<a href="lrn:Games#ball" data-urn="Games#Basketball">', '<a href="{}ball" data-urn="Games#ball">'),
        ('<a urn="Games" href=>', '<a urn="Games" href="{}">'),
        ('<a urn="Games/ball">', '<a urn="Games/ball" href="{}ball">'),
        ('<a href urn="Games">', '<a href="{}" urn="Games">'),
        (
            '<area urn="Games#ball.html#basketball">',
            '<area urn="Games#ball.html#basketball" href="{}ball.html%23basketball">',
        ),
        ('<p><a urn="Games">one<p>two', '<p><a urn="Games" href="{}">one<p>two'),
    ],
)
def test_a_logical_link_gets_its_lrn_and_keeps_its_name(project, games, written, rewritten):
    project.publish({"a.html": page("A", written)}, "--strict")
    assert project.read("a.html") == page("A", rewritten.format("https://games.example/lrn/Games/"))
    before = snapshot(project.site), project.committed()
    assert project.json("build", "DOCS")[-1]["links_rewritten"] == 0
    assert (snapshot(project.site), project.committed()) == before


def test_a_link_follows_its_infostructure_to_a_new_lrn(project, games):
    project.publish({"a.html": page("A", links("lrn:Games#Basketball"))})
    games.configure("lrn: https://new.example/Games/")
    project.build()
    assert 'href="https://new.example/Games/Basketball"' in project.read("a.html")


@pytest.mark.parametrize(
    ("charset", "codec", "text"),
    [
        ("utf-8", "utf-8-sig", "é😀"),
        ("", "utf-16", "é😀"),
        ("windows-1252", "cp1252", "é€"),
        ("shift_jis", "shift_jis", "表ソ"),
        ("iso-2022-jp", "iso2022_jp", "実七上"),
        ("gb18030", "gb18030", "中😀"),
    ],
)
def test_no_other_byte_changes(project, games, charset, codec, text):
    decoy = '<a urn="Games#Nothing">'
    noise = [
        text,
        "\r\n",
        "\n",
        "\r",
        "\t",
        "\0",
        "&amp",
        "<b>",
        "</p>",
        f"<img alt='{text}>'>",
        f"<!--{decoy}-->",
    ]
    noise += [f"<{tag}>{decoy}</{tag}>" for tag in ("script", "textarea", "template")] + [
        '<a urn="urn:isbn:1">'
    ]
    rng = random.Random(codec)
    documents = {}
    for number in range(10):
        pieces = [*rng.choices(noise, k=40), *['<a href="@" urn="Games">x</a>'] * 3]
        rng.shuffle(pieces)
        documents[f"{number}.html"] = f'<meta charset="{charset}">' + "".join(pieces)
    project.write({path: document.encode(codec) for path, document in documents.items()})
    (project.site / "0.html").chmod(0o640)
    project.build("--strict")
    lrn = "https://games.example/lrn/Games/"
    assert snapshot(project.site) == {
        path: text.replace("@", lrn).encode(codec) for path, text in documents.items()
    }
    assert (project.site / "0.html").stat().st_mode & 0o777 == 0o640


def test_bytes_that_do_not_decode_stay(project, games):
    project.publish({"a.html": b'<meta charset="utf-8">\xff\xc3 <a urn="Games" href="">\xe2\x82'})
    assert (
        (project.site / "a.html")
        .read_bytes()
        .endswith(b'\xff\xc3 <a urn="Games" href="https://games.example/lrn/Games/">\xe2\x82')
    )


def test_an_unknown_name_is_an_error_with_its_place_and_near_names(project, games):
    project.write(
        {"a.html": "\r\n" * 70000 + links("lrn:Games#Basketbal", "lrn:Gmes#Chess", "lrn:Games#ball")}
    )
    findings = [event for event in project.json("build", "DOCS", status=1) if event["event"] == "finding"]
    assert [(f["page"], f["line"], f["link"], f["severity"]) for f in findings] == [
        ("a.html", 70001, "Games#Basketbal", "error"),
        ("a.html", 70002, "Gmes#Chess", "error"),
    ]
    assert "Did you mean Basketball?" in findings[0]["problem"]
    assert "Did you mean Games?" in findings[1]["problem"]
    assert "/lrn/Games/ball" in project.read("a.html")


def test_a_link_to_a_lost_name_is_an_error(project, games):
    games.publish({"index.html": page("Games")})
    project.write({"a.html": links("lrn:Games#Basketball")})
    assert "Basketball is lost in Games" in project.build(status=1).stderr


def test_siblings_that_link_to_each_other_work_from_their_first_build(project):
    other = project.sibling("Fish")
    project.write({"pigs.html": page("Pigs", links("lrn:Fish#carp"))})
    other.write({"carp.html": page("Carp", links("lrn:DOCS#pigs"))})
    project.run("build", "--strict")
    assert 'href="/lrn/Fish/carp"' in project.read("pigs.html")
    assert 'href="/lrn/DOCS/pigs"' in other.read("carp.html")


def test_a_site_hosted_elsewhere_needs_an_absolute_lrn(project):
    project.configure("site: https://docs.example/")
    project.write({"pigs.html": page("Pigs", links("lrn:DOCS#pigs"))})
    assert "Set `lrn:` to its full URL in DOCS.yaml" in project.build(status=1).stderr
    project.build("--lrn", "https://names.example/lrn/DOCS")
    assert 'href="https://names.example/lrn/DOCS/pigs"' in project.read("pigs.html")


def test_a_remote_table_is_fetched_once_a_build_and_conditionally(project, remote):
    project.write(
        {f"{name}.html": page(name, links("lrn:Games#Basketball", "lrn:Games#caf%C3%A9")) for name in "ab"}
    )
    project.build("--strict")
    assert f'href="{remote.url}/lrn/Games/caf%C3%A9" data-urn="Games#caf&#233;"' in project.read("a.html")
    remote.routes["/lrn/Games?frags"] = reply(304)
    project.write({"c.html": links("lrn:Games#Chess")})
    assert "Games has no name Chess" in project.build(status=1).stderr
    assert [seen.headers.get("If-None-Match") for seen in remote.seen] == [None, '"v1"']


@pytest.mark.parametrize(
    ("route", "why"),
    [
        (hang_up, "the connection failed"),
        (reply(503), "it answers 503"),
        (reply(200, "Chess\tchess.html", Content_Type="text/html"), "an HTML page"),
        (reply(200, "<!doctype html>\n<p>\tWelcome", **TEXT), "not a table"),
        (reply(200, "Chess\tchess.html\n", Content_Length=999, **TEXT), "cut short"),
        (reply(302, Location="/lrn/Games?frags"), "redirects more than"),
        (reply(302, Location="file:///etc/hostname"), "not on the web"),
        (
            reply(200, gzip.compress(b"a\tb\n" * 10**6), Content_Encoding="gzip", **TEXT),
            "larger than the limit",
        ),
    ],
)
def test_when_the_remote_is_down_the_lrn_is_written_with_a_warning(project, remote, route, why, monkeypatch):
    monkeypatch.setattr(limits, "REMOTE_TABLE_BYTES", limits.MEGABYTE)
    remote.routes["/lrn/Games?frags"] = route
    assert why in project.publish({"a.html": links("lrn:Games#Basketball")}).stderr
    assert f'href="{remote.url}/lrn/Games/Basketball"' in project.read("a.html")
    project.build("--strict", status=1)


def test_a_remote_that_does_not_exist_is_an_error(project, remote):
    remote.routes["/lrn/Games?frags"] = reply(404)
    project.write({"a.html": links("lrn:Games#Basketball")})
    assert "a.html:1: there is no infostructure Games" in project.build(status=1).stderr


def test_a_redirect_reaches_a_private_address_only_if_the_author_allows_it(
    project, remote, stopping, monkeypatch
):
    unnamed = stopping(MockServer(project.site))
    unnamed.routes["*"] = reply(200, FRAGS, **TEXT)
    remote.routes["/lrn/Games?frags"] = reply(302, Location=f"http://localhost:{unnamed.server_port}/table")
    assert "is a private address" in project.publish({"a.html": links("lrn:Games#Basketball")}).stderr
    assert unnamed.paths == []
    monkeypatch.setenv("LRN_ALLOW_PRIVATE", "1")
    project.build("--strict")
    assert unnamed.paths == ["/table"]


def test_plain_links_under_a_former_address_become_lrns(project, stopping, tmp_path):
    seeds = Project(tmp_path / "elsewhere", "Seeds")
    seeds.publish(
        {"index.html": page("Seeds"), "grain/index.html": page("Grain", section("Wheat"), section("Rye"))}
    )
    seeds.publish(
        {"index.html": page("Seeds", section("Wheat")), "grain/index.html": page("Grain", section("Rye"))}
    )
    lrn = stopping(lrn_serve(seeds.home)).url + "/lrn/Seeds"
    expected = {
        "https://seeds.example/pub/grain/#wheat": f"{lrn}/wheat",
        "http://SEEDS.example/pub/grain/index.html#rye": f"{lrn}/rye",
        "https://seeds.example/pub/grain": f"{lrn}/grain-page",
        "https://seeds.example/pub/grain/?q=1#figure": f"{lrn}/grain/index.html?q=1#figure",
        "https://seeds.example/pub/grain/#rye:~:text=a": f"{lrn}/grain/index.html#rye:~:text=a",
        "//seeds.example/pub": f"{lrn}/",
        "https://seeds.example/public/grain/": "https://seeds.example/public/grain/",
    }
    project.configure(f"links: {{Seeds: {{lrn: '{lrn}', was: 'https://seeds.example/pub/'}}}}")
    project.publish({"a.html": links(*expected)}, "--strict")
    assert project.read("a.html") == links(*expected.values())


@pytest.fixture(params=["sibling", "remote"])
def seeds(request, project, tmp_path, stopping):
    """Another infostructure, whose old addresses the project links to."""
    is_remote = request.param == "remote"
    seeds = Project(tmp_path / "far", "Seeds") if is_remote else project.sibling("Seeds")
    seeds.publish({"index.html": page("Seeds"), "grain.html": page("Wheat")})
    lrn = f"{stopping(lrn_serve(seeds.home)).url if is_remote else 'https://seeds.example'}/lrn/Seeds"
    project.configure(f"links: {{Seeds: {{lrn: '{lrn}', was: 'https://old.example/'}}}}")
    return seeds


def test_a_former_address_that_holds_other_content_keeps_its_meaning(project, seeds):
    seeds.publish({"index.html": page("Seeds"), "grain.html": page("Maize"), "wheat.html": page("Wheat")})
    [short] = [name for name, target in seeds.targets("short").items() if target == "wheat.html"]
    said = project.publish({"a.html": links("https://old.example/grain.html")}).output
    assert "has given this address to other content" in said
    assert f'/lrn/Seeds/{short}"' in project.read("a.html")


def test_a_rewritten_link_is_checked_by_its_name(project, seeds):
    project.publish({"a.html": links("https://old.example/grain.html")})
    project.run("check", "DOCS")
    seeds.publish({"index.html": page("Seeds")})
    eventually(
        lambda: "is lost in Seeds" in project.attempt("check", "DOCS").stdout
    )  # its resolver needs a moment


def test_an_inventory_counts_from_where_it_was_found(project, host):
    inventory = b"# Sphinx inventory version 2\n#\n#\n#\n" + zlib.compress(b"os py:module 0 os.html#m -\n")
    host.routes = {"/objects.inv": redirect("/3/objects.inv"), "/3/objects.inv": reply(200, inventory)}
    project.configure(f"links: {{Python: '{host.url}/objects.inv'}}")
    project.publish({"a.html": links("lrn:Python#os")})
    assert f'href="{host.url}/3/os.html#m"' in project.read("a.html")


def test_out_writes_a_public_copy_and_leaves_the_base_alone(project, games, tmp_path):
    project.configure("exclude: [secret.html]")
    project.write({"a.html": links("lrn:Games"), "img/a.png": "png", "secret.html": "x", ".env": "x"})
    before = snapshot(project.site)
    project.build("--out", tmp_path / "out")
    assert snapshot(project.site) == before
    assert set(snapshot(tmp_path / "out")) == {".lrn-files", "a.html", "img/a.png"}
    assert "https://games.example/lrn/Games/" in (tmp_path / "out/a.html").read_text()
    assert "within the base" in project.build("--out", project.site / "out", status=2).stderr


def test_a_namesake_on_another_host_is_not_taken_for_oneself(project, host):
    host.routes["/lrn/DOCS?frags"] = reply(200, FRAGS, **TEXT)
    project.configure(f"links: {{Partner: '{host.url}/lrn/DOCS'}}")
    project.publish({"index.html": page("Home", '<a urn="Partner#Basketball">')})
    assert f'href="{host.url}/lrn/DOCS/Basketball"' in project.read("index.html")


def test_a_page_that_cannot_be_rewritten_is_named_and_stops_no_other_site(project, games):
    project.write({"index.html": b'<meta charset="iso-2022-jp"><p>Pigs \xff<a urn="Games#Basketball">'})
    games.write({"index.html": page("Games", '<a urn="DOCS">')})
    assert "error: index.html: " in project.run("build", status=2).stderr
    assert 'href="/lrn/DOCS/"' in games.read("index.html")
