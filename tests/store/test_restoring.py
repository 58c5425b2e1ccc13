"""No restore or recovery gives access back unasked."""

import shutil
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from palmgate.access.details import Details
from palmgate.access.people import PersonError
from palmgate.errors import UnconfirmedError
from palmgate.integrations.mqtt_messages import Topics, client_id
from palmgate.service.hands.enrollment import Enrollee, enroll
from palmgate.service.people import groups, holidays, people, removal, staff
from palmgate.service.site.log import check_log
from palmgate.service.upkeep import operations
from palmgate.service.upkeep.giving_back import Wishes
from palmgate.service.upkeep.restoring import recover_snapshot, restore_backup
from palmgate.web.tls import own_certificate
from support import (
    CAROL,
    back_up,
    contents,
    enroll_generated,
    open_site,
    placements,
    set_hours,
    sql,
)


@pytest.fixture
def file(state, tmp_path):
    """A backup and a snapshot, both made while everyone had everything."""
    with closing(open_site(state)) as site:
        set_hours(site, "Day", ["mon-fri 08:00-18:00"])
        for person_id in "abcd":
            details = Details(card=f"1:{ord(person_id)}", no_hand_until=date.max, group="Day")
            people.add_person(site, person_id, details, "test")
        people.set_pin(site, "b", "1234", False, "test")
        for admin in ("007", "a", "d"):
            staff.set_role(site, admin, "admin", "a password", "test")
            staff.create_token(site, admin, f"of {admin}", [], "test")
        staff.create_token(site, "007", "leaked", [], "test")
        site.state.snapshots.take("old")
        return back_up(site, tmp_path / "b")


def take_much_away(state):
    with closing(open_site(state)) as site:
        removal.remove_person(site, "a", "test")
        people.edit_person(site, "b", Details(card=None, valid_until=date(2027, 2, 1)), "test")
        people.set_pin(site, "b", None, False, "test")
        set_hours(site, "Night", ["sat 22:00-23:00"])
        people.edit_person(site, "c", Details(suspended=True, group="Night"), "test")
        people.edit_person(site, "d", Details(no_hand_until=None), "test")
        staff.set_role(site, "d", None, None, "test")
        staff.revoke_token(site, staff.list_tokens(site)[-1].id, "test")
        set_hours(site, "Day", ["mon 08:00-09:00"])
        holidays.add_holiday(site, date(2027, 5, 1), "May Day", "test")
        operations.set_lockdown(site, True, "", "test")


def access(state):
    with closing(open_site(state)) as site:
        lists = people.list_people, staff.list_tokens, groups.list_groups, holidays.list_holidays
        return [*(each(site) for each in lists), site.in_lockdown]


def restore(state, file, **wishes):
    state.mkdir(exist_ok=True)
    return restore_backup(state, file, "passphrase", "test", Wishes(**wishes))


@pytest.mark.parametrize("lost", [None, "palmgate.db", "master.key"])
def test_a_restore_withdraws_again_all_that_was_withdrawn_since(state, file, lost):
    take_much_away(state)
    expected = access(state)
    if lost:
        (state / lost).write_bytes(b"junk" * 8)
    restored = restore(state, file)
    assert access(state) == expected
    assert {"a: removed", "the API token 'leaked': revoked"} < set(restored.withdrawn)
    restore(state, file)
    assert access(state) == expected


def test_a_recovery_does_too_and_leaves_a_healthy_database_alone(state, file):
    take_much_away(state)
    expected, before = access(state), contents(state)
    with pytest.raises(UnconfirmedError, match="not damaged"):
        recover_snapshot(state, "test")
    assert contents(state) == before
    (state / "palmgate.db").write_bytes(b"junk" * 999)
    recover_snapshot(state, "test")
    assert access(state) == expected


