"""The model of an admin's everyday steps. Each changes the world, or raises `RefusedError`."""

from datetime import datetime, timedelta

from reference.rules import (
    ANY_TIME,
    EVER,
    HOURS,
    NEVER,
    Card,
    Membership,
    Person,
    RefusedError,
    access,
    hours_at,
    is_within,
    wider,
)

LONGEST_PASS = timedelta(90)


def require(condition):
    if not condition:
        raise RefusedError


def add(world, who, name, **details):
    require(who not in world.people)
    person = world.people[who] = Person(who, name)
    if world.default and not {"groups", "add_groups"} & details.keys():
        person.memberships.add(Membership(world.default, "default"))
    edit(world, who, **details)
    person.caps = {}


def edit(world, who, suspended=None, no_hand=None, **details):
    person = world.people[who]
    _edit_groups(world, person, **details)
    _edit_cards(world, person, **details)
    for which in person.dates.keys() & details.keys():
        set_date(person, which, details[which])
        require(person.dates["first"] <= person.dates["last"])
    if person.is_visitor:
        start = max(person.dates["first"], world.now.date())
        require(person.dates["last"] - start <= LONGEST_PASS)
    if suspended is not None:
        person.suspensions = person.suspensions | {"admin"} if suspended else set()
    if no_hand:
        person.no_hand = no_hand
        person.cards = {number: Card(card.giver) for number, card in person.cards.items()}


def _edit_groups(world, person, groups=None, add_groups=(), remove_groups=(), span=None, **_):
    named = {*(groups or ()), *add_groups}
    require({*named, *remove_groups} <= world.groups.keys())
    kept = {each for each in person.memberships if groups is None or each.group in named}
    if span:
        require(named and span[0] <= span[1])
        kept = {each for each in kept if each.group not in named}
        kept |= {Membership(group, "admin", *span) for group in named}
    else:
        for group in {*add_groups} | (named - {each.group for each in kept}):
            kept = {m for m in kept if m.group != group or m.giver not in ("admin", "default")}
            kept.add(Membership(group, "admin"))
    _set_memberships(person, {each for each in kept if each.group not in remove_groups})


def _set_memberships(person, memberships):
    """A group stays taken away until they have it again without limits."""
    for old in person.memberships:
        if not any(
            new.group == old.group and new.first <= old.first and new.last >= old.last
            for new in memberships
        ):
            person.taken |= {old.group, old.listed_as} - {None}
    person.memberships = memberships
    person.taken -= whole_groups(person)


def whole_groups(person):
    return {each.group for each in person.memberships if each[2:5] == (EVER, NEVER, ())}


def _edit_cards(world, person, cards=None, add_cards=(), remove_cards=(), **_):
    wanted = {*(person.cards if cards is None else cards), *add_cards}
    require(wanted >= {*remove_cards})
    wanted -= {*remove_cards}
    require(all(world.holder(card) in (None, person) for card in wanted))
    person.taken = (person.taken | person.cards.keys()) - wanted
    person.cards = {card: person.cards.get(card, Card("admin")) for card in wanted}


def set_date(person, which, day):
    """An admin's narrowing binds the lists for as long as it is narrower than what they say."""
    was, person.dates[which] = person.dates[which], day
    if day != was:
        person.shortened.pop(which, None)
    if wider(which, was, day) or (which in person.caps and was != day):
        no_limit = EVER if which == "first" else NEVER
        said = [each.get(which, no_limit) for each in person.lists.values()] or [no_limit]
        person.caps.pop(which, None)
        if any(wider(which, each, day) for each in said):
            person.caps[which] = day


def remove(world, who):
    person = world.people.pop(who)
    if not person.is_visitor:
        world.removed |= {who, (who, person.name), *person.cards}
        world.removed |= {each["id"] for each in person.lists.values()}


def rename(world, who, to):
    require(to not in world.people)
    world.people[to] = world.people.pop(who)
    world.people[to].id = to


def issue_pass(world, name, last, card, doors, groups, uses):
    require({*groups} <= world.groups.keys() and {*doors} <= world.doors.keys())
    require(timedelta() <= last - world.now.date() <= LONGEST_PASS)
    for door in doors if groups else ():
        require(any(hours_at(world, world.groups[each], door) is not None for each in groups))
    if groups:
        memberships = {Membership(each, "admin", doors=tuple(sorted(doors))) for each in groups}
    elif doors or "main" in world.doors:
        memberships = {Membership(None, "admin", doors=tuple(sorted(doors)) or ("*",))}
    else:  # at a hub that has no door of its own
        require(world.default)
        memberships = {Membership(world.default, "default")}
    person = world.people[name] = Person(name, name, no_hand=NEVER, is_visitor=True)
    person.dates["last"], person.memberships, person.uses_left = last, memberships, uses
    person.cards = {card or f"PIN of {name}": Card("admin")}


def set_group(world, group, hours, door="*", yes=False):
    """`hours` is None if none were typed. That means any time, but replaces no limit unasked."""
    require(door == "*" or door in world.doors)
    if hours is None and group in world.groups and not yes:
        grants = world.groups[group]
        had = grants.get("*") if door == "*" else hours_at(world, grants, door)
        require(had == ANY_TIME or (had is None and door != "*"))
    world.groups.setdefault(group, {})[door] = hours or ANY_TIME


def close_group(world, group):
    world.groups[group] = {}


def remove_group(world, group):
    require(group in world.groups and group not in groups_in_use(world))
    del world.groups[group]
    world.default = None if world.default == group else world.default


def move_members(world, group, to):
    require({group, to} <= world.groups.keys())
    for person in world.people.values() if group != to else ():
        moved = {
            each._replace(group=to, giver="admin", listed_as=None) if each.group == group else each
            for each in person.memberships
        }
        _set_memberships(person, moved)


def set_default(world, group):
    require(group is None or group in world.groups)
    world.default = group


def set_holiday(world, day, on, yes):
    require(on or day in world.holidays)
    holidays = world.holidays | {day} if on else world.holidays - {day}
    is_over = day < world.now.date() - timedelta(1)
    require(yes or is_over or not gives_hours(world, day, holidays))
    world.holidays = holidays


def gives_hours(world, day, holidays):
    """Whether these holidays give hours on that day to a group with members, or to the door."""
    in_use = {hours for group in groups_in_use(world) for hours in world.groups[group].values()}
    times = [datetime.combine(day, world.now.min.time()) + timedelta(hours=n) for n in range(48)]
    return any(
        is_within(hours, time, holidays) and not is_within(hours, time, world.holidays)
        for hours in HOURS.keys() & {*in_use, world.settings.get("door.open_hours")}
        for time in times
    )


def groups_in_use(world):
    return {group for person in world.people.values() for group in person.groups}


def change_setting(world, name, value):
    world.settings[name] = value


def set_lockdown(world, door, on):
    world.lockdowns = world.lockdowns | {door} if on else world.lockdowns - {door}


def wait(world, hours):
    world.now += timedelta(hours=hours)


def come_in(world, card, door):
    require((card, door, world.now) in access(world, [world.now]))
    if (visitor := world.holder(card)).uses_left:
        visitor.uses_left -= 1
