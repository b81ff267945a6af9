"""The parts that a page is read into."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Role(StrEnum):
    PAGE = "page"  # a page and its title section are one
    HEADING = "heading"
    TERM = "term"  # a `dt` with an id
    SPOT = "spot"  # any other anchor; it shares its text with the section around it


class Block(NamedTuple):
    text: str
    is_links: bool  # mostly link text, as in a table of contents


class Mention(NamedTuple):
    """A link in a section's text or heading."""

    href: str  # as written
    text: str
    is_heading: bool = False  # the whole heading is this link


@dataclass(slots=True, eq=False)
class Section:
    role: Role
    heading: str
    parent: int | None  # its position among the page's sections
    fragment: str = ""  # the best way to reach it: an id, a text directive, or nothing for the page
    anchors: list[str] = field(default_factory=list)  # ids that are published as names
    other_ids: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)  # its own text, without that of sub-sections
    mentions: list[Mention] = field(default_factory=list)
    is_boilerplate: bool = False  # part of the navigation, header or footer
    is_footnote: bool = False  # the mark of one, or the link back from it
    has_form: bool = False  # one that posts, as for a comment
    title_id: str = ""  # of a page: the id of its title heading
