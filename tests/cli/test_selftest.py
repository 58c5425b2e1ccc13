"""The self-test on simulated devices, with a careless installer and a rig that fails."""

import io
import json
import subprocess
from contextlib import closing

import pytest

from forked import PALMGATE
from palmgate.cli.daemon.devices import camera_setup
from palmgate.cli.selftest import board, lock, wiring
from palmgate.cli.selftest.installer import Installer, Sample, SimulatedInstaller
from palmgate.cli.selftest.report import report_text
from palmgate.cli.selftest.session import Session
from palmgate.cli.selftest.steps import Step, run_steps
from palmgate.service.processes.camera_link import CameraLink
from palmgate.service.processes.child import Child
from palmgate.service.upkeep import operations
from palmgate_hardware import board as kernel
from palmgate_hardware.clock import HardwareClock
from palmgate_hardware.sim.camera import Exhibit, sheet_of_paper
from palmgate_hardware.sim.relief import Material
from support import configure, contents, error_line, logged, palmgate

WIRED = """
[site]
name = "Secret Club"
[gpio]
door_contact = 20
exit_button = 21
tamper = 16
buzzer = 12
alarm = 18
wiegand = [22, 23]
[mqtt]
host = "secret.example"
"""


@pytest.fixture
def run(site, monkeypatch):
    for module, name in ((wiring, "PULSE_S"), (lock, "WATCH_S"), (wiring, "PATIENCE_S")):
        monkeypatch.setattr(module, name, 0.05)
    monkeypatch.setattr(lock, "UNLOCK_S", 0.3)

    def run(*steps, installer=None, typed="", simulate=True):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with closing(CameraLink(camera_setup(site, simulate=simulate))) as camera:
            session = Session(site, camera, installer or SimulatedInstaller(), "cli:mrs-secret")
            return {result.check: result for result in run_steps(session, steps)}

    return run


def verdicts(results):
    return {check: result.verdict for check, result in results.items()}


def test_a_rehearsal_leads_through_everything_and_leaves_the_site_alone(state, tmp_path):
    (state / "palmgate.toml").write_text(WIRED)
    before = contents(state)
    command = [*PALMGATE, "--state", state, "selftest", "--simulate"]
    done = subprocess.run(command, input="y\n" * 3, capture_output=True, text=True, cwd=tmp_path)
    text = (tmp_path / "palmgate-selftest.json").read_text()
    report = json.loads(text)
    found = {each["check"]: each["verdict"] for each in report["results"]}
    of_this_computer = [found.pop(check) for check in ("board", "clock", "speed")]
    assert found == dict.fromkeys(
        [
            *("camera", "focus", "left lamp", "right lamp", "light", "real hand", "print"),
            *(f"peg {number}" for number in range(1, 6)),
            *("door contact", "exit button", "tamper switch", "card reader"),
            *("buzzer", "alarm output", "relay", "relay after a kill"),
        ],
        "ok",
    )
    assert (done.returncode, done.stderr, "failed" in of_this_computer) == (0, "", False)
    assert report["simulated"] and report["complete"]
    assert "secret" not in text.lower()
    assert contents(state) == before


def test_it_refuses_to_run_beside_the_daemon(state, start_daemon, tmp_path):
    start_daemon(state)
    refusal = palmgate("--state", state, "selftest", "--report", tmp_path / "report")
    assert "stop it first" in error_line(refusal)
    assert not (tmp_path / "report").exists()


@pytest.fixture
def relay(monkeypatch):
    """What the real door process reported of its relay, and how it ended."""
    seen, ask, stop = [], Child.ask, Child.stop

    def asking(child, request, timeout_s):
        report = ask(child, request, timeout_s)
        seen.extend(change.on for change in (report.changes if report else ()))
        return report

    def stopping(child):
        stop(child)
        seen.append(child.process.returncode)

    monkeypatch.setattr(Child, "ask", asking)
    monkeypatch.setattr(Child, "stop", stopping)
    return seen


@pytest.mark.parametrize("typed", ["", "\n", "n\n", "yes please\n"])
def test_the_lock_does_not_move_without_a_yes(run, relay, site, typed):
    assert set(verdicts(run(Step.RELAY, typed=typed)).values()) == {"skipped"}
    assert (relay, logged(site, "unlocked")) == ([], [])


def test_nor_in_a_lockdown_nor_beside_a_panel(run, relay, site):
    configure(site, osdp={"device": "/dev/ttyUSB0"})
    assert "panel" in run(Step.RELAY, typed="y\n")["relay"].detail
    configure(site)
    operations.set_lockdown(site, True, "", "test")
    assert "lockdown" in run(Step.RELAY, typed="y\n")["relay"].detail
    assert relay == []


