"""The pairs that are held out. Score a change on them once it is finished, and do not read their misses."""

import json
import re
import zlib
from pathlib import Path

from ..measuring import run
from .packages import debian, generators, must, sdist
from .truth import HEADINGS, Pair, Site, Truth, described, plain, unique


def biopython(work: Path) -> Pair:
    package = "python-biopython-doc"
    (before, first), (after, last) = (debian(package, r, work) for r in ("bullseye", "trixie"))
    (before / package / "Doc/index.html").write_text('<title>Index</title><a href="Tutorial.html">Read</a>')
    old, new = Site(before / package / "Doc", "/"), Site(after / package / "html/Tutorial")
    headings = old.pages["Tutorial.html"].iter(*HEADINGS)
    titles = unique((plain(re.sub(r"^Chapter\s\d+", "", h.text_content())), h.get("id")) for h in headings)
    sections = new.sections(new.pages)
    sections = {title: at for title, at in sections.items() if at[0] != "chapter_align.html"}  # all new text
    truth: Truth = {
        f"Tutorial.html#{anchor}": (new.places(*sections[title]), "same-title")
        for title, anchor in titles.items()
        if anchor and title in sections
    }
    assert not {"LogisticRegression", "kNN"} & new.words
    chapter = "//*[@id][preceding::h1[1]/@id=$a or @id=$a][self::h2 or self::h3 or @id=$a]/@id"
    for anchor in old.pages["Tutorial.html"].xpath(chapter, a=titles["supervisedlearningmethods"]):
        truth[f"Tutorial.html#{anchor}"] = [], "name-is-gone"
    source = described(
        "Biopython's tutorial, moved from HeVeA (LaTeX, one page) to Sphinx (a page a chapter)",
        f"{first} -> {last}",
        "Biopython License Agreement or BSD-3-Clause",
        f"Debian's {package}; the old index.html is ours.",
        "titles that are unique in both manuals. A chapter on modules that are gone is deleted.",
    )
    return Pair(old, new, truth, source)


def inventory(site: Site) -> dict[str, str]:
    """Where each symbol is, by its name from the class on: the generators place re-exports differently."""
    lines = zlib.decompress((site.root / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode().splitlines()
    places = {(name, url.replace("$", name)) for name, _, _, url, *_ in map(str.split, lines)}
    places = {
        (re.sub(r"^([a-z_]\w*\.)+", "", name), re.sub("/#", "/index.html#", url)) for name, url in places
    }
    return unique(place for place in places if site.has(place[1]))


def paramiko(work: Path) -> Pair:
    before, after = sdist("paramiko", "2.7.2", work), sdist("paramiko", "4.0.0", work)
    options = ("--docformat=restructuredtext", "--privacy=HIDDEN:**._*", "--html-output", work / "old")
    run(generators() / "pydoctor", *options, before / "paramiko", statuses=(0, 2))  # 2: faulty docstrings
    (docs := after / "reference").mkdir()
    (docs / "index.md").write_text("# Paramiko\n")
    for module in after.glob("paramiko/[a-z]*.py"):
        (docs / f"{module.stem}.md").write_text(f"::: paramiko.{module.stem}\n")
    style = {"docstring_style": "sphinx", "filters": ["!^_"], "show_if_no_docstring": True}
    style |= {"show_source": False, "show_root_heading": True, "heading_level": 1}
    plugin = {"mkdocstrings": {"handlers": {"python": {"options": style}}}}
    config = {"site_name": "Paramiko", "docs_dir": docs.name, "theme": "readthedocs", "plugins": [plugin]}
    (after / "api.yml").write_text(json.dumps(config))
    must(generators() / "mkdocs", "build", "-f", after / "api.yml", "-d", work / "new")
    old, new = Site(work / "old", "Index|^(all-|undocced)"), Site(work / "new", "404")
    truth: Truth = {}
    successors = inventory(new)
    for name, location in inventory(old).items():
        if name in successors:
            top = new.top(successors[name].partition("#")[0])
            truth[location] = top if successors[name] in top else [successors[name]], "symbol-index"
        elif name.partition(".")[0] not in new.words:
            truth[location] = [], "name-is-gone"
    source = described(
        "Paramiko's API, built by pydoctor (a page a class), then by mkdocstrings (a page a module)",
        "2.7.2 -> 4.0.0",
        "LGPL-2.1-or-later",
        "built from the source distributions on PyPI, with our own settings; indexes left out.",
        "both generators' objects.inv. A top-level name that is nowhere in the new manual is deleted.",
    )
    return Pair(old, new, truth, source)


PAIRS = (biopython, paramiko)
