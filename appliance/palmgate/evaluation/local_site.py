"""A hub and simulated doors on this computer, as real daemons, for the demo and the benchmark."""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import httpx

from palmgate.errors import PalmgateError
from palmgate.service.control.calls import Caller, connect
from palmgate.service.hub import doors
from palmgate.service.hub.broker import nats_server
from palmgate.service.hub.identity import make_hub
from palmgate.service.site.site import Site
from palmgate.service.upkeep.status import status
from palmgate.service.uplink.joining import join
from palmgate.settings import SETTINGS_FILE, Settings
from palmgate.store import facts
from palmgate.store.state import State, make_state_folder
from palmgate_hardware.clock import SystemClock

ACTOR = "demo"
LOOPBACK = "127.0.0.1"
PATIENCE_S, STOP_S = 120.0, 30.0
SIMULATED_DOOR, HUB = ("serve", "--simulate"), ("hub", "serve")

Found = TypeVar("Found")


def wait_for(
    what: str, find: Callable[[], Found], every_s: float = 0.05, patience_s: float = PATIENCE_S
) -> Found:
    """Returns the first thing found that is true."""
    give_up_at = time.monotonic() + patience_s
    while not (found := find()):
        if time.monotonic() > give_up_at:
            raise PalmgateError(f"gave up waiting for {what}")
        time.sleep(every_s)
    return found


@contextmanager
def demo_site(state: Path) -> Iterator[Site]:
    """A state that no real door will serve, opened while no daemon has it."""
    make_state_folder(state)
    with closing(Site(State(state), Settings(), SystemClock())) as site:
        site.state.facts.set(facts.DEMO, "yes")
        yield site


class Node:
    """One daemon. It keeps its port when it starts again, and never outlives this process."""

    def __init__(self, state: Path, command: Sequence[str], port: int = 0) -> None:
        self.state, self.name, self._command, self._port = state, state.name, command, port
        self._process: subprocess.Popen[str] | None = None

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    def start(self) -> None:
        """Returns once it is ready."""
        palmgate = sys.executable, "-m", "palmgate", "--state", str(self.state)
        self._process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "TERM", *palmgate, *self._command, f"--port={self._port}"],
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C is for us, and we stop them in order
        )
        assert self._process.stdout
        if not (announced := self._process.stdout.readline().split()):
            raise PalmgateError(f"the daemon of {self.name!r} did not start")
        self.url, self._port = announced[2], int(announced[2].rpartition(":")[2])
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE_S, trust_env=False)
        with connect(self.state, self._not_running) as call:
            self.call: Caller = call

    def close(self) -> None:
        if self._process:
            self._process.terminate()
            try:
                self._process.wait(STOP_S)
            finally:
                self.kill()

    def kill(self) -> None:
        if process := self._process:
            self._process = None
            with process:
                process.kill()

    def _not_running(self) -> Site:
        raise PalmgateError(f"the daemon of {self.name!r} has stopped")


class LocalSite:
    """Fill `hub.state` first if you like, then call `start`."""

    def __init__(self, folder: Path, port: int = 0) -> None:
        nats_server()  # which says how to get it, before any work is done
        self.folder, self.hub = folder, Node(folder / "hub", HUB, port)
        self.doors: list[Node] = []
        with socket.create_server((LOOPBACK, 0)) as probe:
            self.address = f"{LOOPBACK}:{probe.getsockname()[1]}"

    def start(self, settings: str = "") -> None:
        with demo_site(self.hub.state) as site:
            make_hub(site, self.address, ACTOR)
        (self.hub.state / SETTINGS_FILE).write_text(settings)
        self.hub.start()

    def close(self) -> None:
        for node in (*self.doors, self.hub):
            node.close()

    def invite(self, name: str, *, for_everyone: bool) -> str:
        return self.hub.call(doors.invite, name, for_everyone, ACTOR).invitation

    def add_door(self, name: str, invitation: str, settings: str) -> Node:
        door = Node(self.folder / name, SIMULATED_DOOR)
        with demo_site(door.state) as site:
            join(site, invitation, ACTOR)
        (door.state / SETTINGS_FILE).write_text(settings)
        self.doors.append(door)
        door.start()
        return door

    def wait_until_confirmed(self, patience_s: float = PATIENCE_S, lockdown: bool = False) -> None:
        """Until every door that is not revoked has every change, and is in lockdown or not."""

        def have_confirmed() -> bool:
            listed = self.hub.call(doors.list_doors)
            return all(
                each.online and not each.pending and each.in_lockdown == lockdown
                for each in listed
                if each.state != "revoked"
            )

        wait_for("the doors to confirm", have_confirmed, 0.2, patience_s)

    def wait_for_hands(self) -> None:
        self.wait_until_confirmed()
        wait_for(
            "the hands to arrive",
            lambda: all("arriving" not in door.call(status).warnings for door in self.doors),
        )
