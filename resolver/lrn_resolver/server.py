"""The resolver under gunicorn."""

from typing import Any

from gunicorn.app.base import BaseApplication

from lrn_core import limits

#: deploy/gunicorn.conf.py starts from these too.
OPTIONS: dict[str, Any] = {
    "worker_class": "lrn_resolver.worker.Worker",
    "worker_connections": limits.CONNECTIONS,
    "keepalive": limits.REQUEST_SECONDS,  # also the time within which a request must have arrived
    "threads": 8,
    "timeout": 120,  # a large table with no compiled form is read at start
    "graceful_timeout": 5,
    "accesslog": "-",
    "forwarder_headers": "",  # or a SCRIPT_NAME header would choose where redirects lead
    "control_socket_disable": True,  # it would write to the home directory
}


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
