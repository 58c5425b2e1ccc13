"""One kiosk's life, from its first boot, under real systemd and the shipped sandbox.

The tests run in order, and each leaves the door working for the next.
"""

import json
import os
import re
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest

from appliance.kiosk import (
    CODE,
    EMPTY,
    PASSWORD,
    SETTINGS,
    attempt,
    boot,
    installer,
    processes,
    screen,
    sign_in,
    wait_for_service,
)
from appliance.machines import REPOSITORY, run
from appliance.qemu import PEGS, Guest
from palmgate_hardware.sim.camera import Exhibit, sheet_of_paper
from palmgate_hardware.sim.relief import Material
from support import ALICE, CAROL, STRANGER, frame, palmgate

pytestmark = pytest.mark.appliance
PIN, WIFI = "86420975", "wifi secret"
PAGE_BGR = (0x21, 0x16, 0x0E)


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "laptop", "-f", folder / "key")
    setup = f"""\ufeffsetup_code = "{CODE}"
        ssh_key = "{(folder / "key.pub").read_text().strip()}"
        [wifi]
        name = "Café"
        password = "{WIFI}"
        country = "de"
        {SETTINGS}"""
    guest = Guest(folder, {"palmgate-setup.toml": setup.replace("\n", "\r\n").encode()})
    try:
        boot(guest)
        yield guest
    finally:
        guest.cut_power()


def test_the_first_boot_makes_the_keys_and_wipes_the_setup_file(guest):
    assert guest.state_as_installed == []
    assert guest.sh("stat -c '%U %a' /var/lib/palmgate/master.key") == "palmgate 600\n"
    assert guest.sh("ls /boot/firmware").split() == [
        "config.txt",
        "palmgate-setup-result.txt",
        "palmgate-setup.example.toml",
    ]
    guest.sh("sync")
    partition = (guest.folder / "boot").read_bytes()
    assert CODE.encode() not in partition and WIFI.encode() not in partition
    assert "gpio=17,24,25=op,dl" in guest.sh("cat /boot/firmware/config.txt")
    assert "Passphrase=wifi\\ssecret" in guest.sh("cat /var/lib/iwd/=436166c3a9.psk")
    assert guest.relay() == []


def test_the_boot_waited_for_no_missing_device(guest):
    assert "Timed out waiting for device" not in guest.sh("journalctl -b --no-pager _PID=1")


def test_the_installer_signs_in_by_the_kiosks_name_and_may_use_sudo(guest):
    assert installer(guest, "sudo id -un") == "root\n"
    assert "Serving on" in installer(guest, "journalctl -u palmgate")
    assert "use sudo" in installer(guest, "palmgate people list", status=2)
    assert "running" in installer(guest, "sudo palmgate status", status=1)  # with warnings


def test_the_installer_has_every_program_that_the_manual_names(guest):
    manual = "".join(page.read_text() for page in (REPOSITORY / "docs").glob("*.md"))
    scripts = re.findall(r"```sh\n(.*?)```", manual, re.DOTALL) + re.findall("`(sudo .*?)`", manual)
    lines = re.sub(r"#.*|\\\n", "", "\n".join(scripts))
    programs = set(re.findall(r"(?:^|\| |(?<=sudo ))([a-z][\w-]*)", lines, re.MULTILINE))
    assert programs >= {"sudo", "curl", "openssl", "reboot"}
    for_other_machines, only_on_a_pi = {"make", "pip", "mosquitto_pub"}, {"rpi-otp-private-key"}
    for program in programs - for_other_machines - only_on_a_pi:
        guest.sh(f"command -v {program} || ! echo {program} is missing")
    assert "/dev/video9" in installer(guest, "v4l2-ctl --list-devices")


def test_the_units_are_valid_and_hardened(guest):
    units = "palmgate{,-hub,-join,-key,-screen,-provision,-upgrade-offer,-helper@x}.service"
    units += " palmgate-helper.socket"
    guest.sh(f"bash -c 'systemd-analyze verify --man=no --recursive-errors=no {units}'")
    for unit in ("palmgate.service", "palmgate-hub.service"):
        print(guest.sh(f"systemd-analyze security --threshold=25 {unit}").splitlines()[-1])
    guest.sh("runuser -u palmgate-screen -- test -w /run/palmgate-helper.sock", status=1)
    guest.sh("runuser -u palmgate-screen -- ls /var/lib/palmgate", status=2)


