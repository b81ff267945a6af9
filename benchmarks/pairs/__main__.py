"""Makes pairs of real manuals, before and after a change of generator, with where each old link went.

    python -m benchmarks.pairs OUT [NAME...]

Writes OUT/NAME.tar.xz, which holds old/, new/, truth.tsv and SOURCE.txt. It needs Debian, with
debian-archive-keyring and openjdk-17-jdk-headless. Downloads are kept in ~/.cache/weblinker-pairs.
"""

import argparse
import tarfile
import tempfile
from pathlib import Path

from ..measuring import row
from . import manuals, unseen
from .truth import Pair

PAIRS = {make.__name__: make for make in (*manuals.PAIRS, *unseen.PAIRS)}
FORMAT = (
    "truth.tsv: one header line. new_location lists acceptable answers, space-separated; '-' means nothing"
    " should be bound. An old link with no row is UNKNOWN, not deleted. Only HTML files are kept."
)


def write(pair: Pair, folder: Path) -> list[str]:
    """Returns the kind of each row."""
    pair.old.copy(folder / "old")
    pair.new.copy(folder / "new")
    table = [("old_location", "new_location", "kind", "evidence")]
    for old, (new, evidence) in sorted(pair.truth.items()):
        assert pair.old.has(old), old
        assert all(map(pair.new.has, new)), new
        kind = "same" if old in new else "moved" if new else "deleted"
        table.append((old, " ".join(new) or "-", kind, evidence))
    (folder / "truth.tsv").write_text("".join("\t".join(cells) + "\n" for cells in table), "utf-8")
    (folder / "SOURCE.txt").write_text(f"{pair.source}\n{FORMAT}\n", "utf-8")
    return [cells[2] for cells in table[1:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PAIRS))
    args = parser.parse_args()
    if unknown := set(args.names) - set(PAIRS):
        parser.error(f"no such pair: {', '.join(sorted(unknown))}")
    args.out.mkdir(parents=True, exist_ok=True)
    row("", "old pages", "new pages", "moved", "deleted", "same")
    for name in args.names or PAIRS:
        with tempfile.TemporaryDirectory() as scratch:
            pair, folder = PAIRS[name](Path(scratch)), Path(scratch, "pair")
            kinds = write(pair, folder)
            with tarfile.open(args.out / f"{name}.tar.xz", "w:xz") as tar:
                tar.add(folder, name)
        row(name, len(pair.old.pages), len(pair.new.pages), *map(kinds.count, ("moved", "deleted", "same")))


if __name__ == "__main__":
    main()
