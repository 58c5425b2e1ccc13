"""The daemon's threads: they watch the pegs, keep the door process alive and keep house."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from palmgate.access.door import DoorEvent
from palmgate.access.trigger import PlacementTrigger
from palmgate.errors import PalmgateError
from palmgate.service.admission import ACTOR, LOCKDOWN_FACT
from palmgate.service.camera_link import CameraLink
from palmgate.service.door_link import HEARTBEAT_S, DoorLink
from palmgate.service.entrance import Attempt, Entrance, Result
from palmgate.service.guided_enrollment import GuidedEnrollment
from palmgate.service.housekeeping import HOUSEKEEPING_EVERY_S, keep_house
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.vision.arrays import Image
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.pins import Output, Switch

PEG_POLL_S = 0.02
TICK_S = 0.25
CAMERA_RETRY_S = 10.0
DURESS_PULSE_S = 10.0
_ALARMS = (DoorEvent.FORCED_OPEN, DoorEvent.HELD_OPEN, DoorEvent.TAMPER)
logger = logging.getLogger(__name__)


class Kiosk:
    def __init__(
        self,
        site: Site,
        door: DoorLink,
        camera: CameraLink,
        pegs: Sequence[Switch],
        duress_output: Output | None = None,
    ) -> None:
        self.site, self.door, self.camera, self.pegs = site, door, camera, pegs
        self.entrance = site.entrance = Entrance(site, door)
        self.trigger = PlacementTrigger(site.settings.pegs.steady_s, site.settings.pegs.lift_s)
        self.on_placement: list[Callable[[Attempt], None]] = []
        self._duress_output, self._duress_until = duress_output, 0.0
        self.entrance.on_duress.append(self._signal_duress)
        self.enrollment: GuidedEnrollment | None = None
        self.in_lockdown = self._judging = False
        self._door_fault: str | None = None
        self._door_failed = threading.Event()
        self._stopping = threading.Event()
        jobs = {
            self._watch_pegs: PEG_POLL_S,
            self._keep_door: HEARTBEAT_S,
            self._tick: TICK_S,
            self._retry_camera: CAMERA_RETRY_S,
            lambda: keep_house(site): HOUSEKEEPING_EVERY_S,
        }
        self._threads = [threading.Thread(target=self._repeat, args=job) for job in jobs.items()]

    @property
    def running(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    @property
    def awaits_hand(self) -> bool:
        return self.trigger.armed or self._judging

    def start(self) -> None:
        self.site.note(self.site.happening(Event.STARTED, ACTOR))
        with suppress(DeviceError):
            self.capture()
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stopping.set()
        with suppress(DeviceError):
            self.door.lock()
        for thread in self._threads:
            thread.join()
        self._log_door_events()
        self.site.note(self.site.happening(Event.STOPPED, ACTOR))

    def capture(self) -> Image:
        try:
            frame = self.camera.capture()
        except DeviceError as error:
            self.site.report("camera", str(error))
            raise
        self.site.report("camera", None)
        return frame

    def _repeat(self, job: Callable[[], None], every_s: float) -> None:
        job()
        while not self._stopping.wait(every_s):
            job()

    def _watch_pegs(self) -> None:
        if not self.trigger.update([peg.closed for peg in self.pegs], time.monotonic()):
            return
        self._judging, enrollment = True, self.enrollment
        if enrollment and enrollment.is_active:  # such a placement never reaches the door
            enrollment.place(self.capture)
            attempt = Attempt(Result.ENROLLING)
        else:
            attempt = self.entrance.present_hand(self.capture)
        self._judging = False
        for listener in self.on_placement:
            listener(attempt)

    def _keep_door(self) -> None:
        """Touches no disk and waits for no turn, so that neither can cut an unlock short."""
        try:
            self.door.heartbeat()
        except DeviceError as error:
            self._door_fault = str(error)
            self._door_failed.set()

    def _tick(self) -> None:
        site = self.site
        self._log_door_events()
        site.flush()
        if self._duress_output:
            self._duress_output.set(time.monotonic() < self._duress_until)
        fault = self._door_fault if self._door_failed.is_set() else None
        self._door_failed.clear()
        if (enrollment := self.enrollment) and not enrollment.is_active:
            enrollment.cancel()
        try:
            self.in_lockdown = bool(site.state.fact(LOCKDOWN_FACT))
            with site.turn:
                if fault:  # a door process that starts anew must not find itself told to unlock
                    self.entrance.admission.end_open_hours()
                self.entrance.tick()
        except (DeviceError, PalmgateError) as error:
            fault = str(error)
        site.report("door", fault)

    def _retry_camera(self) -> None:
        if "camera" in self.site.faults:
            with suppress(DeviceError):
                self.capture()

    def _log_door_events(self) -> None:
        while not self.door.events.empty():
            happened = self.door.events.get()
            unlocked = happened is DoorEvent.EXIT and self.site.settings.door.exit_unlocks
            event = (
                Event.ALARM if happened in _ALARMS else Event.UNLOCKED if unlocked else Event.DOOR
            )
            self.site.note(self.site.happening(event, ACTOR, reason=str(happened)))

    def _signal_duress(self) -> None:
        logger.warning("a duress PIN was used")
        self._duress_until = time.monotonic() + DURESS_PULSE_S
