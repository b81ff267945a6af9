"""Addresses for headings that have no id: https://wicg.github.io/scroll-to-text-fragment/

A browser looks for the quoted words whatever their case and accents, and stops at the first match. No term
may span two blocks or lines. So each quotation is tried on a model of that search, and grows until it lands.
"""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote

from turbohtml import Element, Node, Text

from lrn_core.addresses.paths import TEXT_DIRECTIVE
from lrn_core.html.landmarks import BLOCKS
from lrn_core.html.section import Role, Section

_CONTEXT_WORDS = 4
_MOST_WORDS = 32
_LONGEST_TERM = 200  # characters
_NEARBY = 300  # characters below a heading; while those are in view, so is the heading
_TWIN_RUNS = 5  # with so many alike, from the heading on, two sections are copies

#: No match goes on into one of these, or out of it.
_BREAKS = BLOCKS | {
    *("br", "button", "caption", "figcaption", "hgroup", "legend", "search", "summary", "q", "rt"),
    *("audio", "canvas", "embed", "img", "input", "math", "meter", "object", "progress", "video"),
}
_UNSEEN = (
    '[hidden]:not([hidden="until-found"]), noscript, rp, datalist, dialog:not([open]), '
    ':is(audio, canvas, object, video) *, [style*="display:none"], [style*="display: none"]'
)

#: Thai, Lao, Myanmar, Khmer, kana and Han. A browser finds their words with a dictionary, which we lack.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_words = re.compile(r"\w+").findall
_tokens = re.compile(rf"[^\W{_UNSPACED}]+|\S").findall
_maybe_in_word = re.compile(r"(?<=\w)[.,:;']?\w|(?<=\w[.,:;'])\w").match
#: What lies between two places where a word surely ends.
_pieces = re.compile(r"[^ 、。，！？]*[ 、。，！？]+|.+").findall
_collapsed = re.compile(r"[ \t\n\r\f]+").sub
_wide_gaps = re.compile(r"\s{2,}|\n|\t").split

_ACCENTS = [*range(0x300, 0x370), *range(0x5B0, 0x5BE), *range(0x64B, 0x653)]
_IGNORED = [*_ACCENTS, 0xAD, *range(0x200B, 0x2010), 0x2060, 0xFE0F, 0xFEFF]
#: What a search takes for the same, though Unicode does not decompose it.
_ALIKE: dict[int, str | int | None] = {
    **dict.fromkeys(_IGNORED),
    **{katakana: katakana - 0x60 for katakana in range(0x30A1, 0x30F7)},
    **dict(zip(map(ord, "øłđðħ‘’“”"), "olddh''\"\"", strict=True)),
    ord("æ"): "ae",
    ord("œ"): "oe",
}


class _Quotation(NamedTuple):
    prefix: str
    start: str
    suffix: str

    @property
    def directive(self) -> str:
        prefix = f"{_escape(self.prefix)}-," if self.prefix else ""
        suffix = f",-{_escape(self.suffix)}" if self.suffix else ""
        return f"text={prefix}{_escape(self.start)}{suffix}"


class TextFragments:
    """Told a page's text in order, it gives each heading without an id a text directive."""

    def __init__(self, body: Element) -> None:
        self._body = body
        self._texts: list[str] = []
        self._headings: list[tuple[Section, Element, int]] = []
        self._all_headings: set[Element] = set()

    def saw(self, text: str) -> None:
        self._texts.append(text)

    def saw_heading(self, section: Section, element: Element) -> None:
        if section.role is Role.HEADING and not section.fragment:
            self._headings.append((section, element, len(self._texts)))
        self._all_headings.add(element)
        self._texts.append(section.heading)

    def assign(self) -> None:
        if not self._headings:
            return
        page = _SearchablePage(self._body, self._all_headings)
        for section, element, usual in self._usual_quotations():
            quotations = page.quotations_for(element, usual)
            section.fragment = TEXT_DIRECTIVE + "&".join(quotation.directive for quotation in quotations)

    def _usual_quotations(self) -> Iterator[tuple[Section, Element, _Quotation]]:
        """Yields each heading's label, with the words after it if its own also come earlier.

        Published tables hold these, so they must stay as they are wherever they land.
        """
        earlier: set[str | tuple[str, str]] = set()
        start = 0
        for section, element, position in self._headings:
            words = _words(" ".join(self._texts[start:position]).casefold())
            earlier.update(words, pairwise(words))
            start = position
            own = _words(section.heading.casefold())
            is_repeat = earlier.issuperset(own) and earlier.issuperset(pairwise(own))
            context = _following_words(element) if is_repeat and not section.heading.endswith("…") else ""
            yield section, element, _Quotation("", section.heading.rstrip("…"), context)


