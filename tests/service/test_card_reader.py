import subprocess

import pytest

from forked import PALMGATE
from palmgate.access.cards import Card
from support import ALICE, BOB, error_line, frame, wait_until

READER = "[gpio]\nwiegand = [22, 23]\n[door]\nunlock_s = 0.2\n"


def send(daemon, *frames):
    for bits in frames:
        daemon.http.post("/sim/wiegand", json={"bits": bits}).raise_for_status()


def keys(text):
    return [f"{'0123456789*#'.index(key):04b}" for key in text]


def granted(daemon, count):
    wait_until(lambda: daemon.relay() == [True, False] * count)
    return [(each["person"], each["reason"]) for each in daemon.log() if each["event"] == "granted"]


@pytest.mark.parametrize("length", [26, 34])
def test_a_card_is_registered_by_presenting_it_and_then_claims_a_hand(state, start_daemon, length):
    daemon, card = start_daemon(state, READER + 'mode = "id_then_hand"'), Card(90, 324).bits(length)
    command = [*PALMGATE, "--state", state, "people", "card", "007"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as admin:
        assert admin.stdout.readline() == "Present the card.\n"
        send(daemon, card)
        assert admin.stdout.readline() == "007 has the card 90:324.\n"
    assert daemon.screen()["waiting_for"] is None
    for bits, hand, outcome in (
        (card, BOB, "reject"),
        (Card(91, 324).bits(length), ALICE, "reject"),
        (card, ALICE, "accept"),
    ):
        send(daemon, bits)
        wait_until(lambda: daemon.screen()["waiting_for"] == "hand")
        assert daemon.place(frame(hand))["outcome"] == outcome
    assert granted(daemon, 1) == [("007", "card and hand")]


def test_a_card_alone_opens_only_with_that_right_and_never_with_bad_parity(state, start_daemon):
    daemon, card = start_daemon(state, READER), Card(90, 324).bits(26)
    daemon.cli("people", "add", "9", "--card", "90:324", "--no-hand", "always")
    send(daemon, "1" + card[1:], card[:-1])
    wait_until(lambda: daemon.faults() == ["reader"])
    send(daemon, card)
    assert granted(daemon, 1) == [("9", "card")]
    assert daemon.faults() == []


def test_the_keypad_gives_an_id_a_pin_or_both(state, start_daemon):
    daemon = start_daemon(state, READER + 'mode = "hand_then_pin"')
    daemon.cli("people", "pin", "007", env={"PALMGATE_PIN": "1234"})
    daemon.cli("people", "edit", "007", "--no-hand", "always")
    send(daemon, *keys("5**007#"))
    wait_until(lambda: daemon.screen()["waiting_for"] == "hand")
    assert daemon.place(frame(ALICE))["outcome"] == "need_pin"
    send(daemon, *keys("99*1234#"))
    granted(daemon, 1)
    send(daemon, *keys("007*1234#"))
    assert granted(daemon, 2) == [("007", "ID and hand and PIN"), ("007", "ID and PIN")]


def test_registering_needs_a_reader(state, start_daemon):
    assert "gpio.wiegand" in error_line(start_daemon(state).cli("people", "card", "007"))
