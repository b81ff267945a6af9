"""Restructures a site in each generator, publishes it on each host, and follows every old link.

    python -m benchmarks.readers
    python -m benchmarks.readers --generators hugo sphinx --hosts nginx --browsers chromium

It needs Node.js 20, and Debian's chromium-headless-shell (or chromium), firefox-esr, hugo, nginx and apache2.
The first run installs the other generators, and the hosts' own code, into ~/.cache/weblinker-readers. The
editions are kept there too.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ..measuring import run
from .browsers import BROWSERS
from .cell import HOSTS, Cell, Result, measure
from .generators import GENERATORS
from .packages import NPM, PYPI

PROGRAMS = (
    "chromium --version 2>&1 | tail -1",
    "firefox-esr --version",
    "hugo version",
    "nginx -v",
    "apache2 -v",
)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, choices in {"generators": GENERATORS, "hosts": HOSTS, "browsers": BROWSERS}.items():
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=list(choices))
    parser.add_argument("--in-firefox", choices=GENERATORS, default="material", help="Firefox's row")
    parser.add_argument("--links", default="", metavar="REGEX", help="follow only the links that match")
    parser.add_argument("--no-kind", action="store_true", help="set no host.kind")
    parser.add_argument("--jobs", type=int, default=4, help="cells at once; each waits much of the time")
    parser.add_argument("--keep", type=lambda path: Path(path).resolve(), help="a new folder for the sites")
    return parser.parse_args()


def report(results: dict[Cell, Result], hosts: list[str]) -> None:
    print("| Generator |", " | ".join(hosts), "|\n|---|" + "---|" * len(hosts))
    for generator, browser in dict.fromkeys(cell[:2] for cell in results):
        row = (results[Cell(generator, browser, host)] for host in hosts)
        counts = (f"{visits - len(misses)}/{visits}" if visits else "failed" for visits, misses in row)
        print(f"| {generator}, in {browser} |", " | ".join(counts), "|")
    print("\n| Host | Served by |\n|---|---|")
    for host in hosts:
        print(f"| {host} | {HOSTS[host].served_by} |")
    packages = (f"{name} {version}" for group in (PYPI | NPM).values() for name, version in group.items())
    programs = (run("sh", "-c", line, statuses=(0, 127)).output.splitlines()[0] for line in PROGRAMS)
    print("\nVersions:", "; ".join([*packages, *programs]), end="\n\n")
    for cell, result in results.items():
        for miss in result.misses:
            print(f"- {', '.join(cell)}: {miss}")


def main() -> int:
    chosen, started = options(), time.monotonic()
    rows = [(generator, "chromium") for generator in chosen.generators] + [(chosen.in_firefox, "firefox")]
    cells = [Cell(*row, host) for row in rows if row[1] in chosen.browsers for host in chosen.hosts]
    results = {}
    with ProcessPoolExecutor(chosen.jobs) as pool:
        futures = {
            cell: pool.submit(measure, cell, not chosen.no_kind, chosen.links, chosen.keep) for cell in cells
        }
        for cell, future in futures.items():
            error = future.exception()
            results[cell] = Result(0, [repr(error)]) if error else future.result()
            progress = f"{time.monotonic() - started:4.0f} s  {', '.join(cell)}"
            print(progress, *results[cell].misses, sep="\n        ", file=sys.stderr)
    report(results, chosen.hosts)
    return int(any(result.misses for result in results.values()))


if __name__ == "__main__":
    sys.exit(main())
