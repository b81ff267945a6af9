"""What Apache would send for a target, written as our rules write it."""

import re
from http import HTTPStatus

from lrn_core.rules.rule import Named, Query
from lrn_robot.formats.readers.apache.rewrites import WHOLE_NAME, Flags
from lrn_robot.formats.readers.apache.variables import Text

_STATUS_WORDS = {"permanent": 301, "temp": 302, "seeother": 303, "gone": 410}


def status_named(word: str) -> int | None:
    return int(word) if re.fullmatch(r"\d{3}", word, re.ASCII) else _STATUS_WORDS.get(word.lower())


def status_of(flags: Flags) -> int | None:
    """Returns the status that a rule's flags ask for, if any."""
    if flags.has("f", "g"):
        return HTTPStatus.FORBIDDEN.value if flags.has("f") else HTTPStatus.GONE.value
    if not flags.has("r"):
        return None
    if (status := status_named(flags.values["r"] or "temp")) is None:
        raise ValueError(f"Apache itself refuses it, since R={flags.values['r']} is no status")
    return status


def spelt(text: Text, escapes: bool, shift: int = 0) -> str:
    """Returns a target. Unless told not to, Apache `escapes` even a `#` and a `%`. Groups move by `shift`."""

    def spell(piece: str | int | Named) -> str:
        if isinstance(piece, Named):
            return f"${{{piece.name}}}"
        if isinstance(piece, int):
            return "$0" if piece == WHOLE_NAME else f"${piece + shift}"
        return (piece.replace("%", "%25").replace("#", "%23") if escapes else piece).replace("$", "%24")

    return "".join(map(spell, text))


def with_query(target: str, flags: Flags) -> tuple[str, Query]:
    """Returns a target less a last `?`, which only says that the request's query is dropped."""
    address, mark, query = target.partition("?")
    if flags.has("qsa") and not flags.has("qsd"):
        return (target, Query.ADD) if query else (address, Query.PASS)
    return (
        (target, Query.PASS) if query else (address, Query.DROP if mark or flags.has("qsd") else Query.PASS)
    )
