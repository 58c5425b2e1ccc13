"""The one place that assembles the daemon."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

import uvicorn

from palmgate.access.door import DoorTimes
from palmgate.cli.context import Invocation
from palmgate.errors import PalmgateError
from palmgate.service import (
    backup,
    enrollment,
    explaining,
    groups,
    importing,
    log,
    operations,
    people,
    privacy,
    recognizing,
)
from palmgate.service.camera_link import CameraLink, CameraSetup
from palmgate.service.control import ControlServer
from palmgate.service.door_link import DoorLink
from palmgate.service.door_orders import DoorSetup
from palmgate.service.kiosk import Kiosk
from palmgate.service.simulator import Simulator
from palmgate.service.site import Site
from palmgate.store.files import StateError
from palmgate.web.app import create_app
from palmgate_hardware.pins import Output, Switch, pin_factory

DEMO_FACT = "demo"
COMMANDS = (
    *(backup.plan_backups, backup.prepare_backup),
    *(enrollment.enroll, explaining.compare, importing.import_people),
    *(groups.list_groups, groups.remove_group, groups.set_group),
    *(groups.add_holiday, groups.list_holidays, groups.remove_holiday),
    *(log.check_log, log.note_export, log.read_log),
    *(operations.acknowledge_alarms, operations.confirm_clock, operations.open_alarms),
    *(operations.set_lockdown, operations.status, operations.unlock),
    *(people.add_person, people.edit_person, people.get_person, people.list_people, people.set_pin),
    *(privacy.export_person, privacy.remove_person, recognizing.identify, recognizing.verify),
)


@dataclass(frozen=True)
class Daemon:
    kiosk: Kiosk
    url: str


@contextmanager
def run_daemon(invocation: Invocation, *, simulate: bool, port: int) -> Iterator[Daemon]:
    with ExitStack() as stack:
        stack.enter_context(invocation.alone())
        listener = stack.enter_context(_listen(port))
        site = stack.enter_context(closing(invocation.open_site(simulate=simulate)))
        if site.state.fact(DEMO_FACT) and not simulate:
            raise StateError(f"{invocation.state} holds a demo's people, who may not open a door")
        site.hands.gallery  # noqa: B018 (loaded now, so that the first visitor does not wait)
        kiosk = _start_kiosk(stack, site, simulate)
        stack.enter_context(closing(ControlServer(site, COMMANDS)))
        app = create_app(kiosk, Simulator(kiosk) if simulate else None)
        config = uvicorn.Config(
            app, log_config=None, proxy_headers=False, timeout_graceful_shutdown=2
        )
        stack.enter_context(_serve(uvicorn.Server(config), listener))
        yield Daemon(kiosk, f"http://127.0.0.1:{listener.getsockname()[1]}")


def _start_kiosk(stack: ExitStack, site: Site, simulate: bool) -> Kiosk:
    gpio, camera = site.settings.gpio, site.settings.camera
    factory = pin_factory(simulate=simulate, chip=gpio.chip)
    pegs = [stack.enter_context(closing(Switch(factory, pin))) for pin in gpio.pegs]
    duress = stack.enter_context(closing(Output(factory, gpio.duress))) if gpio.duress else None
    rules = site.settings.door
    times = DoorTimes(rules.unlock_s, rules.exit_unlocks, rules.held_open_s)
    inputs = gpio.door_contact, gpio.exit_button, gpio.tamper
    setup = DoorSetup(simulate, gpio.chip, gpio.relay, times, *inputs, gpio.alarm)
    door = stack.enter_context(closing(DoorLink(setup)))
    camera_setup = CameraSetup(simulate, camera.device, (camera.width_px, camera.height_px))
    kiosk = Kiosk(site, door, stack.enter_context(closing(CameraLink(camera_setup))), pegs, duress)
    kiosk.start()
    return stack.enter_context(closing(kiosk))


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise PalmgateError(f"port {port} cannot be used: {error.strerror}") from error


@contextmanager
def _serve(server: uvicorn.Server, listener: socket.socket) -> Iterator[None]:
    thread = threading.Thread(target=server.run, args=([listener],), name="web")
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
