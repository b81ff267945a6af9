"""Whether re-binding grows linearly: every page of a made-up site is renumbered and partly reworded.

python benchmarks/scaling.py 1000 4000
"""

import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from real_site import build

VOCABULARY = [f"w{number:x}".translate(str.maketrans("0123456789", "ghijklmnop")) for number in range(50_000)]


def words(rng: random.Random, count: int) -> list[str]:
    """A few words are common and most are rare, as in a language."""
    return [VOCABULARY[int(len(VOCABULARY) ** rng.random()) - 1] for _ in range(count)]


def write_site(folder: Path, pages: int, is_edited: bool) -> None:
    folder.mkdir()
    editor = random.Random("edits")
    for number in range(pages):
        rng = random.Random(number)
        parts = []
        for rank, heading in enumerate([" ".join(words(rng, 4)), "Usage", "Notes", " ".join(words(rng, 3))]):
            text = [word for word in words(rng, 60) if not is_edited or editor.random() > 0.05]
            tag = "h2" if rank else "h1"
            parts.append(f'<{tag} id="s{rank}">{heading}</{tag}><p>{" ".join(text)}</p>')
        (folder / f"node{number + is_edited}.html").write_text("".join(parts))


if __name__ == "__main__":
    for pages in map(int, sys.argv[1:]):
        with TemporaryDirectory() as scratch:
            home = Path(scratch)
            write_site(home / "old", pages, is_edited=False)
            write_site(home / "new", pages, is_edited=True)
            (home / "SITE.yaml").write_text("base: old\n")
            build("First build", home)
            build("Re-binding", home, "--base", home / "new")
