"""The research sets, which are not part of the project. See docs/accuracy.md."""

import os
from functools import cache
from pathlib import Path

import pytest

from palmgate.evaluation.door import run_door
from palmgate.evaluation.protocol import read_protocol

HANDS = Path(os.environ.get("PALMGATE_HANDS") or Path(__file__).parents[3] / "shared/hands")
NEEDS_HANDS = [
    pytest.mark.accuracy,
    pytest.mark.skipif(not HANDS.is_dir(), reason="no real hands: set PALMGATE_HANDS"),
]


def samples(name):
    return read_protocol(HANDS / name)


@cache
def door_trial(name):
    return run_door(samples(name), crops=name == "tongji")
