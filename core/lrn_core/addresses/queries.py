"""Pages that a query tells apart, as in `index.php?p=12`. The query is then part of the page's name.

A name spells a query in one way only: sorted, and decoded but for what would be misread.
"""

import re
from collections.abc import Collection, Iterable
from urllib.parse import parse_qsl, quote, quote_plus, unquote

Parameters = tuple[tuple[str, str], ...]

_PAGE_ENDING = r"\.(?=(?:[sx]?html|htm)$)"  # a name that ends so is a file's, whatever else it holds
_MISREAD = re.compile(rf"[%&#=+/?\\\x00-\x1f\x7f]|{_PAGE_ENDING}", re.IGNORECASE)
_PAIR = r"[^&#=/?]+=[^&#=/?]+"
_NAME_WITH_QUERY = re.compile(rf"([^?#]+)\?({_PAIR}(?:&{_PAIR})*)")


def parameters_in(query: str, keys: Collection[str] | None = None) -> Parameters:
    """Returns the parameters of a URL's query that have a value, or only those with these keys."""
    values = {key: value for key, value in parse_qsl(query) if key and (keys is None or key in keys)}
    return tuple(sorted(values.items()))


def with_query(path: str, parameters: Iterable[tuple[str, str]]) -> str:
    """Returns the name of the page at a path with these parameters."""
    query = "&".join(f"{_escaped(key)}={_escaped(value)}" for key, value in parameters)
    return f"{path}?{query}" if query else path


def split_query(name: str) -> tuple[str, Parameters]:
    """Returns the path and the parameters in a page's name. Most names have none."""
    found = _NAME_WITH_QUERY.fullmatch(name) if "?" in name else None
    if found is None or re.search(_PAGE_ENDING, name, re.IGNORECASE):
        return name, ()
    pairs = (pair.partition("=") for pair in found[2].split("&"))
    return found[1], tuple((unquote(key), unquote(value)) for key, _, value in pairs)


def quote_query(parameters: Parameters) -> str:
    """Returns parameters as they stand in a URL, with the question mark if there are any."""
    query = "&".join(f"{quote(key, safe='')}={quote(value, safe='/:,@')}" for key, value in parameters)
    return query and f"?{query}"


def spellings_of(*values: str) -> list[str]:
    """Returns the usual ways in which a request spells some values, joined by `&`."""
    ways = (quote, quote_plus, lambda value: quote(value, safe="/:,@"))
    return sorted({"&".join(map(spell, values)) for spell in ways})


def _escaped(text: str) -> str:
    return _MISREAD.sub(lambda found: f"%{ord(found[0]):02X}", text)
