"""From the first run to an enrolled hand."""

import subprocess

from playwright.sync_api import expect

from forked import PALMGATE
from support import (
    BOB,
    CAROL,
    STRANGER,
    frame,
    lines,
    palmgate,
    save,
)
from web.screens import PASSWORD, as_admin


def setup_code(state):
    return "".join(filter(str.isdigit, palmgate("--state", state, "setup-code").stdout))


def test_first_run_then_enrollment(tmp_path, start_daemon, open_screen, size):
    daemon = start_daemon(tmp_path / "new")
    screen = open_screen(daemon.url, size)
    screen.inspect("first-run", "not set up yet")
    screen.tap("Enter setup code")
    screen.answer("Setup code", "000")
    screen.inspect("wrong-code", "Wrong setup code")
    screen.tap("Cancel", "Enter setup code")
    screen.answer("Setup code", setup_code(daemon.state))
    screen.inspect("setup", "Restore a backup")
    screen.tap("Set up this door", "Site name")
    screen.answer("Site name", "Lab")
    screen.tap("Time zone", "The Americas")
    screen.look("cities", "Buenos Aires, Argentina")
    screen.tap("New York")
    screen.sees("America/New York")
    screen.tap("Time zone", "Type a city")
    screen.answer("Time zone", "berlin", confirm=None)
    screen.inspect("time-zone", "Europe/Berlin")
    screen.tap("OK", "Clock")
    screen.top.get_by_role("button", name="Time:").tap()
    screen.pick_time("09:41")
    screen.tap("OK")
    screen.inspect("setup-site", ", 09:41")
    screen.tap("The time is right")
    screen.inspect("setup-mode", "Add a PIN")
    screen.tap("Hand alone", "ID")
    screen.answer("ID", "1")
    screen.tap("Password")
    screen.answer("Password", PASSWORD)
    screen.answer("Password again", PASSWORD)
    screen.inspect("setup-admin", "The admin")
    screen.tap("Finish")
    screen.inspect("menu", "Sign out")

    screen.tap("Enroll", "ID")
    screen.answer("ID", "042")
    screen.tap("Name")
    screen.answer("Name", "Zoë Núñez")
    screen.inspect("enroll-details", "Zoë NúñezGroupDefault group: Everyone")
    screen.double_tap("Next", gap_ms=400)
    screen.inspect("consent", "I agree that")
    screen.tap("I agree")
    screen.sees("1 of 3")
    for image, feedback in [
        (frame(CAROL, 0), "2 of 3"),
        (frame(CAROL, 0), "Lift the hand fully"),
        (frame(CAROL, 1), "3 of 3"),
        (frame(BOB), "a different hand"),
        (frame(CAROL, 2), "as a test"),
    ]:
        assert daemon.place(image)["outcome"] == "enrolling"
        screen.sees(feedback)
    screen.inspect("enroll-test", "as a test")
    daemon.place(frame(BOB))
    screen.sees("did not match")
    daemon.place(frame(CAROL, 3))
    screen.inspect("enroll-confirm", "An admin saves it")
    screen.tap("Save")
    screen.answer("Password", "guess")
    screen.inspect("enroll-password", "Wrong password")
    assert len(lines(palmgate("--state", daemon.state, "people", "list", "--json"))) == 1
    screen.answer("Password", PASSWORD)
    screen.inspect("enroll-done", "Right hand enrolled")
    assert daemon.place(frame(CAROL))["outcome"] == "enrolling"
    screen.tap("Set a PIN")
    screen.answer("PIN", "2468")
    screen.answer("PIN again", "2468")
    screen.sees("The PIN is set")
    screen.tap("OK", "Add the other hand")
    screen.sees("1 of 3")
    daemon.place(frame(BOB))
    screen.inspect("enroll-same-side", "Use the other hand")
    daemon.place(frame(BOB, left_hand=True))
    screen.tap("Cancel")  # which anyone can touch, so it signs out
    assert daemon.relay() == []
    screen.sees("Place your hand")
    assert daemon.place(frame(CAROL))["name"] == "Zoë Núñez"
    listed = lines(palmgate("--state", daemon.state, "people", "list", "--json"))
    assert [(p["id"], p["hands"], p["has_pin"]) for p in listed] == [
        ("042", ["right"], True),
        ("1", [], False),
    ]
    assert [(each["group"], each["given_by"]) for each in listed[0]["memberships"]] == [
        ("Everyone", "default")
    ]


def test_walking_away_signs_out_and_leaves_nothing(state, start_daemon, open_screen):
    daemon = start_daemon(state, "[web]\nidle_s = 8")
    screen = open_screen(daemon.url, "800x480")
    screen.sign_in("9")
    expect(screen.top.locator(".tiles button")).to_have_text(
        ["Enroll", "People", "Visitors", "Who is inside"]
    )
    screen.tap("Enroll", "ID")
    screen.answer("ID", "5")
    screen.tap("Next", "I agree")
    screen.sees("1 of 3")
    daemon.place(frame(CAROL))
    screen.sees("You will be signed out in")
    screen.sees("Place your hand")
    assert daemon.place(frame(CAROL))["outcome"] == "reject"
    assert not [entry for entry in daemon.log() if entry["person"] == "5"]


def test_an_unlisted_child_is_asked_about_before_a_guardian_consents(
    state, tmp_path, start_daemon, open_screen
):
    (tmp_path / "list.csv").write_text("id,name\n12,José")
    palmgate("--state", state, "people", "import", tmp_path / "list.csv", "--source", "club")
    daemon = start_daemon(state)
    screen = open_screen(daemon.url, "800x480")
    screen.sign_in()
    screen.tap("Enroll", "Next")
    screen.sees("IDThis is needed")
    screen.tap("ID")
    screen.answer("ID", "13")
    screen.tap("Next")
    screen.look("unlisted", "13 is on no member list")
    assert not daemon.screen()["enrolling"]
    screen.tap("Enroll anyway", "Guardian")
    screen.answer("Guardian", "Eva")
    screen.look("guardian", "For Eva to read and answer, on behalf of 13")
    screen.tap("I agree")
    for number, next_step in enumerate(["1 of 3", "2 of 3", "3 of 3", "as a test"]):
        screen.sees(next_step)
        daemon.place(frame(CAROL, number))
    screen.tap("Save")
    screen.answer("Password", PASSWORD)
    screen.sees("Right hand enrolled")
    assert as_admin(daemon, "GET", "person?id=13")["guardian"] == "Eva"


def test_the_demo(open_screen, tmp_path, monkeypatch):
    for display in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(display, raising=False)
    with subprocess.Popen([*PALMGATE, "demo"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(line for line in demo.stdout if "http" in line).split()[4]
            assert "password" in demo.stdout.readline()
            screen = open_screen(url, "demo")
            walk_up = screen.page.frame_locator("iframe").locator("#walk-up")
            expect(walk_up).to_contain_text("Place your hand")  # or it could miss the welcome
            screen.tap("Member 002")
            expect(walk_up).to_contain_text("Demo member 2")
            screen.inspect("simulator", "Pulses so far: 2")
            screen.page.locator("input[type=file]").set_input_files(save(tmp_path, STRANGER))
            screen.sees("Last placement: reject")
            screen.tap("Use a webcam")
            expect(screen.page.locator("video")).to_have_js_property("readyState", 4)
            screen.tap("Lay what the webcam sees")
            screen.sees("Last placement: retry")
        finally:
            demo.terminate()
    assert demo.returncode == 0
