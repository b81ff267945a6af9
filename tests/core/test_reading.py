"""What a reader sees of a page is the same in a book, in a diff and in a saved copy."""

import base64

import pytest
from turbohtml import parse

from lrn_core.html.inert import make_inert
from support.books import Book
from support.pages import page

DOT = "data:image/gif;base64,R0lGODlhAQABAAAAACw="
TICK = '<svg viewBox="0 0 512 512" aria-hidden="true"><path d="M0 0L9 9"/></svg>'
MATH = "<math><semantics><mi>x</mi><annotation>x</annotation></semantics></math>"
LINE = '<div class="line"><div aria-hidden="true">{}</div><div>{}</div></div>'
CASES = {
    "KaTeX": (
        f'Let <span class="katex"><span>{MATH}</span><span class="katex-html">x</span></span> be',
        "Let x be",
    ),
    "MathJax": (
        f"Let <mjx-container>{TICK}<mjx-assistive-mml>{MATH}</mjx-assistive-mml></mjx-container>",
        "Let x",
    ),
    "drawn": (f"Let <mjx-container>{TICK}</mjx-container> be", "Let PICTURE be"),
    "styled letters": ('Let <mjx-container><mjx-c class="mjx-c78"></mjx-c></mjx-container>', "Let x"),
    "source": (
        'Let <span class="MathJax_Preview">n</span><script type="math/tex">n<1</script> be',
        "Let n<1 be",
    ),
    "ticks": (f"<table><tr><td>Pigs<td>{TICK}</table>", "Pigs PICTURE"),
    "icon": (f'<p>See <a href="https://a.test/">this{TICK}</a> too', "See this too"),
    "lazy": (f'<p>A <img data-src="{DOT}" src="x.gif"><noscript><img src="{DOT}"></noscript>', "A PICTURE"),
    "dark twin": (
        f'<p>A <img src="{DOT}" class="only-light"><img src="{DOT}" class="only-dark">',
        "A PICTURE",
    ),
    "plea": ("<p>Text<noscript>Please turn on JavaScript.</noscript>", "Text"),
    "accordion": (
        '<button aria-controls="a">Why?</button><div id="a" hidden>Because.</div>',
        "Why? Because.",
    ),
    "tabs": (
        "<div><ul><li role=tab>Linux<li role=tab>Mac</ul>"
        "<div><p role=tabpanel>apt<p role=tabpanel hidden>brew</div></div>",
        "Linux apt Mac brew",
    ),
    "tabs without scripts": (
        "<div><input type=radio checked><label>Linux</label><div>apt</div>"
        "<input type=radio><label>Mac</label><div>brew</div></div>",
        "Linux apt Mac brew",
    ),
    "tasks": (
        "<ul><li><label><input type=checkbox checked></label> Milk<li><input type=checkbox> Feed</ul>",
        "☑ Milk ☐ Feed",
    ),
    "form": (
        "<form><p>Fill <input value=Ann> <input type=password value=no> "
        "<select><option>a<option selected>b</select>"
        "<textarea>Dear pig</textarea><button>Send</button></form>",
        "Fill [Ann] [b] Dear pig Send",
    ),
    "numbered lines": (
        f"<pre>{LINE.format(1, 'a = 1')}{LINE.format(2, 'b = 2')}<button>Copy</button></pre>",
        "a = 1 b = 2",
    ),
    "gutter": (
        '<table class="highlighttable"><td class="linenos"><pre>1</pre><td><pre>a = 1</pre></table>',
        "a = 1",
    ),
}


def in_book(project):
    return Book(project).main


def in_diff(project):
    project.run(
        "diff", project.site / "index.html", project.site / "index.html", "-o", project.root / "diff.html"
    )
    return parse((project.root / "diff.html").read_bytes()).select_one("main")


def in_copy(project):
    return parse(make_inert(project.read("index.html").encode(), "text/html", None, "https://a.test/").markup)


@pytest.fixture(params=[in_book, in_diff, in_copy])
def shown(request, project):
    def show(markup):
        project.write({"index.html": page("Farm", markup, intro="")})
        return request.param(project).remove("h1")

    return show


@pytest.mark.parametrize(("markup", "expected"), CASES.values(), ids=CASES)
def test_each_thing_is_there_once(shown, markup, expected):
    result = shown(markup)
    for image in result.select("img"):
        image.tag, image.text = "span", "PICTURE"
    assert " ".join(" ".join(result.strings).split()) == expected


def test_each_line_of_code_is_a_line(shown):
    assert shown(CASES["numbered lines"][0]).select_one("pre").text == "a = 1\nb = 2\n"


def test_a_drawing_takes_along_the_glyphs_that_it_shares(shown):
    glyphs = '<svg style="display: none"><defs><path id="MJX-7" d="M1 2L3 4"/></defs></svg>'
    [image] = shown(f'{glyphs}<p>Let <svg width="2ex"><use href="#MJX-7"/></svg> be').select("img")
    drawing = parse(base64.b64decode(image.attr("src").partition(",")[2]))
    assert drawing.select_one(drawing.select_one("use").attr("href")).attr("d") == "M1 2L3 4"
    assert image.attr("width") == "16"


def test_only_an_image_may_be_data(shown):
    assert (
        shown('<p>See <a href=" data:text/html,<script>1</script>">this</a> too').select("[href*=data]") == []
    )
