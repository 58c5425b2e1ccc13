import csv

import numpy as np
import pytest

from palmgate.csv_files import write_table
from palmgate.errors import PalmgateError
from palmgate.evaluation import metrics
from palmgate.evaluation.protocol import read_protocol
from palmgate.evaluation.trial import Matrix
from palmgate_hardware.sim.hands import empty_platform
from support import ALICE, BOB, CAROL, STRANGER, error_line, hand, lines, palmgate, png, save


def test_scores_cover_every_pair_even_where_a_photo_was_unusable(tmp_path):
    for seed in (ALICE, BOB, CAROL):
        save(tmp_path / "set" / f"0{seed}", seed, (1, 2, 3, 10))
    save(tmp_path / "set/stranger", STRANGER)
    (tmp_path / "set/02/2-10.png").write_bytes(png(empty_platform()))
    (tmp_path / "set/03/3-1.png").write_bytes(b"")
    result = palmgate("evaluate", tmp_path / "set", "--json", "--scores", tmp_path / "scores.csv")
    assert "3-1.png: the file is empty" in error_line(result)
    (summary,) = lines(result)
    assert (summary["unusable"], list(summary["not_enrolled"])) == (
        {"no_hand": 1, "bad_photo": 1},
        ["03"],
    )
    errors = summary["verification"]
    assert (errors["genuine"], errors["false_rejects"], errors["false_accepts"]) == (3, 2, 0)
    assert (summary["search"]["missed"], summary["search"]["false_accepts_if_unenrolled"]) == (2, 0)
    with (tmp_path / "scores.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["probe", "hand", "claimed", "score", "accepted"]
    assert len(rows) == 4 * 3
    assert [row[:3] for row in rows if row[4] == "1"] == [["01/1-10.png", "01", "01"]]
    assert all((row[3] == "") == (row[1] == "02" or row[2] == "03") for row in rows)


def test_ready_cut_palms_need_no_locating(tmp_path):
    for seed in (ALICE, BOB):
        (tmp_path / str(seed)).mkdir()
        for number in (0, 1, 2, 10):
            (tmp_path / f"{seed}/{number}.png").write_bytes(png(hand(seed, number).palm))
    result = palmgate("evaluate", tmp_path, "--crops")
    assert "door 0 of 2 0 of 2" in " ".join(result.stdout.split())


def protocol(tmp_path, text):
    (tmp_path / "protocol.csv").write_text(text)
    return [(s.name, s.hand, s.role, s.visit) for s in read_protocol(tmp_path)]


@pytest.mark.parametrize(
    "text",
    [
        "path,hand,role,visit\na.jpg,007,enroll,1\nb.jpg,007,probe,2\n",
        "\ufeffSet\r\n\r\nRole; Path ;HAND;Visit\r\nEnroll;a.jpg;007;\r\n;;;\r\nprobe;b.jpg;007;2",
    ],
)
def test_a_protocol_reads_the_same_however_it_was_saved(tmp_path, text):
    assert protocol(tmp_path, text) == [("a.jpg", "007", "enroll", 1), ("b.jpg", "007", "probe", 2)]


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("a,1,enroll\nb,1,test", "line 3: the role 'test'"),
        ("a,1,enroll\na,1,probe", "line 3: a is listed twice"),
        ("a,1,enroll\nb,1,stranger", "b is a stranger, but hand 1 has enroll rows"),
        ("a,1,enroll\nb,01,probe", "hand 01 has no enroll rows"),
        ("a,1,enroll,x", "line 2: more cells"),
        ("a,1,enroll", "nothing to measure"),
    ],
)
def test_a_wrong_protocol_is_named(tmp_path, rows, named):
    with pytest.raises(PalmgateError, match=named):
        protocol(tmp_path, f"path,hand,role\n{rows}")


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "out.csv", ["a", "b"], [["=1+1", -2.5]])
    assert "'=1+1,-2.5" in (tmp_path / "out.csv").read_text()


def test_error_rates_on_a_matrix_worked_by_hand():
    scores = np.array([[3, 0.5], [2, 1.5], [np.nan, np.nan], [0.2, 0.1]])
    genuine = np.array([[1, 0], [0, 1], [1, 0], [0, 0]], bool)
    errors = metrics.errors(Matrix(scores, scores >= 1), genuine)
    assert (errors.genuine, errors.false_rejects) == (3, 1)
    assert (errors.impostors, errors.false_accepts) == (4, 1)
    assert (errors.eer, errors.rank_1) == pytest.approx((1 / 3, 1 / 3))


def test_the_tail_fit_recovers_a_known_exponential():
    scores = np.random.default_rng(0).exponential(0.1, 1_000_000)
    assert metrics.extrapolated_far(scores, 1.4) == pytest.approx(np.exp(-14), rel=0.4)
