import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from playwright.sync_api import expect

from palmgate_hardware.sim.hands import empty_platform
from support import (
    ALICE,
    BOB,
    CAROL,
    PALMGATE,
    STRANGER,
    back_up,
    frame,
    lines,
    open_site,
    palmgate,
    png,
    save,
)
from web.screens import PASSWORD

LONG_UNLOCK = "[door]\nunlock_s = 60"


def test_walking_up(state, start_daemon, open_screen, size):
    daemon = start_daemon(state, LONG_UNLOCK)
    screen = open_screen(daemon.url, size)
    screen.inspect("idle", "Place your hand")
    screen.page.evaluate(
        """() => { window.seen = new Set(); new MutationObserver(() => {
            seen.add(document.querySelector(".headline").textContent);
            const picture = document.querySelector("img")?.naturalWidth;
            if (picture && document.querySelector(".pegs .on")) seen.add("preview");
        }).observe(document.body, { childList: true, subtree: true, attributes: true }) }"""
    )
    with ThreadPoolExecutor() as pool:
        pool.submit(daemon.http.post, "/sim/place?slowly=true", content=png(frame(STRANGER)))
        screen.inspect("denied", "Not recognized")
    assert {"Spread your fingers against the pegs", "preview"} <= set(
        screen.page.evaluate("[...seen]")
    )
    daemon.place(empty_platform())
    screen.inspect("retry", "Lay your hand flat")
    screen.tap("ID and PIN")
    screen.answer("Your ID", "7")
    screen.answer("Your PIN", "1234", confirm=None)
    screen.inspect("keypad", "Your PIN")
    screen.tap("OK")
    screen.sees("Your hand is needed")
    assert daemon.relay() == []
    daemon.place(frame(ALICE))
    screen.inspect("granted", "WelcomeAlice")

    daemon.place(frame(BOB))
    screen.sees("WelcomeBob")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        screen.inspect("out-of-service", "Out of service")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    screen.sees("Place your hand")


def test_modes_that_need_the_keypad_and_another_language(state, start_daemon, open_screen, size):
    daemon = start_daemon(state, f'{LONG_UNLOCK}\nmode = "hand_then_pin"')
    screen = open_screen(daemon.url, size)
    screen.sees("Place your hand")
    daemon.place(frame(BOB))
    screen.answer("Your PIN", "1234")
    screen.sees("WelcomeBob")
    daemon.close()
    settings = f'{LONG_UNLOCK}\nmode = "id_then_hand"\n[site]\nlanguage = "de"'
    daemon = start_daemon(state, settings, port=daemon.url.rpartition(":")[2])
    screen.inspect("idle-german", "Oder Karte vorhalten")
    screen.tap("Kennung eingeben")
    screen.answer("Ihre Kennung", "007")
    screen.sees("Jetzt die Hand auflegen")
    assert daemon.place(frame(ALICE))["person"] == "007"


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
    screen.tap("Time zone")
    screen.answer("Time zone", "berl", confirm=None)
    screen.inspect("time-zone", "Europe/Berlin")
    screen.tap("Europe/Berlin", "Clock", "OK")
    screen.answer("Time", "09:41")
    screen.inspect("setup-site", " 09:41")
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
    screen.answer("Name", "Zoë Núñez", confirm=None)
    screen.inspect("keyboard", "Name")
    screen.tap("OK")
    screen.inspect("enroll-details", "Zoë Núñez")
    screen.tap("Next")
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
    screen.tap("Add the other hand")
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


