"""The hub's side of a kiosk joining."""

from palmgate.access.policy import DoorIdentity
from palmgate.phrases import packed, say
from palmgate.service.hub.doors import end_membership
from palmgate.service.hub.identity import (
    authority,
    door_secret,
    live_invitation,
    sealed,
    signing_key,
    unsealed,
)
from palmgate.service.protocol.messages import Declined, Join, Welcome
from palmgate.service.protocol.sealing import RefusedError, opened, parsed
from palmgate.service.site.hub_state import is_revoked, lockdown_subject
from palmgate.service.site.site import Site
from palmgate.store import facts
from palmgate.store.audit import Event
from palmgate.store.holds import Held
from palmgate.store.keys import seal
from palmgate.store.plan import Change
from palmgate.store.schema import HubDoor
from palmgate.store.sharing.hub_tables import DoorStage, HubTables

_DEMO_AND_REAL = say("demo_and_real", "a demo and a real site cannot be joined")
_SPENT = say("invitation_spent", "its invitation is used or expired")


def welcome(site: Site, subject: str, request: bytes) -> bytes:
    """Uses the invitation up."""
    with site.administering(), site.journal.transaction() as change:
        for door in HubTables(change).doors():
            if (invitation := live_invitation(site, door)) and invitation.subject == subject:
                break
        else:
            raise RefusedError(_SPENT)
        join = parsed(Join, opened(invitation.key, request, "join"))
        if join.is_demo != bool(site.state.facts.get(facts.DEMO)):
            declined = Declined(reason=packed(_DEMO_AND_REAL)).model_dump_json().encode()
            return seal(invitation.key, declined, "declined")
        # A kiosk that was cut off before it had stored the answer may ask again.
        is_repeat = _is_same_kiosk(site, door, join) and join.earlier_code != door.code
        if is_revoked(site.state.holds, door.code) or not (
            door.state == DoorStage.INVITED or is_repeat
        ):
            raise RefusedError(_SPENT)
        if not is_repeat:
            _take_on(site, change, door, join)
        answer = Welcome(
            site=site.state.keyring.site_code,
            code=door.code,
            door=DoorIdentity(door.name, door.for_everyone),
            secret=door_secret(site, door.code),
            hub_key=signing_key(site).public_key().public_bytes_raw(),
            servers=site.settings.hub.nats,
            authority=authority(site),
            checks_name=bool(site.settings.hub.nats),
        )
    return seal(invitation.key, answer.model_dump_json().encode(), "welcome")


def _take_on(site: Site, change: Change, door: HubDoor, join: Join) -> None:
    for other in HubTables(change).doors(DoorStage.JOINED, DoorStage.REVOKED):
        was_this_kiosk = other.code == join.earlier_code and _is_same_kiosk(site, other, join)
        if was_this_kiosk:  # whose entries so far the hub has already
            door.log_seq, door.log_mac = other.log_seq, other.log_mac
        if other.state == DoorStage.JOINED and (was_this_kiosk or other.name == door.name):
            end_membership(site, change, other, "hub")
    door.state, door.log_key = DoorStage.JOINED, sealed(site, join.log_key, "log key")
    if site.in_lockdown:
        site.state.holds.place(Held.LOCKDOWN, lockdown_subject(door.name))
    reason = say("door_joined", "door {name} joined", name=door.name)
    change.happenings.append(site.journal.entry(Event.CHANGED, "hub", reason=reason))


def _is_same_kiosk(site: Site, door: HubDoor, join: Join) -> bool:
    return door.log_key is not None and unsealed(site, door.log_key, "log key") == join.log_key
