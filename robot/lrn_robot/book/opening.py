"""From the START of the command to the first page, and the shelf that it is on."""

import re
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path

from lrn_core.addresses.paths import INDEX, is_page, is_web_url, quote_name
from lrn_core.addresses.urls import join
from lrn_core.errors import LrnError
from lrn_core.html.parsing import parse
from lrn_core.media import HTML, HTML_TYPES
from lrn_robot.book.gathering import Gathering, settled
from lrn_robot.book.pages import Leaf
from lrn_robot.book.reading import read_leaf
from lrn_robot.book.sources import Found, Shelf, UnavailableError
from lrn_robot.net.client import Client
from lrn_robot.net.verdicts import GOOD
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.scope import Scope
from lrn_robot.site.subject import Subject, existing_folder, find_subject, open_site
from lrn_robot.support.findings import no_progress

_OPENERS = re.compile(r"(?:index|contents|toc|default|home|main|readme)\.", re.IGNORECASE)


@dataclass
class Opening:
    shelf: Shelf
    url: str
    exclude: tuple[str, ...] = ()  # what an infostructure keeps private, where only its server has the pages
    title: str = ""
    pages: list[str] = field(default_factory=list)  # of a folder that has no start page

    def read_start(self, gathering: Gathering) -> Leaf:
        if not self.pages:
            return gathering.read(self.url)
        # Words between them make these mentions, which any list in the pages themselves overrules.
        links = "".join(f'and <a href="{escape(quote_name(page))}"></a>' for page in self.pages)
        found = Found(self.url, f"<title>{escape(self.title)}</title>{links}".encode(), HTML)
        leaf = read_leaf(found, parse(found.data, "utf-8"), "./", self.shelf, "", lambda url, words: False)
        gathering.leaves[self.url] = leaf
        return leaf


def open_book(subject: Subject, client: Client, trusted: list[str]) -> Opening:
    settings = subject.settings
    client.trust([*settings.named_urls, *trusted])
    if settings.base and settings.base_url:
        url = join(settings.base_url, settings.start[0]) if settings.start else settings.base
        is_folder = subject.infostructure and not settings.start and not is_page(settings.base)
        first = settings.base_url if is_folder else url or settings.base
        return _at(Opening(Shelf(client), first.partition("#")[0], tuple(settings.exclude)))
    subject = replace(_from_its_index(subject), is_for_readers=True)
    site, start = open_site(subject, Scope(), no_progress)
    assert isinstance(site, FolderSite)
    public = (
        f"{settings.lrn}/"
        if is_web_url(settings.lrn or "")
        else settings.root_url
        if site.root.is_known
        else ""
    )
    shelf = Shelf(client, site, subject.infostructure is not None, public or "")
    if subject.settings.start or site.find(start[0]).verdict == GOOD:
        return _at(Opening(shelf, shelf.canonical(start[0])))
    pages = sorted(filter(is_page, site.names()), key=_naturally)
    if not pages:
        raise LrnError("there are no pages here", file=site.folder.root)
    return Opening(shelf, site.root.url_of(INDEX), title=site.folder.root.name, pages=pages)


def _from_its_index(subject: Subject) -> Subject:
    """A bare folder may be one chapter of a site, whose images are further up."""
    if subject.only and subject.settings.host.root:  # which is the URL of the page's own folder
        file = existing_folder(subject).root / subject.only
        within = {"base": str(file.parent), "start": [quote_name(file.name)]}
        return replace(subject, settings=subject.settings.model_copy(update=within))
    if subject.infostructure or subject.only:
        return subject
    root = existing_folder(subject).root
    named = [root / name for name in subject.settings.host.index]
    others = sorted(file for file in root.iterdir() if _OPENERS.match(file.name) and is_page(file.name))
    index: Path | None = next((file for file in (*named, *others) if file.is_file()), None)
    if index is None:
        return subject
    options = subject.settings.host.model_dump(exclude_defaults=True)
    return _from_its_index(find_subject(subject.directory, str(index)).with_host(**options))


def _at(opening: Opening) -> Opening:
    """Where the start redirects to is what the rest must be at or below."""
    try:
        found, _ = settled(opening.shelf, opening.url)
    except UnavailableError as error:
        raise LrnError(f"cannot read {opening.shelf.file_of(opening.url) or opening.url}: {error}") from None
    if found.media_type not in HTML_TYPES:
        raise LrnError(f"{opening.shelf.file_of(found.url) or found.url} is not a page")
    opening.url = found.url
    return opening


def _naturally(path: str) -> list[tuple[int, str]]:
    """`ch2` before `ch10`."""
    return [(int(digits or 0), rest) for digits, rest in re.findall(r"(\d{0,9})(\D*)", path.casefold())]
