"""A visitor for the simulated kiosk, who works its camera and mock pins as a hand would."""

import queue
import threading
import time

from palmgate.errors import PalmgateError
from palmgate.service.entrance import Attempt
from palmgate.service.kiosk import PEG_POLL_S, Kiosk
from palmgate.vision.arrays import Image

PATIENCE_S = 60.0


class Simulator:
    def __init__(self, kiosk: Kiosk) -> None:
        self.kiosk = kiosk
        self._platform = threading.Lock()
        self._attempts: queue.SimpleQueue[Attempt] = queue.SimpleQueue()
        kiosk.on_placement.append(self._attempts.put)

    def place(self, frame: Image, step_s: float = 0) -> Attempt:
        """Lay a hand on the pegs, wait for the decision, and lift it.

        With `step_s`, it goes peg by peg and lingers, slowly enough to watch.
        """
        with self._platform:
            give_up_at = time.monotonic() + PATIENCE_S
            while not self.kiosk.trigger.armed and time.monotonic() < give_up_at:
                time.sleep(PEG_POLL_S)
            while not self._attempts.empty():
                self._attempts.get()
            self.kiosk.camera.show(frame)
            try:
                for peg in self.kiosk.pegs:
                    peg.simulate(closed=True)
                    time.sleep(step_s)
                attempt = self._attempts.get(timeout=PATIENCE_S)
                time.sleep(3 * step_s)
                return attempt
            except queue.Empty:
                raise PalmgateError("the kiosk did not decide") from None
            finally:
                for peg in self.kiosk.pegs:
                    peg.simulate(closed=False)
                self.kiosk.camera.show(None)
