"""Find, add and change people."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial

from palmgate.access.changes import SUSPENDED
from palmgate.access.details import Details
from palmgate.access.people import PersonError, UnknownPersonError, clean_id
from palmgate.access.rights import Credential, Kind, Membership, under_old_id
from palmgate.access.validity import Limit, Standing, standing
from palmgate.courtesy import giving_way
from palmgate.errors import PalmgateError
from palmgate.phrases import joined, say
from palmgate.service.people.admins import keeping_an_admin, refuse_last_admin
from palmgate.service.people.editor import Editor
from palmgate.service.site.forwarding import at_the_hub
from palmgate.service.site.site import Site
from palmgate.service.site.withdrawing import hold
from palmgate.store.audit import Event
from palmgate.store.database import DatabaseError
from palmgate.store.holds import Held
from palmgate.store.records import Records
from palmgate.store.roster import PersonRow, Search

PAGE_LENGTH = 1000


@dataclass(frozen=True, slots=True)
class CredentialRecord:
    kind: Kind
    card: str | None
    given_by: str
    no_hand_until: date | None  # the last day on which it replaces the hand


@dataclass(slots=True)
class PersonRecord:
    id: str
    name: str
    uuid: str
    hands: list[str]
    group: str | None  # the first of `groups`
    card: str | None  # the first of `cards`
    valid_from: Limit | None
    valid_until: Limit | None
    suspended: bool
    extra_unlock_s: float
    no_hand_until: date | None
    has_pin: bool
    has_duress_pin: bool
    role: str | None
    created_at: datetime
    groups: list[str]
    source: str | None
    guardian: str | None
    is_visitor: bool
    state: Standing
    cards: list[str]
    memberships: list[Membership]
    credentials: list[CredentialRecord]
    suspended_by: list[str]
    uses: int | None  # of a pass
    used: int

    def with_masked_cards(self) -> "PersonRecord":
        """Enough to tell two cards apart, and too little to copy one."""
        masked = {card: f"…{card.rpartition(':')[2][1:][-2:]}" for card in self.cards}
        return replace(
            self,
            card=masked.get(self.card or ""),
            cards=list(masked.values()),
            credentials=[replace(c, card=masked.get(c.card or "")) for c in self.credentials],
        )


def records_of(site: Site, people: Iterable[PersonRow]) -> list[PersonRecord]:
    local, bars, records = site.local_time(), site.state.holds.bars, []
    for each in people:
        suspended, groups, cards = (
            bool(each.suspensions) or bars(each.uuid),
            each.groups,
            each.cards,
        )
        records.append(
            PersonRecord(
                each.id,
                each.name,
                each.uuid,
                list(each.sides),
                groups[0] if groups else None,
                cards[0] if cards else None,
                each.valid_from,
                each.valid_until,
                suspended,
                each.extra_unlock_s,
                each.no_hand_until,
                each.has_pin,
                any(credential.kind is Kind.DURESS_PIN for credential in each.credentials),
                each.role,
                each.created_at,
                groups,
                each.source,
                each.guardian,
                each.is_visitor,
                standing(suspended, each.valid_from, each.valid_until, local),
                cards,
                list(each.memberships),
                [_credential_record(each, credential) for credential in each.credentials],
                list(each.suspensions),
                each.uses,
                each.used,
            )
        )
    return records


def _credential_record(person: PersonRow, credential: Credential) -> CredentialRecord:
    card = credential.value if credential.kind is Kind.CARD else None
    until = person.no_hand_until and min(person.no_hand_until, credential.no_hand_until)
    return CredentialRecord(credential.kind, card, credential.given_by, until)


@dataclass(frozen=True)
class Found:
    total: int
    people: list[PersonRecord]


def people_after(site: Site, after_id: str) -> list[PersonRecord]:
    """The next page of people, in the order of their IDs."""
    return records_of(site, site.state.roster.page(after_id, PAGE_LENGTH))


def all_people(read_page: Callable[[str], list[PersonRecord]]) -> Iterator[PersonRecord]:
    after_id = ""
    while page := read_page(after_id):
        yield from giving_way(page)
        after_id = page[-1].id


def list_people(site: Site) -> list[PersonRecord]:
    return list(all_people(partial(people_after, site)))


def search_people(site: Site, wanted: Search, offset: int, count: int) -> Found:
    total, page = site.state.roster.search(wanted, offset, count, site.local_time())
    return Found(total, records_of(site, page))


def get_person(site: Site, person_id: str) -> PersonRecord:
    if row := site.state.roster.by_id(clean_id(person_id)):
        return records_of(site, [row])[0]
    raise UnknownPersonError(person_id)


@at_the_hub
def add_person(
    site: Site, person_id: str, details: Details, actor: str, may_overrule: bool = True
) -> PersonRecord:
    """Add someone who has no hand enrolled yet, or never will."""
    with site.administering():
        with site.journal.transaction() as change:
            refuse_taken_id(change, person_id)
            editor = Editor(site, change, actor, may_overrule=may_overrule)
            person, changed = editor.add(person_id, details)
            reason = joined([say("added", "added"), *changed])
            change.happenings.append(site.journal.entry(Event.CHANGED, actor, person, reason))
        return get_person(site, person_id)


@at_the_hub
def put_person(
    site: Site, person_id: str, details: Details, actor: str, may_overrule: bool = True
) -> PersonRecord:
    """Add them, or change them if the ID is known."""
    with site.admin_lock:
        save = edit_person if site.state.roster.by_id(clean_id(person_id)) else add_person
        return save(site, person_id, details, actor, may_overrule)


@at_the_hub
def rename_person(site: Site, person_id: str, new_id: str, actor: str) -> PersonRecord:
    """Give them another ID. Their hands, rights, log entries and rows on lists stay theirs."""
    with site.administering():
        with site.journal.transaction() as change:
            person = change.find_person(person_id)
            refuse_taken_id(change, new_id)
            reason = say("id_changed", "ID changed from {old}", old=person.id)
            if person.name == person.id:
                person.name = clean_id(new_id)
            person.listings = under_old_id(person.listings, person.id)
            person.id = clean_id(new_id)
            change.happenings.append(site.journal.entry(Event.CHANGED, actor, person, reason))
        return get_person(site, new_id)


def refuse_taken_id(records: Records, person_id: str) -> None:
    if records.lookup_person(person_id):
        raise PersonError(say("id_taken", "the ID {id!r} is taken", id=person_id), field="id")


@at_the_hub
def edit_people(
    site: Site, person_ids: list[str], details: Details, actor: str, may_overrule: bool = True
) -> None:
    """Make the same change to several people: to all of them, or on an error to none."""
    with site.administering():
        _edit(site, person_ids, details, actor, may_overrule)


@at_the_hub
def edit_person(
    site: Site, person_id: str, details: Details, actor: str, may_overrule: bool = True
) -> PersonRecord:
    with site.administering():
        _edit(site, [person_id], details, actor, may_overrule)
        return get_person(site, person_id)


@at_the_hub
def set_pin(site: Site, person_id: str, pin: str | None, duress: bool, actor: str) -> None:
    """Set a PIN, or with `None` remove it."""
    with site.administering(), site.journal.transaction() as change:
        person = change.find_person(person_id)
        kind = Kind.DURESS_PIN if duress else Kind.PIN
        reason = Editor(site, change, actor).set_pin(person, pin, kind)
        change.happenings.append(site.journal.entry(Event.CHANGED, actor, person, reason))


def catch_card(site: Site) -> str | None:
    """The card that was presented to the reader. Ask every second or sooner, until there is one."""
    if not (site.door and site.door.cards):
        raise PalmgateError(
            say("no_reader", "that needs the daemon running, with a reader on gpio.wiegand")
        )
    card = site.door.cards.catch()
    return str(card) if card else None


def _edit(
    site: Site, person_ids: list[str], details: Details, actor: str, may_overrule: bool
) -> None:
    """Store the change. A suspension holds even if the disk cannot take it."""
    try:
        _store_edits(site, person_ids, details, actor, may_overrule)
    except DatabaseError as error:
        if not details.suspended:
            raise DatabaseError(
                say(
                    "only_withdrawing_works",
                    "{cause}; only suspending or removing works now",
                    cause=error,
                )
            ) from error
        _hold_suspensions(site, person_ids, actor)
        if details.model_fields_set - {"suspended"}:
            raise DatabaseError(
                say("only_suspended", "suspended, but the rest was not saved: {cause}", cause=error)
            ) from error


def _store_edits(
    site: Site, person_ids: list[str], details: Details, actor: str, may_overrule: bool
) -> None:
    with site.journal.transaction() as change, keeping_an_admin(site, change):
        editor = Editor(site, change, actor, may_overrule=may_overrule)
        for person in giving_way(change.find_people(person_ids)):
            if changed := editor.apply(person, details):
                change.happenings.append(
                    site.journal.entry(Event.CHANGED, actor, person, joined(changed))
                )


def _hold_suspensions(site: Site, person_ids: list[str], actor: str) -> None:
    with site.state.records() as records:
        people = records.find_people(person_ids)
        refuse_last_admin(site, records, *people)
    entries = [site.journal.entry(Event.CHANGED, actor, each, SUSPENDED) for each in people]
    hold(site, Held.SUSPENSION, [each.uuid for each in people], *entries)
