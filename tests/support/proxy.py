"""A company's proxy: it alone knows the names of outside hosts."""

import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        if upstream := self._connect(f"//{self.path}"):
            self.send_response(200)
            self.end_headers()
            self._relay(upstream)

    def do_GET(self):
        if upstream := self._connect(self.path):
            head = f"GET {urlsplit(self.path).path} HTTP/1.0\r\nHost: {self.headers['Host']}\r\n\r\n"
            upstream.sendall(head.encode())
            self._relay(upstream)

    def _connect(self, url):
        host = urlsplit(url).hostname
        self.server.asked.append(host)
        if self.headers.get("Proxy-Authorization") != self.server.login:
            return self.send_error(407)
        if host not in self.server.ports:
            return self.send_error(502)
        return socket.create_connection(("127.0.0.1", self.server.ports[host]))

    def _relay(self, upstream):
        ends = {self.connection: upstream, upstream: self.connection}
        with upstream:
            while True:
                for end in select.select(list(ends), [], [])[0]:
                    if not (data := end.recv(65536)):
                        return
                    ends[end].sendall(data)

    def log_message(self, *arguments):
        pass


class Proxy(ThreadingHTTPServer):
    def __init__(self, ports, login=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.ports, self.login, self.asked = ports, login, []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, request, client_address):
        pass

    def stop(self):
        self.shutdown()
        self.server_close()
