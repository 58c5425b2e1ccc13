"""The daemon's threads: they watch the platform, keep the door process alive and keep house."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from palmgate.access.door import DoorEvent
from palmgate.errors import PalmgateError
from palmgate.service.admission import ACTOR, LOCKDOWN_FACT
from palmgate.service.card_reader import CardReader
from palmgate.service.commissioning import Commissioning
from palmgate.service.door_link import HEARTBEAT_S, LOCKED_HEARTBEAT_S, DoorLink
from palmgate.service.entrance import Attempt, Entrance, Result
from palmgate.service.guided_enrollment import GuidedEnrollment
from palmgate.service.housekeeping import (
    HOUSEKEEPING_EVERY_S,
    check_matching,
    first_wait_s,
    keep_house,
)
from palmgate.service.panel import Beeps
from palmgate.service.platform import Platform
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.pins import Output
from palmgate_hardware.wiegand import WiegandReader

PEG_POLL_S = 0.02
IDLE_PEG_POLL_S, IDLE_AFTER_S = 0.08, 3.0
TICK_S = 0.25
DURESS_PULSE_S = 10.0
_ALARMS = (DoorEvent.FORCED_OPEN, DoorEvent.HELD_OPEN, DoorEvent.TAMPER)
# Seconds on, seconds off, and how often.
_BEEPS = {
    Result.ACCEPT: (0.15, 0.0, 1),
    Result.RETRY: (0.08, 0.08, 2),
    Result.REJECT: (0.25, 0.1, 3),
    Result.ERROR: (0.25, 0.1, 3),
}
logger = logging.getLogger(__name__)

Job = Callable[[], float]  # returns the seconds until its next turn


class Kiosk:
    def __init__(
        self,
        site: Site,
        door: DoorLink,
        platform: Platform,
        duress_output: Output | None = None,
        buzzer: Output | None = None,
        wiegand: WiegandReader | None = None,
    ) -> None:
        self.site, self.door, self.platform, self.buzzer = site, door, platform, buzzer
        self.entrance = site.entrance = Entrance(site, door)
        self.on_placement: list[Callable[[Attempt, float], None]] = []  # and the seconds taken
        self._duress_output, self._duress_until = duress_output, 0.0
        self.entrance.on_duress.append(self._signal_duress)
        self.entrance.on_attempt.append(self._beep)
        self.enrollment: GuidedEnrollment | None = None
        self.commissioning: Commissioning | None = None
        self.in_lockdown = self.is_judging = False
        self._touched_at = time.monotonic()
        self._beeped, self._seen_changes = Beeps(), -1
        self._door_fault: str | None = None
        self._door_failed = threading.Event()
        first_waits_s: dict[Job, float] = {
            **dict.fromkeys((self._watch_pegs, platform.look, self._keep_door, self._tick), 0),
            self._keep_house: first_wait_s(site),
            self._check_matching: HOUSEKEEPING_EVERY_S,
        }
        if wiegand:
            site.card_reader = CardReader(self.entrance, wiegand)
            first_waits_s[site.card_reader.listen] = 0
        self._threads = [
            threading.Thread(target=self._repeat, args=each) for each in first_waits_s.items()
        ]

    @property
    def running(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    @property
    def is_borrowed(self) -> bool:
        """Whether an admin is using the platform, so that no placement reaches the door."""
        return any(task and task.is_active for task in (self.enrollment, self.commissioning))

    def end_tasks(self) -> None:
        for task in (self.enrollment, self.commissioning):
            if task:
                task.cancel()

    def start(self) -> None:
        site = self.site
        is_relaxed = site.liveness_limits and not site.settings.liveness.enforce
        reason = "liveness is only logged" if is_relaxed else None
        site.note(site.happening(Event.STARTED, ACTOR, reason=reason))
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self.site.stopping.set()
        with suppress(DeviceError):
            self.door.lock()
        for thread in self._threads:
            thread.join()
        self._log_door_events()
        self._follow_panel()
        self.site.note(self.site.happening(Event.STOPPED, ACTOR))

    def _repeat(self, job: Job, wait_s: float) -> None:
        while not self.site.stopping.wait(wait_s):
            wait_s = job()

    def _watch_pegs(self) -> float:
        for task in (self.enrollment, self.commissioning):
            if task and not task.is_active:
                task.cancel()
        if self.platform.is_placed():
            self.is_judging, placed_at = True, time.monotonic()
            attempt = self._judge()
            self.is_judging = False
            for listener in self.on_placement:
                listener(attempt, time.monotonic() - placed_at)
        if self.platform.trigger.touching:
            self._touched_at = time.monotonic()
        return IDLE_PEG_POLL_S if time.monotonic() - self._touched_at > IDLE_AFTER_S else PEG_POLL_S

    def _judge(self) -> Attempt:
        if (enrollment := self.enrollment) and enrollment.is_active:
            enrollment.place(self.platform.read())
        elif not self.is_borrowed:
            return self.entrance.present_hand(self.platform.read())
        return Attempt(Result.ENROLLING)

    def _keep_door(self) -> float:
        """Touches no disk and waits for no turn, so that neither can cut an unlock short."""
        try:
            self.door.heartbeat()
        except DeviceError as error:
            self._door_fault = str(error)
            self._door_failed.set()
        return HEARTBEAT_S if self.door.state.unlocked else LOCKED_HEARTBEAT_S

    def _tick(self) -> float:
        site = self.site
        self._log_door_events()
        self._follow_panel()
        site.flush()
        if self._duress_output:
            self._duress_output.set(time.monotonic() < self._duress_until)
        fault = self._door_fault if self._door_failed.is_set() else None
        self._door_failed.clear()
        try:
            if self._seen_changes != (changes := site.state.changes):
                self.in_lockdown = bool(site.state.fact(LOCKDOWN_FACT))
                self._seen_changes = changes
            with site.turn:
                if fault:  # a door process that starts anew must not find itself told to unlock
                    self.entrance.admission.end_open_hours()
                self.entrance.tick()
        except (DeviceError, PalmgateError) as error:
            fault = str(error)
        site.report("door", fault)
        return TICK_S

    def _keep_house(self) -> float:
        keep_house(self.site)
        return HOUSEKEEPING_EVERY_S

    def _check_matching(self) -> float:
        check_matching(self.site)
        return HOUSEKEEPING_EVERY_S

    def _log_door_events(self) -> None:
        while not self.door.events.empty():
            happened = self.door.events.get()
            unlocked = happened is DoorEvent.EXIT and self.site.settings.door.exit_unlocks
            event = (
                Event.ALARM if happened in _ALARMS else Event.UNLOCKED if unlocked else Event.DOOR
            )
            self.site.note(self.site.happening(event, ACTOR, reason=str(happened)))

    def _follow_panel(self) -> None:
        if (panel := self.site.panel) is None:
            return
        self.site.note(*panel.settled())
        beeps = panel.view(sounds=self.site.settings.site.sounds).beeps
        if self.buzzer and beeps != self._beeped:
            self._beeped = beeps
            self.buzzer.pulse(beeps.on_ms / 1000, beeps.off_ms / 1000, beeps.count)

    def _beep(self, attempt: Attempt) -> None:
        if self.buzzer and self.site.settings.site.sounds and attempt.outcome in _BEEPS:
            self.buzzer.pulse(*_BEEPS[attempt.outcome])

    def _signal_duress(self) -> None:
        logger.warning("a duress PIN was used")
        self._duress_until = time.monotonic() + DURESS_PULSE_S
