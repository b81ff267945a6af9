"""The certificates that every secure connection trusts."""

import os
import ssl
from functools import cache

import certifi

from lrn_core.errors import LrnError

_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def trust_store() -> ssl.SSLContext:
    """Returns the system's and Mozilla's roots, with those that the environment names."""
    return _load(*(os.environ.get(variable, "") for variable in _VARIABLES))


@cache
def _load(*values: str) -> ssl.SSLContext:
    named = {variable: value for variable, value in zip(_VARIABLES, values, strict=True) if value}
    context = ssl.create_default_context()  # OpenSSL reads SSL_CERT_DIR by itself
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # it refuses chains that browsers accept
    named.pop("SSL_CERT_DIR", None)
    # By convention, SSL_CERT_FILE takes the place of the usual roots.
    for variable, path in {"SSL_CERT_FILE": certifi.where(), **named}.items():
        try:
            if os.path.isdir(path):
                context.load_verify_locations(capath=path)
            else:
                context.load_verify_locations(cafile=path)
        except OSError as error:
            cause = f"{variable} names {path}, which cannot be read as certificates: {error.strerror}"
            raise LrnError(cause, "Give the path of a PEM file.") from None
    return context
