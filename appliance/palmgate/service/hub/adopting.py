"""Take over the people that a door has and the hub does not. Nobody is merged silently."""

from collections.abc import Mapping
from dataclasses import replace
from enum import StrEnum
from functools import partial

from palmgate.access.changes import described
from palmgate.access.comparing import gains_by_holidays, holiday_subject
from palmgate.access.people import clean_id, folded
from palmgate.access.policy import EVERY_DOOR, DoorIdentity
from palmgate.access.rights import BY_CLASH, Kind, under_old_id, values_of, with_suspension
from palmgate.access.validity import is_shut_out
from palmgate.phrases import joined, say
from palmgate.recognition.pipeline import Gallery
from palmgate.recognition.probe import Probe
from palmgate.service.hands.recognizing import decide
from palmgate.service.hub.door_rules import (
    GroupMatcher,
    drop_withdrawn_cards,
    take_ledger,
    variants,
)
from palmgate.service.protocol.messages import Introduce, Nothing, Offer, Unknown
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.ledger.book import Removals, marks_of
from palmgate.store.ledger.entries import RULES, Entry
from palmgate.store.plan import Change, read_rules
from palmgate.store.schema import Clash, Person
from palmgate.store.sharing.copies import HandCopy, PersonCopy, open_placements
from palmgate.store.sharing.hub_tables import Asker, HubTables


class ClashKind(StrEnum):
    ID = "id"
    CARD = "card"
    HAND = "hand"
    WITHDRAWN = "withdrawn"  # one side had shut out someone whom the other admits
    FORGOTTEN = "forgotten"  # added after the backup that the hub was restored from


_SUSPENDING = {ClashKind.HAND, ClashKind.WITHDRAWN, ClashKind.FORGOTTEN}
_ROLE_LOST = say("role_not_adopted", "was staff at their door: give them a role at the hub")


def meet(site: Site, door: Asker, met: Introduce) -> Unknown:
    """Returns whom the door should offer. For the others, the hub's word counts."""
    with site.administering(), site.journal.transaction() as change:
        unknown = _unknown(site, met.people)
        if door.is_joining:
            for uuid in (*met.withdrawn, *take_ledger(site, change, met)):
                _withdraw_if_admitted(site, change, door, uuid)
        return Unknown(people=unknown)


def note_withdrawn_staff(site: Site, door: DoorIdentity, uuid: str) -> None:
    with site.administering(), site.journal.transaction() as change:
        if person := change.person_by_uuid(uuid):
            _withdraw(site, change, door, person)


def adopt(site: Site, door: Asker, offer: Offer) -> Nothing:
    state, door = site.state, replace(door, is_joining=door.is_joining and offer.is_own)
    with site.administering():
        unknown = set(_unknown(site, [copy.uuid for copy in offer.people]))
        hands = [hand for hand in offer.hands if hand.person_uuid in unknown]
        twins = {hand.person_uuid: twin for hand in hands if (twin := _owner_of(site, hand))}
        state.secrets.learn(offer.rules.peppers)
        with site.journal.transaction() as change:
            state.feed.touch([RULES])
            groups, removed = GroupMatcher(change, door, offer), Removals(state.ledger)
            if door.is_joining and not offer.people:
                groups.take_all()
                _add_holidays(site, change, door, offer)
            for copy in offer.people:
                if copy.uuid in unknown:
                    clashes = {ClashKind.HAND: twins[copy.uuid]} if copy.uuid in twins else {}
                    clashes |= {} if door.is_joining else {ClashKind.FORGOTTEN: ""}
                    copy.id, copy.memberships = clean_id(copy.id), groups.of(copy.memberships)
                    own = [each for each in offer.ledger if each.subject == copy.uuid]
                    _hold_to_the_stricter(site, change, door, copy, clashes, removed, own)
                    _add(site, change, door, copy, clashes, hands)
            own = [each for each in offer.ledger if each.subject in unknown and door.is_joining]
            state.ledger.note(groups.entries_of(own))
        if not door.is_joining:  # the door may be behind what another has returned of the ledger
            with site.journal.transaction() as change:
                state.impose(change, state.ledger.about(*unknown))
        site.hands.add_stored(
            keys := [each.uuid for each in hands if each.person_uuid not in twins]
        )
        site.hands.rebuild_now(keys)
    return Nothing()


