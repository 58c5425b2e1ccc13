"""Join a hub by its invitation."""

import asyncio
import ssl
import time
from contextlib import suppress

from palmgate.errors import PalmgateError
from palmgate.phrases import say, unpacked
from palmgate.service.protocol.invitation import Invitation
from palmgate.service.protocol.messages import Declined, Join, Welcome
from palmgate.service.protocol.sealing import RefusedError, opened, parsed
from palmgate.service.site.site import Site
from palmgate.store import facts
from palmgate.store.audit import Event
from palmgate.store.files import StateError
from palmgate.store.keys import seal
from palmgate.store.ledger import noting
from palmgate.store.sharing.mirror import Mirror

PATIENCE_S = 4.0  # NATS takes a moment to learn of a new invitation
WELCOME_S = 30.0
SECRET = "hub secret"
_REFUSED = say("invitation_refused", "the invitation is mistyped, used or expired: make a new one")


def join(site: Site, text: str, actor: str) -> str:
    """Returns this door's name. Its own people go to the hub once the daemon runs."""
    invitation, state = Invitation.parse(text), site.state
    if site.hub:
        raise PalmgateError(say("hub_cannot_join", "a hub cannot join another"))
    earlier = site.link.membership.code if site.link else None
    is_demo = bool(state.facts.get(facts.DEMO))
    asked = Join(log_key=state.audit.key, earlier_code=earlier, is_demo=is_demo)
    welcome = asyncio.run(_ask(invitation, asked))
    is_back = site.link is not None and site.link.membership.hub_key == welcome.hub_key.hex()
    membership = facts.Membership(
        servers=welcome.servers or [invitation.address],
        authority=welcome.authority,
        checks_name=welcome.checks_name,
        site=welcome.site,
        code=welcome.code,
        hub_key=welcome.hub_key.hex(),
        sealed_secret=seal(state.keyring.derive(SECRET), welcome.secret, SECRET).hex(),
        epoch="rejoined" if is_back else None,  # what it has came from this hub, and is not its own
        log_stored=site.link.membership.log_stored if site.link and is_back else 0,
        last_contact=site.clock.now().earliest,
    )
    reason = say(
        "joined_hub",
        "joined the hub at {address} as {name}",
        address=invitation.address,
        name=welcome.door.name,
    )
    with state.snapshots.copy_lock, site.administering():
        entry = site.journal.entry(Event.CHANGED, actor, reason=reason)
        with site.journal.transaction(entry) as change:
            state.facts.set(facts.MEMBERSHIP, membership)
            state.ledger.note([noting.of_hub(invitation.address)])
            if not is_back:
                Mirror(change).drop_keepsakes()
        site.restart.set()
        # An older one would recover to a lone kiosk, which hears of no removal.
        with suppress(StateError, OSError):
            state.snapshots.take("joined")
            state.snapshots.keep_only(1)
    return welcome.door.name


async def _ask(invitation: Invitation, join: Join) -> Welcome:
    from palmgate.service.protocol import bus  # only now, since NATS's client is slow to load

    # The certificate is not known yet. The hub proves itself by sealing its answer instead.
    tls = bus.trusting(None, checks_name=False)
    tls.verify_mode = ssl.CERT_NONE
    request = seal(invitation.key, join.model_dump_json().encode(), "join")
    user, give_up_at = bus.User(invitation.name, invitation.secret), time.monotonic() + PATIENCE_S
    while True:
        try:
            async with bus.connected([invitation.address], user, tls) as client:
                answer = await client.request(invitation.subject, request, WELCOME_S)
            return _welcome_in(invitation, answer.data)
        except bus.BUS_ERRORS as error:
            if time.monotonic() < give_up_at:
                await asyncio.sleep(0.2)
            elif "authorization" in str(error).lower():
                raise PalmgateError(_REFUSED, field="invitation") from error
            else:
                cause = say(
                    "no_hub_there",
                    "no hub at {address} takes the invitation: is it running, "
                    "and the invitation under a day old?",
                    address=invitation.address,
                )
                raise PalmgateError(cause, field="invitation") from error


def _welcome_in(invitation: Invitation, answer: bytes) -> Welcome:
    with suppress(RefusedError):
        return parsed(Welcome, opened(invitation.key, answer, "welcome"))
    reason = _REFUSED
    with suppress(RefusedError):
        reason = unpacked(parsed(Declined, opened(invitation.key, answer, "declined")).reason)
    raise PalmgateError(reason, field="invitation")
