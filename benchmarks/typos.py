"""Mistypes one letter of a site's addresses, and counts how often the right page is suggested first.

    python benchmarks/typos.py FOLDER [--count N]

It asks the resolver, and the 404 page of a static export in Chromium.
"""

import argparse
import random
import shutil
import string
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, urljoin

import requests
from measuring import BIN, run
from playwright.sync_api import sync_playwright
from real_site import serving

from support.hosts import DocumentedHost

FIRST_OFFER = "#weblinker-notice a, #weblinker-rows a"


def mistyped(address: str, chance: random.Random) -> str:
    """Returns it with a letter dropped, added, changed, or swapped with the next."""
    at = chance.choice([at for at, letter in enumerate(address) if letter.isalnum()])
    start, old, rest, new = (
        address[:at],
        address[at],
        address[at + 1 :],
        chance.choice(string.ascii_lowercase),
    )
    return start + chance.choice([rest, old + new + rest, new + rest, rest[:1] + old + rest[1:]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        home, out = Path(scratch, "home"), Path(scratch, "out")
        for command in (
            ["add", "SITE", arguments.folder],
            ["build"],
            ["export", "static", "SITE", "-o", out],
        ):
            run(BIN / "lrn", "--dir", home, *command)
        host = DocumentedHost("netlify", out)
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.route(lambda url: not url.startswith(host.url), lambda route: route.abort())
        with serving(home) as root:
            targets = dict(line.split("\t") for line in requests.get(f"{root}?frags").text.splitlines())
            pages = sorted(name for name, target in targets.items() if name == target and "/" in name)
            pages = [page for page in pages if page.endswith(".html")]
            chance, tried, by_resolver, by_host = random.Random(0), 0, 0, 0
            while tried < arguments.count:
                page = chance.choice(pages)
                typo = quote(
                    mistyped(chance.choice([page, page.removesuffix("index.html")]), chance), safe="/%"
                )
                answer = requests.get(root + typo, headers={"Accept": "application/json"})
                if answer.status_code != 404:
                    continue  # it is an address after all
                tried += 1
                by_resolver += [one["target"] for one in answer.json()["suggestions"][:1]] == [page]
                tab.goto(f"{host.url}/{typo}", wait_until="networkidle")
                offers = [link.get_attribute("href") for link in tab.locator(FIRST_OFFER).all()[:1]]
                spellings = [urljoin(host.url, one) for one in (page, page.removesuffix("index.html"))]
                by_host += any(offer in spellings for offer in offers)
        host.stop()
    print(f"Right first, of {tried} typos: {by_resolver} from the resolver, {by_host} on a static host")


if __name__ == "__main__":
    main()
