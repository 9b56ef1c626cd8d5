"""An index from which each sent text's marks are read once, however often it was sent."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_index(
        "sends_marks_idx", "sends", ["owner_id", "echo_head", "echo_length", "echo_digest", "memory_id"], unique=False
    )
    op.drop_index("sends_owner_id_echo_head_idx", table_name="sends")
