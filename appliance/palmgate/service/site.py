"""An open site: its state, its hands and its settings, as every service needs them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from palmgate.progress import Progress, silently
from palmgate.service.hands import EnrolledHands
from palmgate.settings import Settings
from palmgate.store.state import State


def utc_now() -> datetime:
    return datetime.now(UTC)


@dataclass
class Site:
    state: State
    settings: Settings
    progress: Progress = silently
    now: Callable[[], datetime] = utc_now
    # Held from a decision to its unlock, and through a change of people: so nobody gets in
    # after their removal was acknowledged.
    turn: threading.RLock = field(default_factory=threading.RLock)

    def __post_init__(self) -> None:
        self.hands = EnrolledHands(self.state, self.progress)

    def close(self) -> None:
        self.state.close()
