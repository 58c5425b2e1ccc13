"""On a full or read-only card, access can still be taken away, and the data got out."""

import os
import resource
import subprocess
from contextlib import closing

import pytest

from forked import PALMGATE
from palmgate.access.details import Details
from palmgate.access.people import PersonError
from palmgate.access.roles import NotSignedInError
from palmgate.service.kiosk.lockouts import SiteLockouts
from palmgate.service.people import people, staff
from palmgate.service.people.sessions import Sessions
from support import ALICE, BOB, frame, lines, open_site, palmgate, sql, wait_until

SECRET = {"PALMGATE_PASSPHRASE": "correct horse"}
OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")


def leave_room(daemon, byte_count):
    """With none, every write fails, as it does when no block is free."""
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (byte_count, -1))


@pytest.mark.parametrize("power_cut", [False, True])
def test_on_a_full_disk_access_is_taken_away_at_once_and_stored_later(
    state, start_daemon, power_cut
):
    daemon = start_daemon(state)
    wait_until(lambda: list((state / "snapshots").glob("0*")))
    leave_room(daemon, 0)
    assert daemon.cli("lockdown", "on").returncode == 0
    assert daemon.place(frame(ALICE))["reason"] == "lockdown"
    assert daemon.cli("lockdown", "off").returncode == 0
    assert daemon.cli("people", "edit", "007", "--suspend").returncode == 0
    assert "erased once" in daemon.cli("people", "remove", "7", "--yes").stdout
    assert daemon.place(frame(ALICE))["reason"] == "suspended"
    assert daemon.place(frame(BOB))["outcome"] == "reject"
    assert daemon.relay() == []
    assert daemon.cli("lockdown", "on").returncode == 0
    if power_cut:
        daemon.process.kill()
        daemon.process.wait()
    else:
        leave_room(daemon, -1)
        wait_until(lambda: not daemon.faults())
        daemon.close()
    assert lines(daemon.cli("status", "--json"))[0]["lockdown"]
    assert sql(state, "SELECT id, suspensions ->> 0 FROM people") == [("007", "admin")]


def test_on_a_full_disk_a_token_and_a_role_can_be_taken_away(site):
    for admin in ("007", "7"):
        staff.set_role(site, admin, "admin", "a password", "test")
    tokens = [staff.create_token(site, admin, "HR", [], "test") for admin in ("007", "7")]
    site.state.database.execute("PRAGMA query_only = ON")
    staff.revoke_token(site, staff.digest(tokens[0]), "test")
    staff.set_role(site, "7", None, None, "test")
    for token in tokens:
        with pytest.raises(NotSignedInError):
            Sessions(site, SiteLockouts(site), "desk").identify(token, is_activity=False)
    site.state.database.execute("PRAGMA query_only = OFF")
    site.journal.flush()
    assert staff.list_tokens(site) == []


def test_on_a_full_disk_many_are_suspended_at_once_but_never_every_admin(site):
    suspension = Details(suspended=True)
    people.add_person(site, "8", Details(), "test")
    for admin in ("007", "7"):
        staff.set_role(site, admin, "admin", "a password", "test")
    site.state.database.execute("PRAGMA query_only = ON")
    with pytest.raises(PersonError, match="last admin"):
        people.edit_people(site, ["007", "7"], suspension, "test")
    people.edit_people(site, ["7", "8"], suspension, "test")
    states = {each: people.get_person(site, each).state for each in ("007", "7", "8")}
    assert states == {"007": "active", "7": "suspended", "8": "suspended"}
    site.state.database.execute("PRAGMA query_only = OFF")
    site.journal.flush()
    stored = sql(site.state.folder, "SELECT id FROM people WHERE suspensions ->> 0 = 'admin'")
    assert sorted(stored) == [("7",), ("8",)]


def test_lockdown_holds_although_the_door_process_has_just_died(state, start_daemon):
    daemon = start_daemon(state)
    for _ in range(2):
        os.kill(wait_until(lambda: daemon.child("door")), 9)
        assert daemon.cli("lockdown", "on").returncode == 0
    wait_until(lambda: not daemon.faults())
    assert daemon.place(frame(ALICE))["reason"] == "lockdown"


@pytest.mark.parametrize(
    "mount",
    [
        "mount --bind $0 $0 && mount -o remount,bind,ro $0",
        "cp -a $0 $0.copy && mount -t tmpfs -o size=4m full $0 && cp -a $0.copy/. $0 "
        "&& { cat /dev/zero >$0/filler; } 2>/dev/null; true",
    ],
    ids=["read-only", "full"],
)
def test_a_card_that_takes_no_write_still_gives_up_its_data(state, tmp_path, mount):
    if subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    commands = "backup b", "log --csv log.csv", "people export people.csv", "people data 7 7.zip"
    script = f"{mount} && " + " && ".join(f'"$@" --state $0 {each}' for each in commands)
    for name in ("log.csv", "people.csv"):
        (tmp_path / name).touch(0o644)
    subprocess.run(
        [*OWN_MOUNTS, "sh", "-c", script, state, *PALMGATE],
        cwd=tmp_path,
        env=os.environ | SECRET,
        check=True,
    )
    assert "Alice" in (tmp_path / "people.csv").read_text()
    assert "enrolled" in (tmp_path / "log.csv").read_text()
    assert {file.stat().st_mode & 0o77 for file in tmp_path.iterdir() if file.is_file()} == {0}
    new = tmp_path / "new"
    assert palmgate("--state", new, "restore", tmp_path / "b", env=SECRET).returncode == 0
    with closing(open_site(new)) as site:
        assert site.state.templates.damaged(site.state.database.execute) == []
    assert sql(new, "SELECT count(*) FROM hands") == [(2,)]
