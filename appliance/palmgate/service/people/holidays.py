"""The site's holidays, on which only the hours for holidays apply."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta

from palmgate.access.comparing import holiday_subject
from palmgate.access.people import clean_name
from palmgate.access.schedule import ScheduleError
from palmgate.phrases import say
from palmgate.service.site.forwarding import at_the_hub
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.plan import Change


@dataclass(frozen=True)
class HolidayRecord:
    day: date
    name: str


def list_holidays(site: Site) -> list[HolidayRecord]:
    with site.state.records() as records:
        return [HolidayRecord(holiday.day, holiday.name) for holiday in records.holidays()]


@at_the_hub
def add_holiday(site: Site, day: date, name: str, actor: str, confirmed: bool = False) -> None:
    reason = say("holiday_added", "holiday {day} added", day=day)
    with _changing(site, day, reason, actor, confirmed) as change:
        change.set_holiday(day, clean_name(name))


@at_the_hub
def remove_holiday(site: Site, day: date, actor: str, confirmed: bool = False) -> None:
    reason = say("holiday_removed", "holiday {day} removed", day=day)
    with _changing(site, day, reason, actor, confirmed) as change:
        if not (holiday := change.holiday(day)):
            raise ScheduleError(say("not_a_holiday", "{day} is not a holiday", day=day))
        change.delete(holiday)


@contextmanager
def _changing(site: Site, day: date, reason: str, actor: str, confirmed: bool) -> Iterator[Change]:
    entry = site.journal.entry(Event.CHANGED, actor, reason=reason)
    with site.administering(), site.journal.transaction(entry) as change:
        change.confirmed, change.open_hours = confirmed, site.settings.door.open_hours
        if day < site.local_time().date() - timedelta(1):  # even its overnight hours are over
            change.name(holiday_subject(day))
        yield change
