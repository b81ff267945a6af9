"""Settings of the whole server, which come from the environment."""

import os
from pathlib import Path

DEFAULT_DIRECTORY = "infostructures"


def directory() -> Path:
    return Path(os.environ.get("LRN_DIR") or DEFAULT_DIRECTORY)


def prefix() -> str:
    """Returns where names live in a URL's path: `/lrn`, `/some/where`, or nothing."""
    path = os.environ.get("LRN_PREFIX", "/lrn").strip().strip("/")
    return f"/{path}" if path else ""


def root() -> str | None:
    """Returns the infostructure that is also served at `/`."""
    return os.environ.get("LRN_ROOT") or None


def database() -> str:
    return os.environ.get("LRN_DATABASE", "").strip()


def token() -> str:
    return os.environ.get("LRN_TOKEN", "").strip()


def smtp() -> str:
    return os.environ.get("LRN_SMTP", "").strip()


def mail_from() -> str:
    return os.environ.get("LRN_MAIL_FROM", "").strip()


def notify() -> list[str]:
    """Returns Apprise's URLs of chat services."""
    return os.environ.get("LRN_NOTIFY", "").split()


def user() -> str:
    import getpass

    try:
        return os.environ.get("LRN_USER") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "someone"


def allow_private() -> bool:
    return os.environ.get("LRN_ALLOW_PRIVATE", "").lower() in ("1", "true", "yes")
