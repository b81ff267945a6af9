"""The pairs to develop against. Each function builds its two sides in an empty folder."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..measuring import run
from .packages import debian, debian_source, generators, must, sdist
from .truth import Pair, Site, Truth, by_title, described, plain, unique


def ghostscript(work: Path) -> Pair:
    (before, first), (after, last) = (debian("ghostscript-doc", r, work) for r in ("bullseye", "trixie"))
    for page in list(before.glob("ghostscript/*.htm*")):
        page.with_suffix(".html").write_bytes(re.sub(rb'(="?[\w-]+\.htm)\b', rb"\1l", page.read_bytes()))
    old = Site(before / "ghostscript", "History|News")
    new = Site(after / "ghostscript/html", "News|genindex|search|^(toc|header|footer)")
    pages = {page: [page] for page in old.pages if page in new.pages and page != "index.html"}
    pages["Devices.html"].append("UnsupportedDevices.html")
    pages["subclass.html"] = ["DeviceSubclassing.html"]
    pages["sample_downscale_device.html"] = ["SampleDownscaleDevice.html"]
    source = described(
        "Ghostscript's manual, moved from hand-written HTML to Sphinx",
        f"{first} -> {last}",
        "AGPL-3.0-or-later",
        "Debian's ghostscript-doc; release notes and indexes left out; .htm became .html, in links too.",
        "pages of the same name (two renamed ones are model-labelled), and in them titles that are unique on"
        " both sides. No deletion rows.",
    )
    return Pair(old, new, by_title(old, new, pages, "same-page-name"), source)


def outline(site: Site, page: str, links: str, path: str = "") -> Iterator[tuple[str, str]]:
    """The chain of titles that leads to each page below this one."""
    yield path, page
    for link in site.pages[page].xpath(links):
        if link.get("href") in site.pages:
            yield from outline(site, link.get("href"), links, f"{path}/{plain(link.text_content())}")


def gnuplot(work: Path) -> Pair:
    (before, first), (after, last) = (debian("gnuplot-doc", r, work) for r in ("bullseye", "trixie"))
    old, new = Site(before / "gnuplot/htmldocs"), Site(after / "gnuplot/html")
    children = "//ul[@class='ChildLinks']/li/a | //ul[@class='ChildLinks']/li[not(a)]/ul/li/a"
    subtopics = "//table[contains(., 'Subtopics')]//li/a"
    tops = {plain(link.text_content()): link.get("href") for link in old.pages["index.html"].xpath(children)}
    parts = {
        "gnuplot": "Overview.html",
        "plottingstyles": "Plotting_Styles.html",
        "commands": "Commands.html",
    }
    olds = [entry for part in parts for entry in outline(old, tops[part], children, part)]
    news = [entry for part, top in parts.items() for entry in outline(new, top, subtopics, part)]
    olds, news = ([e for e in side if not re.search("/setshow|/functions/", e[0])] for side in (olds, news))
    old.keep(page for _, page in olds)
    new.keep(page for _, page in news)
    found = unique(news)
    truth = {page: ([found[path]], "same-titles") for path, page in unique(olds).items() if path in found}
    source = described(
        "gnuplot's manual, moved from LaTeX2HTML (node12.html) to its own doc2web (loc345.html)",
        f"{first} -> {last}",
        "gnuplot",
        "Debian's gnuplot-doc; the overview, plotting styles and commands, without set, show and single"
        " functions.",
        "the same chain of titles from the top of the table of contents. No deletion rows.",
    )
    return Pair(old, new, truth, source)


def ocamlgraph(work: Path) -> Pair:
    package = "libocamlgraph-ocaml-doc"
    (before, first), (after, last) = (debian(package, r, work) for r in ("bullseye", "trixie"))
    large = r"\b(Builder|Classic|Imperative|Mcs_m|Md|Merge|Minsep|Nonnegative|Oper|Pack|Persistent|Rand)\b"
    old = Site(before / package / "html/api", f"^(type|index)_|^{large}")
    new = Site(after / package / "html/ocamlgraph", f"^Graph/{large}|argument-")
    modules = unique((re.sub("^Graph/|module-type-|/index.html", "", page), page) for page in new.pages)
    names = {page: page.removesuffix(".html").replace(".", "/") for page in old.pages}
    pages = {page: [modules[name]] for page, name in names.items() if name in modules}
    source = described(
        "OCamlgraph's API, moved from ocamldoc to odoc, which repeats a signature wherever it is used",
        f"{first} -> {last}",
        "LGPL-2.1-only with a linking exception",
        f"Debian's {package}; indexes, signature listings, functors' arguments and twelve modules left out.",
        "the same qualified module name, and in it titles that are unique on both sides. Values and types"
        " have no rows, as ocamldoc gives them no heading. No deletion rows.",
    )
    return Pair(old, new, by_title(old, new, pages, "same-module"), source)


def java_member(page: str, anchor: str) -> str:
    """Javadoc 9's form of a later anchor: <init>(int[],T) in Box.html was Box-int:A-T-."""
    anchor = anchor.replace("<init>", Path(page).stem.rpartition(".")[2])
    return re.sub("[(,)]", "-", anchor).replace("[]", ":A")


