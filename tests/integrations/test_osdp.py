import json
import time
from contextlib import closing

import numpy as np
import osdp
import pytest
from osdp import commands

from integrations.peers import KEY
from palmgate.access.details import Details
from palmgate.service.people import people
from palmgate.service.rig import pairing
from support import ALICE, BOB, STRANGER, error_line, frame, open_site, palmgate, wait_until

KNOWN_VECTOR = "00101101000000001010001000"
WIRING = "[gpio]\ntamper = 16\n"


@pytest.fixture
def state(state):
    """Alice has a card that fits 26 bits, and Bob one that does not."""
    with closing(open_site(state)) as site:
        people.edit_person(site, "007", Details(card="090:00324"), "test")
        people.edit_person(site, "7", Details(card="346:324"), "test")
        pairing.set_panel_key(site, KEY.hex(" "), "test")
    return state


@pytest.fixture
def daemon(state, panel, start_daemon):
    return start_daemon(state, panel.settings + WIRING)


def connect(daemon, panel, *arguments):
    panel.start(*arguments)
    wait_until(lambda: panel.is_secure and daemon.screen()["panel"]["online"])


def outcomes(daemon):
    entries = (each for each in daemon.log() if each["event"] in ("passed", "granted", "denied"))
    return [(each["event"], each["person"], each["reason"]) for each in entries]


def warning(daemon, part="panel"):
    return json.loads(daemon.cli("status", "--json").stdout)["warnings"].get(part, "")


def test_a_match_sends_the_card_and_the_relay_stays_off(daemon, panel):
    connect(daemon, panel)
    assert daemon.place(frame(STRANGER))["outcome"] == "reject"
    assert daemon.place(frame(BOB))["reason"] == "no_card"
    assert "1 enrolled people have no card" in warning(daemon, "cards")
    assert daemon.place(frame(ALICE))["outcome"] == "passed"
    assert wait_until(panel.cards) == [KNOWN_VECTOR]
    wait_until(lambda: outcomes(daemon)[-1] == ("passed", "007", "hand"))
    assert "the panel drives" in error_line(daemon.cli("unlock"))
    daemon.cli("people", "edit", "007", "--suspend")
    assert daemon.place(frame(ALICE))["reason"] == "suspended"
    assert (panel.cards(), daemon.relay()) == ([KNOWN_VECTOR], [])


def test_the_screen_follows_the_panel_which_is_told_of_tampering(daemon, panel):
    connect(daemon, panel)
    red = commands.PermanentLEDParams(on_color=osdp.LEDColor.Red, on_count=1)
    green = commands.TemporaryLEDParams(on_color=osdp.LEDColor.Green, on_count=1, timer_count=20)
    panel.command(commands.LED(permanent=red, temporary=green))
    panel.command(commands.Buzzer(on_count=2, off_count=1, rep_count=3))
    for color in ("green", "red"):
        wait_until(lambda color=color: daemon.screen()["panel"]["light"]["on_color"] == color)
    beeps = daemon.screen()["panel"]["beeps"]
    assert (beeps["on_ms"], beeps["off_ms"], beeps["count"]) == (200, 100, 3)

    daemon.http.post("/sim/door", json={"tampered": True})
    wait_until(lambda: panel.tampers() == [1])
    panel.command(commands.Status(type=osdp.StatusReportType.Local))
    wait_until(lambda: panel.tampers() == [1, 1])
    daemon.http.post("/sim/door", json={})
    wait_until(lambda: panel.tampers() == [1, 1, 0])


@pytest.mark.parametrize(
    "key", [bytes(range(16)), None], ids=["wrong or default key", "plain text"]
)
def test_a_panel_without_the_key_gets_nothing(daemon, panel, key):
    panel.start(key, ())  # this one falls back to the default key, and then to plain text
    wait_until(lambda: panel.bytes_heard and "panel" in daemon.faults())
    assert daemon.place(frame(ALICE))["reason"] == "panel_offline"
    assert (panel.is_secure, panel.cards()) == (False, [])
    connect(daemon, panel)
    wait_until(lambda: "panel" not in daemon.faults())
    assert panel.cards() == []


