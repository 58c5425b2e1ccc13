"""All that is told to the broker. Each field is named here, and no score or picture is."""

import os
import zlib
from dataclasses import dataclass
from typing import Any

from palmgate.service.kiosk.kiosk import Kiosk
from palmgate.service.site.log import LogRecord
from palmgate.service.site.site import Site
from palmgate.service.upkeep.ledger_copies import door_code
from palmgate.store.audit import Event

PUBLISHED_EVENTS = (
    *(Event.GRANTED, Event.PASSED, Event.TRIAL, Event.DENIED, Event.RETRY, Event.UNLOCKED),
    *(Event.DOOR, Event.ALARM, Event.LOCKOUT, Event.LOCKDOWN),
)


@dataclass(frozen=True)
class Topics:
    node: str  # differs between doors, and outlasts a restore
    event: str
    live: str
    state: str
    availability: str
    unlock: str

    @classmethod
    def of(cls, site: Site) -> "Topics":
        own = door_code(site.state)
        base = site.settings.mqtt.topic or f"palmgate/{own}"
        leaves = "event", "live", "state", "availability", "unlock"
        return cls(f"palmgate_{own}", *(f"{base}/{leaf}" for leaf in leaves))


def client_id(site: Site, topics: Topics) -> str:
    """A broker evicts the older of two clients with one ID, so no copy of a state may share it.

    It stays the same when only the daemon restarts, which so ends its own stale connection.
    """
    whereabouts = f"{site.clock.system.boot_id} {site.state.folder.resolve()}"
    return f"{topics.node}_{zlib.crc32(os.fsencode(whereabouts)):08x}"


def event_message(entry: LogRecord) -> dict[str, Any]:
    return {
        "seq": entry.seq,
        "at": entry.at.isoformat(),
        "clock_trusted": entry.clock_trusted,
        "event_type": entry.event,
        "actor": entry.actor,
        "person": entry.person,
        "reason": entry.reason,
        "door": entry.door,
        "way": entry.way,
    }


def state_message(kiosk: Kiosk) -> dict[str, Any]:
    door = kiosk.door.state
    return {
        "unlocked": door.unlocked,
        "open": door.open if kiosk.site.settings.gpio.door_contact else None,
        "alarms": list(door.alarms),
        "lockdown": kiosk.site.in_lockdown,
        "faults": sorted(kiosk.site.faults.copy()),
    }
