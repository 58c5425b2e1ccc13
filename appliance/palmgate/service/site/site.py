"""An open site: the parts that every service needs."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from palmgate.access.policy import LONE_DOOR, Circumstances, DoorIdentity, Mode
from palmgate.service.site.clock import SiteClock
from palmgate.service.site.door import Door
from palmgate.service.site.gallery import EnrolledHands
from palmgate.service.site.hub_link import HubLink
from palmgate.service.site.hub_state import HubState
from palmgate.service.site.journal import Journal
from palmgate.service.site.panel import Panel
from palmgate.service.site.score_history import ScoreHistory
from palmgate.settings import SETTINGS_FILE, Settings
from palmgate.store import facts
from palmgate.store.holds import HUB_LOCKDOWN, LOCKDOWN
from palmgate.store.state import State
from palmgate_hardware.clock import SystemClock

if TYPE_CHECKING:
    from palmgate.store.calibration import Calibration
    from palmgate.vision.liveness import Limits


class Site:
    """Without a `door`, everything works but what needs the lock, the reader or the panel."""

    def __init__(
        self,
        state: State,
        settings: Settings,
        system_clock: SystemClock,
        settings_file: Path | None = None,
        hands: EnrolledHands | None = None,
        door: Door | None = None,
    ) -> None:
        self.state, self.settings, self.door = state, settings, door
        self.settings_file = settings_file or state.folder / SETTINGS_FILE
        self.clock = SiteClock(state, system_clock)
        self.journal = Journal(state, self.clock)
        self.faults = self.journal.faults
        self.hands = hands or EnrolledHands(state)
        self.scores = ScoreHistory(state.log)
        self.this_door = state.facts.get(facts.THIS_DOOR) or DoorIdentity(LONE_DOOR)
        membership, hub = state.facts.get(facts.MEMBERSHIP), state.facts.get(facts.HUB)
        self.link = HubLink(membership) if membership else None  # on a door of a hub
        self.hub = HubState(hub) if hub else None  # on the hub itself
        self.restart = threading.Event()  # asks the daemon to open the state anew
        self.load_passages()
        self.stopping = threading.Event()  # long chores look at it
        # docs/architecture.md gives the order of the locks.
        self.admin_lock = threading.RLock()  # one change of people or rules at a time
        self.decision_lock = threading.RLock()  # from a decision to its unlock; never held long

    @contextmanager
    def administering(self) -> Iterator[None]:
        """Wrap a change of rights in this.

        The door goes on deciding meanwhile. At the end it waits for any decision under way, so that
        none made by the old rights comes after the change is acknowledged.
        """
        with self.admin_lock:
            yield
            with self.decision_lock:
                pass

    @cached_property
    def calibration(self) -> Calibration | None:
        """Read at its first use: it loads NumPy and OpenCV, which most commands do without."""
        return self.state.facts.get(facts.CALIBRATION)

    @property
    def in_lockdown(self) -> bool:
        return self.state.holds.has(*LOCKDOWN) or self.state.holds.has(*HUB_LOCKDOWN)

    @property
    def panel(self) -> Panel | None:
        return self.door.panel if self.door else None

    @property
    def is_simulated(self) -> bool:
        return self.door is not None and self.door.is_simulated

    @property
    def liveness_limits(self) -> Limits | None:
        return self.calibration.liveness if self.calibration and self.settings.gpio.lamps else None

    @property
    def enforces_liveness(self) -> bool:
        return self.liveness_limits is not None and self.settings.liveness.enforce

    @property
    def mode(self) -> Mode:
        return self.mode_under(self.settings)

    def mode_under(self, settings: Settings) -> Mode:
        """The mode that these settings would give, with `AUTO` resolved."""
        if settings.door.mode is not Mode.AUTO:
            return settings.door.mode
        is_checked = self.liveness_limits is not None and settings.liveness.enforce
        return Mode.HAND if self.is_simulated or is_checked else Mode.HAND_THEN_PIN

    @property
    def longest_visit(self) -> timedelta:
        return timedelta(hours=self.settings.visits.longest_hours)

    @property
    def wants_passback(self) -> bool:
        return bool(self.settings.passback.minutes or self.settings.passback.in_before_out)

    @property
    def knows_passages(self) -> bool:
        """Whether every door's passages are known. If not, the anti-passback stops nobody."""
        shared = self.link or self.hub
        return shared is None or shared.knows_passages

    def load_passages(self) -> None:
        if self.door and self.wants_passback:
            self.door.passages.load(self.state.log, self.clock.now().wall, self.longest_visit)

    def local_time(self) -> datetime:
        """The earliest that it can be, which is what people's validity goes by."""
        return self.clock.now().earliest.astimezone(self.settings.site.time_zone)

    def circumstances(self) -> Circumstances:
        zone, holidays = self.settings.site.time_zone, self.state.entrants.holidays()
        now = self.clock.now()
        is_cut_off = self.link is not None and self.link.is_out_of_touch(now)
        groups = self.state.entrants.grants()
        return Circumstances(
            now, zone, groups, holidays, self.in_lockdown, self.this_door, is_cut_off
        )

    def close(self) -> None:
        self.journal.flush()
        with suppress(OSError):  # the last moment at which the key in memory can save the site
            self.state.keyring.mend_master_file()
        self.state.close()
