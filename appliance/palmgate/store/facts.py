"""What is known about the site as a whole: each fact's name in the database, and its type."""

import json
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel, TypeAdapter

from palmgate.access.clock import ClockMemory, ClockReading
from palmgate.access.lockout import Saved
from palmgate.access.policy import DoorIdentity
from palmgate.store.database import Database

if TYPE_CHECKING:
    from palmgate.store.calibration import Calibration, ThresholdCheck

Value = TypeVar("Value")
# By this steady time, the log had reached this entry. An entry's own time may be a mistake.
Milestone = tuple[datetime, int]


@dataclass(frozen=True)
class Fact(Generic[Value]):
    name: str
    kind: Any  # a type or, if that needs NumPy, where to import it from

    def load(self, stored: str) -> Value:
        is_bare = self.kind in (str, datetime)  # stored without JSON's quotes
        adapter = self._adapter
        return adapter.validate_python(stored) if is_bare else adapter.validate_json(stored)

    def dump(self, value: Value) -> str:
        plain = self._adapter.dump_python(value, mode="json")
        return plain if isinstance(plain, str) else json.dumps(plain)

    @cached_property
    def _adapter(self) -> TypeAdapter[Value]:
        return TypeAdapter(resolve_name(self.kind) if isinstance(self.kind, str) else self.kind)


class BackupPlan(BaseModel):
    folder: Path
    sealed_key: str
    since: datetime


@dataclass(frozen=True)
class RetentionLimits:
    unused_days: int
    log_days: int
    log_entries: int


class HubIdentity(BaseModel):
    """A hub's keys and address. A state that has this fact is a hub."""

    address: str
    sealed_certificate: str  # with its key
    epoch: str  # new after each restore, which tells the doors to compare everything
    restored_through: int = 0  # the last change that the restored database knew
    forgotten: list[tuple[int, int]] = []  # for each restore, the numbers between which it lost all


class Membership(BaseModel):
    """How a door reaches its hub. A state that has this fact is a door of a hub."""

    servers: list[str]
    authority: str | None  # the certificate to trust, if not the system's
    checks_name: bool
    site: str
    code: str
    hub_key: str  # public
    sealed_secret: str
    epoch: str | None = None
    cursor: int = 0  # the last of the hub's changes that is in force here
    log_stored: int = 0  # the last of our entries that the hub has
    last_contact: datetime
    offline_days: int = 7


HUB = Fact[HubIdentity]("hub", HubIdentity)
SERVED_WITHOUT_DOOR = Fact[bool]("served without a door", bool)  # by the latest daemon
MEMBERSHIP = Fact[Membership]("membership", Membership)
PEPPERS = Fact[str]("peppers", str)  # sealed
KEY_CHECK = Fact[str]("key check", str)  # derived from the master key, to know a wrong one
DEMO = Fact[str]("demo", str)  # set if the people are generated ones
DOOR_CODE = Fact[str]("door code", str)  # set if a restore made this a second door
SETUP_CODE = Fact[str]("setup code", str)  # hashed
# The first release stored a single reading.
CLOCK = Fact[ClockMemory | ClockReading]("last trusted time", ClockMemory | ClockReading)
# Only the first release wrote these.
OLD_LOCKDOWN = Fact[str]("lockdown", str)
OLD_CLOCK_JUMP = Fact[datetime]("retention paused at", datetime)

DEFAULT_GROUP = Fact[str]("default group", str)
THIS_DOOR = Fact[DoorIdentity]("this door", DoorIdentity)
ENDED_OPEN_HOURS = Fact[list[tuple[str, date]]]("ended open hours", list[tuple[str, date]])
# By source: how its member list is read.
LIST_SOURCES = Fact[dict[str, dict[str, Any]]]("list sources", dict[str, dict[str, Any]])
LOCKOUTS = Fact[Saved]("lockouts", Saved)
CALIBRATION: "Fact[Calibration]" = Fact("calibration", "palmgate.store.calibration:Calibration")
THRESHOLD_CHECK: "Fact[ThresholdCheck]" = Fact(
    "threshold check", "palmgate.store.calibration:ThresholdCheck"
)
TIGHTENING = Fact[float]("threshold tightened by", float)

LOG_START = Fact[str]("log start", str)  # the sealed link before the oldest entry
LOG_MILESTONES = Fact[list[Milestone]]("log milestones", list[Milestone])
ALARMS_ACKNOWLEDGED = Fact[int]("alarms acknowledged through", int)
AGREED_RETENTION = Fact[RetentionLimits]("agreed retention", RetentionLimits)
REPLACED_STATES = Fact[dict[str, datetime]]("replaced states", dict[str, datetime])
BACKUP_PLAN = Fact[BackupPlan]("automatic backup", BackupPlan)
LEDGER_BEGUN = Fact[bool]("ledger begun", bool)
LAST_BACKUP = Fact[datetime]("last automatic backup", datetime)

PANEL_KEY = Fact[str]("panel key", str)  # sealed
MQTT_DELIVERED = Fact[int]("published through", int)
LAST_REMOTE_UNLOCK = Fact[float]("last remote unlock", float)


class Facts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, fact: Fact[Value]) -> Value | None:
        """The fact's committed value, or None if it is not set."""
        found = self._database.read("SELECT value FROM facts WHERE name = ?", fact.name)
        return fact.load(found[0][0]) if found and found[0][0] else None

    def pending(self, fact: Fact[Value]) -> Value | None:
        """Its value within the transaction that this thread has open."""
        found = self._database.execute("SELECT value FROM facts WHERE name = ?", fact.name)
        return fact.load(found[0][0]) if found and found[0][0] else None

    def set(self, fact: Fact[Value], value: Value | None) -> None:
        """Set the fact, within any transaction that this thread has open."""
        self._database.execute(
            "INSERT INTO facts (name, value) VALUES (?, ?) "
            "ON CONFLICT DO UPDATE SET value = excluded.value WHERE value != excluded.value",
            fact.name,
            "" if value is None else fact.dump(value),
        )

    def clear(self, *facts: Fact[Any]) -> None:
        for fact in facts:
            self.set(fact, None)
