"""Which pages `lrn flatten` takes, and in what order."""

import random

import pytest

from lrn_core import limits
from support.books import Book, listing, outline, reasons, turn
from support.mock_server import MockServer, html, redirect, reply
from support.pages import page, prose, stub


def mention(stem, attributes=""):
    return f'<p>As we show in <a href="{stem}.html" {attributes}>{stem}</a> later on.</p>'


def write(project, index, plain="", **pages):
    """A page is its body, or its body and its head."""
    pages = {**dict.fromkeys(plain.split(), ""), "index": index, **pages}
    for stem, parts in pages.items():
        body, head = parts if isinstance(parts, tuple) else (parts, "")
        project.write({f"{stem}.html": page(stem.title(), body, head=head)})


SEE_ALSO = "<h2>See also</h2>" + listing("d", "c")
ORDERS = {
    "contents beat a mention": (listing("a", "b", "c"), {"a": mention("c") + mention("index")}, "a b c"),
    "also the start's own": (mention("c") + listing("a", "b", "c"), {}, "a b c"),
    "also further down": (listing("a", "b"), {"a": mention("d"), "b": listing("c", "d")}, "a b .c .d"),
    "see also is no contents": (listing("a", "b"), {"a": SEE_ALSO, "b": listing("c", "d")}, "a b .c .d"),
    "nested lists": (listing(("a", ["b", ("c", ["d"])])), {}, "a .b .c ..d"),
    "contents beat next": ((listing("b", "a"), turn("a")), {"a": ("", turn("b"))}, "b a"),
    "next beats a mention": (
        (mention("c"), turn("a")),
        {"a": (listing("c"), turn("b")), "b": ("", turn("c")), "c": ("", turn("index"))},
        "a b c",
    ),
    "next fills a gap": (listing("a", "c"), {"a": ("", turn("b")), "b": ("", turn("c"))}, "a b c"),
    "next as a word": ('<a href="b.html">Next</a>', {"b": '<p>Next: <a href="a.html">A</a>'}, "b a"),
    "up gives levels": (
        ("", turn("a")),
        {"a": ("", turn("b")), "b": ("", turn("a", "up") + turn("c")), "c": ("", turn("index", "up"))},
        "a .b c",
    ),
    "mentions alone": (mention("b") + mention("a"), {"b": mention("a") + mention("c")}, "b .c a"),
    "a menu with groups": (
        f"<nav><ul><li>Basics{listing('b', 'a')}<li>More{listing('c')}</ul></nav>{listing('c')}",
        {},
        "[Basics] .b .a [More] .c",
    ),
    "a menu that unfolds": (
        f"<nav>{listing('a', 'd')}</nav>",
        {"a": f"<nav>{listing(('a', ['c', 'b']), 'd')}</nav>"},
        "a .c .b d",
    ),
    "short cuts before the contents": (listing("c", "a") + listing("a", "b", "c"), {}, "a b c"),
    "lines": (
        '1. <a href="b.html">B</a><br>Chapter 2: <a href="a.html">A</a> - on a',
        {"b": SEE_ALSO},
        "b .d .c a",
    ),
    "a table": ('<table><tr><td>1<td><a href="b.html">B</a><tr><td>2<td><a href="a.html">A</a>', {}, "b a"),
    "an index among chapters": (listing("a", "b").replace(">a<", ">Index<"), {}, "a b"),
    "only in a footer": (listing("a") + f"<footer>{mention('b')}</footer>", {"a": mention("c")}, "a .c b"),
}


@pytest.mark.parametrize(("index", "pages", "expected"), ORDERS.values(), ids=ORDERS)
def test_order(project, index, pages, expected):
    write(project, index, "a b c d", **pages)
    assert outline(project) == expected


@pytest.mark.parametrize("seed", range(8))
def test_any_tree_comes_out_in_its_order_whatever_else_is_linked(project, seed):
    rng = random.Random(seed)
    order, levels, children = ["index"], [0], {"index": []}
    for number in rng.sample(range(100), 25):
        level = rng.randint(1, min(4, levels[-1] + 1))
        parent = next(stem for stem, above in zip(order[::-1], levels[::-1], strict=True) if above < level)
        children[parent].append(stem := f"p{number}")
        order, levels, children[stem] = [*order, stem], [*levels, level], []
    for stem, following in zip(order, [*order[1:], None], strict=True):
        body = "".join(map(mention, rng.sample(order, 3))) + listing(*children[stem])
        project.write(
            {f"{stem}.html": page(stem, body, head=turn(following) if following and seed % 2 else "")}
        )
    assert outline(project).split() == ["." * (n - 1) + s for s, n in zip(order, levels, strict=True)][1:]
    book = Book(project)
    assert book.headings == [f"{n + 1} {s}" for s, n in zip(order, levels, strict=True)]
    assert all(book.text.count(prose(stem)) == 1 for stem in order)


def test_depth_counts_levels_and_a_chain_is_one(project):
    write(project, listing(("a", ["b"])), "c", b=listing("c"))
    assert [outline(project, "--depth", depth) for depth in range(4)] == ["", "a", "a .b", "a .b ..c"]
    assert reasons(project, "--depth", 1) == {"b.html": "it is deeper than --depth 1"}
    write(project, ("", turn("p0")), **{f"p{n}": ("", turn(f"p{n + 1}") * (n < 7)) for n in range(8)})
    assert len(outline(project, "--depth", 1).split()) == 8


