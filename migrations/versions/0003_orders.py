"""What the digest reports on: senders' names, pressing mail, unsubscribing and the user's questions."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("messages", sa.Column("sender_name", sa.Text, nullable=False, server_default=""))
    op.add_column("verdicts", sa.Column("pressing", sa.Boolean, nullable=False, server_default="0"))
    op.add_column("tallies", sa.Column("dragged_away", sa.Integer, nullable=False, server_default="0"))
    op.create_table(
        "unsubscriptions",
        sa.Column("stream", sa.Integer, primary_key=True),
        sa.Column("message", sa.Integer, nullable=False),
        sa.Column("time", sa.Float, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("progress", "link", "note")),
    )
    op.create_table(
        "questions",
        sa.Column("message", sa.Integer, primary_key=True),
        sa.Column("time", sa.Float, nullable=False),
        sa.Column("asked", sa.Text, nullable=False),
        sa.Column("told", sa.Boolean, nullable=False),
    )
