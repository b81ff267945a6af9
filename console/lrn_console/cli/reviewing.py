"""The dialogue of `lrn review`."""

import sys

from rich.console import Console
from rich.table import Table
from rich.text import Text

from lrn_console.cli.output import emit, say, say_error
from lrn_console.wording import count, outcome, waiting
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.names.questions import Question, tally
from lrn_core.names.record import Record
from lrn_robot.names import review
from lrn_robot.names.review import Decision, Review, Verdict


def emit_questions(infostructure: Infostructure) -> None:
    current = Review(infostructure)
    for question in current.questions:
        emit(
            {
                **question.first.details(),
                "names": [record.name for record in question.names],
                "candidates": [one.summary() for one in review.successors(question.first, current.records)],
                "doubt": question.doubt,
                "reason": review.reason_for(question),
                "opening": question.first.opening,
            }
        )


class Dialogue:
    """Asks one question after another, and saves each decision at once."""

    def __init__(self, infostructure: Infostructure) -> None:
        self._infostructure, self._review = infostructure, Review(infostructure)
        # Each is a name, and whether its section is to be decided alone.
        self._queue = [(question.first.name, False) for question in self._review.questions]
        self._at = 0
        self._made: list[tuple[int, Decision]] = []

    def run(self) -> None:
        """When input ends, the rest is only shown."""
        name = self._infostructure.name
        if not self._queue:
            say(f"{name} has nothing to review.")
            return
        say(f"{name}: {waiting(*tally(self._review.questions))}")
        is_asking = True
        # After the last question comes one more prompt, so that its answer can be undone too.
        while self._at < len(self._queue) or (is_asking and self._made):
            question = self._review.about(*self._queue[self._at]) if self._at < len(self._queue) else None
            if question:
                self._show(question)
            if is_asking and (question or self._at == len(self._queue)):
                is_asking = self._ask(question)
            else:
                self._at += 1

    def _ask(self, question: Question | None) -> bool:
        """Reads answers until one leads to another question. Returns False once input has ended."""
        offers = self._review.candidates(question) if question else []
        while (answer := _read(self._keys(question, offers))) is not None:
            try:
                if answer == "q" or (question is None and answer != "u"):
                    self._at, self._made = len(self._queue), []
                elif answer == "u":
                    self._undo()
                elif question and answer.startswith("/"):
                    offers = self._review.search(answer[1:])
                    _print(Text("\n\n").join(self._offers(offers)) or Text("Nothing was found."))
                    continue
                elif question:
                    self._answer(question, answer, offers)
                return True
            except LrnError as error:
                say_error(str(error))
        self._at += 1
        return False

    def _answer(self, question: Question, answer: str, offers: list[Record]) -> None:
        choices = {str(number): record.name for number, record in enumerate(offers, 1)}
        if answer == "e" and len(question.sections) > 1:
            self._queue[self._at : self._at + 1] = [(names[0].name, True) for names in question.sections]
            return
        if answer not in ("", "s") and (advice := self._review.pin_advice(question)):
            raise LrnError(advice)
        if answer == "a" and question.is_loss and not offers:
            raise LrnError("there is no candidate to accept", "Search with /, or retire it.")
        if answer == "r":
            self._decide(question, Verdict.RETIRE)
        elif answer in ("a", "y") and not question.is_loss:
            self._decide(question, Verdict.ACCEPT)
        elif answer not in ("", "s"):
            self._decide(question, Verdict.BIND, choices.get("1" if answer == "a" else answer, answer))
        self._at += 1

    def _decide(self, question: Question, verdict: Verdict, target: str = "") -> None:
        decision = review.decide(self._infostructure, review.revisions(question), verdict, target)
        self._made.append((self._at, decision))
        self._review = Review(self._infostructure)
        say(outcome(decision))

    def _undo(self) -> None:
        if not self._made:
            raise LrnError("there is nothing to undo")
        at, decision = self._made[-1]
        review.undo(self._infostructure, decision)
        self._made.pop()
        self._at, self._review = at, Review(self._infostructure)
        say("Undone.")

    def _keys(self, question: Question | None, offers: list[Record]) -> str:
        undo = ["u: undo"] if self._made else []
        if question is None:
            return ", ".join([*undo, "Enter: finish"])
        accept = [] if question.is_loss else ["a: accept"]
        accept += ["a number: bind there"] if offers else []
        each = ["e: each section alone"] if len(question.sections) > 1 else []
        others = ["r: retire", "Enter: skip", "/words: search", "a name, place or URL: bind to it"]
        return ", ".join([*accept, *others, *each, *undo, "q: quit"])

    def _show(self, question: Question) -> None:
        first, state = question.first, "lost" if question.is_loss else "unsure"
        say(f"\n{self._at + 1} of {len(self._queue)}: {first.name} ({state} since {first.since})", bold=True)
        say(" ".join(filter(None, [review.reason_for(question), self._review.pin_advice(question)])))
        table = Table(expand=True, show_edge=False, show_lines=True)
        table.add_column("Was", ratio=2, overflow="fold")
        table.add_column("Perhaps now" if question.is_loss else "Now", ratio=3, overflow="fold")
        if question.is_loss:
            offers = self._offers(self._review.candidates(question)) or [Text("Nothing like it was found.")]
            table.add_row(_was(question.sections[0]), Text("\n\n").join(offers))
            if others := question.sections[1:]:
                names = ", ".join(record.name for its in others for record in its)
                table.add_row(Text(f"With {count(len(others), 'more section')}"), Text(names))
        for its in () if question.is_loss else question.sections:
            table.add_row(_was(its), self._offer(its[0], ""))
        _print(table)

    def _offers(self, records: list[Record]) -> list[Text]:
        return [self._offer(record, f"[{number}] ") for number, record in enumerate(records, 1)]

    def _offer(self, record: Record, key: str) -> Text:
        excerpt = self._review.excerpt(record.location)
        return Text.assemble(
            (key + record.description, "bold"), "\n", record.target, (f"\n{excerpt}".rstrip(), "dim")
        )


def _was(names: list[Record]) -> Text:
    first = names[0]
    places = dict.fromkeys([review.former_place(names), *(record.name for record in names)])
    heading = first.formerly or first.description
    return Text.assemble((heading, "bold"), "\n", ", ".join(places), (f"\n{first.opening}".rstrip(), "dim"))


def _print(shown: Table | Text) -> None:
    Console(width=None if sys.stdout.isatty() else 160).print(shown)


def _read(keys: str) -> str | None:
    print(f"{keys} > ", end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not line or not sys.stdin.isatty():
        print(file=sys.stderr)
    return line.strip() if line else None
