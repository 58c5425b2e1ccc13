"""Groups with their weekly hours, and the site's holidays."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from palmgate.access.people import clean_group, clean_name
from palmgate.access.schedule import ScheduleError, Window
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.store.tables import Group, Holiday, Person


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

    def __init__(self, session: Session) -> None:
        self._session = session
        self.by_key = {group.name.casefold(): group for group in session.scalars(select(Group))}

    def lookup(self, name: str) -> Group | None:
        return self.by_key.get(clean_group(name).casefold())

    def find(self, name: str) -> Group:
        if group := self.lookup(name):
            return group
        raise ScheduleError(f"there is no group {name!r}: make it first")

    def add(self, name: str) -> Group:
        group = Group(name=clean_group(name), hours=[])
        self.by_key[group.name.casefold()] = group
        self._session.add(group)
        self._session.flush()
        return group


def list_groups(site: Site) -> list[GroupRecord]:
    with site.state.database.session() as session:
        groups = session.scalars(select(Group).order_by(Group.name)).all()
        return [GroupRecord(group.name, group.hours, _members(session, group)) for group in groups]


def set_group(site: Site, name: str, hours: list[str], actor: str) -> None:
    """No hours means at any time."""
    for text in hours:
        Window.parse(text)
    hours = [" ".join(text.lower().split()) for text in hours]
    reason = f"group {clean_group(name)}: {'; '.join(hours) or 'at any time'}"
    with site.turn, site.change(site.happening(Event.CHANGED, actor, reason=reason)) as change:
        groups = Groups(change.session)
        (groups.lookup(name) or groups.add(name)).hours = hours


def remove_group(site: Site, name: str, actor: str) -> None:
    reason = f"group {clean_group(name)} removed"
    with site.change(site.happening(Event.CHANGED, actor, reason=reason)) as change:
        group = Groups(change.session).find(name)
        if members := _members(change.session, group):  # they would be left free to come any time
            raise ScheduleError(f"{group.name} still has {members} members: move them first")
        change.session.delete(group)


def list_holidays(site: Site) -> list[HolidayRecord]:
    with site.state.database.session() as session:
        holidays = session.scalars(select(Holiday).order_by(Holiday.day))
        return [HolidayRecord(holiday.day, holiday.name) for holiday in holidays]


def add_holiday(site: Site, day: date, name: str, actor: str) -> None:
    with (
        site.turn,
        site.change(site.happening(Event.CHANGED, actor, reason=f"holiday {day} added")) as change,
    ):
        change.session.merge(Holiday(day=day, name=clean_name(name)))


def remove_holiday(site: Site, day: date, actor: str) -> None:
    with site.change(
        site.happening(Event.CHANGED, actor, reason=f"holiday {day} removed")
    ) as change:
        if not (holiday := change.session.get(Holiday, day)):
            raise ScheduleError(f"{day} is not a holiday")
        change.session.delete(holiday)


def _members(session: Session, group: Group) -> int:
    return session.scalar(select(func.count()).where(Person.group == group.name)) or 0
