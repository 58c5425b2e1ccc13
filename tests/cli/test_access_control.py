import csv
import resource
from datetime import UTC, datetime

import pytest

from support import ALICE, BOB, contents, error_line, frame, lines, palmgate, save, wait_until

SECRET = {"PALMGATE_PASSPHRASE": "correct horse"}


def test_an_admins_day_at_a_running_door(state, start_daemon, tmp_path):
    pins = "[gpio]\ndoor_contact = 20\nexit_button = 21\ntamper = 16\nalarm = 22\nduress = 23"
    daemon = start_daemon(state, f"[door]\nunlock_s = 60\n{pins}")

    def run(*arguments, **env):
        result = palmgate("--state", state, *arguments, env=env)
        assert result.returncode == 0, result.stderr
        return result

    def work_door(wanted, **inputs):
        daemon.http.post("/sim/door", json=inputs).raise_for_status()
        wait_until(lambda: wanted.items() <= daemon.http.get("/sim/door").json().items())

    run("groups", "set", "Staff", "mon-sun 00:00-24:00")
    run("people", "add", "9", "--name", "=1+1", "--group", "staff", "--no-hand", "always")
    run("people", "pin", "9", PALMGATE_PIN="2468")
    assert daemon.http.post("/sim/keypad", json={"id": "9", "pin": "2468"}).json()["name"] == "=1+1"
    work_door({"open": True, "unlocked": True}, open=True)
    work_door({"open": False, "unlocked": False})
    work_door({"alarms": ["forced open", "tamper"]}, open=True, tampered=True)
    work_door({"alarms": []})
    run("unlock", "--why", "parcel")
    run("lockdown", "on")
    assert daemon.place(frame(ALICE))["reason"] == "lockdown"
    work_door({"unlocked": True}, exit_pressed=True)
    assert daemon.relay() == [True, False, True, False, True]
    wait_until(lambda: "exit requested" in run("log", "--json").stdout)  # a moment after the relay
    assert "forced open" in run("alarms", "--acknowledge").stdout
    assert "No alarms" in run("alarms").stdout
    run("log", "--event", "unlocked", "--since", "2020-01-01", "--csv", tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig") as file:
        unlocks = [(row["actor"][:4], row["reason"]) for row in csv.DictReader(file)]
    assert unlocks == [("cli:", "for 60 s: parcel"), ("door", "exit requested")]
    run("people", "data", "007", tmp_path / "007.zip")
    run("log", "--check")


def test_an_import_says_what_it_needs_to_know_and_previews_by_name(tmp_path):
    def run(last_day, *options):
        (file := tmp_path / "in.csv").write_text(f"id,name,Paid to\n1,Ada,{last_day}\n")
        return palmgate("--state", tmp_path / "s", "people", "import", file, *options)

    asked = run("2098-01-31", "--source", "gym")
    assert asked.returncode == 2
    assert "--map 'valid_until=Paid to'" in asked.stderr
    assert run("2098-01-31", "--source", "gym", "--map", "valid_until=Paid to").returncode == 0
    assert run("2099-01-31", "--source", "gym", "--dry-run").stdout.splitlines() == [
        "! update 1 Ada: valid_until 2098-01-31 -> 2099-01-31",
        "Dry run, nothing saved: 0 added, 1 updated, 0 suspended, 0 unchanged.",
    ]


def test_exports_import_back_unchanged_and_stay_text(tmp_path):
    names = ["=1+1", "'=x", '-Zoë "Z", Jr.', "@home;\\t", '="a"']
    with (tmp_path / "in.csv").open("w", newline="") as file:
        rows = (
            [f"00{n}", f"'{name}", "+Staff", f"0{n}", "2027-01-02", ""]
            for n, name in enumerate(names)
        )
        csv.writer(file).writerows(
            [["id", "name", "group", "card", "valid_from", "valid_until"], *rows]
        )
    for state, source in (("a", "in.csv"), ("b", "a.csv")):
        assert (
            palmgate("--state", tmp_path / state, "people", "import", tmp_path / source).returncode
            == 0
        )
        palmgate("--state", tmp_path / state, "people", "export", tmp_path / f"{state}.csv")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert [
        p["name"] for p in lines(palmgate("--state", tmp_path / "b", "people", "list", "--json"))
    ] == names
    with (tmp_path / "b.csv").open(encoding="utf-8-sig") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)
    again = palmgate("--state", tmp_path / "b", "people", "import", tmp_path / "b.csv")
    assert "0 added, 0 updated, 0 suspended, 5 unchanged" in again.stdout


