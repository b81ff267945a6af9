"""Checks of single values, in settings and options. Each returns its value tidied, or raises ValueError."""

import re
from typing import Any

import ada_url

from lrn_core.addresses.kinds import KINDS
from lrn_core.addresses.paths import INDEX, Location, is_page, is_url, is_web_url
from lrn_core.durations import seconds_of
from lrn_core.rules.rule import ANY_TYPE
from lrn_core.spelling import did_you_mean
from lrn_core.visibility.patterns import compile_patterns, is_plain

VERSION = 1


def check_web_url(value: str) -> str:
    if not is_web_url(value) or not ada_url.check_url(value):
        raise ValueError(f"{value!r} is not a URL that starts with http:// or https://")
    return ada_url.normalize_url(value)


def _bare_url(value: str) -> str:
    url = ada_url.URL(check_web_url(value))
    if url.search or url.hash or url.username:
        raise ValueError(f"{value!r} must have no query, fragment or user name")
    return url.origin + url.pathname


def check_site(value: str) -> str:
    url = _bare_url(value)
    return url.rpartition("/")[0] + "/" if is_page(url) else url.rstrip("/") + "/"


def check_base(value: str) -> str:
    return _bare_url(value) if "://" in value else value.replace("\\", "/")


def check_lrn(value: str) -> str:
    return (value if re.fullmatch(r"(/[^/?#\\]+)+/?", value) else _bare_url(value)).rstrip("/")


def check_root(value: str) -> str:
    if "://" in value:
        return check_site(value)
    if re.search(r"[?#:\\]", value):
        raise ValueError(f"{value!r} is neither a URL nor a path such as /docs/")
    return f"/{value.strip('/')}/".replace("//", "/")


def check_host_kind(value: str) -> str:
    kind = re.sub(r"[\s_-]+", "-", value.lower())
    titles = {host.title.lower().replace(" ", "-"): name for name, host in KINDS.items()}
    if kind not in KINDS and kind not in titles:
        advice = did_you_mean(kind, KINDS, f"Choose from {', '.join(KINDS)}")
        raise ValueError(f"{value!r} is no kind of host. {advice}")
    return titles.get(kind, kind)


def check_local(value: str) -> str:
    value = value.replace("\\", "/").removeprefix("./").lstrip("/")
    if is_url(value) or not is_plain(Location.of(value).path):
        raise ValueError(f"{value!r} is not a path below the base")
    if "?" in value.partition("#")[0]:
        raise ValueError(f"{value!r} has a query, which only a full URL may have")
    return value or INDEX


def check_target(value: str) -> str:
    if not value:
        raise ValueError("the target is missing. If it starts with #, write the page before it")
    return check_web_url(value) if "://" in value else check_local(value)


def check_name(value: str) -> str:
    if not is_plain(value) or re.search(r"[\x00-\x1f]", value):
        raise ValueError(f"{value!r} cannot be a name: no part of a name is empty or starts with a dot")
    return value


def check_pattern(value: str) -> str:
    value = value.replace("\\", "/")  # as typed on Windows; read as an escape, it would hide nothing
    try:
        compile_patterns((value,))
    except (ValueError, re.error):
        raise ValueError(f"{value!r} is not a pattern; write it as in .gitignore") from None
    return value


def check_parameter(value: str) -> str:
    key = value.strip("?&=")
    if not re.fullmatch(r"[^\s,;&=?#/]+", key):
        raise ValueError(
            f"{value!r} is not the name of one parameter. For ?p=12 and ?page=2, write [p, page]"
        )
    return key


def check_version(value: int) -> int:
    if value > VERSION:
        raise ValueError(f"this WebLinker reads settings up to version {VERSION}. Upgrade it")
    return value


def check_duration(value: str) -> str:
    seconds_of(value)
    return value


def is_email(text: str) -> bool:
    return re.fullmatch(r'[^\s<>@,;:"()]+@[\w.-]+', text) is not None


def check_email(value: str) -> str:
    """Of `Ann <ann@agri.org>`, only the address is kept."""
    address = re.sub(r"^[^<>@]*<(.*)>$", r"\1", value).removeprefix("mailto:")
    if not is_email(address):
        raise ValueError(f"{value!r} is not one email address")
    return address


def one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def in_lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def by_media_type(value: Any) -> Any:
    return {ANY_TYPE: value} if isinstance(value, str) else value


def link_or_its_lrn(value: Any) -> Any:
    return {"lrn": value} if isinstance(value, str) else value
