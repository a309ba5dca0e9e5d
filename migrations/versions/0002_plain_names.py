"""Plain names for the work that a message is owed."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for old, new, condition in (
        ("unsettled", "changed", "= 1"),
        ("study_rank", "sample_rank", "IS NOT NULL"),
    ):
        op.drop_index(f"messages_{old}")
        op.alter_column("messages", old, new_column_name=new)
        op.create_index(f"messages_{new}", "messages", [new], sqlite_where=sa.text(f"{new} {condition}"))
    op.execute("UPDATE facts SET name = 'sampled' WHERE name = 'studied'")
