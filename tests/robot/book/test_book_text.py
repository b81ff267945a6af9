"""What the book that `lrn flatten` writes is like."""

import base64
import random
import re

import pytest

from lrn_core import limits
from lrn_core.errors import LrnError
from lrn_robot.book.flatten import import_weasyprint
from support.books import Book, listing
from support.pages import page, prose, section

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
STEMS = ["index", "a", "b", "c"]

SOUP_TAGS = {"div", "p", "ul", "li", "dl", "dt", "dd", "table", "tr", "td", "h1", "h2", "h3", "b", "pre"}
SOUP_TAGS |= {"details", "blockquote", "section", "span", "center"}

THEMES = {
    "landmarks": "<header>{0} NOISE</header><div>{1} NOISE</div><main>{content}</main><footer>NOISE</footer>",
    "divs": '<div><div><h1>NOISE Ltd</h1><a href="/">NOISE</a></div>'
    "<div>{content}</div>NOISE 9:0{number}</div>",
    "a bar": '<table><tr><th>{0}<tr><td><a href="{1}.html">NOISE weiter</a><td>{1}</table><hr>{content}',
    "a table": '<table><tr><td><a href="a.html">NOISE</a><br>NOISE<td>{content}</table><i>NOISE</i>',
    "loose": '<b>Next:</b> <a href="{1}.html">NOISE {1}</a><br>{content}<hr><address>NOISE</address>',
}


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_boilerplate_goes_and_content_stays(project, theme):
    for number, stem in enumerate(STEMS):
        content = f"<h2>{stem}</h2><p>{prose(stem)}<p>Mind the step.<p>{prose(number)}"
        content += listing(*STEMS[1:]) * (stem == "index")
        body = theme.format(stem, STEMS[(number + 1) % 4], content=content, number=number)
        project.write({f"{stem}.html": f"<title>{stem}</title>{body}"})
    book = Book(project)
    assert book.headings == ["1 index", "2 a", "2 b", "2 c"]
    texts = [f"{stem} {prose(stem)} Mind the step. {prose(n)}" for n, stem in enumerate(STEMS)]
    assert book.text == " ".join(texts).removeprefix("index ")
    assert not book.main.select("table")


def test_pages_that_all_say_the_same_keep_it(project):
    project.write({f"{stem}.html": page(stem, intro="To be written.") for stem in "abc"})
    project.write({"index.html": page("Index", listing(*"abc"))})
    assert Book(project).text.count("To be written.") == 3


def test_parts_stand_where_they_are_linked(project):
    index = (
        f"<h2>One</h2>{listing('a')}<h2>Two</h2><ul><li><a href=b.html>b</a> - about bees</ul>"
        "<p>Lastly <a href=c.html>c</a> is odd.</p><p>The end."
    )
    a = f'<h1>A</h1><div class="toc"><p>Contents</p>{listing("a1")}</div><p>Opening words.'
    a1 = "<title>A1</title><h4>Deep</h4><h6>Deeper</h6><div class=note><h3>Note</h3>Mind.</div><h4>Last</h4>"
    project.write({"index.html": page("Book", index, intro=""), "a.html": a, "a1.html": a1})
    project.write({"b.html": "<h1>B</h1>Bees.", "c.html": "<h1>C</h1>Cows."})
    book = Book(project, "--title", "<Farm>")
    assert book.text == (
        "One A Opening words. A1 Deep Deeper Note Mind. Last Two b - about bees B Bees. "
        "Book, continued Lastly c is odd. C Cows. Book, continued The end."
    )
    assert "|".join(book.headings) == "1 <Farm>|2 One|3 A|4 A1|5 Deep|6 Deeper|5 Last|2 Two|3 B|3 C"
    assert [link.text for link in book.document.select("nav > ol > li > ol > li > a")] == ["A", "B", "C"]


