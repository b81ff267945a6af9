"""Bringing a person back to where they were. Each form says where that is, in its field `back`."""

import re
from urllib.parse import quote, urlencode

from flask import redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

_OWN_ADDRESS = re.compile(r"/(?!/)[!-\[\]-~]*")  # a browser takes `//` and `/\` for another host


def here() -> str:
    """Returns the page that the person is on, without the token. For a form, that is the page that had it."""
    if request.method == "POST":
        try:
            address = request.form.get("back", "")
        except HTTPException:  # the page that says that the form is too large needs this too
            return ""
    else:
        query = urlencode([(key, value) for key, value in request.args.items(multi=True) if key != "token"])
        address = quote(request.path) + (f"?{query}" if query else "")
    return address if _OWN_ADDRESS.fullmatch(address) else ""


def go_back(otherwise: str) -> ResponseReturnValue:
    """Redirects to the page that the person is on, with its filters."""
    return redirect(here() or otherwise, 303)
