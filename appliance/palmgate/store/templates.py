"""Sealed hands in the database. Each part opens only for its own person, hand and purpose."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from enum import StrEnum
from typing import Any

from sqlalchemy import delete
from sqlalchemy.orm import Session

from palmgate.recognition.model import MODEL_VERSION, HandModel
from palmgate.recognition.search import IndexEntry
from palmgate.store import formats
from palmgate.store.database import Database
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


_PARTS = """
    SELECT person_uuid, side, model_version, part, data
    FROM hands JOIN sealed_parts ON hand_uuid = uuid
    WHERE uuid = ? AND part IN ({})
"""


class Templates:
    def __init__(self, keyring: Keyring, database: Database) -> None:
        self._keyring, self._database = keyring, database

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

    def placements(self, key: str) -> formats.StoredPlacements:
        for person_uuid, _, _, part, sealed in self._rows(key, Part.PLACEMENTS):
            secret, context = (
                self._keyring.person_key(person_uuid),
                _context(part, key, person_uuid),
            )
            return formats.StoredPlacements(unseal(secret, sealed, context))
        raise SealError(f"the stored placements of hand {key} are missing")

    def model(self, key: str) -> HandModel | None:
        """None if it needs rebuilding."""
        parts, side = self._cached(key, Part.MODEL, Part.ENTRY, Part.ADAPTED)
        if side is None or not parts.keys() >= {Part.MODEL, Part.ENTRY}:
            return None
        model = formats.load_model(parts[Part.MODEL], formats.load_entry(parts[Part.ENTRY], side))
        if Part.ADAPTED not in parts:
            return model
        prototypes, day = formats.load_adapted(parts[Part.ADAPTED])
        return replace(model, adapted=prototypes, adapted_on=day)

    def entry(self, key: str) -> IndexEntry | None:
        """None if it needs rebuilding."""
        parts, side = self._cached(key, Part.ENTRY)
        return formats.load_entry(parts[Part.ENTRY], side) if parts and side else None

    def _cached(self, key: str, *wanted: Part) -> tuple[dict[str, bytes], Side | None]:
        """Those of the parts that are current and whole, and the hand's side."""
        parts, side, secret = {}, None, b""
        for person_uuid, stored_side, version, part, sealed in self._rows(key, *wanted):
            side = Side(stored_side)
            with suppress(SealError):
                if version == MODEL_VERSION:
                    secret = secret or self._keyring.person_key(person_uuid)
                    parts[part] = unseal(secret, sealed, _context(part, key, person_uuid))
        return parts, side

    def _rows(self, key: str, *parts: Part) -> list[Any]:
        return self._database.rows(_PARTS.format(", ".join("?" * len(parts))), key, *parts)

    def _save(self, session: Session, hand: EnrolledHand, part: Part, data: bytes) -> None:
        context = _context(part, hand.uuid, hand.person_uuid)
        sealed = seal(self._keyring.person_key(hand.person_uuid), data, context)
        session.merge(SealedPart(hand_uuid=hand.uuid, part=part, data=sealed))


def _context(part: str, hand_uuid: str, person_uuid: str) -> str:
    return f"{part} of hand {hand_uuid} of {person_uuid}"
