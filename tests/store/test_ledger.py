"""Every change is a plan, and the ledger has what it took away wherever a restore may look."""

import shutil
from contextlib import closing
from datetime import date

import pytest

from palmgate.access.details import Details
from palmgate.errors import UnconfirmedError
from palmgate.service.people import holidays, people
from palmgate.settings import load_settings
from support import Daemon, error_line, lines, open_site, palmgate, set_hours, wait_until

SECRET = {"PALMGATE_PASSPHRASE": "passphrase"}


def run(state, *arguments):
    return palmgate("--state", state, *arguments, env=SECRET)


def cards(state):
    return {each["id"]: each["cards"] for each in lines(run(state, "people", "list", "--json"))}


@pytest.fixture
def kiosk(tmp_path):
    for number, name in (("1", "Ada Example"), ("2", "Bo Example")):
        run(
            tmp_path / "kiosk",
            "people",
            "add",
            number,
            "--name",
            name,
            "--card",
            f"77:5432{number}",
        )
    return tmp_path / "kiosk"


@pytest.fixture
def stick(tmp_path):
    (tmp_path / "stick").mkdir()
    return tmp_path / "stick"


def take_away(state):
    run(state, "people", "remove", "1", "--yes")
    run(state, "people", "edit", "2", "--card", "")


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE people SET suspensions = '[]'",
        "UPDATE people SET valid_until = NULL",
        "UPDATE people SET no_hand_until = '2030-01-01'",
        "UPDATE people SET role = 'admin'",
        "UPDATE people SET memberships = replace(memberships, 'Day', 'Everyone')",
        "INSERT INTO people (uuid, id, name, created_at) VALUES ('u', 'u', 'u', '2027-01-01')",
        """UPDATE groups SET doors = '{"*": ["mon 08:00-09:01"]}' WHERE name = 'Day'""",
        "UPDATE groups SET offline = TRUE",
        "DELETE FROM holidays",
    ],
)
def test_no_way_of_writing_widens_access_without_naming_it(site, statement):
    set_hours(site, "Day", ["mon 08:00-09:00"])
    holidays.add_holiday(site, date(2027, 1, 11), "", "test")
    limits = Details(suspended=True, valid_until=date(2027, 2, 1), group="Day")
    people.edit_person(site, "7", limits, "test")
    before = people.list_people(site)
    with pytest.raises(UnconfirmedError, match="widens access"), site.journal.transaction():
        site.state.database.execute(statement)
    assert people.list_people(site) == before


@pytest.mark.parametrize("how", ["automatic", "by hand"])
def test_a_new_machine_learns_from_the_stick_what_was_taken_away(kiosk, stick, tmp_path, how):
    run(kiosk, *(("autobackup", stick) if how == "automatic" else ("backup", stick / "a.backup")))
    take_away(kiosk)
    run(kiosk, "lockdown", "on")
    (backup,), (copy,) = stick.glob("*.backup"), stick.glob("*.ledger")
    assert not any(text in copy.read_text() for text in ("Example", "77:5432"))
    shutil.rmtree(kiosk)
    answer = run(tmp_path / "new", "restore", backup).stdout
    assert cards(tmp_path / "new") == {"2": []}
    assert "1: removed" in answer
    assert "in lockdown" in answer


@pytest.mark.parametrize("how", ["automatic", "by hand"])
def test_a_restored_site_goes_on_copying_it_to_the_stick(kiosk, stick, tmp_path, how):
    run(kiosk, *(("autobackup", stick) if how == "automatic" else ("backup", stick / "a.backup")))
    (backup,) = stick.glob("*.backup")
    run(tmp_path / "second", "restore", backup)
    take_away(tmp_path / "second")
    run(tmp_path / "third", "restore", backup)
    assert cards(tmp_path / "third") == {"2": []}


def test_someone_whose_dates_a_restore_has_crossed_can_still_be_suspended(kiosk, stick):
    run(kiosk, "people", "edit", "1", "--valid-until", "2098-01-01")
    run(kiosk, "backup", stick / "b")
    run(kiosk, "people", "edit", "1", "--valid-from", "2099-01-01", "--valid-until", "2099-02-01")
    run(kiosk, "restore", stick / "b")
    assert run(kiosk, "people", "edit", "1", "--suspend").returncode == 0


