"""The default group, changes to many people, and questions about wider access, in Chromium."""

from contextlib import closing
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from palmgate.access.details import Details
from palmgate.service.people import people
from support import open_site, wait_until
from web import gym


def sizes(api):
    return {group["name"]: group["members"] for group in api("GET", "groups")}


def test_the_default_group_is_chosen_and_a_whole_group_is_moved(screen, api):
    screen.sign_in()
    screen.tap("Groups and hours")
    expect(screen.control("Everyone")).to_contain_text("Default")
    screen.tap("Default group", "Members")
    expect(screen.control("Members")).to_contain_text("Default")
    screen.inspect("default-group", "Someone in no group cannot get in")
    assert [each["name"] for each in api("GET", "groups") if each["is_default"]] == ["Members"]
    screen.sent()
    screen.tap("Move all members of a group", "Off-peak", "Members")
    screen.inspect("move-all", "12 people change group")
    screen.tap("Move")
    screen.sees("48 people")
    assert sizes(api) == {"Everyone": 3, "Members": 48, "Off-peak": 0, "Staff": 12}
    assert len(screen.sent()) == 1


def test_only_those_of_a_selection_who_are_in_the_old_group_move(desk, api):
    api("PATCH", "person", {"groups": ["Members"], "groups_until": "2099-01-01"}, id="103")
    desk.visit("Groups and hours")
    desk.inspect("groups", "Default groupNew people join it")
    desk.visit("People")
    for name in ("Amara", "Chiara", "Dmitri"):
        desk.page.get_by_label(f"Select {name} Adeyemi").check()
    desk.tap("Move to another group", "Members", "Staff")
    desk.inspect("move", "This affects 2 people: Amara Adeyemi and Dmitri Adeyemi")
    desk.tap("Move from Members to Staff")
    expect(desk.page.locator(".selection")).to_be_hidden()
    assert len(desk.sent()) == 1
    groups = [api("GET", "person", id=each)["groups"] for each in ("100", "102", "103")]
    assert groups == [["Staff"], ["Off-peak"], ["Staff"]]
    assert api("GET", "person", id="103")["memberships"][0]["valid_until"] == "2099-01-01"


@pytest.fixture
def crowd(state):
    with closing(open_site(state)) as site:
        for number in range(150):
            people.add_person(site, f"c{number}", Details(name=f"Crowd {number}"), "test")


@pytest.mark.usefixtures("crowd")
def test_a_change_to_many_is_one_request_and_a_refusal_changes_nobody(desk, api):
    def select_all(count):
        desk.sees(f"of {count}")
        desk.page.get_by_label("Select everyone on this page").check()
        desk.tap(f"Select all {count}")
        desk.sees(f"{count} selected")

    before = api("GET", "people", count=1000)
    desk.visit("People")
    select_all(213)
    for label in ("Suspend", "Remove"):
        desk.tap(label, label)
        desk.sees("last admin")
        desk.tap("OK")
        desk.sees("213 selected")
    assert api("GET", "people", count=1000) == before
    desk.page.get_by_label("Search").fill("crowd")
    select_all(150)
    desk.tap("Remove", "Remove")
    desk.sees("Nobody was found")
    assert api("GET", "people")["total"] == 63
    sent = [(each.method, len(each.post_data_json["ids"])) for each in desk.sent()]
    assert sent == [("PATCH", 213), ("DELETE", 213), ("DELETE", 150)]


def test_a_holiday_that_widens_access_is_asked_about(screen, api):
    day = str(gym.today() + timedelta(2))
    api("PUT", "groups", {"hours": ["mon-sun 09:00-10:00", "hol 20:00-21:00"]}, name="Off-peak")
    screen.sign_in()
    screen.tap("Groups and hours", "New holiday", "Date")
    screen.pick_day(day)
    screen.tap("Save")
    screen.inspect("holiday-widens", "That widens access")
    screen.tap("Cancel")
    assert api("GET", "holidays") == []
    screen.tap("Save", "Change anyway")
    listed = screen.page.locator("main .card", has_text="New holiday").locator(".row")
    for answer, left in (("Cancel", 1), ("Change anyway", 0)):
        listed.tap()
        screen.tap("Remove")
        screen.sees("That widens access")
        screen.tap(answer)
        expect(listed).to_have_count(left)
        assert len(api("GET", "holidays")) == left


def test_falling_back_on_the_hours_of_every_door_is_asked_about(desk, api):
    def doors():
        return next(each["doors"] for each in api("GET", "groups") if each["name"] == "Staff")

    limited = {"*": [], "main": ["mon 09:00-10:00"]}
    api("PUT", "groups", {"doors": limited}, name="Staff")
    desk.page.evaluate("location.hash = '#/group?name=Staff'")
    for answer, left in (("Cancel", limited), ("Change anyway", {"*": []})):
        desk.page.get_by_role("button", name="Take this door away").nth(1).click()
        desk.tap("Change")
        desk.sees("That widens access")
        desk.tap(answer)
        wait_until(lambda left=left: doors() == left)
