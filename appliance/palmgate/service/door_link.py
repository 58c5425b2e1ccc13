"""The main process's end of the door."""

import threading
import time
from collections import deque
from queue import SimpleQueue
from typing import Any

from palmgate.access.door import STALE_S, DoorEvent, DoorInputs
from palmgate.service.child import Child
from palmgate.service.door_orders import DoorSetup, DoorState, Order, RelayChange, Report
from palmgate_hardware.errors import DeviceError

DOOR_MODULE = "palmgate.service.door_process"
HEARTBEAT_S, LOCKED_HEARTBEAT_S = 0.1, 0.25
HISTORY_LENGTH = 100_000  # only the simulator shows it


class DoorLink:
    def __init__(self, setup: DoorSetup) -> None:
        self._setup = setup
        self._turn = threading.Lock()
        self._history: deque[RelayChange] = deque(maxlen=HISTORY_LENGTH * setup.simulate)
        self.state = DoorState()
        self.events: SimpleQueue[DoorEvent] = SimpleQueue()
        self._child = self._start()

    def unlock(self, seconds: float, *, standing: bool = False) -> None:
        """Returns once the relay is on. Otherwise raises `DeviceError`."""
        if not self._order(unlock_s=seconds, standing=standing).fired:
            raise DeviceError("the door process did not unlock")

    def lock(self) -> None:
        self._order(lock=True)

    def heartbeat(self) -> None:
        """Call this every `HEARTBEAT_S`, or the door locks. It also replaces a dead process."""
        if not self._child.alive:
            self._child = self._start()
            raise DeviceError("the door process had stopped, and was started again")
        self._order()

    def simulate(self, inputs: DoorInputs) -> None:
        self._order(simulated_inputs=inputs)

    def history(self) -> list[RelayChange]:
        with self._turn:
            return list(self._history)

    def close(self) -> None:
        with self._turn:
            self._child.stop()

    def _start(self) -> Child:
        child = Child(DOOR_MODULE, "the door process")
        child.set_up(self._setup)
        with self._turn:
            if self._history and self._history[-1].on:  # claiming the pin has turned it off
                self._history.append(RelayChange(time.monotonic(), False))
        return child

    def _order(self, **what: Any) -> Report:
        with self._turn:
            order = Order(time.monotonic(), **what)
            report: Report = self._child.ask(order, timeout_s=2 * STALE_S)
            self._history.extend(report.changes)
            self.state = report.state
            for event in report.events:
                self.events.put(event)
            return report
