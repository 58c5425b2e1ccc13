"""What recognition concludes about one placement."""

from dataclasses import dataclass
from enum import StrEnum

from palmgate.vision.retry import RetryReason


class Outcome(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    RETRY = "retry"


class RejectReason(StrEnum):
    NOT_ENROLLED = "not_enrolled"
    GEOMETRY = "geometry"
    PALMPRINT = "palmprint"

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    RejectReason.NOT_ENROLLED: "no hand is enrolled",
    RejectReason.GEOMETRY: "the hand's shape does not match",
    RejectReason.PALMPRINT: "the palmprint does not match",
}


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    hand: str | None = None  # the enrolled hand's key, only when accepted
    reason: RejectReason | RetryReason | None = None
    score: float | None = None  # higher is more alike; see `rules`

    @classmethod
    def retry(cls, reason: RetryReason) -> "Decision":
        return cls(Outcome.RETRY, reason=reason)
