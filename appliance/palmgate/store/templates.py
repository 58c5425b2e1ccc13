"""Sealed hands in the database. Each part opens only for its own person, hand and purpose."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, select
from sqlalchemy.orm import Session

from palmgate.recognition.model import MODEL_VERSION, HandModel
from palmgate.recognition.search import IndexEntry
from palmgate.store import formats
from palmgate.store.keys import Keyring, SealError, seal, unseal
from palmgate.store.tables import EnrolledHand, SealedPart
from palmgate.vision.arrays import Floats
from palmgate.vision.hand import Hand
from palmgate.vision.landmarks import Side


class Part(StrEnum):
    PLACEMENTS = "placements"
    MODEL = "model"
    ENTRY = "index entry"
    ADAPTED = "adapted prototypes"


# Built once, and read without the ORM, since someone is waiting at the door.
_PARTS = select(
    *(EnrolledHand.uuid, EnrolledHand.person_uuid, EnrolledHand.side, EnrolledHand.model_version),
    *(SealedPart.part, SealedPart.data),
).where(
    SealedPart.hand_uuid == EnrolledHand.uuid,
    EnrolledHand.uuid.in_(bindparam("keys")),
    SealedPart.part.in_(bindparam("parts")),
)


class Templates:
    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring

    def save_placements(self, session: Session, hand: EnrolledHand, hands: Sequence[Hand]) -> None:
        self._save(session, hand, Part.PLACEMENTS, formats.dump_placements(hands))

    def save_model(self, session: Session, hand: EnrolledHand, model: HandModel) -> None:
        self._save(session, hand, Part.MODEL, formats.dump_model(model))
        self._save(session, hand, Part.ENTRY, formats.dump_entry(model.entry))
        self.drop_adapted(session, hand.uuid)
        hand.model_version = MODEL_VERSION

    def save_adapted(
        self, session: Session, hand: EnrolledHand, prototypes: dict[str, Floats], day: date
    ) -> None:
        self._save(session, hand, Part.ADAPTED, formats.dump_adapted(prototypes, day))

    def drop_adapted(self, session: Session, key: str) -> None:
        session.execute(delete(SealedPart).filter_by(hand_uuid=key, part=Part.ADAPTED))

    def placements(self, connection: Connection, key: str) -> Sequence[Hand]:
        for row in _rows(connection, [key], Part.PLACEMENTS):
            return formats.StoredPlacements(self._open(row))
        raise SealError(f"the stored placements of hand {key} are missing")

    def model(self, connection: Connection, key: str) -> HandModel | None:
        """None if it needs rebuilding."""
        parts = {}
        for row in _rows(connection, [key], Part.MODEL, Part.ENTRY, Part.ADAPTED):
            with suppress(SealError):
                if row.model_version == MODEL_VERSION:
                    parts[row.part] = self._open(row)
        if not parts.keys() >= {Part.MODEL, Part.ENTRY}:
            return None
        entry = formats.load_entry(parts[Part.ENTRY], Side(row.side))
        model = formats.load_model(parts[Part.MODEL], entry)
        if Part.ADAPTED not in parts:
            return model
        prototypes, day = formats.load_adapted(parts[Part.ADAPTED])
        return replace(model, adapted=prototypes, adapted_on=day)

    def entries(self, connection: Connection, keys: Sequence[str]) -> dict[str, IndexEntry]:
        """Without those that need rebuilding."""
        entries = {}
        for row in _rows(connection, keys, Part.ENTRY):
            with suppress(SealError):
                if row.model_version == MODEL_VERSION:
                    entries[row.uuid] = formats.load_entry(self._open(row), Side(row.side))
        return entries

    def _save(self, session: Session, hand: EnrolledHand, part: Part, data: bytes) -> None:
        context = _context(part, hand.uuid, hand.person_uuid)
        sealed = seal(self._keyring.person_key(hand.person_uuid), data, context)
        session.merge(SealedPart(hand_uuid=hand.uuid, part=part, data=sealed))

    def _open(self, row: Row[*tuple[Any, ...]]) -> bytes:
        key = self._keyring.person_key(row.person_uuid)
        return unseal(key, row.data or b"", _context(row.part, row.uuid, row.person_uuid))


def _rows(
    connection: Connection, keys: Sequence[str], *parts: Part
) -> Sequence[Row[*tuple[Any, ...]]]:
    return connection.execute(_PARTS, {"keys": keys, "parts": parts}).all()


def _context(part: str, hand_uuid: str, person_uuid: str) -> str:
    return f"{part} of hand {hand_uuid} of {person_uuid}"
