"""The states of a watched URL, and what moves it between them."""

from enum import Enum, StrEnum, auto


class Health(StrEnum):
    UNKNOWN = "unknown"  # no check has told anything yet
    UP = "up"
    SUSPECT = "suspect"
    DOWN = "down"
    LOST = "lost"


class CheckOutcome(Enum):
    GOOD = auto()
    GONE = auto()  # 404, 410, or a page that stands in for those
    FAILURE = auto()  # a timeout, a 5xx, no connection: once may be chance
    NOTHING = auto()  # 429 or a challenge says nothing about the page
    FORBIDDEN = auto()  # by robots.txt. We cannot go on calling it up; but parked domains forbid too


#: In these, a reader gets the copy.
OUT = (Health.DOWN, Health.LOST)

_UNKNOWN, _UP, _SUSPECT, _DOWN, _LOST = Health
# fmt: off
_NEXT = {
    #           GOOD  GONE   FAILURE   NOTHING   FORBIDDEN
    _UNKNOWN:  (_UP,  _DOWN, _SUSPECT, _UNKNOWN, _UNKNOWN),
    _UP:       (_UP,  _DOWN, _SUSPECT, _UP,      _UNKNOWN),
    _SUSPECT:  (_UP,  _DOWN, _DOWN,    _SUSPECT, _UNKNOWN),
    _DOWN:     (_UP,  _DOWN, _DOWN,    _DOWN,    _DOWN),
    _LOST:     (_UP,  _LOST, _LOST,    _LOST,    _LOST),
}
# fmt: on


def next_health(health: Health, outcome: CheckOutcome, has_lasted: bool) -> Health:
    """Returns the state after a check. A link that fails again when its outage `has_lasted` is lost."""
    if health is _DOWN and has_lasted and outcome in (CheckOutcome.GONE, CheckOutcome.FAILURE):
        return _LOST
    return dict(zip(CheckOutcome, _NEXT[health], strict=True))[outcome]
