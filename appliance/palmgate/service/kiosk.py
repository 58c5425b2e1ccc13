"""The door's daily work: pegs, a fresh frame, a decision, the relay, the log."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from palmgate.access.trigger import PlacementTrigger
from palmgate.errors import PalmgateError
from palmgate.recognition.decision import Decision, Outcome
from palmgate.recognition.pipeline import acquire
from palmgate.service.camera_link import CameraLink
from palmgate.service.door_link import HEARTBEAT_S, DoorLink
from palmgate.service.recognizing import Verdict, identify
from palmgate.service.site import Site
from palmgate.store.audit import Event, Happening
from palmgate.vision.retry import UnusableError
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.pins import Switch

PEG_POLL_S = 0.02
ACTOR = "door"
_EVENTS = {Outcome.ACCEPT: Event.GRANTED, Outcome.REJECT: Event.DENIED, Outcome.RETRY: Event.RETRY}
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Attempt:
    outcome: str  # a decision's, or "error"
    person: str | None = None
    reason: str | None = None


class Kiosk:
    def __init__(
        self, site: Site, door: DoorLink, camera: CameraLink, pegs: Sequence[Switch]
    ) -> None:
        self.site, self.door, self.camera, self.pegs = site, door, camera, pegs
        self.trigger = PlacementTrigger(site.settings.pegs.steady_s, site.settings.pegs.lift_s)
        self.on_attempt: list[Callable[[Attempt], None]] = []
        self.faults: dict[str, str] = {}  # by the part that has one
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=job) for job in (self._watch_pegs, self._keep_door)
        ]

    @property
    def running(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    def start(self) -> None:
        self._log(Event.STARTED)
        try:
            self.camera.capture()
        except DeviceError as error:
            self._fault("camera", error)
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self._log(Event.STOPPED)

    def attempt(self) -> Attempt:
        try:
            frame = self.camera.capture()
        except DeviceError as error:
            return self._failed("camera", error)
        self.faults.pop("camera", None)
        try:
            hand = acquire(frame)
            with self.site.turn:
                verdict = identify(self.site, hand)
                if verdict.outcome is Outcome.ACCEPT:
                    self.door.unlock(self.site.settings.door.unlock_s)
        except UnusableError as error:
            verdict = Verdict.of(Decision.retry(error.reason))
        except Exception as error:  # whatever prevents a sound decision denies
            logger.exception("an attempt failed")
            return self._failed("attempt", error)
        self.faults.pop("attempt", None)
        self._log(_EVENTS[verdict.outcome], verdict.person, verdict.code or "hand", verdict.score)
        return Attempt(verdict.outcome, verdict.person, verdict.reason)

    def _watch_pegs(self) -> None:
        while not self._stopping.wait(PEG_POLL_S):
            if self.trigger.update([peg.closed for peg in self.pegs], time.monotonic()):
                attempt = self.attempt()
                for listener in self.on_attempt:
                    listener(attempt)

    def _keep_door(self) -> None:
        while not self._stopping.wait(HEARTBEAT_S):
            try:
                self.door.heartbeat()
                self.faults.pop("door", None)
            except DeviceError as error:
                self._fault("door", error)

    def _failed(self, part: str, error: Exception) -> Attempt:
        self.faults[part] = str(error)
        self._log(Event.DENIED, reason=f"fault: {error}")
        return Attempt("error", reason=str(error))

    def _fault(self, part: str, error: Exception) -> None:
        if self.faults.get(part) != str(error):
            logger.error("%s", error)
            self.faults[part] = str(error)
            self._log(Event.FAULT, reason=str(error))

    def _log(
        self,
        event: Event,
        person: str | None = None,
        reason: str | None = None,
        score: float | None = None,
    ) -> None:
        try:
            self.site.state.log(Happening(self.site.now(), event, ACTOR, person, reason, score))
            self.faults.pop("log", None)
        except PalmgateError as error:
            logger.error("the log cannot be written: %s", error)
            self.faults["log"] = str(error)
