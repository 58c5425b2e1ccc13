"""Leave the door unlocked through its open hours, once someone has been let in."""

import threading

from palmgate.access.schedule import Window
from palmgate.service.site.door import Door, OpenWindow
from palmgate.service.site.site import Site
from palmgate.store.audit import Event

ACTOR = "door"
RENEWAL_S = 2.0  # of the unlock, which so ends by itself if the daemon stops renewing it


class OpenHours:
    """It waits for no lock that a decision or an admin holds."""

    def __init__(self, site: Site, door: Door) -> None:
        self._site, self._door = site, door
        self._window_lock = threading.Lock()
        self._renewed_at = 0.0

    def begin(self, person_id: str) -> None:
        with self._window_lock:
            if self._door.open_window or not (windows := self._windows()):
                return
            self._unlock()
            self._door.open_window = windows[0]
        journal, reason = self._site.journal, f"open hours {windows[0].hours}"
        journal.record(journal.entry(Event.UNLOCKED, ACTOR, person_id, reason))

    def renew(self) -> None:
        """Keep the door unlocked, or end that. Call this more often than `RENEWAL_S`."""
        with self._window_lock:
            if self._door.open_window is None:
                return
            is_renewed = False
            try:
                # Once it has locked, as after a fault, only a person unlocks it again.
                has_lapsed = self._site.clock.system.uptime_s() - self._renewed_at > RENEWAL_S
                if not has_lapsed and self._door.open_window in self._windows():
                    self._unlock()
                    is_renewed = True
            finally:
                if not is_renewed:
                    end_open_hours(self._site, self._door)

    def _unlock(self) -> None:
        self._renewed_at = self._site.clock.system.uptime_s()
        self._door.relay.unlock(RENEWAL_S, standing=True)

    def _windows(self) -> list[OpenWindow]:
        if not (hours := self._site.settings.door.open_hours):
            return []
        now = self._site.circumstances()
        local = now.moment.wall.astimezone(now.zone)
        starts = {text: Window.parse(text).start_before(local, now.holidays) for text in hours}
        usable = now.moment.trusted and not now.lockdown
        return [OpenWindow(text, start) for text, start in starts.items() if start and usable]


def end_open_hours(site: Site, door: Door) -> None:
    if door.open_window:
        door.open_window = None
        site.journal.record(site.journal.entry(Event.DOOR, ACTOR, reason="open hours ended"))
