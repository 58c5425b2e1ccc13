"""Bring the site's people into line with a member list, all or nothing."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from uuid import uuid4

from palmgate.access.details import Details
from palmgate.access.people import PersonError
from palmgate.courtesy import giving_way
from palmgate.csv_files import parse_table
from palmgate.dates import DateOrder
from palmgate.errors import UnconfirmedError
from palmgate.service.people.admins import needed_admins
from palmgate.service.people.editor import Editor
from palmgate.service.people.member_list import (
    DATE_COLUMNS,
    REQUIRED_COLUMNS,
    Member,
    MemberList,
    at_line,
    read_members,
)
from palmgate.service.people.sweeping import sweeping_effects
from palmgate.service.site.site import Site
from palmgate.store.audit import Event, Happening
from palmgate.store.roster import PersonRow
from palmgate.store.schema import BY_IMPORT
from palmgate.store.state import Change


@dataclass(frozen=True)
class ImportOptions:
    dry_run: bool = False
    suspend_missing: bool = False
    confirmed: bool = False
    run_by: str | None = None  # the admin's ID
    dates: DateOrder | None = None
    encoding: str | None = None


@dataclass
class ImportResult:
    added: list[str] = field(default_factory=list)
    updated: dict[str, list[str]] = field(default_factory=dict)
    suspended: list[str] = field(default_factory=list)
    spared: list[str] = field(default_factory=list)  # admins whom the list would have shut out
    unchanged: int = 0
    new_groups: list[str] = field(default_factory=list)
    sweeping: str | None = None  # why it needs confirming
    added_names: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Imported:
    result: ImportResult
    ignored_columns: list[str]


class _RollBackError(Exception):
    """Ends a dry run, which makes the list's groups so that it finds every error."""


def import_file(site: Site, data: bytes, file: str, options: ImportOptions, actor: str) -> Imported:
    listed = read_members(
        parse_table(data, file, REQUIRED_COLUMNS, options.encoding), file, options.dates
    )
    return Imported(import_people(site, listed, options, actor), listed.ignored_columns)


def import_people(
    site: Site, listed: MemberList, options: ImportOptions, actor: str
) -> ImportResult:
    """The door goes by the old list until the whole of the new one has been stored."""
    state, now = site.state, site.clock.now()
    with suppress(_RollBackError), site.administering(), site.journal.transaction() as change:
        before = {person.id: person for person in state.roster.everyone()}
        plan = _Plan(change, before, _protected_admins(site, change, listed, options), now.wall)
        plan.apply(listed, suspend_missing=options.suspend_missing)
        result, today = plan.result, now.earliest.astimezone(site.settings.site.time_zone).date()
        changes = [(before[person.id], person) for person in plan.changed.values()]
        result.sweeping = sweeping_effects(before.values(), changes, today)
        if options.dry_run:
            raise _RollBackError
        if result.sweeping and not options.confirmed:
            raise UnconfirmedError(f"nothing was imported, because {result.sweeping}")
        state.roster.store(plan.added, list(plan.changed.values()))
        for old, new in giving_way(changes):
            change.withdrawn.extend(state.withdrawals.between(old, new))
        reasons: dict[str | None, str] = {None: f"list of {len(listed.members)} people imported"}
        reasons |= dict.fromkeys(result.added, "added by import")
        reasons |= {person: "; ".join(changed) for person, changed in result.updated.items()}
        reasons |= dict.fromkeys(result.suspended, "suspended: not on the imported list")
        change.happenings.extend(
            Happening(now.wall, Event.CHANGED, actor, person, reason, None, now.trusted)
            for person, reason in giving_way(reasons.items())
        )
    return result


