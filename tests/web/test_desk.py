"""The admin pages at a desk, in Chromium."""

import random
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from palmgate.access.schedule import DAYS, is_open
from support import wait_until
from web import gym
from web.desks import Desk


@pytest.fixture
def daemon(state, start_daemon):
    return start_daemon(gym.fill(state), gym.SETTINGS)


@pytest.fixture
def api(daemon):
    return gym.admin_api(daemon)


@pytest.fixture
def desk(browser, daemon):
    with closing(Desk(browser, f"{daemon.url}/admin")) as desk:
        yield desk


def test_the_overview_and_health_follow_the_door(desk, daemon, api):
    desk.fill({"Your ID": "007", "Password": "guess"})
    desk.tap("Sign in")
    desk.inspect("sign-in", "Wrong ID or password")
    desk.sign_in()
    desk.inspect("overview", "Entries today74Denied today6")

    desk.visit("Health")
    desk.sees("No automatic backup")
    api("PUT", "lockdown", {"on": True})
    daemon.http.post("/sim/door", json={"open": True})
    desk.sees("Forced open")
    desk.inspect("health", "Lockdown: nobody can enter")
    desk.top.get_by_role("button", name="Forced open").click()
    desk.is_on("Door")
    daemon.http.post("/sim/door", json={"open": False})
    desk.tap("Acknowledge alarms")
    desk.sees("No alarm is waiting")
    desk.tap("End lockdown", "End lockdown")
    wait_until(lambda: not api("GET", "health")["status"]["lockdown"])
    desk.page.go_back()
    desk.top.get_by_role("button", name="No automatic backup").click()
    desk.is_on("Backup and import")

    desk.visit("Overview")
    daemon.http.post("/sim/card", json={"card": "90:104"})
    desk.sees("Entries today75")
    desk.sees("This doorUnlocked")
    desk.follow("07:00 to 07:59: 10 entered, 1 denied")
    expect(desk.column(1)).to_contain_text(["07:"] * 11)
    expect(desk.column(1)).to_have_count(11)

    desk.visit("Door")
    desk.tap("Hold open")
    desk.answer("Hold open until", "21:30")
    desk.sees("Held open until 21:30")
    desk.tap("Lock now")
    desk.sees("This doorLocked")
    assert daemon.relay() == [True, False]


def test_lists_keep_their_place_and_change_many_at_once(desk, daemon, api):
    page = desk.page
    page.goto(f"{daemon.url}/admin#/person?id=101")
    desk.sign_in()
    desk.inspect("person", "Expired: they were valid until")
    desk.visit("People")
    desk.tap("ID", "ID")
    expect(desk.column(3).first).to_have_text("9")
    desk.sees("<b>x</b>")
    desk.column(2).last.get_by_role("link").click()
    desk.is_on("Chiara Berger")
    page.reload()
    desk.is_on("Chiara Berger")
    page.go_back()
    expect(desk.column(2).last).to_contain_text("Chiara Berger")
    expect(desk.column(2).last).to_be_in_viewport()

    desk.tap("Name")
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Name")
    page.get_by_label("Search").press_sequentially("adeyemi", delay=100)
    expect(desk.column(2)).to_have_count(10)
    expect(page.get_by_label("Search")).to_have_value("adeyemi")
    for name in ("Amara", "Dmitri"):
        page.get_by_label(f"Select {name} Adeyemi").check()
    desk.inspect("people", "2 selected")
    desk.tap("Take from group", "Members")
    desk.inspect("many", "Amara Adeyemi and Dmitri Adeyemi will be in no group")
    desk.tap("Cancel", "Suspend", "Suspend")
    expect(page.locator("tr.barred")).to_have_count(4)
    suspended = api("GET", "people", state="suspended", sort="id")["people"]
    assert [(p["id"], p["groups"]) for p in suspended] == [
        ("100", ["Members"]),
        ("102", ["Off-peak"]),
        ("103", ["Members"]),
    ]
    desk.tap("Clear filters")
    desk.sees("50 of 63")
    page.get_by_label("Select everyone on this page").check()
    desk.tap("Select all 63", "Add to group", "Staff", "Add to Staff")
    wait_until(lambda: api("GET", "people", group="Staff")["total"] == 63)

    desk.visit("Log")
    desk.tap("Today")
    page.get_by_label("Name", exact=True).fill("bruno adeyemi")
    page.get_by_label("Event").select_option("Denied")
    expect(desk.column(4)).to_have_text(["Their access has ended"] * 6)
    desk.tap("Time")
    expect(desk.column(1).first).to_contain_text("07:")
    with page.expect_download() as download:
        desk.tap("Download CSV")
    assert download.value.path().read_text().count("Bruno Adeyemi") == 6
    desk.tap("Clear filters", "Next page")
    desk.inspect("log", "Page 2")
    desk.tap("Event")
    expect(desk.column(2).first).to_have_text("Changed")

    desk.visit("Who is inside")
    count = len(api("GET", "inside"))
    expect(desk.column(2)).to_have_count(count)
    page.emulate_media(media="print")
    desk.inspect("roll-call", f"{count} people on")
    expect(page.get_by_role("navigation")).to_be_hidden()
    expect(page.locator(".tick-box").last).to_be_visible()


