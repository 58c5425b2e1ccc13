"""The model of a hub's doors, of a kiosk that joins, and of settling what clashes."""

from copy import deepcopy
from itertools import chain, count

from reference import office
from reference.office import require
from reference.rules import EVER, NEVER, Card, hours_at, is_shut_out


def set_door(world, door, everyone):
    require(door in world.doors)
    world.doors[door] = everyone


def revoke(world, door):
    require(door in world.doors)
    world.revoked.add(door)


def join(world, door, everyone, kiosk):
    """`everyone` is None if the invitation leaves it out. `kiosk` is the world of the newcomer."""
    world.doors[door] = world.doors.get(door, False) if everyone is None else everyone
    world.revoked.discard(door)
    for day in sorted(kiosk.holidays):
        if not office.gives_hours(world, day, world.holidays | {day}):
            world.holidays.add(day)
    names = {}
    for name in sorted(kiosk.groups, key=lambda name: (name == kiosk.default, name)):
        if name != kiosk.default or name in office.groups_in_use(kiosk):
            names[name] = _take_group(world, door, kiosk, name)
    for person in world.people.values():
        if _marks(person) & kiosk.removed:
            _hold(world, person, None)
    for person in deepcopy(sorted(kiosk.people.values(), key=lambda each: each.id)):
        person.memberships = {
            each._replace(
                group=names.get(each.group),
                doors=(door,) if each.doors else (),
                listed_as=each.group
                if each.giver not in ("admin", "default") and names.get(each.group) != each.group
                else None,
            )
            for each in person.memberships
            if not (each.group and each.doors)
            or hours_at(kiosk, kiosk.groups[each.group], "main") is not None
        }
        person.taken |= {names[each] for each in person.taken & names.keys() - {kiosk.default}}
        _take_person(world, door, person)
    world.removed |= kiosk.removed


def _take_group(world, door, kiosk, name):
    """It keeps its hours, and has other doors only if this one is for everyone."""
    hours = hours_at(kiosk, kiosk.groups[name], "main")
    grants = {} if hours is None else {"*" if world.doors[door] else door: hours}
    name = door if name == kiosk.default and not world.doors[door] else name
    names = chain([name], (f"{name} ({each})" for each in _numbered(door)))
    return next(each for each in names if world.groups.setdefault(each, grants) == grants)


def _numbered(door):
    return chain([door], (f"{door} {number}" for number in count(2)))


def _marks(person):
    return {(person.id, person.name), *person.cards}


def _hold(world, person, other):
    """The stricter side holds until an admin decides."""
    if not is_shut_out(world, person):
        person.suspensions.add("clash")
        person.clashes.setdefault("withdrawn", other and other.tag)


def _take_person(world, door, person):
    twins = [each for each in world.people.values() if _marks(each) & _marks(person)]
    if is_shut_out(world, person):
        for twin in twins:
            _hold(world, twin, person)
    elif barred := [each for each in twins if is_shut_out(world, each)]:
        _hold(world, person, barred[0])
    elif not twins and _marks(person) & world.removed:
        _hold(world, person, None)
    for one, others in ((person, twins), *((twin, [person]) for twin in twins)):
        for number in {card for other in others for card in other.taken} & one.cards.keys():
            del one.cards[number]
            one.taken.add(number)
    for number in sorted(person.cards):
        if holder := world.holder(number):
            person.clashes[number] = holder.tag
            person.clashing_cards[number] = person.cards.pop(number)
    if namesake := world.people.get(person.id):
        person.clashes["id"] = namesake.tag
        ids = (f"{person.id}@{each}" for each in _numbered(door))
        person.id = next(each for each in ids if each not in world.people)
    world.people[person.id] = person


def others_in_clash(world, person):
    return [each for each in world.people.values() if each.tag in person.clashes.values()]


def settle(world, who, how):
    person = world.people[who]
    require(person.clashes)
    if how == "remove":
        office.remove(world, who)
        return
    person.suspensions.discard("clash")
    if how == "merge":
        require(others := others_in_clash(world, person))
        (kept,) = others
        if kept.clashes.get("withdrawn") == person.tag:
            del kept.clashes["withdrawn"]
            kept.suspensions.discard("clash")
        _merge(world, kept, person)
        person.cards, person.lists = {}, {}
        office.remove(world, who)
    person.taken |= person.clashing_cards.keys()
    person.clashes, person.clashing_cards = {}, {}


def _merge(world, kept, other):
    """A union, in which every membership and card lasts as long as it did."""
    sides, today = (deepcopy(kept), other), world.now.date()
    other.cards |= {n: card for n, card in other.clashing_cards.items() if n in kept.cards}
    ends = [each.dates["last"] for each in sides]
    kept.lists, kept.caps = other.lists | kept.lists, kept.caps | other.caps
    office.set_date(kept, "first", min(each.dates["first"] for each in sides))
    office.set_date(kept, "last", max([each for each in ends if each < today] or ends))
    kept.no_hand = max(each.no_hand for each in sides)
    kept.suspensions |= other.suspensions
    kept.memberships, kept.cards, has_two_lists = set(), {}, len(kept.lists) > 1
    for side in sides:
        first, last = side.dates["first"], side.dates["last"]
        if first == kept.dates["first"] and not has_two_lists:
            first = EVER
        if last == kept.dates["last"] and (last < today or not has_two_lists):
            last = NEVER
        for each in side.memberships:
            if each.giver == "default" and has_two_lists and side.lists:
                each = each._replace(giver=next(iter(side.lists)))
            kept.memberships.add(
                each._replace(first=max(each.first, first), last=min(each.last, last))
            )
        until = min(side.no_hand, last if last < kept.dates["last"] else NEVER)
        until = NEVER if until >= kept.no_hand else until
        for number, card in side.cards.items():
            known = kept.cards.get(number, Card(card.giver, EVER))
            kept.cards[number] = Card(known.giver, max(known.no_hand, min(card.no_hand, until)))
    kept.taken = (kept.taken | other.taken) - office.whole_groups(kept) - kept.cards.keys()
