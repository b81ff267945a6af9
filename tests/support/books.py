"""Flattening a project's site, and reading the book."""

from collections import Counter

from turbohtml import parse


def listing(*items):
    """Each item is a page's stem, or a pair of that and the items below it."""
    pairs = (item if isinstance(item, tuple) else (item, ()) for item in items)
    return "<ul>{}</ul>".format(
        "".join(
            f'<li><a href="{stem}.html">{stem}</a>{listing(*below) if below else ""}' for stem, below in pairs
        )
    )


def turn(stem, rel="next"):
    return f'<link rel="{rel}" href="{stem}.html">'


def outline(project, *options, start=None):
    """Each page's stem, after a dot for each level below the first."""
    rows = project.json("flatten", start or project.site, "--dry-run", *options)
    return " ".join(
        "." * (row["level"] - 1) + (row["page"].removesuffix(".html") or f"[{row['title']}]")
        for row in rows[1:]
        if row["included"]
    )


def reasons(project, *options):
    rows = project.json("flatten", project.site, "--dry-run", *options)
    return {row["page"]: row["reason"] for row in rows if not row["included"]}


class Book:
    """Every book is held to have no id twice and no dead link within it."""

    def __init__(self, project, *options, start=None):
        self.file = project.root / "book.html"
        (report,) = project.json("flatten", start or project.site, "-o", self.file, *options)
        self.warnings = [(found["page"], found["line"], found["problem"]) for found in report["findings"]]
        self.document = parse(self.file.read_bytes())
        self.main = self.document.select_one("main")
        self.text = " ".join(" ".join(self.main.strings).split())
        ids = Counter(element.attr("id") for element in self.document.select("[id]"))
        assert max(ids.values()) == 1
        assert {link.attr("href")[1:] for link in self.document.select('a[href^="#"]')} <= set(ids)

    @property
    def headings(self):
        return [f"{one.tag[1]} {one.text.strip()}" for one in self.document.select("h1, h2, h3, h4, h5, h6")]

    def href(self, words):
        (link,) = [link for link in self.main.select("a") if link.text == words]
        return link.attr("href")

    def reached_by(self, words):
        """The page that a link leads into, and the text there."""
        target = self.document.select_one(f'[id="{self.href(words)[1:]}"]')
        return target.closest("[data-page]").attr("data-page"), target.text.strip()
