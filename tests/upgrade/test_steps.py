"""An upgrade's steps on a real state. Only the guest has the real dpkg and systemd."""

import shutil
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from palmgate.access.details import Details
from palmgate.service.people import groups, holidays, people, removal, staff
from palmgate.service.people.groups import GroupChange
from palmgate.service.site.log import check_log
from palmgate.service.upkeep import operations, upgrading
from palmgate.store import replacing
from palmgate.store.audit import Event
from palmgate.store.state import State
from palmgate.upgrade import health, packages, site_copy, steps, units
from palmgate.upgrade.progress import Progress, Stage, UpgradeError, read_progress
from support import logged, open_site, sql

PASSWORD = "open1234"


class PowerCut(BaseException):
    pass


class Machine:
    def __init__(self, state, monkeypatch):
        self.state, self.work = state, state.with_name("work")
        self.work.mkdir()
        self.installed, self.meanwhile = "old", lambda site: None
        for module, name, stand_in in (
            (packages, "save_installed", Path.touch),
            (packages, "install", lambda _: setattr(self, "installed", "new")),
            (packages, "put_back", lambda _: setattr(self, "installed", "old")),
            (packages, "open_site", lambda state: State(state).close()),
            (units, "keep_stopped", lambda: None),
            (units, "start_for_now", self._serve),
            (health, "failing_parts", set),
            (health, "require_health", self._fail),
            (site_copy.os, "sync", lambda: None),
        ):
            monkeypatch.setattr(module, name, stand_in)
        Progress(1, Stage.ACCEPTED, "1", "2").save(self.work)

    def _serve(self):
        with closing(open_site(self.state)) as site:
            self.meanwhile(site)

    def _fail(self, _):
        raise UpgradeError("it does not work")

    def run(self):
        steps.Upgrade(read_progress(self.work), self.work, self.state).run()
        steps.tidy(self.work, self.state)
        return read_progress(self.work)


@pytest.fixture
def machine(state, monkeypatch):
    with closing(open_site(state)) as site:
        people.add_person(site, "8", Details(name="Carol", card="1234"), "test")
        people.add_person(site, "9", Details(name="Dan"), "test")
        staff.set_role(site, "9", "admin", PASSWORD, "test")
        staff.create_token(site, "9", "old", [], "test")
        groups.set_group(site, "staff", GroupChange(doors={"*": []}), "test")
    return Machine(state, monkeypatch)


def suspensions(site):
    site.journal.flush()
    return {person.id: person.suspended for person in people.list_people(site)}


def test_a_release_that_works_stays_and_no_copy_of_the_site_is_left(machine, monkeypatch):
    monkeypatch.setattr(health, "require_health", lambda _: None)
    machine.meanwhile = lambda site: people.add_person(site, "new", Details(), "test")
    assert (machine.run().stage, machine.installed) == (Stage.DONE, "new")
    assert [file.name for file in machine.work.iterdir()] == ["upgrade.json"]
    with closing(open_site(machine.state)) as site:
        for _ in range(2):
            upgrading.log_outcome(site)
        assert logged(site, Event.CHANGED).count((None, "upgraded from 1 to 2")) == 1
        assert "new" in suspensions(site)


def test_going_back_brings_the_data_back_and_raises_an_alarm(machine):
    def wreck(site):
        shutil.rmtree(machine.state / "keys")
        site.state.snapshots.take("newer")
        (machine.state / "palmgate.toml").write_text("[unknown]")
        (machine.state / "palmgate.db").write_bytes(b"rubbish" * 1000)

    keys = sorted(file.name for file in (machine.state / "keys").glob("*.key"))
    machine.meanwhile = wreck
    progress = machine.run()
    assert progress == Progress(1, Stage.GONE_BACK, "1", "2", "it does not work")
    assert machine.installed == "old"
    assert sorted(file.name for file in (machine.state / "keys").glob("*.key")) == keys
    assert not [*machine.state.glob("*.toml"), *machine.state.glob("snapshots/*")]
    with closing(open_site(machine.state)) as site:
        upgrading.log_outcome(site)
        assert suspensions(site) == dict.fromkeys(["007", "7", "8", "9"], False)
        (alarm,) = operations.open_alarms(site)
        assert alarm.reason == "went back from 2 to 1: it does not work"
        assert check_log(site) == []


def withdraw(site):
    removal.remove_person(site, "7", "test")
    people.edit_person(site, "8", Details(card="5678"), "test")
    people.add_person(site, "new", Details(suspended=True), "test")
    staff.revoke_token(site, staff.list_tokens(site)[0].id, "test")
    site.journal.record(site.journal.entry(Event.GRANTED, "door", people.get_person(site, "007")))


