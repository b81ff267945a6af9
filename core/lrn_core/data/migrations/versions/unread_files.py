"""Forgets the checksums of files that were not read whole, so that reading them is not taken for a change."""

from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.execute(
        "UPDATE targets SET checksum = '', etag = '', last_modified = ''"
        " WHERE copy_note = 'only pages, text and PDFs are kept' OR copy_note LIKE 'it is over the limit%'"
    )
