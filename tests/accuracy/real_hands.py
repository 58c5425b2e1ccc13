"""The research sets, which are not part of the project. See docs/accuracy.md."""

import os
from functools import cache
from pathlib import Path

import pytest

from palmgate.evaluation.door import acquire_crop, enroll_all, judge_all
from palmgate.evaluation.protocol import read_protocol
from palmgate.evaluation.trial import Acquisition, load_photo
from palmgate.progress import silently
from palmgate.recognition.pipeline import acquire

HANDS = Path(os.environ.get("PALMGATE_HANDS") or Path(__file__).parents[3] / "shared/hands")
NEEDS_HANDS = [
    pytest.mark.accuracy,
    pytest.mark.skipif(not HANDS.is_dir(), reason="no real hands: set PALMGATE_HANDS"),
]


def samples(name):
    return read_protocol(HANDS / name)


@cache
def enrolled(name):
    cut = acquire_crop if name == "tongji" else acquire
    photos = Acquisition.run(samples(name), cut, load_photo, silently)
    return photos, *enroll_all(photos, silently)


@cache
def door_trial(name):
    return judge_all(*enrolled(name), silently)


def assert_no_false_accept(summary):
    print(summary.unusable, len(summary.not_enrolled), summary.verification, summary.search)
    assert summary.verification.false_accepts == 0
    assert summary.search.false_accepts == summary.search.false_accepts_if_unenrolled == 0
    if summary.parts:  # none when every hand was refused
        print("enrolled alone:", summary.parts["enrolled alone"])
        assert summary.parts["enrolled alone"].false_accepts == 0
