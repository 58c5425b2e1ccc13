"""The pages that the touchscreen shares with the desk, at both of its sizes."""

import re

import pytest
from playwright.sync_api import expect

from integrations.peers import KEY
from palmgate.access.cards import Card
from support import ALICE, frame, wait_until
from web import gym
from web.screens import SIZES

GO = "async (place) => (await import('/static/js/admin/places.js')).go(...place)"
KEY_OR_GAP = re.compile(r"undefined|null|NaN|\b[a-z_]+\.[a-z_]{2}")


@pytest.fixture
def daemon(state, start_daemon):
    return start_daemon(gym.fill(state), f"{gym.SETTINGS}wiegand = [22, 23]")


@pytest.fixture
def stick(state):
    state.with_name("state-stick").mkdir()
    return state.with_name("state-stick")


def look_at_both_sizes(screen, name, text):
    for size in ("720x1280", "800x480"):
        screen.size, (width, height) = size, SIZES[size]
        screen.page.set_viewport_size({"width": width, "height": height})
        screen.look(name, text)


def check(screen, name, text):
    """Both sizes have the same elements, so the slow accessibility check runs at one."""
    look_at_both_sizes(screen, name, text)
    screen.inspect(name, text)


def test_people_and_groups(daemon, open_screen):
    api, screen = gym.admin_api(daemon), open_screen(daemon.url, "800x480")
    screen.sign_in()
    screen.tap("Groups and hours", "New group")
    screen.answer("Name", "Day")
    screen.tap("Add hours", "Sat")
    check(screen, "hours", "✓ Sat")
    screen.tap("Save")
    check(screen, "group", "Sat 08:00")
    screen.tap("Back", "New holiday", "Date")
    screen.pick_day(str(gym.today()))
    screen.tap("Save")
    screen.look("groups", "Holidays")
    wait_until(lambda: api("GET", "holidays"))

    screen.tap("Back", "People")
    check(screen, "people", "Expired")
    screen.tap("Elif Berger")
    screen.sees("Entry without a hand")
    screen.tap("Back")
    screen.sees("30 of 63")
    expect(screen.control("Elif Berger")).to_be_in_viewport()
    screen.tap("Search")
    screen.answer("Search", "bob")
    screen.tap("Bob", "Entry without a hand", "Card")
    screen.look("card", "Hold the card to the reader")
    daemon.http.post("/sim/wiegand", json={"bits": Card(91, 324).bits(26)})
    check(screen, "no-hand", "91:324")
    screen.tap("Save", "Groups", "Day", "Everyone", "Staff", "OK")
    screen.sees("Day, Staff")
    screen.tap("Hands", "Erase the right hand", "Erase", "ID")
    screen.answer("ID", "8")
    check(screen, "person", "No hand")
    typed = daemon.http.post("/sim/keypad", json={"id": "8", "pin": "1234"}).json()
    assert (typed["outcome"], typed["name"]) == ("accept", "Bob")
    bob = api("GET", "person", id="8")
    assert (bob["hands"], bob["card"], bob["groups"]) == ([], "91:324", ["Day", "Staff"])
    screen.tap("Remove")
    screen.look("remove", "cannot be undone")
    screen.tap("Remove")
    screen.sees("Nobody was found")


def test_the_door_the_log_and_the_stick(daemon, stick, open_screen):
    (stick / "list.csv").write_text("id;name;valid_until\n12;José;01/02/2099")
    api, screen = gym.admin_api(daemon), open_screen(daemon.url, "800x480")
    daemon.place(frame(ALICE))
    screen.sign_in()
    screen.tap("Backup and import", "Import a list", "Import from the USB stick", "list.csv")
    screen.tap("Day first", "Members")
    check(screen, "import", "What would change")
    screen.tap("Import", "OK", "Back up to the USB stick")
    screen.answer("Passphrase", "12345678")
    screen.answer("Passphrase again", "12345678")
    screen.sees("Saved as")
    assert len(list(stick.glob("*.backup"))) == 1
    assert api("GET", "person", id="12")["valid_until"] == "2099-02-01"

    screen.tap("OK", "Back", "Door", "Start lockdown")
    screen.sees("Nobody can enter")
    screen.tap("Start lockdown")
    check(screen, "door", "End lockdown")
    assert daemon.settled_relay() == [True, False]
    screen.tap("Back", "Log", "Today", "Event", "Denied")
    check(screen, "log", "Their access has ended")
    screen.tap("Save to the stick", "OK", "Back", "Who is inside")
    assert next(stick.glob("*log*.csv")).read_text().count("\n") == 1 + 6
    screen.look("inside", "Alice")
    screen.tap("Export visits", "Save to the stick", "OK", "Back", "Health")
    assert "Alice" in next(stick.glob("*visits*.csv")).read_text()
    check(screen, "health", "Lockdown: nobody can enter")
    screen.tap("Recognition")
    screen.look("matching", "assumed until enough hands")
    assert api("GET", "matching")["adapted_hands"] == 1
    screen.tap("Hands that have adapted", "Undo adaptation")
    wait_until(lambda: api("GET", "matching")["adapted_hands"] == 0)


def test_no_language_breaks_a_page(daemon, open_screen):
    screen = open_screen(daemon.url, "800x480")
    screen.sign_in()
    places = {name: {} for name in ("people", "visitors", "groups", "door", "inside", "log")}
    places |= {name: {} for name in ("health", "matching", "data", "import")}
    places |= {"person": {"id": "101"}, "group": {"name": "Off-peak"}}
    screen.tap("People")
    for language in ("de", "es", "fr"):
        gym.admin_api(daemon)("PATCH", "settings", {"site.language": language})
        expect(screen.page.locator("html")).to_have_attribute("lang", language)
        for name, query in places.items():
            screen.page.evaluate(GO, [name, query])
            expect(screen.top).not_to_contain_text(KEY_OR_GAP, use_inner_text=True)
            look_at_both_sizes(screen, f"{language}-{name}", "")


def test_a_panel_is_paired(state, start_daemon, open_screen, panel):
    daemon = start_daemon(state, panel.settings)
    daemon.cli("panel", "key", "--enter", env={"PALMGATE_PANEL_KEY": KEY.hex()})
    screen = open_screen(daemon.url, "800x480")
    screen.sees("access system is offline")
    panel.start()
    screen.sees("Place your hand")
    screen.sign_in()
    screen.tap("Door")
    screen.sees("The panel works the lock")
    screen.tap("Pair the panel")
    screen.look("panel-pairing", "two minutes")
    screen.tap("Pair the panel")
    wait_until(lambda: not daemon.screen()["panel"]["online"])
