"""The resolver under gunicorn."""

import os
import sys
from collections import Counter
from contextlib import suppress
from typing import Any

from gunicorn.app.base import BaseApplication


def _choose_core(arbiter: Any, worker: Any) -> None:
    """The one with the fewest workers. Several servers on a machine start from different ones."""
    cores = sorted(os.sched_getaffinity(0))
    in_use = Counter(other.core for other in arbiter.WORKERS.values())
    start = os.getpid() % len(cores)
    worker.core = min(cores[start:] + cores[:start], key=in_use.__getitem__)


def _keep_to_core(arbiter: Any, worker: Any) -> None:
    """Its threads take turns anyway, and handing over from one core to another costs a third of its speed."""
    with suppress(OSError):
        os.sched_setaffinity(0, {worker.core})


#: deploy/gunicorn.conf.py starts from these too.
OPTIONS: dict[str, Any] = {
    "worker_class": "gthread",  # a slow reader then holds one thread, not a whole worker
    "threads": 8,
    "timeout": 120,  # a large table with no compiled form is read at start
    "graceful_timeout": 5,
    "accesslog": "-",
    "forwarder_headers": "",  # or a SCRIPT_NAME header would choose where redirects lead
    "control_socket_disable": True,  # it would write to the home directory
}
if sys.platform == "linux":
    OPTIONS |= {"pre_fork": _choose_core, "post_fork": _keep_to_core}


class Server(BaseApplication):
    def __init__(self, **options: Any) -> None:
        self._options = OPTIONS | options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from lrn_resolver.wsgi import app  # in each worker: SQLite connections must not cross a fork

        return app
