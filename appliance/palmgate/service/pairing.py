"""The secure channel's key, and the short time in which a panel may set it."""

import os
import re
import time

from palmgate.errors import PalmgateError
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.store.keys import seal, unseal
from palmgate.store.tables import Fact

KEY_FACT = "panel key"
KEY_BYTES = 16
DEFAULT_KEY = bytes(range(0x30, 0x40))  # SCBK-D, which the standard prints
PAIRING_S, MAX_PAIRING_S = 120, 600


def panel_key(site: Site) -> bytes | None:
    sealed = site.state.fact(KEY_FACT)
    if sealed is None:
        return None
    return unseal(site.state.keyring.derive(KEY_FACT), bytes.fromhex(sealed), KEY_FACT)


def set_panel_key(site: Site, typed: str | None, actor: str) -> str:
    """In hex, or with `None` a new random one. Returns it, for typing into the panel."""
    digits = os.urandom(KEY_BYTES).hex() if typed is None else re.sub(r"[\s:-]", "", typed)
    if not re.fullmatch(f"[0-9a-fA-F]{{{2 * KEY_BYTES}}}", digits):
        raise PalmgateError(f"a key is {2 * KEY_BYTES} hexadecimal digits")
    store_panel_key(site, bytes.fromhex(digits), actor)
    if site.panel:
        site.panel.pairing_until = 0
        site.panel.key_changed.set()
    return digits.lower()


def store_panel_key(site: Site, key: bytes, actor: str) -> None:
    if len(key) != KEY_BYTES or key == DEFAULT_KEY or len(set(key)) == 1:
        raise PalmgateError("that key is no secret: let palmgate or the panel make one")
    sealed = seal(site.state.keyring.derive(KEY_FACT), key, KEY_FACT)
    with site.change(site.happening(Event.CHANGED, actor, reason="panel key set")) as change:
        change.session.merge(Fact(name=KEY_FACT, value=sealed.hex()))


def start_pairing(site: Site, seconds: int, actor: str) -> None:
    """It ends when the panel has set a key, when the time is up, or with a restart."""
    if site.panel is None:
        raise PalmgateError("pairing needs the daemon running, with osdp.device set")
    if not 0 < seconds <= MAX_PAIRING_S:
        raise PalmgateError(f"pairing lasts 1 to {MAX_PAIRING_S} seconds")
    site.log(site.happening(Event.CHANGED, actor, reason=f"panel pairing open for {seconds} s"))
    site.panel.pairing_until = time.monotonic() + seconds