def jsoup(work: Path) -> Pair:
    before, first = debian("libjsoup-java-doc", "bullseye", work)
    code = debian_source("jsoup", "trixie", work) / "src/main/java"
    options = ("--ignore-source-errors", "-Xdoclint:none", "-notimestamp", "-encoding", "UTF-8")
    must("javadoc", *options, "-d", work / "html", "-sourcepath", code, "-subpackages", "org.jsoup")
    lists = r"class-use/|-(use|tree|frame|noframe|all|index)\.html"
    old, new = Site(before / "libjsoup-java/api", lists), Site(work / "html", lists)
    truth: Truth = {}
    for page in (page for page in old.pages if page.startswith("org/")):
        if (successor := page.replace("Whitelist", "Safelist")) not in new.pages:
            continue
        truth[page] = new.top(successor), "same-class"
        ids = new.pages[successor].xpath("//section[@class='detail']/@id")
        members = unique((java_member(successor, anchor), anchor) for anchor in ids)
        for anchor in old.pages[page].xpath("//a[following-sibling::*[1]/li/h4]/@name"):
            if match := members.get(anchor.replace("Whitelist", "Safelist")):
                truth[f"{page}#{anchor}"] = [f"{successor}#{match}"], "same-signature"
            elif anchor.partition("-")[0] not in new.words | {"Whitelist"}:
                truth[f"{page}#{anchor}"] = [], "name-is-gone"
    source = described(
        "jsoup's API, moved from Javadoc 9 (HTML 4, frames) to Javadoc 17; pages stay, and anchors change",
        f"{first} -> 1.15.3",
        "MIT",
        "Debian's libjsoup-java-doc, and javadoc run on trixie's source; indexes and lists of uses left out.",
        "the same class, member and parameter types, with Whitelist renamed Safelist. A member whose name is"
        " nowhere in the new manual is deleted.",
    )
    return Pair(old, new, truth, source)


def cmd2(work: Path) -> Pair:
    before, after = sdist("cmd2", "2.4.3", work), sdist("cmd2", "2.7.0", work)
    must(generators() / "pip", "install", "--target", work / "imports", before, "cmd2-ext-test")
    sphinx = (
        generators() / "sphinx-build",
        "-D",
        "extensions=sphinx.ext.autodoc,sphinx.ext.autosectionlabel",
    )
    run(*sphinx, before / "docs", work / "old", env={"PYTHONPATH": str(work / "imports")}, statuses=(0,))
    config = (after / "mkdocs.yml").read_text()  # these plugins need the repository, or go unused
    config = re.sub(r"(?m)^  - (git-revision|include-markdown|macros).*\n(    .*\n)*", "", config)
    (after / "mkdocs.yml").write_text(config)
    must(generators() / "mkdocs", "build", "-f", after / "mkdocs.yml", "-d", work / "new")
    old, new = Site(work / "old", "^api/|genindex|search|^py-"), Site(work / "new", "^api/|404")
    names = {page: re.sub(r"(?<!index)\.html", "/index.html", page) for page in old.pages}
    pages = {page: [name] for page, name in names.items() if name in new.pages}
    source = described(
        "cmd2's user guide, moved from Sphinx (reStructuredText) to Material for MkDocs (Markdown)",
        "2.4.3 -> 2.7.0",
        "MIT",
        "built from the source distributions on PyPI; the API reference and indexes left out.",
        "source files of the same name, and in them titles that are unique on both sides. No deletion rows.",
    )
    return Pair(old, new, by_title(old, new, pages, "same-page-name"), source)


PAIRS = (ghostscript, gnuplot, ocamlgraph, jsoup, cmd2)
