"""`lrn diff` of two pages."""

import random
import re

import pytest
import turbohtml

from support.mock_server import html
from support.pages import SPACER, page, prose, reworded, section

PARAGRAPHS = [f"<p>{prose(n, 20)}</p>" for n in range(5)]


@pytest.fixture
def diff(project):
    """Gives the differences, and leaves the marked page as `diff.page`."""

    def compare(old, new, suffix="html"):
        project.write({f"old.{suffix}": old, f"new/new.{suffix}": new})
        files = project.site / f"old.{suffix}", project.site / f"new/new.{suffix}"
        found = project.json("diff", *files, "-o", project.site / "diff.html", status=None)
        compare.page = turbohtml.parse(project.read("diff.html"))
        arrows = compare.page.select(".lrn-next[id]")
        assert [arrow.attr("id") for arrow in arrows] == [f"lrn-{n + 1}" for n in range(len(found))]
        return [(each["kind"], each["old"], each["new"]) for each in found]

    return compare


def marked(diff, tag):
    return [element.text for element in diff.page.select(f"main {tag}")]


def table(rows):
    return "<table>" + "".join(f"<tr>{''.join(f'<td>{cell}' for cell in row)}" for row in rows) + "</table>"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("<p>Pigs eat <b>al</b>most all", "<p>Pigs eat <b>near</b>ly all", [("changed", "almost", "nearly")]),
        ("<p>They like mud.", "<p>They like mud. Truly so.", [("added", "", "Truly so.")]),
        ("<p>It costs 12.50 a day", "<p>It costs 12.75 a day", [("changed", "12.50", "12.75")]),
        ("<p>a\n  <i>b</i>&nbsp;c<!-- x --><script>1</script>", "<div><P class=x>a <b>b</b> c</div>", []),
        ("<p>它们喜欢吃苹果和梨。", "<p>它们喜欢吃香蕉和梨。", [("changed", "苹果", "香蕉")]),
        ("<p>豚はリンゴが好きです", "<p>豚はバナナが好きです", [("changed", "リンゴ", "バナナ")]),
        ("<p>सूअर सेब खाते हैं", "<p>सूअर केले खाते हैं", [("changed", "सेब", "केले")]),
        ("<pre>if a:\n  <b>b</b>\n  c</pre>", "<pre>if a:\n  <b>b</b>\nc</pre>", [("removed", "  ", "")]),
        ("<pre>a(1)\nc(3)\n</pre>", "<pre>a(1)\nb(2)\nc(3)\n</pre>", [("added", "", "b(2)\n")]),
        ("<p>See <a href=a>the pigs</a>", "<p>See <a href=b>the pigs</a>", [("link", "a", "b")]),
        ("<p>See the pigs", "<p>See <a href=b>the pigs</a>", [("link", "", "b")]),
        ("<p><a href=a>x</a>", "<p><a href=./a>x</a>", []),
        ("<a href=a><h2>Pigs</h2></a>", "<a href=b><h2>Pigs</h2></a>", [("link", "a", "b")]),
        ("<img src=a.png>", "<img src=b.png>", [("changed", "[image a.png]", "[image b.png]")]),
        (
            "<p>A <img src=a alt=pig> b",
            "<p>A <img src=a alt=hog> b",
            [("changed", "[image a pig]", "[image a hog]")],
        ),
        ("<iframe src=a></iframe>", "<iframe src=b></iframe>", [("changed", "a", "b")]),
        (
            "<title>é</title><h1>Café<a href=#a>¶</a>",
            "<title>e\u0301</title><h1>Cafe\u0301<a href=#b>#</a>",
            [],
        ),
        ("<title>A</title>x", "<title>B</title>x", [("title", "A", "B")]),
        ("<p>Was <del>dear</del>", "<p>Was <del>dear</del>", []),
        ("<ul><li>a<li>b<li>c</ul>", "<ul><li>a<li>c</ul>", [("removed", "b", "")]),
        ("", "<p>All new", [("added", "", "All new")]),
        ("<p>All gone", "", [("removed", "All gone", "")]),
        (table(["ab", "cd", "ef"]), table(["ab", "ef"]), [("removed", "c | d", "")]),
        (table(["abc", "def"]), table(["ac", "df"]), [("removed", "b", ""), ("removed", "e", "")]),
        (table(["abcd"]), table(["acy"]), [("removed", "b", ""), ("changed", "d", "y")]),
        (table([["a", "\1", "c"]]), table(["ac"]), [("removed", "\1", "")]),
        (f"<a href=a>{table('x')}</a>", f"<a href=b>{table('x')}</a>", [("link", "a", "b")]),
        ("<p>v<a href=a>1</a>", "<p>v<a href=b>1</a>", [("link", "a", "b")]),
        ("<p>rm -r / tmp", "<p>rm -r /tmp", [("changed", "/ tmp", "/tmp")]),
        ("<p>苹果\n和梨", "<p>苹果和梨", []),
        ('<a class="lrn-next" id="lrn-1">a</a>', '<a class="lrn-next" id="lrn-1">a</a>', []),
        (table(["112"]), table(["122"]), [("changed", "1", "2")]),
        (table([["a", ""]]), table([["a", "b"]]), [("added", "", "b")]),
    ],
)
def test_what_differs(diff, old, new, expected):
    assert diff(old, new) == expected
    assert bool(marked(diff, "ins") + marked(diff, "del")) == any(kind != "title" for kind, _, _ in expected)


