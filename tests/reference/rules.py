"""The model: what a site knows, and who opens which door. It imports nothing from palmgate."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

EVER, NEVER = date.min, date.max  # a first and a last day that limit nothing
DAY_NAMES = "mon", "tue", "wed", "thu", "fri", "sat", "sun"
WEEKDAYS, WEEKEND = {*DAY_NAMES[:5]}, {*DAY_NAMES[5:]}
ANY_TIME = ""
# Each as it is typed, with its days and the hours from that day's midnight.
HOURS = {
    "mon-fri 08:00-18:00": (WEEKDAYS, range(8, 18)),
    "mon-sun 06:00-21:00": (WEEKDAYS | WEEKEND, range(6, 21)),
    "mon-fri 21:00-06:00": (WEEKDAYS, range(21, 30)),
    "sat,sun,hol 09:00-16:00": (WEEKEND | {"hol"}, range(9, 16)),
}
# Nobody here has a hand, so these stand for the people who would get in by one.
LET_IN_BY_MODE = {
    "hand": {"hand alone", "hand and PIN", "ID and hand"},
    "hand_then_pin": {"hand and PIN"},
    "id_then_hand": {"ID and hand"},
}


class RefusedError(Exception):
    """The step is wrong, or needs a yes that it lacks. Nothing changes."""


class Membership(NamedTuple):
    group: str | None  # none for a pass that only names doors
    giver: str  # "admin", "default" or a source
    first: date = EVER
    last: date = NEVER
    doors: tuple = ()
    listed_as: str | None = None  # what its list calls the group, if a join has renamed that


class Card(NamedTuple):
    giver: str
    no_hand: date = NEVER  # a merge can end this sooner for one card than for its holder


@dataclass
class Person:
    id: str
    name: str
    dates: dict = field(default_factory=lambda: {"first": EVER, "last": NEVER})
    no_hand: date = EVER
    suspensions: set = field(default_factory=set)
    memberships: set = field(default_factory=set)
    cards: dict = field(default_factory=dict)  # the PIN of a pass counts as one
    is_visitor: bool = False
    uses_left: int | None = None
    lists: dict = field(default_factory=dict)  # by source: the ID and dates that it last gave
    taken: set = field(default_factory=set)  # groups and cards that an admin took away
    caps: dict = field(default_factory=dict)  # dates that an admin narrowed
    shortened: dict = field(default_factory=dict)  # by date: the list that has last narrowed it
    clashes: dict = field(default_factory=dict)  # by kind: the other's tag, if there is one
    clashing_cards: dict = field(default_factory=dict)  # which open nothing
    tag: str | None = None  # outlasts a change of ID, and a restore

    @property
    def groups(self):
        return {each.group for each in self.memberships} - {None}


@dataclass
class World:
    now: datetime
    people: dict = field(default_factory=dict)
    groups: dict = field(default_factory=lambda: {"Everyone": {"*": ANY_TIME}})
    default: str | None = "Everyone"
    holidays: set = field(default_factory=set)
    doors: dict = field(default_factory=lambda: {"main": True})  # whether each is for everyone
    revoked: set = field(default_factory=set)
    lockdowns: set = field(default_factory=set)
    settings: dict = field(default_factory=dict)  # of a lone kiosk
    removed: set = field(default_factory=set)  # IDs, cards, and pairs of ID and name
    newcomers: dict = field(default_factory=dict)  # by source: the group that its new people get

    @property
    def working_doors(self):
        return sorted(self.doors.keys() - self.revoked)

    def holder(self, card):
        return next((each for each in self.people.values() if card in each.cards), None)


def wider(which, one, other):
    """Whether one "first" or "last" day allows more than the other."""
    return one < other if which == "first" else one > other


def is_within(hours, time, holidays):
    if hours in (None, ANY_TIME):
        return hours == ANY_TIME
    days, span = HOURS[hours]
    for ago in (0, 1):
        day = time.date() - timedelta(ago)
        name = "hol" if day in holidays else DAY_NAMES[day.weekday()]
        if name in days and time.hour + 24 * ago in span:
            return True
    return False


def hours_at(world, grants, door):
    return grants.get(door, grants.get("*") if world.doors[door] else None)


def opens(world, membership, door, time):
    if membership.group is None:
        grants = dict.fromkeys(membership.doors, ANY_TIME)
    elif membership.doors and door not in membership.doors:
        return False
    else:
        grants = world.groups[membership.group]
    return membership.first <= time.date() <= membership.last and is_within(
        hours_at(world, grants, door), time, world.holidays
    )


def is_shut_out(world, person):
    return bool(person.suspensions) or person.dates["last"] < world.now.date()


def ways_in(world, times):
    """Each (card, door, time, holder, group) by which someone gets in."""
    for door in set(world.working_doors) - world.lockdowns:
        for time in times:
            for person in world.people.values():
                if person.suspensions or person.uses_left == 0:
                    continue
                if not person.dates["first"] <= time.date() <= person.dates["last"]:
                    continue
                for each in person.memberships:
                    if opens(world, each, door, time):
                        for number, card in person.cards.items():
                            if time.date() <= min(person.no_hand, card.no_hand):
                                yield number, door, time, person, each.group
            if is_within(world.settings.get("door.open_hours"), time, world.holidays):
                yield "open hours", door, time, None, None
        for means in LET_IN_BY_MODE.get(world.settings.get("door.mode"), ()):
            yield means, door, times[0], None, None
        if world.settings.get("liveness.enforce") is False:
            yield "photo of a hand", door, times[0], None, None


def access(world, times):
    """The holder's ID for each (card, door, time) that opens."""
    return {
        (card, door, time): holder and holder.id
        for card, door, time, holder, _ in ways_in(world, times)
    }
