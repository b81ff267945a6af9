"""A local web server that serves a folder, and misbehaves where it is told to."""

import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from support.pages import links, page, prose

HTML = {"Content_Type": "text/html"}


class Seen(NamedTuple):
    path: str
    headers: dict
    at: float


def reply(status=200, body=b"", **headers):
    body = body.encode() if isinstance(body, str) else body

    def respond(handler):
        handler.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return respond


def html(body, status=200, **headers):
    return reply(status, body, **HTML, **headers)


def redirect(location, status=301, **headers):
    return reply(status, Location=location, **headers)


def soft_404(handler):
    """A soft 404 that no list of words would know."""
    html(f"<title>Shop</title><p>Voi ei! {handler.path} on kadonnut. Kokeile hakua tai etusivua.")(handler)


def endless_site(handler):
    """Another page at every address, with a link to a deeper one."""
    html(page("Calendar", links("next/"), intro=prose(handler.path)))(handler)


def drip(start):
    def respond(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b"x")
            time.sleep(0.05)

    return respond


def hang_up(handler):
    handler.close_connection = True


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(Seen(self.path, dict(self.headers), time.monotonic()))
        routes = self.server.routes
        route = routes.get(self.path, routes.get("*"))
        if isinstance(route, list):  # each answers once; then the folder does
            route = route.pop(0) if route else None
        if route:
            route(self)
        else:
            super().do_GET()

    do_POST = do_GET  # noqa: N815 (the name that http.server looks for)

    def list_directory(self, path):
        self.send_error(404)

    def log_message(self, *arguments):
        pass


class MockServer(ThreadingHTTPServer):
    def __init__(self, folder, tls=None):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=folder))
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.routes = {}
        self.seen = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    @property
    def paths(self):
        return [seen.path for seen in self.seen]

    def handle_error(self, request, client_address):
        pass  # clients hang up on purpose

    def stop(self):
        self.shutdown()
        self.server_close()
