"""Bring the site's people into line with a member list, all or nothing."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from palmgate.access.people import PersonError
from palmgate.service.editing import Editor
from palmgate.service.member_list import MemberList, at_line
from palmgate.service.people import active_admins, new_person
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.store.tables import Person

BY_IMPORT = "import"


@dataclass
class ImportResult:
    added: list[str] = field(default_factory=list)
    updated: dict[str, list[str]] = field(default_factory=dict)
    suspended: list[str] = field(default_factory=list)
    unchanged: int = 0
    new_groups: list[str] = field(default_factory=list)


class _RollBackError(Exception):
    """Ends a dry run, which does all the work so that it finds every error."""


def import_people(
    site: Site, listed: MemberList, dry_run: bool, suspend_missing: bool, actor: str
) -> ImportResult:
    result = ImportResult()
    with suppress(_RollBackError), site.turn, site.change() as change:
        missing = _apply(site, change.session, listed, result)
        if suspend_missing:
            _suspend(change.session, missing, result)
        if dry_run:
            raise _RollBackError
        entries: dict[str | None, str] = {None: f"list of {len(listed.members)} people imported"}
        entries |= dict.fromkeys(result.added, "added by import")
        entries |= {person: "; ".join(changed) for person, changed in result.updated.items()}
        entries |= dict.fromkeys(result.suspended, "suspended: not on the imported list")
        stamp = site.happening(Event.CHANGED, actor)
        change.happenings.extend(replace(stamp, person=p, reason=why) for p, why in entries.items())
    return result


def _apply(site: Site, session: Session, listed: MemberList, result: ImportResult) -> list[Person]:
    """Returns the people who are not on the list."""
    known = {person.id: person for person in session.scalars(select(Person))}
    missing = known.keys() - {member.id for member in listed.members}
    without_zeros = {each.lstrip("0"): each for each in missing if each.isdigit()}
    cleared = _take_back_cards(listed, known)
    editor, now = Editor(session), site.clock.now().wall
    # Where groups have hours, a misspelt new one would let someone in at any time.
    may_add_groups = not any(group.hours for group in editor.groups.by_key.values())
    for member in listed.members:
        with at_line(listed.file, member.line):
            group = member.details.group
            if group and may_add_groups and not editor.groups.lookup(group):
                result.new_groups.append(editor.groups.add(group).name)
            if (person := known.get(member.id)) is None:
                _refuse_lost_zeros("ID", member.id, without_zeros.get(member.id.lstrip("0")))
                editor.apply(new_person(session, member.id, now), member.details)
                result.added.append(member.id)
                continue
            changed = editor.apply(person, member.details)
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


def _suspend(session: Session, missing: list[Person], result: ImportResult) -> None:
    for person in missing:
        is_last_admin = person.role and active_admins(session) == [person]
        if person.suspended_by is None and not is_last_admin:
            person.suspended_by = BY_IMPORT
            result.suspended.append(person.id)


def _refuse_lost_zeros(what: str, listed: str | None, stored: str | None) -> None:
    if listed and stored and listed != stored and listed == stored.lstrip("0"):
        raise PersonError(
            f"the {what} {listed} looks like {stored} without its zeros: format the column as text"
        )