@pytest.mark.parametrize(("columns", "values"), [(10, 10**6), (10, 10), (60, 2), (3, 10), (1, 1), (10, 1)])
def test_80_changed_cells_of_6000_give_80_marks(diff, columns, values):
    rng = random.Random(columns * values)
    old = [rng.randrange(values) for _ in range(6000)]
    new = list(old)
    for at in rng.sample(range(6000), 80):
        new[at] = (old[at] + 1) % max(2, values)
    tables = (table(cells[at : at + columns] for at in range(0, 6000, columns)) for cells in (old, new))
    assert diff(*tables) == [("changed", str(a), str(b)) for a, b in zip(old, new, strict=True) if a != b]
    assert len(marked(diff, "ins")) == len(marked(diff, "del")) == 80
    assert len(marked(diff, "td")) == 6000


def test_rows_with_all_new_figures_are_known_by_their_labels(diff):
    old, new = ([[f"Town{n}", *range(n + year, n + year + 5)] for n in range(40)] for year in (100, 200))
    found = diff(table(old), table([*new, ["Newtown", *"12345"]]))
    assert [kind for kind, _, _ in found] == ["changed"] * 200 + ["added"]


def test_a_moved_section_is_marked_as_moved_with_its_edits(diff):
    feeding = section("Feeding", text=prose("food"))
    found = diff(
        page("P", feeding, *PARAGRAPHS), page("P", *PARAGRAPHS, feeding.replace(".</p>", " daily.</p>"))
    )
    assert [kind for kind, _, _ in found] == ["moved", "added"]
    assert (marked(diff, "ins"), marked(diff, "del")) == (["daily"], [])
    assert marked(diff, ".lrn-moved")[0] == "Feeding"
    (pointer,) = diff.page.select('a[href^="#lrn-move"]')
    assert diff.page.select_one(pointer.attr("href")).text == "moved here"


def test_every_paragraph_edited_a_little_is_still_paired(diff):
    texts = [prose(n, 30) for n in range(200)]
    found = diff("".join(f"<p>{text}" for text in texts), "".join(f"<p>so {text}" for text in texts[3:]))
    assert [kind for kind, _, _ in found] == ["removed", *["added"] * 197]


def random_page(texts):
    shapes = [
        "<p>{}</p>",
        "<h2>{}</h2>",
        "<ul><li>{}<li>same</ul>",
        "<pre>{}\n  x</pre>",
        "{}<br>",
        "<p><a href=x>{}</a>",
    ]
    shapes += [
        "<table><tr><td>{}<td>1</table>",
        "<dl><dt>t<dd>{}</dl>",
        "<div><b>{}</b><p>inner</p>tail</div>",
    ]
    return "".join(shapes[shape % len(shapes)].format(text) for shape, text in texts)


