"""Turn a joining door's groups and ledger into the hub's."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import chain, count

from pydantic import TypeAdapter

from palmgate.access.comparing import group_subject
from palmgate.access.people import MAX_ID_LENGTH
from palmgate.access.policy import EVERY_DOOR, Grants, hours_of
from palmgate.access.rights import BY_ADMIN, Kind, Membership, in_order, is_a_list
from palmgate.access.schedule import Window
from palmgate.access.validity import Limit, limit_text
from palmgate.service.people.groups import Groups
from palmgate.service.protocol.messages import Introduce, Offer
from palmgate.service.site.site import Site
from palmgate.store.ledger.book import marks_of
from palmgate.store.ledger.entries import FALSE, LEFT, LIMITED, REMOVED, TRUE, WITHDRAWN, Entry
from palmgate.store.plan import Change
from palmgate.store.schema import Person
from palmgate.store.sharing.copies import PersonCopy
from palmgate.store.sharing.hub_tables import Asker

_LIMIT: TypeAdapter[date] = TypeAdapter(Limit)
_MARKS = TypeAdapter(list[str])


def variants(name: str, pattern: str, door: str) -> Iterator[str]:
    for number in count(1):
        suffix = pattern.format(door[:20] + (f" {number}" if number > 1 else ""))
        yield name[: MAX_ID_LENGTH - len(suffix)] + suffix


def take_ledger(site: Site, change: Change, met: Introduce) -> list[str]:
    """Enter whom the door has removed. People whom both know lose the cards that it withdrew.

    Returns the UUIDs of the hub's people who seem to be someone whom the door has removed.
    """
    state, ledger = site.state, site.state.ledger
    if not met.ledger:
        return []
    ledger.learn_hash_key(met.hash_key)
    people = {each.uuid: each for each in state.roster.by_uuids(e.subject for e in met.ledger)}
    removals = [
        each._replace(value=json.dumps(marks))
        for each in met.ledger
        if each.key == REMOVED and each.value != FALSE and (marks := _marks(each))
    ]
    ledger.note([each for each in removals if each.subject not in people])
    withdrawn = {each[:2] for each in met.ledger if each.value == TRUE}
    for uuid in (each.uuid for each in people.values() if not each.role):
        if person := change.person_by_uuid(uuid):
            person.credentials = tuple(
                each
                for each in person.credentials
                if (uuid, f"{WITHDRAWN} {ledger.hashed(each.value, met.hash_key)}") not in withdrawn
            )
    hashes = {mark for each in removals for mark in json.loads(each.value)}
    return [
        each.uuid
        for each in (state.roster.everyone() if hashes else ())
        if any(
            ledger.hashed(mark, met.hash_key) in hashes
            for mark in marks_of(each.id, each.name, each.cards)
        )
    ]


def drop_withdrawn_cards(
    site: Site, person: Person | PersonCopy, twins_entries: Iterable[Entry]
) -> list[Entry]:
    """Take the cards that an admin took from their twin. Returns the entries that say so."""
    ledger, keys = site.state.ledger, site.state.ledger.hash_keys()
    taken = {each.key for each in twins_entries if each.taken_by and not is_a_list(each.taken_by)}
    lost = [
        each
        for each in person.credentials
        if each.kind is Kind.CARD
        and any(f"{WITHDRAWN} {ledger.hashed(each.value, key)}" in taken for key in keys)
    ]
    person.credentials = tuple(each for each in person.credentials if each not in lost)
    return [
        Entry(person.uuid, f"{WITHDRAWN} {ledger.hashed(each.value)}", 0, TRUE, BY_ADMIN)
        for each in lost
    ]


def _marks(removal: Entry) -> list[str]:
    return _MARKS.validate_json(removal.value)


class GroupMatcher:
    """People keep their hours, and gain other doors only if theirs was invited for everyone."""

    def __init__(self, change: Change, door: Asker, offer: Offer) -> None:
        self._change, self._groups, self._door = change, Groups(change), door
        self._rules = offer.rules
        self._is_confined = door.is_joining and not door.for_everyone

    def take_all(self) -> None:
        """Also those that have no members, but for the default group, of which the hub has one."""
        for name in sorted(self._rules.groups.keys() - {self._rules.default_group or ""}):
            self._group(name)

    def of(self, memberships: Iterable[Membership]) -> tuple[Membership, ...]:
        return in_order(filter(None, map(self._membership, memberships)))

    def entries_of(self, entries: Sequence[Entry]) -> list[Entry]:
        """What an admin took from the door's people, so that no list at the hub gives it back."""
        taken = [each for each in entries if each.taken_by]
        kept = [each for each in taken if each.kind in (LEFT, WITHDRAWN) and each.value == TRUE]
        names = self._rules.groups.keys() - {self._rules.default_group}
        kept += [  # also under the name that the group has here
            each._replace(key=f"{LEFT} {self._group(each.name)}")
            for each in kept
            if each.kind == LEFT and each.name in names
        ]
        for each in (each for each in taken if each.kind == LIMITED):
            limit = _LIMIT.validate_json(each.value)  # since every import will have to read it
            kept.append(each._replace(value=json.dumps(limit_text(limit))))
        return kept

    def _membership(self, membership: Membership) -> Membership | None:
        if self._door.is_joining and membership.doors:
            if hours_of(membership, self._rules.groups, self._rules.door) is None:
                return None
            membership = replace(membership, doors=(self._door.name,))
        group = membership.group and self._group(membership.group)
        if group != membership.group and is_a_list(membership.given_by):
            membership = replace(membership, listed_as=membership.listed_as or membership.group)
        return replace(membership, group=group)

    def _group(self, name: str) -> str:
        grants = self._rules.groups.get(name, Grants({}))
        doors = {door: list(hours) for door, hours in grants.doors.items()}
        if self._door.is_joining:
            hours = grants.hours_at(self._rules.door)
            where = self._door.name if self._is_confined else EVERY_DOOR
            doors = {} if hours is None else {where: list(hours)}
        for text in chain(*doors.values()):
            Window.parse(text)  # since every door will have to read them
        if self._is_confined and name == self._rules.default_group:
            name = self._door.name
        for candidate in chain([name], variants(name, " ({})", self._door.name)):
            if (group := self._groups.lookup(candidate)) is None:
                group = self._groups.add(candidate)
                group.doors, group.offline = doors, grants.offline
                self._change.name(group_subject(group.name))
            if group.doors == doors:
                break
        assert group
        return group.name
