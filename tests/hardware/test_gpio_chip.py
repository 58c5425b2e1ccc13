"""On chips and kernel modules laid out as Raspberry Pi's kernels have them."""

from types import SimpleNamespace

import pytest

from palmgate_hardware import gpio_chip
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.gpio_chip import find_chip, outputs_outlive_their_process

PI_3 = {0: "pinctrl-bcm2835", 1: "brcmvirt-gpio", 2: "raspberrypi-exp-gpio"}
PI_4 = {0: "pinctrl-bcm2711", 1: "raspberrypi-exp-gpio"}
BCM2712 = [f"gpio-brcmstb@107d5{address}" for address in ("08500", "08520", "17c00", "17c20")]
PI_5 = {0: "pinctrl-rp1", **dict(enumerate(BCM2712, 10))}
PI_5_EARLY_KERNEL = dict(enumerate([*BCM2712, "pinctrl-rp1"]))


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    def lay_out(labels, **flags):
        for number in labels:
            (tmp_path / f"gpiochip{number}").touch()
        for driver, flag in flags.items():
            (folder := tmp_path / f"pinctrl_{driver}/parameters").mkdir(parents=True)
            (folder / "persist_gpio_outputs").write_text(f"{flag}\n")
        lgpio = SimpleNamespace(
            error=LookupError,
            gpiochip_open=lambda number: number,
            gpio_get_chip_info=lambda handle: [0, 54, f"gpiochip{handle}", labels[handle]],
            gpiochip_close=lambda handle: 0,
        )
        monkeypatch.setattr(gpio_chip, "load_lgpio", lambda: lgpio)
        monkeypatch.setattr(gpio_chip, "DEVICES", tmp_path)
        monkeypatch.setattr(gpio_chip, "KERNEL_MODULES", tmp_path)

    return lay_out


@pytest.mark.parametrize("other_flag", ["Y", "N"])
@pytest.mark.parametrize("own_flag", ["Y", "N"])
@pytest.mark.parametrize(
    ("chips", "own", "other", "header"),
    [
        (PI_3, "bcm2835", "rp1", 0),
        (PI_4, "bcm2835", "rp1", 0),
        (PI_5, "rp1", "bcm2835", 0),
        (PI_5_EARLY_KERNEL, "rp1", "bcm2835", 4),
    ],
)
def test_only_the_headers_driver_is_judged(
    lay_out, chips, own, other, header, own_flag, other_flag
):
    lay_out(chips, **{own: own_flag, other: other_flag})
    assert find_chip(None).number == header
    for setting in (None, header):
        assert outputs_outlive_their_process(setting) is (own_flag == "Y")


def test_a_driver_without_the_option_releases_its_pins(lay_out):
    lay_out(PI_5, bcm2835="Y")
    assert not outputs_outlive_their_process(None)


def test_a_machine_without_the_header_is_not_called_safe(lay_out):
    lay_out({0: "INT34BB:00"})
    with pytest.raises(DeviceError, match="no GPIO chip of a Raspberry Pi"):
        outputs_outlive_their_process(None)
