"""The tables. A change here needs a migration; a test compares the two. Moments are seconds since 1970."""

from typing import Any

import sqlalchemy
from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

REVISION = "3"

metadata = sqlalchemy.MetaData()

AnyRow = sqlalchemy.Row[*tuple[Any, ...]]

_Id = BigInteger().with_variant(Integer, "sqlite")  # only then is it SQLite's own row number


def _text(name: str) -> Column[str]:
    return Column(name, Text, nullable=False, default="")


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


#: Each URL that is watched or once was, by `key_of`.
targets = Table(
    "targets",
    metadata,
    Column("key", _Id, primary_key=True, autoincrement=False),
    _text("url"),
    _text("host"),
    Column("due", Double),  # null once nobody wants it watched
    Column("checked", Double),
    _text("state"),
    Column("since", Double),
    _text("reason"),  # of the last check, if it was not simply good
    _text("moved_to"),
    _text("etag"),
    _text("last_modified"),
    _text("checksum"),  # of the last good answer's main text
    _text("title"),  # of that answer, with its heading
    _text("found_at"),  # after redirects; the validators are that address's
    Column("changed", Double),
    Column("copy", Integer),  # the number of the version to show while it is down
    Column("copy_length", Integer),  # of its main text
    _text("copy_note"),  # why there is none, or no newer one
    Column("links", Text),  # of its content, a URL a line, while someone follows those
    Column("proposal", Text),  # where its content may be, while it is down
    Column("is_proposal_sure", Boolean),
    Index("targets_by_host", "host", "due"),
)

#: The unit of work: one worker at a time has a host.
hosts = Table(
    "hosts",
    metadata,
    Column("host", Text, primary_key=True),
    Column("due", Double, index=True),  # no later than that of its first target
    Column("is_swept", Boolean, nullable=False, default=False),  # all its targets are wanted now
    Column("lessee", Text, index=True),
    Column("leased_until", Double),
)

#: What a worker needs of an infostructure, so that it can do without its files.
infostructures = Table(
    "infostructures",
    metadata,
    Column("name", Text, primary_key=True),
    _text("directory"),
    _text("digest"),  # of the files that it was last registered from
    _text("terms"),  # JSON
)

#: The names that lead to targets.
uses = Table(
    "uses",
    metadata,
    Column("infostructure", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    _required("key", BigInteger),
    _text("pages"),  # as the owner is told them
    _required("added", Double),
    Column("report", BigInteger),  # the one that first told of it
    Index("uses_by_key", "key"),
    Index("uses_by_report", "report"),
)

#: A person's subscription to the page `root`, once for that page and once for each that it leads to.
followers = Table(
    "followers",
    metadata,
    Column("person", Text, primary_key=True),
    Column("root", BigInteger, primary_key=True, autoincrement=False),
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    _required("every", Double),
    _required("depth", Integer),  # that is left here
    _required("priority", Integer),
    _required("archives", Boolean),
    _required("emails", Boolean),
    _text("trusted"),
    _required("seen", Double),
    _required("told", Double),
    Index("followers_by_key", "key"),
)

events = Table(
    "events",
    metadata,
    Column("id", _Id, primary_key=True),
    _required("key", BigInteger),
    _required("at", Double),
    _text("kind"),
    _text("detail"),
    Column("report", BigInteger),  # the one that told of it
    Index("events_by_key", "key"),
    Index("events_by_report", "report"),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", Text, primary_key=True),
    _required("written", Double),
    _text("recipient"),
    _text("subject"),
    _text("body"),
    _required("held_until", Double),  # by a worker that is sending it
)

versions = Table(
    "versions",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    _text("url"),
    _text("found_at"),  # after redirects
    _required("taken", Double),
    _required("confirmed", Double),  # when the page was last found so
    _text("media_type"),
    _text("charset"),
    _required("size", Integer),
    _text("sha256"),
    _required("is_delta", Boolean),  # against the next version
    _required("data", LargeBinary),
)
