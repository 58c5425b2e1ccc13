import threading

import pytest

from palmgate.service.site import loops as module
from palmgate.service.site.loops import Loops
from support import logged, wait_until


@pytest.fixture
def loops(site, monkeypatch):
    for name, seconds in (("RETRY_S", 0.01), ("REVIEW_EVERY_S", 0.01), ("SHOWN_S", 1)):
        monkeypatch.setattr(module, name, seconds)
    with (loops := Loops(site.journal)).watched():
        yield loops


def test_a_loop_outlives_its_errors_which_are_one_fault_until_they_end(loops, site):
    turns, is_mended = [], threading.Event()

    def job():
        turns.append(len(turns))
        if len(turns) % 2 and not is_mended.is_set():
            raise ValueError(f"turn {len(turns)}")
        return 0.01

    loop = loops.start("counting", job)
    wait_until(lambda: len(turns) > 20)
    assert site.faults == {"daemon": "counting failed: ValueError: turn 1"}
    is_mended.set()
    wait_until(lambda: not site.faults)
    loop.close()
    assert logged(site, "fault") == [(None, "counting failed: ValueError: turn 1")]
    assert loops.crash is None


def test_a_review_that_began_before_an_error_does_not_clear_its_fault(loops, site, monkeypatch):
    set_fault, reports = site.journal.set_fault, []
    is_reviewing, has_failed = threading.Event(), threading.Event()

    def slow_to_clear(part, fault):
        if fault is None and not is_reviewing.is_set():
            is_reviewing.set()
            has_failed.wait(0.3)
        set_fault(part, fault)
        reports.append(fault)
        if fault:
            has_failed.set()

    monkeypatch.setattr(site.journal, "set_fault", slow_to_clear)
    loop = loops.start("dividing", lambda: is_reviewing.wait() / 0)
    wait_until(lambda: sum(map(bool, reports)) > 3)
    loop.close()
    assert len(logged(site, "fault")) == 1


def test_a_stuck_loop_is_a_fault_and_a_resting_one_is_not(loops, site):
    freed = threading.Event()
    resting = loops.start("resting", lambda: 3600, patience_s=0.1)
    stuck = loops.start("waiting", lambda: freed.wait() and 3600, patience_s=0.2)
    wait_until(lambda: site.faults == {"daemon": "waiting is stuck"})
    freed.set()
    wait_until(lambda: not site.faults)
    resting.close()
    stuck.close()


def test_any_thread_that_dies_is_a_crash(loops):
    (thread := threading.Thread(target=lambda: 1 / 0, name="a library's thread")).start()
    thread.join()
    assert loops.crash == "a library's thread ended with ZeroDivisionError('division by zero')"
