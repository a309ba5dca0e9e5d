"""Each message's kind and stream, and plain names for the work that it is owed."""

from hashlib import blake2b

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
        _index(new, [new], f"{new} {condition}")
    op.execute("UPDATE facts SET name = 'sampled' WHERE name = 'studied'")

    for column in (
        sa.Column("kind", sa.Text),
        sa.Column("stream_group", sa.Text),
        sa.Column("stream", sa.Integer),
        sa.Column("family", sa.Integer),
        sa.Column("list_id", sa.Text, nullable=False, server_default=""),
        sa.Column("discounted", sa.Boolean, nullable=False, server_default="0"),
    ):
        op.add_column("messages", column)
    op.create_index("messages_by_arrival", "messages", ["arrived"])
    for name in ("stream", "family"):
        _index(f"by_{name}", [name, "arrived"], f"{name} IS NOT NULL")
        _index(f"dragged_by_{name}", [name], "corrected_at IS NOT NULL")
    op.execute(
        "UPDATE messages SET discounted = 1 WHERE moved_at IS NOT NULL"
        " OR id IN (SELECT message FROM verdicts WHERE outcome IN ('moved', 'undone', 'corrected'))"
    )
    op.execute(
        "UPDATE verdicts SET assessment = json_set(json_remove(assessment, '$.kind'),"
        " '$.suggestion', json_extract(assessment, '$.kind'))"
    )
    op.execute("DELETE FROM relations WHERE relation IN ('aside', 'rescued')")  # the messages' lessons say it
    op.execute("UPDATE folders SET indexed_from = uidnext")  # reading the headers again gives the streams
    op.execute("INSERT INTO facts SELECT 'upgraded', 'true' WHERE EXISTS (SELECT 1 FROM folders)")
    _hash_thread_genes()


def _hash_thread_genes() -> None:
    connection = op.get_bind()
    genes = connection.exec_driver_sql(
        "SELECT id, substr(name, 8) FROM genes WHERE name GLOB 'thread:*'"
    ).all()
    if hashed := [(blake2b(text.encode(), digest_size=8).hexdigest(), gene) for gene, text in genes]:
        connection.exec_driver_sql("UPDATE genes SET name = 'thread:' || ? WHERE id = ?", hashed)


def _index(name: str, columns: list[str], condition: str) -> None:
    op.create_index(f"messages_{name}", "messages", columns, sqlite_where=sa.text(condition))
