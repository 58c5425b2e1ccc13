"""Sealed hands in the database. Each part opens only for its own person, hand and purpose."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from sqlalchemy import select
from sqlalchemy.orm import Session

from palmgate.recognition.model import MODEL_VERSION, HandModel
from palmgate.recognition.search import IndexEntry
from palmgate.store import formats
from palmgate.store.keys import Keyring, SealError, seal, unseal
from palmgate.store.tables import EnrolledHand, SealedPart
from palmgate.vision.hand import Hand
from palmgate.vision.landmarks import Side


class Part(StrEnum):
    PLACEMENTS = "placements"
    MODEL = "model"
    ENTRY = "index entry"


class Templates:
    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring

    def save_placements(self, session: Session, hand: EnrolledHand, hands: Sequence[Hand]) -> None:
        self._save(session, hand, Part.PLACEMENTS, formats.dump_placements(hands))

    def save_model(self, session: Session, hand: EnrolledHand, model: HandModel) -> None:
        self._save(session, hand, Part.MODEL, formats.dump_model(model))
        self._save(session, hand, Part.ENTRY, formats.dump_entry(model.entry))
        hand.model_version = MODEL_VERSION

    def placements(self, session: Session, hand: EnrolledHand) -> list[Hand]:
        return formats.load_placements(self._load(session, hand, Part.PLACEMENTS))

    def model(self, session: Session, hand: EnrolledHand) -> HandModel:
        entry = formats.load_entry(self._load(session, hand, Part.ENTRY), Side(hand.side))
        return formats.load_model(self._load(session, hand, Part.MODEL), entry)

    def entries(self, session: Session) -> Iterator[tuple[EnrolledHand, IndexEntry | None]]:
        """Every hand, oldest first, with its index entry unless that needs rebuilding."""
        is_entry = (SealedPart.hand_uuid == EnrolledHand.uuid) & (SealedPart.part == Part.ENTRY)
        query = select(EnrolledHand, SealedPart.data).outerjoin(SealedPart, is_entry)
        for hand, sealed in session.execute(query.order_by(EnrolledHand.number)):
            try:
                data = self._open(hand, Part.ENTRY, sealed)
            except SealError:
                yield hand, None
            else:
                current = hand.model_version == MODEL_VERSION
                yield hand, formats.load_entry(data, Side(hand.side)) if current else None

    def _save(self, session: Session, hand: EnrolledHand, part: Part, data: bytes) -> None:
        sealed = seal(self._keyring.person_key(hand.person_uuid), data, _context(hand, part))
        session.merge(SealedPart(hand_uuid=hand.uuid, part=part, data=sealed))

    def _load(self, session: Session, hand: EnrolledHand, part: Part) -> bytes:
        row = session.get(SealedPart, (hand.uuid, part))
        return self._open(hand, part, row.data if row else None)

    def _open(self, hand: EnrolledHand, part: Part, sealed: bytes | None) -> bytes:
        key = self._keyring.person_key(hand.person_uuid)
        return unseal(key, sealed or b"", _context(hand, part))


def _context(hand: EnrolledHand, part: Part) -> str:
    return f"{part} of hand {hand.uuid} of {hand.person_uuid}"
