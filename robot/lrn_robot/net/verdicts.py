"""What an answer, or the lack of one, says about a link."""

from collections.abc import Sequence
from enum import Enum, auto
from http import HTTPStatus
from typing import NamedTuple

from lrn_robot.net.policy import ABSENT

HOSTS_TO_TEST_NETWORK = 3
GARBLED = "its answer was cut short or garbled"


class Condition(Enum):
    GOOD = auto()
    ABSENT = auto()  # the server says so
    FALSE = auto()  # it answers 200, but not with the page
    FAILING = auto()  # a server error or a timeout, which may pass
    UNUSABLE = auto()  # no browser would get through: a bad certificate, redirects in a circle
    NO_SERVER = auto()  # the host does not exist, or refuses connections
    UNREACHABLE = auto()  # there is no telling, from here, whether it does
    UNKNOWN = auto()  # it will not tell a robot, or we may not ask


class Verdict(NamedTuple):
    condition: Condition
    reason: str = ""  # reads well after "as" or a colon


NOT_REACHED = (Condition.NO_SERVER, Condition.UNREACHABLE)
GOOD = Verdict(Condition.GOOD)
NOT_ASKED = Verdict(Condition.UNKNOWN, "it was not asked for")
NOT_A_URL = Verdict(Condition.UNUSABLE, "it redirects to something that is not a URL")


def of_status(status: int) -> Verdict:
    reason = f"it answers {status}"
    if 200 <= status < 300 or status == HTTPStatus.NOT_MODIFIED:
        return GOOD
    if status in ABSENT:
        return Verdict(Condition.ABSENT, reason)
    if 500 <= status < 600 or status == HTTPStatus.REQUEST_TIMEOUT:
        return Verdict(Condition.FAILING, reason)
    caveat = ", which it may do only to robots" if status >= HTTPStatus.BAD_REQUEST else ""
    return Verdict(Condition.UNKNOWN, reason + caveat)


def is_own_network_down(reached: Sequence[bool]) -> bool:
    """Says whether enough hosts were tried, and none was reached, for the fault to be on our side."""
    return len(reached) >= HOSTS_TO_TEST_NETWORK and not any(reached)


class FetchError(Exception):
    """No usable answer came. The text says why, in a few words."""

    def __init__(self, reason: str, condition: Condition = Condition.FAILING) -> None:
        super().__init__(reason)
        self.verdict = Verdict(condition, reason)


class NoConnectionError(FetchError):
    """Nothing was asked, so any other address at `origin` would fail in the same way."""

    origin = ""


class PrivateHostError(NoConnectionError):
    def __init__(self, host: str) -> None:
        cause = "is a private address that the settings do not name (LRN_ALLOW_PRIVATE=1 allows it)"
        super().__init__(f"{host} {cause}", Condition.UNKNOWN)


class DroppedError(FetchError):
    """The server hung up, as it may at any time on a connection that was kept open."""


class EndlessRedirectsError(FetchError):
    pass


class ForbiddenError(FetchError):
    """The site's robots.txt says not to ask."""

    def __init__(self) -> None:
        super().__init__("its site's robots.txt forbids it", Condition.UNKNOWN)
