"""Bring the site's people into line with a member list, all or nothing."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from palmgate.access.details import Details
from palmgate.access.people import PersonError
from palmgate.access.roles import Role
from palmgate.errors import UnconfirmedError
from palmgate.service.admins import keeping_an_admin, needed_admins
from palmgate.service.editing import Editor
from palmgate.service.member_list import DATE_COLUMNS, Member, MemberList, at_line
from palmgate.service.people import new_person
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.store.tables import BY_IMPORT, Person

# A change is sweeping from this many people, if they are also more than this share of the site.
SWEEPING = ((3, 0.5), (10, 0.1))


@dataclass(frozen=True)
class ImportOptions:
    dry_run: bool = False
    suspend_missing: bool = False
    confirmed: bool = False
    run_by: str | None = None  # the admin's ID


@dataclass
class ImportResult:
    added: list[str] = field(default_factory=list)
    updated: dict[str, list[str]] = field(default_factory=dict)
    suspended: list[str] = field(default_factory=list)
    spared: list[str] = field(default_factory=list)  # admins whom the list would have shut out
    unchanged: int = 0
    new_groups: list[str] = field(default_factory=list)
    sweeping: str | None = None  # why it needs confirming


class _Standing(NamedTuple):
    may_come: bool
    limits: frozenset[str]  # the fields that are set, of those that keep someone out
    has_card: bool


class _RollBackError(Exception):
    """Ends a dry run, which does all the work so that it finds every error."""


def import_people(
    site: Site, listed: MemberList, options: ImportOptions, actor: str
) -> ImportResult:
    result = ImportResult()
    with suppress(_RollBackError), site.turn, site.change() as change:
        session = change.session
        known = {person.id: person for person in session.scalars(select(Person))}
        today = site.clock.now().earliest.astimezone(site.settings.site.time_zone).date()
        before = {person: _standing(person, today) for person in known.values()}
        with keeping_an_admin(site, session):
            protected = _protected_admins(site, session, listed, options)
            missing = _apply(site, session, listed, known, protected, result)
            if options.suspend_missing:
                _suspend(missing, protected, result)
        result.sweeping = _sweeping(before, today)
        if options.dry_run:
            raise _RollBackError
        if result.sweeping and not options.confirmed:
            raise UnconfirmedError(f"nothing was imported, because {result.sweeping}")
        entries: dict[str | None, str] = {None: f"list of {len(listed.members)} people imported"}
        entries |= dict.fromkeys(result.added, "added by import")
        entries |= {person: "; ".join(changed) for person, changed in result.updated.items()}
        entries |= dict.fromkeys(result.suspended, "suspended: not on the imported list")
        stamp = site.happening(Event.CHANGED, actor)
        change.happenings.extend(replace(stamp, person=p, reason=why) for p, why in entries.items())
    return result


def _protected_admins(
    site: Site, session: Session, listed: MemberList, options: ImportOptions
) -> set[str]:
    """Whoever runs the import and, if it would leave none, one admin that the site needs."""
    details = {member.id: member.details for member in listed.members}
    needed = sorted(admin.id for admin in needed_admins(site, session))

    def stays(admin: str) -> bool:
        if admin not in details:
            return not options.suspend_missing
        return not (details[admin].valid_from or details[admin].valid_until)

    protected = {options.run_by} if options.run_by else set()
    if not any(admin in protected or stays(admin) for admin in needed):
        protected.update(needed[:1])
    return protected


def _apply(
    site: Site,
    session: Session,
    listed: MemberList,
    known: dict[str, Person],
    protected: set[str],
    result: ImportResult,
) -> list[Person]:
    """Returns the people who are not on the list."""
    missing = known.keys() - {member.id for member in listed.members}
    without_zeros = {each.lstrip("0"): each for each in missing if each.isdigit()}
    for member in listed.members:
        if member.unsure and member.id in known:
            with at_line(listed.file, member.line):
                _refuse_cut_cells(member, known[member.id])
    cleared = _take_back_cards(listed, known)
    editor, now = Editor(session), site.clock.now().wall
    # Where groups have hours, a misspelt new one would let someone in at any time.
    may_add_groups = not any(group.hours for group in editor.groups.by_key.values())
    for member in listed.members:
        with at_line(listed.file, member.line):
            details, group = member.details, member.details.group
            if group and may_add_groups and not editor.groups.lookup(group):
                result.new_groups.append(editor.groups.add(group).name)
            if (person := known.get(member.id)) is None:
                _refuse_lost_zeros("ID", member.id, without_zeros.get(member.id.lstrip("0")))
                editor.apply(new_person(session, member.id, now), details)
                result.added.append(member.id)
                continue
            if member.id in protected and _sets_a_date(details, person):
                details = Details(**details.model_dump(exclude_unset=True, exclude={*DATE_COLUMNS}))
                result.spared.append(member.id)
            changed = editor.apply(person, details)
            if member.id in cleared:
                changed.append("card cleared")
            if person.suspended_by == BY_IMPORT:
                person.suspended_by = None
                changed.append("suspension lifted")
            if changed:
                result.updated[member.id] = changed
            else:
                result.unchanged += 1
    return [known[person_id] for person_id in sorted(missing)]


def _sets_a_date(details: Details, person: Person) -> bool:
    return any(getattr(details, name) not in (None, getattr(person, name)) for name in DATE_COLUMNS)


def _refuse_cut_cells(member: Member, person: Person) -> None:
    for name, text in member.unsure.items():
        stored = str(getattr(person, name) or "")
        if stored != text and stored.startswith(text):
            raise PersonError(
                f"the row looks cut short in its {name}: if that is meant, "
                "give it every cell and a line break at its end"
            )


def _take_back_cards(listed: MemberList, known: dict[str, Person]) -> set[str]:
    """Before any is given out, so that two people can swap. Returns who is left without one."""
    cleared = set()
    for member in listed.members:
        person, card = known.get(member.id), member.details.card
        if person and "card" in member.details.model_fields_set and person.card not in (None, card):
            with at_line(listed.file, member.line):
                _refuse_lost_zeros("card", card, person.card)
            person.card = None
            if card is None:
                cleared.add(member.id)
    return cleared


def _suspend(missing: list[Person], protected: set[str], result: ImportResult) -> None:
    for person in missing:
        if person.id in protected:
            result.spared.append(person.id)
        elif person.suspended_by is None:
            person.suspended_by = BY_IMPORT
            result.suspended.append(person.id)


def _standing(person: Person, today: date) -> _Standing:
    in_date = (person.valid_from or date.min) <= today <= (person.valid_until or date.max)
    limits = frozenset(name for name in ("group", *DATE_COLUMNS) if getattr(person, name))
    return _Standing(in_date and person.suspended_by is None, limits, person.card is not None)


def _sweeping(before: dict[Person, _Standing], today: date) -> str | None:
    changes = [(person, old, _standing(person, today)) for person, old in before.items()]
    shut_out = [person for person, old, new in changes if old.may_come and not new.may_come]
    counts = {  # of those whom it hits, and of those whom it could
        "shut out": (len(shut_out), sum(old.may_come for old in before.values())),
        "clear the group or dates of": (
            sum(bool(old.limits - new.limits) for _, old, new in changes),
            sum(bool(old.limits) for old in before.values()),
        ),
        "clear the cards of": (
            sum(old.has_card and not new.has_card for _, old, new in changes),
            sum(old.has_card for old in before.values()),
        ),
    }
    effects = [
        f"{verb} {hit:,} of {among:,} people"
        for verb, (hit, among) in counts.items()
        if any(hit >= least and hit > share * among for least, share in SWEEPING)
    ]
    effects += [f"shut out the admin {each.id}" for each in shut_out if each.role == Role.ADMIN]
    return f"the list would {' and '.join(effects)}" if effects else None


def _refuse_lost_zeros(what: str, listed: str | None, stored: str | None) -> None:
    if listed and stored and listed != stored and listed == stored.lstrip("0"):
        raise PersonError(
            f"the {what} {listed} looks like {stored} without its zeros: format the column as text"
        )
