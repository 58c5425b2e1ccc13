"""Groups with the doors and hours that they grant, and the default group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from palmgate.access.changes import described
from palmgate.access.comparing import OFFLINE, group_subject
from palmgate.access.people import clean_group
from palmgate.access.policy import EVERY_DOOR, DoorIdentity, Grants
from palmgate.access.rights import moved
from palmgate.access.schedule import ScheduleError, Window
from palmgate.courtesy import giving_way
from palmgate.errors import STALE, StaleError
from palmgate.phrases import joined, say
from palmgate.service.site.forwarding import at_the_hub
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.facts import DEFAULT_GROUP
from palmgate.store.records import Records
from palmgate.store.schema import Group
from palmgate.store.sharing.hub_tables import HubTables


@dataclass(frozen=True)
class GroupRecord:
    name: str
    hours: list[str]  # at every door that is for everyone
    members: int
    doors: dict[str, list[str]]
    offline: bool
    is_default: bool


class GroupChange(BaseModel):
    """What is left out stays as it is. No hours means at any time."""

    model_config = ConfigDict(extra="forbid")

    doors: dict[str, list[str]] | None = None  # all that it grants
    hours: list[str] | None = None  # at the doors in `at`
    at: list[str] = [EVERY_DOOR]
    without: list[str] = []  # doors
    offline: bool | None = None
    # Its doors as the caller last saw them, or null if there was no such group.
    expected: dict[str, list[str]] | None = None


class Groups:
    """The groups by name in any case, so that "staff" cannot become a second "Staff"."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self.by_key = {group.name.casefold(): group for group in records.groups()}

    def lookup(self, name: str) -> Group | None:
        return self.by_key.get(name.casefold()) or self.by_key.get(clean_group(name).casefold())

    def find(self, name: str) -> Group:
        if group := self.lookup(name):
            return group
        raise ScheduleError(
            say("unknown_group", "there is no group {name!r}: make it first", name=name),
            field="groups",
        )

    @property
    def limited(self) -> set[str]:
        """The keys of those that do not open every door at any time."""
        return {key for key, group in self.by_key.items() if group.doors != {EVERY_DOOR: []}}

    def add(self, name: str) -> Group:
        group = Group(name=clean_group(name), doors={EVERY_DOOR: []}, offline=False)
        self.by_key[group.name.casefold()] = group
        self._records.add(group)
        return group


def list_groups(site: Site) -> list[GroupRecord]:
    with site.state.records() as records:
        sizes = site.state.roster.group_sizes()
        return [_record(site, group, sizes[group.name]) for group in records.groups()]


@at_the_hub
def set_group(
    site: Site,
    name: str,
    wanted: GroupChange,
    actor: str,
    confirmed: bool = False,
    names_hours: bool = True,
) -> GroupRecord:
    """Without `names_hours`, the hours were merely left out, and so replace no limit."""
    with site.administering(), site.journal.transaction() as change:
        change.confirmed = confirmed
        group = (groups := Groups(change)).lookup(name)
        if "expected" in wanted.model_fields_set and wanted.expected != (group and group.doors):
            raise StaleError(STALE)
        if wanted.doors is None and wanted.hours is None:
            groups.find(name)
        doors = dict(wanted.doors if wanted.doors is not None else group.doors if group else {})
        if wanted.hours is not None:
            doors |= dict.fromkeys(wanted.at, wanted.hours)
        site_doors = doors_of(site, change)
        known = {EVERY_DOOR, *site_doors, *(group.doors if group else ())}
        for door in {*doors, *wanted.without} - known:
            raise unknown_door(door)
        named = [*(wanted.doors or ()), *(wanted.at if wanted.hours is not None else ())]
        if group and not names_hours:  # only a door that is named, and that it did not have
            had = Grants(group.doors)
            doors_named = (
                DoorIdentity(each, site_doors[each]) for each in named if each in site_doors
            )
            named = [door.name for door in doors_named if had.hours_at(door) is None]
        group = group or groups.add(name)
        for aspect in named + [OFFLINE] * bool(wanted.offline):
            change.name(group_subject(group.name), aspect)
        group.doors = {
            door: _cleaned(doors[door]) for door in sorted(doors) if door not in wanted.without
        }
        for door in wanted.without:
            if EVERY_DOOR in group.doors and site_doors.get(door):
                raise ScheduleError(
                    say(
                        "group_keeps_door",
                        "{name} would keep {door}, as a door that is for everyone: "
                        "revoke '*' first, and name the doors that it keeps",
                        name=group.name,
                        door=door,
                    ),
                    field="doors",
                )
        group.offline = group.offline if wanted.offline is None else wanted.offline
        reason = say(
            "group_set",
            "group {name}: {grants}",
            name=group.name,
            grants=describe_grants(group.doors),
        )
        change.happenings.append(site.journal.entry(Event.CHANGED, actor, reason=reason))
        return _record(site, group, site.state.roster.group_sizes()[group.name])


