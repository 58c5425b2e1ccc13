import pytest
from hypothesis import given
from hypothesis import strategies as st

from palmgate.access.lock import SILENCE_S, Lock
from palmgate.access.trigger import PlacementTrigger


def test_the_lock_opens_for_the_ordered_time():
    lock = Lock()
    assert not lock.unlocked(0)
    assert lock.unlock(3, sent_at=10, now=10)
    for now, unlocked in ((11, True), (12, True), (12.99, True), (13, False)):
        lock.hear(now, now)
        assert lock.unlocked(now) == unlocked


def test_silence_locks_and_a_late_heartbeat_does_not_reopen():
    lock = Lock()
    lock.unlock(60, sent_at=0, now=0)
    lock.hear(SILENCE_S + 0.1, SILENCE_S + 0.1)
    assert not lock.unlocked(SILENCE_S + 0.1)


@pytest.mark.parametrize(
    ("seconds", "age"), [(3, 1.1), (0, 0), (-1, 0), (121, 0), (float("nan"), 0), (float("inf"), 0)]
)
def test_a_stale_or_absurd_order_is_ignored(seconds, age):
    lock = Lock()
    assert not lock.unlock(seconds, sent_at=10 - age, now=10)
    assert not lock.unlocked(10)


def firings(readings):
    """One character each tenth of a second: lifted, partly placed or placed."""
    pegs = {"_": [False, False], "-": [True, False], "#": [True, True]}
    trigger = PlacementTrigger(steady_s=0.15, lift_s=0.15)
    return [at for at, mark in enumerate(readings) if trigger.update(pegs[mark], at / 10)]


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ("___##########", [5]),
        ("___##-##-###", [11]),
        ("___###_###-----###", [5]),
        ("___###___###", [5, 11]),
        ("___----------", []),
        ("########___###", [13]),
    ],
)
def test_a_steady_hand_fires_once_until_it_lifts(readings, expected):
    assert firings(readings) == expected


@given(st.lists(st.sampled_from(["_", "-", "#", "___", "###"])).map("".join))
def test_every_attempt_follows_a_lift_and_a_steady_hold(readings):
    previous = 0
    for at in firings(readings):
        assert readings[at - 2 : at + 1] == "###"
        assert "___" in readings[previous:at]
        previous = at
