"""When the wall clock can be believed. A Raspberry Pi loses the time with the power."""

from dataclasses import dataclass
from datetime import datetime, timedelta

DRIFT = timedelta(minutes=5)  # corrections up to this are not jumps
MAX_GAP = timedelta(days=90)  # a kiosk that seems to have been off for longer asks an admin


@dataclass(frozen=True)
class ClockReading:
    wall: datetime
    boot_id: str
    uptime_s: float
    vouched: bool  # by the network, a battery-backed clock or an admin


@dataclass(frozen=True)
class Moment:
    wall: datetime
    trusted: bool
    last_trusted: datetime  # the wall time, when that is trusted


def judge_clock(last: ClockReading, now: ClockReading) -> Moment:
    """`last` is the latest trusted reading or, until there is one, that of the site's creation."""
    gap = now.wall - last.wall
    if now.boot_id == last.boot_id and last.vouched:
        # Time that was right has no reason to jump, and stays right when the network goes.
        trusted = abs(gap - timedelta(seconds=now.uptime_s - last.uptime_s)) <= DRIFT
    else:
        trusted = now.vouched and -DRIFT <= gap <= MAX_GAP
    return Moment(now.wall, trusted, now.wall if trusted else last.wall)