def assert_withdrawn(machine):
    assert read_progress(machine.work).suspended == []
    with closing(open_site(machine.state)) as site:
        upgrading.log_outcome(site)
        assert suspensions(site) == {"007": False, "8": False, "9": False}
        assert people.get_person(site, "8").cards == []
        assert (staff.list_tokens(site), site.in_lockdown) == ([], False)
        assert logged(site, Event.GRANTED) == [("007", None)]
        assert check_log(site) == []
    assert len(list(machine.state.glob("keys/*.key"))) == 1


def test_going_back_gives_back_nothing_that_was_withdrawn_meanwhile(machine):
    machine.meanwhile = withdraw
    assert machine.run().stage is Stage.GONE_BACK
    assert_withdrawn(machine)


def narrow_the_rules(site):
    groups.set_group(site, "Everyone", GroupChange(hours=["mon 08:00-09:00"]), "test")
    holidays.add_holiday(site, date(2030, 1, 1), "", "test")


def test_going_back_keeps_narrower_rules(machine):
    machine.meanwhile = narrow_the_rules
    assert not machine.run().lockdown
    with closing(open_site(machine.state)) as site:
        assert groups.list_groups(site)[0].hours == ["mon 08:00-09:00"]
        assert [each.day for each in holidays.list_holidays(site)] == [date(2030, 1, 1)]


@pytest.mark.parametrize("schema", ["0003", "0004"])
def test_a_release_without_the_ledger_is_locked_down_for_narrower_rules(
    tmp_path, monkeypatch, schema
):
    shutil.unpack_archive(
        Path(__file__).parents[1] / f"store/states/{schema}.zip", tmp_path / "state"
    )
    (machine := Machine(tmp_path / "state", monkeypatch)).meanwhile = narrow_the_rules
    assert machine.run().lockdown
    assert sql(machine.state, "SELECT * FROM alembic_version") == [(schema,)]
    with closing(open_site(machine.state)) as site:
        assert site.in_lockdown


@pytest.mark.parametrize(
    ("change", "is_unasked"),
    [
        (lambda site: operations.set_lockdown(site, True, "", "test"), False),
        (lambda site: site.settings_file.write_text('[door]\nmode = "hand_then_pin"'), True),
        (lambda site: (site.state.folder / "ledger.txt").write_text("{"), True),
    ],
)
def test_what_cannot_be_carried_back_ends_in_a_lockdown(machine, change, is_unasked):
    machine.meanwhile = change
    assert machine.run().lockdown is is_unasked
    with closing(open_site(machine.state)) as site:
        assert site.in_lockdown


@pytest.mark.parametrize(
    ("module", "name"),
    [
        (health, "require_health"),
        (packages, "put_back"),
        (site_copy, "carry_over"),
        (replacing, "sync"),
        (replacing, "make_private_folder"),
        (site_copy, "finish_replacing"),
    ],
)
def test_a_power_cut_in_the_trial_or_on_the_way_back_changes_nothing_of_that(machine, module, name):
    def cut(*_):
        raise PowerCut

    with pytest.MonkeyPatch.context() as patch, pytest.raises(PowerCut):
        machine.meanwhile = lambda site: (withdraw(site), patch.setattr(module, name, cut))
        machine.run()
    assert (machine.run().stage, machine.installed) == (Stage.GONE_BACK, "old")
    assert_withdrawn(machine)


@pytest.mark.parametrize(
    ("name", "stage"), [("save_installed", Stage.REFUSED), ("open_site", Stage.GONE_BACK)]
)
def test_an_earlier_power_cut_ends_on_the_old_release(machine, monkeypatch, name, stage):
    def cut(_):
        raise PowerCut

    monkeypatch.setattr(packages, name, cut)
    with pytest.raises(PowerCut):
        machine.run()
    progress = machine.run()
    assert (progress.stage, progress.lockdown, machine.installed) == (stage, False, "old")
    assert progress.reason.code == "upgrade_interrupted"


def test_the_first_release_gets_it_all_in_its_database(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).parents[1] / "store/states/0003.zip", tmp_path / "state")

    def suspend(site):
        people.edit_person(site, "007", Details(suspended=True), "test")
        operations.set_lockdown(site, True, "", "test")

    (machine := Machine(tmp_path / "state", monkeypatch)).meanwhile = suspend
    assert machine.run().suspended == ["007"]
    assert sql(machine.state, "SELECT * FROM alembic_version") == [("0003",)]
    assert sql(machine.state, "SELECT suspended_by FROM people") == [("admin",)]
    assert sql(machine.state, "SELECT value FROM facts WHERE name = 'lockdown'") == [("on",)]
