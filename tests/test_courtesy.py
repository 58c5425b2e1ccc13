from concurrent.futures import ThreadPoolExecutor

import pytest

from palmgate import courtesy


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
