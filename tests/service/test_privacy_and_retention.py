import io
import json
import shutil
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import pytest

from palmgate.service import backup, operations, people, privacy, recognizing
from palmgate.service.entrance import Entrance
from palmgate.service.housekeeping import keep_house
from palmgate.service.log import LogFilter, check_log, log_records
from palmgate.service.restoring import recover_snapshot, restore_backup
from palmgate.store.snapshots import list_snapshots
from support import (
    ALICE,
    BOB,
    FakeDoor,
    configure,
    contents,
    frame,
    hand,
    logged,
    open_site,
    reading,
    sql,
)


def traces_of_alice(state):
    """Pieces from all over her sealed data, her key, and her name."""
    blobs = sql(
        state, "SELECT data FROM sealed_parts JOIN hands ON hand_uuid = uuid WHERE number = 1"
    )
    [(uuid,)] = sql(state, "SELECT uuid FROM people WHERE id = '007'")
    pieces = [blob[at : at + 16] for (blob,) in blobs for at in range(0, len(blob) - 16, 1500)]
    return [*pieces, (state / f"keys/{uuid}.key").read_bytes(), b"Alice"]


def found(state, traces):
    return {file.name for file, data in contents(state).items() if any(t in data for t in traces)}


def test_removal_leaves_no_byte_of_the_person_anywhere(state, tmp_path):
    traces = traces_of_alice(state)
    with closing(open_site(state)) as site:
        site.state.snapshots.take("old")
        file = shutil.move(
            state / backup.prepare_backup(site, "passphrase", "test"), tmp_path / "b"
        )
    restore_backup(state, file, "passphrase", "test")  # which sets a whole copy aside
    with closing(open_site(state)) as site:
        site.state.snapshots.take("new")
        assert recognizing.identify(site, hand(ALICE)).person == "007"
        assert len(found(state, traces)) == 4
        privacy.remove_person(site, "007", "test")
        assert found(state, traces) == set()
        (bobs,) = site.hands.gallery.index.keys
        assert set(site.hands._models) <= {bobs}
        assert recognizing.identify(site, hand(ALICE)).outcome == "reject"
        assert recognizing.identify(site, hand(BOB)).person == "7"


def test_no_old_copy_of_the_database_revives_someone_removed(state, tmp_path):
    with closing(open_site(state)) as site:
        people.set_pin(site, "007", "1234", False, "test")
        kept_elsewhere = shutil.copy(site.state.snapshots.take("old"), tmp_path)
        privacy.remove_person(site, "007", "test")
    for put_back in (
        lambda: recover_snapshot(state),
        lambda: shutil.copy(kept_elsewhere, state / "palmgate.db"),
    ):
        put_back()
        with closing(open_site(state)) as site:
            assert [person.id for person in people.list_people(site)] == ["7"]


def test_unused_hands_are_purged_and_their_owner_stays(site, state, clock):
    traces = traces_of_alice(state)[:-1]
    sql(state, "UPDATE hands SET last_used_at = NULL")
    keep_house(site)
    clock.advance(days=300)
    Entrance(site, FakeDoor()).present_hand(reading(frame(BOB)))
    keep_house(site)
    assert found(state, traces)
    clock.advance(days=66)
    keep_house(site)
    assert [(p.id, p.hands) for p in people.list_people(site)] == [("007", []), ("7", ["right"])]
    assert found(state, traces) == set()


def test_an_untrusted_clock_purges_nothing(site, clock):
    keep_house(site)
    before = list(log_records(site, LogFilter()))
    clock.reboot(datetime(2099, 1, 1, tzinfo=UTC), synchronized=True)
    keep_house(site)
    assert operations.status(site).hands == 2
    assert list(log_records(site, LogFilter())) == before


def test_the_log_is_trimmed_by_count_and_age_and_stays_checkable(site, state, clock):
    configure(site, log={"keep_entries": 100, "keep_days": 30})
    site.note(*(site.happening("retry", "door") for _ in range(500)))
    keep_house(site)
    assert sql(state, "SELECT min(seq), count(*) FROM log") == [(405, 101)]
    assert check_log(site) == []
    clock.advance(days=31)
    site.note(site.happening("retry", "door"))
    keep_house(site)
    assert sql(state, "SELECT seq FROM log") == [(506,), (507,)]
    assert check_log(site) == []
    sql(state, "DELETE FROM log WHERE seq = 506")
    assert check_log(site) == ["entry 506 is missing"]


def test_a_persons_export_has_their_consent_log_and_hands_and_nobody_elses(site):
    with zipfile.ZipFile(io.BytesIO(privacy.export_person(site, "007", "test"))) as archive:
        about, entries = (json.loads(archive.read(name)) for name in ("person.json", "log.json"))
        assert sum(name.endswith("image.png") for name in archive.namelist()) == 3
    assert (about["person"]["name"], about["hands"][0]["consent_text"]) == ("Alice", "I agree.")
    assert [(entry["person"], entry["event"]) for entry in entries] == [
        ("007", "consent"),
        ("007", "enrolled"),
    ]
    assert logged(site, "exported") == [("007", "all that is held")]


def test_a_few_daily_snapshots_are_kept(site, state, clock):
    for _ in range(10):
        keep_house(site)
        clock.advance(hours=12)
    assert [file.stem[-5:] for file in list_snapshots(state)] == ["01-07", "01-08", "01-09"]


@pytest.mark.parametrize("stick_is_in", [True, False])
def test_automatic_backups_are_bounded_and_warn_when_overdue(site, tmp_path, clock, stick_is_in):
    configure(site, backup={"keep": 2})
    stick = tmp_path / "stick"
    stick.mkdir()
    (stick / "holiday.backup").touch()
    backup.plan_backups(site, stick, "passphrase", "test")
    if not stick_is_in:
        stick.rename(tmp_path / "unplugged")
    for _ in range(3):
        clock.advance(days=1)
        keep_house(site)
    warnings = operations.status(site).warnings
    if stick_is_in:
        assert warnings == {}
        _, _, newest = sorted(stick.iterdir())
        (tmp_path / "new").mkdir()
        assert restore_backup(tmp_path / "new", newest, "passphrase", "test").made_at == clock.time
    else:
        assert "overdue" in warnings["backup"]
        assert not stick.exists()


@pytest.mark.parametrize("wrong_year", [2021, 2072])
def test_a_mistyped_year_that_is_put_right_costs_no_hand_and_no_log(site, clock, wrong_year):
    keep_house(site)
    right = clock.time
    for typed in (right.replace(year=wrong_year), right):
        clock.time = typed
        operations.confirm_clock(site, "admin")
        keep_house(site)
    clock.advance(days=31)
    keep_house(site)
    assert operations.status(site).hands == 2
    assert len(logged(site, "enrolled")) == 2
