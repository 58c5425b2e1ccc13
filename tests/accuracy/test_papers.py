from accuracy.real_hands import NEEDS_HANDS, samples
from palmgate.evaluation.han import run_han
from palmgate.evaluation.metrics import summarize
from palmgate.evaluation.sohel import run_sohel

pytestmark = NEEDS_HANDS


def test_han_on_coep():
    same_visit = summarize(run_han(samples("coep"))).by_visit[1]
    assert same_visit.frr <= 0.08
    assert same_visit.far <= 0.037


def test_sohel_on_coep():
    same_visit = summarize(run_sohel(samples("coep"))).by_visit[1]
    assert same_visit.rank_1 >= 0.98
    assert same_visit.eer <= 0.015
