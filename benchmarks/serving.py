"""The resolver beside its peers: redirects a second, one CGI request, rules, and a million names."""

import json
import os
import socket
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from measuring import BIN, best_time, row, run

from support.servers import Server, free_port, lrn_serve, nginx_with, program

SECONDS = 2
ROUNDS = 9
SLOW_CLIENTS = 500

FLASK = """
from flask import Flask, redirect
app, NAMES = Flask(__name__), {{f"name-{{n}}": f"page-{{n // 10}}.html#s{{n}}" for n in range({names})}}
app.route("/lrn/SITE/<path:name>")(lambda name: redirect("/lrn/SITE/" + NAMES[name]))
"""
WRK = """
local requests, at = {{}}, 0
init = function()
  math.randomseed(os.time())  -- or each turn would ask for the same few
  for n = 1, 200000 do requests[n] = wrk.format("GET", "/lrn/SITE/name-" .. math.random(0, {last})) end
end
request = function() at = at % #requests + 1; return requests[at] end
"""


def make_table(home: Path, names: int) -> Path:
    home.mkdir()
    (home / "SITE.yaml").write_text("base: site\n")
    rows = (
        f"name-{n}\tshort\tlive\tpage-{n // 10}.html#s{n}\tSection {n}\tid{n}\t2026-01-01\n"
        for n in range(names)
    )
    (home / "SITE.names").write_text(f"# weblinker names 1\n{''.join(sorted(rows))}# end\n")
    (home / "wrk.lua").write_text(WRK.format(last=names - 1))
    run(BIN / "lrn", "--dir", home, "index")
    return home


def rate(server: Server, home: Path) -> float:
    assert server.get("/lrn/SITE/name-7").status == 302
    said = subprocess.check_output(
        ["wrk", "-t1", "-c16", f"-d{SECONDS}", "-s", home / "wrk.lua", server.url], text=True
    )
    assert "Non-2xx" not in said, said
    return float(said.split("Requests/sec:")[1].split()[0])


@contextmanager
def running(servers: dict[str, Server]):
    try:
        yield servers
    finally:
        for server in servers.values():
            server.stop()


