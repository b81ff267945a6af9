"""`lrn check` and `lrn build` on real manuals."""

import os
import shutil
from pathlib import Path

from measuring import BIN, best_time, row, run

DOCS = Path(os.environ.get("DOCS", "/usr/share/doc"))
MANUALS = {"Python": "python3.11/html", "SQLite": "sqlite3", "PostgreSQL": "postgresql-doc-15/html"}
ROUNDS = 3
_NEXT_SECTION = '<section id="file-object-creation">'
_NEW_SECTION = '<section id="pigs"><h2>Pigs</h2><p>No operating system feeds them.</p></section>'
EDITS = {  # of one page, each after the last
    "unchanged": ("", ""),
    "a text edited": ("<p>This module", "<p>This module, edited,"),
    "a link added": (", edited,", ', <a href="re.html">linked</a>,'),
    "a section added": (_NEXT_SECTION, _NEW_SECTION + _NEXT_SECTION),
    "a section deleted": (_NEW_SECTION, ""),
}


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
    page = folder / "library/os.html"
    original = page.read_text()

    def built(old: str = "", new: str = ""):
        assert old in page.read_text()
        page.write_text(page.read_text().replace(old, new, 1))
        return run(BIN / "lrn", "--dir", home, "build")

    for _ in range(ROUNDS):
        page.write_text(original)
        shutil.rmtree(home, ignore_errors=True)
        run(BIN / "lrn", "--dir", home, "add", "SITE", folder)
        builds = {"first build": built(), **{name: built(*edit) for name, edit in EDITS.items()}}
        shutil.rmtree(home / ".cache")
        rounds.append(builds | {"a text edited, without .cache": built(*EDITS["a text edited"])})
    first = min(builds["first build"] for builds in rounds)
    for name in rounds[0]:
        best = min(builds[name] for builds in rounds)
        row(name, best, f"{first.seconds / best.seconds:.1f}x its speed")
