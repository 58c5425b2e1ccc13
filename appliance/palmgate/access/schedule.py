"""Weekly hours, read on the site's wall clock so that they follow daylight saving."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from palmgate.errors import PalmgateError
from palmgate.phrases import say

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
HOLIDAY = "hol"
_DAY_MINUTES = 24 * 60
_WINDOW = re.compile(r"([a-z, -]+?) +(\d{1,2}):([0-5]\d) *- *(\d{1,2}):([0-5]\d)", re.ASCII)


class ScheduleError(PalmgateError, ValueError):
    """Hours are not written as they should be."""


@dataclass(frozen=True)
class Window:
    """One that ends before it starts runs overnight, and belongs to the day on which it starts."""

    days: frozenset[str]
    start_minute: int
    end_minute: int

    @classmethod
    def parse(cls, text: str) -> "Window":
        if match := _WINDOW.fullmatch(text.strip().lower()):
            days = [_days(part.replace(" ", "")) for part in match[1].split(",")]
            start, end = (60 * int(match[group]) + int(match[group + 1]) for group in (2, 4))
            if all(days) and start != end and start < _DAY_MINUTES and end <= _DAY_MINUTES:
                return cls(frozenset().union(*days), start, end)
        raise ScheduleError(
            say(
                "hours_format",
                "{text!r} is not hours such as 'mon-fri 08:00-18:00' or 'sat,hol 22:00-06:00'",
                text=text,
            )
        )

    @property
    def end_from_its_day(self) -> int:
        return self.end_minute + _DAY_MINUTES * (self.end_minute < self.start_minute)

    def start_before(self, local: datetime, holidays: Container[date]) -> date | None:
        """The day on which this window began, if it is open at that local time."""
        for days_ago in (0, 1):
            day = local.date() - timedelta(days_ago)
            minute = days_ago * _DAY_MINUTES + 60 * local.hour + local.minute
            name = HOLIDAY if day in holidays else DAYS[day.weekday()]
            if name in self.days and self.start_minute <= minute < self.end_from_its_day:
                return day
        return None


def is_open(hours: Iterable[str], local: datetime, holidays: Container[date]) -> bool:
    return any(Window.parse(text).start_before(local, holidays) for text in hours)


def minutes_by_day(hours: Iterable[str]) -> dict[str, int]:
    """For each day and for holidays, a bit for each open minute from that day's midnight on."""
    minutes = dict.fromkeys((*DAYS, HOLIDAY), 0)
    for window in map(Window.parse, hours):
        for day in window.days:
            minutes[day] |= (1 << window.end_from_its_day) - (1 << window.start_minute)
    return minutes


def _days(text: str) -> frozenset[str]:
    first, dash, last = text.partition("-")
    if dash and first in DAYS and last in DAYS:
        start = DAYS.index(first)
        return frozenset((DAYS * 2)[start : start + (DAYS.index(last) - start) % 7 + 1])
    return frozenset([text]) & {*DAYS, HOLIDAY}
