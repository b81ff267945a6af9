"""Reading a site that has an address."""

import pickle
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile

from lrn_core import limits
from lrn_core.addresses import INDEX, Location, is_url, is_web_url
from lrn_core.errors import LrnError
from lrn_core.settings.model import Settings
from lrn_core.visibility import Patterns
from lrn_robot.findings import Progress
from lrn_robot.network.fetching import Fetcher, FetchError
from lrn_robot.network.robots import fetch_robots
from lrn_robot.traversal.messages import Failed, Fetched, Finished, Message, Order, Redirected
from lrn_robot.traversal.root import Root
from lrn_robot.traversal.site import Redirect, Site, Unread, digest_of

_UNCHANGED = "No name was changed."
_CROWD = 3  # pages sent, for now, to one address: that is a login or an outage, not a move


def crawl(settings: Settings, known: set[str], spool: Path, with_assets: bool, progress: Progress) -> Site:
    """`known` paths are asked for too: a published page that nothing links to any more may still exist."""
    url = settings.base_url
    assert url
    try:
        robots = fetch_robots(url, Fetcher(trusted=[url]))
    except FetchError as error:
        raise LrnError(
            f"cannot crawl {url}: {error}", f"{_UNCHANGED} Check the address and its server."
        ) from None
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
    for done, message in enumerate(_run_spider(order)):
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
            case Finished(linked, naming, ""):
                site.linked = linked
                _name_files(site, {path for path in naming | known if path not in unnamed})
            case Finished(_, _, reason):
                fix = f"{_UNCHANGED} Try again later, or `exclude` what should not be crawled."
                raise LrnError(f"stopped crawling {url}: {reason}", fix)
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
            site.unread[path] = Unread(f"it redirects to {url}", is_passing=False)


def _run_spider(order: Order) -> Iterator[Message]:
    command = [sys.executable, "-P", "-m", "lrn_robot.traversal.spider"]
    with (
        TemporaryFile() as complaints,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints) as child,
    ):
        assert child.stdin
        assert child.stdout
        try:
            with child.stdin:
                pickle.dump(order, child.stdin)
            while not isinstance(message := pickle.load(child.stdout), Finished):
                yield message
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            complaints.seek(0)
            last_words = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise LrnError(f"the spider ended early: {last_words or 'it was killed'}", _UNCHANGED) from None
        finally:
            child.kill()
    yield message
