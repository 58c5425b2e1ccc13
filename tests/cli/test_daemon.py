import os
import signal
import time
from contextlib import closing

import pytest

from palmgate.access.door import SILENCE_S
from palmgate.service.people import people
from palmgate_hardware.sim.hands import empty_platform
from support import (
    ALICE,
    BOB,
    CAROL,
    STRANGER,
    error_line,
    frame,
    is_running,
    lines,
    open_site,
    palmgate,
    save,
    sql,
    wait_until,
)


def test_the_door_opens_once_for_a_member_and_never_for_anyone_else(state, start_daemon):
    daemon = start_daemon(state)
    assert daemon.place(frame(STRANGER))["outcome"] == "reject"
    assert daemon.place(empty_platform())["outcome"] == "retry"
    assert "not an image" in daemon.place(b"junk")["error"]
    assert daemon.relay() == []
    assert daemon.place(frame(ALICE))["person"] == "007"
    assert daemon.settled_relay() == [True, False]
    on, off = daemon.http.get("/sim/relay").json()
    assert off["at"] - on["at"] >= 0.3
    assert daemon.place(frame(STRANGER))["outcome"] == "reject"
    assert daemon.relay() == [True, False]
    events = [(entry["event"], entry["person"]) for entry in daemon.log()[4:]]
    assert events == [
        ("started", None),
        ("denied", None),
        ("retry", None),
        ("granted", "007"),
        ("denied", None),
    ]
    assert all(entry["reason"] for entry in daemon.log()[5:])


def test_commands_reach_the_daemon_and_hold_from_its_next_attempt(tmp_path, start_daemon):
    state = tmp_path / ("a state whose path is too long for a socket " * 3)
    daemon = start_daemon(state)
    assert daemon.place(frame(CAROL))["outcome"] == "reject"
    photos = save(tmp_path, CAROL, range(3))
    assert palmgate("--state", state, "enroll", "3", *photos, "--consent").returncode == 0
    assert "enrolled as 3" in error_line(
        palmgate("--state", state, "enroll", "4", *photos, "--consent")
    )
    verified = palmgate("--state", state, "verify", "3", *save(tmp_path, CAROL), "--json")
    assert lines(verified)[0]["outcome"] == "accept"
    assert daemon.relay() == []
    assert daemon.place(frame(CAROL))["person"] == "3"
    assert palmgate("--state", state, "people", "remove", "3", "--yes").returncode == 0
    assert daemon.place(frame(CAROL))["outcome"] == "reject"
    assert daemon.settled_relay() == [True, False]
    assert "already serving" in error_line(palmgate("--state", state, "serve", "--simulate"))
    assert palmgate("--state", state, "log", "--check").returncode == 0


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_daemon_and_a_restart_pulses_nothing(state, start_daemon, ending):
    daemon = start_daemon(state, "[door]\nunlock_s = 60", fresh=True)
    daemon.place(frame(ALICE))
    children = daemon.child("door"), daemon.child("camera")
    assert all(children)
    daemon.process.send_signal(ending)
    assert daemon.process.wait() == (0 if ending == signal.SIGTERM else -ending)
    wait_until(lambda: not any(map(is_running, children)))
    again = start_daemon(state)
    assert again.relay() == []
    assert again.place(frame(BOB))["person"] == "7"


def test_a_frozen_daemon_loses_its_unlock(state, start_daemon):
    daemon = start_daemon(state, "[door]\nunlock_s = 60")
    daemon.place(frame(ALICE))
    daemon.process.send_signal(signal.SIGSTOP)
    time.sleep(SILENCE_S + 0.2)
    daemon.process.send_signal(signal.SIGCONT)
    assert daemon.settled_relay() == [True, False]


def test_dead_helpers_are_replaced(state, start_daemon):
    daemon = start_daemon(state)
    door = daemon.child("door")
    os.kill(daemon.child("camera"), signal.SIGKILL)
    os.kill(door, signal.SIGKILL)
    wait_until(lambda: daemon.child("door") not in (None, door))
    wait_until(lambda: daemon.http.get("/healthz").json()["status"] == "ok")
    assert daemon.place(frame(ALICE))["person"] == "007"
    assert daemon.settled_relay() == [True, False]
    assert "fault" in [entry["event"] for entry in daemon.log()]


def start_with(start_daemon, state, code):
    """Each of the daemon's processes runs the code first."""
    (folder := state.with_name("faults")).mkdir()
    (folder / "sitecustomize.py").write_text(code)
    return start_daemon(state, env={"PYTHONPATH": str(folder)})


