"""The global options of one run, and the way from them to the site."""

import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from palmgate.cli.output import progress_bar
from palmgate.service.control import Caller, connect
from palmgate.service.site import Site
from palmgate.settings import SETTINGS_FILE, Settings, load_settings
from palmgate.store.files import StateError
from palmgate.store.state import State, make_state_folder, state_exists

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
        has_file = config or os.path.exists(self.settings_file)  # noqa: PTH110 (Path's can raise)
        self.settings = load_settings(self.settings_file) if has_file else Settings()

    def open_site(self) -> Site:
        """Only for the holder of the state's lock."""
        return Site(State(self.state), self.settings, progress_bar)

    @contextmanager
    def site(self, *, create: bool = False) -> Iterator[Caller]:
        if create:
            make_state_folder(self.state)
        elif not state_exists(self.state):
            raise StateError(f"{self.state} holds no site: enroll someone first, or give --state")
        with connect(self.state, self.open_site) as call:
            yield call


def invoked(context: typer.Context) -> Invocation:
    invocation: Invocation = context.obj
    return invocation
