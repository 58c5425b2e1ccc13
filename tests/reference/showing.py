"""What the product shows an admin of its site, in the model's terms."""

from palmgate.service.hub import clashes, doors
from palmgate.service.people import groups, holidays, people
from reference.rules import EVER, NEVER, Card, Membership, Person, World

_SUSPENSIONS = {"import": "missing from", "status": "status on"}


def shown_world(site):
    world = World(site.clock.now().wall.replace(tzinfo=None), default=groups.default_group(site))
    world.people = {each.id: each for each in map(_person, people.list_people(site))}
    world.groups = {
        group.name: {door: "".join(hours) for door, hours in group.doors.items()}
        for group in groups.list_groups(site)
    }
    world.holidays = {each.day for each in holidays.list_holidays(site)}
    if site.hub:
        _add_the_hubs(site, world)
    else:
        world.lockdowns = {"main"} if site.in_lockdown else set()
        world.settings = {
            "door.mode": site.settings.door.mode.value,
            "door.open_hours": next(iter(site.settings.door.open_hours), None),
            "liveness.enforce": site.settings.liveness.enforce,
        }
    return world


def _add_the_hubs(site, world):
    listed = doors.list_doors(site)
    world.doors = {each.name: each.everyone for each in listed}
    world.revoked = {each.name for each in listed if each.state in ("revoked", "invited")}
    world.lockdowns = {each.name for each in listed if each.lockdown}
    for clash in clashes.list_clashes(site):
        other = world.people.get(clash.other_id)
        person = world.people.get(clash.id) or world.people[clash.name]
        person.clashes[clash.kind] = other and other.tag


def _person(record):
    person = Person(record.name if record.is_visitor else record.id, record.name, tag=record.uuid)
    person.dates = {"first": record.valid_from or EVER, "last": record.valid_until or NEVER}
    person.no_hand, person.is_visitor = record.no_hand_until or EVER, record.is_visitor
    person.uses_left = record.uses and max(record.uses - record.used, 0)
    for each in record.suspended_by:
        kind, _, source = each.partition(":")
        is_a_lists = kind in _SUSPENSIONS
        person.suspensions.add(
            f"{_SUSPENSIONS[kind]} {source or record.source or 'a list'}" if is_a_lists else kind
        )
    person.memberships = {
        Membership(
            m.group,
            _giver(m.given_by),
            m.valid_from or EVER,
            m.valid_until or NEVER,
            m.doors,
            m.listed_as,
        )
        for m in record.memberships
    }
    for each in record.credentials:
        until = NEVER if each.no_hand_until == record.no_hand_until else each.no_hand_until
        if each.card:
            person.cards[each.card] = Card(_giver(each.given_by), until)
    if record.is_visitor and not record.cards:
        person.cards[f"PIN of {record.name}"] = Card("admin")
    return person


def _giver(given_by):
    return "admin" if given_by.startswith("cli:") else given_by.removeprefix("list:")
