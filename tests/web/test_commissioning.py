from playwright.sync_api import expect

from palmgate_hardware.sim.hands import FRAME_SIZE_PX, ORIGIN_PX, PEGS_MM, PX_PER_MM
from support import ALICE, CAROL, frame, png


def test_commissioning_by_touch(state, start_daemon, open_screen, size):
    daemon = start_daemon(state, "[door]\nunlock_s = 0.3\n[gpio]\ndoor_contact = 20")
    http, screen = daemon.http, open_screen(daemon.url, size)
    screen.sign_in()
    screen.tap("Settings", "Commission")
    screen.sees("No hand in view")
    expect(screen.top.locator("meter")).to_have_attribute("value", "0")
    http.put("/sim/view", content=png(frame(ALICE)))
    screen.inspect("rig-aim", "in view and sharp")

    screen.tap("Autofocus", "Next", "Measure")
    screen.sees("That did not work")
    screen.tap("OK")
    http.put("/sim/view/paper")
    screen.tap("Measure")
    screen.inspect("rig-light", "both lamps work")
    http.delete("/sim/view")
    screen.tap("Next", "Measure")
    screen.sees("A moved camera")

    screen.tap("Next")
    picture = screen.page.get_by_alt_text("The camera's picture")
    box = picture.bounding_box()
    for x in (0.2, 0.8):
        picture.tap(position={"x": x * box["width"], "y": 20})
    screen.tap("Set the scale", "OK")
    screen.sees("mm wide")
    screen.tap("Erase")
    expect(screen.control("Next")).to_be_disabled()
    expect(screen.top).not_to_contain_text("mm wide")
    for x, y in (ORIGIN_PX + PEGS_MM * PX_PER_MM) / FRAME_SIZE_PX * (box["width"], box["height"]):
        picture.tap(position={"x": x, "y": y})
    screen.tap("Set the scale")
    screen.answer("Millimeters from first to last", "110")
    screen.inspect("rig-pegs", "mm wide")

    screen.double_tap("Next", gap_ms=250)
    for peg in range(5):
        http.put("/sim/pegs", json={"touched": [peg]})
        screen.page.get_by_role("img", name=f"{peg + 1} of 5 pegs touched").wait_for()
    http.put("/sim/pegs", json={"touched": []})
    screen.inspect("rig-touch", "Every peg works")

    screen.tap("Next")
    for count, seed in enumerate((ALICE, CAROL, CAROL), 1):
        http.put("/sim/view", content=png(frame(seed, count)))
        screen.tap("Measure")
        screen.sees(f"Measured: {count}")
        expect(screen.control("Measure")).to_be_disabled()
        http.delete("/sim/view")
    screen.inspect("rig-hands", "Real hands")
    assert daemon.relay() == []

    screen.tap("Next", "Pulse the relay")
    http.post("/sim/door", json={"open": True})
    screen.inspect("rig-door", "The contact works")
    http.post("/sim/door", json={"open": False})
    screen.tap("Next")
    screen.inspect("rig-time", "The network keeps the time")
    screen.tap("Save")
    screen.inspect("rig-done", "now check for a real hand")
    fake = http.post("/sim/place?material=print", content=png(frame(ALICE))).json()
    assert fake["reason"] == "not_live"
    assert daemon.place(frame(ALICE))["person"] == "007"
    assert daemon.settled_relay() == [True, False] * 2


def test_an_idle_installer_is_warned_that_the_work_would_be_lost(state, start_daemon, open_screen):
    screen = open_screen(start_daemon(state, "[web]\nidle_s = 12").url, "800x480")
    screen.sign_in()
    screen.tap("Settings", "Commission")
    screen.look("idle-warning", "is not saved yet")
    screen.tap("Stay signed in", "Next")
    screen.sees("2 of 8")
