"""Whether the work grows linearly: a made-up site, then the same with every page renumbered and edited."""

import math
import os
import random
import re
import shutil
from pathlib import Path

from measuring import BIN, row, run
from reading import DOCS, MANUALS

SIZES = [int(size) for size in os.environ.get("PAGES", "10000 100000 10000").split()]  # the last shows drift
BOOK_PAGES = 15_000
LINKS = 10
VOCABULARY = [f"w{number:x}".translate(str.maketrans("0123456789", "ghijklmnop")) for number in range(50_000)]


def words(rng: random.Random, count: int) -> list[str]:
    """A few words are common and most are rare, as in a language."""
    return [VOCABULARY[int(len(VOCABULARY) ** rng.random()) - 1] for _ in range(count)]


def write_site(folder: Path, pages: int, is_edited: bool) -> None:
    """Each page has a title, two sections, 150 words and ten links."""

    def path(number: int) -> str:
        return f"part{number // 1000}/node{number + is_edited}.html"

    editor = random.Random("edits")
    for number in range(pages):
        rng = random.Random(number)
        parts = []
        for rank, heading in enumerate([" ".join(words(rng, 4)), "Usage", " ".join(words(rng, 3))]):
            text = [word for word in words(rng, 50) if not is_edited or editor.random() > 0.05]
            tag = "h2" if rank else "h1"
            parts.append(f'<{tag} id="s{rank}">{heading}</{tag}><p>{" ".join(text)}</p>')
        links = (f'<a href="../{path(rng.randrange(pages))}#s{n % 3}">see</a>' for n in range(LINKS))
        file = folder / path(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{''.join(parts)}<nav>{''.join(links)}</nav>")


def pages(scratch: Path) -> None:
    smallest = {}
    for turn, size in enumerate(SIZES):
        home = scratch / str(turn)
        lrn = [BIN / "lrn", "--dir", home]
        write_site(home / "site", size, is_edited=False)
        (home / "SITE.yaml").write_text("base: site\n")
        costs = {"build": run(*lrn, "build"), "check": run(*lrn, "check", "SITE")}
        shutil.rmtree(home / "site")
        write_site(home / "site", size, is_edited=True)
        costs["re-bind"] = run(*lrn, "build")
        for work, cost in costs.items():
            ratio = cost.seconds / smallest.setdefault(work, cost.seconds)
            row(f"{work}, {size:,} pages", cost, f"{ratio:.1f}x", cost.output.splitlines()[-1])


def flatten(scratch: Path) -> None:
    """One book of as many copies of the PostgreSQL manual as make 15,000 pages, each with other words."""
    manual = list((DOCS / MANUALS["PostgreSQL"]).iterdir())
    copies = [f"copy{number}" for number in range(math.ceil(BOOK_PAGES / len(manual)))]
    for copy in copies:
        (scratch / copy).mkdir()
        for file in manual:
            text = file.read_text()
            text = re.sub(r">[^<]{20,}", rf"\g<0> {copy}", text) if file.suffix == ".html" else text
            (scratch / copy / file.name).write_text(text)
    contents = "".join(f'<li><a href="{copy}/index.html">{copy}</a>' for copy in copies)
    (scratch / "index.html").write_text(f"<h1>Manuals</h1><ul>{contents}</ul>")
    cost = run(
        BIN / "lrn", "--dir", scratch / "home", "flatten", scratch, "--depth", 6, "-o", scratch / "book.html"
    )
    row("flatten", cost, cost.output.splitlines()[-1])
