"""One placement is one attempt: the pegs fire when held steady, and not again before a lift."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class PlacementTrigger:
    steady_s: float
    lift_s: float
    # Not at first: a hand that lies there through a restart must not open the door.
    armed: bool = False
    _level: int | None = None
    _since: float = 0.0

    def update(self, touched: Sequence[bool], now: float) -> bool:
        """Take a reading of the pegs. True means that an attempt starts now."""
        level = any(touched) + all(touched)  # 0 lifted, 1 partly placed, 2 placed
        if level != self._level:
            self._level, self._since = level, now
        held_s = now - self._since
        if level == 0 and held_s >= self.lift_s:
            self.armed = True
        elif level == 2 and self.armed and held_s >= self.steady_s:
            self.armed = False
            return True
        return False
