"""A gunicorn worker in which a slow or idle client holds nothing but its socket.

One event loop reads all requests and writes all answers, and gives the ready-made redirects itself.
Whatever may wait for a disk or a database runs in a real thread, so nothing needs gevent's patches.
"""

import resource
import socket
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import gevent
import gevent.socket
from gevent.threadpool import ThreadPool
from gunicorn.workers.ggevent import GeventWorker
from werkzeug.wsgi import ClosingIterator

from lrn_core import limits
from lrn_resolver.application import Resolver

_FILES_PER_CONNECTION = 2  # its socket, and the file that it is being sent


class Worker(GeventWorker):
    def patch(self) -> None:
        self.sockets = [_cooperative(listener) for listener in self.sockets]

    def load_wsgi(self) -> None:
        super().load_wsgi()
        _allow_open_files(_FILES_PER_CONNECTION * self.cfg.worker_connections)
        self._application, self._threads = self.wsgi, ThreadPool(self.cfg.threads)
        self.wsgi = self._answer  # type: ignore[assignment]

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        gevent.sleep()  # or a client that never pauses would keep the loop to itself
        application = self._application
        if isinstance(application, Resolver) and (redirect := application.ready_redirect(environ)):
            start_response(*redirect)
            return ()
        body = self._threads.apply(application, (environ, start_response))
        return ClosingIterator(_taking_turns(body), getattr(body, "close", None))


def _taking_turns(body: Iterable[bytes]) -> Iterator[bytes]:
    for piece in body:
        yield piece
        gevent.sleep()


def _cooperative(listener: Any) -> Any:
    cooperative = gevent.socket.socket(listener.FAMILY, socket.SOCK_STREAM, fileno=listener.sock.detach())
    with suppress(AttributeError, OSError):  # only Linux drops a client that has stopped reading
        cooperative.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * limits.STALLED_READER_SECONDS
        )
    return cooperative


def _allow_open_files(count: int) -> None:
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = count if most == resource.RLIM_INFINITY else min(count, most)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))
