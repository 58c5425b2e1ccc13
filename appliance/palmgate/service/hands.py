"""The site's enrolled hands: the index in memory, and models loaded when they are needed."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from palmgate.errors import PalmgateError
from palmgate.progress import Progress
from palmgate.recognition.model import MODEL_VERSION, HandModel, train
from palmgate.recognition.pipeline import Gallery
from palmgate.recognition.search import Index, IndexEntry
from palmgate.store.database import DatabaseError
from palmgate.store.keys import SealError
from palmgate.store.state import State
from palmgate.store.tables import EnrolledHand
from palmgate.vision.hand import Hand

MODELS_IN_MEMORY = 256
logger = logging.getLogger(__name__)


class DamagedHandError(PalmgateError):
    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"a hand must be enrolled again: {cause}")
        self.key = key
        self.cause = cause


class EnrolledHands:
    def __init__(self, state: State, progress: Progress) -> None:
        self._state = state
        self._progress = progress
        self._gallery: Gallery | None = None
        self._cached_model = lru_cache(MODELS_IN_MEMORY)(self._load_model)
        self.unreadable: dict[str, str] = {}  # why, by hand

    @property
    def gallery(self) -> Gallery:
        if self._gallery is None:
            self._gallery = Gallery(Index(self._load_entries()), self)
        return self._gallery

    def model(self, key: str) -> HandModel:
        return self._cached_model(key)

    def placements(self, key: str) -> Sequence[Hand]:
        try:
            with self._state.database.session() as session:
                return self._state.templates.placements(session, find_hand(session, key))
        except SealError as error:
            raise DamagedHandError(key, str(error)) from error

    def update(self, added: dict[str, IndexEntry], removed: Sequence[str]) -> None:
        """Follow a change that the database has committed."""
        self._cached_model.cache_clear()
        for key in removed:
            self.unreadable.pop(key, None)
        if self._gallery:
            entries = self._gallery.index.entries
            kept = {key: entry for key, entry in entries.items() if key not in removed}
            self._gallery = Gallery(Index(kept | added), self)

    def set_aside(self, error: DamagedHandError) -> None:
        """One person's damaged data must not keep everyone else out."""
        logger.warning("%s", error)
        self.update({}, [error.key])
        self.unreadable[error.key] = error.cause

    def _load_entries(self) -> dict[str, IndexEntry]:
        with self._state.database.session() as session:
            entries = {hand.uuid: entry for hand, entry in self._state.templates.entries(session)}
        if stale := [key for key, entry in entries.items() if entry is None]:
            for key in self._progress(stale, len(stale), "Rebuilding models"):
                try:
                    entries[key] = self._rebuild(key).entry
                except DamagedHandError as error:
                    self.set_aside(error)
        return {key: entry for key, entry in entries.items() if entry}

    def _load_model(self, key: str) -> HandModel:
        with suppress(SealError), self._state.database.session() as session:
            if (hand := find_hand(session, key)).model_version == MODEL_VERSION:
                return self._state.templates.model(session, hand)
        return self._rebuild(key)

    def _rebuild(self, key: str) -> HandModel:
        model = train(self.placements(key))
        # It is only a cache, so a full disk must not keep anyone out.
        with suppress(DatabaseError), self._state.database.session() as session:
            self._state.templates.save_model(session, find_hand(session, key), model)
        return model


def find_hand(session: Session, key: str) -> EnrolledHand:
    return session.scalars(select(EnrolledHand).where(EnrolledHand.uuid == key)).one()
