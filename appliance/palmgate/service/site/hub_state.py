"""What a hub knows of its doors right now. `service/hub/server.py` keeps it up to date."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import sha256
from typing import TYPE_CHECKING

from palmgate.store.facts import HubIdentity
from palmgate.store.holds import REVOKED_DOOR, Held, Holds

if TYPE_CHECKING:
    from palmgate.service.protocol.messages import Order, Report

OFFLINE_AFTER_S = 6.0
MAX_CLOCK_ERROR = timedelta(minutes=1)


@dataclass(frozen=True)
class Contact:
    report: "Report"
    at: datetime
    at_s: float  # on the monotonic clock
    backlog_through: int  # the newest entry in its log when it came online

    @property
    def is_online(self) -> bool:
        """A command at a door reports too, but only its daemon lets anyone in."""
        return self.report.running and time.monotonic() - self.at_s < OFFLINE_AFTER_S

    @property
    def has_our_time(self) -> bool:
        return self.report.time is None or abs(self.report.time - self.at) < MAX_CLOCK_ERROR


@dataclass
class HubState:
    identity: HubIdentity
    contacts: dict[str, Contact] = field(default_factory=dict)  # by the door's code
    carrier: "Callable[[str, Order], None] | None" = None  # of orders, while NATS is up
    knows_passages: bool = False  # of every way out
    has_every_log: bool = False  # no door is offline, or still sending what it logged meanwhile
    added_at: dict[str, str] = field(default_factory=dict)  # the door's name, by the person's UUID


def mark_revoked(holds: Holds, code: str) -> bool:
    """By a hold, which works on a full disk and outlasts a restore. Returns as `Holds.place`."""
    return holds.place(Held.BAR, REVOKED_DOOR + code)


def is_revoked(holds: Holds, code: str) -> bool:
    return holds.has(Held.BAR, REVOKED_DOOR + code)


def lockdown_subject(door_name: str) -> str:
    """Of the hold by which a hub keeps that door in lockdown, whichever kiosk is there."""
    return f"at-{sha256(door_name.encode()).hexdigest()[:16]}"
