import shutil
import sqlite3
from contextlib import closing

import pytest

from palmgate.service.people import importing, people
from palmgate.service.people.importing import ImportOptions, import_file
from palmgate.store.database import Database, DatabaseError
from palmgate.store.holds import Held
from support import contents, sql

OLD_NAME = "Adelheid Formerly"


@pytest.fixture
def database(tmp_path):
    (folder := tmp_path / "state").mkdir()
    with closing(Database(folder / "palmgate.db")) as database:
        database.execute("CREATE TABLE people AS SELECT ? AS name", OLD_NAME)
        yield database


def rename(database):
    with database.transaction():
        database.execute("UPDATE people SET name = 'New'")


def assert_renamed_without_a_trace(file):
    assert list(contents(file.parent)) == [file]
    assert OLD_NAME.encode() not in file.read_bytes()
    assert sql(file.parent, "SELECT name FROM people") == [("New",)]
    assert sql(file.parent, "PRAGMA journal_mode") == [("delete",)]


def test_the_door_reads_while_a_large_change_commits(database):
    with database.large_change():
        database.execute("BEGIN EXCLUSIVE")  # the lock that a commit holds while it writes
        database.execute("UPDATE people SET name = 'New'")
        assert database.read("SELECT name FROM people") == [(OLD_NAME,)]
        database.execute("COMMIT")
        assert database.read("SELECT name FROM people") == [("New",)]
    assert_renamed_without_a_trace(database.file)


def test_an_import_commits_while_a_reader_is_busy(site, monkeypatch):
    store, reader = site.state.roster.store, sqlite3.connect(site.state.database.file)
    finish = site.state.ledger.write_file

    def begin_reading(*people):
        reader.execute("BEGIN")
        assert reader.execute("SELECT count(*) FROM people").fetchall() == [(2,)]
        store(*people)

    monkeypatch.setattr(site.state.roster, "store", begin_reading)
    monkeypatch.setattr(site.state.ledger, "write_file", lambda: (reader.close(), finish()))
    import_file(site, b"id,name\n8,Carol\n", "list.csv", ImportOptions(), "test")
    assert site.state.entrants.find("id", "8").name == "Carol"


@pytest.mark.parametrize("step", ["MemberList", "preview"], ids=["before planning", "after it"])
def test_an_import_lifts_no_suspension_that_is_yet_to_be_stored(site, monkeypatch, step):
    bob, go_on = site.state.entrants.find("id", "7"), getattr(importing, step)

    def suspend_meanwhile(*arguments):
        site.state.holds.place(Held.SUSPENSION, bob.uuid)
        return go_on(*arguments)

    monkeypatch.setattr(importing, step, suspend_meanwhile)
    import_file(site, b"id,name\n7,Robert\n", "list.csv", ImportOptions(), "test")
    site.journal.flush()
    assert not site.state.holds.bars(bob.uuid)
    stored = people.get_person(site, "7")
    assert (stored.name, stored.suspended) == ("Robert", True)


def test_a_power_cut_after_its_commit_loses_nothing_and_leaves_no_old_row(database, tmp_path):
    with database.large_change():
        rename(database)
        cut = shutil.copytree(database.file.parent, tmp_path / "cut")
    assert OLD_NAME.encode() in (cut / "palmgate.db").read_bytes()
    with closing(Database(cut / "palmgate.db")) as reopened:
        assert_renamed_without_a_trace(reopened.file)


def test_if_its_log_cannot_be_removed_the_change_stands_and_no_copy_lacks_it(database, tmp_path):
    database.execute("PRAGMA busy_timeout = 0")
    with closing(sqlite3.connect(database.file)) as in_the_way:
        with database.large_change():
            in_the_way.execute("BEGIN")
            in_the_way.execute("SELECT * FROM people")
            rename(database)
        assert database.read("SELECT name FROM people") == [("New",)]
        with pytest.raises(DatabaseError), database.frozen():
            pass
    with database.transaction():
        pass
    assert_renamed_without_a_trace(database.file)


def test_a_copy_that_a_large_change_interrupts_is_whole(database, tmp_path, monkeypatch):
    monkeypatch.setattr("palmgate.store.database.COPY_STEP_PAGES", 1)
    pauses = []

    def change_once(_seconds):
        if not pauses:
            with database.large_change():
                rename(database)
        pauses.append(1)

    monkeypatch.setattr("palmgate.store.database.time.sleep", change_once)
    (tmp_path / "copy").mkdir()
    database.copy_to(copy := tmp_path / "copy/palmgate.db")
    assert len(pauses) > 1
    assert_renamed_without_a_trace(copy)
