"""When the relay may be on. Times are seconds on the monotonic clock."""

from dataclasses import dataclass

MAX_UNLOCK_S = 120.0
SILENCE_S = 1.5  # the main process is taken for dead when it says nothing for this long
STALE_S = 1.0  # an order older than this has been given up by whoever sent it


@dataclass
class Lock:
    _unlocked_until: float = 0.0
    _heard_at: float = float("-inf")

    def hear(self, sent_at: float, now: float) -> None:
        self.unlocked(now)  # a silence that has already locked the door is not undone
        self._heard_at = sent_at

    def unlock(self, seconds: float, sent_at: float, now: float) -> bool:
        """Whether the order was obeyed."""
        if now - sent_at > STALE_S or not 0 < seconds <= MAX_UNLOCK_S:
            return False
        self.hear(sent_at, now)
        self._unlocked_until = max(self._unlocked_until, now + seconds)
        return True

    def lock(self) -> None:
        self._unlocked_until = 0.0

    def unlocked(self, now: float) -> bool:
        if now - self._heard_at > SILENCE_S:
            self.lock()
        return now < self._unlocked_until
