"""Generated hands, and ways to run palmgate as a user does."""

import json
import os
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

import cv2
import httpx
import numpy as np

import forked
from palmgate.access.rights import Credential, Kind
from palmgate.recognition.pipeline import acquire
from palmgate.service.hands.enrollment import Enrollee, enroll
from palmgate.service.kiosk.scanner import Reading, lit_hand
from palmgate.service.people import groups
from palmgate.service.people.removal import finish_removals
from palmgate.service.site.door import Door
from palmgate.service.site.log import LogFilter, log_records
from palmgate.service.site.site import Site
from palmgate.service.upkeep import backup
from palmgate.settings import Settings
from palmgate.store.state import State, make_state_folder
from palmgate.vision.liveness import Exposures, fit_limits, signs_of_life
from palmgate_hardware.clock import SystemClock
from palmgate_hardware.sim.camera import Exhibit, sheet_of_paper
from palmgate_hardware.sim.hands import Scene, photograph
from palmgate_hardware.sim.relief import Material

ALICE, BOB, CAROL, STRANGER = 1, 2, 3, 50


@cache
def frame(seed, placement=10, **scene):
    return photograph(seed, placement, Scene(**scene))


@cache
def hand(seed, placement=10, **scene):
    return acquire(frame(seed, placement, **scene))


def reading(image):
    return Reading(lambda: acquire(image))


def exposures(picture, material=Material.HAND, daylight=0):
    exhibit, rng = Exhibit(picture, material, daylight), np.random.default_rng(0)
    return Exposures(*(exhibit.seen(lit, 0.95, rng) for lit in ((0, 0), (1, 0), (0, 1))))


@cache
def liveness_limits():
    """As commissioned with one pale hand, in the dark."""
    lit = [lit_hand(exposures(frame(BOB, placement, tone=0.1))) for placement in range(3)]
    paper = exposures(sheet_of_paper(), Material.PRINT)
    flat = [signs_of_life(paper, hand.shape) for hand, _ in lit]
    return fit_limits([signs for _, signs in lit], flat)


def placements(seed, count=3, **scene):
    return [hand(seed, placement, **scene) for placement in range(count)]


def png(image):
    return cv2.imencode(".png", image)[1].tobytes()


def save(folder, seed, numbers=(10,), **scene):
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"{seed}-{number}.png" for number in numbers]
    for file, number in zip(files, numbers, strict=True):
        file.write_bytes(png(frame(seed, number, **scene)))
    return files


class FakeClock:
    """Starts on Monday 4 January 2027 at noon, UTC, and moves only when told to."""

    def __init__(self):
        self.time, self.uptime = datetime(2027, 1, 4, 12, tzinfo=UTC), 1000.0
        self.boot_id, self.synchronized = "first boot", True

    def wall(self):
        return self.time

    def uptime_s(self):
        return self.uptime

    def sources(self):
        return ["network"] * self.synchronized

    def advance(self, **duration):
        self.time += timedelta(**duration)
        self.uptime += timedelta(**duration).total_seconds()

    def reboot(self, time, synchronized):
        self.time, self.uptime, self.synchronized = time, 5.0, synchronized
        self.boot_id += " again"


class FakeRelay:
    def __init__(self):
        self.orders = []

    def unlock(self, seconds, *, standing=False):
        self.orders.append("standing" if standing else seconds)

    def lock(self):
        self.orders.append("lock")


def simulated_door():
    return Door(FakeRelay(), is_simulated=True)


def open_site(folder, clock=None, door=None):
    make_state_folder(folder)
    site = Site(State(folder), Settings(), clock or SystemClock(), door=door)
    finish_removals(site)
    return site


def configure(site, /, **sections):
    site.settings = Settings.model_validate({"site": {"time_zone": "UTC"}} | sections)


def set_hours(site, group, hours, **more):
    groups.set_group(site, group, groups.GroupChange(hours=hours, **more), "test")


def store_card(site, person_id, text):
    """Without checking it, as the first release did."""
    with site.state.records() as records:
        records.find_person(person_id).credentials = (Credential(Kind.CARD, text, "admin"),)


def logged(site, event):
    return [(each.person, each.reason) for each in log_records(site, LogFilter(event=event))]


def back_up(site, file, passphrase="passphrase"):
    with file.open("w+b") as output:
        backup.back_up(site, output, passphrase, "test")
    return file


def enroll_generated(site, person_id, seed, name=None, **scene):
    return enroll(site, Enrollee(person_id, "I agree.", name), placements(seed, **scene), "test")


def palmgate(*arguments, env=None):
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        process = forked.start(arguments, output, errors, env)
        try:
            status = process.wait(300)
        finally:
            process.kill()
        output.seek(0)
        errors.seek(0)
        result = subprocess.CompletedProcess(arguments, status, output.read(), errors.read())
    assert "Traceback" not in result.stderr, result.stderr
    assert "palmgate: unexpected" not in result.stderr, result.stderr
    return result


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def error_line(result):
    assert result.returncode == 2, result.stdout
    (line,) = result.stderr.splitlines()
    return line


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != "lock")
    return {file: file.read_bytes() for file in files}


def sql(state, statement):
    """Reach into a closed state's database, as an intruder or a fault would."""
    with closing(sqlite3.connect(state / "palmgate.db")) as connection, connection:
        return connection.execute(statement).fetchall()


def wait_until(condition):
    """The limit only ends a test that has hung; it measures nothing."""
    give_up_at = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < give_up_at, "gave up waiting"
        time.sleep(0.05)
    return value


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Daemon:
    def __init__(self, state, settings, env=None, port="0", fresh=False):
        self.state = state
        config = state.parent / "daemon.toml"
        config.write_text(settings)
        options = ["--state", state, "--config", config, "serve", "--simulate", "--port", port]
        ours, theirs = os.pipe()
        self._output = os.fdopen(ours)
        with os.fdopen(theirs, "w") as output:
            self.process = forked.start(options, output, env=env, fresh=fresh)
        self.url = self._output.readline().split()[2]
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        assert self.http.get("/healthz").status_code == 200

    def place(self, image):
        body = image if isinstance(image, bytes) else png(image)
        return self.http.post("/sim/place", content=body).json()

    def cli(self, *arguments, **options):
        return palmgate("--state", self.state, *arguments, **options)

    def screen(self):
        return self.http.get("/api/screen").json()["state"]

    def faults(self):
        return self.http.get("/healthz").json()["faults"]

    def relay(self):
        return [change["on"] for change in self.http.get("/sim/relay").json()]

    def settled_relay(self):
        wait_until(lambda: self.relay()[-1:] != [True])
        return self.relay()

    def log(self):
        return lines(palmgate("--state", self.state, "log", "--json"))

    def child(self, name):
        """The process ID of the door's or the camera's process."""
        for children in Path(f"/proc/{self.process.pid}/task").glob("*/children"):
            for pid in children.read_text().split():
                if f"{name}_process" in Path(f"/proc/{pid}/cmdline").read_text():
                    return int(pid)
        return None

    def close(self):
        self.http.close()
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self._output.close()