@pytest.mark.parametrize("seed", range(8))
def test_the_marked_page_holds_both_pages_and_nothing_else(diff, seed):
    rng = random.Random(seed)
    old = [
        (rng.randrange(99), prose(f"{seed} {n}", rng.choice([1, 3, 20])))
        for n in range(rng.choice([2, 12, 60]))
    ]
    new = [
        (shape, reworded(text, rng.choice([0, 0, 0.2, 1]), seed)) for shape, text in old if rng.random() < 0.8
    ]
    for n in range(3):
        new.insert(rng.randint(0, len(new)), (rng.randrange(99), prose(f"new {seed} {n}", 9)))
    new.insert(rng.randint(0, len(new) - 1), new.pop())
    pages = [random_page(texts) for texts in (old, new)]
    diff(*pages)
    main = diff.page.select_one("main").remove(".lrn-next, .lrn-note")

    def letters(node):
        return re.sub(r"\s", "", node.text)

    assert letters(turbohtml.parse(main.html).remove("del")) == letters(turbohtml.parse(pages[1]))
    assert sorted(letters(main.remove("ins"))) == sorted(letters(turbohtml.parse(pages[0])))


def test_in_a_browser_it_is_inert_and_the_arrows_lead_on(diff, project, other, tab):
    def restless(word):
        return page(
            "P",
            f'<script>document.title = "ran"</script><link rel=stylesheet href="{other.url}/{word}">',
            f'<img src="{other.url}/i" onerror="document.title = 1"><iframe src="{other.url}/f"></iframe>',
            f'<svg onload="document.title = 2"/><p>A <a href="javascript:document.title=3">{word} pig</a>.',
            *[f"<p>{prose(n)}" for n in range(40)],
            f'<p style="display: none">The end is {word}.<img src="data:text/html,<script>1</script>">',
            SPACER,
        )

    assert len(diff(restless("old"), restless("new"))) == 2
    tab.goto((project.site / "diff.html").as_uri())
    tab.click("text=pig")
    tab.click("text=First")
    tab.click("#lrn-1")
    assert tab.url.endswith("#lrn-2")
    assert 0 < tab.locator("#lrn-2").bounding_box()["y"] < tab.viewport_size["height"]
    assert (tab.title(), other.paths) == ("Changes: P", [])
    lines = {
        tag: tab.locator(tag).first.evaluate("e => getComputedStyle(e).textDecorationLine")
        for tag in ("ins", "del")
    }
    assert lines == {"ins": "underline", "del": "line-through"}


def test_encodings_text_files_and_other_files(diff):
    polish = '<meta charset="{}"><p>żółw'
    assert diff(polish.format("iso-8859-2").encode("iso-8859-2"), polish.format("x").encode("utf-16")) == []
    assert diff("a <b>\r\nc\r\n", "a <i>\nc\n", "txt") == [("changed", "b", "i")]
    assert diff(b"%PDF-1\0", b"%PDF-22\0", "pdf") == [("bytes", "7 bytes", "8 bytes")]


def test_deep_nesting_and_one_huge_paragraph(diff):
    assert diff("<div>" * 5000 + "a b c", "<div>" * 5000 + "a x c") == [("changed", "b", "x")]
    text = prose("huge", 30_000)
    assert diff(f"<p>A {text} b", f"<p>X {text} y") == [("changed", "A", "X"), ("changed", "b", "y")]


