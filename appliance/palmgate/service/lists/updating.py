"""What one row makes of one person. A list changes only what it gave, and gives nothing back."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from palmgate.access.changes import FIELD_NAMES
from palmgate.access.comparing import ALLOWS_MORE
from palmgate.access.rights import (
    BY_DEFAULT,
    BY_IMPORT,
    BY_STATUS,
    Credential,
    Kind,
    Listing,
    Membership,
    in_order,
    is_a_list,
    list_giver,
    values_of,
    with_suspension,
)
from palmgate.access.validity import parse_limit
from palmgate.phrases import say
from palmgate.service.lists.vocabulary import Status
from palmgate.store.ledger.book import Ledger, Removals, id_mark
from palmgate.store.ledger.entries import LEFT, LIMITED, WITHDRAWN
from palmgate.store.roster import PersonRow

Needs = Literal["yes", "give_back"]


@dataclass(frozen=True)
class HeldBack:
    """Something that the list would widen, and that was left as it is."""

    id: str
    name: str
    field: str
    needs: Needs
    why: str


@dataclass(frozen=True)
class Consent:
    confirmed: bool  # to clear a date, or to widen one that the list did not give
    gives_back: bool  # what an admin took away


@dataclass(slots=True)
class Row:
    """What the list says of someone. None, or a date left out, is for a column that it lacks."""

    source: str | None
    is_an_edit: bool  # a row of palmgate's own export, by which an admin changes anything
    groups: Sequence[str] | None
    cards: Sequence[str] | None
    dates: dict[str, date | None]
    status: Status | None


def suspension_by(kind: str, source: str | None, person: PersonRow) -> str:
    return kind if source == person.source else f"{kind}:{source}"


class Updater:
    def __init__(self, ledger: Ledger, consent: Consent, actor: str) -> None:
        self._ledger, self._consent, self._actor = ledger, consent, actor
        self._taken = {each[:2]: each for each in ledger.everything() if each.taken_by}
        self._removals, self._hash_keys = Removals(ledger), ledger.hash_keys()
        self.held_back: list[HeldBack] = []

    def may_add(self, person_id: str, name: str) -> bool:
        if self._consent.gives_back or not self._removals.has([id_mark(person_id)]):
            return True
        why = say("held_removed", "an admin has removed them")
        self.held_back.append(HeldBack(person_id, name, "person", "give_back", why))
        return False

    def fill(self, person: PersonRow, row: Row) -> None:
        """For someone new."""
        giver = list_giver(row.source) if row.source else self._actor
        person.source = row.source
        person.memberships = in_order(Membership(name, giver) for name in row.groups or ())
        person.credentials = tuple(Credential(Kind.CARD, card, giver) for card in row.cards or ())
        person.valid_from, person.valid_until = map(row.dates.get, ("valid_from", "valid_until"))
        person.suspensions = (BY_STATUS,) if row.status is Status.SUSPENDED else ()
        if row.source:
            person.listings = (Listing(row.source, person.valid_from, person.valid_until),)

    def take_over(self, person: PersonRow, source: str | None) -> None:
        """What their old list gave is the new one's from now on."""
        old, giver = person.source, list_giver(source) if source else self._actor
        person.source = source
        if old is None:
            return
        person.memberships = in_order(
            replace(each, given_by=giver) if each.given_by == list_giver(old) else each
            for each in person.memberships
        )
        person.credentials = tuple(
            replace(each, given_by=giver) if each.given_by == list_giver(old) else each
            for each in person.credentials
        )
        inherited = [
            replace(each, source=source)
            for each in person.listings
            if each.source == old and source
        ]
        others = [each for each in person.listings if each.source not in (old, source)]
        person.listings = (*inherited, *others)
        own = [f"{kind}:{source}" for kind in (BY_IMPORT, BY_STATUS)]
        person.suspensions = with_suspension(
            each.partition(":")[0] if each in own else each for each in person.suspensions
        )

    def update(self, person: PersonRow, row: Row, listed_id: str) -> None:
        giver = self._actor if row.is_an_edit or not row.source else list_giver(row.source)
        listing = next((each for each in person.listings if each.source == row.source), None)
        # After a merge, a list's dates are those of its own memberships.
        dated = [each for each in person.memberships if each.given_by == giver]
        is_merged = len(person.listings) > 1 or any(m.valid_from or m.valid_until for m in dated)
        if row.groups is not None:
            self._set_groups(person, row, giver, listing if is_merged else None)
        if row.cards is not None:
            self._set_cards(person, row, giver)
        listed = {}
        for field, value in row.dates.items():
            is_own = is_merged and bool(dated) and not row.is_an_edit
            earlier = getattr(listing, field) if listing else None
            if is_own and not self._date_memberships(person, giver, field, earlier, value):
                continue
            if self._set_date(person, row, listing, field, may_narrow=not is_own):
                listed[field] = value
        self._set_suspension(person, row)
        if row.source and not (row.is_an_edit and listing):
            own_id = None if listed_id == person.id else listed_id
            now = replace(listing or Listing(row.source), id=own_id, **listed)  # type: ignore[arg-type]
            if now != listing:
                person.listings = (*(each for each in person.listings if each != listing), now)

    def _set_groups(self, person: PersonRow, row: Row, giver: str, dates: Listing | None) -> None:
        names: Collection[str] = row.groups or ()

        def is_own(membership: Membership) -> bool:
            return not membership.is_limited if row.is_an_edit else membership.given_by == giver

        def is_named(membership: Membership) -> bool:
            return membership.group in names or (
                not row.is_an_edit and membership.listed_as in names
            )

        own = {each.group for each in person.memberships if is_own(each)}
        if own == {*names}:
            return
        if not row.is_an_edit:
            own |= {each.listed_as for each in person.memberships if is_own(each)}
        new = [
            name
            for name in names
            if name not in own and self._may_give(person, f"{LEFT} {name}", name)
        ]
        span = (
            (dates.valid_from, dates.valid_until) if dates and not row.is_an_edit else (None, None)
        )
        kept = (
            each
            for each in person.memberships
            # The default group is only for someone whom nobody has given another.
            if (is_named(each) if is_own(each) else not (new and each.given_by == BY_DEFAULT))
        )
        person.memberships = in_order([*kept, *(Membership(name, giver, *span) for name in new)])

    def _set_cards(self, person: PersonRow, row: Row, giver: str) -> None:
        """A card that it names is the list's from then on, so that it can withdraw a lost one."""
        cards, had, kept = row.cards or (), person.cards, []
        for each in person.credentials:
            if each.kind is Kind.CARD and each.value in cards:
                is_settled = row.is_an_edit or is_a_list(each.given_by)
                kept.append(each if is_settled else replace(each, given_by=giver))
            elif each.kind is not Kind.CARD or not (row.is_an_edit or each.given_by == giver):
                kept.append(each)
        # One that clashed at a join waits for an admin, and must not hold up the whole list.
        clashing = values_of(person.credentials, Kind.CLASHING_CARD)
        for card in (each for each in cards if each not in had and each not in clashing):
            keys = (f"{WITHDRAWN} {self._ledger.hashed(card, key)}" for key in self._hash_keys)
            if all(self._may_give(person, key, None) for key in keys):
                kept.append(Credential(Kind.CARD, card, giver))
        person.credentials = tuple(kept)

    def _may_give(self, person: PersonRow, key: str, group: str | None) -> bool:
        taken = self._taken.get((person.uuid, key))
        if self._consent.gives_back or taken is None or is_a_list(taken.taken_by):
            return True
        if group:
            why = say(
                "held_group", "an admin has ended or limited their time in {name}", name=group
            )
            self._hold(person, "groups", "give_back", why)
        else:
            self._hold(
                person, "card", "give_back", say("held_card", "an admin has withdrawn the card")
            )
        return False

    def _set_date(
        self, person: PersonRow, row: Row, listing: Listing | None, field: str, *, may_narrow: bool
    ) -> bool:
        """Returns false if the row's date is still waiting for a yes."""
        wanted, present, more = row.dates[field], getattr(person, field), ALLOWS_MORE[field]
        listed = getattr(listing, field) if listing else None
        if not more(wanted, present):
            is_extended = listing and not row.is_an_edit and more(present, listed)
            if may_narrow and more(present, wanted) and (more(listed, wanted) or not is_extended):
                setattr(person, field, wanted)
            return True
        limit = self._taken.get((person.uuid, f"{LIMITED} {field}"))
        if limit and more(wanted, furthest := parse_limit(json.loads(limit.value))):
            if listed and not (wanted or self._may_widen(person, field, wanted, is_own=True)):
                return False  # giving back the list's date is no yes to having none
            if not self._consent.gives_back:
                self._hold_narrowed(person, field)
                wanted = furthest if listing and more(furthest, present) else present
            setattr(person, field, wanted)
            return True
        narrowed = self._taken.get((person.uuid, field))
        is_own = listing and (
            not more(listed, present)
            or (narrowed and narrowed.taken_by == list_giver(listing.source))
        )
        if not self._may_widen(person, field, wanted, is_own=bool(is_own or row.is_an_edit)):
            return False
        setattr(person, field, wanted)
        return True

    def _date_memberships(
        self, person: PersonRow, giver: str, field: str, listed: date | None, wanted: date | None
    ) -> bool:
        """As `_set_date`. A date that differs from the `listed` one was an admin's."""
        more, memberships = ALLOWS_MORE[field], []
        for each in person.memberships:
            present, is_kept = getattr(each, field), each.given_by != giver
            if not is_kept and more(wanted, present):
                if not self._may_widen(person, field, wanted, is_own=True):
                    return False
                if is_kept := more(listed, present) and not self._consent.gives_back:
                    self._hold_narrowed(person, field)
            elif more(present, listed) and not more(listed, wanted):
                is_kept = is_kept or present is not None
            memberships.append(each if is_kept else replace(each, **{field: wanted}))  # type: ignore[arg-type]
        person.memberships = in_order(memberships)
        return True

    def _hold_narrowed(self, person: PersonRow, field: str) -> None:
        why = say("held_date", "an admin has narrowed the {field}", field=FIELD_NAMES[field])
        self._hold(person, field, "give_back", why)

    def _may_widen(
        self, person: PersonRow, field: str, wanted: date | None, *, is_own: bool
    ) -> bool:
        if self._consent.confirmed or (wanted and is_own):
            return True
        what = FIELD_NAMES[field]
        why = (
            say(
                "held_others_date",
                "the list would widen the {field} that it did not give",
                field=what,
            )
            if wanted
            else say("held_blank", "a blank cell would clear the {field}", field=what)
        )
        self._hold(person, field, "yes", why)
        return False

    def _set_suspension(self, person: PersonRow, row: Row) -> None:
        """They are no longer missing. A list without statuses lifts nothing else."""
        if not person.suspensions and row.status is not Status.SUSPENDED:
            return
        missing, by_status = (
            suspension_by(each, row.source, person) for each in (BY_IMPORT, BY_STATUS)
        )
        lifted = {missing, by_status} if row.status else {missing}
        kept = [each for each in person.suspensions if each not in lifted]
        # An export only repeats a suspension that they have, whoever made it.
        is_new = row.status is Status.SUSPENDED and not (row.is_an_edit and person.suspensions)
        if row.status is not Status.SUSPENDED or is_new:
            person.suspensions = with_suspension(kept, *[by_status] * is_new)

    def _hold(self, person: PersonRow, field: str, needs: Needs, why: str) -> None:
        if (held := HeldBack(person.id, person.name, field, needs, why)) not in self.held_back[-4:]:
            self.held_back.append(held)
