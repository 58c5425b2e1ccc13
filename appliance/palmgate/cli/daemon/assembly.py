"""The one place that assembles the daemon."""

import gc
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI, Request, Response

from palmgate.cli.context import Invocation
from palmgate.cli.daemon.commands import COMMANDS
from palmgate.cli.daemon.devices import Desk, open_door, open_kiosk
from palmgate.cli.daemon.integrations import metrics_route, start_links
from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.recognition.scoring.no_set import warm_up
from palmgate.service.control.calls import ControlServer
from palmgate.service.kiosk.kiosk import Kiosk
from palmgate.service.kiosk.lockouts import SiteLockouts
from palmgate.service.kiosk.simulator import Simulator
from palmgate.service.people.removal import finish_removals
from palmgate.service.people.sessions import Sessions
from palmgate.service.processes.heap import keep_threads_memory_apart
from palmgate.service.site.gallery import EnrolledHands
from palmgate.service.site.loops import Loops
from palmgate.service.site.site import Site
from palmgate.service.upkeep.chores import doing_chores
from palmgate.service.upkeep.strict_settings import enter_settings
from palmgate.service.upkeep.upgrading import log_outcome
from palmgate.store import facts
from palmgate.store.audit import Event
from palmgate.store.database import DatabaseError
from palmgate.store.files import StateError
from palmgate.store.state import State
from palmgate.web.app import hub_app, kiosk_app, remote_app
from palmgate.web.context import Parts
from palmgate.web.server import serving
from palmgate.web.tls import fingerprint, own_certificate
from palmgate_hardware.clock import SystemClock
from palmgate_hardware.host import Host, LinuxHost
from palmgate_hardware.sim.host import SimulatedClock, SimulatedHost
from palmgate_systemd.notify import notify
from palmgate_systemd.runtime import runtime_folder

LOOPBACK = "127.0.0.1"


HUB_START_S = 15.0


@dataclass(frozen=True)
class Daemon:
    site: Site
    loops: Loops
    port: int

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"


# Opens the site and starts what serves it, on a socket for its pages.
Assembly = Callable[[ExitStack, Invocation, State, socket.socket], tuple[Site, Loops]]


def run_until(
    stopping: threading.Event,
    invocation: Invocation,
    assemble: Assembly,
    on_ready: Callable[[Daemon], None],
    port: int,
) -> None:
    """Starts again, on the same port, after a restore or a join. `on_ready` is called once."""
    is_first = True
    while not stopping.is_set():
        with ExitStack() as stack:
            stack.enter_context(invocation.alone())
            listener = stack.enter_context(_listen(LOOPBACK, port))
            state = stack.enter_context(closing(State(invocation.state)))
            site, loops = assemble(stack, invocation, state, listener)
            _remember_whether_it_has_a_door(site)
            gc.freeze()  # a full collection would stop every thread for as long as a placement
            port = listener.getsockname()[1]
            if is_first:
                on_ready(Daemon(site, loops, port))
            is_first = False
            while not (stopping.wait(0.25) or site.restart.is_set()):
                if loops.crash:
                    raise PalmgateError(
                        f"the kiosk has stopped, with the door locked: {loops.crash}"
                    )
            if runtime_folder():  # systemd starts it again, and its watchdog allows no gap
                notify("STOPPING=1")
                stopping.set()


def _remember_whether_it_has_a_door(site: Site) -> None:
    """So that `doctor` asks no camera and pins of a hub that has stopped."""
    if bool(site.state.facts.get(facts.SERVED_WITHOUT_DOOR)) != (site.door is None):
        with suppress(DatabaseError):
            site.state.facts.set(facts.SERVED_WITHOUT_DOOR, site.door is None)


def with_door(
    stack: ExitStack,
    invocation: Invocation,
    state: State,
    listener: socket.socket,
    *,
    simulate: bool,
    desk: Desk | None = None,
) -> tuple[Site, Loops]:
    if state.facts.get(facts.DEMO) and not simulate:
        raise StateError(f"{invocation.state} holds a demo's people, who may not open a door")
    keep_threads_memory_apart()
    # Before the door process starts, which soon misses a daemon that is still loading.
    (hands := EnrolledHands(state)).load_current()
    warm_up()
    clock = SimulatedClock() if simulate or desk else None  # a laptop's is not ours to set
    host = _host(invocation, clock, lambda: site.restart.set())
    settings = desk.applied_to(invocation.settings) if desk else invocation.settings
    relay, door = open_door(stack, settings, host, simulate=simulate, is_desk=bool(desk))
    site: Site = Site(
        state, settings, clock or SystemClock(), invocation.settings_file, hands, door
    )
    _open(stack, site)
    kiosk = open_kiosk(stack, site, relay)
    stack.enter_context(kiosk.loops.watched())
    # Entered first and filled later, so that the door locks before anything slow is stopped.
    background = stack.enter_context(ExitStack())
    if site.link:
        from palmgate.service.uplink.uplink import Uplink  # a lone kiosk never loads NATS

        background.enter_context(closing(Uplink(site, site.link, kiosk.loops, lambda: relay.state)))
    kiosk.start()
    stack.callback(kiosk.close)
    background.enter_context(doing_chores(site, kiosk.loops))
    if site.hub:
        try:
            _start_hub(background, site, kiosk.loops)
        except PalmgateError as error:  # its own door works without that
            site.journal.set_fault("nats", error.message)
    start_links(stack, kiosk)
    parts = _parts(site, kiosk, host, kiosk.entrance.lockouts, metrics_route(kiosk))
    _serve(
        stack,
        kiosk.loops,
        kiosk_app(parts("screen"), Simulator(kiosk) if simulate else None),
        listener,
        parts("desk"),
    )
    if site.link:
        site.link.wait_until_current()
    return site, kiosk.loops


