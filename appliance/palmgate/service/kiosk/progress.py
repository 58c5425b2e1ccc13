"""An attempt that is waiting for its next step: a hand after an ID, or a PIN after a hand."""

from dataclasses import dataclass

from palmgate.access.policy import Denial
from palmgate.service.hands.adapting import Match


@dataclass(frozen=True)
class Progress:
    person_uuid: str | None  # none for an ID or card that nobody has
    means: tuple[str, ...]  # what has been presented so far
    began_at: float
    expires_at: float
    match: Match | None = None
    is_refused: bool = False  # the denial is logged already
    card: str | None = None

    @property
    def has_hand(self) -> bool:
        return "hand" in self.means

    @property
    def is_void(self) -> bool:
        """A refused card's holder has had their answer, so the next hand is anyone's."""
        return self.is_refused and "card" in self.means

    @property
    def unknown(self) -> Denial:
        """The reason to log if nobody has the ID or card."""
        return Denial.UNKNOWN_CARD if "card" in self.means else Denial.UNKNOWN_ID

    @property
    def missing(self) -> Denial:
        """The reason to log if the next step never comes."""
        return Denial.PIN_NOT_ENTERED if self.has_hand else Denial.HAND_REQUIRED
