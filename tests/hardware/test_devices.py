import numpy as np
import pytest
from gpiozero.pins.mock import MockPin

from palmgate_hardware.any_camera import open_camera
from palmgate_hardware.camera import FreezeWatch
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.pins import MOCK_HISTORY, Lamps, Output, pin_factory, refuse_active_low
from palmgate_hardware.sim.camera import Exhibit, SimulatedCamera
from palmgate_hardware.sim.hands import empty_platform, photograph


@pytest.fixture
def factory():
    factory = pin_factory(simulate=True, chip=None)
    yield factory
    factory.reset()


@pytest.fixture
def camera(factory):
    return SimulatedCamera(Lamps(factory, ()))


def test_claiming_and_closing_the_relay_never_pulses_it(factory):
    pin = factory.pin(17)
    refuse_active_low(factory, 17)
    Output(factory, 17).close()
    assert not any(each.state for each in pin.states)


def test_a_simulated_pin_does_not_grow_with_use(factory):
    output = Output(factory, 17)
    for change in range(3 * MOCK_HISTORY):
        output.set(change % 2 == 0)
    assert len(factory.pin(17).states) == MOCK_HISTORY


def test_an_active_low_relay_board_is_refused_before_its_pin_is_driven(factory):
    class PulledUp(MockPin):
        def _get_state(self):
            return True

    pin = factory.pin(17, pin_class=PulledUp)
    with pytest.raises(DeviceError, match="active-high"):
        refuse_active_low(factory, 17)
    assert pin.function == "input"


def test_a_missing_camera_is_named(tmp_path):
    with pytest.raises(DeviceError, match="video9 cannot be opened"):
        open_camera(str(tmp_path / "video9"), (640, 480))


def test_a_frozen_picture_is_an_error_but_darkness_is_not(camera):
    watch = FreezeWatch(camera)
    watch.check()
    camera.show(Exhibit(np.zeros((480, 640, 3), np.uint8)))
    camera.is_frozen = True
    watch.check()
    camera.is_frozen = False
    camera.show(Exhibit(photograph(1)))
    camera.is_frozen = True
    with pytest.raises(DeviceError, match="frozen"):
        watch.check()


def test_the_simulated_camera_shows_its_empty_platform_after_a_lift(camera):
    camera.show(Exhibit(photograph(1)))
    assert np.array_equal(camera.capture(), photograph(1))
    camera.show(None)
    assert np.array_equal(camera.capture(), empty_platform())


def test_generated_hands_repeat_by_seed_and_differ_otherwise():
    assert np.array_equal(photograph(1, 2), photograph(1, 2))
    assert not np.array_equal(photograph(1, 2), photograph(1, 3))
    assert not np.array_equal(photograph(1, 2), photograph(2, 2))
