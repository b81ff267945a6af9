"""A book as PDF."""

import contextlib
import io
import logging
from types import ModuleType

from lrn_core.errors import LrnError
from lrn_core.pages.render import render


def typesetter() -> ModuleType:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # where it writes advice, if Pango is missing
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
    """It reads only what the book embeds: a drawing may name any file or address."""
    weasyprint = typesetter()
    fetcher = weasyprint.URLFetcher(allowed_protocols=["data"])
    formulas = weasyprint.CSS(string=render("formulas.css"))
    data: bytes = weasyprint.HTML(string=book, url_fetcher=fetcher).write_pdf(stylesheets=[formulas])
    return data
