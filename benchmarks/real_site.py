"""Builds a folder of HTML, and checks what a reader would get.

    python benchmarks/real_site.py FOLDER [--then NEWER_FOLDER] [--landings N]

Prints the time and peak memory of each build. Then it asks the resolver for every name in `?frags`, and
has Chromium follow a seeded sample of short names.
"""

import argparse
import random
import re
import shutil
import subprocess
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import requests
from measuring import BIN, run
from playwright.sync_api import Error, sync_playwright

LRN = BIN / "lrn"

# Whether the target of the address is on the screen: an id, or else a heading with the quoted text.
IS_IN_VIEW = """([id, text]) => {
  const plain = words => words.replace(/\\s+/g, " ").trim().toLowerCase();
  const headings = [...document.querySelectorAll("h1, h2, h3, h4, h5, h6")];
  const targets = text ? headings.filter(heading => plain(heading.textContent).includes(plain(text)))
    : [document.getElementById(id) || document.getElementsByName(id)[0]];
  return targets.map(target => target.getBoundingClientRect().top).some(top => top > -2 && top < innerHeight);
}"""


def build(label: str, home: Path, *options: str | Path) -> None:
    cost = run(LRN, "--dir", home, "build", *options)
    print(f"{label}: {cost}. {cost.output.splitlines()[-1]}", flush=True)


@contextmanager
def serving(home: Path):
    command = [LRN, "--dir", home, "serve", "--bind", "127.0.0.1:0", "--no-access-log"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.stderr.readline().split()[-1] + "SITE/"
        finally:
            server.terminate()


def check_names(root: str, targets: dict[str, str]) -> None:
    session = requests.Session()
    session.trust_env = False
    outcomes = Counter()
    for name, target in targets.items():
        reply = session.head(root + name)
        address = re.sub(r"(^|/)index\.html(?=#|$)", r"\1", target)
        is_right = reply.status_code == 200 or reply.headers.get("Location") == f"/lrn/SITE/{address}"
        outcomes["resolve" if is_right and target.partition("#")[0] in targets else "FAIL"] += 1
    print(f"Names in ?frags: {dict(outcomes)}", flush=True)


def check_landings(root: str, targets: dict[str, str], count: int) -> None:
    deep = sorted(name for name, target in targets.items() if "#" in target)
    outcomes = Counter()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in random.Random(0).sample(deep, min(count, len(deep))):
            id_, _, directive = targets[name].partition("#")[2].partition(":~:text=")
            tab = browser.new_page()
            tab.goto(root + name)
            try:
                tab.wait_for_function(
                    IS_IN_VIEW, arg=[unquote(id_), unquote(directive.split(",")[0])], timeout=5000
                )
                outcomes[f"land by {'text' if directive else 'id'}"] += 1
            except Error:
                outcomes["MISS"] += 1
                print(f"  missed {name}: {targets[name]}")
            tab.close()
    print(f"Short names in Chromium: {dict(outcomes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--then", type=Path, help="re-bind to this version, and stop there")
    parser.add_argument("--landings", type=int, default=100)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        home = Path(scratch)
        subprocess.run([LRN, "--dir", home, "add", "SITE", arguments.folder], check=True, capture_output=True)
        build("First build", home)
        if arguments.then:
            build("Re-binding", home, "--base", arguments.then)
            return
        build("Unchanged rebuild", home)
        with serving(home) as root:
            targets = dict(line.split("\t") for line in requests.get(f"{root}?frags").text.splitlines())
            check_names(root, targets)
            check_landings(root, targets, arguments.landings)


if __name__ == "__main__":
    main()