def test_what_was_given_back_before_the_restore_is_not_taken_again(state, file):
    expected = access(state)
    with closing(open_site(state)) as site:
        for details in (
            Details(suspended=True, card=None),
            Details(suspended=False, card=f"1:{ord('c')}"),
        ):
            people.edit_person(site, "c", details, "test")
    assert restore(state, file).withdrawn == []
    assert access(state) == expected


def test_when_asked_a_restore_gives_everything_back_but_ends_no_lockdown(state, file):
    expected = access(state)
    take_much_away(state)
    restore(state, file, as_it_was=True)
    assert access(state) == [*expected[:-1], True]


def test_a_state_of_the_first_release_keeps_its_lockdown_and_suspensions(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "states/0003.zip", state := tmp_path / "state")
    shutil.copytree(state, tmp_path / "copy")
    with closing(open_site(tmp_path / "copy")) as site:
        file = back_up(site, tmp_path / "b")
    sql(state, "REPLACE INTO facts VALUES ('lockdown', 'on')")
    sql(state, "UPDATE people SET suspended_by = 'admin'")
    restored = restore(state, file)
    assert (restored.withdrawn, restored.lockdown) == (["007: suspended"], True)


def test_a_hand_that_was_discarded_does_not_come_back(state, file):
    with closing(open_site(state)) as site:
        enroll(site, Enrollee("7", "I agree.", replace=True), placements(CAROL), "test")
    assert restore(state, file).withdrawn == ["7: discarded right hand erased"]


@pytest.mark.parametrize("keep_tokens", [False, True])
def test_on_a_new_kiosk_tokens_work_only_if_asked_for(file, tmp_path, keep_tokens):
    assert not restore(tmp_path / "new", file, keep_tokens=keep_tokens).is_same_site
    assert len(access(tmp_path / "new")[1]) == 4 * keep_tokens


def test_someone_enrolled_after_the_backup_can_still_be_erased(state, file):
    with closing(open_site(state)) as site:
        enroll_generated(site, "3", CAROL, "Carol")
        key = (state / f"keys/{people.get_person(site, '3').uuid}.key").read_bytes()
    restore(state, file)
    assert key in contents(state).values()
    with closing(open_site(state)) as site:
        removal.remove_person(site, "3", "test")
        with pytest.raises(PersonError, match="nobody"):
            removal.remove_person(site, "3", "test")
    assert not any(b"Carol" in data or key == data for data in contents(state).values())


@pytest.mark.parametrize("name", ["state", "new"])
def test_no_entrys_number_is_used_again(state, file, name):
    take_much_away(state)
    [(reached,)] = sql(state, "SELECT max(seq) FROM log")
    target = state.with_name(name)
    for _ in range(2):
        restore(target, file)
        [(first,)] = sql(target, "SELECT seq FROM log WHERE event = 'restored'")
        assert first > reached
        with closing(open_site(target)) as site:
            site.journal.record_or_fail(site.journal.entry("denied", "door"))
            reached = site.state.log.newest_seq()
            assert check_log(site) == []
    sql(target, f"DELETE FROM log WHERE seq = {first}")
    with closing(open_site(target)) as site:
        assert "missing" in check_log(site)[0]


def test_a_replacement_keeps_certificate_and_topics_and_no_copy_shares_a_client_id(state, tmp_path):
    def identity(folder):
        with closing(open_site(folder)) as site:
            certificate = own_certificate(folder, ["kiosk"]).read_bytes()
            return certificate, Topics.of(site), client_id(site, Topics.of(site))

    original = identity(state)
    with closing(open_site(state)) as site:
        file = back_up(site, tmp_path / "b")
    restore(tmp_path / "replacement", file)
    restore(tmp_path / "second", file, another_door=True)
    shutil.copytree(state, tmp_path / "clone")
    for name, same in {"replacement": 2, "clone": 2, "second": 0}.items():
        shared = [a == b for a, b in zip(original, identity(tmp_path / name), strict=True)]
        assert shared == [True] * same + [False] * (3 - same)
