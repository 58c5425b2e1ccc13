"""What the door reads about whoever stands at it.

In plain SQL: someone is waiting, and each query through the ORM costs a tenth of a decision.
"""

import json
from collections.abc import Callable
from datetime import date
from typing import Any, Literal

from palmgate.access.policy import Grants
from palmgate.access.rights import BY_ADMIN, with_suspension
from palmgate.store.database import Database
from palmgate.store.holds import Holds
from palmgate.store.roster import PersonRow, people_where

_BY_CARD = "uuid = (SELECT person_uuid FROM cards WHERE card = ?)"
_IN_ANY_CASE = "SELECT id FROM people WHERE id = ? COLLATE NOCASE OR id IN (?, ?, ?)"


def groups_by_name(run: Callable[..., list[Any]]) -> dict[str, Grants]:
    """What each group grants. `run` is the database's `read` or `execute`."""
    rows = run("SELECT name, doors, offline FROM groups")
    return {name: Grants(json.loads(doors), bool(offline)) for name, doors, offline in rows}


class Entrants:
    def __init__(self, database: Database, holds: Holds) -> None:
        self._database, self._holds = database, holds
        self.used: dict[str, int] = {}  # of passes, by UUID, also while the disk cannot take it

    def find(
        self, by: Literal["uuid", "id", "card", "pass_digest"], value: str | None
    ) -> PersonRow | None:
        test = _BY_CARD if by == "card" else f"{by} = ?"
        for person in people_where(self._database.read, test, value):
            if self._holds.bars(person.uuid):
                person.suspensions = with_suspension(person.suspensions, BY_ADMIN)
            person.used = max(person.used, self.used.get(person.uuid, 0))
            return person
        return None

    def by_typed_id(self, typed: str) -> PersonRow | None:
        """Whose ID was typed. Upper or lower case does not matter if only one ID fits."""
        cases = typed.lower(), typed.upper(), typed.title()
        found = [each for (each,) in self._database.read(_IN_ANY_CASE, typed, *cases)]
        return self.find("id", found[0] if len(found) == 1 else typed)

    def grants(self) -> dict[str, Grants]:
        return groups_by_name(self._database.read)

    def holidays(self) -> set[date]:
        return {
            date.fromisoformat(day) for (day,) in self._database.read("SELECT day FROM holidays")
        }
