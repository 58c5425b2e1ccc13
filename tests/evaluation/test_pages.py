import json
import re

import numpy as np
import pytest
from scipy.stats import binomtest

from palmgate.evaluation.confidence import rate
from palmgate_hardware.sim.hands import empty_platform
from support import ALICE, BOB, STRANGER, error_line, lines, palmgate, png, save


@pytest.fixture(scope="module")
def small_set(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    for seed in range(1, 7):
        save(folder / f"<i>{seed}", seed, (1, 2, 3, 10))
    save(folder / "stranger", STRANGER)
    return folder


def read_page(file):
    page = file.read_text()
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="(.*?)"', page))
    assert "<i>" not in page
    return page


@pytest.mark.parametrize("method", ["door", "han", "sohel"])
def test_every_method_tells_generated_hands_apart_and_reports_it(small_set, tmp_path, method):
    result = palmgate("evaluate", small_set, "--method", method, "--report", tmp_path, "--json")
    (summary,) = lines(result)
    assert (summary["method"], summary["verification"]["rank_1"]) == (method, 1)
    assert bool(summary["by_gallery_size"]) == (method == "sohel")
    assert json.loads((tmp_path / "summary.json").read_text()) == summary
    page = read_page(tmp_path / "index.html")
    assert page.count("<img") == 3 + 2 * 6
    assert "False accepts, strangers" in page
    assert {file.name for file in tmp_path.glob("*.png")} == {"det.png", "cmc.png", "scores.png"}


def test_published_methods_refuse_crops(small_set):
    assert "whole hands" in error_line(
        palmgate("evaluate", small_set, "--method", "han", "--crops")
    )


def test_explain_shows_every_stage_and_the_score_that_verify_gives(state, tmp_path, start_daemon):
    start_daemon(state)
    photo, out = save(tmp_path, ALICE)[0].rename(tmp_path / "<i>.png"), tmp_path / "page.html"
    assert palmgate("--state", state, "explain", photo, "--out", out).returncode == 0
    page = read_page(out)
    score = lines(palmgate("--state", state, "verify", "007", photo, "--json"))[0]["score"]
    assert f"Accept: the score is {score}. Compared with 007." in page
    assert float(re.search(r"<td>([\d.]+)</td><td>decided", page)[1]) == pytest.approx(
        score, abs=0.01
    )
    for part in ("Mask", "Crops", "Profiles", "Line fields", "Alignment", "profiles-3"):
        assert part in page
    palmgate("--state", state, "explain", photo, "--out", out, "--against", "7")
    assert "Reject: " in read_page(out)


def test_explain_works_without_a_site_and_without_a_hand(tmp_path):
    (tmp_path / "blank.png").write_bytes(png(empty_platform()))
    for photo, verdict in (
        (tmp_path / "blank.png", "Retry: no hand"),
        (*save(tmp_path, BOB), "usable"),
    ):
        palmgate("--state", tmp_path / "none", "explain", photo, "--out", tmp_path / "page.html")
        assert verdict in read_page(tmp_path / "page.html")


@pytest.mark.parametrize("errors", [0, 10])
def test_independent_trials_get_the_exact_binomial_interval(errors):
    hands = np.arange(100)
    found = rate(hands < errors, hands, hands)
    assert (found.low, found.high) == pytest.approx(
        tuple(binomtest(errors, 100).proportion_ci()), abs=0.01
    )


@pytest.mark.parametrize("errors", [0, 10])
def test_repeating_the_same_hands_does_not_narrow_the_interval(errors):
    hands = np.repeat(np.arange(100), 50)
    exact = binomtest(errors, 100).proportion_ci()
    assert rate(hands < errors, hands, hands).high == pytest.approx(exact.high, abs=0.01)