def test_the_setup_code_makes_the_first_admin_and_sets_the_clock(guest):
    assert screen(guest)["mode"] == "hand_then_pin"
    guest.token = guest.http("POST", "/api/setup-session", {"code": CODE})["token"]
    year = int(guest.sh("date +%Y")) + 1
    guest.admin("PUT", "clock", {"local_time": f"{year}-03-04T05:00"})
    assert guest.sh("date -u +%F") == guest.sh("cat /sys/class/rtc/rtc0/date") == f"{year}-03-04\n"
    guest.fit_clock_battery()
    guest.admin("POST", "setup/admin", {"id": "1", "password": PASSWORD})
    sign_in(guest)
    assert "rig" in guest.admin("GET", "health")["status"]["warnings"]


def test_commissioning_turns_liveness_on(guest):
    def step(method, name, exhibit=None, body=None):
        if exhibit:
            guest.show(exhibit)
        guest.admin(method, f"commissioning{name}", body)

    step("POST", "")
    guest.ask("watch", "/api/admin/commissioning", guest.token)
    step("POST", "/light", Exhibit(sheet_of_paper(), Material.PRINT))
    step("POST", "/background", EMPTY)
    step("PUT", "/pegs", body={"points": [(0.25, 0.5), (0.75, 0.5)], "first_to_last_mm": 160})
    for placement in range(3):
        step("POST", "/hand", Exhibit(frame(CAROL, placement)))
        guest.show(EMPTY)
        guest.until(lambda: not guest.admin("GET", "commissioning")["must_lift"])
    step("POST", "/save", EMPTY)
    assert screen(guest)["mode"] == "hand"


def test_an_enrolled_hand_opens_the_door_and_nothing_else_does(guest):
    consent = guest.admin("GET", "settings")["privacy.consent_text"]
    pictures = [Exhibit(frame(ALICE, placement)) for placement in range(4)]
    guest.admin("POST", "enrollment", {"id": "007", "is_new": True, "agreed_to": consent})
    guest.ask("watch", "/api/admin/enrollment", guest.token)
    for tries, picture in enumerate(pictures, 1):
        guest.show(picture)
        guest.ask("ground", PEGS, True)
        guest.until(lambda tries=tries: guest.admin("GET", "enrollment")["tries"] == tries)
        guest.ask("ground", PEGS, False)
        guest.show(EMPTY)
        guest.until(lambda: screen(guest)["placement"] == "none")
    guest.admin("POST", "enrollment/confirm", {"password": PASSWORD})
    assert guest.admin("GET", "enrollment")["stage"] == "done"
    guest.admin("POST", "session/confirm", {"password": PASSWORD})
    guest.admin("PUT", "person/pin?id=007", {"pin": PIN})

    assert attempt(guest, Exhibit(frame(STRANGER)))[0] == "denied"
    assert attempt(guest, Exhibit(frame(ALICE), Material.PRINT)) == ("retry", "not_live")
    assert attempt(guest, Exhibit(frame(ALICE), Material.SCREEN)) == ("retry", "not_live")
    assert guest.relay() == []
    assert attempt(guest, Exhibit(frame(ALICE))) == ("granted", "007")
    assert attempt(guest, Exhibit(frame(ALICE, 11)), pegs=()) == ("granted", "007")
    assert guest.relay() == [True, False] * 2


def test_a_backup_reaches_the_stick_and_restores_elsewhere(guest, tmp_path):
    name = guest.admin("POST", "backup/stick", {"passphrase": PASSWORD})["file"]
    assert guest.admin("GET", "stick?kind=backups") == [name]
    guest.sh("findmnt /media/palmgate", status=1)
    run("mcopy", "-i", guest.folder / "stick", f"::{name}", tmp_path / "backup")
    state, passphrase = tmp_path / "state", {"PALMGATE_PASSPHRASE": PASSWORD}
    assert (
        palmgate("--state", state, "restore", tmp_path / "backup", env=passphrase).returncode == 0
    )
    assert "007" in palmgate("--state", state, "people", "list").stdout
    installer(guest, f"echo {PASSWORD} | sudo palmgate autobackup /media/palmgate")
    assert len(guest.admin("GET", "stick?kind=backups")) == 2
    guest.admin("PUT", "backup/automatic", {"passphrase": PASSWORD})