def without_door(
    stack: ExitStack, invocation: Invocation, state: State, listener: socket.socket
) -> tuple[Site, Loops]:
    """A hub."""
    (hands := EnrolledHands(state)).load_current()
    warm_up()
    site = Site(state, invocation.settings, SystemClock(), invocation.settings_file, hands)
    _open(stack, site)
    stack.enter_context((loops := Loops(site.journal)).watched())
    if not _start_hub(stack, site, loops).wait(HUB_START_S) and not site.settings.hub.nats:
        raise PalmgateError(site.faults.get("nats", "nats-server did not start"))
    site.journal.record(site.journal.entry(Event.STARTED, "hub"))
    stack.callback(lambda: site.journal.record(site.journal.entry(Event.STOPPED, "hub")))
    stack.enter_context(doing_chores(site, loops))
    parts = _parts(site, None, LinuxHost(), SiteLockouts(site), None)("desk")
    _serve(stack, loops, hub_app(parts), listener, parts)
    return site, loops


def _host(invocation: Invocation, clock: SimulatedClock | None, reboot: Callable[[], None]) -> Host:
    folder = invocation.state.resolve()
    return (
        SimulatedHost(clock, folder.with_name(f"{folder.name}-stick"), reboot)
        if clock
        else LinuxHost()
    )


def _open(stack: ExitStack, site: Site) -> None:
    stack.callback(site.close)
    with suppress(StateError, OSError):  # on a full disk, housekeeping tries again
        log_outcome(site)
    finish_removals(site)
    enter_settings(site)


def _start_hub(stack: ExitStack, site: Site, loops: Loops) -> threading.Event:
    """Returns what is set once doors can connect."""
    from palmgate.service.hub.server import HubServer

    return stack.enter_context(closing(HubServer(site, loops))).is_ready


def _parts(
    site: Site,
    kiosk: Kiosk | None,
    host: Host,
    lockouts: SiteLockouts,
    metrics: Callable[[Request], Response] | None,
) -> Callable[[str], Parts]:
    return lambda place: Parts(
        site, kiosk, host, Sessions(site, lockouts, place), site.restart.set, metrics
    )


def _serve(
    stack: ExitStack, loops: Loops, app: FastAPI, listener: socket.socket, for_network: Parts
) -> None:
    """Commands, the pages on loopback and, if the settings ask for it, those on the network."""
    site = for_network.site
    stack.enter_context(closing(ControlServer(site, loops, COMMANDS)))
    stack.enter_context(serving(loops, say("the_touchscreen", "the touchscreen"), app, listener))
    if site.settings.remote.enabled:
        try:
            _serve_remote(stack, site, loops, for_network)
        except (PalmgateError, OSError, ValueError) as error:  # the door works without it
            fault = say(
                "remote_failed", "the admin pages are not on the network: {cause}", cause=error
            )
            site.journal.set_fault("remote", fault)


def _serve_remote(stack: ExitStack, site: Site, loops: Loops, parts: Parts) -> None:
    remote, hostname = site.settings.remote, socket.gethostname()
    names = [hostname, f"{hostname}.local", *remote.names]
    certificate = Path(remote.certificate or own_certificate(site.state.folder, names))
    listener = stack.enter_context(_listen(remote.address, remote.port))
    app = remote_app(parts, names)
    tls = {"ssl_certfile": certificate, "ssl_keyfile": remote.key}
    stack.enter_context(serving(loops, say("the_network", "the network"), app, listener, **tls))
    print(
        f"Admin pages on port {remote.port}; certificate SHA-256 {fingerprint(certificate)}",
        file=sys.stderr,
    )


def _listen(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
        )
    except OSError as error:
        raise PalmgateError(f"port {port} cannot be used: {error.strerror}") from error
