"""What the public screen may know. It gets no score, and nothing that shows which IDs exist."""

import math
import time
from dataclasses import dataclass

from palmgate.access.policy import Denial
from palmgate.service.kiosk.entrance import Attempt, Result
from palmgate.service.kiosk.kiosk import Kiosk
from palmgate.service.site.panel import PanelView

RESULT_S = 3.0
# Only reasons that someone who has proved who they are can get, or that anyone gets alike.
_PUBLIC_DENIALS: dict[str | None, str] = {
    Denial.LOCKDOWN: "lockdown",
    Denial.LOCKED_OUT: "wait",
    Denial.PANEL_OFFLINE: "panel_offline",
    Denial.ID_REQUIRED: "id_first",
    Denial.HAND_REQUIRED: "hand_needed",
    Denial.OUTSIDE_HOURS: "not_now",
    **dict.fromkeys(
        (
            Denial.SUSPENDED,
            Denial.EXPIRED,
            Denial.NOT_YET_VALID,
            Denial.CLOCK_UNTRUSTED,
            Denial.NO_PIN,
            Denial.NO_CARD,
        ),
        "see_admin",
    ),
}


@dataclass(frozen=True)
class Shown:
    number: int
    outcome: Result
    message: str | None
    name: str | None


@dataclass(frozen=True)
class ScreenState:
    site: str
    language: str
    time_zone: str | None
    sounds: bool
    mode: str
    out_of_service: bool
    camera_fault: bool
    lockdown: bool
    open_hours: bool
    enrolling: bool
    pegs: list[bool]
    placement: str  # none, partial, steady or judged
    waiting_for: str | None
    result: Shown | None
    panel: PanelView | None


class Screen:
    def __init__(self, kiosk: Kiosk) -> None:
        self._kiosk = kiosk
        self.asked_at = -math.inf
        self._last: tuple[Shown, float] | None = None
        kiosk.entrance.on_attempt.append(self._show)

    def state(self) -> ScreenState:
        """From memory alone, since it is asked many times a second."""
        kiosk, site = self._kiosk, self._kiosk.site
        platform, trigger = kiosk.platform, kiosk.platform.trigger
        pegs = platform.touched
        is_present = any(pegs) or platform.is_covered
        awaits_hand = kiosk.is_judging or (trigger.pegs_armed if any(pegs) else trigger.sight_armed)
        placing = "partial" if 0 < sum(pegs) < trigger.needed else "steady"
        return ScreenState(
            site=site.settings.site.name,
            language=site.settings.site.language,
            time_zone=zone.key if (zone := site.settings.site.time_zone) else None,
            sounds=site.settings.site.sounds,
            mode=site.mode,
            out_of_service=not kiosk.running or "door" in site.faults,
            camera_fault="camera" in site.faults,
            lockdown=site.in_lockdown,
            open_hours=bool(site.door and site.door.open_window),
            enrolling=kiosk.is_borrowed,
            pegs=pegs,
            placement="none" if not is_present else placing if awaits_hand else "judged",
            waiting_for=kiosk.entrance.waiting_for,
            # Once the next hand is coming down, the last result is not theirs.
            result=None if is_present and awaits_hand else self._result(),
            panel=site.panel.view(sounds=site.settings.site.sounds) if site.panel else None,
        )

    def _result(self) -> Shown | None:
        if self._last is None or time.monotonic() - self._last[1] > RESULT_S:
            return None
        shown = self._last[0]
        panel = self._kiosk.site.panel
        if panel and shown.outcome is Result.PASSED and panel.lost_at > panel.passed_at:
            return Shown(shown.number, Result.REJECT, _PUBLIC_DENIALS[Denial.PANEL_OFFLINE], None)
        if shown.outcome is Result.ACCEPT:
            return shown if self._kiosk.door.state.unlocked else None
        return None if shown.outcome in (Result.NEED_HAND, Result.NEED_PIN) else shown

    def _show(self, attempt: Attempt) -> None:
        messages = {
            Result.REJECT: _PUBLIC_DENIALS.get(attempt.reason, "not_recognized"),
            Result.RETRY: attempt.reason,
        }
        number = self._last[0].number + 1 if self._last else 1
        self._last = (
            Shown(number, attempt.outcome, messages.get(attempt.outcome), attempt.name),
            time.monotonic(),
        )
