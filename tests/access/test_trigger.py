import pytest
from hypothesis import given
from hypothesis import strategies as st

from palmgate.access.trigger import STUCK_S, PlacementTrigger
from palmgate.vision.presence import Sight

PEGS = {"_": [0, 0, 0], "-": [1, 0, 0], "=": [0, 1, 1], "#": [1, 1, 1]}
SIGHTS = {"?": Sight.BLIND, "_": Sight.EMPTY, "~": Sight.BUSY, "h": Sight.HAND_AT_REST}


def firings(pegs, sights=None):
    """One character each tenth of a second. Two pegs of three are needed."""
    trigger = PlacementTrigger(needed=2, steady_s=0.15, lift_s=0.15)
    readings = enumerate(zip(pegs, sights or "?" * len(pegs), strict=True))
    return [
        at for at, (peg, sight) in readings if trigger.update(PEGS[peg], SIGHTS[sight], at / 10)
    ]


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ("___##########", [5]),
        ("___=#=#=#=", [5]),
        ("___##-##-###", [11]),
        ("___###_###-----###", [5]),
        ("___###___###", [5, 11]),
        ("___----------", []),
        ("########___###", [13]),
    ],
)
def test_a_steady_hand_fires_once_until_it_lifts(readings, expected):
    assert firings(readings) == expected


@pytest.mark.parametrize(
    ("pegs", "sights", "expected"),
    [
        ("____________", "__~hhhhh~hhh", [3]),
        ("____________", "__~hh__~hhhh", [3, 8]),
        ("------------", "__~hhhhhhhhh", [3]),
        ("________####", "__~hhhhhhhhh", [3]),
        ("___###______", "___~~~~hhhhh", [5]),
        ("____________", "hhhhhhhhhhhh", []),
        ("_________###", "__~hh???????", [3, 11]),
    ],
)
def test_a_still_hand_fires_too_but_one_placement_never_twice(pegs, sights, expected):
    assert firings(pegs, sights) == expected


def test_a_stuck_peg_is_named_and_the_others_carry_on():
    wait = int(10 * STUCK_S) + 5
    assert firings("-" * wait + "###---###") == [wait + 2, wait + 8]
    trigger = PlacementTrigger(needed=2, steady_s=0.15, lift_s=0.15)
    stuck = []
    for now, pegs in ((0, "-"), (STUCK_S, "-"), (STUCK_S + 1, "_")):
        trigger.update(PEGS[pegs], Sight.BLIND, now)
        stuck.append(trigger.stuck)
    assert stuck == [(), (0,), ()]


@given(st.lists(st.sampled_from(["_", "-", "#", "___", "###"]), max_size=50).map("".join))
def test_every_attempt_follows_a_lift_and_a_steady_hold(readings):
    previous = 0
    for at in firings(readings):
        assert readings[at - 2 : at + 1] == "###"
        assert "___" in readings[previous:at]
        previous = at
