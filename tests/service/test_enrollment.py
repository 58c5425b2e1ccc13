import pytest

from palmgate.access.people import PersonError
from palmgate.recognition.placements import EnrollmentError
from palmgate.service import people
from palmgate.service.enrollment import Enrollee, enroll
from palmgate.service.recognizing import identify, verify
from support import ALICE, BOB, CAROL, contents, enroll_generated, hand, placements


def test_ids_are_text(site):
    assert verify(site, "007", hand(ALICE)).outcome == "accept"
    assert verify(site, "7", hand(ALICE)).outcome == "reject"
    with pytest.raises(PersonError, match="'07'"):
        verify(site, "07", hand(ALICE))


def test_an_accent_is_the_same_however_it_is_spelled(site):
    enroll_generated(site, " Zoe\u0308 ", CAROL)
    assert verify(site, "Zo\u00eb", hand(CAROL)).person == "Zo\u00eb"


@pytest.mark.parametrize(
    ("person_id", "seed", "error"),
    [
        ("new", ALICE, "already enrolled as 007"),
        ("7", ALICE, "already enrolled as 007"),
        ("7", CAROL, "7 already has a different right hand"),
        (" ", CAROL, "cannot be empty"),
        ("a\nb", CAROL, "line breaks"),
        ("x" * 65, CAROL, "at most 64"),
    ],
)
def test_a_refused_enrollment_changes_nothing(site, state, person_id, seed, error):
    before = contents(state)
    with pytest.raises((EnrollmentError, PersonError), match=error):
        enroll_generated(site, person_id, seed)
    assert contents(state) == before


def test_enrolling_again_keeps_the_person(site):
    before = people.get_person(site, "007")
    assert enroll_generated(site, "007", ALICE).replaced
    assert people.get_person(site, "007") == before
    assert identify(site, hand(ALICE)).person == "007"


def test_replace_discards_the_old_hand(site):
    enroll(site, Enrollee("7", "I agree.", replace=True), placements(CAROL), "test")
    assert identify(site, hand(CAROL)).person == "7"
    assert identify(site, hand(BOB)).outcome == "reject"


def test_either_of_a_persons_hands_is_accepted(site):
    enroll_generated(site, "007", CAROL, left_hand=True)
    assert people.get_person(site, "007").hands == ["left", "right"]
    assert verify(site, "007", hand(CAROL, left_hand=True)).outcome == "accept"
    assert verify(site, "007", hand(ALICE)).outcome == "accept"


def test_a_hand_stays_within_its_disk_budget_however_many_photos_it_has(site, state):
    before = sum(map(len, contents(state).values()))
    assert enroll(site, Enrollee("3", "I agree."), placements(CAROL, 7), "test").placements == 5
    assert sum(map(len, contents(state).values())) - before < 300_000
