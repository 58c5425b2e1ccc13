from dataclasses import replace

import pytest

from palmgate.recognition.placements import EnrollmentError, choose_placements
from palmgate.store.placement_format import StoredPlacements, dump_placements
from support import ALICE, BOB, hand, placements


def as_back(placement):
    return replace(placement, shape=replace(placement.shape, shows_back=True))


def test_what_does_not_belong_is_set_aside_wherever_it_stands():
    good = placements(ALICE)
    choice = choose_placements([hand(BOB), *good, good[1]], "abcde", ["f: too dark"])
    assert list(map(id, choice.kept)) == list(map(id, good))
    assert choice.set_aside == [
        "f: too dark",
        "a does not show the same hand as b",
        "e is the same photo as c: lift the hand between photos",
    ]


def test_too_few_good_photos_name_every_poor_one():
    with pytest.raises(EnrollmentError, match=r"^c: too dark; d: blurred\. Enrollment needs 3"):
        choose_placements(placements(ALICE, 2), "ab", ["c: too dark", "d: blurred"])
    with pytest.raises(EnrollmentError, match="needs 3"):
        choose_placements([], [], ["a: too dark"] * 3)


def test_two_hands_that_could_each_enroll_are_refused():
    with pytest.raises(EnrollmentError, match="either could be meant"):
        choose_placements(placements(ALICE, 4) + placements(BOB), "abcdefg")


def test_the_placements_vote_on_whether_they_show_a_back():
    first, second, third = placements(ALICE)
    assert len(choose_placements([as_back(first), second, third], "abc").kept) == 3
    with pytest.raises(EnrollmentError, match="turn it over"):
        choose_placements([as_back(first), as_back(second), third], "abc")


def test_backs_beside_enough_palms_are_set_aside():
    choice = choose_placements([*map(as_back, placements(BOB)), *placements(ALICE)], "abcdef")
    assert [reason[:19] for reason in choice.set_aside] == [f"{n}: this is the back" for n in "abc"]


def test_a_back_is_still_one_when_it_reaches_the_daemon():
    sent = StoredPlacements(dump_placements([as_back(hand(ALICE)), hand(ALICE)]))
    assert [each.shape.shows_back for each in sent] == [True, False]
