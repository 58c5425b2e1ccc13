"""List and settle what clashed when a door's people came to the hub."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from palmgate.access.rights import BY_CLASH, Kind, whole_groups
from palmgate.errors import NotFoundError, PalmgateError
from palmgate.phrases import say, translated
from palmgate.recognition.model import train
from palmgate.service.hands.enrollment import add_hand
from palmgate.service.hub.adopting import ClashKind
from palmgate.service.people.merging import MERGED, union
from palmgate.service.people.people import rename_person
from palmgate.service.people.removal import remove_person
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.ledger.entries import LEFT, LIMITED, WITHDRAWN, Entry
from palmgate.store.records import Records
from palmgate.store.roster import PersonRow
from palmgate.store.schema import Clash
from palmgate.store.sharing.hub_tables import HubTables

_CAUSES: dict[str, str] = {
    ClashKind.ID: say("clash_id", "another person has their ID"),
    ClashKind.CARD: say("clash_card", "another person has their card"),
    ClashKind.HAND: say("clash_hand", "another ID has the same hand"),
    ClashKind.WITHDRAWN: say(
        "clash_withdrawn",
        "the door or the hub had suspended or removed them, or their access had ended",
    ),
    ClashKind.FORGOTTEN: say("clash_forgotten", "they were added after the hub's backup"),
}


class Settlement(StrEnum):
    KEEP = "keep"  # as a person of their own
    MERGE = "merge"  # into the other, who is the same person
    REMOVE = "remove"


@dataclass(frozen=True)
class ClashRecord:
    id: str
    name: str
    door: str
    kind: str
    words: str
    other_id: str | None
    other_name: str | None


def list_clashes(site: Site) -> list[ClashRecord]:
    with site.state.records() as records:
        found = [_record(site, records, clash) for clash in HubTables(records).clashes()]
    return sorted(found, key=lambda each: (each.door, each.id, each.kind))


def with_same_id_and_hand(clashes: Sequence[ClashRecord]) -> list[str]:
    """The IDs of those who share both with one person, and so are surely that person."""
    by_id, by_hand = (
        {(each.id, each.other_id) for each in clashes if each.kind == kind and each.other_id}
        for kind in (ClashKind.ID, ClashKind.HAND)
    )
    return sorted(person_id for person_id, _ in by_id & by_hand)


def settle(site: Site, person_id: str, how: Settlement, new_id: str | None, actor: str) -> None:
    with site.state.snapshots.copy_lock, site.administering():
        with site.state.records() as records:
            person = records.find_person(person_id)
            clashes = [
                each for each in HubTables(records).clashes() if each.person_uuid == person.uuid
            ]
            others = {each.kind: records.person_by_uuid(each.other_uuid or "") for each in clashes}
            twin, has_hands = others.get(ClashKind.HAND), bool(person.hands)
            has_twin = bool(twin and twin.hands and has_hands)
        if not clashes:
            raise NotFoundError(say("no_clash", "{id} has no clash to settle", id=person.id))
        if how is Settlement.KEEP:
            if has_twin:
                raise PalmgateError(
                    say(
                        "hand_needs_one_id",
                        "one hand cannot have two IDs: merge them, or erase the hands of one first",
                    )
                )
            kept_id = rename_person(site, person.id, new_id, actor).id if new_id else person.id
            _keep(site, kept_id, actor)
            return
        if how is Settlement.MERGE:
            if not (other := twin or next(filter(None, others.values()), None)):
                raise PalmgateError(
                    say("nobody_to_merge", "there is nobody to merge {id} with", id=person.id)
                )
            _merge(site, person.id, other.id, actor)
        remove_person(site, person.id, actor)


def _keep(site: Site, person_id: str, actor: str) -> None:
    with site.journal.transaction() as change:
        person = change.find_person(person_id)
        person.suspensions = _without_clash(person.suspensions)
        person.credentials = tuple(
            c for c in person.credentials if c.kind is not Kind.CLASHING_CARD
        )
        change.name(person.uuid, "suspensions")
        HubTables(change).drop_clashes(person.uuid)
        site.state.feed.touch([person.uuid])  # for a door that alone has refused them
        change.happenings.append(
            site.journal.entry(Event.CHANGED, actor, person, say("clash_settled", "clash settled"))
        )
        keys = [hand.uuid for hand in person.hands]
    site.hands.add_stored(keys)  # which may have been withheld


def _merge(site: Site, person_id: str, other_id: str, actor: str) -> None:
    """The other gains all that this one has, and the hands of the sides that they lack."""
    with site.state.records() as records:
        sides = {hand.side for hand in records.find_person(other_id).hands}
        moving = [hand for hand in records.find_person(person_id).hands if hand.side not in sides]
    placements = {hand: list(site.hands.placements(hand.uuid)) for hand in moving}
    models = {hand: train(each) for hand, each in placements.items()}
    with site.journal.transaction() as change:
        person, other = change.find_person(person_id), change.find_person(other_id)
        rows = {each.uuid: each for each in site.state.roster.by_uuids([person.uuid, other.uuid])}
        own, others = rows[person.uuid], rows[other.uuid]
        # Its own reason for a suspension or an end takes the place of the clash's.
        own.suspensions = _without_clash(own.suspensions)
        clash = HubTables(change).clash(other.uuid, ClashKind.WITHDRAWN)
        if clash and clash.other_uuid == person.uuid:
            others.suspensions = _without_clash(others.suspensions)
            change.session.delete(clash)
        both = union(others, own, site.local_time())
        # So that nothing is left to them if their removal is cut short.
        person.credentials = person.memberships = person.listings = ()
        change.session.flush()
        for name in MERGED:
            setattr(other, name, getattr(both, name))
        change.name(other.uuid)
        site.state.ledger.note(_still_taken(site, own, both))
        keys = [
            add_hand(site, change, other, placements[hand], models[hand], hand.consent_text)
            for hand in moving
        ]
        reason = say("merged", "merged with {id}", id=person.id)
        change.happenings.append(site.journal.entry(Event.CHANGED, actor, other, reason))
    site.hands.add_stored(keys)


def _without_clash(suspensions: Sequence[str]) -> tuple[str, ...]:
    return tuple(each for each in suspensions if each != BY_CLASH)


def _still_taken(site: Site, merged: PersonRow, both: PersonRow) -> list[Entry]:
    """What an admin took from the one, their list must not give to the other."""
    ledger = site.state.ledger
    has = {f"{LEFT} {group}" for group in whole_groups(both.memberships)} | {
        f"{WITHDRAWN} {ledger.hashed(card, key)}"
        for card in both.cards
        for key in ledger.hash_keys()
    }
    return [
        each._replace(subject=both.uuid)
        for each in ledger.about(merged.uuid)
        if each.kind in (LEFT, WITHDRAWN, LIMITED) and each.taken_by and each.key not in has
    ]


def _record(site: Site, records: Records, clash: Clash) -> ClashRecord:
    person, other = (
        records.person_by_uuid(each or "") for each in (clash.person_uuid, clash.other_uuid)
    )
    assert person
    words = translated(_CAUSES[clash.kind], site.settings.site.language)
    return ClashRecord(
        person.id,
        person.name,
        clash.door,
        clash.kind,
        words,
        *((other.id, other.name) if other else (None, None)),
    )
