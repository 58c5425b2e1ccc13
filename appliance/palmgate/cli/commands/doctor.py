"""The command that checks an installation, and says how to fix it. It never works the relay."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import typer

from palmgate.cli.arguments import AsJson
from palmgate.cli.context import Invocation, invoked
from palmgate.cli.output import EXIT_REFUSED, print_json
from palmgate.errors import PalmgateError
from palmgate.service.control.calls import DaemonError
from palmgate.service.processes.camera_link import CameraLink
from palmgate.service.processes.camera_orders import CameraSetup
from palmgate.service.upkeep.checkup import Finding, Verdict, check_site
from palmgate.service.upkeep.status import status
from palmgate.settings import Settings
from palmgate.store.state import state_exists
from palmgate.terminal import one_line
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.gpio_chip import STRICT_GPIOD, boot_lines, outputs_outlive_their_process
from palmgate_hardware.pins import Switch, pin_factory, refuse_active_low
from palmgate_systemd.boot_config import BOOT_FOLDER, CONFIG_FILE, pins_held_low

_PROVISION = "run `sudo palmgate provision`, and reboot"


def doctor(context: typer.Context, json: AsJson = False) -> int:
    """Check the installation, and say how to fix it. Exits with 1 if a check fails."""
    failed = False
    for finding in _findings(invoked(context)):
        failed |= finding.verdict is Verdict.FAILED
        if json:
            print_json(finding)
        else:
            print(one_line(f"{finding.verdict:<8}{finding.check:<14}{finding.detail}"))
            if finding.fix:
                print(f"{'':<22}Fix: {one_line(finding.fix)}")
    return EXIT_REFUSED if failed else 0


def _findings(invocation: Invocation) -> Iterator[Finding]:
    if invocation.state.exists() and not os.access(invocation.state, os.R_OK | os.X_OK):
        raise PalmgateError(f"{invocation.state} cannot be read: use sudo")
    try:
        settings = invocation.settings
        yield Finding("configuration", Verdict.OK, "every setting is valid")
    except PalmgateError as error:
        fix = "correct that, as docs/settings.md says; until then the checks below use the defaults"
        yield Finding("configuration", Verdict.FAILED, str(error), fix)
        settings = invocation.settings = Settings()
    is_running, has_door = False, True
    if not state_exists(invocation.state):
        fix = "start the daemon, or give --state"
        yield Finding("database", Verdict.WARNING, f"{invocation.state} holds no site yet", fix)
    else:
        try:
            with invocation.site() as call:
                now = call(status)
                is_running, has_door = now.running, not now.is_hub_without_door
                yield from call(check_site)
        except DaemonError as error:
            yield Finding("daemon", Verdict.FAILED, str(error), "see `journalctl -u palmgate`")
            is_running = True  # it does not answer, but holds the devices
        except PalmgateError as error:
            fix = "run `palmgate recover`, or `palmgate restore FILE`"
            yield Finding("database", Verdict.FAILED, str(error), fix)
    if has_door:
        yield from relay_safety(settings, BOOT_FOLDER / CONFIG_FILE, _outputs_persist(settings))
    if not is_running:  # or the daemon has the devices, and has spoken for them
        unit = "palmgate" if has_door else "palmgate-hub"
        fix = f"run `sudo systemctl start {unit}`; `journalctl -u {unit}` says why it stopped"
        yield Finding("daemon", Verdict.WARNING, "it is not running", fix)
        if has_door:
            yield _pins(settings)
            yield _camera(settings)


def _outputs_persist(settings: Settings) -> bool | None:
    try:
        return outputs_outlive_their_process(settings.gpio.chip)
    except DeviceError:
        return None


def relay_safety(
    settings: Settings, config: Path, outputs_persist: bool | None
) -> Iterator[Finding]:
    if outputs_persist is None:
        detail = "it cannot be judged without the GPIO chip"
        yield Finding("relay safety", Verdict.WARNING, detail, "run this on the kiosk, with sudo")
    elif outputs_persist:
        detail = f"without {STRICT_GPIOD}, a crash would leave the relay on"
        yield Finding("relay safety", Verdict.FAILED, detail, _PROVISION)
    else:
        yield Finding("relay safety", Verdict.OK, "the kernel releases a killed process's pins")
    outputs = settings.gpio.outputs
    if not config.exists():
        fix = f"on a Pi, its config.txt needs: {' '.join(boot_lines(outputs))}"
        yield Finding("boot pins", Verdict.WARNING, f"there is no {config}", fix)
    elif loose := sorted(set(outputs) - pins_held_low(config.read_text(errors="replace"))):
        detail = f"{config} does not hold GPIO {', '.join(map(str, loose))} low during boot"
        yield Finding("boot pins", Verdict.FAILED, detail, _PROVISION)
    else:
        yield Finding("boot pins", Verdict.OK, "every output is held low during boot")


def _pins(settings: Settings) -> Finding:
    gpio = settings.gpio
    try:
        with ExitStack() as stack:
            factory = stack.enter_context(closing(pin_factory(simulate=False, chip=gpio.chip)))
            refuse_active_low(factory, gpio.relay)
            inputs = {
                pin: stack.enter_context(closing(Switch(factory, pin))) for pin in gpio.inputs
            }
            touched = [str(pin) for pin in gpio.pegs if inputs[pin].closed]
    except DeviceError as error:
        fix = "check the wiring against [gpio], and that no overlay or program has those pins"
        return Finding("pins", Verdict.FAILED, str(error), fix)
    if touched:
        detail = f"the peg on GPIO {', '.join(touched)} is touched"
        return Finding("pins", Verdict.WARNING, detail, "clear the platform, or mend its sensor")
    return Finding("pins", Verdict.OK, "they can be read, and the relay's is low")


def _camera(settings: Settings) -> Finding:
    camera = settings.camera
    size_px = camera.width_px, camera.height_px
    try:
        with closing(CameraLink(CameraSetup(False, camera.device, size_px, None, ()))) as link:
            link.capture()
    except DeviceError as error:
        fix = "check its cable, and camera.device; `v4l2-ctl --list-devices` shows USB cameras"
        return Finding("camera", Verdict.FAILED, str(error), fix)
    return Finding("camera", Verdict.OK, f"{link.identity} gives pictures")
