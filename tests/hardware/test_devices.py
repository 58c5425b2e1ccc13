import numpy as np
import pytest

from palmgate_hardware.camera import V4l2Camera
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.pins import Output, Switch, pin_factory
from palmgate_hardware.sim.camera import SimulatedCamera
from palmgate_hardware.sim.hands import empty_platform, photograph


def test_claiming_and_closing_the_relay_never_pulses_it():
    factory = pin_factory(simulate=True, chip=0)
    pin = factory.pin(17)
    Output(factory, 17).close()
    assert not any(each.state for each in pin.states)


def test_a_switch_is_open_until_its_pin_is_grounded():
    switch = Switch(pin_factory(simulate=True, chip=0), 5)
    assert not switch.closed
    switch.simulate(True)
    assert switch.closed
    switch.close()


def test_a_missing_camera_is_named(tmp_path):
    with pytest.raises(DeviceError, match="video9 cannot be opened"):
        V4l2Camera(str(tmp_path / "video9"), (640, 480))


def test_the_simulated_camera_shows_its_empty_platform_after_a_lift():
    camera = SimulatedCamera()
    camera.show(photograph(1))
    assert np.array_equal(camera.capture(), photograph(1))
    camera.show(None)
    assert np.array_equal(camera.capture(), empty_platform())


def test_generated_hands_repeat_by_seed_and_differ_otherwise():
    assert np.array_equal(photograph(1, 2), photograph(1, 2))
    assert not np.array_equal(photograph(1, 2), photograph(1, 3))
    assert not np.array_equal(photograph(1, 2), photograph(2, 2))
