"""The findings of an earlier check, which do not make this one fail."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.parsing import decode_text
from lrn_core.lookup.opening import open_table
from lrn_robot.check.flaws import Flaw, pages_linking
from lrn_robot.site.theme import FEWEST_TO_BE_EVERYWHERE, is_everywhere
from lrn_robot.support.findings import Severity

_MILDNESS = list(Severity).index


class _Known(BaseModel):
    page: str
    link: str
    target: str
    severity: Severity


class Baseline:
    """A finding is known by its page and what it links to, wherever on the page that stands."""

    def __init__(self, file: Path) -> None:
        self._known = []
        for number, line in enumerate(decode_text(file.read_bytes(), "utf-8").split("\n"), 1):
            try:
                self._known += [_Known.model_validate_json(line)] if line.strip() else []
            except ValidationError:
                fix = "A baseline is what `lrn check --json` prints: one finding on each line."
                raise LrnError("this line is no finding", fix, file=file, line=number) from None

    def known_among(self, flaws: list[Flaw], pages: int, infostructure: Infostructure | None) -> set[Flaw]:
        """Returns the flaws that it has, and that are no graver now. The table follows pages that moved."""
        table = open_table(infostructure) if infostructure else None
        mildness: dict[tuple[str | None, str], int] = {}
        users = pages_linking((known.page, known.target) for known in self._known)
        now = pages_linking((flaw.page, flaw.target) for flaw in flaws)
        for known in sorted(self._known, key=lambda known: -_MILDNESS(known.severity)):
            record = table.get(known.page) if table else None
            places = {known.page, record.location.path if record and record.location else known.page}
            keys: list[tuple[str | None, str]] = [
                (page, to) for page in places for to in (known.link, known.target) if to
            ]
            # What is broken in the theme is on each new page too.
            if users[known.target] >= FEWEST_TO_BE_EVERYWHERE and is_everywhere(now[known.target], pages):
                keys.append((None, known.target))
            mildness |= dict.fromkeys(keys, _MILDNESS(known.severity))

        def is_known(flaw: Flaw) -> bool:
            keys = ((flaw.page, flaw.link), (flaw.page, flaw.target), (None, flaw.target))
            return any(mildness[key] <= _MILDNESS(flaw.severity) for key in keys if key in mildness)

        return set(filter(is_known, flaws))
