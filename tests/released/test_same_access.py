"""Upgrading changes nobody's access.

`states` holds states and backups that released versions made, and what those versions decided.
Never edit a record to make a test pass. `making/__main__.py` says how they are made.
"""

import pytest

from released.asking import Kiosk
from released.survey import AS_LEFT, FRESH, IN_PLACE, read_record, survey


@pytest.mark.parametrize("history", [AS_LEFT, IN_PLACE, FRESH])
@pytest.mark.parametrize("name", ["0.1.0-kiosk", "0.2.0-kiosk", "0.2.0-hub", "0.2.0-door"])
def test_everyone_has_the_access_that_the_release_gave_them(name, history, tmp_path):
    record = read_record(name)
    then, now = record[history], survey(Kiosk, name, history, record["issued"], tmp_path)
    assert (now["this door"], now["doors"]) == (then["this door"], then["doors"])
    assert sorted(now["people"]) == sorted(then["people"])
    changes = list(_changes(then["people"], now["people"]))
    assert not changes, "\n".join(changes)


def _changes(then, now):
    for person_id in then:
        for question in sorted({*then[person_id], *now[person_id]}):
            old, new = (each[person_id].get(question) for each in (then, now))
            if old != new:
                yield f"{person_id}, {question}:\n  was {old}\n  now {new}"
