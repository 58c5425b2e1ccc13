"""Whether a person, once known, may come in now."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from enum import StrEnum
from itertools import chain

from palmgate.access.clock import Moment
from palmgate.access.rights import Credential, Membership, Rights
from palmgate.access.schedule import is_open
from palmgate.access.validity import Standing, standing

EVERY_DOOR = "*"  # in a grant: each door that is for everyone
LONE_DOOR = "main"
WITHOUT_DOOR = "hub"  # stands where a kiosk's own name would, on a hub that has no door


class Mode(StrEnum):
    AUTO = "auto"  # hand alone where liveness is enforced, and otherwise hand then PIN
    HAND = "hand"
    ID_THEN_HAND = "id_then_hand"
    HAND_THEN_PIN = "hand_then_pin"


class Denial(StrEnum):
    LOCKDOWN = "lockdown"
    SUSPENDED = "suspended"
    NOT_YET_VALID = "not_yet_valid"
    EXPIRED = "expired"
    USED_UP = "used_up"
    NOT_THIS_DOOR = "not_this_door"
    OUT_OF_TOUCH = "out_of_touch"
    PASSBACK = "passback"
    CLOCK_UNTRUSTED = "clock_untrusted"
    OUTSIDE_HOURS = "outside_hours"
    HAND_REQUIRED = "hand_required"
    ID_REQUIRED = "id_required"
    UNKNOWN_ID = "unknown_id"
    UNKNOWN_CARD = "unknown_card"
    NO_PIN = "no_pin"
    WRONG_PIN = "wrong_pin"
    PIN_NOT_ENTERED = "pin_not_entered"
    LOCKED_OUT = "locked_out"
    NO_CARD = "no_card"
    PANEL_OFFLINE = "panel_offline"


_OF_DATES = Denial.NOT_YET_VALID, Denial.EXPIRED


class Way(StrEnum):
    IN = "in"
    OUT = "out"


@dataclass(frozen=True)
class DoorIdentity:
    name: str
    for_everyone: bool = True  # as a lone kiosk is


@dataclass(frozen=True)
class Grants:
    """What one group allows."""

    doors: Mapping[str, Sequence[str]]  # each one's hours; none means at any time, holidays too
    offline: bool = False  # also at a door that has long been out of touch with its hub

    def hours_at(self, door: DoorIdentity) -> Sequence[str] | None:
        """The hours that it grants at the door, or None if it does not grant that door."""
        return self.doors.get(door.name, self.doors.get(EVERY_DOOR) if door.for_everyone else None)


def hours_of(
    membership: Membership, groups: Mapping[str, Grants], door: DoorIdentity
) -> Sequence[str] | None:
    """As `Grants.hours_at`, for one membership and whatever its dates."""
    if membership.group is None:
        return Grants(dict.fromkeys(membership.doors, ())).hours_at(door)
    if membership.group not in groups or (membership.doors and door.name not in membership.doors):
        return None
    return groups[membership.group].hours_at(door)


def is_granted(
    memberships: Iterable[Membership], groups: Mapping[str, Grants], door: DoorIdentity
) -> bool:
    """Whether any of them is for this door, at whatever time."""
    return any(hours_of(each, groups, door) is not None for each in memberships)


@dataclass(frozen=True)
class Circumstances:
    moment: Moment
    zone: tzinfo | None  # none is the system's
    groups: Mapping[str, Grants]
    holidays: Container[date] = ()
    lockdown: bool = False
    door: DoorIdentity = DoorIdentity(LONE_DOOR)
    out_of_touch: bool = False


def refusals(
    person: Rights,
    now: Circumstances,
    *,
    with_hand: bool,
    credential: Credential | None = None,
    way: Way = Way.IN,
) -> list[Denial]:
    """Every reason why the person may not pass, the weightiest first. None means that they may.

    `credential` is the card or PIN that they have shown, if any.
    """
    local = now.moment.earliest.astimezone(now.zone)
    reasons = {Denial.LOCKDOWN: now.lockdown, Denial.SUSPENDED: bool(person.suspensions)}
    if way is Way.IN:  # someone whose time ran out while they were inside may still leave
        dates = standing(False, person.valid_from, person.valid_until, local)
        no_hand_until = min(
            person.no_hand_until or date.min, credential.no_hand_until if credential else date.max
        )
        of_groups = _refusals_of_groups(person.memberships, now, local)
        reasons |= {
            Denial.NOT_YET_VALID: dates is Standing.NOT_YET_VALID,
            Denial.EXPIRED: dates is Standing.EXPIRED,
            Denial.USED_UP: person.uses is not None and person.used >= person.uses,
            **dict.fromkeys(of_groups, True),
            Denial.HAND_REQUIRED: not with_hand and local.date() > no_hand_until,
        }
    return [reason for reason, applies in reasons.items() if applies]


def _refusals_of_groups(
    memberships: Iterable[Membership], now: Circumstances, local: datetime
) -> list[Denial]:
    """Nothing, if any one membership lets them in. Otherwise what stands in the way of each."""
    obstacles: list[list[Denial]] = []
    for each in memberships:
        if (hours := hours_of(each, now.groups, now.door)) is None:
            continue
        dates = standing(False, each.valid_from, each.valid_until, local)
        works_offline = each.group is not None and now.groups[each.group].offline
        reasons = {
            Denial.NOT_YET_VALID: dates is Standing.NOT_YET_VALID,
            Denial.EXPIRED: dates is Standing.EXPIRED,
            Denial.OUT_OF_TOUCH: now.out_of_touch and not works_offline,
            Denial.CLOCK_UNTRUSTED: bool(hours) and not now.moment.trusted,
            Denial.OUTSIDE_HOURS: bool(hours) and not is_open(hours, local, now.holidays),
        }
        obstacles.append([reason for reason, applies in reasons.items() if applies])
    if not obstacles:
        return [Denial.NOT_THIS_DOOR]
    # A membership that is over is no reason beside one that is in force.
    current = [each for each in obstacles if {*each}.isdisjoint(_OF_DATES)] or obstacles
    return [reason for reason in Denial if reason in chain(*current)] if all(current) else []