def test_links_land_on_their_own_pages_ids(project):
    hrefs = ["a.html#use", "b.html#use", "b.html#caf%C3%A9 1", "b.html#old", "b.html?x#nope", "../up.html#x"]
    links = "".join(f'<a href="{href}">L{number}</a> and ' for number, href in enumerate(hrefs))
    b = section("Use", text='<a href="#use">own</a> or <a href="https://x.test/a b">far</a>.')
    project.write(
        {
            "index.html": page("I", listing("a", "b"), f"<p>See {links}", section("Use 2", "use-2")),
            "../up.html": page("Up"),
            "a.html": page("A", section("Use")),
            "b.html": page("B", b, section("Café", "café 1"), '<p><a name="old">Old</a> words'),
        }
    )
    book = Book(project)
    assert [book.reached_by(words) for words in ("L0", "L1", "own", "L2", "L3", "L4")] == [
        ("a.html", "Use"),
        *(("b.html", text) for text in ("Use", "Use", "Café", "Old", "B")),
    ]
    assert (book.href("far"), book.href("L5")[:8]) == ("https://x.test/a%20b", "file:///")
    assert [problem[:29] for _, _, problem in book.warnings] == ["that page has no such fragmen"]
    assert Book(project, "--root", "https://agri.test/docs/").href("L5") == "https://agri.test/up.html#x"


def test_the_file_stands_alone_and_runs_nothing(project, other, tab):
    other.routes = {}
    body = (
        '<img src="../shared/p.png"><img data-src="d.svg" src="x.gif"><object data="d.svg"></object>'
        '<svg width="99"><text y="9">inline</text></svg><a href="javascript:alert(1)">js</a>'
        '<p onclick="alert(1)" style="background: url(x.png)">Text<script>document.title = "ran"</script>'
        f'<iframe src="{other.url}/f"></iframe><link rel="stylesheet" href="{other.url}/s.css">'
        "<div><label>Linux</label><label>Mac</label></div><div><div>apt</div><div>brew</div></div>"
        '<details><summary>More</summary>Folded</details><p class="ad">Buy<p data-flatten="exclude">Aside'
    )
    drawing = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    project.write(
        {"index.html": page("I", listing("a")), "a.html": page("A", body, intro=""), "d.svg": drawing}
    )
    project.write({"../shared/p.png": PNG})
    book = Book(project, "--drop", ".ad")
    assert book.warnings == []
    assert book.text.partition("] ")[2] == "Linux apt Mac brew More Folded"
    assert not book.main.select("script, [onclick], [style], iframe, details, [href^=javascript]")
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(book.file.as_uri())
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert (requests, other.paths, tab.title()) == ([book.file.as_uri()], [], "I")


def test_bad_pages_leave_notes_and_the_rest_is_made(project):
    project.write(
        {
            "index.html": page("I", listing("gone", "latin", "mixed", "open", "cut", "junk", "last")),
            "latin.html": '<meta charset="iso-8859-1"><h1>Café</h1><table><tr><td><b>é'.encode("latin-1"),
            "mixed.html": b'<meta charset="utf-8"><h1>Mixed</h1>\n<p>caf\xe9\n<img src="no.png" alt="Pig">',
            "open.html": '<h1>Open</h1><img src="last.html">\n<!-- and',
            "cut.html": "<h1>Cut</h1>Text\n\n<script>x",
            "junk.html": PNG,
            "last.html": '<h1>Last</h1><p id="last">Still <a href="nor.html">here</a> now.'.encode("utf-16"),
        }
    )
    book = Book(project)
    assert sorted((name, line, problem.split(",")[0]) for name, line, problem in book.warnings) == [
        ("cut.html", 3, "<script> is never closed"),
        ("index.html", 5, "a page is missing: it is not text"),
        ("index.html", 5, "a page is missing: there is no such file"),
        ("last.html", 1, "it is missing: there is no such file"),
        ("mixed.html", 2, "some bytes are not UTF-8"),
        ("mixed.html", 3, "an image is missing: there is no such file"),
        ("open.html", 1, "an image is missing: it is not an image"),
        ("open.html", 2, "the page ends within a comment"),
    ]
    assert len(book.main.select(".lrn-note")) == 8
    assert "2 Café" in book.headings
    assert not book.main.select_one("#last").closest("b, table")
    project.run("flatten", project.site, "-o", book.file, "--strict", status=1)


