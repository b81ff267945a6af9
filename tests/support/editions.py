"""Two editions of a made-up manual, from a seed, with where each of its pages and sections went.

Text, heading, id, place and links each change by a chance of their own, so that every mix of evidence occurs,
and many pairs are close calls. Deleted content often leaves something behind that only looks like it.
"""

import copy
import random
from dataclasses import dataclass, field
from itertools import count

from support.pages import prose, reworded

_STOCK_HEADINGS = ("Usage", "Options", "Examples", "Notes")
_STOCK_TEXTS = [prose(f"stock {number}", 25) for number in range(3)]


@dataclass(eq=False)
class Part:
    """A page or a section."""

    heading: str
    text: str
    name: str  # its id, or the name of its file
    parts: list = field(default_factory=list)
    links: list = field(default_factory=list)  # (text, part)
    heading_link: "Part | None" = None
    is_stub: bool = False  # a page that only redirects, to its first link
    was: list = field(default_factory=list)  # the addresses whose content it has

    def tree(self):
        yield self
        for part in self.parts:
            yield from part.tree()


@dataclass
class Editions:
    old: dict  # HTML by path
    new: dict
    truth: dict  # for each old address, the new one or None


def editions(seed, pages=40):
    return _Author(seed).write(pages)


class _Author:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.numbers = count(1)
        self.seed = seed
        self.are_pages_numbered = seed % 3 == 1
        self.new_folder = "v2.0" if seed % 3 == 2 else "v1.0"

    def write(self, size):
        pages = [self.page() for _ in range(size)]
        parts = [part for page in pages for part in page.tree()]
        for part in parts:
            for target in self.rng.sample(parts, self.rng.choice((0, 0, 1, 3))):
                part.links.append((self.rng.choice(("here", "here", self.words(2))), target))
        old, addresses = self.publish(pages, "v1.0")
        for part, address in addresses.items():
            part.was = [address]
        new, now = self.publish(self.edited(copy.deepcopy(pages)), self.new_folder)
        went = {was: address for part, address in now.items() for was in part.was}
        return Editions(old, new, {address: went.get(address) for address in addresses.values()})

    def words(self, number):
        return prose((self.seed, next(self.numbers)), number).rstrip(".")

    def chance(self, share):
        return self.rng.random() < share

    def part(self):
        heading = self.rng.choice(_STOCK_HEADINGS) if self.chance(0.2) else self.words(self.rng.randint(1, 4))
        text = self.words(self.rng.choice((0, 4, 12, 30, 60, 140)))
        if self.chance(0.15):
            text = f"{self.words(3)} {self.rng.choice(_STOCK_TEXTS)}"
        if self.chance(0.1):
            heading += f" {self.rng.choice((3, 7, 1.2, 2024))}"
        return Part(heading, text, self.name_for(heading))

    def name_for(self, heading):
        spelt, number = heading.lower().replace(" ", "-"), next(self.numbers)
        return self.rng.choice((spelt, spelt, "note", self.words(2).replace(" ", "-"), f"s{number}"))

    def page(self):
        page = self.part()
        page.parts = [self.part() for _ in range(self.rng.choice((0, 0, 2, 4, 10)))]
        for section in page.parts:
            section.parts = [self.part() for _ in range(self.rng.choice((0, 0, 0, 2, 3)))]
        return page

    def edited(self, pages):
        site = Part("", "", "", pages)
        for part in [*site.tree()][1:]:
            self.revise(part)
        for parent in [*site.tree()]:
            for part in [*parent.parts]:
                self.rearrange(part, parent, site)
        self.rng.shuffle(site.parts)
        return site.parts

    def revise(self, part):
        part.text = reworded(part.text, self.rng.choice((0, 0, 0.1, 0.25, 0.4, 0.6, 1)), next(self.numbers))
        if self.chance(0.2):
            part.text += f" {self.words(self.rng.choice((20, 200)))}"
        if self.chance(0.35):
            longer = f"{part.heading} {self.words(1)}"
            turned = " ".join(reversed(part.heading.split()))
            part.heading = self.rng.choice((self.words(2), self.words(2), longer, turned))
        if self.chance(0.5):
            like_others, longer = f"api-{part.name}", f"{part.name}-{self.words(1)}"
            part.name = self.rng.choice((like_others, longer, self.name_for(part.heading)))
        if self.chance(0.03):
            part.heading = self.renumbered(part.heading)

    def rearrange(self, part, parent, site):
        edits = (self.move, self.delete, self.replace, self.merge, self.split, self.shadow, self.redirect)
        if self.chance(0.45) and part in parent.parts:
            self.rng.choices(edits, weights=(6, 2, 6, 3, 2, 2, 1))[0](part, parent, site)

    def move(self, part, parent, site):
        """Moves it to another page, or makes it one, and may leave a teaser."""
        at, inside = parent.parts.index(part), set(part.tree())
        host = self.rng.choice([site] * 10 + [page for page in site.parts if page not in inside])
        parent.parts.remove(part)
        host.parts.append(part)
        if host is site and parent is not site and len(part.text) > 150:
            parent.parts.insert(at, Part(part.heading, part.text[:120], "", heading_link=part))

    def delete(self, part, parent, site):
        parent.parts.remove(part)

    def replace(self, part, parent, site):
        """Deletes it, and adds something else that has one or two things in common with it."""
        other, kind = self.part(), self.rng.randrange(5)
        if kind == 0:
            other.heading = part.heading
        elif kind == 1:
            other.name = part.name
        elif kind == 2:
            most_of_it, _, _ = part.heading.rpartition(" ")
            other.heading, other.text = f"{most_of_it} {self.words(1)}".strip(), reworded(part.text, 0.4)
        elif kind == 3:
            other.heading, other.text = self.renumbered(part.heading), reworded(part.text, 0.2)
        else:
            other.text = " ".join(part.text.split()[-12:] + other.text.split())
        at = parent.parts.index(part)
        parent.parts.remove(part)
        host = parent if self.chance(0.4) else self.rng.choice([site, *site.parts])
        host.parts.insert(at, other)

    def renumbered(self, heading):
        words, _, number = heading.rpartition(" ")
        return f"{words} {float(number) + 1:g}" if number[:1].isdigit() else self.words(2)

    def merge(self, part, parent, site):
        """Drops its heading, so that its text becomes part of another section."""
        at = parent.parts.index(part)
        others = [page for page in site.parts if page is not part and page not in set(part.tree())]
        host = parent.parts[at - 1] if at and self.chance(0.6) else self.rng.choice(others)
        parent.parts.remove(part)
        host.text += f" {part.text}"
        host.parts += part.parts
        host.was += part.was

    def split(self, part, parent, site):
        """Makes pages of a page's sections, and leaves links to them."""
        if parent is site and part.parts:
            part.links = [(section.heading, section) for section in part.parts]
            site.parts += part.parts
            part.text, part.parts = "", []

    def shadow(self, part, parent, site):
        """Quotes some of it elsewhere."""
        quoted = Part(self.words(2), reworded(part.text, 0.15, next(self.numbers)), self.name_for("Quote"))
        self.rng.choice(site.parts).parts.append(quoted)

    def redirect(self, part, parent, site):
        if parent is site and not self.are_pages_numbered:
            stub = Part(
                "", "", part.was[0].split("/")[-1].removesuffix(".html"), links=[("", part)], is_stub=True
            )
            part.name = self.words(2).replace(" ", "-")
            site.parts.append(stub)

    def publish(self, pages, folder):
        """Returns the HTML of each page, and the address of each part."""
        addresses = {}
        for number, page in enumerate(pages):
            stem = f"node{number}" if self.are_pages_numbered else page.name
            path = f"{'v1.0' if page.is_stub else folder}/{stem}"
            addresses[page] = path = _unused(path, ".html", addresses)
            for part in [*page.tree()][1:]:
                addresses[part] = _unused(f"{path}#{part.name or 'teaser'}", "", addresses)
        return {addresses[page]: _html(page, addresses) for page in pages}, addresses


def _unused(start, end, addresses):
    taken = set(addresses.values())
    return next(one for n in count() if (one := f"{start}{f'-{n}' if n else ''}{end}") not in taken)


def _html(part, addresses, rank=1):
    def link(text, target):
        return f'<a href="../{addresses[target]}">{text}</a>' if target in addresses else text

    if part.is_stub:
        [(_, target)] = part.links
        return f'<meta http-equiv="refresh" content="0; url=../{addresses.get(target, "nowhere.html")}">'
    _, _, id_ = addresses[part].partition("#")
    heading = link(part.heading, part.heading_link) if part.heading_link else part.heading
    tag = f"h{min(rank, 6)}"
    top = f'<{tag} id="{id_}">{heading}</{tag}>' if id_ else f"<h1>{heading}</h1>"
    links = " ".join(link(*one) for one in part.links)
    return f"{top}<p>{part.text}<p>{links}" + "".join(_html(one, addresses, rank + 1) for one in part.parts)
