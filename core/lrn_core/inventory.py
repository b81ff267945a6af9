"""Sphinx's `objects.inv`, version 2: four lines of header, then compressed lines of objects."""

import re
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from lrn_core import limits
from lrn_core.addresses.paths import is_page, quote_name
from lrn_core.lookup.table import Table, is_listed
from lrn_core.names.record import Kind, Record, State

_FIRST_LINE = b"# Sphinx inventory version 2"
# A term's name may hold spaces. No word is tried twice, or a long one would take hours.
_OBJECT = re.compile(r"(.+?) (?=\S+:\S)(\S++) -?\d++ (\S*+) (.*)")


class Item(NamedTuple):
    name: str
    role: str  # such as py:function
    address: str


def dump_inventory(
    table: Table, address_of: Callable[[Record], str] = lambda record: quote_name(record.name)
) -> Iterator[bytes]:
    """Yields an inventory, with short names as labels and pages as documents, relative to the LRN."""
    yield _FIRST_LINE + f"\n# Project: {table.name}\n# Version: \n".encode()
    yield b"# The remainder of this file is compressed using zlib.\n"
    compressor = zlib.compressobj()
    for record in filter(is_listed, table):
        title = " ".join(record.description.split()) or "-"
        for name, role in _spellings(record, table):
            if piece := compressor.compress(f"{name} {role} -1 {address_of(record)} {title}\n".encode()):
                yield piece
    yield compressor.flush()


def load_inventory(data: bytes, limit: int) -> Iterator[Item]:
    """Yields the objects of an inventory. Raises ValueError, with the reason."""
    *header, body = data.split(b"\n", 4)
    if len(header) < 4 or header[0].rstrip() != _FIRST_LINE:
        raise ValueError("it is not a Sphinx inventory of version 2")
    decompressor = zlib.decompressobj()
    try:
        text = decompressor.decompress(body, limit)
    except zlib.error:
        raise ValueError("it is damaged") from None
    if not decompressor.eof:
        raise ValueError("it is too large" if len(text) == limit else "it was cut short")
    for line in text.decode(errors="replace").split("\n"):
        if found := _OBJECT.fullmatch(line.rstrip("\r")):
            name, role, address, _ = found.groups()
            yield Item(name, role, address[:-1] + name if address.endswith("$") else address)


def is_inventory_of(name: str, data: bytes) -> bool:
    """Says whether we wrote it. Each label of ours is its own address, which none of Sphinx's is."""
    try:
        items = list(load_inventory(data, limits.REMOTE_TABLE_BYTES))
    except ValueError:
        return False
    labels = (item for item in items if item.role != "std:doc")
    is_titled = data.startswith(_FIRST_LINE + f"\n# Project: {name}\n# Version: \n".encode())
    return is_titled and all(unquote(item.address).lower() == item.name.lower() for item in labels)


def _spellings(record: Record, table: Table) -> Iterator[tuple[str, str]]:
    if not record.name.isprintable():
        return
    if record.kind is Kind.SHORT:
        yield record.name, "std:label"
        lower = record.name.lower()  # as Sphinx's :ref: asks for it
        if lower != record.name and table.get_in_any_case(lower):
            yield lower, "std:label"
    elif is_page(record.name) and (record.state is State.LIVE or record.location):
        stem, _, _ = record.name.rpartition(".")
        yield stem, "std:doc"
