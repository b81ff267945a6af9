"""What a page says about its links to other sites."""

from typing import NamedTuple

from turbohtml import Document, Element

from lrn_core.html.links import logical_name

ORIGINAL = "data-originalurl"  # from the Robust Links convention
SELECTOR = f'a[href]:is([href*="//"], [{ORIGINAL}]):not(template *)'

_NO = ("no", "false", "off", "0")


class OutsideLink(NamedTuple):
    href: str
    original: str | None
    wish: bool | None  # of `data-protect`
    is_robust: bool  # its author has already given it a copy

    @classmethod
    def of(cls, anchor: Element) -> "OutsideLink | None":
        href = anchor.attr("href") or ""
        _, logical = logical_name(anchor, href)
        if logical:
            return None
        is_robust = "data-versiondate" in anchor.attrs or "data-versionurl" in anchor.attrs
        return cls(href, anchor.attr(ORIGINAL), _yes_or_no(anchor, "data-protect"), is_robust)


def outside_links(document: Document) -> list[OutsideLink]:
    return list(dict.fromkeys(filter(None, map(OutsideLink.of, document.select(SELECTOR)))))


def is_flagged(document: Document) -> bool | None:
    """Says whether a page asks for its links to be protected; None if it leaves that to the settings."""
    meta = document.select_one('meta[name="CacheURLs" i]')
    return None if meta is None else _yes_or_no(meta, "content") is not False


def _yes_or_no(element: Element, attribute: str) -> bool | None:
    return (element.attr(attribute) or "").strip().lower() not in _NO if attribute in element.attrs else None
