import pytest

from accuracy.real_hands import NEEDS_HANDS, assert_no_false_accept, door_trial, samples
from palmgate.evaluation.door import run_door
from palmgate.evaluation.metrics import extrapolated_far, split_scores, summarize
from palmgate.evaluation.trial import load_photo
from palmgate.recognition import rules
from palmgate_hardware.sim.defects import DEFECTS
from support import palmgate

pytestmark = NEEDS_HANDS


def test_coep():
    summary = summarize(door_trial("coep"))
    assert summary.photos - sum(summary.unusable.values()) >= 341
    assert_no_false_accept(summary)
    print(summary.parts["gate"])
    assert summary.verification.genuine == 87
    assert summary.verification.false_rejects <= 1
    assert summary.search.missed <= 1
    assert summary.parts["enrolled alone"].false_rejects <= 2
    assert summary.parts["gate"].far <= 0.5
    assert summary.parts["gate"].false_rejects <= 1


def test_tongji():
    summary = summarize(door_trial("tongji"))
    assert_no_false_accept(summary)
    assert summary.verification.impostors > 890_000
    assert summary.verification.frr <= 0.003
    assert summary.search.missed <= 0.003 * summary.search.genuine


@pytest.mark.parametrize("name", ["coep", "tongji"])
def test_the_whole_pbf_family_extrapolates_under_its_ceiling(name):
    trial = door_trial(name)
    _, others = split_scores(trial.parts["every term"].scores, trial.genuine)
    far = extrapolated_far(others, rules.ACCEPT_SCORE)
    print(f"extrapolated FAR {far:.0e}")
    assert far <= rules.MAX_COMPARISON_FAR


@pytest.mark.parametrize(("defect", "strength"), [*((name, 1) for name in DEFECTS), ("blur", 0.5)])
def test_texture_that_everyone_shares_lets_no_stranger_in(defect, strength):
    def load(sample):
        return DEFECTS[defect](load_photo(sample), strength)

    assert_no_false_accept(summarize(run_door(samples("coep"), load=load)))


def test_a_real_photo_pulses_the_relay_for_its_owner_only(tmp_path, start_daemon):
    coep = samples("coep")
    later = next(sample for sample in coep if sample.visit == 2)
    photos = [s.file for s in coep if s.hand == later.hand and s.role == "enroll"]
    daemon = start_daemon(tmp_path / "state")
    assert (
        palmgate("--state", daemon.state, "enroll", "owner", *photos, "--consent").returncode == 0
    )
    strangers = [sample for sample in coep if sample.role == "stranger"]
    for stranger in strangers[::10]:  # too few to pause hand entry
        assert daemon.place(stranger.file.read_bytes())["outcome"] == "reject"
    assert daemon.relay() == []
    assert daemon.place(later.file.read_bytes())["person"] == "owner"
    assert daemon.settled_relay() == [True, False]
