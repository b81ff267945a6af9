"""Reading a site that has an address."""

from collections import Counter
from pathlib import Path

from lrn_core import limits
from lrn_core.addresses.paths import INDEX, Location, is_url, is_web_url
from lrn_core.settings.model import Settings
from lrn_core.visibility.patterns import Patterns
from lrn_robot.net.robotstxt import Robots
from lrn_robot.site.child import rules_for_crawling, run_spider
from lrn_robot.site.messages import Failed, Fetched, Linked, Order, Redirected
from lrn_robot.site.root import Root
from lrn_robot.site.survey import Redirect, Site, Unread, digest_of
from lrn_robot.support.findings import Progress

_UNCHANGED = "No name was changed."
_CROWD = 3  # pages sent, for now, to one address: that is a login or an outage, not a move


def crawl(settings: Settings, known: set[str], spool: Path, with_assets: bool, progress: Progress) -> Site:
    """`known` paths are asked for too: a published page that nothing links to any more may still exist."""
    url = settings.base_url
    assert url
    robots = rules_for_crawling(url, _UNCHANGED)
    order = Order(
        url,
        settings.start_paths,
        sorted(known),
        settings.exclude,
        settings.unnamed,
        robots,
        with_assets,
        spool,
        limits.PAGE_SECONDS,
    )
    site = Site(Root(url), order.stored)
    unnamed = Patterns(settings.unnamed)
    redirects = []
    fix = f"{_UNCHANGED} Try again later, or `exclude` what should not be crawled."
    messages = run_spider("lrn_robot.site.site_spider", order, url, Robots(robots).delay, fix)
    for done, message in enumerate(messages):
        progress("Crawling", done, None)
        match message:
            case Fetched(path, page, only_bare):
                site.present.add(path)
                site.only_bare.update([path] if only_bare else [])
                if page:
                    site.add_page(path, page, is_named=path not in unnamed)
            case Redirected():
                redirects.append(message)
            case Failed(path, unread):
                site.unread[path] = unread
            case Linked(linked, naming):
                site.linked = linked
                _name_files(site, {path for path in naming | known if path not in unnamed})
    _add_redirects(site, [redirect for redirect in redirects if redirect.path not in unnamed])
    site.pages = dict(sorted(site.pages.items()))
    return site


def _name_files(site: Site, wanted: set[str]) -> None:
    html = site.pages.keys() | site.unnamed_pages.keys() | site.redirects.keys() | site.exported
    site.files = {path: digest_of(site.stored(path)) for path in sorted(wanted & site.present - html)}


def _add_redirects(site: Site, redirects: list[Redirected]) -> None:
    targets = {redirect.path: site.root.target_of(redirect.url) for redirect in redirects}
    crowd = Counter(
        targets[path].partition("?")[0] for path, _, is_permanent in redirects if not is_permanent
    )
    for path, url, is_permanent in redirects:
        target = targets[path]
        leads_to = None if is_url(target) else Location.of(target).path
        if leads_to == f"{path}/{INDEX}":
            continue  # a folder without its slash
        is_move = is_permanent or (leads_to and crowd[target.partition("?")[0]] < _CROWD)
        if is_move and leads_to != path and is_web_url(url):
            site.redirects[path] = Redirect(target, "its server redirects there")
        else:
            site.unread[path] = Unread(f"it redirects to {url}", is_transient=False)
