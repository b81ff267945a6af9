"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "targets",
        sa.Column("key", _Id, primary_key=True, autoincrement=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("due", sa.Double),
        sa.Column("checked", sa.Double),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("since", sa.Double),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("moved_to", sa.Text, nullable=False),
        sa.Column("etag", sa.Text, nullable=False),
        sa.Column("last_modified", sa.Text, nullable=False),
        sa.Column("checksum", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("found_at", sa.Text, nullable=False),
        sa.Column("changed", sa.Double),
        sa.Column("copy", sa.Integer),
        sa.Column("copy_length", sa.Integer),
        sa.Column("copy_note", sa.Text, nullable=False),
        sa.Column("links", sa.Text),
    )
    op.create_index("targets_by_host", "targets", ["host", "due"])
    op.create_table(
        "hosts",
        sa.Column("host", sa.Text, primary_key=True),
        sa.Column("due", sa.Double),
        sa.Column("is_swept", sa.Boolean, nullable=False),
        sa.Column("lessee", sa.Text),
        sa.Column("leased_until", sa.Double),
    )
    op.create_index("ix_hosts_due", "hosts", ["due"])
    op.create_index("ix_hosts_lessee", "hosts", ["lessee"])
    op.create_table(
        "infostructures",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("directory", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("terms", sa.Text, nullable=False),
    )
    op.create_table(
        "uses",
        sa.Column("infostructure", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("key", sa.BigInteger, nullable=False),
        sa.Column("pages", sa.Text, nullable=False),
        sa.Column("added", sa.Double, nullable=False),
        sa.Column("report", sa.BigInteger),
    )
    op.create_index("uses_by_key", "uses", ["key"])
    op.create_index("uses_by_report", "uses", ["report"])
    op.create_table(
        "followers",
        sa.Column("person", sa.Text, primary_key=True),
        sa.Column("root", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("every", sa.Double, nullable=False),
        sa.Column("depth", sa.Integer, nullable=False),
        sa.Column("priority", sa.Integer, nullable=False),
        sa.Column("archives", sa.Boolean, nullable=False),
        sa.Column("emails", sa.Boolean, nullable=False),
        sa.Column("trusted", sa.Text, nullable=False),
        sa.Column("seen", sa.Double, nullable=False),
        sa.Column("told", sa.Double, nullable=False),
    )
    op.create_index("followers_by_key", "followers", ["key"])
    op.create_table(
        "events",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("key", sa.BigInteger, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("report", sa.BigInteger),
    )
    op.create_index("events_by_key", "events", ["key"])
    op.create_index("events_by_report", "events", ["report"])
    op.create_table(
        "outbox",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("written", sa.Double, nullable=False),
        sa.Column("recipient", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("held_until", sa.Double, nullable=False),
    )
    op.create_table(
        "versions",
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("found_at", sa.Text, nullable=False),
        sa.Column("taken", sa.Double, nullable=False),
        sa.Column("confirmed", sa.Double, nullable=False),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("charset", sa.Text, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("is_delta", sa.Boolean, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