@pytest.mark.parametrize("seed", range(8))
def test_tag_soup_loses_no_page_and_no_text(project, seed):
    rng = random.Random(seed)
    tags = sorted(SOUP_TAGS)

    def soup(stem):
        pieces = [
            *(f"<{rng.choice(tags)} id={rng.choice('xyz')}>" for _ in range(25)),
            *(f"</{rng.choice(tags)}>" for _ in range(12)),
            *(f'<a href="{other}.html#x">{other}</a>' for other in STEMS * 2),
            *(f" {stem}word{'abcdef'[number]}x " for number in range(6)),
        ]
        return "".join(rng.sample(pieces, len(pieces)))

    project.write({f"{stem}.html": soup(stem) for stem in STEMS})
    book = Book(project)
    text = book.document.text
    assert [
        stem + letter for stem in STEMS for letter in "abcdef" if f"{stem}word{letter}x" not in text
    ] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Say where"),
        (["-o", "book.docx"], ".html or .pdf"),
        (["-o", "site/index.html"], "no earlier book"),
        (["--dry-run", "--drop", "a["], "not a CSS selector"),
    ],
)
def test_what_cannot_be_done_is_said(project, monkeypatch, options, message):
    monkeypatch.chdir(project.root)
    project.write({"index.html": page("I")})
    assert message in project.run("flatten", "site", *options, status=2).stderr
    assert project.read("index.html") == page("I")


def test_a_pdf_has_bookmarks_and_page_numbers_fits_and_reads_nothing_else(project, other):
    try:
        import_weasyprint()
    except LrnError as error:
        pytest.skip(str(error))
    from pypdf import PdfReader

    outer = f'<image href="{other.url}/i.png"/><image href="{(project.site / "p.png").as_uri()}"/>'
    wide = "<table><tr>" + f"<td>{'w' * 40}" * 3 + f"</table><pre>{'c' * 300}</pre>"
    project.write(
        {
            "index.html": page("Book", listing("a", "b"), intro=""),
            "a.html": page(
                "Alpha", '<p>See <a href="b.html#deep">that</a> too.', wide, "<div>" * 600 + "Low"
            ),
            "b.html": page("Beta", section("Deep"), '<img src="d.svg">'),
            "d.svg": f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{outer}</svg>',
            "p.png": PNG,
        }
    )
    project.run("flatten", project.site, "-o", project.root / "book.pdf", "--paper", "a5")
    pdf = PdfReader(project.root / "book.pdf")
    texts = [" ".join(sheet.extract_text().split()) for sheet in pdf.pages]
    assert [mark.title for mark in pdf.outline[1] if not isinstance(mark, list)] == ["Alpha", "Beta"]
    assert [letter for letter in texts[1] if letter.isdigit()] == ["3", "4", "4", "2"]
    assert "(p. 4)" in texts[2]
    assert "Low" in texts[2]
    assert max(map(len, texts[2].split())) < 80
    assert "w" * 30 not in texts[2]
    assert (other.paths, list(pdf.pages[3].images)) == ([], [])


def test_a_pdf_numbers_lists_as_the_page_does(project):
    pypdf = pytest.importorskip("pypdf")
    lists = "<ol start=4><li>w<li>x<li value=9>y</ol><ol type=a><li>z</ol><ol reversed><li>u<li>v</ol>"
    project.write({"index.html": page("Book", lists, intro="")})
    project.run("flatten", project.site, "-o", project.root / "book.pdf")
    text = pypdf.PdfReader(project.root / "book.pdf").pages[0].extract_text()
    assert re.findall(r"(\w)\.", text) == list("459a21")


def test_cards_keep_their_words_and_a_list_of_sections_beside_the_text_goes(project):
    card = '<article><a href="a.html"><h2>Pigs</h2><p>All about them.</p></a></article>'
    pigs = f"<title>Pigs</title><main><article><h1>Pigs</h1>{section('Feeding')}</article>"
    pigs += '<ul><li><a href="#feeding">Feeding</a></ul>'
    project.write({"index.html": page("Farm", card, "<p>The end."), "a.html": pigs})
    book = Book(project)
    assert (book.text.count("All about them."), book.text.count("Feeding")) == (1, 1)
    assert book.headings == ["1 Farm", "2 Pigs", "3 Feeding"]