@pytest.mark.parametrize("direction", ["speaks", "hears"])
def test_a_match_made_as_the_line_drops_is_never_delivered_late(daemon, panel, direction):
    daemon.cli("people", "edit", "007", "--no-hand", "always")
    connect(daemon, panel)
    write = panel.write

    def drop_at_this_poll(buf):
        """So that the card is the very answer that is lost, or is left waiting."""
        panel.write = write
        setattr(panel, direction, False)
        assert daemon.http.post("/sim/card", json={"card": "90:324"}).json()["outcome"] == "passed"
        return write(buf)

    panel.write = drop_at_this_poll
    wait_until(lambda: (daemon.screen()["result"] or {}).get("message") == "panel_offline")
    setattr(panel, direction, True)
    daemon.http.post("/sim/door", json={"tampered": True})
    wait_until(panel.tampers)  # which was queued after the card
    assert panel.cards() == []
    wait_until(lambda: outcomes(daemon)[-1:] == [("denied", "007", "panel_offline")])


def test_a_silent_or_garbled_line_shows_as_offline_and_recovers(daemon, panel):
    connect(daemon, panel)
    panel.stop()
    noise = np.random.default_rng(0)
    wait_until(lambda: panel.write(noise.bytes(200)) and "panel" in daemon.faults())
    assert not daemon.screen()["panel"]["online"]
    assert daemon.place(frame(ALICE))["reason"] == "panel_offline"
    assert daemon.screen()["result"]["message"] == "panel_offline"
    connect(daemon, panel)
    daemon.place(frame(ALICE))
    assert wait_until(panel.cards) == [KNOWN_VECTOR]


def test_the_default_key_works_only_while_pairing(state, daemon, panel, start_daemon):
    new_key = bytes(range(200, 216))
    daemon.cli("panel", "pair", "--seconds", "1")
    time.sleep(1.5)
    panel.start(new_key, ())
    wait_until(lambda: panel.bytes_heard and "panel" in daemon.faults())
    assert not panel.is_secure

    panel.stop()
    daemon.cli("panel", "pair")
    assert daemon.place(frame(ALICE))["reason"] == "panel_offline"
    connect(daemon, panel, new_key, ())
    daemon.place(frame(ALICE))
    assert wait_until(panel.cards) == [KNOWN_VECTOR]
    for key in (KEY, None):
        panel.start(key, ())
        wait_until(lambda: not daemon.screen()["panel"]["online"])
        time.sleep(1)
        assert daemon.place(frame(ALICE))["reason"] == "panel_offline"
    panel.stop()
    daemon.close()
    assert new_key not in (state / "palmgate.db").read_bytes()
    connect(daemon := start_daemon(state, panel.settings), panel, new_key)
    daemon.place(frame(ALICE))
    wait_until(lambda: panel.cards() == [KNOWN_VECTOR] * 2)


def test_a_key_is_made_for_the_panel_and_a_public_one_is_refused(daemon, panel):
    for typed in (pairing.DEFAULT_KEY.hex(), "00" * 16, "1234"):
        assert "key" in error_line(
            daemon.cli("panel", "key", "--enter", env={"PALMGATE_PANEL_KEY": typed})
        )
    connect(daemon, panel, bytes.fromhex(daemon.cli("panel", "key").stdout.split()[-1]))


def test_without_its_line_the_relay_still_stays_off(state, start_daemon, tmp_path):
    daemon = start_daemon(state, f'[osdp]\ndevice = "{tmp_path}/unplugged"')
    assert "unplugged" in wait_until(lambda: warning(daemon))
    assert daemon.place(frame(ALICE))["reason"] == "panel_offline"
    assert daemon.relay() == []


def test_settings_that_would_work_the_door_beside_the_panel_are_refused(state, panel):
    (state / "palmgate.toml").write_text(panel.settings + "[gpio]\nexit_button = 21")
    assert "gpio.exit_button must go" in error_line(palmgate("--state", state, "status"))
