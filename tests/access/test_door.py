import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palmgate.access.door import SILENCE_S, Door, DoorInputs, DoorTimes

TIMES = DoorTimes(exit_s=2, held_open_s=4)


def play(script, seconds=12, start=None, times=TIMES, silent_from=99):
    """Run in tenths of a second. Returns the relay's whole history, and the events."""
    inputs = dict(start or {})
    door, relay, events = Door(times, DoorInputs(**inputs), 0), [], []
    for tick in range(10 * seconds):
        now = tick / 10
        if now < silent_from:
            door.hear(now, now)
        action = dict(script.get(now, {}))
        if "unlock" in action:
            door.unlock(action.pop("unlock"), now, now, standing=action.pop("standing", False))
        inputs |= action
        was = door.relay
        events += door.step(DoorInputs(**inputs), now)
        relay += [now] if door.relay != was else []
    return relay, events


OPEN, SHUT = {"open": True}, {"open": False}
PRESS, RELEASE = {"exit_pressed": True}, {"exit_pressed": False}


@pytest.mark.parametrize(
    ("script", "relay", "events"),
    [
        ({1: {"unlock": 3}}, [1, 4], []),
        ({1: {"unlock": 9}, 2: OPEN, 3: SHUT}, [1, 3.1], ["opened", "closed"]),
        (
            {1: {"unlock": 9}, 2: OPEN, 3: SHUT, 3.5: OPEN, 4: SHUT},
            [1, 3.1],
            ["opened", "closed", "forced open", "closed"],
        ),
        ({1: {"unlock": 1}, 2.3: OPEN, 3: SHUT}, [1, 2], ["opened", "closed"]),
        ({1: {"unlock": 1}, 1.5: OPEN}, [1, 2], ["opened", "held open"]),
        ({1: {"unlock": 9}, 1.5: OPEN}, [1, 10], ["opened"]),
        ({1: {"unlock": 9, "standing": True}, 2: OPEN, 8: SHUT}, [1, 10], ["opened", "closed"]),
        ({1: OPEN, 2: SHUT}, [], ["forced open", "closed"]),
        ({1: OPEN, 1.1: SHUT, 2: PRESS, 2.1: RELEASE}, [], []),
        ({1: PRESS}, [1.1, 3.1], ["exit requested"]),
        ({1: {"tampered": True}}, [], ["tamper"]),
    ],
)
def test_the_door_behaves(script, relay, events):
    assert play(script) == (relay, events)


def test_how_things_stand_at_the_start_unlocks_nothing_and_forces_nothing():
    assert play({}, start=OPEN | PRESS) == ([], ["held open"])


def test_an_exit_wired_around_the_kiosk_only_shunts_the_alarm():
    script = {1: PRESS, 1.5: RELEASE, 2: OPEN, 3: SHUT}
    assert play(script, times=DoorTimes(exit_unlocks=False)) == (
        [],
        ["exit requested", "opened", "closed"],
    )


def test_silence_locks_and_a_late_heartbeat_does_not_reopen():
    assert play({0: {"unlock": 60}}, silent_from=1.1)[0] == [0, 2.6]
    door = Door(TIMES, DoorInputs(), 0)
    door.unlock(60, 0, 0)
    door.hear(2, 2)
    door.step(DoorInputs(), 2)
    assert not door.relay


@pytest.mark.parametrize(
    ("seconds", "age"), [(3, 1.1), (0, 0), (-1, 0), (121, 0), (float("nan"), 0), (float("inf"), 0)]
)
def test_a_stale_or_absurd_order_is_ignored(seconds, age):
    door = Door(TIMES, DoorInputs(), 0)
    assert not door.unlock(seconds, 10 - age, 10)
    door.step(DoorInputs(), 10)
    assert not door.relay


INPUTS = st.builds(DoorInputs, st.booleans(), st.booleans(), st.booleans())
ORDERS = st.sampled_from([None, "hear", "hear", "hear", "lock", "unlock", "standing"])
STEPS = st.tuples(
    st.sampled_from([0.01, 0.1, 0.7, 3]), ORDERS, st.floats(0.2, 9), st.none() | INPUTS
)


@settings(max_examples=400)
@given(INPUTS, st.lists(STEPS, min_size=10, max_size=60))
def test_the_relay_is_only_ever_on_for_a_cause_that_still_holds(inputs, steps):
    door, now, heard_at, caused_until, unlocked_at = Door(TIMES, inputs, 0), 0, -99, 0, -99
    for wait_s, order, seconds, reading in steps:
        now, inputs, was_on = now + wait_s, reading or inputs, door.relay
        if order:
            door.hear(now, now)
            heard_at = now
        if order == "lock":
            door.lock()
            caused_until = 0
        elif order in ("unlock", "standing"):
            assert door.unlock(seconds, now, now, standing=order == "standing")
            caused_until = max(caused_until, now + seconds)
        events = door.step(inputs, now)
        if "exit requested" in events:
            caused_until = max(caused_until, now + TIMES.exit_s)
        if door.relay:
            assert now < caused_until
            assert now - heard_at <= SILENCE_S
            assert was_on or order in ("unlock", "standing") or "exit requested" in events
            unlocked_at = now
        elif order == "standing" or (order == "unlock" and "closed" not in events):
            pytest.fail("an order was accepted, but the relay stayed off")
        assert not (door.relay and "forced open" in events)
        if "held open" in events:
            assert now - unlocked_at > TIMES.held_open_s
        if not door.is_open:
            assert door.alarms <= {"tamper"}
