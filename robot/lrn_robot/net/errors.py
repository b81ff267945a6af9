"""The ways in which a request can come to nothing."""

from lrn_robot.net.verdicts import Condition, Verdict

GARBLED = "its answer was cut short or garbled"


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
