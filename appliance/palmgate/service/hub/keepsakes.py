"""Doors keep the hub's ledger, so that a hub restored from a backup revives nobody.

It travels as keepsakes, which the hub seals for itself, so that no door can read or forge one.
There is one for each person who lost something, and one for the rules, which also lists the doors.
Every door keeps them all, so the first door that is back is enough.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter

from palmgate.phrases import joined, say
from palmgate.service.hub.doors import end_membership
from palmgate.service.hub.identity import sealed, the_hub, unsealed
from palmgate.service.people.removal import erase_removed, forget_hands
from palmgate.service.protocol.messages import Keepsake, Nothing, ReturnKeepsakes
from palmgate.service.protocol.sealing import FORGED, RefusedError, parsed
from palmgate.service.site.hub_state import is_revoked
from palmgate.service.site.site import Site
from palmgate.service.upkeep.strict_settings import impose_on_running
from palmgate.store.audit import Event
from palmgate.store.holds import Held
from palmgate.store.keys import SealError
from palmgate.store.ledger import released
from palmgate.store.ledger.entries import REMOVED, RULES, Entry
from palmgate.store.plan import Change
from palmgate.store.schema import HubDoor
from palmgate.store.sharing.copies import Message
from palmgate.store.sharing.hub_tables import Asker, DoorStage, HubTables

_AGAIN = say("withdrawn_again", "withdrawn after the backup, as a door remembers")


class _Door(Message):
    code: str
    name: str
    state: str
    for_everyone: bool
    invited_at: datetime
    log_key: bytes | None


class _Content(Message):
    epoch: str  # in which it was made
    ledger: Sequence[Entry] = ()
    doors: Sequence[_Door] = ()
    # What 0.2.0 had in place of the ledger.
    is_removed: bool = False
    withdrawn: str | None = None


def make(site: Site, numbers: Mapping[str, int]) -> list[Keepsake]:
    made, by_subject = [], attrgetter("subject")
    entries = sorted(site.state.ledger.about(*numbers), key=by_subject)
    for subject, own in groupby(entries, by_subject):
        content = _Content(epoch=the_hub(site).identity.epoch, ledger=list(own))
        if subject == RULES:
            with site.state.records() as records:
                rows = HubTables(records).doors(DoorStage.JOINED, DoorStage.REVOKED)
            content.doors = [_Door.model_validate(each, from_attributes=True) for each in rows]
        body, number = content.model_dump_json(exclude_defaults=True).encode(), numbers[subject]
        made.append((subject, number, sealed(site, body, _purpose(subject, number))))
    return made


def take_back(site: Site, door: Asker, returned: ReturnKeepsakes) -> Nothing:
    state, actor = site.state, f"door@{door.name}"
    contents = {each[0]: _opened(site, *each) for each in returned.keepsakes}
    entries = [
        entry
        for subject, number, _ in returned.keepsakes
        for entry in _entries(site, subject, number, contents[subject])
    ]
    with state.snapshots.copy_lock, site.administering():
        before = state.copies.people(contents)
        with site.journal.transaction() as change:
            if RULES in contents:
                _recall_doors(site, change, contents[RULES].doors, actor)
            news = state.ledger.take_in(entries)
            lines = state.impose(change, news) + impose_on_running(site, news)
            for line in lines:
                reason = joined([_AGAIN, line], ": ")
                change.happenings.append(site.journal.entry(Event.RESTORED, actor, reason=reason))
            state.holds.place(Held.REMOVAL, *state.ledger.removed_but_present())
        for uuid, person in state.copies.people(before).items():
            forget_hands(site, before[uuid], person.hands)
        erase_removed(site)
    return Nothing()


def _entries(site: Site, subject: str, number: int, content: _Content) -> Iterator[Entry]:
    yield from content.ledger
    if _is_forgotten(site, number, content.epoch):
        if content.is_removed:
            yield Entry(subject, REMOVED, number, "[]")
        if content.withdrawn:
            yield from released.entries_of(json.loads(content.withdrawn), number)


def _is_forgotten(site: Site, number: int, epoch: str) -> bool:
    """Whether a keepsake of 0.2.0, whose entries have no order, is of a change that was lost."""
    identity = the_hub(site).identity
    gaps = identity.forgotten
    # An earlier restore of the same backup may have gone on from as high a number as this one.
    is_of_a_lost_epoch = bool(gaps) and number >= gaps[-1][1] and epoch != identity.epoch
    return is_of_a_lost_epoch or any(first < number < last for first, last in gaps)


def _recall_doors(site: Site, change: Change, doors: Sequence[_Door], actor: str) -> None:
    """Revoked doors stay so, and those that joined after the backup can come back."""
    tables = HubTables(change)
    for kept in sorted(doors, key=lambda each: each.state != DoorStage.REVOKED):
        door = tables.door(kept.code)
        taken = {each.name for each in tables.doors(DoorStage.JOINED)}
        if door and kept.state == DoorStage.REVOKED:
            if door.state != DoorStage.REVOKED:
                end_membership(site, change, door, actor)
        elif door is None or door.state == DoorStage.INVITED:
            is_out = kept.name in taken or is_revoked(site.state.holds, kept.code)
            state = DoorStage.REVOKED if is_out else kept.state
            tables.add(HubDoor(**kept.model_dump() | {"state": state}, invitation=None))


def _opened(site: Site, subject: str, number: int, data: bytes) -> _Content:
    try:
        return parsed(_Content, unsealed(site, data, _purpose(subject, number)))
    except SealError as error:
        raise RefusedError(FORGED) from error


def _purpose(subject: str, number: int) -> str:
    return f"keepsake {number} of {subject}"
