"""A person's groups, cards and suspensions, and passes, in Chromium."""

from datetime import timedelta

from playwright.sync_api import expect

from palmgate.access.cards import Card
from web import gym


def test_someone_added_without_a_choice_joins_the_default_group_if_there_is_one(desk, api):
    for person_id, said, groups in [
        ("201", "Default group: Everyone", ["Everyone"]),
        ("202", "No group, so no entry", []),
    ]:
        desk.visit("People")
        desk.tap("Add a person")
        desk.fill({"ID": person_id})
        desk.tap("Groups", "OK")
        desk.inspect("add", f"Groups{said}")
        desk.tap("Add")
        desk.is_on(person_id)
        assert [each.post_data_json for each in desk.sent()] == [{}]
        assert api("GET", "person", id=person_id)["groups"] == groups
        api("PUT", "groups/default", {"name": None})
    desk.inspect("no-group", "They are in no group, so no door lets them in")
    desk.visit("People")
    expect(desk.page.locator("tr.barred", has_text="No group, so no entry")).to_contain_text("202")


def test_cards_and_memberships_are_changed_one_by_one(daemon, api, screen):
    screen.sign_in()
    screen.tap("People", "Elif Adeyemi", "Add a card")
    screen.sees("Hold the card to the reader")
    daemon.http.post("/sim/wiegand", json={"bits": Card(91, 324).bits(26)})
    screen.sees("Given by: Kiosk 00791:324")
    screen.tap("Add a card", "Type it instead")
    screen.answer("Card", "91:5")
    screen.sees("91:5Add a card")
    screen.control("Add a card").scroll_into_view_if_needed()
    screen.inspect("cards", "90:104")
    screen.tap("Card")
    screen.look("card-removal", "The card 90:104 will no longer open")
    screen.tap("Remove")
    expect(screen.top).not_to_contain_text("90:104")
    assert api("GET", "person", id="104")["cards"] == ["91:324", "91:5"]

    yesterday = str(gym.today() - timedelta(1))
    screen.tap("Staff", "Valid until")
    screen.pick_day(yesterday)
    screen.inspect("membership", "Member of Staff")
    screen.tap("Save")
    screen.look("lapsed", "outside the dates of each of their groups")
    (membership,) = api("GET", "person", id="104")["memberships"]
    assert (membership["valid_until"], membership["given_by"]) == (yesterday, "screen:007")

    screen.tap("Groups", "Staff", "OK")
    screen.sees("no door will let them in")
    screen.tap("Save")
    screen.sees("They are in no group, so no door lets them in")
    screen.tap("Back")
    expect(screen.control("Elif Adeyemi")).to_contain_text("No group, so no entry")
    screen.inspect("people-without-group", "No entry")


def test_entry_without_a_hand_is_saved_whole_or_not_at_all(desk, daemon, api):
    def give_card(card):
        desk.tap("Card", "Type it instead")
        desk.answer("Card", card)
        desk.tap("Save")

    before = api("GET", "person", id="9")
    desk.page.evaluate("location.hash = '#/person?id=9'")
    desk.tap("Entry without a hand", "PIN")
    desk.answer("PIN", "2468")
    desk.answer("PIN again", "2468")
    give_card("90:104")
    desk.sees("belongs to 104")
    assert api("GET", "person", id="9") == before
    give_card("91:1")
    desk.sees("Entry without a handFor good")
    assert [each.post_data_json for each in desk.sent()] == [
        {"pin": "2468", "add_cards": [card], "no_hand_until": "9999-12-31"}
        for card in ("90:104", "91:1")
    ]
    typed = daemon.http.post("/sim/keypad", json={"id": "9", "pin": "2468"})
    assert typed.json()["outcome"] == "accept"


def test_an_enroller_is_not_offered_to_undo_an_admins_suspension(screen):
    screen.sign_in("9")
    screen.tap("People", "Chiara Adeyemi")
    screen.inspect("suspended", "An admin suspended them. Only an admin can let them back in")
    for label in ("Let back in", "Remove"):
        expect(screen.control(label)).to_be_hidden()
    screen.tap("Back", "Elif Adeyemi", "Suspend", "Suspend")
    screen.sees("An enroller or a program suspended them")
    expect(screen.control("Remove")).to_be_visible()
    screen.tap("Let back in", "Let back in")
    expect(screen.control("Suspend")).to_be_visible()


def test_a_pass_shows_its_door_and_uses_and_keeps_its_end(daemon, screen):
    screen.sign_in("9")
    screen.tap("Visitors", "New pass", "Name")
    screen.answer("Name", "Noor")
    screen.tap("Number of entries")
    screen.answer("Number of entries", "1")
    screen.inspect("pass-form", "It opens this door")
    screen.tap("Issue the pass")
    screen.inspect("pass", "DoorsThis doorNumber of entries0 of 1 used")
    pin = screen.top.locator(".secret").text_content().replace(" ", "")
    screen.tap("OK", "Noor", "Valid until")
    screen.sees("to the end of that day")
    expect(screen.control("Clear")).to_be_hidden()
    screen.tap("Cancel")
    assert daemon.http.post("/sim/keypad", json={"pin": pin}).json()["outcome"] == "accept"
    screen.sees("The pass is used up")
    screen.look("pass-page", "DoorsThis doorNumber of entries1 of 1 used")
