from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest

from palmgate.access.details import Details
from palmgate.evaluation.bench.filler import fill, filler
from palmgate.progress import silently
from palmgate.recognition.adaptation import adapted
from palmgate.recognition.features.blocks import normalized
from palmgate.recognition.features.channels import PALM_CHANNELS
from palmgate.recognition.model import train
from palmgate.recognition.pipeline import Fit, HandsInMemory
from palmgate.recognition.probe import Probe
from palmgate.recognition.scoring import rules
from palmgate.recognition.scoring.tail import MAX_TIGHTENING, Tail
from palmgate.service.hands import adapting, threshold_check
from palmgate.service.hands.enrollment import add_hand
from palmgate.service.hands.matching import matching
from palmgate.service.hands.recognizing import hands_of, identify, verify
from palmgate.service.kiosk.entrance import Entrance
from palmgate.service.kiosk.scanner import Reading
from palmgate.service.people import people, removal
from palmgate.service.people.people import add_person, get_person
from palmgate.service.upkeep.status import status
from palmgate.store.audit import Event
from palmgate.vision.hand import PALM_AREA
from support import (
    ALICE,
    BOB,
    STRANGER,
    configure,
    enroll_generated,
    hand,
    lines,
    logged,
    open_site,
    palmgate,
    placements,
    sql,
)


def with_palm(original, palm):
    image = original.image.copy()
    image[PALM_AREA] = palm
    return replace(original, image=image)


def scarred(placement):
    palm = hand(ALICE, placement).palm.copy()
    for row in range(10, 120, 22):
        cv2.line(palm, (0, row), (70, row + 25), int(0.8 * palm.mean()), 1, cv2.LINE_AA)
    return with_palm(hand(ALICE, placement), palm)


def come(site, shown):
    return Entrance(site).present_hand(Reading(lambda: shown)).outcome


def parts(site):
    return set(sql(site.state.folder, "SELECT part, data FROM sealed_parts"))


def test_a_template_learns_beside_a_scar_keeps_the_enrollment_and_can_be_undone(site, clock):
    def score(placement):
        return verify(site, "007", scarred(placement)).score

    enrolled, at_first = parts(site), score(10)
    for placement in range(11, 14):
        before = score(placement)
        assert come(site, scarred(placement)) == "accept"
        assert score(placement) > before
        assert score(10) >= at_first  # one step need not help a placement that it has not seen
        clock.advance(days=1)
    assert score(10) > at_first
    assert [part for part, _ in parts(site) ^ enrolled] == ["adapted prototypes"]
    assert matching(site).adapted_hands == 1
    assert adapting.undo_adaptation(site, "7", "test") == 0
    assert adapting.undo_adaptation(site, "007", "test") == 1
    assert (parts(site), score(10)) == (enrolled, at_first)
    assert logged(site, "changed")[-1] == ("007", "adaptation undone")


def test_it_learns_once_a_day_and_is_erased_with_its_person(site):
    come(site, hand(ALICE))
    learned = parts(site)
    come(site, hand(ALICE, 11))
    assert parts(site) == learned
    removal.remove_person(site, "007", "test")
    assert "adapted prototypes" not in dict(parts(site))


def test_nothing_is_learned_without_a_clear_sharp_match_that_was_let_in(site):
    enrolled, alice = parts(site), hand(ALICE)
    soft = with_palm(alice, cv2.GaussianBlur(alice.palm, (0, 0), 1.8))
    near_miss = with_palm(alice, np.vstack([alice.palm[:48], hand(STRANGER).palm[48:]]))
    assert [come(site, each) for each in (hand(STRANGER), soft, near_miss)] == [
        "reject",
        "accept",
        "accept",
    ]
    assert identify(site, alice).person == "007"
    people.set_pin(site, "007", "1234", False, "test")
    configure(site, door={"mode": "hand_then_pin"})
    assert come(site, alice) == "need_pin"
    configure(site, recognition={"adapt": False})
    assert come(site, alice) == "accept"
    assert parts(site) == enrolled


def test_adaptation_is_bounded_and_whatever_it_learns_admits_no_stranger():
    model = train(placements(ALICE))
    hands = HandsInMemory({"alice": (model, placements(ALICE))})
    for _ in range(30):
        learned = adapted(hands.gallery(), Probe(scarred(11)), "alice")
        hands.learned["alice"] = learned
    for name, prototype in learned.items():
        both = (normalized(each.copy()) for each in (prototype, model.prototypes[name]))
        assert np.multiply(*both).sum(axis=-1).min() > 0.4
    stranger = with_palm(hand(ALICE), hand(STRANGER).palm)
    poisoned = {channel.name: channel.blocks(stranger.patches()) for channel in PALM_CHANNELS}
    hands.learned["alice"] = poisoned
    assert hands.gallery().verify(Probe(stranger), ["alice"]).reason == "palmprint"


