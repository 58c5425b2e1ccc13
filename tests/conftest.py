import os

# The workers keep every core busy, so the libraries' own threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
# The tests start hundreds of commands and daemons, each of which would compile palmgate anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import shutil
from contextlib import closing

import pytest
from hypothesis import settings

from integrations.peers import Broker, ControlPanel
from palmgate.service.processes.heap import keep_freed_memory
from palmgate.service.upkeep.strict_settings import enter_settings
from support import (
    ALICE,
    BOB,
    Daemon,
    FakeClock,
    configure,
    enroll_generated,
    open_site,
    simulated_door,
)

keep_freed_memory()  # which makes work on pictures quicker
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since a test spends much of its time waiting."""
    return min(len(os.sched_getaffinity(0)) + 1, 12)


@pytest.fixture(scope="session")
def enrolled_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template") / "state"
    with closing(open_site(folder)) as site:
        enroll_generated(site, "007", ALICE, "Alice")
        enroll_generated(site, "7", BOB, "Bob")
        enter_settings(site)
    return folder


@pytest.fixture
def state(enrolled_template, tmp_path):
    """A state in which Alice is 007 and Bob is 7."""
    return shutil.copytree(enrolled_template, tmp_path / "state")


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def site(state, clock):
    with closing(open_site(state, clock, simulated_door())) as site:
        configure(site)
        site.clock.confirm()
        yield site


@pytest.fixture
def start_daemon():
    daemons = []

    def start(state, settings="[door]\nunlock_s = 0.3", **options):
        daemons.append(Daemon(state, settings, **options))
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.close()


@pytest.fixture
def broker(tmp_path):
    with closing(Broker(tmp_path / "broker")) as broker:
        yield broker


@pytest.fixture
def panel():
    with closing(ControlPanel()) as panel:
        yield panel
