"""`lrn check` and `lrn build` on real manuals, beside lychee."""

import os
import shutil
from pathlib import Path

from measuring import BIN, best_time, row, run

DOCS = Path(os.environ.get("DOCS", "/usr/share/doc"))
MANUALS = {"Python": "python3.11/html", "SQLite": "sqlite3", "PostgreSQL": "postgresql-doc-15/html"}
ROUNDS = 3


def lychee(folder: Path) -> list[object]:
    return [BIN / "lychee", "--offline", "--include-fragments", "--no-progress", folder]


def check(scratch: Path) -> None:
    for name, folder in MANUALS.items():
        assert (DOCS / folder).is_dir(), f"{DOCS / folder} is missing"
        ours = [BIN / "lrn", "--dir", scratch, "check", DOCS / folder]
        theirs, mine = best_time(ROUNDS, lychee(DOCS / folder), ours, statuses=(0, 1, 2))
        row(name, f"{mine:.2f} s", f"lychee {theirs:.2f} s", f"{theirs / mine:.1f}x its speed")


def build(scratch: Path) -> None:
    folder, home, rounds = shutil.copytree(DOCS / MANUALS["Python"], scratch / "site"), scratch / "home", []

    def built(after_an_edit: bool = False):
        if after_an_edit:
            page = folder / "library/os.html"
            page.write_text(page.read_text().replace("<p>This module", "<p>This module, edited,", 1))
        return run(BIN / "lrn", "--dir", home, "build")

    for _ in range(ROUNDS):
        shutil.rmtree(home, ignore_errors=True)
        run(BIN / "lrn", "--dir", home, "add", "SITE", folder)
        builds = [built(), built(), built(after_an_edit=True)]
        shutil.rmtree(home / ".cache")
        rounds.append([run(*lychee(folder), statuses=(0, 2)), *builds, built(after_an_edit=True)])
    theirs, first, again, edited, cloned = map(min, zip(*rounds, strict=True))
    row("first build", first, f"{first.seconds / theirs.seconds:.2f} of lychee's {theirs.seconds:.1f} s")
    row("unchanged rebuild", again, f"{first.seconds / again.seconds:.1f}x faster")
    row("after one page changed", edited, f"{first.seconds / edited.seconds:.1f}x faster")
    row("the same without .cache", cloned, f"{first.seconds / cloned.seconds:.1f}x faster")
