"""All that passes between the main process and the door process."""

from dataclasses import dataclass

from palmgate.access.door import DoorEvent, DoorInputs, DoorTimes


@dataclass(frozen=True)
class DoorSetup:
    simulate: bool
    chip: int | None
    relay_pin: int
    times: DoorTimes
    contact_pin: int | None = None
    exit_pin: int | None = None
    tamper_pin: int | None = None
    alarm_pin: int | None = None
    may_unlock: bool = True  # false where a panel drives the lock


@dataclass(frozen=True)
class Order:
    """With neither `lock` nor `unlock_s`, it only says that the main process is alive."""

    sent_at: float
    unlock_s: float | None = None
    standing: bool = False
    lock: bool = False
    simulated_inputs: DoorInputs | None = None


@dataclass(frozen=True)
class RelayChange:
    at: float  # on the monotonic clock, which all processes share
    on: bool


@dataclass(frozen=True)
class DoorState:
    unlocked: bool = False
    open: bool = False
    alarms: tuple[DoorEvent, ...] = ()


@dataclass(frozen=True)
class Report:
    fired: bool  # whether this order's unlock has the relay on
    state: DoorState
    changes: list[RelayChange]  # since the last report, as are the events
    events: list[DoorEvent]
