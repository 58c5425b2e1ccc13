"""The kernel's GPIO chip through lgpio, and what keeps its outputs low when nothing runs."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import chdir, suppress
from functools import cache
from pathlib import Path
from typing import Any

from palmgate_hardware.errors import DeviceError

HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")  # Pi 5, Pi 4, earlier
KERNEL_MODULES = Path("/sys/module")
STRICT_GPIOD = "dtparam=strict_gpiod"


@cache
def load_lgpio() -> Any:
    """As it loads, it opens a pipe in the working directory. No two processes may share that."""
    try:
        with tempfile.TemporaryDirectory() as own_folder, chdir(own_folder):
            import lgpio
    except ImportError as error:
        raise DeviceError(
            "no GPIO chip can be used without lgpio: "
            "on a Pi install the package or the 'pi' extra, and elsewhere use --simulate"
        ) from error
    return lgpio


def find_chip(number: int | None) -> int:
    """The header's chip, whose number differs between models and kernels."""
    lgpio = load_lgpio()
    nodes = sorted(Path("/dev").glob(f"gpiochip{'*' if number is None else number}"))
    for node in nodes:
        if not os.access(node, os.R_OK | os.W_OK):
            raise DeviceError(f"{node} may not be opened: its group must be gpio, and ours too")
        with suppress(lgpio.error):
            handle = lgpio.gpiochip_open(found := int(node.name.removeprefix("gpiochip")))
            label = lgpio.gpio_get_chip_info(handle)[3]
            lgpio.gpiochip_close(handle)
            if number is not None or label in HEADER_LABELS:
                return found
    which = "of a Raspberry Pi" if number is None else number
    raise DeviceError(f"there is no GPIO chip {which}: set gpio.chip, or use --simulate")


def drive_low(chip: int | None, pins: Iterable[int]) -> None:
    """For after a crash. One pin that is taken does not keep the others high."""
    lgpio, failures = load_lgpio(), []
    handle = lgpio.gpiochip_open(find_chip(chip))
    for pin in pins:
        try:
            lgpio.gpio_claim_output(handle, pin, 0)
        except lgpio.error as error:
            failures.append(f"GPIO {pin}: {error}")
    lgpio.gpiochip_close(handle)
    if failures:
        raise DeviceError("; ".join(failures))


def outputs_outlive_their_process(modules: Path = KERNEL_MODULES) -> bool:
    """Raspberry Pi's kernels go on driving a killed process's pins, unless told otherwise."""
    flags = modules.glob("pinctrl_*/parameters/persist_gpio_outputs")
    return any(flag.read_text().strip() == "Y" for flag in flags)


def boot_lines(outputs: Iterable[int]) -> list[str]:
    """What config.txt needs, so that these pins are low from power-up and after a kill."""
    return [STRICT_GPIOD, f"gpio={','.join(map(str, outputs))}=op,dl"]