def test_administering_by_touch(state, start_daemon, open_screen, size):
    stick = state.with_name("state-stick")
    stick.mkdir()
    (stick / "list.csv").write_text("id;name;valid_until\n12;José;01/02/2099")
    daemon = start_daemon(state)
    daemon.place(frame(STRANGER))
    screen = open_screen(daemon.url, size)
    screen.tap("Admin")
    screen.inspect("sign-in", "For admins")
    screen.tap("Back")
    screen.sign_in()

    screen.tap("Groups and hours", "New group")
    screen.answer("Name", "Day")
    screen.tap("Add hours", "Sat")
    screen.inspect("hours", "✓ Sat")
    screen.tap("Save")
    screen.inspect("group", "Sat 08:00-18:00")
    screen.tap("Back", "New holiday")
    screen.answer("Holiday", "2027-12-25")
    screen.answer("Name", "")
    screen.inspect("groups", "2027-12-25")

    screen.tap("Back", "Backup and import")
    screen.inspect("data", "Member list")
    screen.tap("Import from the USB stick", "list.csv", "Leave them as they are", "Day first")
    screen.inspect("import", "What would change")
    screen.tap("Import", "OK", "Back up to the USB stick")
    screen.answer("Passphrase", "12345678")
    screen.answer("Passphrase again", "12345678")
    screen.sees("Saved as")
    assert len(list(stick.glob("*.backup"))) == 1

    screen.tap("OK", "Back", "People")
    screen.inspect("people", "<b>x</b>")
    screen.tap("Search")
    screen.answer("Search", "jose")
    screen.sees("(1)")
    screen.tap("José", "Group", "Day", "Suspend")
    screen.inspect("person", "Let back in")
    screen.sees("2099-02-01")
    screen.tap("Remove")
    screen.inspect("remove", "cannot be undone")
    screen.tap("Remove")
    screen.sees("(0)")
    screen.tap("Back")
    screen.sees("People (3)")

    screen.tap("Back", "Door", "Unlock once", "OK", "Start lockdown")
    screen.sees("Nobody can enter")
    screen.tap("Start lockdown")
    screen.inspect("door", "End lockdown")
    assert daemon.settled_relay() == [True, False]
    screen.tap("Back", "Log")
    screen.inspect("log", "Lockdown")
    screen.tap("Event", "Denied")
    screen.sees("does not match")
    screen.tap("Back", "Health")
    screen.inspect("health", "no automatic backup")
    screen.tap("Back", "Settings")
    screen.inspect("settings", "Seconds unlocked")
    screen.tap("Language", "Deutsch", "Zurück")
    screen.inspect("menu-german", "Abmelden")
    screen.tap("Abmelden")
    screen.inspect("lockdown", "Die Tür ist gesperrt")


def test_walking_away_signs_out_and_leaves_nothing(state, start_daemon, open_screen):
    daemon = start_daemon(state, "[web]\nidle_s = 8")
    screen = open_screen(daemon.url, "800x480")
    screen.sign_in("9")
    expect(screen.top.locator(".tiles button")).to_have_text(["Enroll", "People"])
    screen.tap("Enroll", "ID")
    screen.answer("ID", "5")
    screen.tap("Next", "I agree")
    screen.sees("1 of 3")
    daemon.place(frame(CAROL))
    screen.sees("Place your hand")
    assert daemon.place(frame(CAROL))["outcome"] == "reject"
    assert not [entry for entry in daemon.log() if entry["person"] == "5"]


def test_a_new_kiosk_restores_a_backup_from_a_stick(state, tmp_path, start_daemon, open_screen):
    (tmp_path / "new-stick").mkdir()
    with closing(open_site(state)) as site:
        back_up(site, tmp_path / "new-stick/site.backup", "12345678")
    daemon = start_daemon(tmp_path / "new")
    screen = open_screen(daemon.url, "800x480")
    screen.tap("Enter setup code")
    screen.answer("Setup code", setup_code(daemon.state))
    screen.tap("Restore a backup", "site.backup")
    screen.answer("Passphrase", "12345678")
    screen.inspect("restored", "3 people")
    screen.tap("OK")
    screen.sees("Place your hand")
    screen.sign_in()
    assert daemon.place(frame(BOB))["person"] == "7"


def test_from_a_desk(state, start_daemon, open_screen, tmp_path):
    screen = open_screen(f"{start_daemon(state).url}/admin", "desk")
    screen.sign_in()
    screen.inspect("menu", "People")
    screen.tap("Backup and import")
    (tmp_path / "list.csv").write_text("id,name\n12,José")
    with screen.page.expect_file_chooser() as chooser:
        screen.tap("Upload a list")
    chooser.value.set_files(tmp_path / "list.csv")
    screen.tap("Suspend them")
    screen.inspect("import", "7, 9")
    screen.tap("Import", "OK")
    with screen.page.expect_download() as download:
        screen.tap("Download the list")
    assert "12,José" in download.value.path().read_text()
    screen.tap("Back", "Settings", "API tokens", "Add")
    screen.answer("Name", "<b>x</b>")
    screen.tap("OK")
    screen.inspect("tokens", "<b>x</b>")


def test_the_demo(open_screen, tmp_path, monkeypatch):
    for display in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(display, raising=False)
    with subprocess.Popen([*PALMGATE, "demo"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(line for line in demo.stdout if "http" in line).split()[4]
            assert "password" in demo.stdout.readline()
            screen = open_screen(url, "demo")
            screen.tap("Member 002")
            expect(screen.page.frame_locator("iframe").locator("#walk-up")).to_contain_text(
                "Demo member 2"
            )
            screen.inspect("simulator", "Relay on")
            screen.page.locator("input[type=file]").set_input_files(save(tmp_path, STRANGER))
            screen.sees("Last placement: reject")
            screen.tap("Use a webcam")
            expect(screen.page.locator("video")).to_have_js_property("readyState", 4)
            screen.tap("Lay what the webcam sees")
            screen.sees("Last placement: retry")
        finally:
            demo.terminate()
    assert demo.returncode == 0
