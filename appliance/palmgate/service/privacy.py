"""Erase people and unused hands, and hand over what is held about a person."""

import io
import zipfile
from datetime import datetime, timedelta

from pydantic_core import to_json
from sqlalchemy import func, select, update

from palmgate.access.people import PersonError
from palmgate.service.hands import DamagedHandError
from palmgate.service.log import LogFilter, LogRecord, log_records
from palmgate.service.people import LAST_ADMIN, PersonRecord, active_admins, find_person
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.store.placement_format import dump_placements
from palmgate.store.tables import EnrolledHand, Person


def remove_person(site: Site, person_id: str, actor: str) -> None:
    with site.state.snapshots.copying, site.turn:
        with site.state.database.session() as session:
            uuid = find_person(session, person_id).uuid
            if [admin.uuid for admin in active_admins(session)] == [uuid]:
                raise PersonError(LAST_ADMIN)
        site.state.keyring.bury(uuid)
        _erase(site, uuid, Event.REMOVED, actor, None)


def finish_removals(site: Site) -> None:
    """Of anyone who is in the database although removed: after a crash, or from an old copy."""
    if buried := set(site.state.keyring.buried()):
        with site.state.database.session() as session:
            revived = buried.intersection(session.scalars(select(Person.uuid)))
        for uuid in revived:
            _erase(site, uuid, Event.REMOVED, "door", "was removed earlier")


def purge_unused(site: Site, now: datetime) -> None:
    """Erase the hands of people who have not come for too long. `now` must be trusted."""
    days = site.settings.privacy.purge_unused_days
    with site.state.database.session() as session:
        unknown = update(EnrolledHand).where(EnrolledHand.last_used_at.is_(None))
        session.execute(unknown.values(last_used_at=now))
    is_idle = func.max(EnrolledHand.last_used_at) < now - timedelta(days)
    idle = select(EnrolledHand.person_uuid).group_by(EnrolledHand.person_uuid).having(is_idle)
    while True:  # one at a time, so that the door keeps answering
        with site.state.snapshots.copying, site.turn:
            with site.state.database.session() as session:
                uuid = session.scalar(idle.limit(1))
            if uuid is None:
                return
            _erase(site, uuid, Event.PURGED, "door", f"hands unused for {days} days")


def export_person(site: Site, person_id: str, actor: str) -> bytes:
    """A ZIP file with their details, consents, log entries and hand images."""
    with site.turn, site.state.database.session() as session:
        person = find_person(session, person_id)
        record, hands = PersonRecord.of(person), list(person.hands)
    shown = ("side", "enrolled_at", "consent_text", "last_used_at")
    about = {
        "person": record,
        "hands": [{name: getattr(hand, name) for name in shown} for hand in hands],
    }
    entries: list[LogRecord] = list(log_records(site, LogFilter(person=record.id)))
    # An ID may have had an earlier holder, whose entries are not this person's to see.
    removals = [entry.seq for entry in entries if entry.event == Event.REMOVED]
    entries = [entry for entry in entries if entry.seq > max(removals, default=0)]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("person.json", to_json(about, indent=2))
        archive.writestr("log.json", to_json(entries, indent=2))
        for hand in hands:
            try:
                stored = dump_placements(site.hands.placements(hand.uuid))
            except DamagedHandError as error:
                archive.writestr(f"{hand.side}-hand/unreadable.txt", str(error))
                continue
            with zipfile.ZipFile(io.BytesIO(stored)) as placements:
                for name in placements.namelist():
                    archive.writestr(f"{hand.side}-hand/{name}", placements.read(name))
    site.log(site.happening(Event.EXPORTED, actor, record.id, "all that is held"))
    return buffer.getvalue()


def _erase(site: Site, uuid: str, event: Event, actor: str, reason: str | None) -> None:
    """The database goes last, so that whatever is interrupted is found there and done again."""
    only_hands = event is Event.PURGED
    with site.state.database.session() as session:
        keys = [hand.uuid for hand in session.get_one(Person, uuid).hands]
    site.hands.update({}, keys)
    site.state.keyring.destroy_person_key(uuid)
    site.state.snapshots.erase(uuid, only_hands=only_hands)
    with site.change() as change:
        person = change.session.get_one(Person, uuid)
        change.happenings.append(site.happening(event, actor, person.id, reason))
        if only_hands:
            person.hands.clear()
        else:
            change.session.delete(person)
