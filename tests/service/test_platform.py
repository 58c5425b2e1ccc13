"""The rig, through the camera's real process and the simulated camera."""

import os
import signal
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from palmgate.access.policy import Mode
from palmgate.cli.daemon.devices import camera_setup, open_door, open_kiosk
from palmgate.errors import PalmgateError
from palmgate.service.kiosk import platform
from palmgate.service.kiosk.scanner import take_reading
from palmgate.service.people import people
from palmgate.service.processes import camera_link
from palmgate.service.rig.commissioning import Commissioning
from palmgate.service.site.site import Site
from palmgate.service.upkeep.configuring import change_settings
from palmgate.service.upkeep.status import status
from palmgate.store import facts
from palmgate.vision.quality import MIN_FOCUS
from palmgate_hardware.dimensions import RIG
from palmgate_hardware.pins import pin_factory
from palmgate_hardware.sim.camera import Exhibit, sheet_of_paper
from palmgate_hardware.sim.hands import FRAME_SIZE_PX, ORIGIN_PX, PEGS_MM, PX_PER_MM, empty_platform
from palmgate_hardware.sim.relief import Material
from support import ALICE, CAROL, STRANGER, configure, frame, logged


@pytest.fixture
def kiosk(site):
    """Its threads are not started, so each test takes the steps itself."""
    with ExitStack() as stack:
        relay, site.door = open_door(stack, site.settings, None, simulate=True)
        kiosk = open_kiosk(stack, site, relay)
        site.door.is_simulated = False
        yield kiosk
    pin_factory(simulate=True, chip=None).reset()


def attempt(kiosk, picture, material=Material.HAND):
    kiosk.platform.camera.show(Exhibit(picture, material))
    result = kiosk.entrance.present_hand(take_reading(kiosk.site, kiosk.platform.camera))
    return result.person or result.reason or result.outcome


def commission(kiosk, seeds=(CAROL,) * 3, lens=lambda picture: picture, mm=160):
    steps = up_to_the_hands(kiosk, lens, mm)
    for placement, seed in enumerate(seeds):
        lay(kiosk, lens(empty_platform()))
        lay(kiosk, lens(frame(seed, 5 + placement)))
        steps.measure_hand()
    steps.save("test")


def lay(kiosk, picture):
    kiosk.platform.camera.show(Exhibit(picture))
    kiosk.platform.look()


def up_to_the_hands(kiosk, lens=lambda picture: picture, mm=160):
    camera, steps = kiosk.platform.camera, Commissioning(kiosk.site, kiosk.platform, kiosk.door)
    camera.show(Exhibit(lens(sheet_of_paper()), Material.PRINT))
    steps.measure_light()
    camera.show(Exhibit(lens(empty_platform()), Material.PRINT))
    steps.measure_background()
    steps.place_pegs([(0.25, 0.5), (0.75, 0.5)], mm)
    return steps


def test_a_real_door_asks_for_a_pin_unless_liveness_is_enforced(kiosk, site, clock):
    people.set_pin(site, "007", "1234", False, "test")
    assert attempt(kiosk, frame(ALICE)) == "need_pin"
    assert status(site).warnings.keys() >= {"rig", "pins"}
    commission(kiosk)
    assert attempt(kiosk, frame(ALICE), Material.PRINT) == "not_live"
    assert attempt(kiosk, frame(ALICE)) == "007"
    assert Site(site.state, site.settings, clock).mode is Mode.HAND

    change_settings(site, {"liveness.enforce": False}, "admin", confirmed=True)
    assert attempt(kiosk, frame(ALICE), Material.SCREEN) == "need_pin"
    assert logged(site, "doubt") == [(None, "not_live")]
    assert logged(site, "changed")[-1] == (None, "the check for a real hand: off")
    configure(site, gpio={"lamps": []})
    assert site.mode is Mode.HAND_THEN_PIN


def other_camera(picture):
    """Mirrored, further away, with more pixels, and bluer."""
    wider = cv2.copyMakeBorder(picture, 90, 90, 120, 120, cv2.BORDER_REPLICATE)
    resized = cv2.resize(wider[:, ::-1], (1600, 1200), interpolation=cv2.INTER_CUBIC)
    return cv2.multiply(resized, (1.1, 0.92, 0.8, 0))


@pytest.mark.parametrize("seeds", [(CAROL, CAROL, CAROL), (CAROL, ALICE, CAROL)])
def test_old_enrollments_match_through_another_camera(kiosk, site, seeds):
    commission(kiosk, seeds, other_camera, mm=200)
    assert site.calibration.mirrored
    assert attempt(kiosk, other_camera(frame(ALICE))) == "007"
    assert attempt(kiosk, other_camera(frame(STRANGER))) in ("geometry", "palmprint")


