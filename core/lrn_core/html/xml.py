"""Reading XML: drawings, sitemaps and feeds. It loads no entity and nothing from the network."""

from collections.abc import Iterator

from lxml import etree

from lrn_core.html.links import STYLE_TEXT, Link, slots_of, style_links

_FEED_ENTRIES = ("item", "entry")
_FEED_DATES = ("lastBuildDate", "pubDate", "updated", "date")


def read_drawing(data: bytes) -> tuple[list[Link], frozenset[str]]:
    """Returns the links and the ids of an SVG file."""
    links, ids = [], set()
    for tag, element in _elements(data):
        values = {_local_name(name): value for name, value in element.attrib.items()}
        line = element.sourceline or 0
        for attribute, use, scan in slots_of(tag):
            if attribute == STYLE_TEXT:
                links += style_links(element.text or "", line)
            elif value := values.get(attribute):  # which covers `xlink:href`, under any prefix
                links += [Link(span.url, tag, line, use) for span in scan(value) if span.url]
        ids.add(values.get("id", ""))
    return links, frozenset(ids - {""})


def read_sitemap(data: bytes) -> tuple[list[str], list[str]]:
    """Returns the URLs of the pages that a sitemap lists, and those of the further sitemaps."""
    urls: dict[str, list[str]] = {"url": [], "sitemap": []}
    for tag, element in _elements(data):
        if tag == "loc" and (parent := element.getparent()) is not None:
            urls.get(_local_name(parent.tag), []).append((element.text or "").strip())
    return urls["url"], urls["sitemap"]


def without_feed_date(data: bytes) -> bytes:
    """Returns a feed less the time at which it was generated, and any other XML as it is."""
    elements = list(_elements(data))
    first_entry = next((at for at, (tag, _) in enumerate(elements) if tag in _FEED_ENTRIES), None)
    if first_entry is None:
        return data
    for tag, element in elements[:first_entry]:
        if tag in _FEED_DATES:
            element.text = ""
    _, root = elements[0]
    return etree.tostring(root)


def _elements(data: bytes) -> Iterator[tuple[str, etree._Element]]:
    """Yields each element with its local name, as far as the file makes sense."""
    # Without `huge_tree`, lxml drops all that follows a deep or a large node.
    parser = etree.XMLParser(recover=True, huge_tree=True, resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError:
        return
    for element in () if root is None else root.iter(etree.Element):
        yield _local_name(element.tag), element


def _local_name(name: object) -> str:
    _namespace, _, qualified = str(name).rpartition("}")
    _prefix, _, local = qualified.rpartition(":")
    return local