def test_content_that_looks_like_boilerplate_stays(project):
    def drug(number):
        warning = "<h2>Warnings</h2><p>Never with alcohol.</p>"
        return page(f"Drug {number}", f"<p>{number}00</p>" if number == 1 else warning).replace(
            "<h1>", "<main><h1>"
        )

    plain = (
        "<aside>DANGER, see <a href=d1.html>this</a></aside><p>Press <button>Save</button> now.</p>"
        "<blockquote>Moo<footer>A cow</footer></blockquote><div><header><h2>Tasks</h2></header>"
        "<ul><li><input type=checkbox disabled checked> Milk</ul></div><textarea>x = 1</textarea>"
        '<svg viewBox="0 0 600 300" width="100%"><path d="M0 0L9 9"/></svg>'
    )
    pages = {f"d{number}.html": drug(number) for number in range(1, 5)}
    project.write(
        {"index.html": page("Book", listing("d1", "d2", "d3", "d4", "e")), "e.html": page("E", plain)} | pages
    )
    book = Book(project)
    assert book.text.count("Warnings Never with alcohol.") == 3
    for words in ("100", "DANGER", "Press Save now", "A cow", "Tasks", "☑ Milk", "x = 1"):
        assert words in book.text
    assert book.main.select_one("img").attr("width") == "600"
    assert (
        "no page matches site/d1.html"
        in project.run("flatten", project.site, "--dry-run", "--exclude", "site/d1.html").stderr
    )


def test_a_bar_goes_though_markup_cuts_the_titles_in_it(project):
    def chapter(number):
        bar = f'<table><td><a href="c{number + 1}.html">Next</a><td>The <b>SQL</b> part {number + 1}</table>'
        return page(f"The SQL part {number}", bar * (number < 3))

    project.write(
        {"index.html": page("Book", listing("c1", "c2", "c3"))}
        | {f"c{n}.html": chapter(n) for n in (1, 2, 3)}
    )
    assert "Next" not in Book(project).text


@pytest.mark.parametrize(
    "start",
    [
        f'<title>Farm</title><h1 class="sr-only">Farm</h1>{listing("a")}',
        page("Farm", '<map name="m"><area href="a.html" alt="A"></map><p>More.'),
        page("Farm", f'<div class="noprint">{listing("a")}</div><p>More.'),
    ],
)
def test_titles_and_contents_that_are_for_the_screen_only(project, start):
    pigs = f'<title>Pigs</title><h1 class="visually-hidden">Pigs</h1><p>{prose(1)}'
    project.write({"index.html": start, "a.html": pigs})
    assert "2 Pigs" in Book(project).headings


@pytest.mark.parametrize(
    ("width", "kept"), [("12cm", ["453"]), ("400.5", ["400"]), ("4mm", ["15"]), ("1em", ["16"])]
)
def test_a_drawing_keeps_its_size_in_any_unit(project, width, kept):
    project.write({"index.html": page("Farm", f'<svg width="{width}"><polyline points="0,0 9,9"/></svg>')})
    assert [image.attr("width") for image in Book(project).main.select("img")] == kept


def test_a_book_with_too_many_pages_to_keep_parsed_is_the_same(project, monkeypatch):
    def chapter(stem, *body):
        return page(
            stem.title(), *body, section("Notes", text=prose(stem)), "<p>Printed by the Farm Press</p>"
        )

    ahead = '<p>As <a href="c.html#notes">a later part</a> and <a href="d.html">another</a> show.</p>'
    project.write({"index.html": chapter("farm", listing("a", "b")), "a.html": chapter("a", ahead)})
    project.write({"b.html": chapter("b", listing("c")), "c.html": chapter("c"), "d.html": chapter("d")})
    whole = Book(project).file.read_bytes()
    monkeypatch.setattr(limits, "BOOK_PARSED_BYTES", 0)
    monkeypatch.setattr(limits, "BOOK_SAMPLE", 3)
    book = Book(project)
    assert book.file.read_bytes() == whole
    assert (book.href("a later part"), "Farm Press" in book.text) == ("#notes-5", False)


def test_a_page_without_a_title_takes_what_a_reader_sees_of_its_link(project):
    entry = '<ul><li><a href="b.html">Bees<span class="sr-only"> (new window)</span></a></ul>'
    project.write({"index.html": page("Farm", entry, f"<p>{prose(1)}"), "b.html": f"<p>{prose(2)}"})
    assert "2 Bees" in Book(project).headings
