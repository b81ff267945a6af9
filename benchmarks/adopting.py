"""`lrn recover` on a log of a million lines, and `lrn migrate` beside two builds."""

import os
import random
from pathlib import Path

from measuring import BIN, row, run
from scaling import words, write_site

LINES = 1_000_000
MANUAL = Path(os.environ.get("DOCS", "/usr/share/doc"), "python3.11/html")


def write_log(file: Path, pages: list[str], different: int) -> None:
    """A third each of pages that work, their addresses in another folder, and scanners' noise."""
    rng = random.Random(1)
    with file.open("w") as log:
        for _ in range(LINES):
            noise = "/".join(words(random.Random(rng.randrange(different)), 3))
            page = rng.choice(pages)
            path, status = rng.choice([(page, 200), (f"3.9/{page}", 404), (noise, 404)])
            log.write(
                f'192.0.2.1 - - [02/Nov/2025:10:00:00 +0000] "GET /{path} HTTP/1.1" {status} 9 "-" "-"\n'
            )


def recover(scratch: Path) -> None:
    lrn = [BIN / "lrn", "--dir", scratch]
    run(*lrn, "add", "DOCS", MANUAL)
    run(*lrn, "build")
    pages = [file.relative_to(MANUAL).as_posix() for file in sorted(MANUAL.rglob("*.html"))]
    for different in (2000, LINES):
        write_log(scratch / "access.log", pages, different)
        row(f"noise from {different:,} addresses", run(*lrn, "recover", "DOCS", scratch / "access.log"))


def migrate(scratch: Path) -> None:
    lrn = [BIN / "lrn", "--dir", scratch]
    for name in ("old", "new"):
        write_site(scratch / name, 5000, is_edited=name == "new")
    run(*lrn, "add", "DOCS", scratch / "old")
    builds = run(*lrn, "build").seconds + run(*lrn, "build", "--base", scratch / "new").seconds
    cost = run(*lrn, "migrate", scratch / "old", scratch / "new")
    row("5,000 pages", cost, f"{cost.seconds / builds:.2f} of two builds")
