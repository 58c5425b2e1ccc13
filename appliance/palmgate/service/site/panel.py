"""Reader mode, as the rest of the daemon sees it. Nothing here waits for the panel."""

import math
import queue
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from palmgate.access.cards import Card
from palmgate.access.policy import Denial
from palmgate.store.audit import Event, Happening

FRESH_S = 1.0  # a match that the panel has not fetched by then is dropped


@dataclass(frozen=True)
class Pass:
    bits: str
    happening: Happening  # for the log, once it is known what became of it
    expires_at: float

    @property
    def has_expired(self) -> bool:
        return time.monotonic() > self.expires_at


@dataclass(frozen=True)
class Light:
    on_color: str = "black"
    off_color: str = "black"
    on_ms: int = 0
    off_ms: int = 0
    is_answer: bool = False  # to a card, and not the door's standing state


@dataclass(frozen=True)
class Beeps:
    number: int = 0  # of the command, so that the same beeps can come twice
    on_ms: int = 0
    off_ms: int = 0
    count: int | None = 0  # none goes on until the next command


@dataclass(frozen=True)
class PanelView:
    online: bool
    light: Light
    beeps: Beeps


class Panel:
    """An OSDP panel's state. It is offline until its link says otherwise."""

    def __init__(self, card_bits: int) -> None:
        self.card_bits = card_bits
        self.is_online = False
        self.pairing_until = 0.0
        self.key_changed, self.key_taken = threading.Event(), threading.Event()
        self._outbox: queue.SimpleQueue[Pass] = queue.SimpleQueue()
        self._settled: queue.SimpleQueue[Happening] = queue.SimpleQueue()
        self.passed_at = self.lost_at = -math.inf
        self.standing_light = Light()
        self.passing_light = Light(), -math.inf  # and until when
        self.beeps = Beeps()

    @property
    def is_pairing(self) -> bool:
        return time.monotonic() < self.pairing_until

    def view(self, *, sounds: bool) -> PanelView:
        if not self.is_online:
            return PanelView(False, Light(), Beeps(-1))
        light, until = self.passing_light
        shown = light if time.monotonic() < until else self.standing_light
        return PanelView(True, shown, self.beeps if sounds else Beeps(-1))

    def refusal(self, cards: Sequence[str]) -> Denial | None:
        if self._bits(cards) is None:
            return Denial.NO_CARD
        return None if self.is_online else Denial.PANEL_OFFLINE

    def send(self, cards: Sequence[str], happening: Happening) -> None:
        """Sends the first of the cards that fits the panel's format."""
        bits, self.passed_at = self._bits(cards), time.monotonic()
        assert bits
        self.passing_light = Light(), -math.inf  # the last answer was to someone else
        self._outbox.put(Pass(bits, happening, self.passed_at + FRESH_S))

    def next_pass(self) -> Pass | None:
        with suppress(queue.Empty):
            while (card := self._outbox.get_nowait()).has_expired or not self.is_online:
                self.settle(card, is_sent=False)
            return card
        return None

    def settle(self, card: Pass, *, is_sent: bool) -> None:
        lost = replace(
            card.happening, event=Event.DENIED, reason=str(Denial.PANEL_OFFLINE), way=None
        )
        self._settled.put(card.happening if is_sent else lost)
        if not is_sent:
            self.lost_at = time.monotonic()

    def settled(self) -> Iterator[Happening]:
        """Log entries for the cards that the panel has fetched, or has failed to."""
        if not self.is_online:  # there may be no link left to do it
            self.next_pass()
        while not self._settled.empty():
            yield self._settled.get()

    def _bits(self, cards: Sequence[str]) -> str | None:
        frames = (card.bits(self.card_bits) for card in map(Card.parse, cards) if card)
        return next(filter(None, frames), None)
