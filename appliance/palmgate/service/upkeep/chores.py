"""The threads that look after a site's data, on a kiosk and on a hub alike."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from palmgate.phrases import say
from palmgate.service.hands.rebuilding import rebuild_some
from palmgate.service.people.removal import erase_removed
from palmgate.service.site.loops import Loops
from palmgate.service.site.site import Site
from palmgate.service.upkeep.housekeeping import (
    HOUSEKEEPING_EVERY_S,
    check_matching,
    first_wait_s,
    keep_house,
)
from palmgate.service.upkeep.ledger_copies import copy_ledger, copy_news

ERASE_EVERY_S, REBUILD_EVERY_S = 5.0, 1.0
LOOK_S, COPY_AGAIN_S = 0.2, 60.0
PATIENCE_S = 4 * 3600.0


@contextmanager
def doing_chores(site: Site, loops: Loops) -> Iterator[None]:
    copy_again_at = 0.0

    def erase() -> float:
        site.journal.flush(patient=False)
        erase_removed(site)
        return ERASE_EVERY_S

    def copy() -> float:
        nonlocal copy_again_at
        if site.state.ledger.has_news.wait(LOOK_S) or time.monotonic() > copy_again_at:
            copy_again_at = math.inf if copy_ledger(site) else time.monotonic() + COPY_AGAIN_S
        return 0

    def rebuild() -> float:
        if site.hands.waiting:
            rebuild_some(site)
        return 0 if site.hands.waiting else REBUILD_EVERY_S

    def tidy() -> float:
        keep_house(site)
        return HOUSEKEEPING_EVERY_S

    def check() -> float:
        check_matching(site)
        return HOUSEKEEPING_EVERY_S

    with ExitStack() as stack:
        stack.callback(copy_news, site)
        for name, job, wait_s in (
            (say("job_erasing_removed", "erasing the removed"), erase, 0),
            (say("job_copying_ledger", "copying the ledger"), copy, 0),
            (say("job_rebuilding_models", "rebuilding models"), rebuild, 0),
            (say("job_housekeeping", "housekeeping"), tidy, first_wait_s(site)),
            (say("job_checking_recognition", "checking recognition"), check, HOUSEKEEPING_EVERY_S),
        ):
            stack.callback(loops.start(name, job, wait_s=wait_s, patience_s=PATIENCE_S).close)
        stack.callback(site.stopping.set)
        yield
