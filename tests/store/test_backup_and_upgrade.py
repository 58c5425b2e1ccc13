import json
import os
import shutil
from collections import defaultdict
from contextlib import closing, suppress
from datetime import date
from itertools import pairwise
from pathlib import Path

import pytest

import palmgate_migrations
from palmgate.service.hands import recognizing
from palmgate.service.kiosk.entrance import Entrance
from palmgate.service.people import groups, people, staff
from palmgate.service.site.log import LogFilter, check_log, log_records
from palmgate.service.upkeep.giving_back import Wishes
from palmgate.service.upkeep.restoring import restore_backup
from palmgate.store.archive import CHUNK_BYTES, BackupError, BackupKey, read_archive, write_archive
from palmgate.store.roster import Search
from palmgate.store.snapshots import list_snapshots
from support import (
    ALICE,
    BOB,
    CAROL,
    back_up,
    configure,
    contents,
    enroll_generated,
    hand,
    open_site,
    simulated_door,
    sql,
)

STATES = Path(__file__).parent / "states"


@pytest.mark.parametrize(
    "schema", range(int(palmgate_migrations.FIRST), int(palmgate_migrations.HEAD) + 1)
)
def test_a_state_of_every_schema_opens_and_matches(tmp_path, schema):
    shutil.unpack_archive(STATES / f"{schema:04}.zip", tmp_path)
    with closing(open_site(tmp_path)) as site:
        assert people.get_person(site, "007").name == "Zoë"
        assert recognizing.identify(site, hand(ALICE)).person == "007"
        assert recognizing.identify(site, hand(BOB)).outcome == "reject"
        assert check_log(site) == []
    is_old = schema < int(palmgate_migrations.HEAD)
    assert [file.stem[7:] for file in list_snapshots(tmp_path)] == [f"schema-{schema:04}"] * is_old
    assert sql(tmp_path, "PRAGMA foreign_key_check") == []


@pytest.fixture
def backup_file(state, tmp_path):
    with closing(open_site(state)) as site:
        file = back_up(site, tmp_path / "b", "pässphrase")
        enroll_generated(site, "3", CAROL)
    return file


@pytest.mark.parametrize(
    ("damage", "passphrase", "named"),
    [
        (lambda data: data, "passphrase", "wrong passphrase"),
        (lambda data: data[:-1], "pässphrase", "damaged"),
        (lambda data: data[:30], "pässphrase", "damaged"),
        (lambda data: data + b"x", "pässphrase", "damaged"),
        (lambda data: data[:9999] + bytes(9) + data[10008:], "pässphrase", "damaged"),
        (lambda data: b"", "pässphrase", "not a palmgate backup"),
    ],
)
def test_a_wrong_passphrase_or_damaged_file_changes_nothing(
    state, backup_file, damage, passphrase, named
):
    assert b"Alice" not in backup_file.read_bytes()
    backup_file.write_bytes(damage(backup_file.read_bytes()))
    before = contents(state)
    with pytest.raises(BackupError, match=named):
        restore_backup(state, backup_file, passphrase, "test")
    assert contents(state) == before


def test_a_long_archive_comes_back_whole_and_not_if_it_ends_at_a_chunk(tmp_path):
    data, file = os.urandom(2 * CHUNK_BYTES + 5), tmp_path / "b"
    with file.open("wb") as output:
        write_archive(output, BackupKey.new("passphrase"), [("a", data), ("b", b"")])
    assert [(name, each.read()) for name, each in read_archive(file, "passphrase")] == [
        ("a", data),
        ("b", b""),
    ]
    os.truncate(file, 50 + 2 * (CHUNK_BYTES + 29))
    with pytest.raises(BackupError, match="cut short"):
        list(read_archive(file, "passphrase"))


def test_a_restore_cut_off_at_any_rename_gives_the_old_site_or_the_new(
    state, backup_file, tmp_path, monkeypatch
):
    rename, outcomes = Path.rename, []
    for allowed in range(10):
        copy, left = shutil.copytree(state, tmp_path / str(allowed)), [None] * allowed
        with monkeypatch.context() as patch, suppress(IndexError):
            patch.setattr(Path, "rename", lambda *paths, left=left: left.pop() or rename(*paths))
            restore_backup(copy, backup_file, "pässphrase", "test")
        with closing(open_site(copy)) as site:
            outcomes.append(len(people.list_people(site)))
            assert recognizing.identify(site, hand(ALICE)).person == "007"
            assert check_log(site) == []
    assert outcomes == [3] + [2] * 9


def test_a_backup_of_the_first_release_opens_whole(tmp_path, clock):
    restore_backup(tmp_path, STATES / "0003.backup", "passphrase", "test", Wishes(keep_tokens=True))
    with closing(open_site(tmp_path, clock, simulated_door())) as site:
        configure(site)
        site.clock.confirm()
        assert [
            (p.id, p.groups, p.card, p.source, p.suspended) for p in people.list_people(site)
        ] == [
            ("007", ["Everyone"], None, None, False),
            ("1", ["Day"], "90:324", "list", False),
            ("2", ["Any"], "hello world", "list", True),
            ("3", ["Everyone"], None, "list", False),
        ]
        (found,) = people.search_people(site, Search("lukasz"), 0, 9).people
        assert (found.valid_from, found.valid_until) == (date(2026, 1, 1), date(2099, 6, 30))
        assert [each.doors for each in groups.list_groups(site)] == [
            {"*": []},
            {"*": ["mon-fri 08:00-18:00"]},
            {"*": []},
        ]
        assert [each.scopes for each in staff.list_tokens(site)] == [["administer"]]
        # The ID had an earlier holder, who came in once.
        assert [each.seq for each in log_records(site, LogFilter(person="1"))] == [11, 12]
        assert Entrance(site).present_typed("1", "1234").outcome == "accept"
        assert recognizing.identify(site, hand(ALICE)).person == "007"
        assert check_log(site) == []


def test_withdrawals_that_were_recorded_beside_the_old_schema_still_hold(tmp_path):
    (tmp_path / "scratch").mkdir()
    restore_backup(tmp_path / "scratch", STATES / "0003.backup", "passphrase", "test")
    with closing(open_site(tmp_path / "scratch")) as site:
        uuid, code = people.get_person(site, "3").uuid, site.state.keyring.site_code
    record = {"site": code, "retired": {}, "holidays": {}, "tokens": []}
    record |= {"limits": {uuid: {"group": "Night"}}, "hours": {"Night": ["sat 22:00-23:00"]}}
    (tmp_path / "withdrawals.json").write_text(json.dumps(record))
    restore_backup(tmp_path, STATES / "0003.backup", "passphrase", "test")
    with closing(open_site(tmp_path)) as site:
        assert people.get_person(site, "3").groups == ["Night"]
        assert groups.list_groups(site)[-1].hours == ["sat 22:00-23:00"]


def test_a_backup_never_has_much_waiting_for_the_disk(site, tmp_path, monkeypatch):
    sizes = defaultdict(lambda: [0])

    def note_size(descriptor):
        status = os.fstat(descriptor)
        sizes[status.st_ino].append(status.st_size)

    site.state.database.execute("CREATE TABLE filler AS SELECT zeroblob(30000000)")
    monkeypatch.setattr(os, "fdatasync", note_size)
    back_up(site, tmp_path / "b")
    assert len(sizes) == 2  # the database's copy, and the backup
    for synced in sizes.values():
        assert max(later - earlier for earlier, later in pairwise([*synced, 30e6])) < 5e6
