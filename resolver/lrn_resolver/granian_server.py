"""The resolver under granian, which is an extra."""

from lrn_core.errors import LrnError

_THREADS = 1


def run(host: str, port: int, workers: int, access_log: bool) -> None:
    try:
        from granian import Granian
        from granian.constants import HTTPModes, Interfaces
    except ImportError:
        raise LrnError("granian is not installed", "Install WebLinker with the extra [granian].") from None
    Granian(
        "lrn_resolver.wsgi:app",
        host,
        port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        workers=workers,
        blocking_threads=_THREADS,
        websockets=False,
        log_access=access_log,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
    ).serve()