def drag(desk, start, end):
    """From one (day, hour) of the week grid to another."""
    for (day, hour), press in ((start, desk.page.mouse.down), (end, desk.page.mouse.up)):
        box = desk.page.locator(f".track[data-day={day}]").bounding_box()
        desk.page.mouse.move(box["x"] + box["width"] * hour / 24, box["y"] + box["height"] / 2)
        press()


def test_hours_are_drawn_and_never_undo_another_admins(desk, api):
    def hours():
        return next(group["hours"] for group in api("GET", "groups") if group["name"] == "Off-peak")

    desk.sign_in()
    desk.visit("Groups and hours")
    desk.tap("Off-peak")
    desk.sees("Fri 09:15")
    drag(desk, ("sat", 10.2), ("sun", 13.8))
    drag(desk, ("fri", 12.2), ("fri", 20))
    desk.tap("Add hours: Fri")
    desk.fill({"From": "22:00", "To": "02:00"})
    desk.tap("OK")
    desk.inspect("group", "Not saved yet")
    desk.page.go_back()
    desk.inspect("draft", "drew under “Off-peak” would be lost")
    desk.tap("Cancel")
    desk.tap("Name")  # which sorts the members, and so draws the page anew
    expect(desk.page.locator("[aria-sort]").first).to_be_visible()
    desk.sees("Not saved yet")
    assert hours() == ["mon-fri 09:15-16:00"]
    desk.tap("Save hours")
    desk.sees("This affects 12 people: Hugo Fontaine")
    desk.tap("Change")
    drawn = ["mon-thu 09:15-16:00", "fri 09:15-12:00", "fri 22:00-02:00", "sat,sun 10:00-14:00"]
    wait_until(lambda: hours() == drawn)

    expect(desk.control("Save hours")).to_be_hidden()
    api("PUT", "groups", {"hours": ["mon 10:00-11:00"]}, name="Off-peak")
    drag(desk, ("hol", 10.2), ("hol", 11.8))
    desk.tap("Save hours", "Change")
    desk.sees("That did not work")
    desk.tap("OK")
    desk.sees("Mon 10:00")
    desk.sees("yours were not saved")
    drag(desk, ("hol", 10.2), ("hol", 11.8))
    desk.page.get_by_role("navigation").get_by_role("link", name="Log").click()
    desk.tap("Discard")
    desk.is_on("Log")
    assert hours() == ["mon 10:00-11:00"]
    assert_the_grid_means_what_the_door_reads(desk)