def test_a_wrong_step_is_named_and_saves_nothing(kiosk, site):
    with pytest.raises(PalmgateError, match="check the distance"):
        commission(kiosk, mm=16)
    steps = Commissioning(site, kiosk.platform, kiosk.door)
    with pytest.raises(PalmgateError, match="light first"):
        steps.save("test")
    kiosk.platform.camera.show(Exhibit(sheet_of_paper() // 2, Material.PRINT, daylight=2))
    with pytest.raises(PalmgateError, match="outshines"):
        steps.measure_light()
    kiosk.platform.camera.show(Exhibit(sheet_of_paper(), Material.SCREEN))
    steps.measure_light()
    assert not steps.watch().has_lamps
    with pytest.raises(PalmgateError, match="clear the platform"):
        steps.measure_background()
    assert site.calibration is None


def test_an_unlifted_hand_counts_once_and_erased_pegs_are_not_saved(kiosk, site):
    steps = up_to_the_hands(kiosk)
    lay(kiosk, frame(CAROL))
    steps.measure_hand()
    for slid_px in (0, 3, 40):
        lay(kiosk, np.roll(frame(CAROL), slid_px, axis=1))
        with pytest.raises(PalmgateError, match="lift"):
            steps.measure_hand()
    assert (steps.watch().hands, steps.watch().must_lift) == (1, True)
    for _ in range(2):
        lay(kiosk, empty_platform())
        lay(kiosk, frame(CAROL))
        steps.measure_hand()

    steps.erase_pegs()
    assert (steps.watch().pegs, steps.watch().view_width_mm) == ([], None)
    with pytest.raises(PalmgateError, match="mark the pegs"):
        steps.save("test")
    steps.place_pegs([(0.1, 0.5), (0.9, 0.5)], 200)
    assert [each.code for each in steps.watch().warnings] == ["view_unusual"]
    points = (ORIGIN_PX + PEGS_MM * PX_PER_MM) / FRAME_SIZE_PX
    steps.place_pegs(list(map(tuple, points)), steps.watch().pegs_apart_mm)
    assert steps.watch().warnings == []
    steps.save("test")

    stored = site.state.facts.get(facts.CALIBRATION)
    assert stored.view_width_mm == pytest.approx(RIG.view.along_mm, rel=0.01)
    assert np.allclose(stored.pegs, points)
    assert stored.timing and stored.tone and stored.mains_hz
    assert camera_setup(site, simulate=True) == kiosk.platform.camera.setup


def test_only_a_hand_has_a_focus(kiosk, site):
    steps, foci = Commissioning(site, kiosk.platform, kiosk.door), []
    for picture in (empty_platform(), frame(CAROL), empty_platform()):
        lay(kiosk, picture)
        steps.aim()
        foci.append(steps.watch().focus)
    assert foci == [0, steps.watch().best_focus, 0]
    assert foci[1] > MIN_FOCUS


def test_a_moved_or_replaced_camera_is_reported_until_commissioned_again(kiosk, site, monkeypatch):
    monkeypatch.setattr(platform, "MOVED_AFTER_S", 0)
    commission(kiosk)

    def faults(picture):
        kiosk.platform.camera.show(Exhibit(picture))
        kiosk.platform.look()
        return site.faults

    def shifted(picture):
        return np.roll(picture, 30, axis=1)

    assert faults(empty_platform()) == faults(frame(ALICE)) == {}
    assert "moved" in faults(shifted(empty_platform()))["view"]
    commission(kiosk, lens=shifted)
    assert faults(shifted(empty_platform())) == {}
    kiosk.platform.camera.identity = "another model"
    assert "replaced" in faults(shifted(empty_platform()))["view"]


def test_a_camera_frozen_on_a_members_hand_opens_nothing_and_recovers(kiosk, site):
    configure(site, door={"mode": "hand"})
    kiosk.platform.camera.show(Exhibit(frame(ALICE)))
    kiosk.platform.camera.freeze()
    assert (
        "frozen"
        in kiosk.entrance.present_hand(take_reading(kiosk.site, kiosk.platform.camera)).reason
    )
    assert kiosk.door.history() == []
    assert attempt(kiosk, frame(ALICE)) == "007"


def test_the_cameras_process_asks_the_kernel_for_no_memory_after_its_first_frames(kiosk):
    camera, faults = kiosk.platform.camera, []
    for _ in range(10):
        camera.show(Exhibit(np.zeros((1200, 1600, 3), np.uint8)))
        camera.capture()
        camera.show(None)
        status = Path(f"/proc/{camera._child.process.pid}/stat").read_text()
        faults.append(int(status.rpartition(")")[2].split()[7]))
    assert faults[-1] - faults[4] < 1200 * 1600 * 3 / 4096  # one frame's pages, over five frames


def test_a_hung_camera_is_reported_and_replaced(kiosk, site, monkeypatch):
    kiosk.platform.look()
    process = kiosk.platform.camera._child.process
    os.kill(process.pid, signal.SIGSTOP)
    kiosk.platform.look()
    assert site.faults == {"camera": "the camera does not answer"}
    assert process.wait() == -signal.SIGKILL
    kiosk.platform.look()
    assert site.faults == {}


def test_an_unkillable_camera_costs_one_reboot_and_none_in_the_first_hour(
    kiosk, site, clock, monkeypatch
):
    reboots = []
    site.door.host = SimpleNamespace(reboot=lambda: reboots.append(clock.uptime))
    monkeypatch.setattr(camera_link.CameraLink, "is_unkillable", True)
    for _ in range(3):
        kiosk.platform.look()
        clock.advance(hours=1)
    assert reboots == [4600]
