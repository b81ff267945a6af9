"""Reads both sides of a pair, and matches their sections by title. Nothing here compares body text."""

import re
import shutil
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import lxml.html
from lxml.html import HtmlElement

T = TypeVar("T")
Truth = dict[str, tuple[list[str], str]]  # old location -> acceptable new ones (none if deleted), evidence
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


class Site:
    def __init__(self, root: Path, leave_out: str = "$^") -> None:
        paths = (path.relative_to(root).as_posix() for path in root.rglob("*.html") if path.is_file())
        self.root = root
        self.pages = {path: parse(root / path) for path in sorted(paths) if not re.search(leave_out, path)}

    def keep(self, pages: Iterable[str]) -> None:
        self.pages = {page: self.pages[page] for page in ("index.html", *pages)}

    def copy(self, folder: Path) -> None:
        assert "index.html" in self.pages
        for page in self.pages:
            (folder / page).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.root / page, folder / page)

    def has(self, location: str) -> bool:
        page, _, anchor = location.partition("#")
        return page in self.pages and (not anchor or anchor in self.pages[page].xpath("//@id | //a/@name"))

    @cached_property
    def words(self) -> set[str]:
        return {
            word for page in self.pages.values() for word in re.findall(r"\w+", " ".join(page.itertext()))
        }

    def top(self, page: str) -> list[str]:
        """The page, and the anchors of its title."""
        titles = self.pages[page].xpath("//h1")
        return [page, *(f"{page}#{anchor}" for title in titles[:1] for anchor in anchors(title))]

    def places(self, page: str, heading: HtmlElement) -> list[str]:
        found = [f"{page}#{anchor}" for anchor in anchors(heading)]
        return self.top(page) if set(found) & set(self.top(page)) else found

    def sections(self, pages: Iterable[str]) -> dict[str, tuple[str, HtmlElement]]:
        """By title, where only one heading of these pages has it."""
        found = ((page, heading) for page in pages for heading in self.pages[page].iter(*HEADINGS))
        return unique((plain(heading.text_content()), (page, heading)) for page, heading in found)


class Pair(NamedTuple):
    old: Site
    new: Site
    truth: Truth
    source: str


def parse(path: Path) -> HtmlElement:
    text = path.read_bytes().decode(errors="replace")
    return lxml.html.document_fromstring(text.encode(), lxml.html.HTMLParser(encoding="utf-8"))


def unique(items: Iterable[tuple[str, T]]) -> dict[str, T]:
    items = list(items)
    counts = Counter(key for key, _ in items)
    return {key: value for key, value in items if key and counts[key] == 1}


def plain(title: str) -> str:
    """Without its number, case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", re.sub(r"^\s*(\d+\.)+\d*\s", "", title)).lower()


def anchors(heading: HtmlElement, labels: bool = True) -> list[str]:
    """The heading's own, those of a section that it opens, and the empty labels just before it."""
    opens = "parent::section/@id" if not heading.xpath("preceding-sibling::*[normalize-space()]") else "@id"
    found = heading.xpath(f"{opens} | @id | .//a/@name | .//a/@id")
    for before in heading.itersiblings("*", preceding=True) if labels else ():
        if before.tag not in ("a", "span") or (before.text_content() + (before.tail or "")).strip():
            break
        found += before.xpath("@id | @name")
    return [anchor for anchor in dict.fromkeys(found) if not re.search(r"\s", anchor)]


def by_title(old: Site, new: Site, pages: dict[str, list[str]], evidence: str) -> Truth:
    """Each old page goes to the first of its new ones, and its sections to any of them."""
    truth: Truth = {}
    for page, successors in pages.items():
        truth[page] = new.top(successors[0]), evidence
        sections = new.sections(successors)
        for title, (_, heading) in old.sections([page]).items():
            if title not in sections or heading.tag == "h1":
                continue
            places = new.places(*sections[title])
            for anchor in anchors(heading, labels=False) if places else ():
                if old.pages[page].xpath("count(//*[@id=$a] | //a[@name=$a])", a=anchor) == 1:
                    truth[f"{page}#{anchor}"] = places, "same-title"
    return truth


def described(project: str, versions: str, licence: str, obtained: str, truth: str) -> str:
    return (
        f"Project: {project}\nVersions: {versions}\nLicence: {licence}\nObtained: {obtained}\nTruth: {truth}"
    )
