"""How much of what Chromium shows of each page is in its book, as HTML and as PDF, and in its saved copy.

    python benchmarks/faithful.py [--show] SITE...    # folders of HTML, with their styles and scripts

Words are those of a page's main content, less its navigation, footer and line numbers, and the bars of
its tabs, whose labels go to their panels. `kept` is the
share that is there in order. `twice` counts words that are there more often than in the page with all its
tabs open. A PDF's lines break anywhere, so it is compared letter by letter.
It needs Poppler's pdftotext.
"""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import normalize

import measuring  # noqa: F401 (it puts the tests' servers on the path)
from playwright.sync_api import sync_playwright
from rapidfuzz.distance import Indel, LCSseq

from lrn_core.html.inert import make_inert
from support.mock_server import MockServer
from support.servers import program

SEEN = """([selector, isOpened]) => {
  const root = selector.map(one => document.querySelector(one)).find(Boolean);
  if (isOpened) {
    root.querySelectorAll("details").forEach(one => one.open = true);
    root.querySelectorAll("[role=tabpanel], .tabbed-block, .sd-tab-content, .boring").forEach(one => {
      one.hidden = false; one.style.setProperty("display", "block", "important");
    });
  }
  let hidden = "nav, .katex-html, .linenos, .headerlink, .md-source-file, footer";
  const labels = ".tabbed-labels, [role=tablist]";
  root.querySelectorAll(labels).forEach(one => one.style.setProperty("display", ""));
  hidden += isOpened ? "" : `, ${labels}`;
  root.querySelectorAll(hidden).forEach(one => one.style.setProperty("display", "none", "important"));
  const pictures = [...root.querySelectorAll("img, svg:not(svg *)")].filter(
    one => one.getBoundingClientRect().width > 1
      && !one.closest("button, summary, a[title], [aria-hidden=true]"));
  return [root.innerText, pictures.length];
}"""
# A page's parts stand within it, so the last is taken out first. The first page's title is the book's.
IN_BOOK = """() => Object.fromEntries([...document.querySelectorAll("[data-page]")].reverse().map(one => {
  const title = one.parentElement.tagName === "MAIN" ? document.title + " " : "";
  one.querySelectorAll(".lrn-resumed").forEach(line => line.remove());
  const notes = [...one.querySelectorAll(".lrn-note")];
  const pictures = one.querySelectorAll("img").length + notes.filter(n => /image/.test(n.innerText)).length;
  notes.forEach(note => note.remove());
  const facts = [title + one.innerText, pictures];
  one.remove();
  return [one.dataset.page, facts];
}))"""
# A copy has a picture's description in its place.
STAND_INS = """[...document.querySelectorAll("i")].filter(one => one.innerText[0] === "[")
  .map(one => one.remove()).length"""
CONTENT = ["article", "[role=main]", "main", "body"]


def words(text):
    return re.findall(r"\w+", normalize("NFKC", text).casefold())


def flatten(*arguments):
    command = [Path(sys.executable).with_name("lrn"), "flatten", *arguments]
    subprocess.run(command, check=True, capture_output=True)


def measure(site, tab, scratch, show):
    server = MockServer(site)
    tab.route("**", lambda r: r.continue_() if r.request.url.startswith((server.url, "file:")) else r.abort())
    flatten(site, "-o", scratch / "book.html")
    flatten(site, "-o", scratch / "book.pdf")
    tab.goto((scratch / "book.html").as_uri())
    book = tab.evaluate(IN_BOOK)
    totals, shown_letters = Counter(), []
    for name, in_book in reversed(book.items()):
        if not (site / name).is_file():
            continue
        tab.goto(f"{server.url}/{name.removesuffix('index.html')}")
        (text, pictures), (opened, _) = (tab.evaluate(SEEN, [CONTENT, one]) for one in (False, True))
        data = (site / name).read_bytes()
        data = (
            data if b"<article" in data else re.sub(rb"(</?)main\b", rb"\1article", data)
        )  # to find it again
        tab.set_content(make_inert(data, "text/html", "utf-8", tab.url).markup)
        placeholders = tab.evaluate(STAND_INS)
        copy, copied_pictures = tab.evaluate(SEEN, [CONTENT, False])
        shown = words(text)
        shown_letters.append("".join(shown))
        totals.update(pages=1, words=len(shown), pictures=pictures)
        for kind, (result, count) in {
            "book": in_book,
            "copy": (copy, copied_pictures + placeholders),
        }.items():
            there, most = words(result), Counter(words(opened))
            twice = {word: more for word, more in (Counter(there) - most).items() if word in most}
            totals.update({kind: LCSseq.similarity(shown, there), f"{kind} pictures": min(count, pictures)})
            totals[f"{kind} twice"] += sum(twice.values())
            if show:
                gaps = [
                    " ".join(shown[a:b])
                    for step, a, b, _, _ in Indel.opcodes(shown, there)
                    if step == "delete"
                ]
                print(f"  {kind} {name}: {count}/{pictures}; lacks {gaps}; twice {twice}"[:500])
    server.stop()
    extracted = subprocess.run(
        ["pdftotext", "-raw", scratch / "book.pdf", "-"], check=True, capture_output=True
    )
    printed = "".join(words(extracted.stdout.decode()))
    letters = "".join(shown_letters)
    print(f"{site.name}: {totals['pages']} pages, {totals['words']:,} words, {totals['pictures']} pictures")
    for kind in ("book", "copy"):
        kept = totals[kind] / totals["words"]
        twice, pictures = totals[f"{kind} twice"], totals[f"{kind} pictures"]
        print(f"  {kind}: kept {kept:.2%}, twice {twice}, pictures {pictures}")
    print(f"  PDF: kept {LCSseq.similarity(letters, printed) / len(letters):.2%}", flush=True)


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        for folder in (Path(argument).resolve() for argument in sys.argv[1:] if argument != "--show"):
            with TemporaryDirectory() as scratch:
                measure(folder, browser.new_page(), Path(scratch), "--show" in sys.argv)