def test_a_daemon_copies_it_at_once_and_says_when_it_cannot(kiosk, stick, tmp_path):
    run(kiosk, "autobackup", stick)
    with closing(Daemon(kiosk, "")) as daemon:
        stick.rename(tmp_path / "pulled")
        daemon.cli("people", "edit", "2", "--card", "")
        wait_until(lambda: "ledger" in daemon.faults())
        (tmp_path / "pulled").rename(stick)
        daemon.cli("people", "remove", "1", "--yes")
        wait_until(lambda: "ledger" not in daemon.faults())
        run(tmp_path / "new", "restore", next(stick.glob("*.backup")))
    assert cards(tmp_path / "new") == {"2": []}


@pytest.mark.parametrize(
    "damaged", [["ledger.txt"], ["palmgate.db"], ["ledger.txt", "palmgate.db"]]
)
def test_a_recovery_needs_one_sound_copy_of_the_ledger_or_a_yes(kiosk, damaged):
    with closing(open_site(kiosk)) as site:
        site.state.snapshots.take("old")
    run(kiosk, "people", "edit", "2", "--card", "")
    for name in damaged:
        (kiosk / name).write_bytes(b"junk" * 999)
    if is_lost := len(damaged) == 2:
        assert "ledger of what was taken away is damaged" in error_line(run(kiosk, "recover"))
    assert ("stays so" in run(kiosk, "recover", "--yes").stdout) is not is_lost
    assert cards(kiosk)["2"] == ["77:54322"] * is_lost


def test_a_database_that_was_put_back_by_hand_gives_nothing_back(kiosk):
    old = (kiosk / "palmgate.db").read_bytes()
    take_away(kiosk)
    (kiosk / "palmgate.db").write_bytes(old)
    assert cards(kiosk) == {"2": []}


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_restore_makes_no_setting_laxer_and_brings_no_holiday_back(
    kiosk, stick, tmp_path, elsewhere
):
    lax = 'mode = "hand"\nopen_hours = ["mon 08:00-18:00"]\nunlock_s = 9.0'
    (kiosk / "palmgate.toml").write_text(f"[door]\n{lax}\n[liveness]\nenforce = false\n")
    run(kiosk, "holidays", "add", "2099-01-01")
    run(kiosk, "autobackup", stick)
    (kiosk / "palmgate.toml").write_text('[door]\nmode = "hand_then_pin"\n')
    run(kiosk, "holidays", "remove", "2099-01-01")
    target, (backup,) = tmp_path / "new" if elsewhere else kiosk, stick.glob("*.backup")
    assert "the setting door.open_hours" in run(target, "restore", backup).stdout
    settings = load_settings(target / "palmgate.toml")
    assert (settings.door.mode, settings.door.open_hours, settings.liveness.enforce) == (
        "hand_then_pin",
        [],
        True,
    )
    assert (settings.door.unlock_s, lines(run(target, "holidays", "list", "--json"))) == (9, [])
    run(target, "restore", backup, "--as-it-was")
    assert load_settings(target / "palmgate.toml").door.open_hours == ["mon 08:00-18:00"]


def test_what_was_undone_on_purpose_is_not_taken_away_again(kiosk, stick):
    run(kiosk, "autobackup", stick)
    before, (backup,) = cards(kiosk), stick.glob("*.backup")
    take_away(kiosk)
    for wishes in (["--as-it-was"], []):
        assert run(kiosk, "restore", backup, *wishes).returncode == 0
        assert cards(kiosk) == before


def test_a_newer_backup_says_what_it_would_give_back(kiosk, stick):
    run(kiosk, "backup", stick / "old")
    run(kiosk, "people", "add", "3")
    run(kiosk, "backup", stick / "new")
    run(kiosk, "restore", stick / "old")
    assert "3 would be added: confirm with --yes" in error_line(
        run(kiosk, "restore", stick / "new")
    )
    assert "Given back" in run(kiosk, "restore", stick / "new", "--yes").stdout
    assert "3" in cards(kiosk)
