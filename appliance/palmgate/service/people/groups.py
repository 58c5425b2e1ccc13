"""Groups with their weekly hours, and the site's holidays."""

from dataclasses import dataclass
from datetime import date

from palmgate.access.people import clean_group, clean_name
from palmgate.access.schedule import ScheduleError, Window
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.records import Records
from palmgate.store.schema import Group


@dataclass(frozen=True)
class GroupRecord:
    name: str
    hours: list[str]
    members: int


@dataclass(frozen=True)
class HolidayRecord:
    day: date
    name: str


class Groups:
    """Found whatever the case, so that "staff" cannot become a second "Staff" without its hours."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self.by_key = {group.name.casefold(): group for group in records.groups()}

    def lookup(self, name: str) -> Group | None:
        return self.by_key.get(name.casefold()) or self.by_key.get(clean_group(name).casefold())

    def find(self, name: str) -> Group:
        if group := self.lookup(name):
            return group
        raise ScheduleError(f"there is no group {name!r}: make it first")

    def add(self, name: str) -> Group:
        group = Group(name=clean_group(name), hours=[])
        self.by_key[group.name.casefold()] = group
        self._records.add(group)
        return group


def list_groups(site: Site) -> list[GroupRecord]:
    with site.state.records() as records:
        sizes = records.group_sizes()
        return [GroupRecord(g.name, g.hours, sizes.get(g.name, 0)) for g in records.groups()]


def set_group(site: Site, name: str, hours: list[str], actor: str) -> None:
    """No hours means at any time."""
    for text in hours:
        Window.parse(text)
    hours = [" ".join(text.lower().split()) for text in hours]
    reason = f"group {clean_group(name)}: {'; '.join(hours) or 'at any time'}"
    with (
        site.administering(),
        site.journal.transaction(site.journal.entry(Event.CHANGED, actor, reason=reason)) as change,
    ):
        groups = Groups(change)
        (groups.lookup(name) or groups.add(name)).hours = hours


def remove_group(site: Site, name: str, actor: str) -> None:
    reason = f"group {clean_group(name)} removed"
    with site.journal.transaction(
        site.journal.entry(Event.CHANGED, actor, reason=reason)
    ) as change:
        group = Groups(change).find(name)
        if members := change.group_sizes().get(group.name):  # who could then come at any time
            raise ScheduleError(f"{group.name} still has {members} members: move them first")
        change.delete(group)


def list_holidays(site: Site) -> list[HolidayRecord]:
    with site.state.records() as records:
        return [HolidayRecord(holiday.day, holiday.name) for holiday in records.holidays()]


def add_holiday(site: Site, day: date, name: str, actor: str) -> None:
    with (
        site.administering(),
        site.journal.transaction(
            site.journal.entry(Event.CHANGED, actor, reason=f"holiday {day} added")
        ) as change,
    ):
        change.set_holiday(day, clean_name(name))


def remove_holiday(site: Site, day: date, actor: str) -> None:
    with site.journal.transaction(
        site.journal.entry(Event.CHANGED, actor, reason=f"holiday {day} removed")
    ) as change:
        if not (holiday := change.holiday(day)):
            raise ScheduleError(f"{day} is not a holiday")
        change.delete(holiday)