def test_the_doctor_finds_nothing_wrong(guest):
    findings = map(json.loads, installer(guest, "sudo palmgate doctor --json").splitlines())
    assert {finding["check"] for finding in findings if finding["verdict"] != "ok"} == set()


@pytest.mark.parametrize(
    ("victims", "number"),
    [
        (["main"], signal.SIGTERM),
        (["main", "door", "camera"], signal.SIGKILL),
        (["main"], signal.SIGSTOP),
        (["door"], signal.SIGSTOP),
        (["main", "door", "camera"], signal.SIGSTOP),
    ],
    ids=lambda value: getattr(value, "name", None) or "+".join(value),
)
def test_the_relay_drops_and_the_door_comes_back(guest, victims, number):
    before, pids = guest.relay(), processes(guest)
    guest.admin("POST", "unlock", {"seconds": 120})
    guest.until(lambda: guest.relay() == [*before, True])
    struck_at = guest.ask("signal", [pids[name] for name in victims], number)
    guest.until(lambda: guest.relay() == [*before, True, False])
    on, off = (change["at"] for change in guest.ask("relay")[-2:])
    assert off - on < 120, "the unlock only ran out"
    print(f"The relay was off {off - struck_at:.2f} s after {number.name} to {victims}.")
    guest.until(lambda: not {pids[name] for name in victims} & set(processes(guest).values()))
    guest.sh("sleep 6")  # emulated, a new door process may start too slowly for the watchdog
    wait_for_service(guest)
    sign_in(guest)
    assert guest.relay() == [*before, True, False]


def test_a_camera_that_stops_is_reported_and_recovered_while_pins_work(guest):
    guest.admin("PATCH", "person?id=007", {"no_hand_until": "9999-12-31"})
    before = guest.relay()
    guest.ask("show", {})
    guest.until(lambda: guest.faults() == ["camera"])
    guest.http("POST", "/api/screen/keypad", {"id": "007", "pin": PIN})
    guest.until(lambda: guest.relay() == [*before, True, False])
    guest.show(EMPTY)
    wait_for_service(guest)


def test_the_journal_holds_no_secret(guest):
    journal = guest.sh("journalctl --no-pager")
    assert "palmgate door" in journal
    assert [secret for secret in (CODE, PASSWORD, PIN, WIFI) if secret in journal] == []
    assert "Traceback" not in journal


def test_a_power_cut_loses_nothing_that_was_acknowledged(guest):
    guest.admin("POST", "person?id=last", {"name": "Just in time"})
    guest.admin("POST", "unlock", {"seconds": 120})
    guest.cut_power()
    boot(guest)
    sign_in(guest)
    assert guest.relay() == []
    assert [person["id"] for person in guest.admin("GET", "people")["people"]].count("last") == 1
    assert guest.admin("GET", "log/problems") == []
    assert attempt(guest, Exhibit(frame(ALICE))) == ("granted", "007")


def test_the_integrations_get_their_devices_and_credentials_in_the_sandbox(guest):
    settings, token = "/var/lib/palmgate/palmgate.toml", "a token of enough letters"
    added = """
        [osdp]
        device = "/dev/ttyUSB0"
        [mqtt]
        host = "127.0.0.1"
        username = "door"
        [metrics]
        enabled = true
        [gpio]
        wiegand = [4, 27]
        """
    for name in ("mqtt", "metrics"):
        store = f"sudo install -D -m 600 /dev/stdin /etc/credstore/palmgate.{name}"
        installer(guest, f"echo {token} | {store}")
    guest.sh(f"cp -p {settings} /tmp/saved; echo '{added}' >> {settings}")
    installer(guest, "sudo systemctl restart palmgate")
    guest.until(lambda: guest.faults() == ["mqtt", "panel"])
    sign_in(guest)
    warnings = guest.admin("GET", "health")["status"]["warnings"]
    assert "no key for the panel" in warnings["panel"]
    assert "Connection refused" in warnings["mqtt"]  # so the password was read
    assert "palmgate_healthy" in guest.ask("http", "GET", "/metrics", None, token)[1]
    guest.sh(f"cp -p /tmp/saved {settings}")


