"""Time the commands and the admin pages' requests, and the door while they run."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import httpx

from palmgate.errors import PalmgateError
from palmgate.evaluation.bench.big_site import build_site, member_list
from palmgate.evaluation.bench.daemon import process_status, running_daemon, time_placement
from palmgate.evaluation.bench.visitors import Visitor

ENTRIES_PER_PERSON = 20
REPEATS, IDLE_PLACEMENTS = 5, 30
LIBRARIES = "import cv2, sqlalchemy.orm, pydantic, typer"
_SECRETS = {"PALMGATE_PASSPHRASE": "not a secret", "PALMGATE_PIN": "1234"}
_STARTS = "--version", "status", "people list"  # which are compared with `LIBRARIES`
_COMMANDS = (
    *("clock", "alarms", "retention", "matching", "setup-code"),
    *("people list --json", "people export people.csv", "people data m00001 1.zip"),
    *("people add new", "people edit new --suspend", "people pin new", "people remove new --yes"),
    *("groups list", "groups set Night", "groups remove Night"),
    *("holidays list", "holidays add 2098-01-01", "holidays remove 2098-01-01"),
    *(
        "people rename m00003 m3",
        "people rename m3 m00003",
        "people pass Visitor --from 2098-01-01 --until 2098-01-01",
    ),
    *("inside", "visits --csv visits.csv", "passback reset", "tokens list", "log --name 4711"),
    *("lockdown on", "lockdown off", "log --person m00001"),
    *("log", "log --json", "log --csv log.csv", "log --check", "backup site.backup"),
    "--state fresh people import list.csv",
    *("people import list.csv --dry-run", "people import list.csv"),
)
_REQUESTS: dict[str, dict[str, Any] | None] = {
    **dict.fromkeys(("GET health", "GET matching", "GET settings", "GET time-zones")),
    **dict.fromkeys(("GET people", "GET people?q=zoe 7", "GET person?id=m00001")),
    **dict.fromkeys(("GET groups", "GET holidays", "GET tokens", "PUT holidays?day=2098-01-01")),
    **dict.fromkeys(("GET log", "GET log?person=m00001", "GET log?event=alarm")),
    **dict.fromkeys(("GET people?sort=state&group=Members", "GET inside", "GET import/sources")),
    **dict.fromkeys(
        ("GET log?name=zoe", "GET log?door=none", "GET log?from_time=03:00&to_time=03:01")
    ),
    f"GET log/hours?day={datetime.now(UTC):%Y-%m-%d}": None,
    "PUT person?id=m00004": {"valid_until": "2098-01-01T18:00"},
    "POST passes": {"name": "Visitor", "valid_from": "2098-01-01", "valid_until": "2098-01-01"},
    "GET log?since=2000-01-01&until=2000-12-31": None,
    "PATCH person?id=m00001": {"card": "9:9"},
    "PUT groups?name=Night": {"hours": ["sat 22:00-23:00"]},
    "PATCH settings": {"site.name": "Bench"},
    "PUT lockdown": {"on": False},
}
_LONG_COMMANDS = (
    *("people import later.csv", "people export people.csv", "log --csv log.csv"),
    *("backup site.backup", "people remove m00002 --yes", "log --check"),
)


@dataclass(frozen=True)
class Timing:
    work: str
    ms: float
    in_d: float
    cpu_ms: float | None = None
    memory_mb: int | None = None
    times_idle: float | None = None


def time_administration(folder: Path, people: int, admin: Visitor) -> Iterator[Timing]:
    folder.mkdir()
    state, photo = folder / "state", admin.probes[0]
    token = build_site(state, people, people * ENTRIES_PER_PERSON, admin)
    for name, last_day in (("list.csv", "2099-06-30"), ("later.csv", "2099-12-31")):
        (folder / name).write_bytes(member_list(people - 1, last_day))
    d_s = statistics.median(_seconds(partial(cv2.imread, str(photo))) for _ in range(20))

    def timing(work: str, seconds: float, **more: Any) -> Timing:
        return Timing(work, round(1000 * seconds, 1), round(seconds / d_s, 1), **more)

    def run(work: str, *arguments: str) -> Timing:
        seconds, cpu_s, memory_mb = _run(folder, arguments)
        return timing(work, seconds, cpu_ms=round(1000 * cpu_s), memory_mb=memory_mb)

    def command(line: str) -> Timing:
        return run(f"palmgate {line}", "-m", "palmgate", *line.split())

    # In turns, so that a slow spell of the machine falls on all alike.
    rounds = [[run(LIBRARIES, "-c", LIBRARIES), *map(command, _STARTS)] for _ in range(REPEATS)]
    for runs in zip(*rounds, strict=True):
        yield sorted(runs, key=lambda each: each.cpu_ms or 0)[REPEATS // 2]
    yield from map(command, _COMMANDS)
    with running_daemon(state) as (pid, http):
        http.headers["Authorization"] = f"Bearer {token}"
        for request, body in _REQUESTS.items():
            ask = partial(_request, http, request, body)
            yield timing(request, statistics.median(_seconds(ask) for _ in range(REPEATS)))
        for request in ("GET people.csv", "GET log.csv"):
            seconds = _seconds(partial(_request, http, request, None))
            yield timing(request, seconds, memory_mb=process_status(pid, "VmHWM") * 1024 // 10**6)

        place = partial(time_placement, http, photo.read_bytes())
        place()  # the first one loads the model, and teaches it
        idle = [place() for _ in range(IDLE_PLACEMENTS)]
        yield timing("a placement, median", idle_s := statistics.median(idle))
        work = "the slowest placement with nothing else running"
        yield timing(work, max(idle), times_idle=round(max(idle) / idle_s, 2))
        for line in _LONG_COMMANDS:
            with ThreadPoolExecutor() as pool:
                working, slowest_s = pool.submit(command, line), place()
                while not working.done():
                    slowest_s = max(slowest_s, place())
                working.result()
            work = f"the slowest placement during {line}"
            yield timing(work, slowest_s, times_idle=round(slowest_s / idle_s, 2))


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _run(folder: Path, arguments: tuple[str, ...]) -> tuple[float, float, int]:
    """A Python process's seconds, seconds of CPU, and peak megabytes."""
    settings, started = _SECRETS | {"PALMGATE_STATE": "state"}, time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | settings,
        stdout=subprocess.DEVNULL,
    ) as process:
        peak_kb = 0
        # Read as it goes, since the kernel's own count starts at this process's size.
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(IndexError, OSError):  # it is ending
                peak_kb = process_status(process.pid, "VmHWM")
            time.sleep(0.01)
    _, status, usage = ended
    if os.waitstatus_to_exitcode(status) not in (0, 1):  # `status` exits with 1 for a warning
        raise PalmgateError(f"the benchmark's `{' '.join(arguments)}` failed")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_kb * 1024 // 10**6


def _request(http: httpx.Client, request: str, body: dict[str, Any] | None) -> None:
    method, path = request.split(" ", 1)
    with http.stream(method, f"/api/admin/{path}", json=body) as response:
        for _ in response.raise_for_status().iter_raw():
            pass
