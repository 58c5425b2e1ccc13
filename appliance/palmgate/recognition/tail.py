"""The upper tail of impostor scores, and what it demands of the threshold."""

import math
from dataclasses import dataclass

import numpy as np

from palmgate.recognition import rules
from palmgate.vision.arrays import Floats

TAIL_SHARE = 0.003  # of the highest impostor scores, to which the exponential is fitted
MIN_TAIL_SCORES = 20
MAX_TAIL_SHARE = 0.1  # beyond this it is no tail
MAX_TIGHTENING = 0.3


@dataclass(frozen=True)
class Tail:
    """Exponential, since a Gaussian one is too hopeful."""

    share: float  # of impostor scores that are over `start`
    start: float
    scale: float

    @classmethod
    def fit(cls, scores: Floats) -> "Tail | None":
        """None if there are too few."""
        count = max(int(len(scores) * TAIL_SHARE), MIN_TAIL_SCORES)
        if count > len(scores) * MAX_TAIL_SHARE:
            return None
        start, *tail = np.sort(scores)[-count - 1 :].tolist()
        return cls(count / len(scores), start, max(sum(tail) / count - start, 1e-6))

    def far(self, threshold: float) -> float:
        return math.exp(min(math.log(self.share) - (threshold - self.start) / self.scale, 0))

    def excess(self, hand_count: int) -> float:
        """How far the thresholds must rise to keep both ceilings. Under 0, there is room."""
        ceilings = (
            (rules.MAX_COMPARISON_FAR, rules.ACCEPT_SCORE),
            (rules.MAX_SEARCH_FAR / hand_count, rules.search_threshold(hand_count)),
        )
        return max(
            self.start + self.scale * math.log(self.share / far) - threshold
            for far, threshold in ceilings
        )


ASSUMED_TAIL = Tail(rules.MAX_COMPARISON_FAR, rules.ACCEPT_SCORE, rules.TAIL_SCALE)
