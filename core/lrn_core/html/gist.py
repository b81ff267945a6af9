"""What another site's page says, less all that changes while the page does not."""

import re
from typing import NamedTuple

from turbohtml import Document

from lrn_core.html.labels import tidy
from lrn_core.html.landmarks import FURNITURE, MAIN
from lrn_core.html.page import ids_of, title_of
from lrn_core.html.parsing import parse

_UNSEEN = "head, script, style, template, svg, iframe, select, textarea, noembed, noframes"
_LABELLED = ":is([class], [id]):not(html, body, main, article, section, h1, h2, h3, h4, h5, h6)"
_RESTLESS = re.compile(
    r"(?<![a-z0-9])(?:ads?|adsbygoogle|advert\w*|sponsor\w*|promo|banner|clock|counter|cookies?|timestamp)(?![a-z])",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ]|(?:\w{3},? )?(?:\d\d? \w{3,9}|\w{3,9} \d\d?,?)(?: \d{4},?)?(?: at)? )?"
    r"\d\d?:\d\d:\d\d(?:\.\d+)?(?: ?[AP]M)?|\d+ (?:second|minute|hour|day|week|month|year)s? ago",
    re.ASCII,
)


class Gist(NamedTuple):
    title: str
    heading: str
    text: str  # of its main content
    ids: frozenset[str]
    directives: list[tuple[str, str]]  # the name and content of each `<meta>`
    wants_password: bool

    @property
    def everything(self) -> str:
        return f"{self.title} {self.text}"


def read_gist(data: bytes, charset: str | None = None) -> Gist:
    document = parse(data, charset)
    title, ids = title_of(document), frozenset(ids_of(document))
    metas = [(meta.attr("name") or "", meta.attr("content") or "") for meta in document.select("meta[name]")]
    wants_password = document.select_one('input[type="password" i]') is not None
    document.remove(_UNSEEN)
    heading = document.select_one("h1")
    return Gist(
        title, tidy(heading.text) if heading else "", _main_text(document), ids, metas, wants_password
    )


def _main_text(document: Document) -> str:
    whole = len(document.text)
    for element in document.select(_LABELLED):
        label = f"{element.attr('class') or ''} {element.attr('id') or ''}"
        # A wrapper of the whole page may be called `has-ads` too.
        if (
            _RESTLESS.search(label)
            and 2 * len(element.text) < max(whole, 400)
            and not element.select_one("h1")
        ):
            element.extract()
    articles = document.select("article")
    main = document.select_one(MAIN) or (articles[0] if len(articles) == 1 else document)
    text = " ".join(" ".join(main.remove(f"aside, {FURNITURE}").strings).split())
    return _CLOCK.sub("", text) if ":" in text or " ago" in text else text