def _withdraw_if_admitted(
    site: Site, change: Change, door: DoorIdentity, uuid: str, other_uuid: str | None = None
) -> None:
    """Joining must not let someone in whom that door had shut out."""
    if (person := change.person_by_uuid(uuid)) and not _is_shut_out(site, person):
        _withdraw(site, change, door, person, other_uuid)


def _is_shut_out(site: Site, person: Person | PersonCopy) -> bool:
    return is_shut_out(person.suspensions, person.valid_until, site.local_time())


def _withdraw(
    site: Site, change: Change, door: DoorIdentity, person: Person, other_uuid: str | None = None
) -> None:
    """No door may shut staff out of the site, so only that door refuses them. Two make it all."""
    earlier = HubTables(change).clash(person.uuid, ClashKind.WITHDRAWN)
    if earlier is None:
        _record_clashes(site, change, door, person, {ClashKind.WITHDRAWN: other_uuid})
    elif earlier.door != door.name:
        earlier.door, earlier.other_uuid = EVERY_DOOR, None
    if not person.role:
        person.suspensions = with_suspension(person.suspensions, BY_CLASH)
    site.state.feed.touch([person.uuid])


def _add_holidays(site: Site, change: Change, door: DoorIdentity, offer: Offer) -> None:
    """One that would give any of the hub's people hours is left to an admin."""
    rules, in_use = read_rules(site.state.database), site.state.roster.group_sizes()
    for day in sorted(offer.rules.holidays.keys() - rules.holidays.keys()):
        with_it = replace(rules, holidays={**rules.holidays, day: ""})
        event, actor = Event.CHANGED, f"door@{door.name}"
        if any(gains_by_holidays(rules, with_it, in_use, site.settings.door.open_hours)):
            event, reason = (
                Event.ALARM,
                say(
                    "holiday_not_adopted",
                    "the door's holiday on {day} was not taken over: it would widen access here",
                    day=day,
                ),
            )
        else:
            change.set_holiday(day, offer.rules.holidays[day])
            change.name(holiday_subject(day))
            reason = say("holiday_adopted", "holiday on {day} taken over, for all doors", day=day)
        change.happenings.append(site.journal.entry(event, actor, reason=reason))


def _keeps_role(change: Change, door: Asker, copy: PersonCopy) -> bool:
    """A joining door's staff become the site's only if that has no admins from elsewhere."""
    origin = (copy.password_hash or "").partition("$")[0]  # the code of the state that hashed it
    return (
        door.is_joining
        and bool(origin)
        and all((each.password_hash or "").startswith(f"{origin}$") for each in change.admins())
    )


def _unknown(site: Site, uuids: list[str]) -> list[str]:
    """Whoever the hub has, or ever removed, has a number."""
    return [uuid for uuid in uuids if not site.state.feed.number_of(uuid)]


def _owner_of(site: Site, hand: HandCopy) -> str | None:
    """The UUID of whoever has that hand on the hub."""
    site.hands.rebuild_now(list(site.hands.waiting))
    for placement in open_placements(hand):
        with site.decision_lock:
            decision = decide(site, partial(Gallery.identify, probe=Probe(placement)))
        if decision.hand:
            return site.state.hand_list.owners()[decision.hand]
    return None


