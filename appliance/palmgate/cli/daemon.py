"""The one place that assembles the daemon."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

import uvicorn

from palmgate.cli.context import Invocation
from palmgate.errors import PalmgateError
from palmgate.service import enrollment, explaining, log, people, recognizing
from palmgate.service.camera_link import CameraLink, CameraSetup
from palmgate.service.control import ControlServer, wait_for_turn
from palmgate.service.door_link import DoorLink
from palmgate.service.door_orders import DoorSetup
from palmgate.service.kiosk import Kiosk
from palmgate.service.simulator import Simulator
from palmgate.service.site import Site
from palmgate.store.files import StateError, StateLock
from palmgate.store.state import make_state_folder
from palmgate.web.app import create_app
from palmgate_hardware.pins import Switch, pin_factory

DEMO_FACT = "demo"
COMMANDS = (
    enrollment.enroll,
    explaining.compare,
    log.check_log,
    log.read_log,
    people.get_person,
    people.list_people,
    people.remove_person,
    recognizing.identify,
    recognizing.verify,
)


@dataclass(frozen=True)
class Daemon:
    kiosk: Kiosk
    url: str


@contextmanager
def run_daemon(invocation: Invocation, *, simulate: bool, port: int) -> Iterator[Daemon]:
    with ExitStack() as stack:
        make_state_folder(invocation.state)
        lock = stack.enter_context(closing(StateLock(invocation.state)))
        if line := wait_for_turn(invocation.state, lock):
            line.close()
            raise StateError(f"a daemon is already serving {invocation.state}")
        listener = stack.enter_context(_listen(port))
        site = stack.enter_context(closing(invocation.open_site()))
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
    door = stack.enter_context(closing(DoorLink(DoorSetup(simulate, gpio.chip, gpio.relay))))
    camera_setup = CameraSetup(simulate, camera.device, (camera.width_px, camera.height_px))
    kiosk = Kiosk(site, door, stack.enter_context(closing(CameraLink(camera_setup))), pegs)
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
