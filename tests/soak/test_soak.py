"""The real daemon through many placements, while admins enroll, remove and back up."""

import os
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import count
from pathlib import Path

import cv2
import pytest

from palmgate.evaluation.bench.daemon import family, process_status
from palmgate.service.control.calls import connect
from palmgate.service.hands import enrollment
from palmgate.service.people import removal
from palmgate.service.upkeep import backup
from support import ALICE, BOB, STRANGER, frame, placements, wait_until

pytestmark = pytest.mark.soak
PLACEMENTS = int(os.environ.get("PALMGATE_SOAK", 20_000))
SETTINGS = """
[door]
unlock_s = 0.2
[pegs]
steady_s = 0.05
lift_s = 0.05
[lockout]
hand_failures = 1000
"""
SAMPLES = 100
ADMIN_EVERY_S = 20
GUESTS = range(10, 16)


def administer(state, done):
    """Returns how many people were enrolled. Each is removed again three turns later."""
    with connect(state, None) as call:
        for turn in count():
            guest = enrollment.Enrollee(f"guest {turn}", "I agree.")
            call(enrollment.enroll, guest, placements(GUESTS[turn % len(GUESTS)]), "soak")
            if turn >= 3:
                call(removal.remove_person, f"guest {turn - 3}", "soak")
            if turn % 5 == 0:
                with tempfile.TemporaryFile() as output:
                    call(backup.back_up, output, "a passphrase", "soak")
            if done.wait(ADMIN_EVERY_S):
                return turn + 1
    return 0


def resources(daemon):
    pids = family(daemon.process.pid)
    return (
        sum(process_status(pid, "VmRSS") for pid in pids) * 1024 / 1e6,
        sum(process_status(pid, "Threads") for pid in pids),
        sum(len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in pids),
    )


def test_nothing_grows_and_the_log_agrees_with_the_relay(state, broker, start_daemon):
    def jpeg(image):
        return cv2.imencode(".jpg", image)[1].tobytes()

    # Members and others take turns, so that one pulse has ended before the next begins.
    visits = [
        (jpeg(image), expected)
        for n in range(10, 14)
        for image, expected in (
            (frame(ALICE, n), ("accept", "007")),
            (frame(STRANGER + n), ("reject", None)),
            (frame(BOB, n), ("accept", "7")),
            (frame(ALICE, n) // 16, ("retry", None)),
        )
    ]
    listener, daemon = (
        broker.listen(),
        start_daemon(state, SETTINGS + broker.settings(), fresh=True),
    )
    done, samples, to_wall = threading.Event(), [], time.time() - time.monotonic()
    with ThreadPoolExecutor() as pool:
        admin = pool.submit(administer, state, done)
        try:
            for number in range(PLACEMENTS):
                photo, expected = visits[number % len(visits)]
                if expected[0] == "accept":
                    wait_until(lambda: not daemon.http.get("/sim/door").json()["unlocked"])
                attempt = daemon.place(photo)
                assert (attempt["outcome"], attempt["person"]) == expected, (number, attempt)
                if number % (PLACEMENTS // SAMPLES) == 0:
                    samples.append(resources(daemon))
                    print(number, *samples[-1])
        finally:
            done.set()

    assert daemon.settled_relay() == [True, False] * (PLACEMENTS // 2)
    changes, log = daemon.http.get("/sim/relay").json(), daemon.log()
    attempts = [each for each in log if each["event"] in ("granted", "denied", "retry")]
    assert len(attempts) == PLACEMENTS
    for entry, on, off in zip(attempts[::2], changes[::2], changes[1::2], strict=True):
        assert entry["event"] == "granted"
        assert abs(datetime.fromisoformat(entry["at"]).timestamp() - on["at"] - to_wall) < 1
        assert off["at"] > on["at"]
    assert not [each for each in log if each["event"] in ("fault", "unlocked")]
    assert daemon.cli("log", "--check").returncode == 0
    wait_until(lambda: len(listener.heard("/event")) >= PLACEMENTS)
    assert [each["seq"] for each in listener.events()] == [each["seq"] for each in attempts]

    early, late = (
        [statistics.median(column) for column in zip(*part, strict=True)]
        for part in (samples[20:40], samples[-20:])
    )
    pulses_s = [off["at"] - on["at"] for on, off in zip(changes[::2], changes[1::2], strict=True)]
    print(f"{admin.result()} enrollments; MB, threads and handles went from {early} to {late}")
    print(f"pulses of 0.2 s lasted {min(pulses_s):.3f} to {max(pulses_s):.3f} s")
    assert late[0] < 1.05 * early[0]
    assert late[1] <= early[1]
    assert late[2] <= early[2]