@at_the_hub
def remove_group(site: Site, name: str, actor: str) -> None:
    reason = say("group_removed", "group {name} removed", name=clean_group(name))
    entry = site.journal.entry(Event.CHANGED, actor, reason=reason)
    with site.administering(), site.journal.transaction(entry) as change:
        group = Groups(change).find(name)
        if members := site.state.roster.group_sizes()[group.name]:
            raise ScheduleError(
                say(
                    "group_has_members",
                    "{name} still has {count} members: move them first",
                    name=group.name,
                    count=members,
                )
            )
        if group.name == site.state.facts.get(DEFAULT_GROUP):
            site.state.facts.set(DEFAULT_GROUP, None)
        change.delete(group)


def default_group(site: Site) -> str | None:
    """The group that someone joins who is added without any."""
    return site.state.facts.get(DEFAULT_GROUP)


@at_the_hub
def set_default_group(site: Site, name: str | None, actor: str) -> str | None:
    """Nobody who is there already changes their group."""
    with site.administering(), site.journal.transaction() as change:
        name = Groups(change).find(name).name if name else None
        site.state.facts.set(DEFAULT_GROUP, name)
        reason = say("default_group_set", "default group: {name}", name=name or "-")
        change.happenings.append(site.journal.entry(Event.CHANGED, actor, reason=reason))
    return name


@at_the_hub
def move_members(site: Site, name: str, to: str, actor: str) -> int:
    """Move everyone from one group to another, with their dates. Returns how many they are."""
    with site.administering(), site.journal.transaction() as change:
        old, new = (Groups(change).find(each).name for each in (name, to))
        members = site.state.roster.members_of(old) if old != new else []
        changes = [(each, each.copy()) for each in giving_way(members)]
        for _, person in giving_way(changes):
            person.memberships = moved(person.memberships, old, new, actor)
            change.name(person.uuid, "memberships")
            reason = described("memberships", person.memberships)
            change.happenings.append(site.journal.entry(Event.CHANGED, actor, person, reason))
        site.state.roster.store([], changes)
    return len(changes)


def unknown_door(name: str) -> ScheduleError:
    return ScheduleError(say("unknown_door", "there is no door {name!r}", name=name), field="doors")


def doors_of(site: Site, records: Records) -> dict[str, bool]:
    """Each door's name, and whether it is for everyone."""
    doors = {door.name: door.for_everyone for door in HubTables(records).doors()}
    return doors | {site.this_door.name: site.this_door.for_everyone}


def describe_grants(doors: Mapping[str, Sequence[str]]) -> str:
    def at(door: str) -> str:
        hours = "; ".join(doors[door]) or say("any_time", "at any time")
        return (
            hours
            if door == EVERY_DOOR
            else say("door_hours", "{door} {hours}", door=door, hours=hours)
        )

    return joined(map(at, doors), " | ") if doors else say("no_doors", "no doors")


def _cleaned(hours: list[str]) -> list[str]:
    for text in hours:
        Window.parse(text)
    return [" ".join(text.lower().split()) for text in hours]


def _record(site: Site, group: Group, members: int) -> GroupRecord:
    hours, is_default = group.doors.get(EVERY_DOOR, []), group.name == default_group(site)
    return GroupRecord(group.name, hours, members, group.doors, group.offline, is_default)
