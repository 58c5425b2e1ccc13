"""What the door reads about whoever stands at it.

In plain SQL: someone is waiting, and each query through the ORM costs a tenth of a decision.
"""

import json
from dataclasses import dataclass
from datetime import date
from typing import Literal

from palmgate.access.policy import Rights
from palmgate.store.database import Database
from palmgate.store.holds import Holds

_ENTRANT = """
    SELECT uuid, id, people.name, card, pin_hash, duress_hash, extra_unlock_s,
        suspended_by, hours, valid_from, valid_until, no_hand_until
    FROM people LEFT JOIN groups ON people."group" = groups.name WHERE people.{} = ?
"""


@dataclass(frozen=True)
class Entrant:
    uuid: str
    id: str
    name: str
    card: str | None
    pin_hash: str | None
    duress_hash: str | None
    extra_unlock_s: float
    rights: Rights


class Entrants:
    def __init__(self, database: Database, holds: Holds) -> None:
        self._database, self._holds = database, holds

    def find(self, by: Literal["uuid", "id", "card"], value: str | None) -> Entrant | None:
        for row in self._database.read(_ENTRANT.format(by), value):
            uuid, person_id, name, card, pin, duress, extra_s, suspended_by, hours, *days = row
            first, last, no_hand_until = (date.fromisoformat(day) if day else None for day in days)
            suspended = suspended_by is not None or self._holds.bars(uuid)
            rights = Rights(suspended, first, last, json.loads(hours or "[]"), no_hand_until)
            return Entrant(uuid, person_id, name, card, pin, duress, extra_s, rights)
        return None

    def holidays(self) -> set[date]:
        return {
            date.fromisoformat(day) for (day,) in self._database.read("SELECT day FROM holidays")
        }