def test_a_backup_of_a_running_door_brings_everything_to_a_new_kiosk(state, start_daemon, tmp_path):
    start_daemon(state, "[door]\nunlock_s = 7")
    file, new = tmp_path / "site.backup", tmp_path / "new"
    assert "PALMGATE_PASSPHRASE" in error_line(palmgate("--state", state, "backup", file))
    assert palmgate("--state", state, "backup", file, env=SECRET).returncode == 0
    assert "stop it first" in error_line(palmgate("--state", state, "restore", file, env=SECRET))
    assert "0 days and 0 hours old" in palmgate("--state", new, "restore", file, env=SECRET).stdout
    assert "unlock_s = 7" in (new / "palmgate.toml").read_text()
    assert palmgate("--state", new, "verify", "7", *save(tmp_path, BOB)).returncode == 0
    assert palmgate("--state", new, "log", "--check").returncode == 0
    assert {path.stat().st_mode & 0o077 for path in [file, new, *new.rglob("*")]} == {0}


def test_on_a_full_disk_people_get_in_and_the_log_catches_up(state, start_daemon):
    daemon = start_daemon(state)
    wait_until(lambda: list((state / "snapshots").glob("0*")))
    # From here on every write fails, as it does when no block is free.
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    assert [daemon.place(frame(seed))["person"] for seed in (ALICE, BOB)] == ["007", "7"]
    assert "disk" in daemon.http.get("/healthz").json()["faults"]
    assert "cannot be written" in palmgate("--state", state, "status").stdout
    assert "granted" not in [entry["event"] for entry in daemon.log()]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_until(lambda: "disk" not in daemon.http.get("/healthz").json()["faults"])
    assert [entry["person"] for entry in daemon.log() if entry["event"] == "granted"] == [
        "007",
        "7",
    ]
    assert "fault" in [entry["event"] for entry in daemon.log()]
    assert palmgate("--state", state, "log", "--check").returncode == 0


@pytest.mark.parametrize("damage", ["header", "pages", "key"])
def test_a_damaged_state_keeps_the_door_locked_and_names_the_way_back(
    state, start_daemon, tmp_path, damage
):
    daemon = start_daemon(state)
    wait_until(lambda: list((state / "snapshots").glob("0*")))
    daemon.close()
    if damage == "key":
        (state / "master.key").unlink()
    else:
        with (state / "palmgate.db").open("r+b") as file:
            file.seek(0 if damage == "header" else 8192)
            file.write(b"\xff" * 40_000)
    before = contents(state)
    refusal = error_line(palmgate("--state", state, "serve", "--simulate", "--port", "0"))
    assert ("palmgate restore" if damage == "key" else "palmgate recover") in refusal
    assert contents(state) == before
    assert palmgate("--state", state, "recover").returncode == (2 if damage == "key" else 0)
    if damage != "key":
        assert (state / "previous/1/palmgate.db").read_bytes() == before[state / "palmgate.db"]
        assert palmgate("--state", state, "verify", "7", *save(tmp_path, BOB)).returncode == 0


# Loaded by every process of the daemon: it moves their wall clocks by the seconds in a file.
MOVABLE_CLOCK = """
import datetime, pathlib, time
real_time, offset = time.time, pathlib.Path(__file__).with_name("offset")
time.time = lambda: real_time() + float(offset.read_text())
from palmgate_hardware.clock import SystemClock
SystemClock.wall = lambda _: datetime.datetime.fromtimestamp(time.time(), datetime.UTC)
"""


@pytest.mark.parametrize("jump_s", ["3e8", "-3e8"])
def test_a_clock_jump_during_an_unlock_does_not_change_it(state, start_daemon, tmp_path, jump_s):
    (tmp_path / "sitecustomize.py").write_text(MOVABLE_CLOCK)
    (tmp_path / "offset").write_text("0")
    daemon = start_daemon(state, "[door]\nunlock_s = 3", env={"PYTHONPATH": str(tmp_path)})
    daemon.place(frame(ALICE))
    (tmp_path / "jumped").write_text(jump_s)
    (tmp_path / "jumped").replace(tmp_path / "offset")
    assert daemon.settled_relay() == [True, False]
    on, off = daemon.http.get("/sim/relay").json()
    assert off["at"] - on["at"] >= 3
    daemon.place(frame(BOB))
    assert [each["clock_trusted"] for each in daemon.log() if each["event"] == "granted"] == [
        True,
        False,
    ]


def test_a_new_admin_does_not_take_over_a_members_id(state):
    def run(*arguments):
        return palmgate("--state", state, *arguments, env={"PALMGATE_PASSWORD": "long enough"})

    assert "belongs to Bob" in error_line(run("staff", "add-admin", "7", "--name", "The Manager"))
    assert run("staff", "add-admin", "7", "--name", "bob").returncode == 0


def test_a_time_that_has_just_passed_does_not_hold_the_door_open_until_tomorrow(state):
    # A zone in which it is now about noon, so that an hour ago was today.
    zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
    (state / "palmgate.toml").write_text(f'[site]\ntime_zone = "{zone}"')
    assert "has passed today" in error_line(
        palmgate("--state", state, "unlock", "--until", "11:00")
    )
