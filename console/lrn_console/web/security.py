"""Who may use the console, and what a browser may do with its answers."""

import hmac
import ipaddress
import secrets
from urllib.parse import parse_qs, urlsplit

from flask import Flask, Response, abort, g, render_template, request, session
from flask.typing import ResponseReturnValue

from lrn_console.web.returning import go_back

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "connect-src 'self'; frame-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)
_OPEN_TO_ALL = ("static", "visiting.asset")  # the second has its own key


def protect(app: Flask, token: str, hosts: list[str]) -> None:
    """Makes every request pass the host check, sign-in and CSRF check, and adds security headers."""
    app.secret_key = secrets.token_bytes()
    # Cookies ignore ports, so two consoles need two names. Lax, or links in sandboxed pages would sign out.
    app.config.update(SESSION_COOKIE_NAME=f"lrn-{secrets.token_hex(4)}", SESSION_COOKIE_SAMESITE="Lax")
    known = {"localhost", *map(_host_name, hosts)}

    @app.before_request
    def authenticate() -> ResponseReturnValue | None:
        if not _is_our_host(known):
            abort(400, "The console does not go by that host name. Start it with --allow-host.")
        g.has_token = _same(_bearer(), token)
        if request.endpoint in _OPEN_TO_ALL or g.has_token:
            return None
        if "token" in request.values and _holds(request.values["token"].strip(), token):
            session.setdefault("csrf", secrets.token_urlsafe())
            return go_back("/")  # and the token leaves the address bar
        if not is_signed_in():
            page = render_template("sign_in.html", is_wrong="token" in request.values)
            return page, 401, {"WWW-Authenticate": "Bearer"}
        is_ours = request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
        if request.method == "POST" and not (
            is_ours and _same(request.form.get("csrf", ""), session["csrf"])
        ):
            abort(403, "That form is out of date, or is not the console's. Reload its page and try again.")
        return None

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", _CONTENT_SECURITY_POLICY)
        response.headers.update({"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"})
        if request.endpoint not in _OPEN_TO_ALL:
            response.headers.setdefault("Cache-Control", "no-store")
        return response


def is_signed_in() -> bool:
    return "csrf" in session or bool(g.get("has_token"))


def sandboxed(response: Response, *, with_own_scripts: bool = False) -> Response:
    """Sandboxes a response that holds a site's HTML: it gets its own origin, and loads nothing else."""
    scripts = " allow-scripts; script-src 'unsafe-inline'" if with_own_scripts else ""
    response.headers["Content-Security-Policy"] = (
        f"sandbox allow-popups allow-popups-to-escape-sandbox allow-downloads{scripts}; default-src 'none'; "
        "img-src 'self' data:; style-src 'self' 'unsafe-inline'; font-src 'self' data:; form-action 'none'"
    )
    return response


def _is_our_host(known: set[str]) -> bool:
    """Says whether the Host header is ours. DNS rebinding needs a name, so any bare address is safe."""
    host = _host_name(request.headers.get("Host", ""))
    try:
        return bool(host) and (host in known or bool(ipaddress.ip_address(host)))
    except ValueError:
        return False


def _host_name(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _bearer() -> str:
    """Returns the bearer token. `request.authorization` takes one with `=` in it for parameters."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _holds(given: str, token: str) -> bool:
    """Says whether `given` is the token, or the whole link that has it."""
    _, _, query = given.partition("?")
    return any(_same(candidate, token) for candidate in (given, *parse_qs(query).get("token", ())))


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
