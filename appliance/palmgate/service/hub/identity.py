"""Making a state a hub, and its keys."""

import re
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from palmgate.access.comparing import door_subject
from palmgate.access.policy import WITHOUT_DOOR, DoorIdentity
from palmgate.certificates import self_signed, without_key
from palmgate.errors import NotFoundError, PalmgateError
from palmgate.phrases import say
from palmgate.service.protocol.invitation import ADDRESS, Invitation
from palmgate.service.site.hub_state import HubState
from palmgate.service.site.log import entries_after
from palmgate.service.site.site import Site
from palmgate.store import facts
from palmgate.store.audit import Event
from palmgate.store.keys import seal, unseal
from palmgate.store.ledger import noting
from palmgate.store.ledger.entries import RULES
from palmgate.store.schema import HubDoor
from palmgate.store.sharing.hub_tables import DoorStage, HubTables

INVITATION_LASTS = timedelta(hours=24)
_CERTIFICATE = "hub certificate"


def make_hub(site: Site, address: str, actor: str) -> list[str]:
    """It keeps its people. On a hub, this only changes the address.

    Returns the doors that know the hub by another one.
    """
    if site.link:
        raise PalmgateError(say("already_joined", "this kiosk is a door of a hub already"))
    check_address(address)
    state, reason = site.state, say("hub_made", "made a hub at {address}", address=address)
    has_run_a_door = bool(entries_after(site, [Event.STARTED], 0, 1))
    with (
        site.administering(),
        site.journal.transaction(site.journal.entry(Event.CHANGED, actor, reason=reason)) as change,
    ):
        has_moved = site.hub and site.hub.identity.address != address and not site.settings.hub.nats
        stranded = HubTables(change).doors(DoorStage.JOINED) if has_moved else []
        if site.hub:
            identity = site.hub.identity.model_copy(update={"address": address})
        else:
            key = state.keyring.derive(_CERTIFICATE)
            certificate = seal(key, self_signed(["palmgate-hub"]), _CERTIFICATE).hex()
            identity = facts.HubIdentity(
                address=address, sealed_certificate=certificate, epoch=uuid4().hex
            )
            state.feed.touch([RULES, *state.ledger.subjects(), *state.roster.uuids()])
            if not has_run_a_door:
                state.facts.set(facts.THIS_DOOR, DoorIdentity(WITHOUT_DOOR))
                change.name(door_subject(WITHOUT_DOOR))  # as it was under its old name
        state.facts.set(facts.HUB, identity)
        state.ledger.note([noting.of_hub(address)])
    state.feed.follow()
    site.restart.set()
    return [door.name for door in stranded]


def check_address(address: str) -> None:
    if not (re.fullmatch(ADDRESS, address) and 0 < split_address(address)[1] < 2**16):
        raise PalmgateError(
            say(
                "address_format",
                "the address is HOST:PORT, as the doors will reach it, such as hub.local:4222",
            )
        )
    if split_address(address)[0] in ("0.0.0.0", "::"):
        raise PalmgateError(
            say(
                "address_unspecific",
                "give the name or address by which the doors will reach the hub",
            )
        )


def the_hub(site: Site) -> HubState:
    if site.hub is None:
        raise NotFoundError(say("not_a_hub", "this is no hub: `palmgate hub init` makes it one"))
    return site.hub


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def live_invitation(site: Site, door: HubDoor) -> Invitation | None:
    if door.invitation is None or abs(site.clock.now().wall - door.invited_at) > INVITATION_LASTS:
        return None
    return Invitation("", unsealed(site, door.invitation, "invitation"))


def hub_key(site: Site, purpose: str) -> bytes:
    """The master key alone will not do: a door that began as a copy of this kiosk has that too."""
    return site.state.keyring.derive(f"{purpose} {the_hub(site).identity.sealed_certificate}")


def door_secret(site: Site, code: str) -> bytes:
    return hub_key(site, f"door {code}")


def signing_key(site: Site) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(hub_key(site, "notices"))


def certificate_with_key(site: Site) -> str:
    stored = bytes.fromhex(the_hub(site).identity.sealed_certificate)
    return unseal(site.state.keyring.derive(_CERTIFICATE), stored, _CERTIFICATE).decode()


def authority(site: Site) -> str | None:
    """What doors are to trust NATS by. None is the system's authorities."""
    if not (own := site.settings.hub).nats:
        return without_key(certificate_with_key(site))
    return Path(own.nats_ca_file).read_text() if own.nats_ca_file else None


def sealed(site: Site, data: bytes, purpose: str) -> bytes:
    return seal(hub_key(site, "sealing"), data, purpose)


def unsealed(site: Site, data: bytes, purpose: str) -> bytes:
    return unseal(hub_key(site, "sealing"), data, purpose)
