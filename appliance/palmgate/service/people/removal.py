"""Remove people, and erase them or their hands from every copy that the kiosk holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from palmgate.access.people import UnknownPersonError, clean_id
from palmgate.access.rights import BY_ADMIN
from palmgate.errors import NotFoundError
from palmgate.phrases import say
from palmgate.service.people.admins import refuse_last_admin
from palmgate.service.people.editor import refuse_overruling
from palmgate.service.site.forwarding import at_the_hub
from palmgate.service.site.reasons import HANDS
from palmgate.service.site.site import Site
from palmgate.service.site.withdrawing import require_lasting
from palmgate.store.audit import Event
from palmgate.store.files import StateError
from palmgate.store.holds import Held
from palmgate.store.ledger import noting
from palmgate.store.ledger.entries import REMOVED, Entry
from palmgate.store.schema import Person
from palmgate.vision.side import Side

if TYPE_CHECKING:
    from palmgate.store.sharing.copies import PersonCopy

COPY_PATIENCE_S = 2.0
_PART = "removal"


@at_the_hub
def remove_person(site: Site, person_id: str, actor: str, may_overrule: bool = True) -> bool:
    """Refuse them at once, then erase them. Returns false if erasing has to wait."""
    if site.state.roster.by_id(clean_id(person_id)) is None:
        _remove_from_replaced_state(site, clean_id(person_id), actor)
        return True
    return remove_people(site, [person_id], actor, may_overrule)


@at_the_hub
def remove_people(site: Site, person_ids: list[str], actor: str, may_overrule: bool = True) -> bool:
    """All of them, or on an error none."""
    holds = site.state.holds
    with site.administering(), site.state.records() as records:
        people = records.find_people(person_ids)
        refuse_last_admin(site, records, *people)
        for person in people:  # or adding them again would lift the suspension
            refuse_overruling(person, may_overrule=may_overrule)
        is_kept = holds.place(Held.REMOVAL, *(person.uuid for person in people), actor=actor)
        site.hands.update({}, [hand.uuid for person in people for hand in person.hands])
    erase_removed(site)
    if waiting := [person for person in people if holds.has(Held.REMOVAL, person.uuid)]:
        require_lasting(site, is_kept)
        reason = say("removal_pending", "removed, and not yet erased")
        site.journal.record(*(site.journal.entry(Event.CHANGED, actor, p, reason) for p in waiting))
    return not waiting


@at_the_hub
def erase_hands(site: Site, person_id: str, side: Side | None, actor: str) -> list[str]:
    """Erase one hand or both, and keep the person. Returns the sides that were erased."""
    with site.state.snapshots.copy_lock, site.administering():
        with site.state.records() as records:
            person = records.find_person(person_id)
            hands = [hand for hand in person.hands if side in (None, hand.side)]
        if not hands:
            raise NotFoundError(say("no_such_hand", "{id} has no such hand enrolled", id=person.id))
        with site.journal.transaction():
            site.state.ledger.note([entry for hand in hands for entry in noting.of_hand(hand)])
        if side and len(hands) < len(person.hands):
            erase_one_hand(site, person, side, actor)
        else:
            erase(
                site,
                person.uuid,
                Event.PURGED,
                actor,
                say("hands_erased", "hands erased on request"),
            )
    return [hand.side for hand in hands]


def erase_one_hand(site: Site, person: Person, side: str, actor: str) -> None:
    """Erase one of two hands. Call it while holding the copy lock and the admin lock."""
    stop_matching(site, [hand.uuid for hand in person.hands if hand.side == side])
    site.state.snapshots.erase_hand(person.uuid, side)
    reason = say("hand_erased", "{hand} erased on request", hand=HANDS[side])
    with site.journal.transaction(
        site.journal.entry(Event.PURGED, actor, person, reason)
    ) as change:
        stored = change.find_person(person.id)
        stored.hands = [hand for hand in stored.hands if hand.side != side]


def finish_removals(site: Site) -> None:
    """Erase removed people whom a crash, a full disk or an old copy left in the database."""
    site.state.holds.place(Held.REMOVAL, *site.state.ledger.removed_but_present())
    erase_removed(site)


def erase_removed(site: Site) -> None:
    """Erase those who were removed. A backup under way or a full disk puts that off."""
    state = site.state
    if not state.holds.of_kinds(Held.REMOVAL):
        return
    if not state.snapshots.copy_lock.acquire(timeout=COPY_PATIENCE_S):
        return
    try:
        for (kind, uuid), actor in state.holds.of_kinds(Held.REMOVAL).items():
            with site.admin_lock:
                reason = None if actor else say("removed_earlier", "was removed earlier")
                erase(site, uuid, Event.REMOVED, actor or "door", reason)
                state.holds.release(kind, uuid)
        site.journal.set_fault(_PART, None)
    except (StateError, OSError) as error:
        if _PART not in site.faults:
            site.journal.set_fault(
                _PART,
                say(
                    "not_erased_yet",
                    "someone removed is refused, but is not erased yet: {cause}",
                    cause=error,
                ),
            )
    finally:
        state.snapshots.copy_lock.release()


def erase(site: Site, uuid: str, event: Event, actor: str, reason: str | None) -> None:
    """Erase a person or, for `Event.PURGED`, their hands.

    Call it while holding the copy lock and the admin lock. The database goes last, so that whatever
    is interrupted is found there and done again.
    """
    only_hands = event is Event.PURGED
    with site.state.records() as records:
        if (person := records.person_by_uuid(uuid)) is None:
            return
        keys = [hand.uuid for hand in person.hands]
    stop_matching(site, keys)
    site.state.keyring.destroy_person_key(uuid)
    site.state.snapshots.erase(uuid, only_hands=only_hands)
    if not only_hands:
        _erase_namesakes(site, person.id)
    with site.journal.transaction() as change:
        person = change.find_person(person.id)
        change.happenings.append(site.journal.entry(event, actor, person, reason))
        if only_hands:
            person.hands.clear()
        else:
            change.delete(person)


def forget_hands(site: Site, person: PersonCopy, kept: Mapping[str, str]) -> None:
    """Erase from memory and old copies each of their hands that is not `kept`.

    `kept` has keys by side. Call it while holding the copy lock and the admin lock.
    """
    stop_matching(site, [key for key in person.hands.values() if key not in kept.values()])
    if person.hands and not kept:
        site.state.keyring.destroy_person_key(person.uuid)
        site.state.snapshots.erase(person.uuid, only_hands=True)
    elif erased := person.hands.keys() - kept.keys():
        site.state.snapshots.erase_hand(person.uuid, erased.pop())


def stop_matching(site: Site, keys: list[str]) -> None:
    if not keys:
        return
    site.hands.update({}, keys)
    with site.decision_lock:  # a decision that began before may have loaded their models again
        for key in keys:
            site.hands.forget_model(key)


def _remove_from_replaced_state(site: Site, person_id: str, actor: str) -> None:
    if not _erase_namesakes(site, person_id):
        raise UnknownPersonError(person_id)
    reason = say("removed_from_replaced", "from what a restore replaced")
    site.journal.record(
        replace(site.journal.entry(Event.REMOVED, actor, reason=reason), person=person_id)
    )


def _erase_namesakes(site: Site, person_id: str) -> bool:
    """Erase people with this ID who are only in the state that a restore replaced."""
    state = site.state
    with state.snapshots.copy_lock:
        if uuids := state.snapshots.replaced_people(person_id):
            uuids -= state.roster.uuids()
        if uuids:
            with site.journal.transaction():
                state.ledger.note([Entry(uuid, REMOVED, 0, "[]", BY_ADMIN) for uuid in uuids])
        for uuid in uuids:
            state.keyring.destroy_person_key(uuid)
            state.snapshots.erase(uuid, only_hands=False)
    return bool(uuids)
