"""Several groups, visitors, token scopes, log entries that name a person's UUID, and a hub."""

import re
from typing import Any

import sqlalchemy as sa
from alembic import op
from anyascii import anyascii
from sqlalchemy.types import TypeEngine

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _people()
    _groups()
    op.add_column(
        "tokens", sa.Column("scopes", sa.JSON, nullable=False, server_default='["administer"]')
    )
    _log()
    _sources()
    _hub()


def _people() -> None:
    op.add_column("people", sa.Column("groups", sa.JSON, nullable=False, server_default="[]"))
    op.execute('UPDATE people SET groups = json_array("group") WHERE "group" NOTNULL')
    # Read as text, or copying the table would cast each date to its year.
    limits = [sa.Column(name, sa.String) for name in ("valid_from", "valid_until")]
    with op.batch_alter_table("people", reflect_args=tuple(limits)) as people:
        people.drop_constraint("fk_people_group")
        people.drop_column("group")
        people.add_column(sa.Column("search_key", sa.String, nullable=False, server_default=""))
        for name in ("source", "guardian", "visitor_since", "pass_digest"):
            people.add_column(sa.Column(name, sa.String))
    for name in ("pass_digest", "role", "visitor_since"):
        op.create_index(
            f"ix_people_{name}", "people", [name], sqlite_where=sa.text(f"{name} IS NOT NULL")
        )
    run = op.get_bind().exec_driver_sql
    for uuid, label, card in run("SELECT uuid, name || ' ' || id, card FROM people").all():
        key = re.sub("['`.-]", "", anyascii(label).lower())
        run("UPDATE people SET search_key = ? WHERE uuid = ?", (key, uuid))
        if sent := _as_a_reader_sends(card or ""):
            # If someone has it under that spelling already, Health lists this one.
            run("UPDATE OR IGNORE people SET card = ? WHERE uuid = ?", (sent, uuid))


def _as_a_reader_sends(card: str) -> str | None:
    if not (found := re.fullmatch(r"(?:([0-9]+) *, *)?([0-9]+)", card)):
        return None
    facility, number = (int(found[1]), int(found[2])) if found[1] else divmod(int(card), 1 << 16)
    return f"{facility}:{number}" if max(facility, number) < 1 << 16 else None


def _groups() -> None:
    op.execute("UPDATE groups SET hours = json_object('*', json(hours))")
    op.execute("ALTER TABLE groups RENAME COLUMN hours TO doors")
    op.add_column("groups", sa.Column("offline", sa.Boolean, nullable=False, server_default="0"))


def _log() -> None:
    """An ID's entries are its present holder's from the last removal of that ID onwards."""
    op.add_column("log", sa.Column("mac_version", sa.Integer, nullable=False, server_default="1"))
    op.add_column("log", sa.Column("took_s", sa.Double))
    for name in ("person_uuid", "way", "phrase", "door"):
        op.add_column("log", sa.Column(name, sa.String))
    op.drop_index("ix_log_person")
    op.execute("CREATE TEMP TABLE holders (id TEXT PRIMARY KEY, uuid TEXT, after_seq INTEGER)")
    op.execute(
        """INSERT INTO holders SELECT id, uuid, coalesce(removed, 0) FROM people LEFT JOIN (
            SELECT person, max(seq) AS removed FROM log WHERE event = 'removed' GROUP BY person
        ) ON person = id"""
    )
    op.execute(
        """UPDATE log SET
            way = CASE WHEN event IN ('granted', 'passed') THEN 'in' END,
            person_uuid = coalesce(
                (SELECT uuid FROM holders WHERE id = person AND seq > after_seq),
                'former ' || person
            )
        WHERE person NOTNULL"""
    )
    op.execute("DROP TABLE holders")
    op.create_index("ix_log_person_uuid", "log", ["person_uuid"])
    op.create_index("ix_log_event", "log", ["event"])
    op.create_index("ix_log_door", "log", ["door"], sqlite_where=sa.text("door IS NOT NULL"))


def _sources() -> None:
    """A site that imported a list had it manage everyone, and it goes on managing all but staff."""
    op.execute(
        """UPDATE people SET source = 'list'
        WHERE suspended_by = 'import' OR role ISNULL AND EXISTS (
            SELECT 1 FROM log WHERE event = 'changed' AND reason LIKE 'list of % people imported'
        )"""
    )


def _hub() -> None:
    def column(
        name: str, kind: type[TypeEngine[Any]] = sa.String, *, null: bool = False
    ) -> sa.Column[Any]:
        return sa.Column(name, kind, nullable=null)

    def of_person(table: str) -> sa.ForeignKeyConstraint:
        return sa.ForeignKeyConstraint(
            ["person_uuid"], ["people.uuid"], f"fk_{table}_person_uuid", ondelete="CASCADE"
        )

    op.create_table(
        "changes",
        column("number", sa.Integer),
        column("subject"),
        sa.PrimaryKeyConstraint("number", name="pk_changes"),
        sa.UniqueConstraint("subject", name="uq_changes_subject"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "doors",
        *map(column, ("code", "name", "state", "invited_at")),
        column("for_everyone", sa.Boolean),
        *(column(name, sa.LargeBinary, null=True) for name in ("invitation", "log_key")),
        *(column(name, sa.Integer) for name in ("log_seq", "confirmed")),
        column("log_mac", sa.LargeBinary),
        *(column(name, null=True) for name in ("last_contact", "version")),
        column("held", sa.JSON),
        sa.PrimaryKeyConstraint("code", name="pk_doors"),
    )
    op.create_table(
        "clashes",
        *map(column, ("person_uuid", "kind", "door")),
        column("other_uuid", null=True),
        sa.PrimaryKeyConstraint("person_uuid", "kind", name="pk_clashes"),
        of_person("clashes"),
    )
    op.create_table(
        "keepsakes",
        column("subject"),
        column("number", sa.Integer),
        column("sealed", sa.LargeBinary),
        sa.PrimaryKeyConstraint("subject", name="pk_keepsakes"),
    )
    op.create_table(
        "awaited_hands",
        *map(column, ("uuid", "person_uuid")),
        sa.PrimaryKeyConstraint("uuid", name="pk_awaited_hands"),
        of_person("awaited_hands"),
    )
    op.create_index("ix_awaited_hands_person_uuid", "awaited_hands", ["person_uuid"])
