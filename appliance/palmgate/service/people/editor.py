"""Apply an admin's details to people, with the checks that every way of editing shares."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from palmgate.access.changes import described
from palmgate.access.details import Details
from palmgate.access.people import PersonError, clean_card, clean_name
from palmgate.access.pins import check_pin
from palmgate.access.rights import (
    BY_ADMIN,
    BY_DEFAULT,
    BY_ENROLLER,
    FIRM_SUSPENSIONS,
    Credential,
    Kind,
    Membership,
    in_order,
    is_a_list,
    moved,
    values_of,
    with_suspension,
)
from palmgate.access.roles import ForbiddenError
from palmgate.access.validity import ends_at, on_site_clock, starts_at
from palmgate.phrases import say
from palmgate.service.people.groups import Groups
from palmgate.service.site.site import Site
from palmgate.store.facts import DEFAULT_GROUP
from palmgate.store.plan import Change
from palmgate.store.schema import Person

_GROUP_DATES = {"groups_from", "groups_until"}
_GROUP_FIELDS = {"groups", "group", "add_groups", "remove_groups", "move_groups", *_GROUP_DATES}
_CARD_FIELDS = {"cards", "card", "add_cards", "remove_cards"}
_PLAIN_FIELDS = ("extra_unlock_s", "no_hand_until")
# The rights that an admin names, and so may widen, by giving each field.
_NAMED_BY = {
    **dict.fromkeys(_GROUP_FIELDS - {"remove_groups"}, ("memberships",)),
    **dict.fromkeys({*_CARD_FIELDS, "pin"} - {"remove_cards"}, ("credentials",)),
    "no_hand_until": ("no_hand_until", "credentials"),
    "suspended": ("suspensions",),
    "valid_from": ("valid_from",),
    "valid_until": ("valid_until",),
}


class Editor:
    def __init__(
        self, site: Site, change: Change, actor: str, *, may_overrule: bool = True
    ) -> None:
        """`actor` becomes the giver. An enroller may not overrule an admin's suspension."""
        self._site, self._change, self._actor = site, change, actor
        self._may_overrule, self.groups = may_overrule, Groups(change)

    def add(self, person_id: str, details: Details) -> tuple[Person, list[str]]:
        """A new person. Unless the details say anything of groups, they join the default one."""
        person = self._change.new_person(person_id, self._site.clock.now().wall)
        self._change.name(person.uuid)
        changed = []
        if details.model_fields_set.isdisjoint(_GROUP_FIELDS):
            default = self._site.state.facts.get(DEFAULT_GROUP)
            person.memberships = (Membership(default, BY_DEFAULT),) if default else ()
            changed.append(described("memberships", person.memberships))
        return person, [*changed, *self.apply(person, details)]

    def apply(self, person: Person, details: Details) -> list[str]:
        """Change the person, and return each change in the log's words."""
        was = person.valid_from, person.valid_until
        words = []
        for field, value in self._wanted(person, details):
            if getattr(person, field) != value:
                setattr(person, field, value)
                words.append(described(field, value))
        words += self._set_cards(person, details)
        if "pin" in details.model_fields_set:
            words.append(self.set_pin(person, details.pin, Kind.PIN))
        if "no_hand_until" in details.model_fields_set:  # which now goes for each of them alike
            person.credentials = tuple(
                replace(each, no_hand_until=date.max) for each in person.credentials
            )
        # A restore or a list may leave them so, which must not stop a suspension.
        if not details.model_fields_set.isdisjoint(["valid_from", "valid_until"]):
            refuse_backward_dates(person.valid_from, person.valid_until)
        is_longer = starts_at(person.valid_from) < starts_at(was[0])
        if person.visitor_since and (is_longer or ends_at(person.valid_until) > ends_at(was[1])):
            self.refuse_long_pass(person)
        for field in details.model_fields_set & _NAMED_BY.keys():
            self._change.name(person.uuid, *_NAMED_BY[field])
        return words

    def set_pin(self, person: Person, pin: str | None, kind: Kind) -> str:
        """Removing the PIN removes the duress PIN too."""
        secrets, is_duress = self._site.state.secrets, kind is Kind.DURESS_PIN
        others = values_of(person.credentials, Kind.PIN if is_duress else Kind.DURESS_PIN)
        gone = {kind, Kind.DURESS_PIN} if pin is None else {kind}
        kept = [each for each in person.credentials if each.kind not in gone]
        if pin is not None:
            check_pin(pin)
            if is_duress and not others:
                raise PersonError(
                    say("duress_needs_pin", "set an ordinary PIN before a duress PIN")
                )
            if any(secrets.matches(each, pin) for each in others):
                raise PersonError(say("pins_must_differ", "the PIN and the duress PIN must differ"))
            kept.append(Credential(kind, secrets.hash(pin), self._actor))
            self._change.name(person.uuid, "credentials")
        person.credentials = tuple(kept)
        if not is_duress:
            person.pass_digest = None
        what = say("duress_pin", "duress PIN") if is_duress else say("pin", "PIN")
        if pin is None:
            return say("pin_removed", "{what} removed", what=what)
        return say("field_set", "{field} set", field=what)

    def refuse_long_pass(self, visitor: Person) -> None:
        days = self._site.settings.passes.longest_days
        start = max(starts_at(visitor.valid_from), self._site.local_time().replace(tzinfo=None))
        if ends_at(visitor.valid_until) - start > timedelta(days + 1):  # the last day is included
            raise PersonError(
                say("pass_too_long", "a pass needs an end, within {days} days", days=days),
                field="valid_until",
            )

    def _wanted(self, person: Person, details: Details) -> Iterator[tuple[str, Any]]:
        given = details.model_fields_set
        if "name" in given:
            yield "name", clean_name(details.name) or person.id
        if not given.isdisjoint(_GROUP_FIELDS):
            yield "memberships", self._memberships(person, details)
        for field in ("valid_from", "valid_until"):
            if field in given:
                yield field, self._on_site_clock(getattr(details, field))
        if "guardian" in given:
            yield "guardian", clean_name(details.guardian or "") or None
        yield from ((field, getattr(details, field)) for field in _PLAIN_FIELDS if field in given)
        if details.suspended:
            by = BY_ADMIN if self._may_overrule else BY_ENROLLER
            yield "suspensions", with_suspension(person.suspensions, by)
        elif "suspended" in given:
            refuse_overruling(person, may_overrule=self._may_overrule)
            yield "suspensions", ()

    def _memberships(self, person: Person, details: Details) -> tuple[Membership, ...]:
        def found(names: list[str]) -> set[str]:
            return {self.groups.find(name).name for name in names}

        whole, added = details.whole_list("group"), found(details.add_groups)
        kept, named = list(person.memberships), added | found(whole or [])
        if whole is not None:
            # The doors of a pass are not among their groups, and stay unless a group replaces them.
            kept = [each for each in kept if each.group in named or not (each.group or named)]
            added |= named - {each.group for each in kept}
        first, last = map(self._on_site_clock, (details.groups_from, details.groups_until))
        if has_dates := not details.model_fields_set.isdisjoint(_GROUP_DATES):
            refuse_backward_dates(first, last)
            if not (added := named):
                raise PersonError(
                    say("dates_need_group", "name the groups that these dates are for"),
                    field="groups",
                )
        for group in added:
            # A list's stays beside it, so that either can end without the other.
            stays = [
                m for m in kept if m.group != group or (is_a_list(m.given_by) and not has_dates)
            ]
            own = Membership(group, self._actor, first, last)
            same = (m for m in kept if m not in stays and replace(m, given_by=self._actor) == own)
            kept = [*stays, next((m for m in same if _is_an_admins(m)), own)]
        for names in details.move_groups.items():
            old, new = (self.groups.find(name).name for name in names)
            kept = list(moved(kept, old, new, self._actor))
        removed = found(details.remove_groups)
        memberships = in_order(each for each in kept if each.group not in removed)
        return person.memberships if {*memberships} == {*person.memberships} else memberships

    def _set_cards(self, person: Person, details: Details) -> list[str]:
        if details.model_fields_set.isdisjoint(_CARD_FIELDS):
            return []
        had, whole = values_of(person.credentials, Kind.CARD), details.whole_list("card")

        def cleaned(typed: list[str]) -> list[str]:
            """What is stored counts as it is, since 0.1.0 took any text."""
            bits = self._site.settings.cards.bits
            return [
                card for each in typed if (card := each if each in had else clean_card(each, bits))
            ]

        cards = dict.fromkeys(cleaned([*(had if whole is None else whole), *details.add_cards]))
        for card in cleaned(details.remove_cards):
            if card not in cards:
                raise PersonError(
                    say("not_their_card", "{id} has no card {card}", id=person.id, card=card),
                    field="card",
                )
            del cards[card]
        new = [card for card in cards if card not in had]
        for card in new:
            if holder := self._change.card_holder(card):
                raise card_taken(card, holder)
        person.credentials = (
            *(
                each
                for each in person.credentials
                if each.kind is not Kind.CARD or each.value in cards
            ),
            *(Credential(Kind.CARD, card, self._actor) for card in new),
        )
        return [described("card", new or None)] if cards.keys() != {*had} else []

    def _on_site_clock(self, limit: date | None) -> date | None:
        return on_site_clock(limit, self._site.settings.site.time_zone)


def _is_an_admins(membership: Membership) -> bool:
    return membership.given_by != BY_DEFAULT and not is_a_list(membership.given_by)


def refuse_overruling(person: Person, *, may_overrule: bool) -> None:
    if not may_overrule and FIRM_SUSPENSIONS.intersection(person.suspensions):
        raise ForbiddenError(
            say("suspended_by_admin", "an admin has suspended {id}: ask an admin", id=person.id)
        )


def refuse_backward_dates(first: date | None, last: date | None) -> None:
    if first and last and starts_at(first) >= ends_at(last):
        raise PersonError(
            say(
                "ends_before_start",
                "valid_from {first} is after valid_until {last}",
                first=first,
                last=last,
            ),
            field="valid_until",
        )


def card_taken(card: str, holder: str) -> PersonError:
    return PersonError(
        say("card_taken", "the card {card} belongs to {holder}", card=card, holder=holder),
        field="card",
    )