def test_the_terminal_diff_and_the_exit(project, other, monkeypatch):
    monkeypatch.delenv("LRN_ALLOW_PRIVATE")
    project.write({"a.html": page("P", section("Feeding", text="Twice a day."))})
    other.routes = {"/p": html(page("P", section("Feeding", text="Once a day.\x1b[2J")))}
    text = project.run("diff", project.site / "a.html", f"{other.url}/p", status=1).stdout
    assert "@@ Feeding\n changed: [-Twice-]{+Once+} a day." in text
    assert "\x1b" not in text
    assert project.run("diff", f"{other.url}/p", f"{other.url}/p").stdout == "0 differences\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.html no.html", "no.html: No such file"),
        ("a.html", "Give a second file"),
        ("a.html a.html -o a.json", "use --json"),
        ("a.html a.html --depth 1", "goes with --recursive"),
        ("a.html .", "only with another folder"),
        ("a.html a.html -o a.html", "no earlier diff"),
        ("a.html http://127.0.0.1:1/", "the connection failed"),
        ("a.html http://127.0.0.1:1/@2", "nothing has been saved"),
        ("a.html ftp://a.test/", "is not a URL"),
        ("-r a.html a.html", "is not a URL"),
    ],
)
def test_what_cannot_be_compared_says_why(project, monkeypatch, arguments, message):
    project.write({"a.html": page("A")})
    monkeypatch.chdir(project.site)
    assert message in project.run("diff", *arguments.split(), status=2).stderr
    assert project.read("a.html") == page("A")


def test_markup_that_is_no_page_is_compared_as_text(diff):
    old, new = (f"<svg><text>{animal}</text></svg>" for animal in ("Pigs", "Cows"))
    assert diff(old, new, "svg") == [("changed", "Pigs", "Cows")]


def test_a_backup_of_a_page_is_a_page(diff):
    assert diff("<p>Pigs eat", "<p>Pigs <b>eat</b>", "html.bak") == []


def test_a_link_that_moves_to_other_words_is_a_difference(diff):
    assert diff('<p><a href="/x">Pigs</a> cows', '<p>Pigs <a href="/x">cows</a>')


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "<p>It is very safe here",
            "<p>It is <del>very safe</del> here",
            [("changed", "very safe", "~~very safe~~")],
        ),
        ("<p>Give 102 mg", "<p>Give 10<sup>2</sup> mg", [("changed", "102", "10^2")]),
        ("<p>Give 10<sup>2</sup> mg", "<p>Give <b>10<sup>2</sup></b> mg", []),
        ("<li><input type=checkbox> Milk", "<li><input type=checkbox checked> Milk", [("changed", "☐", "☑")]),
        (
            '<a href="https://a.test/x;jsessionid=1A?b">x</a>',
            '<a href="https://a.test/x;jsessionid=2B?b">x</a>',
            [],
        ),
        ('<p>A<svg><path id="a1" d="M1"/></svg>', '<p>A<svg><path id="a2" d="M1"/></svg>', []),
    ],
)
def test_markup_counts_where_it_changes_the_meaning(diff, old, new, expected):
    assert diff(old, new) == expected


@pytest.mark.parametrize("seed", range(40))
def test_a_removal_is_shown_where_it_was(diff, seed):
    rng, texts = random.Random(seed), (prose(f"{seed} {number}", 8) for number in range(99))
    forms = {
        "ul": "<li>{}</li>",
        "ol": "<li><p>{}</p></li>",
        "table": "<tr><td>{}</td></tr>",
        "div": "<p>{}</p>",
    }
    groups = [(rng.choice(list(forms)), [next(texts) for _ in range(rng.randint(1, 3))]) for _ in range(4)]
    gone = {text for _, items in groups for text in items if rng.random() < 0.4}

    def markup(without):
        left = [(tag, [text for text in items if text not in without]) for tag, items in groups]
        return "".join(
            f"<{tag}>{''.join(map(forms[tag].format, items))}</{tag}>" for tag, items in left if items
        )

    diff(markup(()), markup(gone))
    main = diff.page.select_one("main").remove(".lrn-next")
    assert list(main.stripped_strings) == [text for _, items in groups for text in items]
    shown = [(one.tag, list(one.stripped_strings)) for one in main.select("ul, ol, table")]
    assert shown == [group for group in groups if group[0] != "div"]