@pytest.mark.parametrize("part", ["door", "camera"])
def test_a_helper_that_cannot_start_is_one_lasting_fault(state, start_daemon, part):
    starts = state.with_name("failed starts")
    code = f"""if True:
        import os, sys
        if "{part}_process" in " ".join(sys.orig_argv) and os.path.exists("{starts}"):
            print(file=open("{starts}", "a"), flush=True)
            os._exit(1)"""
    daemon = start_with(start_daemon, state, code)
    helper = wait_until(lambda: daemon.child(part))
    starts.touch()
    os.kill(helper, signal.SIGKILL)
    wait_until(lambda: daemon.faults() == [part])
    while len(starts.read_text()) < 2:
        assert daemon.faults() == [part]
        if part == "camera":  # which each placement asks for
            assert "the camera" in daemon.place(frame(ALICE))["error"]
        time.sleep(0.05)
    assert daemon.cli("lockdown", "on").returncode == 0
    starts.unlink()
    wait_until(lambda: daemon.faults() == [])
    assert daemon.place(frame(ALICE))["outcome"] == "reject"
    assert daemon.relay() == []
    assert [entry["event"] for entry in daemon.log()].count("fault") <= 2


def test_an_error_in_a_loop_shows_and_passes_and_a_dying_thread_stops_the_daemon(
    state, start_daemon, capfd
):
    fail, die = state.with_name("fail"), state.with_name("die")
    code = f"""if True:
        import os, sys
        if "serve" in sys.orig_argv:
            from palmgate.service.kiosk.platform import Platform
            def is_placed(self, usual=Platform.is_placed):
                assert not os.path.exists("{fail}")
                return sys.exit() if os.path.exists("{die}") else usual(self)
            Platform.is_placed = is_placed"""
    daemon = start_with(start_daemon, state, code)
    fail.touch()
    wait_until(lambda: daemon.faults() == ["daemon"])
    fail.unlink()
    assert daemon.place(frame(ALICE))["person"] == "007"
    wait_until(lambda: daemon.faults() == [])
    die.touch()
    assert daemon.process.wait(60) == 2
    assert "with the door locked: watching the pegs ended" in capfd.readouterr().err


def test_other_sites_cannot_reach_the_daemon_through_a_browser(state, start_daemon):
    http = start_daemon(state).http
    assert http.post("/sim/place", headers={"Origin": "http://site.example"}).status_code == 403
    assert http.get("/sim/relay", headers={"Host": "site.example"}).status_code == 400


def test_real_hardware_is_never_simulated_and_never_serves_a_demo(state):
    config = state / "palmgate.toml"
    config.write_text("[gpio]\nchip = 99")
    assert "no GPIO chip" in error_line(palmgate("--state", state, "serve", "--port", "0"))
    sql(state, "INSERT INTO facts VALUES ('demo', 'yes')")
    assert "demo's people" in error_line(palmgate("--state", state, "serve", "--port", "0"))


def test_a_still_hand_opens_a_door_that_has_no_peg_sensors(state, start_daemon):
    daemon = start_daemon(state, "[door]\nunlock_s = 0.3\n[gpio]\npegs = []")
    assert daemon.place(frame(STRANGER))["outcome"] == "reject"
    assert daemon.place(frame(ALICE))["person"] == "007"
    assert daemon.settled_relay() == [True, False]


def test_pins_and_exit_work_while_the_camera_hangs(state, start_daemon):
    palmgate("--state", state, "people", "edit", "7", "--no-hand", "always")
    with closing(open_site(state)) as site:
        people.set_pin(site, "7", "1234", False, "test")
    daemon = start_daemon(state, "[door]\nunlock_s = 0.3\n[gpio]\nexit_button = 21")
    daemon.place(frame(STRANGER))
    wait_until(lambda: daemon.http.get("/api/screen").json()["state"]["placement"] == "none")
    os.kill(camera := daemon.child("camera"), signal.SIGSTOP)
    daemon.http.put("/sim/pegs", json={"touched": [0, 1, 2]})
    assert daemon.http.post("/sim/keypad", json={"id": "7", "pin": "1234"}).json()["person"] == "7"
    assert daemon.settled_relay() == [True, False]
    daemon.http.post("/sim/door", json={"exit_pressed": True})
    wait_until(lambda: daemon.relay() == [True, False] * 2)
    wait_until(lambda: not is_running(camera))
    daemon.http.put("/sim/pegs", json={"touched": []})
    assert daemon.place(frame(ALICE))["person"] == "007"
