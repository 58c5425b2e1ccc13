import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import palmgate_migrations
from palmgate.service.hands import recognizing
from palmgate.service.people import people
from palmgate.service.site.gallery import DamagedHandError
from palmgate.store import placement_format
from palmgate.store.files import StateError
from palmgate.store.keys import SealError, seal, unseal
from palmgate.store.schema import Base
from support import ALICE, BOB, CAROL, contents, enroll_generated, hand, open_site, placements, sql


def test_the_migrations_build_exactly_the_tables(site):
    with site.state.database.session() as session:
        connection = session.connection()
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        assert palmgate_migrations.current_revision(connection) == palmgate_migrations.HEAD


def test_sealed_data_opens_only_whole_and_in_its_own_context():
    key = os.urandom(32)
    sealed = seal(key, b"palm", "alice")
    assert unseal(key, sealed, "alice") == b"palm"
    flipped = [
        sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :] for at in range(len(sealed))
    ]
    wrong = [(key, sealed, "bob"), (bytes(32), sealed, "alice"), (key, b"", "alice")]
    for attempt in wrong + [(key, each, "alice") for each in flipped]:
        with pytest.raises(SealError):
            unseal(*attempt)


def test_placements_come_back_exactly():
    (stored,) = placement_format.StoredPlacements(placement_format.dump_placements([hand(ALICE)]))
    assert np.array_equal(stored.image, hand(ALICE).image)
    assert np.array_equal(stored.shape.mask, hand(ALICE).shape.mask)
    assert np.array_equal(stored.shape.to_frame, hand(ALICE).shape.to_frame)
    assert np.array_equal(stored.shape.landmarks.tips, hand(ALICE).shape.landmarks.tips)


def test_files_are_private_and_hold_no_readable_hand(tmp_path):
    previous = os.umask(0)
    try:
        with closing(open_site(tmp_path / "state")) as site:
            enroll_generated(site, "1", ALICE)
    finally:
        os.umask(previous)
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}
    assert b"PNG" in placement_format.dump_placements(placements(ALICE))
    for data in contents(tmp_path).values():
        assert b"PNG\r\n" not in data
        assert b"palm-6" not in data


def test_a_hand_moved_to_another_person_opens_nothing(state):
    sql(state, "DELETE FROM hands WHERE number = 1")
    sql(state, "UPDATE hands SET person_uuid = (SELECT uuid FROM people WHERE id = '007')")
    with closing(open_site(state)) as site:
        assert recognizing.identify(site, hand(BOB)).outcome == "reject"
        with pytest.raises(DamagedHandError, match="enrolled again"):
            recognizing.verify(site, "007", hand(BOB))


@pytest.mark.parametrize("parts", ["'placements', 'model'", "'placements', 'index entry'"])
def test_one_damaged_hand_keeps_nobody_else_out_and_can_be_enrolled_again(state, parts):
    alice = "(SELECT uuid FROM hands WHERE number = 1)"
    sql(
        state,
        f"UPDATE sealed_parts SET data = x'00' WHERE part IN ({parts}) AND hand_uuid = {alice}",
    )
    with closing(open_site(state)) as site:
        assert recognizing.identify(site, hand(BOB)).person == "7"
        assert recognizing.identify(site, hand(ALICE)).outcome == "reject"
        enroll_generated(site, "007", ALICE)
        assert recognizing.identify(site, hand(ALICE)).person == "007"


@pytest.mark.parametrize(
    "statement",
    ["UPDATE hands SET model_version = 0", "DELETE FROM sealed_parts WHERE part != 'placements'"],
)
def test_models_are_rebuilt_from_the_stored_placements(state, statement):
    sql(state, statement)
    with closing(open_site(state)) as site:
        assert recognizing.identify(site, hand(ALICE)).person == "007"
    assert sql(state, "SELECT count(*) FROM sealed_parts") == [(6,)]
    assert sql(state, "SELECT count(*) FROM hands WHERE model_version = 0") == [(0,)]


def test_a_rebuilt_model_works_although_it_cannot_be_saved(state):
    sql(state, "UPDATE hands SET model_version = 0")
    with closing(open_site(state)) as site:
        site.state.database._driver.execute("PRAGMA query_only = ON")
        assert recognizing.identify(site, hand(ALICE)).person == "007"
    assert sql(state, "SELECT DISTINCT model_version FROM hands") == [(0,)]


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda state: (state / "master.key").unlink(), "master.key is missing"),
        (lambda state: (state / "master.key").write_bytes(bytes(32)), "not this database's key"),
        (lambda state: (state / "palmgate.db").write_bytes(b"junk" * 999), "not a database"),
        (lambda state: (state / "palmgate.db").write_bytes(b""), "missing or empty"),
        (lambda state: (state / "palmgate.db").unlink(), "missing or empty"),
        (lambda state: sql(state, "UPDATE alembic_version SET version_num = '9999'"), "newer"),
    ],
)
def test_a_damaged_or_newer_state_is_refused_untouched(state, damage, named):
    damage(state)
    before = contents(state)
    with pytest.raises(StateError, match=named):
        open_site(state)
    assert contents(state) == before


def test_an_enrollment_that_fails_at_its_last_step_leaves_no_person(site, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError

    monkeypatch.setattr(site.state.audit, "append", fail)
    with pytest.raises(StateError):
        enroll_generated(site, "3", CAROL)
    assert [person.id for person in people.list_people(site)] == ["007", "7"]
    assert recognizing.identify(site, hand(CAROL)).outcome == "reject"
