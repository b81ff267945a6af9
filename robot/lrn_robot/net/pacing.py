"""A pause between any two requests to one host, whichever thread makes them."""

import time
from threading import Lock

from lrn_core import limits

_HOSTS_REMEMBERED = 10_000


class Pace:
    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}
        self._lock = Lock()

    def wait(self, host: str) -> None:
        with self._lock:
            now = time.monotonic()
            if len(self._free_at) > _HOSTS_REMEMBERED:
                self._free_at = {other: at for other, at in self._free_at.items() if at > now}
            turn = max(now, self._free_at.get(host, now))
            self._free_at[host] = turn + limits.HOST_PAUSE_SECONDS
        time.sleep(turn - now)
