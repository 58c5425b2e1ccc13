"""An open site: its state, hands, settings and clock, as every service needs them."""

import logging
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from palmgate.access.policy import Mode
from palmgate.errors import PalmgateError
from palmgate.progress import Progress, silently
from palmgate.recognition.camera_marks import LensWatch
from palmgate.service.calibration import CALIBRATION_FACT, Calibration
from palmgate.service.clock import SiteClock
from palmgate.service.hands import EnrolledHands
from palmgate.service.panel import Panel
from palmgate.service.slipping import ScoreHistory
from palmgate.settings import SETTINGS_FILE, Settings
from palmgate.store.audit import Event, Happening
from palmgate.store.holds import LOCKDOWN, STORABLE, store_hold
from palmgate.store.state import Change, State, Write
from palmgate.vision.liveness import Limits
from palmgate_hardware.clock import SystemClock
from palmgate_hardware.host import Host

if TYPE_CHECKING:
    from palmgate.service.card_reader import CardReader
    from palmgate.service.entrance import Entrance

DEMO_FACT = "demo"
UNMARKED_FAULT = "memory"
MAX_UNWRITTEN = 100_000
logger = logging.getLogger(__name__)


class Site:
    def __init__(
        self,
        state: State,
        settings: Settings,
        system_clock: SystemClock,
        settings_file: Path | None = None,
        progress: Progress = silently,
    ) -> None:
        self.state = state
        self.settings = settings
        self.settings_file = settings_file or state.folder / SETTINGS_FILE
        self.clock = SiteClock(state, system_clock)
        self.hands = EnrolledHands(state, progress)
        self.lens = LensWatch()
        self.scores = ScoreHistory(state.database)
        saved = state.fact(CALIBRATION_FACT)
        self.calibration = Calibration.model_validate_json(saved) if saved else None
        # These are set only in the daemon.
        self.entrance: Entrance | None = None
        self.card_reader: CardReader | None = None
        self.panel: Panel | None = None
        self.host: Host | None = None
        self.is_simulated = False
        self.stopping = threading.Event()  # long chores look at it
        self.faults: dict[str, str] = {}  # by the part that has one
        # Held from a decision to its unlock, and through a change of people: so nobody gets in
        # after their removal was acknowledged.
        self.turn = threading.RLock()
        self._unwritten: deque[Happening] = deque(maxlen=MAX_UNWRITTEN)
        self._unsaved: dict[str, Write] = {}
        self._flushing = threading.RLock()

    @property
    def in_lockdown(self) -> bool:
        return self.state.holds.has(*LOCKDOWN)

    @property
    def liveness_limits(self) -> Limits | None:
        return self.calibration.liveness if self.calibration and self.settings.gpio.lamps else None

    @property
    def enforces_liveness(self) -> bool:
        return self.liveness_limits is not None and self.settings.liveness.enforce

    @property
    def mode(self) -> Mode:
        """Never `AUTO`."""
        if (chosen := self.settings.door.mode) is not Mode.AUTO:
            return chosen
        return Mode.HAND if self.is_simulated or self.enforces_liveness else Mode.HAND_THEN_PIN

    def happening(
        self,
        event: Event,
        actor: str,
        person: str | None = None,
        reason: str | None = None,
        score: float | None = None,
    ) -> Happening:
        now = self.clock.now()
        return Happening(now.wall, event, actor, person, reason, score, now.trusted)

    @contextmanager
    def change(self, *happenings: Happening) -> Iterator[Change]:
        """A logged transaction, which fails if it cannot be stored."""
        self.flush()
        with self.state.change(*happenings) as change:
            yield change
            self.clock.save()

    def log(self, happening: Happening) -> None:
        with self.change(happening):
            pass

    def note(self, *happenings: Happening, **writes: Write) -> None:
        """Record what has happened anyway. On a full disk it waits in memory for room.

        A write replaces any waiting one of the same name.
        """
        with self._flushing:
            self._unwritten.extend(happenings)
            self._unsaved |= writes
            self.flush()

    def flush(self) -> None:
        with self._flushing:
            held = self.state.holds.of_kinds(*STORABLE)
            if not (self._unwritten or self._unsaved or held):
                return
            try:
                if held:
                    with self.state.change() as change:
                        for hold in held:
                            store_hold(change.session, *hold)
                self.state.record(self._unwritten, [*self._unsaved.values(), self.clock.save])
            except PalmgateError as error:
                if "disk" not in self.faults:
                    self._unwritten.append(
                        self._fault("disk", f"the log cannot be written: {error}")
                    )
                return
            for hold in held:
                self.state.holds.release(*hold)
            self._unwritten.clear()
            self._unsaved.clear()
            self.faults.pop("disk", None)
            if UNMARKED_FAULT in self.faults and self.state.holds.write_marks():
                del self.faults[UNMARKED_FAULT]

    def report(self, part: str, fault: str | None) -> None:
        """Show and log a part's fault once, or with `None` say that it works again."""
        if fault is None:
            self.faults.pop(part, None)
        elif self.faults.get(part) != fault:
            self.note(self._fault(part, fault))

    def close(self) -> None:
        self.flush()
        with suppress(OSError):  # the last moment at which the key in memory can save the site
            self.state.keyring.mend_master_file()
        self.state.close()

    def _fault(self, part: str, fault: str) -> Happening:
        logger.error("%s", fault)
        self.faults[part] = fault
        return self.happening(Event.FAULT, "door", reason=fault)
