"""`lrn flatten`: planning a book, and writing it as HTML or PDF."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from turbohtml import SelectorSyntaxError

from lrn_core.addresses.paths import is_page, is_web_url
from lrn_core.atomic import write_if_changed
from lrn_core.errors import LrnError
from lrn_core.html.parsing import new_element
from lrn_core.pages.render import render, render_large
from lrn_robot.book.assembly import Assembler, Book
from lrn_robot.book.crawling import SIGNATURE, find_start
from lrn_robot.book.planning import Choices, Plan, plan_book
from lrn_robot.book.sources import Fetcher
from lrn_robot.net.client import Client
from lrn_robot.publish.output import refuse_if_theirs
from lrn_robot.site.subject import Subject
from lrn_robot.support.findings import Progress


class Draft(NamedTuple):
    """A book's plan, with the fetcher that its images will come from."""

    plan: Plan
    fetcher: Fetcher


@contextmanager
def drafting(subject: Subject, choices: Choices, progress: Progress) -> Iterator[Draft]:
    """Reads the pages and plans the book. The draft can be written only within the `with` block."""
    for selector in choices.drop:
        try:
            new_element("div").select(selector)
        except SelectorSyntaxError:
            raise LrnError(f"--drop: {selector!r} is not a CSS selector") from None
    with Client(()) as client:
        start_point = find_start(subject, client, list(filter(is_web_url, choices.include)))
        yield Draft(plan_book(start_point, choices, progress), start_point.fetcher)


def check_output(file: Path) -> None:
    """Raises if the book could not be written to `file`. Call it before the work, which may be long."""
    if _is_pdf(file):
        import_weasyprint()
    elif not is_page(file.name):
        raise LrnError("a book is .html or .pdf", "Give the file one of those endings.", file=file)
    else:
        refuse_if_theirs(file, lambda data: f'content="{SIGNATURE}"'.encode() in data, "book")


def write_book(draft: Draft, file: Path, title: str, paper: str, progress: Progress) -> Book:
    book = Assembler(draft.plan, draft.fetcher).assemble(title, progress)
    data = render_large("book.html", book=book, paper=paper, generator=SIGNATURE)
    progress("Typesetting" if _is_pdf(file) else "Writing", 0, None)
    write_if_changed(file, as_pdf(data.decode()) if _is_pdf(file) else data)
    return book


def _is_pdf(file: Path) -> bool:
    return file.suffix.lower() == ".pdf"


def import_weasyprint() -> ModuleType:
    """Imports WeasyPrint and returns it, or raises an error that says how to install it."""
    try:
        with redirect_stdout(io.StringIO()):  # where it writes advice, if Pango is missing
            import weasyprint
    except ImportError:
        fix = "Install WebLinker with the extra [pdf], or write .html and print that from a browser."
        raise LrnError("PDF needs WeasyPrint", fix) from None
    except OSError:
        fix = "On Debian: apt install libpangoft2-1.0-0 libharfbuzz-subset0."
        raise LrnError("WeasyPrint cannot load the Pango library", fix) from None
    logging.getLogger("weasyprint").setLevel(logging.CRITICAL)
    return weasyprint


def as_pdf(book: str) -> bytes:
    """Typesets a book. Only what it embeds is read, since a drawing may name any file or address."""
    weasyprint = import_weasyprint()
    fetcher = weasyprint.URLFetcher(allowed_protocols=["data"])
    formulas = weasyprint.CSS(string=render("formulas.css"))
    document = weasyprint.HTML(string=book, url_fetcher=fetcher)
    data: bytes = document.write_pdf(stylesheets=[formulas], presentational_hints=True)  # such as <ol start>
    return data