def rates(servers: dict[str, Server], homes: dict[str, Path]) -> dict[str, float]:
    """In turns, so that a change in the machine's speed falls on all alike."""
    rounds = [{name: rate(server, homes[name]) for name, server in servers.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(measured[name] for measured in rounds) for name in servers}


def ours(home: Path, server: str) -> Server:
    return lrn_serve(home, "--no-access-log", "--server", server)


def peers(home: Path, names: int) -> dict[str, Server]:
    pairs = [(f"name-{n}", f"/lrn/SITE/page-{n // 10}.html#s{n}") for n in range(names)]
    (home / "plain.py").write_text(FLASK.format(names=names))
    (home / "map.txt").write_text("".join(f"{name} {target}\n" for name, target in pairs))
    run(program("httxt2dbm"), "-i", home / "map.txt", "-o", home / "map.dbm")
    flask, apache, nginx = free_port(), free_port(), free_port()
    modules = "".join(
        f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"
        for name in ("mpm_event", "authz_core", "rewrite")
    )
    (home / "apache.conf").write_text(
        f"{modules}ServerName localhost\nListen 127.0.0.1:{apache}\n"
        f"DefaultRuntimeDir {home}\nPidFile {home}/a.pid\n"
        f"ErrorLog {home}/a.log\nUser nobody\nServerLimit 1\nMaxRequestWorkers 25\nMaxKeepAliveRequests 0\n"
        f"RewriteEngine on\nRewriteMap names dbm:{home}/map.dbm\n"
        "RewriteRule ^/lrn/SITE/(.+)$ ${names:$1} [R=302,NE,L]\n"
    )
    entries = "".join(f'/lrn/SITE/{name} "{target}";\n' for name, target in pairs)
    http = (
        f"map_hash_max_size {4 * names}; map_hash_bucket_size 256; map $uri $to {{ {entries} }}\n"
        f"server {{ listen 127.0.0.1:{nginx}; return 302 $to; }}"
    )
    return {
        "plain Flask under gunicorn": Server(
            [BIN / "gunicorn", "--chdir", home, "-b", f"127.0.0.1:{flask}", "plain:app"], flask
        ),
        "Apache, RewriteMap dbm": Server(
            [program("apache2"), "-DFOREGROUND", "-f", home / "apache.conf"], apache
        ),
        "nginx, map": nginx_with(http, home, nginx),
    }


def redirects(scratch: Path) -> None:
    home = make_table(scratch / "redirects", 100_000)
    mine = {f"lrn under {server}": ours(home, server) for server in ("gunicorn", "granian")}
    with running(peers(home, 100_000) | mine) as servers:
        measured = rates(servers, dict.fromkeys(servers, home))
    for name, speed in measured.items():
        row(name, f"{speed:,.0f}/s", f"{speed / measured['plain Flask under gunicorn']:.1f}x Flask")


def crowded(scratch: Path) -> None:
    """The default server beside clients that send nothing, or half a request."""
    home = make_table(scratch / "crowded", 100_000)
    with running({"lrn": ours(home, "gunicorn")}) as servers:
        server, alone, beside = servers["lrn"], [], []
        for _ in range(ROUNDS):
            alone.append(rate(server, home))
            with ExitStack() as stack:
                for number in range(SLOW_CLIENTS):
                    client = stack.enter_context(
                        socket.create_connection(("127.0.0.1", urlsplit(server.url).port))
                    )
                    client.sendall(b"GET /lrn/SITE/name-7 HTTP/1.1\r\nHo" if number % 2 else b"")
                beside.append(rate(server, home))
    row("alone", f"{statistics.median(alone):,.0f}/s")
    row(f"beside {SLOW_CLIENTS} slow clients", f"{statistics.median(beside):,.0f}/s")


def rules(scratch: Path) -> None:
    homes = {f"{count:,} rules": scratch / f"rules-{count}" for count in (10, 5000)}
    for count, home in zip((10, 5000), homes.values(), strict=True):
        home.mkdir()
        written = [{"regex": f"name-{n}(x*)", "to": "https://a.example/$1"} for n in range(count)]
        (home / "SITE.yaml").write_text(json.dumps({"rules": written}))
        (home / "wrk.lua").write_text(WRK.format(last=count - 1))
        run(BIN / "lrn", "--dir", home, "index")
    with running({name: ours(home, "gunicorn") for name, home in homes.items()}) as servers:
        for name, speed in rates(servers, homes).items():
            row(name, f"{speed:,.0f}/s")


def cgi(home: Path, label: str) -> None:
    request = {
        "LRN_DIR": str(home),
        "REQUEST_METHOD": "GET",
        "SCRIPT_NAME": "/lrn",
        "PATH_INFO": "/SITE/name-7",
    }
    environment = os.environ | request | {"SERVER_PROTOCOL": "HTTP/1.1"}
    assert b"302" in subprocess.check_output(BIN / "lrn-cgi", env=environment)
    empty, redirect = best_time(30, [sys.executable, "-c", "pass"], [BIN / "lrn-cgi"], env=environment)
    row(
        f"CGI, {label}",
        f"{redirect * 1000:.0f} ms",
        f"{redirect / empty:.1f}x an empty Python ({empty * 1000:.0f} ms)",
    )


def million(scratch: Path) -> None:
    homes = {"1,000 names": make_table(scratch / "few", 1000)}
    started = time.perf_counter()
    homes["1,000,000 names"] = home = make_table(scratch / "many", 1_000_000)
    row("writing and compiling a million names", f"{time.perf_counter() - started:.0f} s")
    for label, table in homes.items():
        cgi(table, label)
    started = time.perf_counter()
    with running({"many": ours(home, "gunicorn")}) as servers:
        server = servers["many"]
        assert server.get("/lrn/SITE/name-999999").status == 302
        row("first answer, from the start of the command", f"{time.perf_counter() - started:.2f} s")
        server.get("/lrn/SITE?List")
        for query in ("List", "List&page=1500", "List&q=section+77777", "List&q=section", "frags"):
            started = time.perf_counter()
            size = len(server.get(f"/lrn/SITE?{query}").body)
            row(f"?{query}", f"{(time.perf_counter() - started) * 1000:,.0f} ms", f"{size:,} bytes")
        rate(server, home)
        worker = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text().split()[0]
        peak = Path(f"/proc/{worker}/status").read_text().split("VmHWM:")[1].split()[0]
        row("the worker's peak memory after all that", f"{int(peak) / 1024:.0f} MB")
    for kind in ("gunicorn", "granian"):
        with running({name: ours(table, kind) for name, table in homes.items()}) as servers:
            few, many = rates(servers, homes).values()
        row(f"look-ups under {kind}", f"{many:,.0f}/s", f"{many / few:.0%} of the speed at 1,000 names")
