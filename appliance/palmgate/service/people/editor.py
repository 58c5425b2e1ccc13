"""Apply details to people, with the checks that every way of editing shares."""

from collections.abc import Callable
from datetime import date

from palmgate.access.details import Details
from palmgate.access.people import PersonError, clean_card, clean_name
from palmgate.service.people.groups import Groups
from palmgate.store.records import Records
from palmgate.store.roster import PersonRow
from palmgate.store.schema import BY_ADMIN, Person


class Editor:
    def __init__(
        self, records: Records, card_holder: Callable[[str], str | None] | None = None
    ) -> None:
        """`card_holder` gives an ID, for a caller that knows better than the database."""
        self.groups, self._card_holder = Groups(records), card_holder or records.card_holder

    def apply(self, person: Person | PersonRow, details: Details) -> list[str]:
        """Returns what changed, for the log. That outlives people, so it gets no name or card."""
        wanted = details.model_dump(exclude_unset=True)
        if "name" in wanted:
            wanted["name"] = clean_name(details.name) or person.id
        if "group" in wanted:
            wanted["group"] = self.groups.find(details.group).name if details.group else None
        if "card" in wanted:
            card = wanted["card"] = clean_card(details.card or "")
            if card and (holder := self._card_holder(card)) not in (None, person.id):
                raise PersonError(f"the card {card} belongs to {holder}")
        if "suspended" in wanted:
            wanted["suspended_by"] = BY_ADMIN if wanted.pop("suspended") else None
        changed = []
        for field, value in wanted.items():
            if getattr(person, field) != value:
                setattr(person, field, value)
                changed.append(_described(field, value))
        first, last = person.valid_from, person.valid_until
        if (first or date.min) > (last or date.max):
            raise PersonError(f"valid_from {first} is after valid_until {last}")
        return changed


def _described(field: str, value: object) -> str:
    if field == "suspended_by":
        return "suspended" if value else "suspension lifted"
    if value is None:
        return f"{field} cleared"
    return f"{field} set" if field in ("name", "card") else f"{field} = {value}"
