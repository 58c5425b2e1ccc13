"""Find, add and change people."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial

from palmgate.access.details import Details
from palmgate.access.people import PersonError, clean_id, folded
from palmgate.access.pins import check_pin, hash_secret, secret_matches
from palmgate.courtesy import giving_way
from palmgate.errors import PalmgateError
from palmgate.service.people.admins import keeping_an_admin, refuse_last_admin
from palmgate.service.people.editor import Editor
from palmgate.service.site.site import Site
from palmgate.service.site.withdrawing import hold
from palmgate.store.audit import Event
from palmgate.store.database import DatabaseError
from palmgate.store.holds import Held
from palmgate.store.roster import PersonRow

PAGE_LENGTH = 1000


@dataclass(slots=True)
class PersonRecord:
    id: str
    name: str
    uuid: str
    hands: list[str]
    group: str | None
    card: str | None
    valid_from: date | None
    valid_until: date | None
    suspended: bool
    extra_unlock_s: float
    no_hand_until: date | None
    has_pin: bool
    has_duress_pin: bool
    role: str | None
    created_at: datetime

    @classmethod
    def of(cls, site: Site, person: PersonRow) -> "PersonRecord":
        return cls(
            person.id,
            person.name,
            person.uuid,
            list(person.sides),
            person.group,
            person.card,
            person.valid_from,
            person.valid_until,
            person.suspended_by is not None or site.state.holds.bars(person.uuid),
            person.extra_unlock_s,
            person.no_hand_until,
            person.has_pin,
            person.has_duress_pin,
            person.role,
            person.created_at,
        )


@dataclass(frozen=True)
class Found:
    total: int
    people: list[PersonRecord]


def people_after(site: Site, after_id: str) -> list[PersonRecord]:
    """One page, by ID."""
    return [PersonRecord.of(site, row) for row in site.state.roster.page(after_id, PAGE_LENGTH)]


def all_people(read_page: Callable[[str], list[PersonRecord]]) -> Iterator[PersonRecord]:
    after_id = ""
    while page := read_page(after_id):
        yield from giving_way(page)
        after_id = page[-1].id


def list_people(site: Site) -> list[PersonRecord]:
    return list(all_people(partial(people_after, site)))


def search_people(site: Site, text: str, offset: int, count: int) -> Found:
    """By any words of the name, ID or card, whatever their case and accents."""
    roster, exact = site.state.roster, text.strip()
    labels = roster.labels()
    keys = folded("\n".join(label for _, label in labels)).split("\n")  # at once, for speed
    matches = [(each != exact, key, each) for (each, _), key in zip(labels, keys, strict=False)]
    for word in folded(text).split():
        matches = [match for match in matches if word in match[1]]
    page = [roster.by_id(each) for *_, each in heapq.nsmallest(offset + count, matches)[offset:]]
    return Found(len(matches), [PersonRecord.of(site, row) for row in page if row])


def get_person(site: Site, person_id: str) -> PersonRecord:
    if row := site.state.roster.by_id(clean_id(person_id)):
        return PersonRecord.of(site, row)
    raise PersonError(f"nobody has the ID {person_id!r}")


def add_person(site: Site, person_id: str, details: Details, actor: str) -> PersonRecord:
    """Someone without a hand, for now or for good."""
    with site.administering():
        with site.journal.transaction() as change:
            if change.lookup_person(person_id):
                raise PersonError(f"the ID {person_id!r} is taken")
            person = change.new_person(person_id, site.clock.now().wall)
            reason = "; ".join(["added", *Editor(change).apply(person, details)])
            change.happenings.append(site.journal.entry(Event.CHANGED, actor, person.id, reason))
        return get_person(site, person_id)


def edit_person(site: Site, person_id: str, details: Details, actor: str) -> PersonRecord:
    with site.administering():
        try:
            _store_edit(site, person_id, details, actor)
        except DatabaseError as error:
            if not details.suspended:
                raise DatabaseError(f"{error}; only suspending or removing works now") from error
            _hold_suspension(site, person_id, actor)
            if details.model_fields_set != {"suspended"}:
                raise DatabaseError(f"suspended, but the rest was not saved: {error}") from error
        return get_person(site, person_id)


def set_pin(site: Site, person_id: str, pin: str | None, duress: bool, actor: str) -> None:
    """`None` removes it. Removing the PIN removes the duress PIN too."""
    pepper = site.state.keyring.pepper
    hashed = None if pin is None else hash_secret(check_pin(pin), pepper)
    reason = f"{'duress PIN' if duress else 'PIN'} {'removed' if pin is None else 'set'}"
    entry = site.journal.entry(Event.CHANGED, actor, clean_id(person_id), reason)
    with site.administering(), site.journal.transaction(entry) as change:
        person = change.find_person(person_id)
        if pin and duress and not person.pin_hash:
            raise PersonError("set an ordinary PIN before a duress PIN")
        if pin and secret_matches(person.pin_hash if duress else person.duress_hash, pin, pepper):
            raise PersonError("the PIN and the duress PIN must differ")
        if duress or pin is None:
            person.duress_hash = hashed
        if not duress:
            person.pin_hash = hashed


def catch_card(site: Site) -> str | None:
    """The card that was presented to the reader. Ask every second or sooner, until there is one."""
    if not (site.door and site.door.cards):
        raise PalmgateError("that needs the daemon running, with a reader on gpio.wiegand")
    card = site.door.cards.catch()
    return str(card) if card else None


def _store_edit(site: Site, person_id: str, details: Details, actor: str) -> None:
    with site.journal.transaction() as change, keeping_an_admin(site, change):
        person = change.find_person(person_id)
        if changed := "; ".join(Editor(change).apply(person, details)):
            change.happenings.append(site.journal.entry(Event.CHANGED, actor, person.id, changed))


def _hold_suspension(site: Site, person_id: str, actor: str) -> None:
    with site.state.records() as records:
        person = records.find_person(person_id)
        refuse_last_admin(site, records, person)
    entry = site.journal.entry(Event.CHANGED, actor, person.id, "suspended")
    hold(site, Held.SUSPENSION, person.uuid, entry)
