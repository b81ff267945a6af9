"""Real servers, as child processes on loopback."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest

BIN = Path(sys.executable).parent
IS_ROOT = os.geteuid() == 0


def program(*names):
    found = (shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") for name in names)
    return next(filter(None, found), None) or pytest.skip(f"{names[0]} is not installed")


def unprivileged():
    """A prefix for a command. Root becomes a user who may read everything, Python too, and write nothing."""
    if not IS_ROOT:
        return []
    reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    return [program("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups", *reading]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not check():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def redirect(self):
        return self.status, self.headers["Location"]


class Server:
    def __init__(self, command, port, **environment):
        self.url = f"http://127.0.0.1:{port}"
        self._log = tempfile.NamedTemporaryFile("a+")  # noqa: SIM115 (closed by stop)
        self.process = subprocess.Popen(
            list(map(str, command)),
            env=os.environ | environment,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Apache signals its whole process group when it stops
        )
        eventually(lambda: self._is_up(port), seconds=90)

    def _is_up(self, port):
        assert self.process.poll() is None, self.log
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def get(self, path, method="GET", body=None, **headers):
        """Sends `path` exactly as it is written, and follows nothing."""
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        try:
            connection.request(
                method, path, body, headers={k.replace("_", "-"): v for k, v in headers.items()}
            )
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get_json(self, path):
        return self.get(path, Accept="application/json")

    def stop(self):
        self.process.terminate()
        self.process.wait(30)
        self._log.close()


def cgi_request(environment):
    """What `lrn-cgi` answers, and the modules that it imports."""
    command = [sys.executable, "-X", "importtime", "-c", "from lrn_resolver.cgi import main; main()"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    modules = set(done.stderr.split())
    assert "sqlite3" in modules
    return done.stdout, modules


def lrn_serve(home, *options, before=(), lrn=BIN / "lrn", **environment):
    port = free_port()
    command = [*before, lrn, "--dir", home, "serve", "--bind", f"127.0.0.1:{port}", "--workers", 1, *options]
    return Server(command, port, **environment)


def lrn_console(home, *options, **environment):
    port = free_port()
    return Server(
        [BIN / "lrn", "--dir", home, "console", "--bind", f"127.0.0.1:{port}", *options], port, **environment
    )


def apache_with(site, modules, folder):
    """It may write only to `folder`."""
    port = free_port()
    loading = "".join(
        f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"
        for name in ("mpm_prefork", "authz_core", *modules)
    )
    (folder / "main.conf").write_text(
        f"{loading}ServerName localhost\nListen 127.0.0.1:{port}\nDefaultRuntimeDir {folder}\n"
        f"PidFile {folder}/pid\nErrorLog {folder}/errors\n{site}\n"
    )
    return Server([*unprivileged(), program("apache2"), "-DFOREGROUND", "-f", folder / "main.conf"], port)


def nginx_with(http, folder, port):
    """`http` is the inside of that block. It may write only to `folder`."""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder}/{kind};\n" for kind in kinds)
    (folder / "main.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off;\n{paths}{http}\n}}\n"
    )
    return Server([program("nginx"), "-e", "stderr", "-c", folder / "main.conf"], port)
