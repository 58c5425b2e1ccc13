"""The secure channel's key, and the short time in which a panel may set it."""

import os
import re
import time

from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.site.site import Site
from palmgate.store import facts
from palmgate.store.audit import Event
from palmgate.store.keys import seal, unseal

_PURPOSE = facts.PANEL_KEY.name
KEY_BYTES = 16
DEFAULT_KEY = bytes(range(0x30, 0x40))  # SCBK-D, which the standard prints
PAIRING_S, MAX_PAIRING_S = 120, 600
KEY_CHANGE_S = 2.0


def panel_key(site: Site) -> bytes | None:
    sealed = site.state.facts.get(facts.PANEL_KEY)
    if sealed is None:
        return None
    return unseal(site.state.keyring.derive(_PURPOSE), bytes.fromhex(sealed), _PURPOSE)


def set_panel_key(site: Site, typed: str | None, actor: str) -> str:
    """Store a key in hex, or with `None` a random one. Returns it, to type into the panel."""
    digits = os.urandom(KEY_BYTES).hex() if typed is None else re.sub(r"[\s:-]", "", typed)
    if not re.fullmatch(f"[0-9a-fA-F]{{{2 * KEY_BYTES}}}", digits):
        raise PalmgateError(
            say("panel_key_format", "a key is {count} hexadecimal digits", count=2 * KEY_BYTES)
        )
    store_panel_key(site, bytes.fromhex(digits), actor)
    if site.panel:
        site.panel.pairing_until = 0
        site.panel.key_taken.clear()
        site.panel.key_changed.set()
        # A panel that meets the old key may stay away for minutes.
        site.panel.key_taken.wait(KEY_CHANGE_S)
    return digits.lower()


def store_panel_key(site: Site, key: bytes, actor: str) -> None:
    if len(key) != KEY_BYTES or key == DEFAULT_KEY or len(set(key)) == 1:
        raise PalmgateError(
            say("panel_key_public", "that key is no secret: let palmgate or the panel make one")
        )
    sealed = seal(site.state.keyring.derive(_PURPOSE), key, _PURPOSE)
    reason = say("panel_key_set", "panel key set")
    with site.journal.transaction(site.journal.entry(Event.CHANGED, actor, reason=reason)):
        site.state.facts.set(facts.PANEL_KEY, sealed.hex())


def start_pairing(site: Site, seconds: int, actor: str) -> None:
    """Let a panel set the key, until one has, the time is up or the daemon restarts."""
    if site.panel is None:
        raise PalmgateError(
            say("pairing_needs_daemon", "pairing needs the daemon running, with osdp.device set")
        )
    if not 0 < seconds <= MAX_PAIRING_S:
        raise PalmgateError(
            say("pairing_length", "pairing lasts 1 to {seconds} seconds", seconds=MAX_PAIRING_S)
        )
    reason = say("pairing_open", "panel pairing open for {seconds} s", seconds=seconds)
    site.journal.record_or_fail(site.journal.entry(Event.CHANGED, actor, reason=reason))
    site.panel.pairing_until = time.monotonic() + seconds