def assert_the_grid_means_what_the_door_reads(desk):
    """Random strokes, overnight ones too, against the half hours that they should leave open."""
    rng, monday = random.Random(0), datetime(2027, 1, 4, tzinfo=UTC)
    strokes, expected, painted = [], [], set()
    for _ in range(150):
        day, start, frees = rng.randrange(7), rng.randrange(48), rng.random() < 0.5
        end = rng.randint(start + 1, 48 if frees else start + 47)
        cells = {(48 * day + cell) % (7 * 48) for cell in range(start, end)}
        painted = painted - cells if frees else painted | cells
        strokes.append([frees, {"day": DAYS[day], "start": 30 * start, "end": 30 * end}])
        expected.append(painted)
    written = desk.page.evaluate(
        """async (strokes) => {
          const week = await import("/static/js/admin/parts/week.js");
          let hours = [];
          return strokes.map(([frees, span]) => {
            const change = frees ? week.withoutSpan : week.withSpan;
            return (hours = week.hoursOf(change(week.spansOf(hours), span)));
          });
        }""",
        strokes,
    )
    for hours, cells in list(zip(written, expected, strict=True))[::5]:
        times = {cell: monday + timedelta(minutes=30 * cell) for cell in range(7 * 48)}
        assert {cell for cell, time in times.items() if is_open(hours, time, ())} == cells


def test_people_come_by_list_by_form_and_by_pass(desk, daemon, api, tmp_path):
    desk.sign_in()
    desk.visit("People")
    desk.tap("Import a list")
    (tmp_path / "export.csv").write_text(
        "Ref;First name;Last name;Status;Expiry\n"
        "101;Bruno;Adeyemi;active;01/02/2099\n"
        "200;Zoë;Núñez;gold;03/04/2099\n"
    )
    with desk.page.expect_file_chooser() as chooser:
        desk.tap("Upload a list")
    chooser.value.set_files(tmp_path / "export.csv")
    desk.sees("Say what the marked columns hold")
    desk.tap("Ref", "ID or member number", "Day first")
    desk.sees("What does the status “gold” mean?")
    desk.tap("Active")
    desk.sees("Which group do its new people join?")
    desk.tap("Off-peak")
    desk.inspect("import", "These are held back")
    desk.sees("Bruno Adeyemi (101)The list would widen")
    desk.tap("Apply these too", "Apply these too")
    desk.sees("Gains access")
    desk.sees("→ Feb 1, 2099")
    assert api("GET", "person", id="101")["state"] == "expired"
    desk.tap("Import", "OK")
    desk.is_on("People")
    assert api("GET", "person", id="101")["valid_until"] == "2099-02-01"
    added = api("GET", "person", id="200")
    assert (added["name"], added["groups"]) == ("Zoë Núñez", ["Off-peak"])

    desk.tap("Add a person")
    desk.fill({"ID": "201", "Name": "Ravi Menon"})
    desk.tap("PIN, to enter without a hand")
    desk.answer("PIN", "2468")
    desk.answer("PIN again", "2468")
    desk.tap("Add")
    desk.is_on("Ravi Menon")
    typed = daemon.http.post("/sim/keypad", json={"id": "201", "pin": "2468"})
    assert typed.json()["outcome"] == "accept"

    desk.visit("Visitors")
    desk.tap("New pass")
    desk.fill({"Name": "Noor Haddad"})
    desk.tap("Issue the pass")
    desk.inspect("pass", "Hand it over now")
    pin = desk.top.locator(".secret").text_content().replace(" ", "")
    assert daemon.http.post("/sim/keypad", json={"pin": pin}).json()["outcome"] == "accept"
    desk.tap("OK")
    desk.sees("Noor Haddad")

    desk.page.get_by_role("button", name="Sign out").click()
    desk.page.reload()
    desk.sign_in("9")
    links = desk.page.get_by_role("navigation").get_by_role("link")
    expect(links).to_have_text(["People", "Visitors", "Who is inside"])
