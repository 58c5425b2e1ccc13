import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import pytest

from palmgate.access.door import SILENCE_S, DoorEvent, DoorInputs, DoorTimes
from palmgate.service.processes.door_link import DoorLink
from palmgate.service.processes.door_orders import DoorSetup
from palmgate.service.processes.door_process import MAIN_PATIENCE_S
from palmgate_hardware.errors import DeviceError
from support import wait_until

SETUP = DoorSetup(simulate=True, chip=0, relay_pin=17, times=DoorTimes())


@pytest.fixture
def door():
    with closing(DoorLink(SETUP)) as door:
        yield door


def states(door):
    door.heartbeat()
    return [change.on for change in door.history()]


def test_the_relay_rests_until_ordered_and_locks_on_order(door):
    assert states(door) == []
    door.unlock(60)
    assert states(door) == [True]
    door.lock()
    assert states(door) == [True, False]


def test_the_door_locks_when_the_main_process_goes_silent(door):
    door.unlock(120)
    time.sleep(SILENCE_S + 0.1)
    assert states(door) == [True, False]


def test_a_frozen_door_process_is_killed_before_it_can_unlock_late(door):
    process = door._child.process
    os.kill(process.pid, signal.SIGSTOP)
    with pytest.raises(DeviceError, match="does not answer"):
        door.unlock(5)
    assert process.wait() == -signal.SIGKILL
    with pytest.raises(DeviceError, match="started again"):
        door.heartbeat()
    assert states(door) == []


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_locking_works_on_a_dead_or_frozen_process_and_its_successor_is_locked(door, number):
    door.unlock(120, standing=True)
    (process := door._child.process).send_signal(number)
    door.lock()
    assert (process.wait(), door.state.unlocked) == (-signal.SIGKILL, False)
    door.lock()
    with pytest.raises(DeviceError, match="started again"):
        door.heartbeat()
    assert states(door) == [True, False]
    assert (door.fault, door.state.unlocked) == (None, False)


def test_a_barred_door_takes_no_unlock(door):
    door.is_barred = lambda: True
    with pytest.raises(DeviceError, match="lockdown"):
        door.unlock(5)
    assert states(door) == []


@pytest.mark.parametrize("may_unlock", [True, False])
def test_an_exit_press_fires_the_relay_only_if_it_is_ours_to_fire(may_unlock):
    with closing(DoorLink(replace(SETUP, exit_pin=21, may_unlock=may_unlock))) as door:
        door.simulate(DoorInputs(exit_pressed=True))
        wait_until(lambda: door.heartbeat() or not door.events.empty())
        assert door.events.get() is DoorEvent.EXIT
        assert states(door) == [True] * may_unlock


def test_a_door_that_is_the_panels_takes_no_unlock():
    with closing(DoorLink(replace(SETUP, may_unlock=False))) as door:
        with pytest.raises(DeviceError, match="did not unlock"):
            door.unlock(5)
        assert states(door) == []


# Runs the real door process, and prints the history of its mock pin as it ends.
WATCHED = """
import atexit
from gpiozero.pins.mock import MockFactory
from palmgate.service.processes import door_process
factory = MockFactory()
door_process.pin_factory = lambda **_: factory
pin = factory.pin(17)
atexit.register(lambda: print([bool(each.state) for each in pin.states]))
door_process.main()
"""


@pytest.mark.parametrize("ending", ["main dies", signal.SIGTERM, signal.SIGINT])
def test_the_pin_is_driven_low_as_the_door_process_ends(ending, tmp_path, monkeypatch, capfd):
    (tmp_path / "watched_door.py").write_text(WATCHED)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr("palmgate.service.processes.door_link.DOOR_MODULE", "watched_door")
    with closing(DoorLink(SETUP)) as door:
        door.unlock(120)
        if ending != "main dies":
            door._child.process.send_signal(ending)
            wait_until(lambda: door._child.process.poll() is not None)
    assert capfd.readouterr().out == "[False, True, False]\n"


def test_the_watchdog_is_fed_only_while_the_main_process_is_heard(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("notify")
        systemd.settimeout(60)
        with closing(DoorLink(SETUP)) as door:
            assert systemd.recv(99) == b"WATCHDOG=1"
            time.sleep(MAIN_PATIENCE_S + 1)
            systemd.setblocking(False)
            with pytest.raises(BlockingIOError):
                while systemd.recv(99):
                    pass
            time.sleep(1.5)
            with pytest.raises(BlockingIOError):
                systemd.recv(99)
            door.heartbeat()
            systemd.settimeout(60)
            assert systemd.recv(99) == b"WATCHDOG=1"


def test_the_door_process_loads_nothing_heavy():
    code = "import sys, palmgate.service.processes.door_process; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"cv2", "numpy", "sqlite3", "sqlalchemy", "uvicorn"} & set(loaded)