class _SearchablePage:
    """A page as a browser searches it: in runs, which are the stretches of text that one term can match."""

    def __init__(self, body: Element, headings: set[Element]) -> None:
        self._runs: list[str] = []
        self._spans: dict[Element, range] = {}  # the runs of each heading
        self._read(body, headings)
        self._in_heading = {run for span in self._spans.values() for run in span}
        self._tokens: list[str] = []
        self._starts: list[int] = []  # of each run, among the tokens
        for run in self._runs:
            self._starts.append(len(self._tokens))
            self._tokens += _tokens(_folded(run))
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, token in enumerate(self._tokens):
            self._positions[token].append(position)

    def quotations_for(self, heading: Element, usual: _Quotation) -> list[_Quotation]:
        """Returns what lands on a heading, or else just below it. A browser takes the first that matches."""
        span, landing = self._spans.get(heading), self._landing(usual)
        if span is None or landing in span:  # a hidden heading has no span
            return [usual]
        for run in (*span, *self._below(span)):
            if found := next((one for one in self._quotations(run) if self._landing(one) == run), None):
                # A page may have a section twice, for wide and narrow screens, and show only one.
                is_twin = landing is not None and self._are_twins(landing, span.start)
                return [found, usual] if is_twin else [found]
        return [usual]

    def _are_twins(self, one: int, other: int) -> bool:
        return self._runs[one : one + _TWIN_RUNS] == self._runs[other : other + _TWIN_RUNS]

    def _read(self, body: Element, headings: set[Element]) -> None:
        unseen = set(body.select(_UNSEEN))
        pieces: list[str] = []
        frames: list[tuple[Element, Iterator[Node], int]] = [(body, iter(body.children), 0)]
        open_pres = 0
        node: Node | None = None

        def end_run() -> None:
            text = "".join(pieces) if open_pres else _collapsed(" ", "".join(pieces))
            self._runs += (" ".join(run.split()) for run in _wide_gaps(text) if _folded(run).strip())
            pieces.clear()

        while frames:
            element, children, first_run = frames[-1]
            previous, node = node, next(children, None)
            if isinstance(node, Text):
                if isinstance(previous, Text):  # a drawing or a control was taken out from between them
                    end_run()
                pieces.append(node.data)
            elif isinstance(node, Element) and node not in unseen:
                if pieces and node.tag in _BREAKS:
                    end_run()
                open_pres += node.tag == "pre"
                frames.append((node, iter(node.children), len(self._runs)))
            elif node is None:
                frames.pop()
                if pieces and element.tag in _BREAKS:
                    end_run()
                open_pres -= element.tag == "pre"
                if element in headings:
                    self._spans[element] = range(first_run, len(self._runs))

    def _below(self, span: range) -> Iterator[int]:
        """Yields the runs that begin close below a heading, and before the next."""
        run, passed = span.stop, 0
        while run < len(self._runs) and run not in self._in_heading and passed < _NEARBY:
            yield run
            run, passed = run + 1, passed + max(len(self._runs[run]), _NEARBY // 6)  # each takes a line

    def _quotations(self, run: int) -> Iterator[_Quotation]:
        """Yields ways to quote a run, the shortest first. What follows is the likelier to stay with it."""
        start, rest = _split(self._runs[run], _MOST_WORDS)
        before = self._runs[run - 1] if run else ""
        after = rest or "".join(self._runs[run + 1 : run + 2])
        yield _Quotation("", start, "")
        for words in (_CONTEXT_WORDS, _MOST_WORDS):
            prefix, suffix = _ending(before, words), _split(after, words)[0]
            yield _Quotation("", start, suffix)
            yield _Quotation(prefix, start, "")
            yield _Quotation(prefix, start, suffix)

    def _landing(self, quotation: _Quotation) -> int | None:
        """Returns the run where a browser stops, or None if that is not sure."""
        terms = [_folded(term) for term in quotation]
        parts = [_tokens(term) for term in terms]
        wanted = [token for part in parts for token in part]
        if not parts[1]:
            return None
        rarest = min(range(len(wanted)), key=lambda index: len(self._positions[wanted[index]]))
        for position in self._positions[wanted[rarest]]:
            first = position - rarest
            if first >= 0 and self._tokens[first : first + len(wanted)] == wanted:
                runs = list(self._runs_holding(first, parts))
                if None not in runs:
                    texts = (_folded(self._runs[run or 0]) for run in runs)
                    return runs[1] if all(map(_surely_matches, terms, texts)) else None
        return None

    def _runs_holding(self, position: int, parts: list[list[str]]) -> Iterator[int | None]:
        """Yields the run of each term in turn, or None for one that is in several."""
        for part in parts:
            run = bisect_right(self._starts, position) - 1
            position += len(part)
            yield run if bisect_right(self._starts, position - 1) - 1 <= run else None


def _folded(text: str) -> str:
    return (
        text.lower() if text.isascii() else unicodedata.normalize("NFKD", text).casefold().translate(_ALIKE)
    )


def _surely_matches(term: str, text: str) -> bool:
    """Says whether `text` has a term, spaces and all, with each end where a word surely ends."""
    start = text.find(term)
    while term and start >= 0 and (_maybe_in_word(text, start) or _maybe_in_word(text, start + len(term))):
        start = text.find(term, start + 1)
    return start >= 0


def _split(text: str, words: int) -> tuple[str, str]:
    """Returns the first words of a text, and the rest."""
    first = "".join(_within_limit(_pieces(text)[:words]))
    return first.strip(), text[len(first) :]


def _ending(text: str, words: int) -> str:
    return "".join(reversed(_within_limit(_pieces(text)[: -words - 1 : -1])))


def _within_limit(pieces: list[str]) -> list[str]:
    while len(pieces) > 1 and sum(map(len, pieces)) > _LONGEST_TERM:
        pieces.pop()
    return pieces


def _following_words(heading: Element) -> str:
    for node in heading.following:
        for text in node.stripped_strings:
            return " ".join(text.split(maxsplit=_CONTEXT_WORDS)[:_CONTEXT_WORDS])
    return ""


def _escape(text: str) -> str:
    return quote(text, safe="").replace("-", "%2D")