def test_the_self_test_works_the_real_pin_and_sees_it_drop_after_a_kill(guest):
    guest.sh("systemctl stop palmgate")
    before = guest.relay()
    print(installer(guest, "yes | sudo palmgate selftest --only relay"))
    assert guest.relay() == [*before, *[True, False] * 2]


def test_the_drivers_keep_their_contract_on_kernel_devices(guest):
    guest.sh(
        "systemctl stop palmgate && modprobe vivid node_types=0x1 num_inputs=1 && modprobe vimc"
    )
    suite = "/usr/lib/palmgate/bin/python -m pytest -v /opt/tests/hardware/test_contract.py"
    output = guest.sh(f"PYTHONPATH=/opt/pytest PALMGATE_KERNEL_DEVICES=1 {suite}")
    print(output)
    assert all(f"[{device}] PASSED" in output for device in ("gpio-sim", "vivid", "vimc"))


def test_removal_and_upgrade_keep_the_site(guest):
    before = guest.sh("cd /var/lib/palmgate && sha256sum master.key palmgate.db keys/*")
    guest.sh("dpkg --purge palmgate && test ! -e /usr/lib/palmgate")
    assert guest.sh("cd /var/lib/palmgate && sha256sum master.key palmgate.db keys/*") == before
    for _ in ("install", "upgrade"):
        guest.sh("dpkg --install /opt/palmgate.deb")
        wait_for_service(guest)
    sign_in(guest)
    assert attempt(guest, Exhibit(frame(ALICE))) == ("granted", "007")


def test_a_reboot_from_the_touchscreen_ends_on_its_page_and_stays_there(guest):
    # The earlier boots mask the screen, so the install just before could not enable it.
    unit = "/usr/lib/systemd/system/palmgate-screen.service"
    guest.sh(f"ln -sf {unit} /etc/systemd/system/multi-user.target.wants/")
    guest.admin("POST", "reboot")
    guest.process.wait(300)
    boot(guest, with_screen=True)

    def shows_page():
        picture = guest.screenshot()
        return 0.6 < np.all(picture == PAGE_BGR, axis=2).mean() < 0.995

    guest.until(shows_page)
    for keys in ("ctrl-t", "ctrl-n", "ctrl-o", "ctrl-shift-i", "ctrl-h", "ctrl-u", "alt-home"):
        guest.qmp("human-monitor-command", **{"command-line": f"sendkey {keys}"})
    guest.sh("sleep 30")
    folder = Path(os.environ.get("PALMGATE_SCREENSHOTS", REPOSITORY / "build/appliance"))
    cv2.imwrite(str(folder / "guest-screen.png"), guest.screenshot())
    assert shows_page()


def test_the_picture_and_its_touch_turn_together(guest):
    """On a page with a red top left corner, which puts a green dot under the finger."""

    def middle_of(bgr):
        is_it = np.all(guest.screenshot() == bgr, axis=2)
        return is_it.any() and list(np.argwhere(is_it).mean(axis=0) / is_it.shape)[::-1]

    guest.sh("systemd-run python3 -m http.server -b 127.0.0.1 -d /opt/tests/appliance/guest 8099")
    guest.sh("printf http://127.0.0.1:8099/dot.html > /run/palmgate/url")
    guest.sh("printf '[screen]\\nrotate = 90\\n' >> /var/lib/palmgate/palmgate.toml")
    guest.sh("systemctl restart palmgate-screen")
    assert guest.until(lambda: middle_of((0, 0, 255))) == pytest.approx([0.95, 0.05], abs=0.01)
    dot = guest.until(lambda: guest.ask("touch", 0.3, 0.2) or middle_of((0, 255, 0)))
    assert dot == pytest.approx([0.3, 0.2], abs=0.01)
