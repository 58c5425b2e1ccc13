"""Memberships and credentials with their givers, a default group, and the ledger."""

import json
from itertools import count

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_LISTS = ("memberships", "credentials", "suspensions", "listings")
_INDEX_CARDS = """
    INSERT INTO cards (card, person_uuid)
    SELECT value ->> 'value', NEW.uuid FROM json_each(NEW.credentials)
    WHERE value ->> 'kind' = 'card';
"""


def upgrade() -> None:
    default = _default_group()
    _people(default)
    _cards()
    _sources(default)
    _ledger()


def _default_group() -> str:
    """Being in no group meant any time at each door that is for everyone. Now this group does."""
    run = op.get_bind().exec_driver_sql
    groups = {row[0].casefold(): row for row in run("SELECT name, doors, offline FROM groups")}
    for number in count(1):
        name = "Everyone" if number == 1 else f"Everyone {number}"
        if (group := groups.get(name.casefold())) is None:
            run("INSERT INTO groups (name, doors) VALUES (?, ?)", (name, '{"*": []}'))
            break
        if json.loads(group[1]) == {"*": []} and not group[2]:
            name = group[0]
            break
    run("REPLACE INTO facts (name, value) VALUES ('default group', ?)", (name,))
    return name


def _people(default: str) -> None:
    for name in _LISTS:
        op.add_column("people", sa.Column(name, sa.String, nullable=False, server_default="[]"))
    op.add_column("people", sa.Column("uses", sa.Integer))
    op.add_column("people", sa.Column("used", sa.Integer, nullable=False, server_default="0"))
    run = op.get_bind().exec_driver_sql
    people = run("SELECT * FROM people").mappings().all()
    if rows := [(*_converted(person, default), person["uuid"]) for person in people]:
        run(f"UPDATE people SET source = ?, {' = ?, '.join(_LISTS)} = ? WHERE uuid = ?", rows)
    with op.batch_alter_table("people") as table:
        table.drop_constraint("uq_people_card")
        for name in ("groups", "card", "suspended_by", "pin_hash", "duress_hash"):
            table.drop_column(name)


def _converted(person: sa.RowMapping, default: str) -> list[str | None]:
    """A list could overwrite its people's groups, card and dates, so it counts as their giver."""
    # A join added its door to their source, and to an ID or a group's name that the hub had.
    source, _, door = (person["source"] or "").partition("@")
    giver = f"list:{source}" if source else "admin"
    memberships = [{"group": name, "given_by": giver} for name in json.loads(person["groups"])]
    for each in memberships:
        if door and each["group"].endswith(suffix := f" ({door[:20]})"):
            each["listed_as"] = each["group"].removesuffix(suffix)
    credentials = [
        {"kind": kind, "value": person[column], "given_by": by}
        for kind, column, by in (
            ("card", "card", giver),
            ("pin", "pin_hash", "admin"),
            ("duress_pin", "duress_hash", "admin"),
        )
        if person[column]
    ]
    listing = {"source": source} | {
        name: person[name] for name in ("valid_from", "valid_until") if person[name]
    }
    if door and person["id"].endswith(f"@{door[:20]}"):
        listing["id"] = person["id"].removesuffix(f"@{door[:20]}")
    lists = (
        memberships or [{"group": default, "given_by": "default"}],
        credentials,
        [person["suspended_by"]] if person["suspended_by"] else [],
        [listing] if source else [],
    )
    return [source or None, *map(json.dumps, lists)]


def _cards() -> None:
    """A later migration that rebuilds `people` must make these triggers again."""
    op.create_table(
        "cards",
        sa.Column("card", sa.String, nullable=False),
        sa.Column("person_uuid", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("card", name="pk_cards"),
        sa.ForeignKeyConstraint(
            ["person_uuid"], ["people.uuid"], "fk_cards_person_uuid", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_cards_person_uuid", "cards", ["person_uuid"])
    op.execute(f"CREATE TRIGGER cards_of_added AFTER INSERT ON people BEGIN {_INDEX_CARDS} END")
    op.execute(
        "CREATE TRIGGER cards_of_changed AFTER UPDATE OF credentials ON people BEGIN "
        f"DELETE FROM cards WHERE person_uuid = NEW.uuid; {_INDEX_CARDS} END"
    )
    op.execute("UPDATE people SET credentials = credentials")


def _sources(default: str) -> None:
    """The new people of a list without a group column go on getting what they got."""
    run = op.get_bind().exec_driver_sql
    stored = run("SELECT value FROM facts WHERE name = 'list sources' AND value != ''").scalar()
    sources = json.loads(stored or "{}")
    in_default = "SELECT DISTINCT source FROM people WHERE source NOTNULL AND memberships = ?"
    memberships = json.dumps([{"group": default, "given_by": "default"}])
    for (source,) in run(in_default, (memberships,)).all():
        # 0.1.0 remembered nothing about its list, and read it in this encoding.
        earlier = {"encoding": "cp1252"} if stored is None and source == "list" else {}
        sources[source] = sources.get(source, earlier) | {"joins_default": True}
    if sources:
        run("REPLACE INTO facts (name, value) VALUES ('list sources', ?)", (json.dumps(sources),))


def _ledger() -> None:
    op.create_table(
        "ledger",
        *(sa.Column(name, sa.String, nullable=False) for name in ("subject", "key")),
        sa.Column("number", sa.Integer, nullable=False),
        *(sa.Column(name, sa.String, nullable=False) for name in ("value", "taken_by")),
        sa.PrimaryKeyConstraint("subject", "key", name="pk_ledger"),
    )
    for name in ("key", "number"):
        op.create_index(f"ix_ledger_{name}", "ledger", [name])
