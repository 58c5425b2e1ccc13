"""The hub's answers to a door. Each door gets only the people who may use it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from palmgate.access.details import Details
from palmgate.access.policy import EVERY_DOOR, DoorIdentity, Way, is_granted
from palmgate.access.rights import BY_CLASH, with_suspension
from palmgate.service.hub import keepsakes
from palmgate.service.hub.adopting import ClashKind, note_withdrawn_staff
from palmgate.service.hub.identity import the_hub
from palmgate.service.hub.witnessing import make_witness
from palmgate.service.people.people import edit_person
from palmgate.service.people.removal import remove_person
from palmgate.service.protocol import messages
from palmgate.service.protocol.messages import MAX_BARS, PAGE_LENGTH
from palmgate.service.protocol.rules import rules_for
from palmgate.service.site.site import Site
from palmgate.store.database import DatabaseError
from palmgate.store.ledger.entries import RULES
from palmgate.store.sharing.copies import PersonCopy
from palmgate.store.sharing.hub_tables import Asker, HubTables

MAX_PASSAGES = 20_000
# Staff sign in at every door, also at one that they may not pass.
_ONLY_TO_SIGN_IN: dict[str, object] = {
    "credentials": (),
    "pass_digest": None,
    "guardian": None,
    "hands": {},
}


def changes(site: Site, door: Asker, asked: messages.GetChanges) -> messages.Changes:
    state, identity = site.state, DoorIdentity(door.name, door.for_everyone)
    if door.is_joining:
        with suppress(DatabaseError), state.records() as records:
            if joined := HubTables(records).door(door.code):
                joined.invitation = None
    with state.database.lock:  # so that all of it is of one moment
        numbers = state.feed.after(asked.after, PAGE_LENGTH)
        through = max(numbers.values(), default=asked.after)
        # On every page, since its people may be in a group whose own change comes later.
        rules_number = state.feed.number_of(RULES)
        rules = rules_for(site, identity) if rules_number > asked.after else None
        numbers.pop(RULES, None)
        copies, groups = state.copies.people(numbers), state.entrants.grants()
        kept = keepsakes.make(site, numbers | ({RULES: rules_number} if rules else {}))
        kept.append(make_witness(site, through))
        epoch = the_hub(site).identity.epoch
        withheld = state.hand_list.withheld_people()
    people: list[PersonCopy] = []
    for person in copies.values():
        if person.uuid in withheld:
            person.hands = {}
        if person.role and _was_withdrawn_at(site, door, person.uuid):
            person.suspensions = with_suspension(person.suspensions, BY_CLASH)
        if is_granted(person.memberships, groups, door):
            people.append(person)
        elif person.role:
            people.append(person.model_copy(update=_ONLY_TO_SIGN_IN))
    return messages.Changes(
        epoch=epoch,
        after=asked.after,
        through=through,
        rules=rules,
        people=people,
        elsewhere=list(copies.keys() - {person.uuid for person in people}),
        removed=list(numbers.keys() - copies.keys()),
        keepsakes=kept,
        barred=[] if door.is_joining else state.feed.shut_out_after(through, MAX_BARS),
    )


def hands(site: Site, door: DoorIdentity, asked: messages.GetHands) -> messages.Hands:
    found, groups = site.state.copies.hands(asked.keys), site.state.entrants.grants()
    owners = site.state.copies.people(hand.person_uuid for hand in found)
    allowed = {
        uuid for uuid, owner in owners.items() if is_granted(owner.memberships, groups, door)
    }
    return messages.Hands(hands=[hand for hand in found if hand.person_uuid in allowed])


def passages(site: Site, _: DoorIdentity, __: messages.GetPassages) -> messages.PassageList:
    now, span = site.clock.now().wall, site.longest_visit
    latest = {row.person_uuid: row for row in site.state.log.passages(now - span, now + span)}
    return passage_list([(uuid, row.way, row.at) for uuid, row in latest.items()][-MAX_PASSAGES:])


def passage_list(rows: Sequence[tuple[str | None, str | None, str]]) -> messages.PassageList:
    return messages.PassageList(
        passages=[(uuid, Way(way or Way.OUT), datetime.fromisoformat(at)) for uuid, way, at in rows]
    )


def withdraw(site: Site, door: DoorIdentity, asked: messages.Withdraw) -> messages.Nothing:
    """Someone who may not use that door is only suspended, which an admin can undo."""
    actor, groups = f"door@{door.name}", site.state.entrants.grants()
    for uuid, person in site.state.copies.people([*asked.suspended, *asked.removed]).items():
        if person.role:
            note_withdrawn_staff(site, door, uuid)
        elif uuid in asked.removed and is_granted(person.memberships, groups, door):
            remove_person(site, person.id, actor)
        else:
            edit_person(site, person.id, Details(suspended=True), actor)
    return messages.Nothing()


def _was_withdrawn_at(site: Site, door: DoorIdentity, uuid: str) -> bool:
    with site.state.records() as records:
        clash = HubTables(records).clash(uuid, ClashKind.WITHDRAWN)
    return clash is not None and clash.door in (door.name, EVERY_DOOR)
