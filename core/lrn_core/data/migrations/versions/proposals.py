"""Makes room for where the content of a dead link may be."""

import sqlalchemy
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("targets", sqlalchemy.Column("proposal", sqlalchemy.Text))
    op.add_column("targets", sqlalchemy.Column("is_proposal_sure", sqlalchemy.Boolean))