def test_nor_on_a_kernel_that_would_leave_it_unlocked(run, relay, monkeypatch):
    monkeypatch.setattr(lock, "outputs_outlive_their_process", lambda _: True)
    assert verdicts(run(Step.RELAY, typed="y\n", simulate=False)) == {lock.KILL: "failed"}
    assert relay == []


def test_a_relay_that_stays_on_after_the_kill_fails_and_each_unlock_is_logged(run, relay, site):
    results = run(Step.RELAY, installer=Installer(), typed="y\ny\ny\nwhat?\nn\n")
    assert verdicts(results) == {lock.RELAY: "ok", lock.KILL: "failed"}
    assert list(map(repr, relay)) == ["True", "False", "0", "True", "-9"]
    assert logged(site, "unlocked") == [(None, "self-test")] * 2


def test_a_dead_and_a_swapped_peg_are_named(run, site):
    class Miswired(SimulatedInstaller):
        def works(self, switch, text, *, closed):
            if "peg 2" in text:
                switch._pin.factory.pin(13).drive_low()
            elif "peg 1" not in text:
                switch.simulate(closed)

    results = run(Step.PEGS, installer=Miswired())
    assert list(verdicts(results).values()) == ["failed", "failed", "ok", "ok", "ok"]
    assert results["peg 1"].detail == "GPIO 5 stays open"
    assert results["peg 2"].detail == "GPIO 6 stays open, while GPIO 13 changed"


def test_a_reader_with_swapped_wires_fails(run, site):
    class Swapped(SimulatedInstaller):
        def shows_card(self, reader):
            reader.simulate("11010010111111110101110111")

    configure(site, gpio={"wiegand": [22, 23]})
    assert "parity" in run(Step.INPUTS, installer=Swapped())["card reader"].detail


def test_lamps_that_change_nothing_fail_and_prove_no_liveness(run):
    class Unlit(SimulatedInstaller):
        def lays(self, sample, camera):
            camera.show(Exhibit(sheet_of_paper(), Material.SCREEN))
            return True

    assert verdicts(run(Step.LAMPS, Step.LIVENESS, installer=Unlit())) == {
        "left lamp": "failed",
        "right lamp": "failed",
        "liveness": "skipped",
    }


def test_a_print_that_passes_fails_and_a_blank_sheet_proves_nothing(run, site):
    site.calibration = board.CALIBRATION.model_copy(
        update={"camera": "simulated camera", "controls": {"exposure": 1.0}}
    )

    def with_print(instead):
        class Cheating(SimulatedInstaller):
            def lays(self, sample, camera):
                return super().lays(instead if sample is Sample.PRINT else sample, camera)

        return verdicts(run(Step.LIVENESS, installer=Cheating()))

    assert with_print(Sample.HAND) == {"real hand": "ok", "print": "failed"}
    assert with_print(Sample.PAPER) == {"real hand": "ok", "print": "warning"}


def test_a_missing_camera_ends_its_own_step_and_its_path_is_not_reported(run, site, tmp_path):
    configure(site, camera={"device": f"{tmp_path}/usb-Secret_0123"}, gpio={"lamps": []})
    results = run(Step.CAMERA, Step.OUTPUTS, simulate=False)
    assert verdicts(results) == {"camera": "failed", "outputs": "skipped"}
    text = report_text(list(results.values()), site.settings, is_simulated=False, is_complete=True)
    assert json.loads(text)["results"][0]["detail"] == "the camera (a path) cannot be opened"
    assert not any(word in text for word in ("Secret", "secret", "Alice", str(tmp_path)))


@pytest.mark.parametrize(
    ("clocks", "typed", "verdict", "words"),
    [
        ([(True, True)], "y\n", "ok", "kept by"),
        ([(True, True)], "n\n", "failed", "wrong"),
        ([], "y\n", "warning", "lose the time"),
        ([(False, True), (True, False)], "y\n", "warning", "read at boot"),
    ],
)
def test_the_clock_must_be_right_and_outlast_a_power_cut(
    run, monkeypatch, clocks, typed, verdict, words
):
    found = [HardwareClock(f"rtc{number}", *each) for number, each in enumerate(clocks)]
    monkeypatch.setattr(board, "hardware_clocks", lambda: found)
    result = run(Step.CLOCK, installer=Installer(), typed=typed)["clock"]
    assert (result.verdict, words in result.detail) == (verdict, True)


def test_a_pi_with_too_little_voltage_fails(run, monkeypatch, tmp_path):
    files = {
        "firmware/devicetree/base/model": "Raspberry Pi 5 Model B Rev 1.0\0",
        "class/hwmon/hwmon1/name": "rpi_volt\n",
        "class/hwmon/hwmon1/in0_lcrit_alarm": "1\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(kernel, "SYSTEM", tmp_path)
    result = run(Step.BOARD)["board"]
    assert result.detail == "Raspberry Pi 5 Model B Rev 1.0 gets too little voltage"
