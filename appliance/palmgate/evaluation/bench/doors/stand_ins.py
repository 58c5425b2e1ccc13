"""Light doors: the real store, rules and link to the hub, without a camera, relay or pages.

Several share a process, which runs the methods of a `Corridor` when the benchmark asks.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from palmgate.access.policy import Way
from palmgate.errors import PalmgateError
from palmgate.evaluation.bench.rig import ReadyDoor
from palmgate.evaluation.local_site import ACTOR, STOP_S, demo_site, wait_for
from palmgate.service.kiosk.admission import Proof, denial_of
from palmgate.service.processes.door_orders import DoorState
from palmgate.service.site.door import Door
from palmgate.service.site.loops import Loops
from palmgate.service.site.site import Site
from palmgate.service.uplink.joining import join
from palmgate.service.uplink.uplink import Uplink
from palmgate.settings import Settings
from palmgate.store.audit import Event
from palmgate.store.state import State
from palmgate_hardware.clock import SystemClock

LOOK_S = 0.005
INTAKE_PATIENCE_S = 1800.0


class Corridor:
    def __init__(self) -> None:
        self._sites: list[Site] = []
        self._uplinks = ExitStack()

    def add(self, invitations: Mapping[Path, str]) -> None:
        for state, invitation in invitations.items():
            with demo_site(state) as site:
                join(site, invitation, ACTOR)
            site = Site(State(state), Settings(), SystemClock(), door=Door(ReadyDoor(), True))
            site.clock.confirm()
            site.hands.load_current()
            self._sites.append(site)
            self._connect(site)

    def all_admit(self, card: str) -> bool:
        return all(_admits(site, card) for site in self._sites)

    def await_refusal(self, card: str) -> float:
        """Returns when the last door was seen to refuse it, by the clock that processes share."""
        for site in self._sites:
            wait_for("a stand-in to refuse", partial(_refuses, site, card), LOOK_S)
        return time.monotonic()

    def log_offline(self, card: str, count: int) -> None:
        """Cut each door off, and log so many entries of that card's holder."""
        self._uplinks.close()
        for site in self._sites:
            holder = site.state.entrants.find("card", card)
            entry = partial(site.journal.entry, Event.GRANTED, "door", holder, "hand", 3.0)
            site.state.record([replace(entry(), way=Way.IN) for _ in range(count)], [])

    def send_logs(self) -> None:
        """Connect again, and wait until the hub has stored everything."""
        for site in self._sites:
            self._connect(site)
        for site in self._sites:
            wait_for("the hub to take the log", partial(_is_stored, site), 0.05, INTAKE_PATIENCE_S)

    def _connect(self, site: Site) -> None:
        assert site.link
        uplink = Uplink(site, site.link, Loops(site.journal), DoorState)
        self._uplinks.enter_context(closing(uplink))


class CorridorProcess:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=[theirs], daemon=True)
        self._process.start()
        theirs.close()

    def ask(self, method: Callable[..., Any], *arguments: object) -> None:
        self._pipe.send((method, arguments))

    def answer(self) -> Any:
        try:
            return self._pipe.recv()
        except EOFError:
            raise PalmgateError("a process of stand-in doors has ended") from None

    def close(self) -> None:
        self._process.kill()  # its states are thrown away
        self._process.join(STOP_S)
        self._pipe.close()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the benchmark ends us
    threading.Thread(target=_end_with_parent, daemon=True).start()
    corridor = Corridor()
    with suppress(EOFError):
        while True:
            method, arguments = pipe.recv()
            pipe.send(method(corridor, *arguments))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _admits(site: Site, card: str) -> bool:
    """As the entrance decides it, without the relay and the log's entry."""
    assert site.door
    with site.decision_lock:
        person = site.state.entrants.find("card", card)
        return bool(person and not denial_of(site, site.door, person, Proof(("card",), Way.IN)))


def _refuses(site: Site, card: str) -> bool:
    return not _admits(site, card)


def _is_stored(site: Site) -> bool:
    assert site.link
    return site.link.membership.log_stored == site.state.log.newest_seq()
