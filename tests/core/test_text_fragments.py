"""A heading with no id is reached by quoting it. Only a browser can say where that lands."""

import random

import pytest

from lrn_core.html.page import Detail, read_page
from support.pages import SPACER, page, prose

IS_IN_VIEW = """number => {
  const box = document.querySelectorAll("h2")[number].getBoundingClientRect();
  return box.bottom > 0 && box.top < innerHeight;
}"""


def spaced(*parts):
    """Returns a page on which no two headings are on the screen at once."""
    return page("Alpha", *(part.replace("<h2", f"{SPACER}<h2") for part in parts), SPACER)


def targets_in_order(project):
    """Returns the table's target for each `h2`, in the order of the page."""
    sections = read_page((project.site / "a.html").read_bytes(), None, Detail.TEXT).sections
    targets = [f"a.html#{section.fragment}" for section in sections[1:]]
    assert set(targets) <= set(project.targets("short").values())
    return targets


def misses(project, host, tab):
    from playwright.sync_api import TimeoutError

    missed = []
    for number, target in enumerate(targets_in_order(project)):
        tab.goto("about:blank")
        tab.goto(f"{host.url}/{target}")
        try:
            tab.wait_for_function(IS_IN_VIEW, arg=number, timeout=5000)
        except TimeoutError:
            missed.append((number, target))
    return missed


HARD = {
    "line break": "<h2>Feeding<br>pigs</h2><p>Twice a day.</p><h2>Feeding <br> cows</h2><p>Once.</p>",
    "repeat": "<h2>Notes</h2><p>Keep it dry and cool.</p><h2>Notes</h2><p>Keep it dry and warm.</p>",
    "same text below": "<h2>Returns</h2><p>None.</p><p>Oats.</p><h2>Returns</h2><p>None.</p><p>Rye.</p>",
    "same text around": "".join(f"<p>Top</p><h2>Use</h2><p>See:</p><p>{crop}</p>" for crop in ("Oat", "Rye")),
    "accents": "<p>Resume at the cafe, Soren, on the Strasse.</p>"
    "<h2>Résumé</h2><p>One.</p><h2>CAFÉ</h2><p>Two.</p><h2>Søren</h2><p>Three.</p><h2>Straße</h2><p>Four.</p>",
    "quotes": "<p>See what's new.</p><h2>What’s new</h2><p>Goats.</p>",
    "japanese": "<p>まず概要を読み、いんすとーる、それから設定を変更します。</p>"
    "<h2>概要</h2><p>これは農<b>場の</b>本です。</p>"
    "<h2>設定</h2><p>設定を保存します。次に再起動します。</p><h2>インストール</h2><p>手順です。</p>",
    "ruby": "<h2><ruby>農場<rp>(</rp><rt>のうじょう</rt><rp>)</rp></ruby>の動物</h2><p>豚です。</p>",
    "thai": "<p>อ่านการติดตั้งก่อน</p><h2>การติดตั้ง</h2><p>ขั้นตอนแรกคือดาวน์โหลด</p>",
    "long": f"<h2>{'豚と牛と羊の飼育方法' * 30}</h2><p>一。</p><h2>{prose('long')}</h2><p>Two.</p>",
    "decorations": '<h2>Pigs <span aria-hidden="true">and</span> cows</h2><p>One.</p>'
    '<h2>Hens <img alt="" width=9 height=9> ducks</h2><p>Two.</p><h2>Oats&nbsp; rye</h2><p>Three.</p>'
    "<h2><div>Part 1</div><div>Soil</div></h2><p>Four.</p><h2>Bar&shy;ley</h2><p>Five.</p>"
    "<h2>Figs <svg width=9 height=9></svg> dates</h2><p>Six.</p><h2>The <q>best</q> hay</h2><p>Seven.</p>",
    "picture": '<h2><img alt="Tractors" width=9 height=9></h2><p>They pull ploughs.</p>',
    "what follows": "<p>Sow, reap, mill, bake, eat.</p><h2>Sow</h2><p><b>I</b>n spring.</p>"
    "<h2>Reap</h2><p hidden>Unseen.</p><p>In autumn.</p><h2>Mill</h2><pre>a  = 1\nb = 2</pre>"
    '<h2>Bake</h2><p style="display: none">No.</p><p>An hour.</p><h2>Eat</h2>',
    "split earlier": "<p>On <b>g</b>oats.</p><h2>Goats</h2><p>They climb.</p>",
}


@pytest.mark.parametrize("kind", HARD)
def test_a_text_fragment_lands_on_its_heading(project, host, tab, kind):
    project.publish({"a.html": spaced(HARD[kind])})
    assert misses(project, host, tab) == []


WORDS = [
    "pig",
    "Pig",
    "pigs",
    "café",
    "cafe",
    "it's",
    "it’s",
    "a-b",
    "1.5",
    "(x)",
    "概要",
    "設定",
    "の",
    "。",
]
JOINTS = [" ", " ", " ", "", "<br>", "\n", "&nbsp;", ", "]


def random_text(rng, most):
    words = rng.choices(WORDS, k=rng.randint(1, most))
    marked = (f"<em>{word}</em>" if rng.random() < 0.2 else word for word in words)
    return "".join(word + rng.choice(JOINTS) for word in marked)


@pytest.mark.parametrize("seed", range(2))
def test_on_random_pages_of_few_words_each_lands(project, host, tab, seed):
    rng = random.Random(seed)
    parts = [
        f"<h2>{random_text(rng, 2)}</h2><p>{random_text(rng, 6)} no{number}</p><p>{random_text(rng, 6)}</p>"
        for number in range(12)
    ]
    project.publish({"a.html": spaced(*parts)})
    assert misses(project, host, tab) == []


def test_of_two_copies_of_a_section_the_one_that_is_shown_is_reached(project, host, tab):
    copy = "<h2>Crops</h2><ul><li>Oats<li>Rye<li>Hay<li>Figs</ul>"
    style = "<style>.narrow { display: none }</style>"
    project.publish({"a.html": spaced(style, copy, f'<p>More.</p><div class="narrow">{copy}</div>')})
    tab.goto(f"{host.url}/{targets_in_order(project)[1]}")
    tab.wait_for_function(IS_IN_VIEW, arg=0)


def test_context_is_no_part_of_a_place(project):
    def publish(before):
        notes = "<h2>Notes</h2><p>None.</p>"
        project.publish({"a.html": page("Alpha", f"<p>Notes None.</p><p>{before}</p>{notes}")})
        return project.where("notes")

    assert publish("Oats.") == "live a.html#:~:text=Oats.-,Notes"
    assert publish("Rye.") == "live a.html#:~:text=Rye.-,Notes"
