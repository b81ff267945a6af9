"""How long `lrn diff -o` takes on a real page, start-up included, and how much room its versions need.

Usage: python benchmarks/diffing.py PAGE UNRELATED_PAGE
"""

import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lrn_core.data.archive import Archive, Capture
from lrn_core.data.database import Database
from lrn_robot.archive.versions import holdings

LRN = Path(sys.executable).with_name("lrn")
RUNS = 7


def edited(data, rng):
    place = rng.choice(list(re.finditer(rb"(?<= )the(?= \w+ \w+ )", data)))
    return data[: place.start()] + b"some other" + data[place.end() :]


def best_time(*command):
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return f"{min(times):.2f} s"


def main(page, unrelated):
    rng, versions = random.Random(0), [page.read_bytes()]
    for _ in range(20):
        versions.append(edited(versions[-1], rng))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "new.html").write_bytes(versions[-1])
        out = ("-o", folder / "diff.html")
        print(f"{len(versions[0]):,} bytes; the best of {RUNS} runs")
        print("lrn --version:", best_time(LRN, "--version"))
        print("After 20 small edits:", best_time(LRN, "diff", page, folder / "new.html", *out))
        print(
            f"Against {unrelated.stat().st_size:,} other bytes:",
            best_time(LRN, "diff", page, unrelated, *out),
        )
        with Database(folder) as database:
            with database.writing(alone=True) as connection:
                for number, body in enumerate(versions):
                    Archive(connection).add("https://a.test/", Capture(body, "text/html", "", ""), number)
            print(f"All 21 versions are stored in {holdings(database)[0]['stored']:,} bytes")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
