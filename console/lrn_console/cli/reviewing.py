"""The dialogue of `lrn review`."""

import sys

from rich.console import Console
from rich.table import Table
from rich.text import Text

from lrn_console.cli.output import emit, say, say_error
from lrn_console.wording import count
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.names.record import Record
from lrn_robot.names.decisions import deciding
from lrn_robot.names.review import Case, Excerpts, cases
from lrn_robot.names.store import Store


class Review:
    def __init__(self, infostructure: Infostructure) -> None:
        self._infostructure = infostructure
        self._cases = cases(Store(infostructure).records())
        self._excerpts = Excerpts(infostructure)

    def emit_cases(self) -> None:
        for names, candidates in self._cases:
            related = {"names": [r.name for r in names], "candidates": [r.summary() for r in candidates]}
            emit({**names[0].details(), **related, "doubt": names[0].doubt})

    def run(self) -> None:
        """Asks about each case, and saves each decision at once. When input ends, the rest is only shown."""
        if not self._cases:
            say(f"{self._infostructure.name} has nothing to review.")
        is_asking = True
        for number, case in enumerate(self._cases, 1):
            self._show(case, number)
            while is_asking:
                answer = _ask(case)
                if answer is None:
                    is_asking = False
                elif answer == "q":
                    return
                elif self._apply(answer, case):
                    break

    def _show(self, case: Case, number: int) -> None:
        first = case.names[0]
        verdict = f"unsure: {first.why}" if first.resolves else f"lost since {first.since}"
        names = ", ".join(record.name for record in case.names)
        say(f"\n{number} of {len(self._cases)}: {names} ({verdict})", bold=True)
        was = next((r.first for r in case.names if r.first), first.name) if first.resolves else first.target
        old = Text.assemble((first.formerly or first.description, "bold"), "\n", was)
        offers = [self._offer(record, f"[{n}] ") for n, record in enumerate(case.candidates, 1)]
        if first.resolves:
            offers = [self._offer(first, "")]
        table = Table(expand=True, show_edge=False)
        table.add_column("Was", ratio=2, overflow="fold")
        table.add_column("Now" if first.resolves else "Perhaps now", ratio=3, overflow="fold")
        table.add_row(old, Text("\n\n").join(offers or [Text("Nothing like it was found.")]))
        Console(width=None if sys.stdout.isatty() else 160).print(table)

    def _offer(self, record: Record, key: str) -> Text:
        excerpt = self._excerpts.at(record.location)
        return Text.assemble(
            (key + record.description, "bold"),
            "\n",
            record.target,
            (f"\n{excerpt}" if excerpt else "", "dim"),
        )

    def _apply(self, answer: str, case: Case) -> bool:
        first = case.names[0]
        if answer in ("", "s"):
            return True
        choices = {str(n): record.name for n, record in enumerate(case.candidates, 1)}
        try:
            with deciding(self._infostructure, "review") as decisions:
                if answer == "r":
                    done, changed = "Retired", decisions.retire(first.name)
                elif answer == "y" and first.resolves:
                    done, changed = "Confirmed", decisions.confirm(first.name)
                else:
                    done, changed = "Bound", decisions.bind(first.name, choices.get(answer, answer))
        except LrnError as error:
            say_error(str(error))
            return False
        say(f"{done} {count(len(changed), 'name')}.")
        return True


def _ask(case: Case) -> str | None:
    accept = "y: right, " if case.names[0].resolves else "a number: bind there, " if case.candidates else ""
    prompt = f"{accept}a target: bind to it, r: retire, Enter: skip, q: quit > "
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not line or not sys.stdin.isatty():
        print(file=sys.stderr)
    return line.strip() if line else None
