"""For each line of input, forks a writer and kills it that share of the way through its work.

Forking spares 200 start-ups. Recognition is done once beforehand, since it writes nothing.
"""

import os
import signal
import sys
import time
from pathlib import Path
from uuid import uuid4

import cv2

from palmgate.recognition.model import train
from palmgate.recognition.pipeline import acquire
from palmgate.service.hands import enrollment
from palmgate.service.site.site import Site
from palmgate.settings import Settings
from palmgate.store.state import State
from palmgate_hardware.clock import SystemClock
from palmgate_hardware.sim.hands import photograph

cv2.setNumThreads(0)
hands = [acquire(photograph(1, number)) for number in range(3)]
model = train(hands)
enrollment.train = lambda _: model
enrollment.refuse_anothers_hand = lambda *_: False


def write():
    site = Site(State(Path(sys.argv[1])), Settings(), SystemClock())
    name = str(uuid4())
    enrollment.enroll(site, enrollment.Enrollee(name, "I agree."), hands[:1], "test")
    os.write(1, f"{name}\n".encode())
    site.journal.record_or_fail(site.journal.entry("denied", "test", reason=f"after {name}"))
    os.write(1, f"after {name}\n".encode())
    site.close()


def fork(work):
    if (pid := os.fork()) == 0:
        try:
            work()
        finally:
            os._exit(0)
    return pid


def forever():
    while True:
        write()


write()
started = time.monotonic()
os.waitpid(fork(write), 0)
cycle_s = time.monotonic() - started
for line in sys.stdin:
    pid = fork(forever)
    time.sleep(1.5 * cycle_s * float(line))
    os.kill(pid, signal.SIGKILL)
    assert os.WIFSIGNALED(os.waitpid(pid, 0)[1]), "the writer failed by itself"
    os.write(1, b"killed\n")