def _protected_admins(
    site: Site, change: Change, listed: MemberList, options: ImportOptions
) -> set[str]:
    """Whoever runs the import and, if it would leave none, one admin that the site needs."""
    details = {member.id: member.details for member in listed.members}
    needed = sorted(admin.id for admin in needed_admins(site, change))

    def stays(admin: str) -> bool:
        if admin not in details:
            return not options.suspend_missing
        return not (details[admin].valid_from or details[admin].valid_until)

    protected = {options.run_by} if options.run_by else set()
    if not any(admin in protected or stays(admin) for admin in needed):
        protected.update(needed[:1])
    return protected


class _Plan:
    """What the list makes of the people, worked out on copies of them."""

    def __init__(
        self, change: Change, before: dict[str, PersonRow], protected: set[str], now: datetime
    ) -> None:
        self._change, self._before, self._protected, self._now = change, before, protected, now
        self.result = ImportResult()
        self.added: list[PersonRow] = []
        self.changed: dict[str, PersonRow] = {}

    def apply(self, listed: MemberList, *, suspend_missing: bool) -> None:
        missing = self._before.keys() - {member.id for member in listed.members}
        without_zeros = {each.lstrip("0"): each for each in missing if each.isdigit()}
        # The list's own cards are free to be given out, so that two people can swap.
        given = {
            member.id for member in listed.members if "card" in member.details.model_fields_set
        }
        kept = {p.card: p.id for p in self._before.values() if p.card and p.id not in given}
        editor = Editor(self._change, kept.get)
        # Where groups have hours, a misspelt new one would let someone in at any time.
        may_add_groups = not any(group.hours for group in editor.groups.by_key.values())
        for member in giving_way(listed.members):
            with at_line(listed.file, member.line):
                group = member.details.group
                if group and may_add_groups and not editor.groups.lookup(group):
                    self.result.new_groups.append(editor.groups.add(group).name)
                if member.id in self._before:
                    self._update(editor, member)
                else:
                    _refuse_lost_zeros("ID", member.id, without_zeros.get(member.id.lstrip("0")))
                    self._add(editor, member)
        for person_id in giving_way(sorted(missing) if suspend_missing else ()):
            self._suspend(self._before[person_id])

    def _add(self, editor: Editor, member: Member) -> None:
        self.added.append(person := PersonRow(str(uuid4()), member.id, member.id, self._now))
        editor.apply(person, member.details)
        self.result.added.append(person.id)
        self.result.added_names.append(person.name)

    def _update(self, editor: Editor, member: Member) -> None:
        person, details = self._before[member.id].copy(), member.details
        _refuse_cut_cells(member, person)
        _refuse_lost_zeros("card", details.card, person.card)
        if member.id in self._protected and _sets_a_date(details, person):
            details = Details(**details.model_dump(exclude_unset=True, exclude={*DATE_COLUMNS}))
            self.result.spared.append(member.id)
        changed = editor.apply(person, details)
        if person.suspended_by == BY_IMPORT:
            person.suspended_by = None
            changed.append("suspension lifted")
        if changed:
            self.changed[person.id], self.result.updated[person.id] = person, changed
        else:
            self.result.unchanged += 1

    def _suspend(self, person: PersonRow) -> None:
        if person.id in self._protected:
            self.result.spared.append(person.id)
        elif person.suspended_by is None:
            person = self.changed[person.id] = person.copy()
            person.suspended_by = BY_IMPORT
            self.result.suspended.append(person.id)


def _sets_a_date(details: Details, person: PersonRow) -> bool:
    return any(getattr(details, name) not in (None, getattr(person, name)) for name in DATE_COLUMNS)


def _refuse_cut_cells(member: Member, person: PersonRow) -> None:
    for name, text in member.unsure.items():
        stored = str(getattr(person, name) or "")
        if stored != text and stored.startswith(text):
            raise PersonError(
                f"the row looks cut short in its {name}: if that is meant, "
                "give it every cell and a line break at its end"
            )


def _refuse_lost_zeros(what: str, listed: str | None, stored: str | None) -> None:
    if listed and stored and listed != stored and listed == stored.lstrip("0"):
        raise PersonError(
            f"the {what} {listed} looks like {stored} without its zeros: format the column as text"
        )
