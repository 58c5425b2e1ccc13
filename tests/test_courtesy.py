import gc
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from palmgate import courtesy
from palmgate.service.control.wire import result_as_json
from palmgate.service.lists.preview import PersonChange
from palmgate.service.people.importing import ImportOptions, import_file


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(courtesy._door_is_idle, "wait", (waits := []).append)
    return waits


def work(steps):
    return sum(courtesy.giving_way(range(steps)))


def test_long_work_waits_only_while_someone_is_at_the_door(waits):
    with ThreadPoolExecutor() as elsewhere:
        with courtesy.visitor_first():
            elsewhere.submit(work, 100).result()
        assert len(waits) == 3
        elsewhere.submit(work, 100).result()
    assert len(waits) == 3


def test_neither_the_visitors_own_work_nor_short_work_waits(waits):
    with ThreadPoolExecutor() as elsewhere, courtesy.visitor_first():
        work(100)
        elsewhere.submit(work, 5).result()
    assert waits == []


def test_a_long_collection_is_emptied_in_steps(waits):
    rows, by_number = [*range(64)], dict.fromkeys(range(64))
    with ThreadPoolExecutor() as elsewhere, courtesy.visitor_first():
        elsewhere.submit(courtesy.discard, rows, by_number).result()
    assert (rows, by_number, len(waits)) == ([], {}, 4)


def test_the_collector_stays_paused_until_the_last_long_work_has_ended():
    first, second = courtesy.collector_paused(), courtesy.collector_paused()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert not gc.isenabled()
    assert gc.isenabled()


def test_no_collection_meets_the_result_of_an_import(site):
    def count_changes(phase, _):
        if phase == "start":
            met.append(sum(type(each) is PersonChange for each in gc.get_objects()) - before)

    gc.collect()
    met, before = [], sum(type(each) is PersonChange for each in gc.get_objects())
    listed = "id,name\n" + "".join(f"m{number},Member\n" for number in range(1000))
    arguments = site, listed.encode(), "list.csv", ImportOptions(), "test"
    gc.callbacks.append(count_changes)
    try:
        answer = json.loads(result_as_json(import_file, *arguments))
    finally:
        gc.callbacks.remove(count_changes)
    assert len(answer["result"]["changes"]) == 1000
    assert set(met) == {0}
