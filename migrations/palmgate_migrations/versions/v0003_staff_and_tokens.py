"""People who can sign in, and their API tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("people", sa.Column("role", sa.String))
    op.add_column("people", sa.Column("password_hash", sa.String))
    op.create_table(
        "tokens",
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("person_uuid", sa.String, nullable=False),
        sa.Column("created_at", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_tokens"),
        sa.ForeignKeyConstraint(
            ["person_uuid"], ["people.uuid"], name="fk_tokens_person_uuid", ondelete="CASCADE"
        ),
    )
