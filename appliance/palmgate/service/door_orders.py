"""All that passes between the main process and the door process."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DoorSetup:
    simulate: bool
    chip: int
    relay_pin: int


@dataclass(frozen=True)
class Order:
    """With neither `lock` nor `unlock_s`, it only says that the main process is alive."""

    sent_at: float
    unlock_s: float | None = None
    lock: bool = False


@dataclass(frozen=True)
class RelayChange:
    at: float  # on the monotonic clock, which all processes share
    on: bool


@dataclass(frozen=True)
class Report:
    fired: bool  # whether this order's unlock has the relay on
    changes: list[RelayChange]  # since the last report
