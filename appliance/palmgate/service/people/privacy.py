"""Hand over what is held about a person."""

import io
import zipfile

from pydantic_core import to_json

from palmgate.service.people.people import get_person
from palmgate.service.site.gallery import DamagedHandError
from palmgate.service.site.log import LogFilter, LogRecord, log_records
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.placement_format import dump_placements

_ENTERED = Event.GRANTED, Event.PASSED


def export_person(site: Site, person_id: str, actor: str) -> bytes:
    """A ZIP file with their details, consents, log entries and hand images."""
    with site.admin_lock, site.state.records() as records:
        record, hands = get_person(site, person_id), list(records.find_person(person_id).hands)
    entries: list[LogRecord] = list(log_records(site, LogFilter(person=record.id)))
    # An ID may have had an earlier holder, whose entries are not this person's to see.
    removals = [entry.seq for entry in entries if entry.event == Event.REMOVED]
    entries = [entry for entry in entries if entry.seq > max(removals, default=0)]
    # The hands' own stamp is in steady time, which says how long ago but not when.
    uses = [e.at for e in entries if e.event in _ENTERED and "hand" in (e.reason or "")]
    shown = ("side", "enrolled_at", "consent_text")
    about = {
        "person": record,
        "hands": [
            {name: getattr(hand, name) for name in shown}
            | {"last_used_at": uses[-1] if uses else None}
            for hand in hands
        ],
    }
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
    site.journal.record(site.journal.entry(Event.EXPORTED, actor, record.id, "all that is held"))
    return buffer.getvalue()
