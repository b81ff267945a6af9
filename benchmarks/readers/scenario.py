"""A made-up site in two editions, and where each old link should lead. WebLinker has no say in that."""

from typing import NamedTuple

from support.pages import prose

QUERY = "from=mail"


class Section(NamedTuple):
    """A heading and its text. The first of a page is its title and introduction."""

    heading: str
    seed: str  # the same in both editions for the same content

    @property
    def paragraphs(self) -> list[str]:
        """More than a window holds, so that no two headings are in view at once."""
        return [prose(f"{self.seed} {number}", words=8) for number in range(22)]


def _page(*sections: str) -> list[Section]:
    """Each is a heading, followed by `=` and a seed unless it is its own."""
    return [Section(text.partition("=")[0], text.rpartition("=")[2]) for text in sections]


FIRST = {
    "index": _page("Farm"),
    "pigs": _page("Pigs", "Housing"),
    "bees": _page("Bees", "Hives", "Swarms"),
    "cows": _page("Cows", "Milking", "Grazing", "Branding"),
    "crops": _page("Crops", "Wheat", "Apples"),
    "hens": _page("Hens", "Feeding=Feeding hens"),
    "ducks": _page("Ducks", "Feeding=Feeding ducks"),
    "news": _page("News", "Lambing"),
    "guide/index": _page("Guide", "Fences"),
    "goats": _page("Goats", "Cheese"),  # deleted
}
SECOND = {
    "index": _page("Farm"),
    "swine": _page("Swine=Pigs", "Housing"),  # renamed
    "insects/bees": _page("Bees", "Hives"),  # moved, and a section deleted
    "cows": _page("Cows", "Milking", "Pasture=Grazing"),  # a section renamed, and one deleted
    "grain": _page("Grain=Crops", "Wheat"),  # split
    "fruit": _page("Fruit", "Apples"),
    "poultry": _page("Poultry=Hens", "Feeding=Feeding hens", "Ducks", "Feeding=Feeding ducks"),  # merged
    "archive/news": _page("Old news=News", "Lambing"),
    "news": _page("News=Later news", "Harvest"),  # a reused path
    "guide": _page("Guide", "Fences"),  # a folder's index became a file
}
STUBS = {"crops": "grain", "pigs": "swine"}  # the generator writes these itself

# The seeds whose short names are followed too.
NAMED_AS_FOLDER = ("Pigs", "News", "Guide")
NAMED_IN_QUERY = ("Apples", "Feeding ducks", "Lambing", "Branding", "Goats")

UNMOVED = "Milking"


class Link(NamedTuple):
    """An old link. With no `page`, the reader is to be told that it is gone."""

    address: str  # from the site's root
    seed: str
    page: Section | None = None  # the first section of the page to arrive at
    in_view: tuple[Section, ...] = ()  # any of these; with none, a notice

    @property
    def is_short_name(self) -> bool:
        return self.address.startswith("lrn/")


def old_links(spelling, frags: str) -> list[Link]:
    """Returns a link to each page and section of the first edition, and some of their short names.

    `spelling` is the generator's, and `frags` is the first edition's frags.txt.
    """
    names = {}
    for name, target in (line.split()[:2] for line in frags.splitlines() if line and line[0] != "#"):
        names.setdefault(target, name)
    links = []
    for path, sections in FIRST.items():
        for section in sections:
            fragment = "" if section is sections[0] else f"#{section.heading.lower()}"
            addresses = []
            if fragment or path not in ("index", "news"):  # those two addresses still have a page
                addresses.append(f"{spelling.address(path)}?{QUERY}{fragment}")
            if section.seed in NAMED_AS_FOLDER:
                addresses.append(f"lrn/DOCS/{names[spelling.file(path)]}/?{QUERY}")
            if section.seed in NAMED_IN_QUERY:
                addresses.append(f"lrn/DOCS/?name={names[spelling.file(path) + fragment]}&{QUERY}")
            links += [Link(address, section.seed, *_outcome(section, sections[0])) for address in addresses]
    # A page's short name, with the id of a section that went elsewhere.
    address = f"lrn/DOCS/{names[spelling.file('crops')]}/?{QUERY}#apples"
    return [*links, Link(address, "Apples", *_outcome(FIRST["crops"][2], FIRST["crops"][0]))]


def _outcome(section: Section, title: Section) -> tuple[Section | None, tuple[Section, ...]]:
    places = {new.seed: (page[0], new) for page in SECOND.values() for new in page}
    if section.seed in places:
        page, new = places[section.seed]
        return page, (new, page) if section is title else (new,)  # a merged page may open at its top
    return (places[title.seed][0] if title.seed in places else None), ()
