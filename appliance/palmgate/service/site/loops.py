"""The daemon's threads, none of which fails unnoticed.

A loop whose job raises is a fault, and tries again. So is one that is stuck. A thread that dies
anyway, a library's included, stops the daemon, which systemd then starts again.
"""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from palmgate.phrases import joined, say
from palmgate.service.site.journal import Journal

PART = "daemon"
RETRY_S = 1.0
REVIEW_EVERY_S = 2.0
SHOWN_S = 5.0  # at least, so that an error which comes and goes is one fault and not thousands
STUCK_AFTER_S = 30.0
logger = logging.getLogger(__name__)

Job = Callable[[], float]  # returns the seconds until its next turn


class Loop:
    """A thread that repeats one job."""

    def __init__(
        self, name: str, job: Job, wait_s: float, patience_s: float, on_error: Callable[[], None]
    ) -> None:
        self.stopping = threading.Event()
        self._name, self._job, self._patience_s, self._on_error = name, job, patience_s, on_error
        self._error, self._error_until, self._stuck_at = "", -math.inf, math.inf
        self._thread = threading.Thread(target=self._run, args=(wait_s,), name=name, daemon=True)

    @property
    def fault(self) -> str | None:
        if (now := time.monotonic()) > self._stuck_at:
            return say("job_stuck", "{job} is stuck", job=self._name)
        return (
            say("job_failed", "{job} failed: {cause}", job=self._name, cause=self._error)
            if now < self._error_until
            else None
        )

    def start(self) -> None:
        self._thread.start()

    def close(self, timeout_s: float | None = None) -> None:
        """Stop the loop, and wait for its job's current run to end."""
        self.stopping.set()
        self._thread.join(timeout_s)

    def _run(self, wait_s: float) -> None:
        while not self.stopping.wait(wait_s):
            self._stuck_at = time.monotonic() + self._patience_s
            try:
                wait_s = self._job()
                self._error_until = min(self._error_until, time.monotonic() + SHOWN_S)
            except Exception as error:
                wait_s = RETRY_S
                self._note(error)
            self._stuck_at = math.inf

    def _note(self, error: Exception) -> None:
        is_new = time.monotonic() >= self._error_until
        if is_new:
            logger.error("%s failed", self._name, exc_info=error)
            self._error = f"{type(error).__name__}: {error}"
        self._error_until = math.inf
        if is_new:
            self._on_error()


class Loops:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._loops: list[Loop] = []
        self._report_lock = threading.Lock()  # or an older report could undo a newer one
        self.crash: str | None = None  # how a thread died

    def start(
        self, name: str, job: Job, *, wait_s: float = 0, patience_s: float = STUCK_AFTER_S
    ) -> Loop:
        """Start a loop, which the caller closes. A run longer than `patience_s` counts as stuck."""
        self._loops.append(loop := Loop(name, job, wait_s, patience_s, self._report))
        loop.start()
        return loop

    @contextmanager
    def watched(self) -> Iterator[None]:
        """While in this, report stuck loops as faults, and treat a dying thread as a crash."""
        usual_hook, threading.excepthook = threading.excepthook, self._on_death
        reviewer = self.start(
            say("job_reviewing", "reviewing the threads"), self._review, patience_s=math.inf
        )
        try:
            yield
        finally:
            reviewer.close()
            threading.excepthook = usual_hook

    def _review(self) -> float:
        self._report()
        return REVIEW_EVERY_S

    def _report(self) -> None:
        with self._report_lock:
            faults = [fault for loop in self._loops if (fault := loop.fault)]
            self._journal.set_fault(PART, joined(faults) or None)

    def _on_death(self, death: threading.ExceptHookArgs) -> None:
        name = death.thread.name if death.thread else "a thread"
        self.crash = f"{name} ended with {death.exc_value!r}"
        logger.error("%s", self.crash, exc_info=death.exc_value)
