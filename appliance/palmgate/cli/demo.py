"""The command that shows the kiosk at work, with generated hands."""

import tempfile
import time
from pathlib import Path

import cv2
import httpx

from palmgate.cli.context import Invocation
from palmgate.cli.log import describe
from palmgate.cli.output import progress_bar
from palmgate.errors import PalmgateError
from palmgate.recognition.pipeline import acquire
from palmgate.service.enrollment import Enrollee, enroll
from palmgate.service.log import LogFilter, log_records
from palmgate.settings import DoorSettings, Settings
from palmgate.vision.arrays import Image
from palmgate_hardware.sim.hands import empty_platform, photograph

MEMBERS = {"001": 1, "002": 2, "003": 3}  # each ID's generated hand
STRANGER = 99
UNLOCK_S = 1.0


def demo() -> None:
    """Run a simulated kiosk in a temporary state: members get in, and a stranger does not."""
    from palmgate.cli.daemon import DEMO_FACT, run_daemon

    with tempfile.TemporaryDirectory(prefix="palmgate-demo-") as folder:
        invocation = Invocation(Path(folder), None)
        invocation.settings = Settings(door=DoorSettings(unlock_s=UNLOCK_S))
        with (
            run_daemon(invocation, simulate=True, port=0) as daemon,
            httpx.Client(base_url=daemon.url, timeout=60, trust_env=False) as client,
        ):
            site = daemon.kiosk.site
            site.state.set_fact(DEMO_FACT, "yes")
            for person_id, seed in progress_bar(MEMBERS.items(), len(MEMBERS), "Enrolling"):
                placements = [acquire(photograph(seed, placement)) for placement in range(3)]
                enroll(
                    site,
                    Enrollee(person_id, "A generated hand.", f"Demo member {seed}"),
                    placements,
                    "demo",
                )
            print(f"Enrolled {len(MEMBERS)} generated hands in a simulated kiosk.\n")
            _visit(client, "Member 001", photograph(MEMBERS["001"], 10), should_open=True)
            _visit(client, "A stranger", photograph(STRANGER), should_open=False)
            _visit(client, "No hand", empty_platform(), should_open=False)
            _visit(client, "Member 003", photograph(MEMBERS["003"], 10), should_open=True)
            print("\nThe log:", *map(describe, log_records(site, LogFilter())), sep="\n")


def _visit(client: httpx.Client, visitor: str, frame: Image, *, should_open: bool) -> None:
    before = len(client.get("/sim/relay").json())
    attempt = client.post("/sim/place", content=cv2.imencode(".png", frame)[1].tobytes()).json()
    time.sleep(UNLOCK_S + 0.5)
    changes = client.get("/sim/relay").json()[before:]
    if [change["on"] for change in changes] != ([True, False] if should_open else []):
        raise PalmgateError(f"the demo went wrong at '{visitor}': {attempt}, relay {changes}")
    if changes:
        open_s = changes[1]["at"] - changes[0]["at"]
        print(f"{visitor:<11} accepted as {attempt['person']}: the door opened for {open_s:.1f} s.")
    else:
        print(f"{visitor:<11} {attempt['outcome']} ({attempt['reason']}): the door stayed locked.")
