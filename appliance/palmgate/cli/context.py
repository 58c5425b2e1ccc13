"""The global options of one run, and the way from them to the site."""

import os
import pwd
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

import typer

from palmgate.cli.output import progress_bar
from palmgate.service.control.calls import Caller, connect, wait_for_turn
from palmgate.service.people.removal import finish_removals
from palmgate.service.site.gallery import EnrolledHands
from palmgate.service.site.site import Site
from palmgate.service.upkeep.strict_settings import enter_settings
from palmgate.settings import SETTINGS_FILE, Settings, load_settings
from palmgate.store.files import StateError, StateLock
from palmgate.store.replacing import finish_replacing
from palmgate.store.state import State, make_state_folder, state_exists
from palmgate_hardware.clock import SystemClock

APPLIANCE_STATE = Path("/var/lib/palmgate")


def default_state() -> Path:
    if APPLIANCE_STATE.is_dir():
        return APPLIANCE_STATE
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "palmgate"


def actor() -> str:
    """Who runs the command, for the log."""
    try:
        user = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        user = str(os.getuid())
    return f"cli:{os.environ.get('SUDO_USER', user) if os.getuid() == 0 else user}"


class Invocation:
    def __init__(self, state: Path, config: Path | None) -> None:
        self.state = state
        self.settings_file = config or state / SETTINGS_FILE
        self._config = config

    @cached_property
    def settings(self) -> Settings:
        has_file = self._config or os.path.exists(self.settings_file)  # noqa: PTH110 (Path's can raise)
        return load_settings(self.settings_file) if has_file else Settings()

    def reload(self) -> None:
        vars(self).pop("settings", None)

    def open_site(self) -> Site:
        """Without a door. Only for the holder of the state's lock."""
        hands = EnrolledHands(state := State(self.state), progress_bar)
        site = Site(state, self.settings, SystemClock(), self.settings_file, hands)
        finish_removals(site)
        enter_settings(site)
        return site

    def _require_access(self) -> None:
        if self.state.is_dir() and not os.access(self.state, os.R_OK | os.X_OK):
            raise StateError(f"{self.state} belongs to another user: use sudo")

    def require_site(self) -> None:
        self._require_access()
        if not state_exists(self.state):
            raise StateError(f"{self.state} holds no site: enroll someone first, or give --state")

    @contextmanager
    def site(self, *, create: bool = False) -> Iterator[Caller]:
        self._require_access()
        make_state_folder(self.state) if create else self.require_site()
        with connect(self.state, self.open_site) as call:
            yield call

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Hold the state's lock, which a running daemon rules out."""
        self._require_access()
        make_state_folder(self.state)
        with closing(StateLock(self.state)) as lock:
            if line := wait_for_turn(self.state, lock):
                line.close()
                raise StateError(f"a daemon is already serving {self.state}: stop it first")
            finish_replacing(self.state)
            self.reload()
            yield


def invoked(context: typer.Context) -> Invocation:
    invocation: Invocation = context.obj
    return invocation