def _hold_to_the_stricter(
    site: Site,
    change: Change,
    door: Asker,
    copy: PersonCopy,
    clashes: dict[ClashKind, str],
    removed: Removals,
    entries: list[Entry],
) -> None:
    """Between a newcomer, with their ledger's `entries`, and whoever here is probably they."""
    namesake, ledger = change.lookup_person(copy.id), site.state.ledger
    found = [
        *_holders(change, copy).values(),
        change.person_by_uuid(clashes.get(ClashKind.HAND, "")),
    ]
    found += [namesake] * (namesake is not None and folded(namesake.name) == folded(copy.name))
    twins = {each.uuid: each for each in found if each}
    if _is_shut_out(site, copy):
        for uuid in twins if door.is_joining else ():
            _withdraw_if_admitted(site, change, door, uuid, copy.uuid)
    elif barred := [uuid for uuid, each in twins.items() if _is_shut_out(site, each)]:
        clashes[ClashKind.WITHDRAWN] = barred[0]
    elif not twins and removed.has(
        marks_of(copy.id, copy.name, values_of(copy.credentials, Kind.CARD))
    ):
        clashes[ClashKind.WITHDRAWN] = ""
    if twins and door.is_joining:
        ledger.note(drop_withdrawn_cards(site, copy, ledger.about(*twins)))
        for twin in (each for each in twins.values() if not each.role):
            if drop_withdrawn_cards(site, twin, entries):
                actor, reason = f"door@{door.name}", described("card", None)
                change.happenings.append(site.journal.entry(Event.CHANGED, actor, twin, reason))


def _holders(change: Change, copy: PersonCopy) -> dict[str, Person]:
    """Who has each of their cards here, if anyone does."""
    cards = values_of(copy.credentials, Kind.CARD)
    return {card: change.find_person(each) for card in cards if (each := change.card_holder(card))}


def _add(
    site: Site,
    change: Change,
    door: Asker,
    copy: PersonCopy,
    clashes: dict[ClashKind, str],
    hands: list[HandCopy],
) -> None:
    if namesake := change.lookup_person(copy.id):
        clashes[ClashKind.ID], copy.listings = namesake.uuid, under_old_id(copy.listings, copy.id)
        ids = variants(copy.id, "@{}", door.name)
        copy.id = next(each for each in ids if not change.lookup_person(each))
    if holders := _holders(change, copy):
        clashes[ClashKind.CARD] = next(iter(holders.values())).uuid
        copy.credentials = tuple(
            replace(each, kind=Kind.CLASHING_CARD) if each.value in holders else each
            for each in copy.credentials
        )
    if _SUSPENDING & clashes.keys():
        copy.suspensions = with_suspension(copy.suspensions, BY_CLASH)
    change.name(copy.uuid)  # by the invitation
    copy.visitor_since = copy.visitor_since and site.clock.now().steady
    if loses_role := bool(copy.role) and not _keeps_role(change, door, copy):
        copy.role = copy.password_hash = None
    copy.write_to(person := Person(hands=[]))
    change.session.add(person)
    for hand in hands:
        if hand.person_uuid == copy.uuid:
            site.state.copies.add_hand(change.session, person, hand, site.clock.now().steady)
    reason = say("adopted", "taken over from door {name}", name=door.name)
    reason = joined([reason, _ROLE_LOST]) if loses_role else reason
    change.happenings.append(site.journal.entry(Event.CHANGED, f"door@{door.name}", person, reason))
    _record_clashes(site, change, door, person, clashes)


def _record_clashes(
    site: Site,
    change: Change,
    door: DoorIdentity,
    person: Person,
    clashes: Mapping[ClashKind, str | None],
) -> None:
    for kind, other in clashes.items():
        HubTables(change).add(
            Clash(person_uuid=person.uuid, kind=kind, door=door.name, other_uuid=other or None)
        )
    if clashes:
        reason = say("clash_found", "clashes with what the hub has: an admin must settle it")
        change.happenings.append(
            site.journal.entry(Event.CHANGED, f"door@{door.name}", person, reason)
        )
