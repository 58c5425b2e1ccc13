import pytest
from hypothesis import given
from hypothesis import strategies as st

from palmgate.access.trigger import PlacementTrigger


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
