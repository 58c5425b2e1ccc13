"""What a site has only while a daemon runs its door."""

import threading
import time
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple, Protocol

from palmgate.access.cards import Card
from palmgate.service.site.panel import Panel
from palmgate.service.site.passages import Passages
from palmgate_hardware.host import Host

CATCH_S = 2.0  # an admin who stops asking no longer keeps cards from the door


class Relay(Protocol):
    def unlock(self, seconds: float, *, standing: bool = False) -> None: ...

    def lock(self) -> None: ...


class OpenWindow(NamedTuple):
    hours: str
    began_on: date


class HeldOpen(NamedTuple):
    until: datetime
    until_uptime_s: float  # so that no change of the clock prolongs it


class CardCatcher:
    """Diverts the next card from the door to an admin who is giving it to someone."""

    def __init__(self) -> None:
        self._caught: Card | None = None
        self._until = 0.0

    def offer(self, card: Card) -> bool:
        """Returns whether it was caught."""
        if is_catching := time.monotonic() < self._until:
            self._caught = card
        return is_catching

    def catch(self) -> Card | None:
        """The card presented since the last call, if any."""
        now = time.monotonic()
        caught, self._caught = self._caught if now < self._until else None, None
        self._until = 0 if caught else now + CATCH_S
        return caught


@dataclass
class Door:
    relay: Relay
    is_simulated: bool = False
    host: Host | None = None
    panel: Panel | None = None  # if that drives the lock
    cards: CardCatcher | None = None  # if there is a reader
    is_trial: bool = False  # it judges and logs, and never unlocks
    lens_is_dirty: bool = False
    passages: Passages = field(default_factory=Passages)
    # Why it stands unlocked. A restart forgets both, and so never works the relay.
    open_window: OpenWindow | None = None
    held_open: HeldOpen | None = None
    renewed_at_s: float = 0.0
    standing_lock: threading.RLock = field(default_factory=threading.RLock)
    ended_windows: list[OpenWindow] = field(default_factory=list)  # by an admin, before their time

    @property
    def drives_lock(self) -> bool:
        return self.panel is None and not self.is_trial
