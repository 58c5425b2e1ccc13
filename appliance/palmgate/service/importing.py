"""Bring the site's people into line with a member list, all or nothing."""

from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import select

from palmgate.access.people import PersonError, clean_group
from palmgate.service.groups import lookup_group
from palmgate.service.member_list import MemberList, at_line
from palmgate.service.people import active_admins, new_person, set_details
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.store.state import Change
from palmgate.store.tables import Group, Person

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
        _apply(site, change, listed, result, suspend_missing)
        if dry_run:
            raise _RollBackError
        entries: dict[str | None, str] = {None: f"list of {len(listed.members)} people imported"}
        entries |= dict.fromkeys(result.added, "added by import")
        entries |= {person: "; ".join(changed) for person, changed in result.updated.items()}
        entries |= dict.fromkeys(result.suspended, "suspended: not on the imported list")
        change.happenings.extend(
            site.happening(Event.CHANGED, actor, *each) for each in entries.items()
        )
    return result


def _apply(
    site: Site, change: Change, listed: MemberList, result: ImportResult, suspend_missing: bool
) -> None:
    session, now = change.session, site.clock.now().wall
    known = {person.id: person for person in session.scalars(select(Person))}
    missing = known.keys() - {member.id for member in listed.members}
    without_zeros = {each.lstrip("0"): each for each in missing if each.isdigit()}
    has_limits = any(group.hours for group in session.scalars(select(Group)))
    for member in listed.members:  # first, so that two people can swap cards
        person, details = known.get(member.id), member.details
        if (
            person
            and person.card
            and "card" in details.model_fields_set
            and details.card != person.card
        ):
            with at_line(listed.file, member.line):
                _refuse_lost_zeros("card", details.card, person.card)
            person.card = None
            result.updated[member.id] = ["card cleared"] if details.card is None else []
    session.flush()
    for member in listed.members:
        with at_line(listed.file, member.line):
            group = member.details.group
            if group and not lookup_group(session, group) and not has_limits:
                # Where groups have hours, a misspelt one would let someone in at any time.
                session.add(Group(name=clean_group(group), hours=[]))
                result.new_groups.append(clean_group(group))
            if member.id not in known:
                _refuse_lost_zeros("ID", member.id, without_zeros.get(member.id.lstrip("0")))
                set_details(session, new_person(session, member.id, now), member.details)
                result.added.append(member.id)
                continue
            person = known[member.id]
            changed = result.updated.pop(member.id, []) + set_details(
                session, person, member.details
            )
            if person.suspended_by == BY_IMPORT:
                person.suspended_by = None
                changed.append("suspension lifted")
            if changed:
                result.updated[member.id] = changed
            else:
                result.unchanged += 1
    for person_id in sorted(missing) if suspend_missing else ():
        is_last_admin = known[person_id].role and active_admins(session) == [known[person_id]]
        if known[person_id].suspended_by is None and not is_last_admin:
            known[person_id].suspended_by = BY_IMPORT
            result.suspended.append(person_id)


def _refuse_lost_zeros(what: str, listed: str | None, stored: str | None) -> None:
    if listed and stored and listed != stored and listed == stored.lstrip("0"):
        raise PersonError(
            f"the {what} {listed} looks like {stored} without its zeros: format the column as text"
        )
