"""Reader mode: palmgate as an OSDP peripheral device, which passes card numbers to a panel."""

import logging
import math
import threading
import time
from contextlib import closing

import osdp

from palmgate.integrations.osdp_session import SILENT_S, Session
from palmgate.phrases import say
from palmgate.service.kiosk.kiosk import Kiosk
from palmgate.service.site.panel import Panel

STEP_S = 0.1
REOPEN_S = 2.0
logger = logging.getLogger(__name__)


class OsdpReader:
    """Keeps a session going, and starts a new one after any fault or change of key."""

    def __init__(self, kiosk: Kiosk, panel: Panel) -> None:
        self._kiosk, self._site, self._panel = kiosk, kiosk.site, panel
        self._stopping = threading.Event()
        # A noisy line would fill the journal.
        osdp.set_log_handler(lambda _pd, _level, text, *_: logger.debug("%s", text))
        self._loop = kiosk.loops.start(
            say("job_talking_panel", "talking to the panel"), self._run, patience_s=math.inf
        )

    def close(self) -> None:
        self._loop.stopping.set()
        self._stopping.set()
        self._loop.close()

    def _run(self) -> float:
        """Start a session, and keep it until it fails or its key changes."""
        try:
            self._panel.key_changed.clear()
            with closing(Session(self._kiosk, self._panel)) as session:
                self._panel.key_taken.set()
                self._watch(session)
        except Exception as error:  # the door's other work goes on
            fault = say(
                "panel_line_unusable", "the panel's line cannot be used: {error}", error=error
            )
            self._site.journal.set_fault("panel", fault)
            return REOPEN_S
        return 0

    def _watch(self, session: Session) -> None:
        panel, worked_at = self._panel, time.monotonic()
        while not (self._stopping.wait(STEP_S) or panel.key_changed.is_set()):
            if session.line.failure:
                raise session.line.failure
            if session.is_outdated:
                return
            if session.is_online:
                worked_at = time.monotonic()
                self._site.journal.set_fault("panel", None)
            elif time.monotonic() - worked_at > SILENT_S:  # a handshake gets its time
                self._site.journal.set_fault("panel", _why_offline(session))


def _why_offline(session: Session) -> str:
    if session.is_pairing:
        return say("panel_awaits_key", "waiting for the panel to set a key")
    if not session.has_key:
        return say("panel_unpaired", "there is no key for the panel yet: pair them")
    if session.is_polled:
        return say("panel_insecure", "the panel asks without a secure channel, or with another key")
    return say("panel_silent", "the panel is offline")
