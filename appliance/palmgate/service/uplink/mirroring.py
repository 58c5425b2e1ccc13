"""Put the hub's changes in force at this door."""

from palmgate.access.policy import Grants
from palmgate.phrases import say
from palmgate.service.people.removal import forget_hands, stop_matching
from palmgate.service.protocol.messages import Changes, Rules
from palmgate.service.protocol.sealing import REPLAYED, RefusedError
from palmgate.service.site.hub_link import UNREACHABLE, HubLink, HubUnreachableError
from palmgate.service.site.site import Site
from palmgate.store import facts
from palmgate.store.audit import Event
from palmgate.store.files import StateError
from palmgate.store.holds import Held
from palmgate.store.ledger.entries import FALSE, REMOVED
from palmgate.store.sharing.copies import HandCopy, PersonCopy
from palmgate.store.sharing.mirror import Mirror

_ERASED = say("erased_here", "erased from this door")


def apply_changes(site: Site, link: HubLink, changes: Changes) -> None:
    """The cursor moves in the same transaction, so a kill at any point only repeats the page."""
    state, membership = site.state, link.membership
    is_next = (changes.epoch, changes.after) == (membership.epoch, membership.cursor)
    if not is_next or changes.through < changes.after:
        raise RefusedError(REPLAYED)
    leaving = state.copies.people([*changes.removed, *changes.elsewhere])
    before = state.copies.people(person.uuid for person in changes.people)
    state.holds.place(Held.BAR, *leaving, *state.copies.unsuspended(changes.barred))
    try:
        with state.snapshots.copy_lock, site.administering():
            refuse_if_joined_anew(site)
            _erase(site, changes, leaving, before)
            _store(site, link, changes, leaving)
    except (StateError, OSError):
        # What could not be stored may have narrowed their rights.
        state.holds.place(Held.BAR, *before, *_with_other_hours(site, changes.rules))
        raise


def refuse_if_joined_anew(site: Site) -> None:
    """Call it under the admin lock, before storing anything of the old membership."""
    if site.restart.is_set():
        raise HubUnreachableError(UNREACHABLE)


def _with_other_hours(site: Site, rules: Rules | None) -> list[str]:
    if rules is None:
        return []
    changed = {
        name
        for name, old in site.state.entrants.grants().items()
        if rules.groups.get(name, Grants({})).hours_at(rules.door) != old.hours_at(site.this_door)
    }
    return [each.uuid for each in site.state.roster.everyone() if changed & {*each.groups}]


def add_hands(site: Site, asked_for: list[str], hands: list[HandCopy]) -> None:
    """One that the hub did not send has changed or is damaged, and is awaited no longer."""
    added = []
    with site.administering():
        with site.journal.transaction() as change:
            for hand in hands:
                person = change.person_by_uuid(hand.person_uuid)
                if (
                    person
                    and hand.uuid in asked_for
                    and all(each.side != hand.side for each in person.hands)
                ):
                    site.state.copies.add_hand(
                        change.session, person, hand, site.clock.now().steady
                    )
                    added.append(hand.uuid)
            Mirror(change).stop_awaiting(asked_for)
        site.hands.add_stored(added)


def _erase(
    site: Site, changes: Changes, leaving: dict[str, PersonCopy], before: dict[str, PersonCopy]
) -> None:
    """All that is outside the database, which goes last so that an interruption is noticed."""
    state = site.state
    stop_matching(site, [key for person in leaving.values() for key in person.hands.values()])
    for uuid in leaving:
        state.keyring.destroy_person_key(uuid)
    if leaving:
        state.snapshots.erase(*leaving, only_hands=False)
    for person in changes.people:
        if old := before.get(person.uuid):
            # A hand that is new may follow one that was erased while this door was away.
            forget_hands(site, old, dict(old.hands.items() & person.hands.items()))


def _store(site: Site, link: HubLink, changes: Changes, leaving: dict[str, PersonCopy]) -> None:
    state, rules = site.state, changes.rules
    if rules:
        state.secrets.learn(rules.peppers)
    people = changes.people
    # The hub has had our keepsakes, so it has these only because an admin asked for that.
    known = state.ledger.about(*(person.uuid for person in people))
    revived = {each.subject for each in known if each.key == REMOVED and each.value != FALSE}
    moved_on = link.membership.model_copy(update={"cursor": changes.through})
    with site.journal.transaction() as change:
        mirror, change.confirmed = Mirror(change), True  # at the hub
        if rules:
            mirror.set_rules(rules.groups, rules.holidays)
            state.facts.set(facts.THIS_DOOR, rules.door)
            state.facts.set(facts.DEFAULT_GROUP, rules.default_group)
        mirror.remove(leaving)
        mirror.put(people)
        mirror.drop_keepsakes(revived)
        mirror.keep(changes.keepsakes)
        state.facts.set(facts.MEMBERSHIP, moved_on)
        change.happenings += [
            site.journal.entry(Event.PURGED, "hub", each, _ERASED) for each in leaving.values()
        ]
    if rules:
        site.this_door = rules.door
    link.membership = moved_on
