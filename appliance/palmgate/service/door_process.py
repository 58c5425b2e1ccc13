"""The only code that drives the relay. It touches no disk, no OpenCV and no network.

It ends, with the relay off, when the main process does.
"""

import signal
import sys
import time
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import Any

from palmgate.access.lock import Lock
from palmgate.service.child import line_to_parent
from palmgate.service.door_orders import DoorSetup, Order, RelayChange, Report
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.pins import Output, pin_factory
from palmgate_systemd.notify import notify

TICK_S = 0.02
WATCHDOG_EVERY_S = 0.5


def run(line: "Connection[Any, Any]", relay: Output) -> None:
    lock, changes, fed_at = Lock(), [], 0.0
    while True:
        order: Order | None = line.recv() if line.poll(TICK_S) else None
        now, obeyed = time.monotonic(), False
        if order:
            lock.hear(order.sent_at, now)
            if order.lock:
                lock.lock()
            elif order.unlock_s is not None:
                obeyed = lock.unlock(order.unlock_s, order.sent_at, now)
        if lock.unlocked(now) != relay.on:
            relay.set(lock.unlocked(now))
            changes.append(RelayChange(now, relay.on))
        if order:
            # One small answer to each order, so this never fills the line and blocks.
            line.send(Report(obeyed and relay.on, changes))
            changes = []
        if now - fed_at > WATCHDOG_EVERY_S:
            notify("WATCHDOG=1")
            fed_at = now


def main() -> None:
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())  # by default the relay would stay as it is
    line = line_to_parent()
    with suppress(EOFError, ConnectionError):
        setup: DoorSetup = line.recv()
        try:
            relay = Output(pin_factory(simulate=setup.simulate, chip=setup.chip), setup.relay_pin)
        except DeviceError as error:
            line.send(error)
            return
        with closing(relay):
            line.send(None)
            run(line, relay)


if __name__ == "__main__":
    main()