def test_it_stays_at_or_below_the_start(project):
    write(project, listing("guide/index"), "other")
    project.write({"guide/index.html": page("G", listing("a", "../other")), "guide/a.html": page("A")})
    for start in ("guide", "guide/index.html"):
        assert outline(project, start=project.site / start) == "a"
    assert outline(project, "--include", "../other.html", start=project.site / "guide") == "a ../other"


def test_a_chapter_among_others_is_taken_alone(project):
    up = turn("index", "up")
    write(
        project,
        (listing(("a", ["b"]), "c"), turn("a")),
        a=(listing("b") + mention("c") + mention("note") + mention("index"), up + turn("b")),
        b=("", turn("a", "up") + turn("c")),
        c=("", up),
        note="",
    )
    assert set(outline(project, start=project.site / "a.html").split()) == {"b", "note"}


def test_a_folder_with_no_start_page_goes_by_name_and_frames_are_parts(project):
    project.write({f"ch{n}.html": page(f"C{n}") for n in (10, 2, 1)})
    assert outline(project) == "ch1 ch2 ch10"
    project.write({"index.html": '<frameset><frame src="ch2.html"><frame src="ch1.html"></frameset>'})
    assert outline(project) == "ch2 ch1"


def test_the_authors_word(project):
    chain = {
        "a": ("", turn("b")),
        "b": (listing("b1"), turn("c")),
        "c": mention("d", 'data-flatten="EXCLUDE"'),
    }
    write(project, listing("a", "b", "c"), "d b1 alone", **chain)
    assert outline(project) == "a b .b1 c"
    assert "exclude" in reasons(project)["d.html"]
    assert outline(project, "--exclude", "B.html", "--include", "alone.html") == "a c alone"
    assert outline(project, "--ignore", "b1") == "a b c"
    write(project, listing("a", "b", "c").replace('"b.html"', '"b.html" data-flatten="exclude"'), **chain)
    assert outline(project) == "a c"
    write(project, ("", turn("a")), **chain)
    assert outline(project, "--exclude", "b.html") == "a c"


def test_further_sites(project, other):
    other.routes = {
        "/g/": html(page("Guest", listing("one", "../out"))),
        "/g/one.html": html(page("One")),
        "/out.html": html(page("Out")),
    }
    link = f'<p>See <a href="{other.url}/g/" data-flatten="{{}}">our guest</a> too.'
    guest, both = f"{other.url}/g/", f"{other.url}/g/ .{other.url}/g/one"
    write(project, link.format(""))
    assert (reasons(project), other.paths) == ({guest: "it is on another site"}, [])
    assert outline(project, "--include", guest) == both
    write(project, link.format("include"))
    assert outline(project) == guest
    write(project, link.format("site"))
    assert outline(project) == both
    assert "/out.html" not in other.paths


def test_duplicates_and_print_all_pages_go(project):
    write(project, listing("a", "all", "b", "home", "old") + '<p>Or <a href="./">here</a>.', "a b")
    whole = page("Everything", *(f"<h2>{t}</h2><p>{prose(t)}</p>" for t in ("A", "B")), intro="")
    project.write({"home.html": project.read("index.html"), "all.html": whole, "old.html": stub("b.html")})
    assert outline(project) == "a b"
    assert reasons(project) == {
        "all.html": "it repeats 2 other pages",
        "home.html": "it is the same as index.html",
    }


def test_a_site_on_the_web(project, host, stopping, tmp_path):
    private = stopping(MockServer(tmp_path))
    image = f'<img src="{private.url}/i.png"><img src="file:///etc/hostname"><a href="file:///etc/">f</a>'
    project.write({"doc/index.html": page("Doc", listing("old", "secret", "b", "away"), image)})
    project.write({"doc/a.html": page("A"), "robots.txt": "User-agent: *\nDisallow: /doc/secret"})
    host.routes = {
        "/doc/old.html": redirect("a.html"),
        "/doc/away.html": redirect("/robots.txt"),
        "/doc/b.html": reply(
            body="<h1>Пчёлы</h1>".encode("koi8-r"), Content_Type="text/html; charset=koi8-r"
        ),
    }
    book = Book(project, start=f"{host.url}/doc")
    assert book.headings == ["1 Doc", "2 A", "2 secret", "2 Пчёлы"]
    assert "robots.txt forbids it" in book.text
    assert (private.paths, "/doc/secret.html" in host.paths, book.href("f")) == ([], False, None)


def test_an_infostructure_keeps_its_private_pages_and_links_by_its_names(project):
    write(project, listing("a", "secret") + '<p>Get <a href="x.zip">it</a> now.', "a secret")
    project.write({"x.zip": "PK"})
    project.configure("exclude: [secret.html]\nlrn: https://agri.test/lrn/DOCS")
    book = Book(project, start="DOCS")
    assert prose("Secret") not in book.text
    assert book.href("it") == "https://agri.test/lrn/DOCS/x.zip"


def test_endless_sites_meet_a_limit(project, other, monkeypatch):
    monkeypatch.setattr(limits, "BOOK_PAGES", 20)
    other.routes = {"*": lambda handler: html(page("P", head=turn(len(other.seen))))(handler)}
    assert "more than 20 pages" in project.run("flatten", other.url, "--dry-run", status=2).stderr


@pytest.mark.parametrize(("pattern", "left"), [("../faq.html", "faq"), ("/faq.html", "../faq")])
def test_a_pattern_tells_a_page_from_its_namesake_above(project, pattern, left):
    book = {"b/index.html": page("Book", listing("faq", "../faq")), "b/faq.html": page("Inner")}
    project.write({"index.html": page("Home"), "faq.html": page("Outer"), **book})
    options = ["--include", "../faq.html", "--exclude", pattern]
    assert outline(project, *options, start=project.site / "b") == left
