from contextlib import closing

import pytest

from web import gym
from web.desks import Desk


@pytest.fixture
def daemon(state, start_daemon):
    return start_daemon(gym.fill(state), f"{gym.SETTINGS}wiegand = [22, 23]")


@pytest.fixture
def api(daemon):
    return gym.admin_api(daemon)


@pytest.fixture
def desk(browser, daemon):
    with closing(Desk(browser, f"{daemon.url}/admin")) as desk:
        desk.sign_in()
        yield desk


@pytest.fixture
def screen(daemon, open_screen):
    return open_screen(daemon.url, "800x480")
