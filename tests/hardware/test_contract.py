"""What every driver must do. In the appliance's guest, the same tests run on kernel devices."""

import os
import subprocess
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from palmgate_hardware import pi_camera
from palmgate_hardware.any_camera import open_camera
from palmgate_hardware.camera import PREVIEW_STEP, RIBBON
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.pins import Lamps, Output, Switch, pin_factory
from palmgate_hardware.sim.camera import Exhibit, SimulatedCamera
from palmgate_hardware.wiegand import WiegandReader

IN_GUEST = bool(os.environ.get("PALMGATE_KERNEL_DEVICES"))
BLUE, RED = 0, 2
TEST_PATTERNS = {RED: 7, BLUE: 9}  # of the kernel's pattern generator


@pytest.fixture(params=["mock", "gpio-sim"] if IN_GUEST else ["mock"])
def board(request):
    with closing(pin_factory(simulate=request.param == "mock", chip=None)) as factory:
        if request.param == "mock":
            yield SimpleNamespace(
                factory=factory,
                is_high=lambda pin: bool(factory.pin(pin).state),
                ground=lambda pin, on: getattr(
                    factory.pin(pin), f"drive_{'low' if on else 'high'}"
                )(),
            )
            return
        (lines,) = Path("/sys/devices/platform").glob("gpio-sim.*/gpiochip*")
        yield SimpleNamespace(
            factory=factory,
            is_high=lambda pin: (lines / f"sim_gpio{pin}/value").read_text() == "1\n",
            ground=lambda pin, on: (lines / f"sim_gpio{pin}/pull").write_text(
                "pull-down" if on else "pull-up"
            ),
        )


def test_an_output_is_low_until_set_and_after_closing(board):
    with closing(Output(board.factory, 17)) as output:
        assert not board.is_high(17)
        output.set(True)
        assert output.on and board.is_high(17)
    assert not board.is_high(17)


def test_a_switch_is_closed_while_its_pin_is_grounded(board):
    with closing(Switch(board.factory, 5)) as switch:
        readings = [switch.closed]
        for is_grounded in (True, False):
            board.ground(5, is_grounded)
            readings.append(switch.closed)
    assert readings == [False, True, False]


def test_each_lamp_has_its_own_pin(board):
    with closing(Lamps(board.factory, (24, 25))) as lamps:
        lamps.set(left=False, right=True)
        assert (board.is_high(24), board.is_high(25)) == lamps.lit == (False, True)


def test_a_buzzers_pulses_end_low(board):
    with closing(Output(board.factory, 12)) as buzzer:
        buzzer.pulse(30, 0, 1)
        while not board.is_high(12):
            time.sleep(0.01)
        buzzer.pulse(0.01, 0, 1)
        time.sleep(0.5)
        assert not board.is_high(12)


def test_a_wiegand_reader_keeps_the_order_of_two_lines_and_parts_frames(board):
    # Far slower than a real reader, since the guest's pins are worked through files.
    with closing(WiegandReader(board.factory, (22, 23), gap_s=1)) as reader:
        for bits in ("0110100", "1"):
            for bit in bits:
                board.ground(22 + int(bit), True)
                board.ground(22 + int(bit), False)
                time.sleep(0.05)  # a reader leaves a gap too, in which the kernel takes the edge
            time.sleep(1.2)
        assert reader.frames(1) == ["0110100", "1"]
        assert reader.frames(0) == []


def test_a_pin_cannot_be_claimed_twice(board):
    with closing(Output(board.factory, 17)), pytest.raises(DeviceError, match="GPIO 17"):
        Switch(board.factory, 17)


def node(name):
    files = sorted(Path("/sys/class/video4linux").glob("*/name"))
    return next(f"/dev/{file.parent.name}" for file in files if name in file.read_text())


def control(device, setting):
    subprocess.run(["v4l2-ctl", "-d", device, "--set-ctrl", setting], check=True)


@pytest.fixture(params=["simulated", "vivid", "vimc"] if IN_GUEST else ["simulated"])
def studio(request, monkeypatch):
    if request.param == "simulated":
        camera = SimulatedCamera(Lamps(pin_factory(simulate=True, chip=None), ()))

        def paint(channel):
            camera.show(Exhibit(np.tile(np.eye(3, dtype=np.uint8)[channel] * 255, (480, 640, 1))))
    else:
        if request.param == "vivid":
            device, sources = node("vivid"), [node("vivid")]
        else:
            from picamera2 import dma_heap

            monkeypatch.setattr(dma_heap, "heapNames", ["/dev/dma_heap/system"])
            monkeypatch.setattr(pi_camera, "TIMEOUT_S", 60)  # an emulated CPU draws each frame
            device, sources = RIBBON, [node("Sensor A"), node("Sensor B")]
        camera = open_camera(device, (640, 480))

        def paint(channel):
            for source in sources:
                control(source, f"test_pattern={TEST_PATTERNS[channel]}")

    with closing(camera):
        yield SimpleNamespace(camera=camera, paint=paint)


def test_a_frame_is_never_older_than_the_call_and_is_blue_green_red(studio):
    for channel in (RED, BLUE, RED):
        time.sleep(0.5)  # so that the old scene fills every buffer
        studio.paint(channel)
        frame = studio.camera.capture()
        assert (frame.shape, frame.dtype) == ((480, 640, 3), np.uint8)
        assert list(np.median(frame, axis=(0, 1)) > 128) == [each == channel for each in range(3)]


def test_a_preview_is_small_and_grey(studio):
    studio.paint(RED)
    assert studio.camera.preview().shape == (480 // PREVIEW_STEP, 640 // PREVIEW_STEP)


def test_settled_controls_can_be_locked_again(studio):
    studio.paint(RED)
    controls = studio.camera.settle()
    before = np.median(studio.camera.capture(), axis=(0, 1))
    studio.camera.lock(controls)
    assert np.abs(np.median(studio.camera.capture(), axis=(0, 1)) - before).max() < 3
    assert studio.camera.identity


if IN_GUEST:

    def test_a_capture_that_times_out_is_named_and_the_camera_opens_again(monkeypatch):
        from picamera2 import dma_heap

        monkeypatch.setattr(dma_heap, "heapNames", ["/dev/dma_heap/system"])
        monkeypatch.setattr(pi_camera, "TIMEOUT_S", 1e-4)
        with closing(open_camera(RIBBON, (640, 480))) as camera:  # noqa: SIM117
            with pytest.raises(DeviceError, match="ribbon"):
                camera.capture()
        monkeypatch.setattr(pi_camera, "TIMEOUT_S", 60)
        with closing(open_camera(RIBBON, (640, 480))) as camera:
            assert camera.capture().shape == (480, 640, 3)

    def test_an_unplugged_usb_camera_is_named():
        with closing(open_camera(device := node("vivid"), (640, 480))) as camera:
            camera.capture()
            subprocess.run(["v4l2-ctl", "-d", device, "--set-ctrl", "disconnect=1"], check=False)
            with pytest.raises(DeviceError, match="no picture"):
                camera.capture()
