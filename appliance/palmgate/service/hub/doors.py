"""Inviting, listing and revoking a hub's doors."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from palmgate.access.comparing import door_subject
from palmgate.access.people import clean_door
from palmgate.access.policy import EVERY_DOOR, DoorIdentity, is_granted
from palmgate.errors import NotFoundError, PalmgateError
from palmgate.phrases import say, translated, unpacked
from palmgate.service.hub.identity import sealed, the_hub
from palmgate.service.protocol.invitation import Invitation
from palmgate.service.protocol.messages import VERSION, upgrade_advice
from palmgate.service.site.hub_state import Contact, is_revoked, lockdown_subject, mark_revoked
from palmgate.service.site.site import Site
from palmgate.service.site.withdrawing import require_lasting
from palmgate.store.audit import Event
from palmgate.store.database import DatabaseError
from palmgate.store.holds import Held
from palmgate.store.ledger.entries import RULES
from palmgate.store.plan import Change
from palmgate.store.schema import HubDoor
from palmgate.store.sharing.hub_tables import DoorStage, HubTables

NAMED_PEOPLE = 100
_REPORTED = "unlocked", "open", "held_until", "open_hours", "has_panel", "is_trial"


@dataclass(frozen=True)
class DoorRecord:
    name: str
    state: str  # invited, online, offline or revoked
    online: bool
    everyone: bool
    last_contact: datetime | None
    version: str | None
    lockdown: bool  # ordered by the hub, or there
    pending: int  # changes that it has yet to confirm
    unconfirmed: list[str]  # the IDs, among those, of people who are removed or suspended
    warnings: list[str]  # in the site's language
    alarms: list[str]
    unlocked: bool | None = None  # these are none while it is offline
    open: bool | None = None
    held_until: datetime | None = None
    in_lockdown: bool | None = None  # as the door confirms it
    open_hours: bool | None = None
    has_panel: bool | None = None  # with this or the next, the kiosk does not drive the lock
    is_trial: bool | None = None


@dataclass(frozen=True)
class Invited:
    invitation: str
    everyone: bool


@dataclass(frozen=True)
class HeldPerson:
    id: str
    name: str | None  # none once they are removed
    has_hands: bool


def invite(site: Site, name: str, for_everyone: bool | None, actor: str) -> Invited:
    """For a name that is taken, the kiosk that joins replaces the one that has it.

    Unless `for_everyone` says otherwise, it is for the same people as that one.
    """
    hub, name = the_hub(site), clean_door(name)
    if name.casefold() in (EVERY_DOOR, site.this_door.name.casefold()):
        raise PalmgateError(
            say("door_name_taken", "{name!r} cannot be the name of another door", name=name),
            field="name",
        )
    invitation = Invitation.new(next(iter(site.settings.hub.nats), hub.identity.address))
    with site.administering(), site.journal.transaction() as change:
        tables = HubTables(change)
        earlier = [door for door in tables.doors() if door.name.casefold() == name.casefold()]
        for door in earlier:
            name = door.name
            if door.state == DoorStage.INVITED:
                tables.drop(door)
        predecessors = [door for door in earlier if door.state != DoorStage.INVITED]
        if for_everyone is None:
            for_everyone = bool(predecessors) and predecessors[-1].for_everyone
        change.name(door_subject(name))
        tables.add(
            HubDoor(
                code=secrets.token_hex(8),
                name=name,
                state=DoorStage.INVITED,
                for_everyone=for_everyone,
                invited_at=site.clock.now().wall,
                invitation=sealed(site, invitation.secret, "invitation"),
            )
        )
        reason = say("door_invited", "door {name} invited", name=name)
        change.happenings.append(site.journal.entry(Event.CHANGED, actor, reason=reason))
    _write_users_for_a_cluster(site)
    return Invited(str(invitation), for_everyone)


def _write_users_for_a_cluster(site: Site) -> None:
    """Before the command returns, since the admin copies that file next."""
    if site.settings.hub.nats:
        from palmgate.service.hub.broker import Broker  # only now, since NATS is slow to load

        with site.state.records() as records:
            Broker(site).admit(HubTables(records).doors(DoorStage.INVITED, DoorStage.JOINED))


def set_for_everyone(site: Site, name: str, on: bool, actor: str) -> None:
    reason = (
        say("door_for_everyone", "door {name} is for everyone", name=name)
        if on
        else say("door_for_groups", "door {name} is only for the groups that name it", name=name)
    )
    entry = site.journal.entry(Event.CHANGED, actor, reason=reason)
    with site.administering(), site.journal.transaction(entry) as change:
        for door in doors_named(site, HubTables(change), name):  # a revoked one's successor too
            door.for_everyone = on
            change.name(door_subject(door.name))


def revoke(site: Site, name: str, actor: str) -> list[HeldPerson]:
    """Returns whose data it may hold. Asked again, it only says that."""
    with site.state.records() as records:
        doors = doors_named(site, HubTables(records), name)
    for door in doors:  # at once, also behind a long import or on a full disk
        require_lasting(site, mark_revoked(site.state.holds, door.code))
    with site.administering():
        joined = [door for door in doors if door.state != DoorStage.INVITED][-1:]
        held = [
            uuid
            for door in joined
            for uuid in (door.held if door.state == DoorStage.REVOKED else _held_by(site, door))
        ]
        with suppress(DatabaseError), site.journal.transaction() as change:
            for door in doors_named(site, tables := HubTables(change), name):
                change.name(door_subject(door.name))  # whoever it was for, it admits nobody now
                if door.state == DoorStage.INVITED:
                    tables.drop(door)
                elif door.state == DoorStage.JOINED:
                    end_membership(site, change, door, actor)
        people = site.state.copies.people(held)
    with suppress(OSError):
        _write_users_for_a_cluster(site)
    return [
        HeldPerson(each.id, each.name, bool(each.hands))
        if (each := people.get(uuid))
        else HeldPerson(_last_id(site, uuid), None, False)
        for uuid in held
    ]


def end_membership(site: Site, change: Change, door: HubDoor, actor: str) -> None:
    mark_revoked(site.state.holds, door.code)
    door.held, door.state = _held_by(site, door), DoorStage.REVOKED
    reason = say("door_revoked", "door {name} revoked", name=door.name)
    change.happenings.append(site.journal.entry(Event.CHANGED, actor, reason=reason))


def _held_by(site: Site, door: HubDoor) -> list[str]:
    """It has the people who may use it, the staff, and perhaps anyone who changed unconfirmed."""
    identity, groups = DoorIdentity(door.name, door.for_everyone), site.state.entrants.grants()
    contact = the_hub(site).contacts.get(door.code)
    held = {
        person.uuid: None
        for person in site.state.roster.everyone()
        if person.role or is_granted(person.memberships, groups, identity)
    }
    unconfirmed = site.state.feed.after(confirmed(site, door, contact), -1)
    return list(held | dict.fromkeys(unconfirmed.keys() - {RULES}))


def list_doors(site: Site) -> list[DoorRecord]:
    """A kiosk that was replaced is left out."""
    hub = the_hub(site)
    with site.state.records() as records:
        doors = HubTables(records).doors()
    joined_names = {door.name for door in doors if door.state == DoorStage.JOINED}
    shown = {
        door.name: door
        for door in doors
        if door.state == DoorStage.JOINED or door.name not in joined_names
    }
    return [_record(site, door, hub.contacts.get(door.code)) for door in shown.values()]


def doors_named(site: Site, tables: HubTables, name: str, *stages: DoorStage) -> list[HubDoor]:
    the_hub(site)
    if found := [
        door
        for door in tables.doors(*stages)
        if door.name.casefold() == clean_door(name).casefold()
    ]:
        return found
    raise NotFoundError(say("unknown_door", "there is no door {name!r}", name=name), field="door")


def confirmed(site: Site, door: HubDoor, contact: Contact | None) -> int:
    if contact is None:
        return door.confirmed
    return contact.report.cursor if contact.report.epoch == the_hub(site).identity.epoch else 0


def _record(site: Site, door: HubDoor, contact: Contact | None) -> DoorRecord:
    holds, zone = site.state.holds, site.settings.site.time_zone
    stage = DoorStage.REVOKED if is_revoked(holds, door.code) else door.state
    is_joined, through = stage == DoorStage.JOINED, confirmed(site, door, contact)
    live = contact.report if contact and contact.is_online and is_joined else None
    last_contact = contact.at if contact else door.last_contact
    version = contact.report.version if contact else door.version
    warnings = {part: unpacked(text) for part, text in (live.warnings if live else {}).items()}
    if live and contact and not contact.has_our_time:
        warnings["time"] = say("clocks_differ", "its clock and the hub's are over a minute apart")
    if advice := upgrade_advice(version or VERSION, VERSION):
        warnings["version"] = advice
    shut_out = site.state.feed.shut_out_after(through, NAMED_PEOPLE) if is_joined else []
    # These have no number yet, since the hub's disk has not taken the change.
    held = set(holds.subjects(Held.SUSPENSION, Held.REMOVAL) if is_joined else ())
    held -= {*shut_out, *(contact.report.refusing if contact else ())}
    return DoorRecord(
        name=door.name,
        state="online" if live else "offline" if is_joined else stage,
        online=live is not None,
        everyone=door.for_everyone,
        last_contact=last_contact and last_contact.astimezone(zone),
        version=version,
        lockdown=holds.has(Held.LOCKDOWN, lockdown_subject(door.name))
        or bool(live and live.lockdown),
        pending=site.state.feed.count_after(through) + len(held) if is_joined else 0,
        unconfirmed=[_last_id(site, uuid) for uuid in [*held, *shut_out][:NAMED_PEOPLE]],
        warnings=[translated(each, site.settings.site.language) for each in warnings.values()],
        alarms=live.alarms if live else [],
        in_lockdown=live.lockdown if live else None,
        **{name: getattr(live, name) for name in _REPORTED if live},
    )


def _last_id(site: Site, uuid: str) -> str:
    return site.state.log.last_id_of(uuid) or uuid
