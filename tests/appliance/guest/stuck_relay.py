"""Runs on QEMU's Raspberry Pi 3: end the real door process mid-unlock, and read the pin."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from palmgate.access.door import DoorTimes
from palmgate.service.processes.door_link import DoorLink
from palmgate.service.processes.door_orders import DoorSetup
from palmgate_hardware.gpio_chip import outputs_outlive_their_process
from palmgate_systemd.runtime import record_outputs


def report(when):
    (pins,) = Path("/sys/kernel/debug/pinctrl").glob("*.gpio*/pins")
    function, level = re.search(r"pin 17 .*function (\w+) in (\w+)", pins.read_text()).groups()
    is_driven_high = (function, level) == ("gpio_out", "hi")
    Path("/dev/kmsg").write_text(f"<2>RELAY {when}: {'on' if is_driven_high else 'off'}\n")


def strike(number):
    door = DoorLink(DoorSetup(simulate=False, chip=None, relay_pin=17, times=DoorTimes()))
    record_outputs(None, [17])
    door.unlock(120)
    report(f"before {number.name}")
    door._child.process.send_signal(number)
    door._child.process.wait()
    report(f"after {number.name}")


os.environ["RUNTIME_DIRECTORY"] = "/tmp"
Path("/dev/kmsg").write_text(f"<2>RELAY refused: {outputs_outlive_their_process(None)}\n")
strike(signal.SIGTERM)
strike(signal.SIGKILL)
subprocess.run([sys.executable, "-I", "-m", "palmgate_systemd.outputs_off"], check=True)
report("after ExecStopPost")
