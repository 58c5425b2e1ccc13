"""Groups, holidays, each person's rights and PINs, and whether an entry's time was trusted."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "groups",
        sa.Column("name", sa.String, nullable=False),
        sa.Column("hours", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_groups"),
    )
    op.create_table(
        "holidays",
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("day", name="pk_holidays"),
    )
    with op.batch_alter_table("people") as people:
        for name in ("group", "card", "suspended_by", "pin_hash", "duress_hash"):
            people.add_column(sa.Column(name, sa.String))
        for name in ("valid_from", "valid_until", "no_hand_until"):
            people.add_column(sa.Column(name, sa.Date))
        people.add_column(
            sa.Column("extra_unlock_s", sa.Double, nullable=False, server_default="0")
        )
        people.create_unique_constraint("uq_people_card", ["card"])
        people.create_foreign_key("fk_people_group", "groups", ["group"], ["name"])
    op.add_column("hands", sa.Column("last_used_at", sa.String))
    op.add_column("log", sa.Column("clock_trusted", sa.Boolean, nullable=False, server_default="1"))
