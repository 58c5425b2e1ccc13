"""What a list makes of the site's people, worked out on copies of them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, lru_cache
from typing import Any, Literal
from uuid import uuid4

from palmgate.access.changes import described
from palmgate.access.details import Details
from palmgate.access.policy import EVERY_DOOR
from palmgate.access.validity import ends_at, starts_at
from palmgate.courtesy import giving_way
from palmgate.service.lists import damage
from palmgate.service.lists.exporting import NO_SOURCE
from palmgate.service.lists.group_cells import join_groups, split_groups
from palmgate.service.lists.member_list import Member, at_line, refuse_repeat
from palmgate.service.lists.sources import clean_source
from palmgate.service.lists.vocabulary import Field, Status
from palmgate.service.people.editor import Editor
from palmgate.settings import Settings
from palmgate.store.records import Records
from palmgate.store.roster import PersonRow
from palmgate.store.schema import BY_IMPORT, BY_STATUS

_NO_DETAILS = Details()
Reason = Literal["source", "visitor", "staff"]


@dataclass(frozen=True)
class LeftAlone:
    """Someone whose row was not applied."""

    id: str
    name: str
    source: str | None
    reason: Reason


@dataclass(frozen=True)
class Reach:
    """Whom an import may change."""

    source: str
    take_over: bool
    may_change_staff: bool
    is_export: bool  # of palmgate's own, in which each row names its source

    def source_of(self, member: Member) -> str | None:
        if not (self.is_export and member.managed_by):
            return self.source
        return None if member.managed_by == NO_SOURCE else clean_source(member.managed_by)

    def obstacle(self, person: PersonRow, source: str | None) -> Reason | None:
        if person.is_visitor:
            return "visitor"
        if person.role and not self.may_change_staff:
            return "staff"
        return None if self.take_over or person.source in (None, source) else "source"

    def owns(self, person: PersonRow) -> bool:
        return person.source == self.source and not self.obstacle(person, self.source)


class Plan:
    def __init__(
        self,
        settings: Settings,
        records: Records,
        before: dict[str, PersonRow],
        reach: Reach,
        protected: Collection[str],
        now: datetime,
    ) -> None:
        """The `protected` are admins who must not be shut out."""
        self._before, self._reach, self._protected, self._now = before, reach, protected, now
        self._kept_cards: dict[str, str] = {}
        self._editor = Editor(settings, records, self._kept_cards.get)
        # Where groups have limits, a misspelt new one would let someone in at any time.
        groups = self._editor.groups.by_key.values()
        self._may_add_groups = all(group.doors == {EVERY_DOOR: []} for group in groups)
        self.groups = self._editor.groups
        # Not a cached method, whose circle would keep everyone in memory until a collection.
        self._groups_by_cells: dict[tuple[str, ...], list[str]] = {}
        self.added: list[PersonRow] = []
        self.changed: dict[str, PersonRow] = {}
        self.updated: dict[str, list[str]] = {}  # in the log's words
        self.adopted: list[str] = []
        self.suspended: list[str] = []
        self.spared: list[str] = []
        self.left_alone: list[LeftAlone] = []
        self.new_groups: list[str] = []
        self.unchanged = 0

    def apply(self, file: str, members: Sequence[Member], fields: Collection[Field | None]) -> None:
        rows = self._within_reach(file, members)
        # The list's own cards are free to be given out, so that two people can swap.
        freed = {member.id for member, _ in giving_way(rows)} if Field.CARD in fields else set()
        self._kept_cards.update(
            (person.card, person.id)
            for person in giving_way(self._before.values())
            if person.card and person.id not in freed
        )
        missing = self._before.keys() - {member.id for member in giving_way(members)}
        without_zeros = {each.lstrip("0"): each for each in missing if each.isdigit()}
        card_lines: dict[str, int] = {}
        for member, source in giving_way(rows):
            with at_line(file, member.line):
                if known := self._before.get(member.id):
                    person = self._update(known.copy(), member, fields, source)
                else:
                    digits = damage.whole_number(member.id).lstrip("0")
                    twin = self._before.get(without_zeros.get(digits, ""))
                    if twin and not self._reach.obstacle(twin, source):
                        damage.refuse_id_as_number(member.id, twin.id)
                    person = self._add(member, fields, source)
                if person.card:
                    refuse_repeat(damage.CARD, person.card, member.line, card_lines)

    def suspend_missing(self, members: Sequence[Member]) -> None:
        for person_id in giving_way(sorted(self._before.keys() - {each.id for each in members})):
            if not self._reach.owns(person := self._before[person_id]):
                continue
            if person_id in self._protected:
                self.spared.append(person_id)
            elif person.suspended_by is None:
                person = self.changed[person_id] = person.copy()
                person.suspended_by = BY_IMPORT
                self.suspended.append(person_id)

    @cached_property
    def changes(self) -> list[tuple[PersonRow, PersonRow]]:
        """Each changed person as they are and as they will be. Ask once the plan is complete."""
        return [(self._before[each.id], each) for each in giving_way(self.changed.values())]

    def managed(self, members: Sequence[Member]) -> list[PersonRow]:
        """The people so far whom this list speaks for."""
        listed = {each.id for each in giving_way(members)} - {each.id for each in self.left_alone}
        known = giving_way(self._before.values())
        return [each for each in known if each.id in listed or self._reach.owns(each)]

    def _within_reach(
        self, file: str, members: Sequence[Member]
    ) -> list[tuple[Member, str | None]]:
        rows: list[tuple[Member, str | None]] = []
        for member in giving_way(members):
            source: str | None = self._reach.source
            if member.managed_by:
                with at_line(file, member.line):
                    source = self._reach.source_of(member)
            person = self._before.get(member.id)
            if person and (reason := self._reach.obstacle(person, source)):
                self.left_alone.append(LeftAlone(person.id, person.name, person.source, reason))
            else:
                rows.append((member, source))
        return rows

    def _add(
        self, member: Member, fields: Collection[Field | None], source: str | None
    ) -> PersonRow:
        person = PersonRow(str(uuid4()), member.id, "", self._now, source=source)
        self._editor.set(person, _details(self._wanted(person, member, fields)))
        person.suspended_by = BY_STATUS if member.status is Status.SUSPENDED else None
        self.added.append(person)
        return person

    def _update(
        self,
        person: PersonRow,
        member: Member,
        fields: Collection[Field | None],
        source: str | None,
    ) -> PersonRow:
        if member.unsure:
            damage.refuse_cut_cells(member.unsure, member.name, person)
        wanted, was = self._wanted(person, member, fields), person.suspended_by
        suspension = _suspension(was, member.status)
        if person.id in self._protected:
            limits = [name for name in ("valid_from", "valid_until") if wanted.get(name)]
            if limits or (suspension and not was):
                wanted = {name: each for name, each in wanted.items() if name not in limits}
                suspension = was
                self.spared.append(person.id)
        changed = self._editor.apply(person, _details(wanted)) if wanted else []
        if bool(suspension) != bool(was):
            changed.append(described("suspended_by", suspension))
        if changed:
            self.updated[person.id] = changed
        else:
            self.unchanged += 1
        if is_adopted := person.source != source:
            self.adopted.append(person.id)
        if changed or is_adopted or suspension != was:
            person.suspended_by, person.source = suspension, source
            self.changed[person.id] = person
        return person

    def _wanted(
        self, person: PersonRow, member: Member, fields: Collection[Field | None]
    ) -> dict[str, Any]:
        """Only what differs, so that whatever is stored survives an export and an import."""
        wanted: dict[str, Any] = {}
        if member.name != person.name:
            damage.refuse_garbled(member.name)
            wanted["name"] = member.name
        if Field.GROUP in fields and member.group_cells != (join_groups(person.groups),):
            wanted["groups"] = self._groups_in(member.group_cells)
            wanted["allow_no_group"] = True  # `sweeping_effects` asks once for the whole list
        if Field.CARD in fields and member.card != (person.card or ""):
            damage.refuse_spoiled_card(member.card)
            wanted["card"] = member.card
        if Field.VALID_FROM in fields and _differ(member.valid_from, person.valid_from, starts_at):
            wanted["valid_from"] = member.valid_from
        if Field.VALID_UNTIL in fields and _differ(member.valid_until, person.valid_until, ends_at):
            wanted["valid_until"] = member.valid_until
        return wanted

    def _groups_in(self, cells: tuple[str, ...]) -> list[str]:
        if cells not in self._groups_by_cells:
            self._groups_by_cells[cells] = self._read_groups(cells)
        return self._groups_by_cells[cells]

    def _read_groups(self, cells: tuple[str, ...]) -> list[str]:
        groups = self._editor.groups

        def exists(name: str) -> bool:
            return " ".join(name.split()).casefold() in groups.by_key

        names = [name for cell in cells for name in split_groups(cell, exists)]
        for name in names:
            if self._may_add_groups and not groups.lookup(name):
                damage.refuse_garbled(name)
                self.new_groups.append(groups.add(name).name)
        return names


def _details(wanted: dict[str, Any]) -> Details:
    """Already of the right types, and a copy takes half the time of checking that."""
    return _NO_DETAILS.model_copy(update=wanted)


@lru_cache(maxsize=4096)
def _differ(listed: date | None, stored: date | None, moment: Callable[..., datetime]) -> bool:
    """A last day and the midnight after it are the same limit."""
    return bool(listed) != bool(stored) or moment(listed) != moment(stored)


def _suspension(was: str | None, status: Status | None) -> str | None:
    """Who suspends the person, now that they are listed. A list without statuses lifts none."""
    if was not in (None, BY_IMPORT, BY_STATUS):
        return was
    if status is None:
        return None if was == BY_IMPORT else was
    return BY_STATUS if status is Status.SUSPENDED else None