def test_the_fitted_tail_predicts_an_exponential_one():
    tail = Tail.fit(np.random.default_rng(0).exponential(0.1, 200_000))
    assert np.log(tail.far(1.2)) == pytest.approx(-12, abs=0.5)
    assert tail.far(1 + tail.excess(1)) == pytest.approx(rules.MAX_COMPARISON_FAR)
    at_search = rules.search_threshold(5000) + tail.excess(5000)
    assert 5000 * tail.far(at_search) == pytest.approx(rules.MAX_SEARCH_FAR)
    assert Tail.fit(np.zeros(150)) is None
    assert (
        tail.demand(1)
        == tail.excess(1)
        > replace(tail, start=0, scale=0.14, count=20).demand(1)
        == 0
    )


def add_lookalikes(site, count):
    """Pairs of people who share part of a palm, as if enrolled through the same scratch."""
    for number in range(count):
        shared = filler(500 + number // 2)[1][0].palm
        own = [with_palm(h, np.vstack([shared[:50], h.palm[50:]])) for h in filler(600 + number)[1]]
        model = train(own)
        with site.journal.transaction() as change:
            person = change.new_person(f"alike {number}", site.clock.now().wall)
            change.name(person.uuid)
            key = add_hand(site, change, person, own, model, "I agree.")
        site.hands.update({key: model.entry}, [])


def test_alike_hands_tighten_the_threshold_and_only_an_admin_loosens_it(site, clock):
    assert matching(site).comparisons == 0
    fill(site, range(14), silently)
    threshold_check.check_threshold(site, "test")
    sound = matching(site)
    assert (sound.tightening, sound.comparisons) == (0, 16 * 15 * 3)
    assert sound.stranger_chance < rules.MAX_SEARCH_FAR

    add_lookalikes(site, 6)
    clock.advance(days=1)
    threshold_check.check_if_due(site)
    assert matching(site).tightening == MAX_TIGHTENING
    assert matching(site).stranger_chance > rules.MAX_SEARCH_FAR
    assert "add a PIN" in status(site).warnings["threshold"]
    probe = Probe(hand(ALICE))
    just_enough = Fit(hands_of(site, "007")[0], rules.ACCEPT_SCORE + 0.01, probe.view)
    assert site.hands.gallery.decide(probe, [just_enough]).outcome == "reject"

    for number in range(6):
        removal.remove_person(site, f"alike {number}", "test")
    threshold_check.check_threshold(site, "test")
    with closing(open_site(site.state.folder)) as reopened:
        assert reopened.hands.gallery.tightening == MAX_TIGHTENING
    threshold_check.reset_threshold(site, "test")
    assert matching(site).tightening == 0


def test_people_whose_scores_slip_are_listed_until_they_enroll_again(site):
    histories = {"007": [7] * 5 + [2, 2.2, 6, 2.1, 1.9], "7": [6] * 8 + [1.1], "new": [1.2] * 4}
    add_person(site, "new", Details(), "test")
    for person, scores in histories.items():
        site.journal.record(
            *(
                site.journal.entry(Event.GRANTED, "door", get_person(site, person), "hand", s)
                for s in scores
            )
        )
    site.journal.record(
        *[site.journal.entry(Event.DENIED, "door", get_person(site, "7"), "palmprint", 0.1)] * 9
    )
    assert [vars(each) for each in matching(site).slipping] == [
        {"id": "007", "first_score": 7, "recent_score": 2.1}
    ]
    assert "slipping" in status(site).warnings["scores"]
    enroll_generated(site, "007", ALICE)
    assert matching(site).slipping == []


def test_the_commands_go_through_the_daemon(state, start_daemon):
    daemon = start_daemon(state)
    daemon.http.post("/sim/generated", json={"seed": BOB})
    assert lines(daemon.cli("matching", "--json"))[0]["adapted_hands"] == 1
    assert "assumed" in daemon.cli("matching", "check", "--reset").stdout
    assert palmgate("--state", state, "matching", "undo").returncode == 2
    assert daemon.cli("matching", "undo", "--everyone").stdout.endswith(": 1.\n")
