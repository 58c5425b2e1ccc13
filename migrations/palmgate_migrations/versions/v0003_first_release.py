"""The schema of the first release."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "facts",
        sa.Column("name", sa.String, nullable=False),
        sa.Column("value", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_facts"),
    )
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
    op.create_table(
        "people",
        sa.Column("uuid", sa.String, nullable=False),
        sa.Column("id", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("created_at", sa.String, nullable=False),
        sa.Column("group", sa.String),
        sa.Column("card", sa.String),
        sa.Column("suspended_by", sa.String),
        sa.Column("pin_hash", sa.String),
        sa.Column("duress_hash", sa.String),
        sa.Column("valid_from", sa.Date),
        sa.Column("valid_until", sa.Date),
        sa.Column("no_hand_until", sa.Date),
        sa.Column("extra_unlock_s", sa.Double, nullable=False, server_default="0"),
        sa.Column("role", sa.String),
        sa.Column("password_hash", sa.String),
        sa.PrimaryKeyConstraint("uuid", name="pk_people"),
        sa.UniqueConstraint("card", name="uq_people_card"),
        sa.ForeignKeyConstraint(["group"], ["groups.name"], name="fk_people_group"),
        sa.UniqueConstraint("id", name="uq_people_id"),
    )
    op.create_table(
        "hands",
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("uuid", sa.String, nullable=False),
        sa.Column("person_uuid", sa.String, nullable=False),
        sa.Column("side", sa.String, nullable=False),
        sa.Column("enrolled_at", sa.String, nullable=False),
        sa.Column("consent_text", sa.String, nullable=False),
        sa.Column("model_version", sa.Integer, nullable=False),
        sa.Column("last_used_at", sa.String),
        sa.PrimaryKeyConstraint("number", name="pk_hands"),
        sa.UniqueConstraint("uuid", name="uq_hands_uuid"),
        sa.UniqueConstraint("person_uuid", "side", name="uq_hands_person_uuid"),
        sa.ForeignKeyConstraint(
            ["person_uuid"], ["people.uuid"], name="fk_hands_person_uuid", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "sealed_parts",
        sa.Column("hand_uuid", sa.String, nullable=False),
        sa.Column("part", sa.String, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("hand_uuid", "part", name="pk_sealed_parts"),
        sa.ForeignKeyConstraint(
            ["hand_uuid"], ["hands.uuid"], name="fk_sealed_parts_hand_uuid", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "log",
        sa.Column("seq", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("at", sa.String, nullable=False),
        sa.Column("event", sa.String, nullable=False),
        sa.Column("actor", sa.String, nullable=False),
        sa.Column("person", sa.String),
        sa.Column("reason", sa.String),
        sa.Column("score", sa.Double),
        sa.Column("mac", sa.LargeBinary, nullable=False),
        sa.Column("clock_trusted", sa.Boolean, nullable=False, server_default="1"),
        sa.PrimaryKeyConstraint("seq", name="pk_log"),
    )
    op.create_index("ix_log_at", "log", ["at"])
    op.create_index("ix_log_person", "log", ["person"])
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
