"""Whether one state of a person, or of the rules, allows something that another does not."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from palmgate.access.changes import FIELD_NAMES
from palmgate.access.policy import EVERY_DOOR, DoorIdentity, Grants
from palmgate.access.rights import Credential, Membership, Rights
from palmgate.access.schedule import DAYS, HOLIDAY, minutes_by_day
from palmgate.access.validity import ends_at, starts_at
from palmgate.phrases import joined, say

ADDED = "added"  # the aspect of a person who did not exist before
OFFLINE = "offline"  # an aspect of a group. Its others are doors.
MAX_LISTED = 10
_ROLES = (None, "enroller", "admin")
_NO_GRANTS = Grants({})


def more_memberships(one: Sequence[Membership], other: Sequence[Membership]) -> bool:
    return not all(any(had.covers(each) for had in other) for each in one)


def _more_credentials(one: Sequence[Credential], other: Sequence[Credential]) -> bool:
    had = {each.value: each.no_hand_until for each in other}
    return any(each.value not in had or each.no_hand_until > had[each.value] for each in one)


# For each of a person's rights: whether the first value allows something that the second does not.
ALLOWS_MORE: dict[str, Callable[[Any, Any], bool]] = {
    "suspensions": lambda one, other: not {*other} <= {*one},
    "valid_from": lambda one, other: starts_at(one) < starts_at(other),
    "valid_until": lambda one, other: ends_at(one) > ends_at(other),
    "memberships": more_memberships,
    "credentials": _more_credentials,
    "no_hand_until": lambda one, other: (one or date.min) > (other or date.min),
    "pass_digest": lambda one, other: one not in (None, other),
    "uses": lambda one, other: other is not None and (one is None or one > other),
    "used": lambda one, other: one < other,
    "role": lambda one, other: _ROLES.index(one) > _ROLES.index(other),
    "password_hash": lambda one, other: one not in (None, other),
}


def wider(one: Rights, other: Rights) -> list[str]:
    """The rights in which the first allows something that the second does not."""
    return [
        name
        for name, allows_more in ALLOWS_MORE.items()
        if (own := getattr(one, name)) != (others := getattr(other, name))
        and allows_more(own, others)
    ]


def more_hours(one: Sequence[str] | None, other: Sequence[str] | None) -> bool:
    """Each is as `Grants.hours_at` has it: None is never, and no hours are any time."""
    if one is None or other is None:
        return one is not None
    if not (one and other):
        return bool(other)
    had = minutes_by_day(other)
    return any(minutes & ~had[day] for day, minutes in minutes_by_day(one).items())


def grants_more(one: Grants, other: Grants) -> bool:
    """At any door that a site could have."""
    names = {*one.doors, *other.doors}
    doors = [DoorIdentity(name, for_everyone) for name in names for for_everyone in (True, False)]
    return one.offline > other.offline or any(
        more_hours(one.hours_at(door), other.hours_at(door)) for door in doors
    )


@dataclass(frozen=True)
class Rules:
    groups: Mapping[str, Grants]
    holidays: Mapping[date, str]
    doors: Mapping[str, bool]  # by name: whether it is for everyone
    default_group: str | None
    tokens: Collection[str] = field(default_factory=frozenset)  # their digests


class Gain(NamedTuple):
    subject: str  # a person's UUID, or as `group_subject` and its neighbours have it
    aspect: str
    words: str


def group_subject(name: str) -> str:
    return f"group {name}"


def door_subject(name: str) -> str:
    return f"door {name}"


def holiday_subject(day: date) -> str:
    return f"holiday {day}"


def gains_of_person(
    uuid: str, person_id: str, before: Rights | None, after: Rights
) -> Iterator[Gain]:
    if before is None:
        yield Gain(uuid, ADDED, say("gain_person", "{id} would be added", id=person_id))
        return
    for name in wider(after, before):
        words = say(
            "gain_right", "{id} would gain by {field}", id=person_id, field=FIELD_NAMES[name]
        )
        yield Gain(uuid, name, words)


def gains_of_rules(before: Rules, after: Rules) -> Iterator[Gain]:
    for name, for_everyone in after.doors.items():
        if for_everyone and not before.doors.get(name):
            words = say("gain_door", "the door {name} would be for everyone", name=name)
            yield Gain(door_subject(name), EVERY_DOOR, words)
    for name, grants in after.groups.items():
        if grants != (old := before.groups.get(name, _NO_GRANTS)):
            yield from _gains_of_group(name, old, grants, after.doors)


def gains_by_holidays(
    before: Rules, after: Rules, in_use: Collection[str], open_hours: Sequence[str]
) -> Iterator[Gain]:
    """`in_use` are the groups that have members."""
    for day in sorted(before.holidays.keys() ^ after.holidays.keys()):
        subject, becomes_one = holiday_subject(day), day in after.holidays
        for name in sorted(after.groups.keys() & in_use):
            if any(_opens(each, day, becomes_one) for each in after.groups[name].doors.values()):
                words = say("gain_day", "{name} would gain hours on {day}", name=name, day=day)
                yield Gain(subject, name, words)
        if _opens(open_hours, day, becomes_one):
            words = say("gain_open_day", "the door would have open hours on {day}", day=day)
            yield Gain(subject, "open hours", words)


def listed(lines: Sequence[str]) -> str:
    more = say("and_more", "and {count:,} more", count=len(lines) - MAX_LISTED)
    return joined([*lines[:MAX_LISTED], *[more] * (len(lines) > MAX_LISTED)])


def _gains_of_group(
    name: str, before: Grants, after: Grants, doors: Mapping[str, bool]
) -> Iterator[Gain]:
    for door_name in sorted({*before.doors, *after.doors}):
        door = DoorIdentity(door_name, doors.get(door_name, True))
        if more_hours(hours := after.hours_at(door), before.hours_at(door)):
            where = say("every_door", "every door") if door_name == EVERY_DOOR else door_name
            when = "; ".join(hours or ()) or say("any_time", "at any time")
            words = say(
                "gain_hours", "{name} would open {door} {hours}", name=name, door=where, hours=when
            )
            yield Gain(group_subject(name), door_name, words)
    if after.offline > before.offline:
        words = say("gain_offline", "{name} would open doors that are out of touch", name=name)
        yield Gain(group_subject(name), OFFLINE, words)


def _opens(hours: Sequence[str], day: date, becomes_a_holiday: bool) -> bool:
    minutes = minutes_by_day(hours)
    usual, special = minutes[DAYS[day.weekday()]], minutes[HOLIDAY]
    return bool(special & ~usual if becomes_a_holiday else usual & ~special)
