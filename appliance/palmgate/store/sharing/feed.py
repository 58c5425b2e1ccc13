"""On a hub, every change of a person or of the rules gets a number, by which doors catch up."""

import json
from collections.abc import Iterable

from palmgate.store.database import Database
from palmgate.store.ledger.entries import REMOVED, RULES

_DOORS_OF = "(SELECT group_concat(key) FROM json_each({}.doors))"
_GROUPS = "SELECT value ->> 'group' FROM json_each(memberships)"
_MEMBERS = f"SELECT uuid FROM people WHERE NEW.name IN ({_GROUPS})"
# A subject with a number but no person counts as removed, which an unknown one must not.
_IS_KNOWN = (
    f"NEW.subject = '{RULES}' OR NEW.key = '{REMOVED}' OR NEW.subject IN (SELECT uuid FROM people)"
)
# Triggers, so that no way of writing can forget it. Each selects the subjects that it changes.
_EVENTS = {
    "INSERT ON people": "SELECT NEW.uuid",
    "UPDATE ON people": "SELECT NEW.uuid",
    "DELETE ON people": "SELECT OLD.uuid",
    "INSERT ON hands": "SELECT NEW.person_uuid",
    "DELETE ON hands": "SELECT OLD.person_uuid",
    f"UPDATE ON groups WHEN {_DOORS_OF.format('OLD')} IS NOT {_DOORS_OF.format('NEW')}": _MEMBERS,
    f"INSERT ON ledger WHEN {_IS_KNOWN}": "SELECT NEW.subject",
    "UPDATE OF for_everyone ON doors": "SELECT uuid FROM people",
    **{
        f"{event} ON {table}": f"SELECT '{RULES}'"
        for table, update in (
            ("groups", "UPDATE"),
            ("holidays", "UPDATE"),
            ("doors", "UPDATE OF state, for_everyone"),
        )
        for event in ("INSERT", update, "DELETE")
    },
}
_SHUT_OUT = """
    SELECT subject FROM changes LEFT JOIN people ON uuid = subject
    WHERE number > ? AND subject != ? AND (uuid ISNULL OR suspensions != '[]')
    ORDER BY number DESC LIMIT ?
"""


class Feed:
    def __init__(self, database: Database) -> None:
        self._database = database

    def follow(self) -> None:
        """For as long as the database is open."""
        for number, (event, subjects) in enumerate(_EVENTS.items()):
            self._database.execute(
                f"CREATE TEMP TRIGGER IF NOT EXISTS numbering_{number} AFTER {event} BEGIN "
                f"DELETE FROM changes WHERE subject IN ({subjects}); "
                f"INSERT INTO changes (subject) {subjects}; END"
            )

    def touch(self, subjects: Iterable[str]) -> None:
        """Have every door look at them again."""
        self._database.execute(
            "REPLACE INTO changes (subject) SELECT value FROM json_each(?)", json.dumps([*subjects])
        )

    def skip_to(self, number: int) -> None:
        self._database.execute(
            "REPLACE INTO changes (number, subject) VALUES (?, ?)", number, RULES
        )

    def head(self) -> int:
        return int(self._database.read("SELECT max(number) FROM changes")[0][0] or 0)

    def number_of(self, subject: str) -> int:
        found = self._database.read("SELECT number FROM changes WHERE subject = ?", subject)
        return int(found[0][0]) if found else 0

    def after(self, number: int, count: int) -> dict[str, int]:
        """Each subject with its number, in their order."""
        query = "SELECT subject, number FROM changes WHERE number > ? ORDER BY number LIMIT ?"
        return dict(self._database.read(query, number, count))

    def count_after(self, number: int) -> int:
        return int(
            self._database.read("SELECT count(*) FROM changes WHERE number > ?", number)[0][0]
        )

    def shut_out_after(self, number: int, count: int) -> list[str]:
        """Of the people who changed since, the latest who are now removed or suspended."""
        return [uuid for (uuid,) in self._database.read(_SHUT_OUT, number, RULES, count)]
