"""The last step of every way in: the rules, the relay or the panel, and the log."""

from datetime import date
from functools import partial
from typing import Protocol

from palmgate.access.policy import Circumstances, Denial, refusal
from palmgate.access.schedule import Window
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.store.entrants import Entrant

ACTOR = "door"
RENEWAL_S = 2.0  # of a scheduled unlock, which so ends by itself if the daemon stops renewing it


class DoorControl(Protocol):
    def unlock(self, seconds: float, *, standing: bool = False) -> None: ...

    def lock(self) -> None: ...


def circumstances(site: Site) -> Circumstances:
    zone, holidays = site.settings.site.time_zone, site.state.entrants.holidays()
    return Circumstances(site.clock.now(), zone, holidays, site.in_lockdown)


class Admission:
    """Call it while holding the site's turn."""

    def __init__(self, site: Site, door: DoorControl) -> None:
        self._site = site
        self.door = door
        # The window that someone has opened. A restart forgets it, and so never works the relay.
        self._opened: tuple[str, date] | None = None

    @property
    def is_standing_open(self) -> bool:
        return self._opened is not None

    def refusal(self, person: Entrant, *, with_hand: bool) -> Denial | None:
        return refusal(person.rights, circumstances(self._site), with_hand=with_hand)

    def admit(self, person: Entrant, means: tuple[str, ...], score: float | None) -> None:
        site, how = self._site, " and ".join(means)
        windows = self._open_windows()
        if site.panel:
            entry = site.happening(Event.PASSED, ACTOR, person.id, how, score)
            site.panel.send(person.card, entry)  # which is logged once the panel has fetched it
        else:
            self.door.unlock(site.settings.door.unlock_s + person.extra_unlock_s)
            entry = site.happening(Event.GRANTED, ACTOR, person.id, how, score)
        used = partial(site.state.entrants.note_hand_use, person.uuid, site.clock.now().steady)
        writes = {person.uuid: used} if "hand" in means else {}
        site.note(*[] if site.panel else [entry], **writes)
        if windows and not self._opened:
            self._opened = windows[0]
            self.door.unlock(RENEWAL_S, standing=True)
            site.note(
                site.happening(Event.UNLOCKED, ACTOR, person.id, f"open hours {windows[0][0]}")
            )

    def renew(self) -> None:
        """Keep a scheduled unlock going, or end it. Call this more often than `RENEWAL_S`."""
        if self._opened is None:
            return
        is_renewed = False
        try:
            if self._opened in self._open_windows():
                self.door.unlock(RENEWAL_S, standing=True)
                is_renewed = True
        finally:
            if not is_renewed:  # after a fault too, so that its end does not unlock by itself
                self.end_open_hours()

    def lock_down(self) -> None:
        """Once the lockdown holds, after which the door takes no unlock. It needs no turn."""
        self.door.lock()
        self.end_open_hours()

    def end_open_hours(self) -> None:
        if self._opened:
            self._opened = None
            self._site.note(self._site.happening(Event.DOOR, ACTOR, reason="open hours ended"))

    def _open_windows(self) -> list[tuple[str, date]]:
        if not (hours := self._site.settings.door.open_hours):
            return []
        now = circumstances(self._site)
        local = now.moment.wall.astimezone(now.zone)
        starts = {text: Window.parse(text).start_before(local, now.holidays) for text in hours}
        usable = now.moment.trusted and not now.lockdown
        return [(text, start) for text, start in starts.items() if start and usable]
