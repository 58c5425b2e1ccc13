"""What a list makes of the site's people, worked out on copies of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Literal
from uuid import uuid4

from palmgate.access.changes import described
from palmgate.access.people import clean_card, folded
from palmgate.access.rights import BY_IMPORT, Kind, list_giver, with_suspension
from palmgate.access.validity import on_site_clock
from palmgate.courtesy import giving_way
from palmgate.service.lists import damage
from palmgate.service.lists.exporting import NO_SOURCE
from palmgate.service.lists.group_cells import join_groups, split_groups
from palmgate.service.lists.member_list import Member, MemberList, at_line, refuse_repeat
from palmgate.service.lists.newcomers import groups_for_newcomers
from palmgate.service.lists.sources import clean_source
from palmgate.service.lists.updating import Row, Updater, suspension_by
from palmgate.service.lists.vocabulary import Field, Status
from palmgate.service.people.editor import card_taken, refuse_backward_dates
from palmgate.service.people.groups import Groups
from palmgate.service.site.site import Site
from palmgate.store.roster import LISTED, PersonRow

_DATES = Field.VALID_FROM, Field.VALID_UNTIL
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
        is_theirs = person.source in (None, source) or _is_listed(person, source)
        return None if self.take_over or is_theirs else "source"

    def owns(self, person: PersonRow) -> bool:
        is_theirs = person.source == self.source or _is_listed(person, self.source)
        return is_theirs and not self.obstacle(person, self.source)


class Plan:
    def __init__(
        self,
        site: Site,
        groups: Groups,
        updater: Updater,
        before: dict[str, PersonRow],
        reach: Reach,
        protected: Collection[str],
    ) -> None:
        """The `protected` are admins who must not be shut out."""
        self._site, self._groups, self._updater = site, groups, updater
        self._before, self._reach, self._protected = before, reach, protected
        self._now = site.clock.now().wall
        # Where groups have limits, a misspelt new one would let someone in at any time.
        self._may_add_groups = not groups.limited
        # Not a cached method, whose circle would keep everyone in memory until a collection.
        self._groups_by_cells: dict[tuple[str, ...], list[str]] = {}
        self._listed: set[str] = set()  # the IDs here of the known people who are on the list
        self._doubles: set[str] = set()  # of those, who share a row with another
        self.added: list[PersonRow] = []
        self.changed: dict[str, PersonRow] = {}
        self.updated: dict[str, list[str]] = {}  # in the log's words
        self.adopted: list[str] = []
        self.suspended: list[str] = []
        self.spared: list[str] = []
        self.without_group: list[str] = []
        self.left_alone: list[LeftAlone] = []
        self.new_groups: list[str] = []
        self.unchanged = 0

    def apply(self, listed: MemberList, members: Sequence[Member]) -> None:
        fields = {column.field for column in listed.columns}
        rows = self._within_reach(listed.file, members)
        missing = self._before.keys() - self._listed
        without_zeros = {each.lstrip("0"): each for each in missing if each.isdigit()}
        newcomers_groups: list[str] | None = None
        results: list[tuple[Member, PersonRow]] = []
        for member, known, source in giving_way(rows):
            if not (known or self._updater.may_add(member.id, member.name)):
                continue
            if not (known or newcomers_groups or Field.GROUP in fields):
                newcomers_groups = groups_for_newcomers(self._site, self._groups, listed)
            with at_line(listed.file, member.line):
                row = self._row(member, known, source, fields)
                # Only the row's own: an admin's earlier end must not hold up the whole list.
                span = [row.dates.get(each) for each in _DATES]
                if not known or span != [known.valid_from, known.valid_until]:
                    refuse_backward_dates(*span)
                if known:
                    person = self._update(known, member, row)
                else:
                    digits = damage.whole_number(member.id).lstrip("0")
                    twin = self._before.get(without_zeros.get(digits, ""))
                    if twin and not self._reach.obstacle(twin, source):
                        damage.refuse_id_as_number(member.id, twin.id)
                    row.groups = newcomers_groups or row.groups
                    person = self._add(member, row)
            if not person.memberships:
                self.without_group.append(person.id)
            results.append((member, person))
        if Field.CARD in fields:
            self._refuse_shared_cards(listed.file, results)

    def suspend_missing(self) -> None:
        for person_id in giving_way(sorted(self._before.keys() - self._listed)):
            if not self._reach.owns(person := self._before[person_id]):
                continue
            by = suspension_by(BY_IMPORT, self._reach.source, person)
            if person_id in self._protected:
                self.spared.append(person_id)
            elif by not in person.suspensions:  # which outlasts any other suspension
                self.suspended += [] if person.suspensions else [person_id]
                person = self.changed[person_id] = person.copy()
                person.suspensions = with_suspension(person.suspensions, by)

    @cached_property
    def changes(self) -> list[tuple[PersonRow, PersonRow]]:
        """Each changed person as they are and as they will be. Ask once the plan is complete."""
        return [(self._before[each.id], each) for each in giving_way(self.changed.values())]

    def managed(self) -> list[PersonRow]:
        """The people so far whom this list speaks for."""
        listed = self._listed - {each.id for each in self.left_alone}
        known = giving_way(self._before.values())
        return [each for each in known if each.id in listed or self._reach.owns(each)]

    def _within_reach(
        self, file: str, members: Sequence[Member]
    ) -> list[tuple[Member, PersonRow | None, str | None]]:
        ids, rows = {member.id for member in giving_way(members)}, []
        renamed: dict[str, list[PersonRow]] = {}  # by the ID that the list has for them
        for person in giving_way(self._before.values()):
            for listing in person.listings:
                if listing.id and listing.source == self._reach.source and person.id not in ids:
                    renamed.setdefault(listing.id, []).append(person)
        for member in giving_way(members):
            source: str | None = self._reach.source
            if member.managed_by:
                with at_line(file, member.line):
                    source = self._reach.source_of(member)
            # Under another name, the list has given that ID to someone else.
            meant: list[PersonRow | None] = [
                each
                for each in renamed.get(member.id, ())
                if folded(each.name) == folded(member.name)
            ]
            holder = self._before.get(member.id)
            if not meant or (holder and _is_listed(holder, source)):
                meant.insert(0, holder)
            for place, known in enumerate(meant):  # several, until a join's clashes are merged
                self._listed.update([known.id] if known else [])
                if known and (reason := self._reach.obstacle(known, source)):
                    self.left_alone.append(LeftAlone(known.id, known.name, known.source, reason))
                else:
                    rows.append((member, known, source))
                    self._doubles.update([known.id] if known and place else [])
        return rows

    def _row(
        self,
        member: Member,
        known: PersonRow | None,
        source: str | None,
        fields: Collection[Field | None],
    ) -> Row:
        """Only what differs is checked, so that whatever is stored survives an export."""
        if not known or member.name != known.name:
            damage.refuse_garbled(member.name)
        if known and member.unsure:
            damage.refuse_cut_cells(member.unsure, member.name, known)
        settings, had = self._site.settings, known.cards if known else []
        cards = []
        for card in member.cards:
            if card not in had:
                damage.refuse_spoiled_card(card)
            cards.append(card if card in had else clean_card(card, settings.cards.bits) or "")
        return Row(
            source,
            self._reach.is_export and bool(member.managed_by),
            self._groups_in(member.group_cells, known) if Field.GROUP in fields else None,
            list(dict.fromkeys(filter(None, cards))) if Field.CARD in fields else None,
            {
                each.value: on_site_clock(getattr(member, each), settings.site.time_zone)
                for each in _DATES
                if each in fields
            },
            member.status,
        )

    def _add(self, member: Member, row: Row) -> PersonRow:
        person = PersonRow(str(uuid4()), member.id, member.name, self._now)
        self._updater.fill(person, row)
        self.added.append(person)
        return person

    def _update(self, old: PersonRow, member: Member, row: Row) -> PersonRow:
        person = old.copy()
        if row.cards and old.id in self._doubles:  # a new card can have only one holder
            row.cards = [card for card in row.cards if card in old.cards]
        if old.id in self._protected and (
            any(row.dates.values()) or row.status is Status.SUSPENDED
        ):
            row.dates, row.status = {}, None
            self.spared.append(old.id)
        if old.source != row.source and (self._reach.take_over or old.source is None):
            self._updater.take_over(person, row.source)
            self.adopted.append(old.id)
        person.name = member.name
        self._updater.update(person, row, member.id)
        if words := _in_words(old, person):
            self.updated[old.id] = words
        else:
            self.unchanged += 1
        if _stored(old) != _stored(person):
            self.changed[old.id] = person
        return person

    def _refuse_shared_cards(self, file: str, results: Sequence[tuple[Member, PersonRow]]) -> None:
        """At the end, so that two people can swap theirs."""
        lines: dict[str, int] = {}
        named = {
            (person.id, each.value)
            for member, person in giving_way(results)
            for each in person.credentials
            if each.kind is Kind.CARD
            and (member.managed_by or each.given_by == list_giver(self._reach.source))
        }
        holders = {
            card: old.id
            for old in giving_way(self._before.values())
            for card in self.changed.get(old.id, old).cards
            if (old.id, card) not in named
        }
        for member, person in giving_way(results):
            for card in (each for each in person.cards if (person.id, each) in named):
                if card in holders or lines.setdefault(card, member.line) != member.line:
                    with at_line(file, member.line):
                        refuse_repeat(damage.CARD, card, member.line, lines)
                        raise card_taken(card, holders[card])

    def _groups_in(self, cells: tuple[str, ...], known: PersonRow | None) -> list[str]:
        if known and cells == (join_groups(had := known.groups),):  # which may be a name as well
            return had
        if cells not in self._groups_by_cells:
            self._groups_by_cells[cells] = self._read_groups(cells)
        return self._groups_by_cells[cells]

    def _read_groups(self, cells: tuple[str, ...]) -> list[str]:
        groups = self._groups

        def exists(name: str) -> bool:
            return " ".join(name.split()).casefold() in groups.by_key

        names = [name for cell in cells for name in split_groups(cell, exists)]
        for name in names:
            if self._may_add_groups and not groups.lookup(name):
                damage.refuse_garbled(name)
                self.new_groups.append(groups.add(name).name)
        return sorted({groups.find(name).name for name in names})


_stored = attrgetter(*LISTED)


def _is_listed(person: PersonRow, source: str | None) -> bool:
    return any(each.source == source for each in person.listings)


def _in_words(old: PersonRow, new: PersonRow) -> list[str]:
    """Without what only changes a giver."""
    words = [
        described(name, value)
        for name in ("name", *_DATES)
        if (value := getattr(new, name)) != getattr(old, name)
    ]
    if old.memberships != new.memberships:
        before, after = (described("memberships", each.memberships) for each in (old, new))
        words += [after] * (before != after)
    if old.credentials != new.credentials and old.cards != new.cards:
        words.append(described("card", new.cards if {*new.cards} - {*old.cards} else None))
    if bool(old.suspensions) != bool(new.suspensions):
        words.append(described("suspensions", new.suspensions))
    return words
