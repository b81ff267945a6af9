"""Static hosts on loopback: real nginx and Apache, and a server that follows the others' documented rules.

How most of them answer `/file`, `/file/` and `/folder` is tabulated in slorber/trailing-slash-guide.
"""

import json
import mimetypes
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from support.servers import apache_with, free_port, nginx_with

POLICY = "default-src 'self'"


class Rules(NamedTuple):
    root: str = "/"
    clean_urls: bool = False  # `/file` reaches file.html
    strips_html: bool = False  # `/file.html` redirects to `/file`
    strips_slash: bool = False  # `/file/` redirects to `/file`
    file_hides_folder: bool = False  # it does so even if there is a file/index.html
    adds_slash: int | None = 301  # the status that sends `/folder` to `/folder/`; None serves it in place
    has_404: bool = True  # it answers with the site's 404.html


RULES = {
    "github-pages": Rules("/repo/", clean_urls=True),
    "readthedocs": Rules("/en/latest/", adds_slash=302),
    "s3": Rules(adds_slash=302, has_404=False),  # a website endpoint with no error document
    "netlify": Rules(clean_urls=True, strips_slash=True, file_hides_folder=True),
    "cloudflare": Rules(clean_urls=True, strips_html=True, strips_slash=True, adds_slash=308),
    "vercel": Rules(adds_slash=None),
}


def root_of(kind):
    return RULES.get(kind, Rules()).root


def start_host(kind, site, folder, csp=False):
    """Serves `site` as that kind of host does. It may write to `folder`; `csp` forbids inline scripts."""
    if kind == "nginx":
        return _nginx(site, folder, csp)
    if kind == "apache":
        return _apache(site, folder, csp)
    return DocumentedHost(kind, site, csp)


def _nginx(site, folder, csp):
    def include(name):
        return f"include {site / name};" if (site / name).exists() else ""

    port = free_port()
    policy = f'add_header Content-Security-Policy "{POLICY}" always;' if csp else ""
    server = f"listen 127.0.0.1:{port}; root {site}; {policy} {include('.nginx.conf.location')}"
    http = f"include /etc/nginx/mime.types; {include('.nginx.conf')} server {{ {server} }}"
    return nginx_with(http, folder, port)


def _apache(site, folder, csp):
    folder.chmod(0o777)
    policy = f'Header always set Content-Security-Policy "{POLICY}"' if csp else ""
    settings = (
        f"TypesConfig /etc/mime.types\nDocumentRoot {site}\nKeepAlive Off\n{policy}\n"
        "UseCanonicalPhysicalPort On\n"  # or some redirects would lead to port 80
        f"<Directory {site}>\nAllowOverride FileInfo\n</Directory>"
    )
    return apache_with(settings, ("alias", "dir", "headers", "mime", "rewrite", "setenvif"), folder)


class DocumentedHost(ThreadingHTTPServer):
    """Of redirect files it reads only fixed rules. benchmarks/readers runs the hosts' own matchers."""

    request_queue_size = 64

    def __init__(self, kind, site, csp=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.kind, self.site, self.csp, self.rules = kind, site, csp, RULES[kind]
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, path):
        """Returns a status, with a location for a redirect, or else with a file or None."""
        if not path.startswith(self.rules.root):
            return (301, self.rules.root) if f"{path}/" == self.rules.root else (404, None)
        status, found = self._from_files(path)
        for source, target, rule_status, is_forced in self._redirects():
            matches = source.rstrip("/") == path.rstrip("/") if self.kind == "netlify" else source == path
            if matches and (is_forced or status == 404):
                return rule_status, target if 300 <= rule_status < 400 else self._file(target)
        return status, found

    def _redirects(self):
        if self.kind == "vercel" and (file := self._file("/vercel.json")):
            for rule in json.loads(file.read_text()).get("redirects", []):
                yield rule["source"].replace("\\", ""), rule["destination"], rule["statusCode"], True
        if self.kind in ("netlify", "cloudflare") and (file := self._file("/_redirects")):
            for source, target, status, force in re.findall(
                r"(?m)^(/\S*) +(\S+) +(\d+)(!?)", file.read_text()
            ):
                yield source, target, int(status), bool(force) or self.kind == "cloudflare"

    def _from_files(self, path):
        rules, bare = self.rules, path.rstrip("/")
        index = self._file(f"{bare}/index.html")
        page = self._file(f"{bare}.html") if rules.clean_urls and f"{bare}/" != rules.root else None
        if path.endswith("/"):
            if page and rules.strips_slash and (rules.file_hides_folder or not index):
                return 301, bare
            file = index
        elif file := self._file(path):
            if rules.strips_html and path.endswith(".html"):
                return 308, re.sub(r"((?<=/)index)?\.html$", "", path)
        elif index and not page and rules.adds_slash:
            return rules.adds_slash, f"{path}/"
        else:
            file = page or index
        return (200, file) if file else (404, self._file(f"{rules.root}404.html") if rules.has_404 else None)

    def _file(self, path):
        parts = unquote(path).removeprefix(self.rules.root).split("/")
        # Without .nojekyll, Jekyll leaves these out.
        is_dropped = self.kind == "github-pages" and any(part.startswith(tuple("_.#~")) for part in parts)
        if ".." in parts or (is_dropped and not (self.site / ".nojekyll").exists()):
            return None
        file = self.site.joinpath(*parts)
        return file if file.is_file() else None

    def handle_error(self, request, client_address):
        pass  # a browser that is sent on hangs up

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        asked = urlsplit(self.path)
        status, found = self.server.answer(asked.path)
        self.send_response(status)
        if 300 <= status < 400:
            target, body = urlsplit(found), b""
            self.send_header("Location", target._replace(query=target.query or asked.query).geturl())
        else:
            body = found.read_bytes() if found else b"Not found"
            self.send_header("Content-Type", mimetypes.guess_type(found or "")[0] or "text/plain")
        if status == 200:
            self.send_header("Cache-Control", "max-age=600")
        if self.server.csp:
            self.send_header("Content-Security-Policy", POLICY)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def log_message(self, *arguments):
        pass
