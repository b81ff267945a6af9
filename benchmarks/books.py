"""Flattens manuals on disk, and holds each book against its pages.

Usage: python benchmarks/books.py FOLDER...
"""

import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from turbohtml import parse

LRN = Path(sys.executable).with_name("lrn")


def read(file):
    return parse(file.read_bytes(), detect_encoding=True)


def chain_of(folder):
    """The order that the generator gave, by rel=next."""
    pages, file = [], folder / "index.html"
    while file.is_file() and file.is_relative_to(folder) and file not in pages:
        pages.append(file)
        link = read(file).select_one("link[rel=next]")
        file = (file.parent / link.attr("href")).resolve() if link else folder
        file = file / "index.html" if link and file.is_dir() else file
    return [page.relative_to(folder).as_posix() for page in pages]


def paragraphs(document):
    texts = (re.sub(r"\W", "", element.text) for element in document.select("p, pre"))
    return {text for text in texts if len(text) > 60}


def measure(folder, output):
    began = time.perf_counter()
    subprocess.run([LRN, "flatten", folder, "-o", output], check=True, capture_output=True)
    seconds = time.perf_counter() - began
    book = read(output)
    pages = [section.attr("data-page") for section in book.select("[data-page]")]
    ids = Counter(element.attr("id") for element in book.select("[id]"))
    inner = [unquote(link.attr("href")[1:]) for link in book.select('a[href^="#"]')]
    chain = chain_of(folder)
    sources = Counter(
        text for page in pages if (folder / page).is_file() for text in paragraphs(read(folder / page))
    )
    lacking = {text for text, holders in sources.items() if holders == 1} - paragraphs(book)
    print(f"{folder}: {len(pages):,} pages in {seconds:.1f} s, {output.stat().st_size / 1e6:.1f} MB")
    print(f"  pages twice: {len(pages) - len(set(pages))}; ids twice: {ids.total() - len(ids)}")
    print(f"  inner links: {len(inner):,}, of which dead: {sum(anchor not in ids for anchor in inner)}")
    is_in_order = [page for page in pages if page in set(chain)] == chain
    print(f"  all {len(chain):,} pages of the rel=next chain, in its order: {is_in_order}")
    print(f"  long paragraphs that the book lacks or alters: {len(lacking)} of {len(sources):,}")
    for text in sorted(lacking)[:3]:
        print(f"    {text[:100]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for argument in sys.argv[1:]:
            measure(Path(argument).resolve(), Path(scratch, "book.html"))
