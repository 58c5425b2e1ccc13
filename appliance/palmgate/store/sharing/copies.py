"""People and hands in the form in which they travel between a hub and a door."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from palmgate.access.rights import Credential, Listing, Membership
from palmgate.access.validity import Limit
from palmgate.store.database import Database
from palmgate.store.keys import Keyring, SealError, unseal
from palmgate.store.placement_format import StoredPlacements
from palmgate.store.schema import LIST_FORMATS, EnrolledHand, Person, SealedPart
from palmgate.store.secrets import Secrets
from palmgate.store.templates import Part, sealing_context
from palmgate.vision.hand import Hand

Uuid = Annotated[
    str, Field(pattern=r"^[0-9a-f-]{36}$")
]  # which names files, so nothing else will do
_AMONG = "IN (SELECT value FROM json_each(?))"


class Message(BaseModel):
    """Unknown fields are ignored, so that neighbouring releases understand each other."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class PersonCopy(Message):
    uuid: Uuid
    id: str
    name: str
    created_at: datetime
    memberships: tuple[Membership, ...]
    credentials: tuple[Credential, ...]
    suspensions: tuple[str, ...]
    listings: tuple[Listing, ...]
    valid_from: Limit | None
    valid_until: Limit | None
    extra_unlock_s: float
    no_hand_until: date | None
    pass_digest: str | None
    uses: int | None
    used: int
    role: str | None
    password_hash: str | None
    source: str | None
    guardian: str | None
    visitor_since: datetime | None
    hands: dict[str, Uuid]  # by side

    def write_to(self, person: Person) -> None:
        for name in _COLUMNS:
            if getattr(person, name) != (value := getattr(self, name)):
                setattr(person, name, value)


_COLUMNS = [name for name in PersonCopy.model_fields if name != "hands"]
_PEOPLE = f"""
    SELECT {", ".join(_COLUMNS)},
        (SELECT json_group_object(side, uuid) FROM hands WHERE person_uuid = people.uuid)
    FROM people WHERE uuid {_AMONG}
"""


class HandCopy(Message):
    uuid: Uuid
    person_uuid: Uuid
    side: Annotated[str, Field(pattern="^(left|right)$")]
    enrolled_at: datetime
    consent_text: str
    model_version: int
    parts: dict[str, bytes]  # sealed under the key
    key: bytes


class Copies:
    def __init__(self, database: Database, keyring: Keyring, secrets: Secrets) -> None:
        self._database, self._keyring, self._secrets = database, keyring, secrets

    def people(self, uuids: Iterable[str]) -> dict[str, PersonCopy]:
        """Those of them who exist."""
        found, portable = {}, self._secrets.portable
        for *values, hands in self._database.execute(_PEOPLE, json.dumps([*uuids])):
            fields = dict(zip(_COLUMNS, values, strict=True))
            fields |= {name: each.load(fields[name]) for name, each in LIST_FORMATS.items()}
            fields |= {
                "credentials": [
                    replace(each, value=portable(each.value)) for each in fields["credentials"]
                ],
                "password_hash": fields["password_hash"] and portable(fields["password_hash"]),
                "hands": json.loads(hands),
            }
            found[fields["uuid"]] = PersonCopy.model_validate(fields)
        return found

    def present(self, uuids: Iterable[str]) -> list[str]:
        query = f"SELECT uuid FROM people WHERE uuid {_AMONG}"
        return [uuid for (uuid,) in self._database.read(query, json.dumps([*uuids]))]

    def unsuspended(self, uuids: Iterable[str]) -> list[str]:
        query = f"SELECT uuid FROM people WHERE suspensions = '[]' AND uuid {_AMONG}"
        return [uuid for (uuid,) in self._database.read(query, json.dumps([*uuids]))]

    def hands(self, keys: Sequence[str]) -> list[HandCopy]:
        """Those of them that can be read. What a hand has taught one camera stays with that."""
        names, found = [name for name in HandCopy.model_fields if name not in ("parts", "key")], []
        query = f"SELECT {', '.join(names)} FROM hands WHERE uuid {_AMONG}"
        with self._database.lock:
            for row in self._database.execute(query, json.dumps(keys)):
                parts = "SELECT part, data FROM sealed_parts WHERE hand_uuid = ? AND part != ?"
                fields = dict(zip(names, row, strict=True))
                fields["parts"] = dict(self._database.execute(parts, fields["uuid"], Part.ADAPTED))
                with suppress(SealError):
                    key = self._keyring.person_key(fields["person_uuid"])
                    found.append(HandCopy.model_validate(fields | {"key": key}))
        return found

    def add_hand(self, session: Session, person: Person, copy: HandCopy, steady: datetime) -> None:
        self._keyring.set_person_key(person.uuid, copy.key)
        fields = copy.model_dump(exclude={"parts", "key", "person_uuid"})
        person.hands.append(EnrolledHand(**fields, last_used_at=steady))
        session.flush()
        session.add_all(
            SealedPart(hand_uuid=copy.uuid, part=part, data=data)
            for part, data in copy.parts.items()
        )


def open_placements(hand: HandCopy) -> list[Hand]:
    """None, if they are damaged."""
    context = sealing_context(Part.PLACEMENTS, hand.uuid, hand.person_uuid)
    try:
        return list(
            StoredPlacements(unseal(hand.key, hand.parts.get(Part.PLACEMENTS, b""), context))
        )
    except SealError:
        return []
