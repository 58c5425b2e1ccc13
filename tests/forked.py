"""Run palmgate in processes that are forked from one which has its modules loaded.

Importing is nine tenths of what a command or a daemon takes to start, and the tests start hundreds.
"""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

PALMGATE = (sys.executable, "-m", "palmgate")
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        "httpx",
        "pytest",
        "scipy.fft",
        "palmgate.cli.app",
        "palmgate.cli.daemon.assembly",
        "palmgate.service.hub.server",
        "palmgate.service.uplink.uplink",
    ]
)


def start(arguments, stdout, stderr=None, env=None, *, fresh=False):
    """The `palmgate` command, as a `Popen` or something like one.

    It gets a fresh interpreter if asked, or for a variable that Python might read as it starts.
    """
    arguments, env = list(map(str, arguments)), env or {}
    if fresh or not all(name.startswith("PALMGATE_") for name in env):
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
        return subprocess.Popen([*PALMGATE, *arguments], env=os.environ | env, **streams)
    return _Forked(arguments, os.environ | env, stdout.fileno(), stderr.fileno() if stderr else 2)


class _Forked:
    def __init__(self, arguments, env, stdout, stderr):
        # A connection is the one kind of file that can be passed along.
        with Connection(os.dup(stdout)) as output, Connection(os.dup(stderr)) as errors:
            self._process = FORKS.Process(target=_run, args=(arguments, env, output, errors))
            self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(PALMGATE, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(arguments, env, output, errors):
    for descriptor, name, given in ((1, "stdout", output), (2, "stderr", errors)):
        with given:
            os.dup2(given.fileno(), descriptor)
        setattr(sys, name, os.fdopen(descriptor, "w", 1, errors="backslashreplace", closefd=False))
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["palmgate", *arguments]
    runpy.run_module("palmgate", run_name="__main__")
